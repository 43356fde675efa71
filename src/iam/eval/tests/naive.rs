//! A second evaluator: slow, on raw text, and sharing no logic with the first.

use super::model::{Case, Clause, Condition, Statement};
use crate::iam::eval::Decision;

/// How a statement names the caller, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Account,
    Issuer,
    Direct,
}

#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    Char(char),
    One,
    Any,
}

pub fn decide(case: &Case) -> Decision {
    match decide_reading(case, false) {
        Decision::Allow if decide_reading(case, true) != Decision::Allow => Decision::Unknown,
        decision => decision,
    }
}

/// With `past_colons`, a `*` that ends a field reaches further wherever that stops the request.
fn decide_reading(case: &Case, past_colons: bool) -> Decision {
    let applies = |case, statement: &Statement| applies(case, statement, past_colons);
    let account = case.caller.split(':').nth(4);
    let is_root = case.caller.ends_with(":root");
    let has_policies = account.is_some() && !is_root;
    let identity = Some(&case.identity).filter(|_| has_policies);
    let boundary = case.boundary.as_ref().filter(|_| has_policies);
    let session = case.session.as_ref().filter(|_| case.caller.contains(":assumed-role/"));
    let scps = || case.scp.iter().filter(|_| account.is_some());

    let matches = |layer: &[Statement], allow: bool| {
        layer.iter().any(|statement| statement.allow == allow && applies(case, statement))
    };
    let names = |layer: &[Statement], allow: bool| {
        let applicable = layer.iter().filter(|each| each.allow == allow && applies(case, each));
        applicable.filter_map(|each| strength(case, each, boundary.is_some())).max()
    };
    let mut own_layers = identity.into_iter().chain(boundary).chain(session).chain(scps());
    let mut other_layers = case.endpoint.iter().chain([&case.rcp, &case.on_resource]);
    if own_layers.any(|layer| matches(layer, false))
        || other_layers.any(|layer| names(layer, false).is_some())
    {
        return Decision::ExplicitDeny;
    }
    if scps().any(|level| !matches(level, true))
        || case.endpoint.iter().any(|layer| names(layer, true).is_none())
    {
        return Decision::ImplicitDeny;
    }
    let limits = boundary.into_iter().chain(session).all(|layer| matches(layer, true));
    let own = limits && (is_root || identity.is_some_and(|layer| matches(layer, true)));
    let grant = names(&case.on_resource, true);
    let owner = case.resource.split(':').nth(4).filter(|owner| !owner.is_empty()).or(account);
    let guarded = case.action.starts_with("kms:") || case.action.starts_with("sts:");
    let allowed = match grant {
        _ if account.is_none() => grant.is_some(),
        _ if owner != account => own && grant.is_some(),
        Some(Strength::Direct) => true,
        Some(Strength::Issuer) => limits,
        Some(Strength::Account) => own,
        None => own && !guarded,
    };
    if allowed { Decision::Allow } else { Decision::ImplicitDeny }
}

fn strength(case: &Case, statement: &Statement, has_boundary: bool) -> Option<Strength> {
    let Clause { negated, entries } = &statement.principals;
    let found: Vec<_> = entries.iter().filter_map(|entry| entry_strength(case, entry)).collect();
    if !negated {
        return found.into_iter().max();
    }
    let needed: &[Strength] = match &case.caller {
        caller if caller.contains(":assumed-role/") => {
            &[Strength::Account, Strength::Issuer, Strength::Direct]
        }
        caller if caller.contains(":user/") => &[Strength::Account, Strength::Direct],
        _ => &[],
    };
    let in_full = entries.contains(&"*".to_owned()) || needed.iter().all(|one| found.contains(one));
    let exempt = !found.is_empty() && (statement.allow || in_full && !has_boundary);
    (!exempt).then_some(Strength::Direct)
}

fn entry_strength(case: &Case, entry: &str) -> Option<Strength> {
    if entry == "*" || entry == case.caller && !entry.ends_with(":root") {
        return Some(Strength::Direct);
    }
    let account = case.caller.split(':').nth(4)?;
    if entry == account || entry == format!("arn:aws:iam::{account}:root") {
        return Some(Strength::Account);
    }
    let role = case.caller.split_once(":assumed-role/")?.1.split('/').next()?;
    let is_role = entry.starts_with(&format!("arn:aws:iam::{account}:role/"));
    (is_role && entry.ends_with(&format!("/{role}"))).then_some(Strength::Issuer)
}

fn applies(case: &Case, statement: &Statement, past_colons: bool) -> bool {
    let Statement { actions, resources, conditions, .. } = statement;
    let action = |entry: &String| {
        let pattern = symbols(case, &entry.to_lowercase(), true);
        pattern.is_some_and(|pattern| like(&pattern, &case.action.to_lowercase()))
    };
    let resource = |entry: &String| {
        let reaches = past_colons && resources.negated == statement.allow && entry.contains("*:");
        let matches = |pattern: Vec<Symbol>| {
            arn_like(&pattern, &case.resource) || (reaches && like(&pattern, &case.resource))
        };
        entry == "*" || symbols(case, entry, true).is_some_and(matches)
    };
    actions.entries.iter().any(action) != actions.negated
        && resources.entries.iter().any(resource) != resources.negated
        && conditions.iter().all(|condition| holds(case, condition))
}

fn values<'a>(case: &'a Case, key: &str) -> &'a [String] {
    let stated = case.context.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
    stated.map_or(&[], |(_, value)| value.values())
}

fn holds(case: &Case, condition: &Condition) -> bool {
    let (set, operator) = condition.operator.split_once(':').unwrap_or(("", &condition.operator));
    let given = values(case, &condition.key);
    if operator == "Null" {
        let wanted = condition.values.contains(&given.is_empty().to_string());
        return set == "ForAllValues" || set.is_empty() && wanted;
    }
    let negated = operator.contains("Not");
    let positive = operator.trim_end_matches("IfExists").replace("Not", "");
    let passes = |value: &String| {
        let listed = condition.values.iter().any(|entry| compare(case, &positive, entry, value));
        has_type(&positive, value) && listed != negated
    };
    match set {
        "ForAllValues" => given.iter().all(passes),
        "ForAnyValue" => given.iter().any(passes),
        _ if given.is_empty() => negated || operator.ends_with("IfExists"),
        _ if negated => given.iter().all(passes),
        _ => given.iter().any(passes),
    }
}

fn has_type(operator: &str, value: &str) -> bool {
    match operator {
        "Bool" => ["true", "false"].contains(&value.to_lowercase().as_str()),
        "ArnLike" | "ArnEquals" => value.starts_with("arn:"),
        _ => !operator.starts_with("Numeric") || value.parse::<f64>().is_ok(),
    }
}

fn compare(case: &Case, operator: &str, entry: &str, value: &str) -> bool {
    let wildcards = operator.ends_with("Like") || operator == "ArnEquals";
    let Some(pattern) = symbols(case, entry, wildcards) else { return false };
    let numbers = value.parse::<f64>().ok().zip(entry.parse::<f64>().ok());
    let lower = |symbol: &Symbol| match symbol {
        Symbol::Char(c) => Symbol::Char(c.to_ascii_lowercase()),
        other => *other,
    };
    match operator {
        "StringEquals" | "StringLike" => like(&pattern, value),
        "StringEqualsIgnoreCase" | "Bool" => {
            like(&pattern.iter().map(lower).collect::<Vec<_>>(), &value.to_lowercase())
        }
        "ArnLike" | "ArnEquals" => arn_like(&pattern, value),
        "NumericEquals" => numbers.is_some_and(|(value, bound)| value == bound),
        "NumericLessThan" => numbers.is_some_and(|(value, bound)| value < bound),
        "NumericGreaterThanEquals" => numbers.is_some_and(|(value, bound)| value >= bound),
        other => panic!("`{other}` is not generated"),
    }
}

/// `None` if a variable has no value.
fn symbols(case: &Case, text: &str, wildcards: bool) -> Option<Vec<Symbol>> {
    let symbol = |c| match c {
        '*' if wildcards => Symbol::Any,
        '?' if wildcards => Symbol::One,
        c => Symbol::Char(c),
    };
    let Some((before, rest)) = text.split_once("${") else {
        return Some(text.chars().map(symbol).collect());
    };
    let (inside, after) = rest.split_once('}')?;
    let value = match inside.split_once(',') {
        _ if inside == "*" => "*",
        Some((key, default)) => values(case, key).first().map_or(default.trim_matches('\''), |v| v),
        None => values(case, inside).first()?,
    };
    let start = before.chars().map(symbol).chain(value.chars().map(Symbol::Char));
    Some(start.chain(symbols(case, after, wildcards)?).collect())
}

fn arn_like(pattern: &[Symbol], arn: &str) -> bool {
    let patterns = pattern.splitn(6, |&symbol| symbol == Symbol::Char(':'));
    arn.starts_with("arn:") && patterns.zip(arn.splitn(6, ':')).all(|(p, field)| like(p, field))
}

fn like(pattern: &[Symbol], text: &str) -> bool {
    match (pattern.split_first(), text.get(1..)) {
        (None, _) => text.is_empty(),
        (Some((Symbol::Any, rest)), shorter) => {
            like(rest, text) || shorter.is_some_and(|shorter| like(pattern, shorter))
        }
        (Some((Symbol::One, rest)), Some(shorter)) => like(rest, shorter),
        (Some((&Symbol::Char(c), rest)), Some(shorter)) => {
            text.starts_with(c) && like(rest, shorter)
        }
        (Some(_), None) => false,
    }
}
