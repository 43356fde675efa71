//! `User: PRINCIPAL is not authorized to perform: ACTION on resource: RESOURCE REASON`, and the
//! shorter sentences that name only an action.

use super::phrase::{self, strip, strip_any};
use super::{Denial, redaction, word};
use crate::iam::catalog;
use crate::iam::eval::{Caller, Layer};
use crate::iam::policy::Arn;

pub const CORE: &str = "not authorized to perform";
/// Route 53's sentence, which names only the caller.
pub const NO_ACCESS: &str = "not authorized to access this resource";
/// Karpenter's report of a failed dry run.
pub const DRY_RUN: [&str; 2] = ["n't authorized to call", "unauthorized to call"];
/// The VPC CNI's event.
pub const FAILED_CALL: &str = "failed to call";
pub const POD_IDENTITY: &str = "EKS does not have permissions to assume the associated role";
pub const LAUNCH_TEMPLATE: &str = "not authorized to use launch template";

const ON_RESOURCE: [&str; 3] = ["on resource:", "on resource(s):", "on resource"];
const AFTER_RESOURCE: [&str; 5] =
    ["because", "with an explicit deny", "status code", "Encoded authorization", "(Service"];
const AFTER_ACTION: [&str; 5] =
    ["on resource", "because", "with an explicit deny", "status code", "due to missing"];

const LAYERS: [(&str, Layer); 9] = [
    ("identity-based policy", Layer::Identity),
    ("service control policy", Layer::Scp),
    ("permissions boundary", Layer::Boundary),
    ("permission boundary", Layer::Boundary),
    ("resource-based policy", Layer::Resource),
    ("role trust policy", Layer::Trust),
    ("session policy", Layer::Session),
    ("resource control policy", Layer::Rcp),
    ("VPC endpoint policy", Layer::Endpoint),
];

/// IAM names these by a word and a name when it does not know their path.
const NAMED_RESOURCES: [(&str, &str); 5] = [
    ("instance profile ", "instance-profile"),
    ("role ", "role"),
    ("user ", "user"),
    ("group ", "group"),
    ("policy ", "policy"),
];

/// Reads the core sentence, of which `before` and `rest` are the two sides in `text`.
/// Gives what follows it too.
pub fn core<'a>(text: &'a str, before: &str, rest: &'a str) -> (Denial, &'a str) {
    let mut denial = Denial::default();
    let mut rest = match strip_any(rest, &["this operation", "this action", "that action"]) {
        Some(rest) => {
            denial.principal = principal(before);
            let is_ec2 = phrase::contains(phrase::tail(before, 60), "UnauthorizedOperation");
            denial.service = is_ec2.then(|| "ec2".to_owned());
            rest
        }
        None => {
            denial.principal = principal(before);
            let rest = strip_any(rest, &[":", "action:", "action", "the action"]).unwrap_or(rest);
            let (name, rest) = action(text, rest);
            denial.action = name;
            rest
        }
    };
    if let Some(after) = strip_any(rest, &ON_RESOURCE) {
        (denial.resource, rest) = resource(text, after, &denial);
        if denial.resource.as_ref().is_none_or(|arn| arn.contains(":secretsmanager:<region>:")) {
            denial.resource_name = plain_name(after);
        }
    }
    rest = reason(text, rest, &mut denial);
    rest = trailer(text, rest, &mut denial);
    (denial, rest)
}

/// Reads what stands before [`NO_ACCESS`], if that is one of AWS's callers.
pub fn no_access(before: &str) -> Option<Denial> {
    Some(Denial { principal: Some(principal(before)?), ..Denial::default() })
}

/// Reads what follows [`DRY_RUN`].
pub fn dry_run<'a>(text: &'a str, rest: &'a str) -> (Denial, &'a str) {
    let (word, rest) = word::read(text, rest, &[], |word| !word.ends_with(':'));
    let call = word::trim(&word).trim_start_matches("ec2:");
    let call = call.split(|character: char| !character.is_ascii_alphanumeric()).next();
    let call = call.filter(|call| !call.is_empty()).map(str::to_owned);
    (Denial { call, service: Some("ec2".into()), dry_run: true, ..Denial::default() }, rest)
}

/// Reads what follows [`FAILED_CALL`], if that is a deny.
pub fn failed_call<'a>(text: &'a str, rest: &'a str) -> Option<(Denial, &'a str)> {
    let (action, rest) = action(text, rest);
    let rest = strip(rest, "due to missing permissions")?;
    Some((Denial { action: Some(action?), ..Denial::default() }, rest))
}

/// Auto Scaling's word for any deny behind `RunInstances`.
pub fn launch_template() -> Denial {
    Denial { call: Some("RunInstances".into()), service: Some("ec2".into()), ..Denial::default() }
}

pub fn pod_identity() -> Denial {
    let (principal, action) =
        (Some("pods.eks.amazonaws.com".into()), Some("sts:AssumeRole".into()));
    Denial { principal, action, ..Denial::default() }
}

fn principal(before: &str) -> Option<String> {
    let unbroken: String = phrase::tail(before, 700).lines().map(str::trim_start).collect();
    let subject = unbroken.trim_end().strip_suffix("is")?.trim_end_matches([' ', '"', '\'']);
    // Redaction often takes a colon with it, and the role and its session are still there.
    ["arn:", "assumed-role/"]
        .iter()
        .find_map(|start| caller_in(subject.get(subject.rfind(start)?..)?))
}

fn caller_in(found: &str) -> Option<String> {
    if found.contains(' ') && !found.contains('<') {
        return None;
    }
    // The front may have been cut off, and the session redacted away.
    let front = if found.starts_with("arn:") { "" } else { "arn:aws:sts::<account>:" };
    let found = format!("{front}{found}").replacen(":::", "::<account>:", 1);
    let with_session = format!("{}/<session>", found.trim_end_matches('/'));
    [found, with_session].into_iter().find(|text| Caller::parse(text).is_some())
}

fn action<'a>(text: &'a str, rest: &'a str) -> (Option<String>, &'a str) {
    let is_name = |character: char| character.is_ascii_alphanumeric() || character == '-';
    let named = |word: &str| {
        let (service, rest) = word.trim_start_matches('*').split_once(':')?;
        let name = rest.split(|character| !is_name(character)).next()?;
        let valid = !service.is_empty() && service.chars().all(is_name) && !name.is_empty();
        let action = valid.then(|| format!("{}:{name}", service.to_lowercase()))?;
        let known = catalog::action(&action).filter(|known| known.is_described());
        Some(known.map_or(action, |known| known.name.to_owned()))
    };
    let (word, after) = word::read(text, rest, &AFTER_ACTION, |word| named(word).is_some());
    named(&word).map_or((None, rest), |action| (Some(action), after))
}

/// The word that `rest` starts with, unless it is a placeholder or the reason.
fn plain_name(rest: &str) -> Option<String> {
    let word = word::trim(rest.split_whitespace().next()?);
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/_+=.@-".contains(letter);
    let is_reason = AFTER_RESOURCE.iter().any(|start| start.trim().split(' ').next() == Some(word));
    if word.is_empty() || !word.chars().all(is_plain) || is_reason {
        return None;
    }
    Some(word.to_owned())
}

fn resource<'a>(text: &'a str, rest: &'a str, denial: &Denial) -> (Option<String>, &'a str) {
    let caller = denial.principal.as_deref().and_then(Arn::parse);
    let (partition, account) =
        caller.map_or(("<partition>", "<account>"), |arn| (arn.partition, arn.account));
    // Secrets Manager repeats the id that it was given, which may be a bare name.
    let is_secret =
        denial.action.as_deref().is_some_and(|action| action.starts_with("secretsmanager:"));
    let named = NAMED_RESOURCES.iter().find_map(|&(words, kind)| {
        Some((kind, strip(rest, words).filter(|name| name.starts_with([' ', '\n']))?))
    });
    let whole = |word: &str| {
        !word.starts_with("ar") || Arn::parse(word).is_some_and(|arn| !arn.resource.is_empty())
    };
    let (word, after) =
        word::read(text, named.map_or(rest, |(_, name)| name), &AFTER_RESOURCE, whole);
    let word = word::trim(&word);
    let resource = match named {
        _ if word == "*" || Arn::parse(word).is_some() => Some(with_lost_star(word)),
        Some((kind, _)) => Some(format!("arn:{partition}:iam::{account}:{kind}/{word}")),
        None if is_secret
            && !word.is_empty()
            && !word.starts_with("arn:")
            && !redaction::any_in(word) =>
        {
            Some(format!("arn:{partition}:secretsmanager:<region>:{account}:secret:{word}"))
        }
        None => None,
    };
    // Whatever else stands for the resource is passed over, to reach the reason.
    let line = phrase::head(rest, 200).lines().next().unwrap_or_default();
    let reason = AFTER_RESOURCE.iter().filter_map(|start| line.find(start)).min();
    let after =
        reason.filter(|_| resource.is_none()).and_then(|at| rest.get(at..)).unwrap_or(after);
    (resource, after.trim_start_matches(['"', '\'']))
}

/// Markdown takes the star of `instance/*` for emphasis. In IAM, a closing slash is a path.
pub fn with_lost_star(resource: &str) -> String {
    let lost = Arn::parse(resource)
        .is_some_and(|arn| !matches!(arn.service, "iam" | "s3") && arn.resource.ends_with('/'));
    format!("{resource}{}", if lost { "*" } else { "" })
}

fn reason<'a>(text: &'a str, rest: &'a str, denial: &mut Denial) -> &'a str {
    let rest =
        strip(rest, "on the specified resource").unwrap_or(rest).trim_start_matches([' ', '*']);
    let (explicit, rest) = match (strip(rest, "because no"), strip(rest, "with an explicit deny")) {
        (Some(rest), _) => (false, rest),
        (_, Some(rest)) => (true, rest),
        _ => return rest,
    };
    denial.explicit = Some(explicit);
    let named = ["", "in an", "in a", "in the"].iter().find_map(|article| {
        let rest = strip(rest, article)?;
        LAYERS.iter().find_map(|&(words, layer)| Some((layer, strip(rest, words)?)))
    });
    let Some((layer, rest)) = named else { return rest };
    denial.layer = Some(layer);
    if let Some(rest) = strip(rest, "allows the") {
        let rest = action(text, rest).1;
        return strip(rest, "action").unwrap_or(rest);
    }
    let Some(rest) = strip_any(rest, &[":", ", with policy ARN:"]) else { return rest };
    let (word, after) = word::read(text, rest, &AFTER_RESOURCE, |word| word.contains('/'));
    denial.policy = Arn::parse(&word).map(|_| word::trim(&word).to_owned());
    after
}

fn trailer<'a>(text: &'a str, rest: &'a str, denial: &mut Denial) -> &'a str {
    let rest = rest.trim_start_matches('.');
    if let Some(rest) = strip(rest, "Encoded authorization failure message") {
        let (word, after) =
            word::read(text, strip(rest, ":").unwrap_or(rest), &["status code"], |_| true);
        let is_part =
            |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        let word = word::trim(&word);
        let usable = word.len() >= 100 && word.chars().all(is_part);
        denial.encoded = Some(if usable { word.to_owned() } else { String::new() });
        return if usable { after } else { rest };
    }
    let id = strip(rest, "Go to")
        .and_then(|link| phrase::after(phrase::head(link, 500), "authorization id:"));
    denial.authorization_id = id.and_then(|id| {
        let id =
            id.trim_start().split(|character: char| !character.is_ascii_alphanumeric()).next()?;
        (!id.is_empty()).then(|| id.to_owned())
    });
    rest
}
