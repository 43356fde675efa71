//! What an unknown decision turns on, and what would settle it.

use super::condition::{found_values, requirement, similar_key};
use super::{Background, Cause, Fault, Group, StatementRef, needs_allow, statements_for};
use crate::iam::eval::{Assessment, Evaluation, KeyValue, Layer};
use crate::iam::policy::{Clause, Condition, Effect, Glob, Test, Truth};
use crate::text::hole::{self, Hole, Kind};
use crate::text::{Gap, Span, words};

/// One clause that is neither true nor false.
struct ClauseGap {
    span: Span,
    reason: String,
    /// Continues the reason with what the request has.
    detail: String,
    key: Option<String>,
    help: Option<String>,
    compares_holes: bool,
}

struct Inquiry<'a> {
    check: &'a Evaluation<'a>,
    background: &'a dyn Background,
}

pub(super) fn causes(
    check: &Evaluation<'_>,
    assessment: &Assessment,
    groups: &[Group<'_>],
    background: &dyn Background,
) -> Vec<Cause> {
    let inquiry = Inquiry { check, background };
    let mut causes = Vec::new();
    for &group in groups {
        let (allowed, _) = check.tally(group.layer, group.policies);
        let on_resource = matches!(group.layer, Layer::Resource | Layer::Trust | Layer::Key);
        let allow_matters = match on_resource {
            true => {
                allowed.direct != Truth::Yes
                    && (allowed.any() != Truth::Yes
                        || (assessment.identity & assessment.limits) != Truth::Yes)
                    && (needs_allow(group.layer, assessment)
                        || (assessment.identity & assessment.limits) != Truth::Yes)
            }
            false => allowed.any() != Truth::Yes && needs_allow(group.layer, assessment),
        };
        for (found, action) in statements_for(check, group.policies) {
            let statement = found.statement();
            let effect = statement.effect.unwrap_or(Effect::Deny);
            let grant = check.applies(statement, group.layer, effect).only_if(action);
            let doubtful = match effect {
                Effect::Allow => {
                    allow_matters
                        && [grant.direct, grant.issuer, grant.account].contains(&Truth::Unknown)
                }
                Effect::Deny => grant.any() == Truth::Unknown,
            };
            if doubtful {
                causes.extend(
                    inquiry
                        .doubts(&found, group.layer, action)
                        .into_iter()
                        .map(|doubt| describe(doubt, group, &found)),
                );
            }
        }
    }
    if let Some(layer) = assessment.assumed.filter(|_| assessment.grant.any() == Truth::Unknown) {
        let title = Group { layer, level: 0, policies: &[] }.title();
        let cause = Cause::new(
            layer,
            Fault::Unknown,
            format!("only {title} can allow this caller, and it is not in the inputs"),
        );
        causes.push(Cause {
            help: Some("pass it with `--resource-policy FILE`".to_owned()),
            ..cause
        });
    }
    if causes.is_empty() {
        let cause = Cause::new(
            Layer::Resource,
            Fault::Unknown,
            "it is not known whether the caller is in the resource's account",
        );
        causes.push(Cause { help: Some("pass `--account ID`".to_owned()), ..cause });
    }
    causes
}

fn describe(doubt: ClauseGap, group: Group<'_>, found: &StatementRef) -> Cause {
    let ClauseGap { span, reason, detail, key, help, compares_holes } = doubt;
    let outlook = match found.statement().effect {
        Some(Effect::Allow) => format!("{} may allow it", group.name(found)),
        Some(Effect::Deny) => format!("{} may deny it", group.name(found)),
        None => format!("part of {} is not known, and may allow or deny it", group.title()),
    };
    let mut cause = Cause::new(group.layer, Fault::Unknown, format!("{outlook}: {reason}"))
        .with_detail(&detail);
    if found.statement().effect.is_none() {
        cause.summary = reason;
    }
    let (labels, statement) = (vec![(span, cause.message.clone())], Some(found.clone()));
    let compares_holes = compares_holes && found.statement().effect == Some(Effect::Allow);
    Cause { labels, statement, key, help, compares_holes, ..cause }
}

impl Cause {
    /// Rewords a doubt for a request that AWS is known to have denied.
    pub fn make_likely(&mut self) {
        let labels = self.labels.iter_mut().take(1).map(|(_, label)| label);
        for text in labels.chain([&mut self.message, &mut self.summary]) {
            *text =
                text.replacen("may allow it", "fails", 1).replacen("may deny it", "denies it", 1);
        }
        self.call_likely();
        self.notes.push(
            "AWS did deny, and only what the inputs leave open can account for that".to_owned(),
        );
    }
}

impl ClauseGap {
    fn of_gap(gap: &Gap) -> Self {
        Self {
            detail: String::new(),
            span: gap.span.clone(),
            reason: gap.reason.clone(),
            key: None,
            help: gap.remedy.clone(),
            compares_holes: false,
        }
    }
}

impl Inquiry<'_> {
    fn doubts(&self, found: &StatementRef, layer: Layer, action: Truth) -> Vec<ClauseGap> {
        let (check, statement) = (self.check, found.statement());
        let mut doubts: Vec<_> = statement.gap.iter().map(|gap| ClauseGap::of_gap(gap)).collect();
        if let Some(actions) = statement.actions.as_ref().filter(|_| action == Truth::Unknown) {
            doubts.extend(
                self.entry(actions, &check.request.action, |glob| {
                    (glob.matches(&check.action), None)
                }),
            );
        }
        if let Some(resources) = statement
            .resources
            .as_ref()
            .filter(|_| check.resource_matches(statement, layer) == Truth::Unknown)
        {
            doubts.extend(self.entry(resources, &check.request.resource, |pattern| {
                (check.pattern_matches(pattern), Some(pattern.whole()))
            }));
        }
        if let Some(entry) =
            check.disputed_entry(statement, statement.effect.unwrap_or(Effect::Deny))
        {
            let reason = format!(
                "`{}` matches `{}` only if a `*` reaches past a colon, and AWS's pages disagree on that",
                entry.text, check.request.resource
            );
            let remedy = "write each of the ARN's six fields, and the resource from its start";
            doubts.push(ClauseGap::of_gap(&Gap::new(reason, &entry.span).with_remedy(remedy)));
        }
        if let Some(principals) = &statement.principals {
            let grant =
                check.principal_matches(principals, statement.effect.unwrap_or(Effect::Deny));
            let is_open = [grant.direct, grant.issuer, grant.account].contains(&Truth::Unknown);
            let unread = principals.items.iter().find_map(|item| item.gap.as_ref());
            if let Some(gap) = unread.filter(|_| is_open) {
                doubts.push(ClauseGap::of_gap(gap));
            } else if is_open {
                let listed: Vec<_> =
                    principals.items.iter().map(|item| item.text.as_str()).collect();
                let caller = check.request.caller.as_ref().map_or("", |caller| &caller.text);
                let help = self.remedy(&listed.concat(), caller).unwrap_or_else(|| {
                    "name the caller's session with `--principal ARN`".to_owned()
                });
                let reason = format!(
                    "it is not known whether the caller is {}",
                    words::quoted_some(&listed, 3, "or")
                );
                doubts.push(ClauseGap {
                    detail: String::new(),
                    span: principals.key_span.clone(),
                    reason,
                    key: None,
                    help: Some(help),
                    compares_holes: false,
                });
            }
        }
        let unsettled = statement
            .conditions
            .iter()
            .filter(|condition| check.holds(condition) == Truth::Unknown);
        doubts.extend(unsettled.map(|condition| self.condition(condition)));
        doubts
    }

    /// The first entry that may or may not match `wanted`.
    fn entry<'a, T>(
        &self,
        clause: &'a Clause<T>,
        wanted: &str,
        test: impl Fn(&'a T) -> (Truth, Option<&'a Glob>),
    ) -> Option<ClauseGap> {
        let item =
            clause.items.iter().find(|item| item.limit(test(&item.pattern).0) == Truth::Unknown)?;
        if let Some(gap) = &item.gap {
            return Some(ClauseGap::of_gap(gap));
        }
        let variables =
            test(&item.pattern).1.map(|glob| self.variable_values(glob)).unwrap_or_default();
        let reason = format!("it is not known whether `{}` matches `{wanted}`", item.text);
        Some(ClauseGap {
            detail: String::new(),
            span: item.span.clone(),
            reason,
            key: None,
            help: self.remedy(&(item.text.clone() + &variables), wanted),
            compares_holes: true,
        })
    }

    fn variable_values(&self, glob: &Glob) -> String {
        glob.variables().filter_map(|key| self.check.variable(key)).collect()
    }

    fn condition(&self, condition: &Condition) -> ClauseGap {
        let (key, wanted) = (&condition.key, requirement(condition));
        let doubt = |reason, help| ClauseGap {
            detail: String::new(),
            span: condition.key_span.clone(),
            reason,
            key: Some(key.clone()),
            help,
            compares_holes: false,
        };
        let is_exact =
            matches!(condition.operator.test, Test::StringEquals | Test::StringEqualsIgnoreCase);
        let mut patterns = condition.values.iter().map(|item| item.text.contains('*'));
        if is_exact
            && !condition.operator.negated
            && patterns.all(|has_wildcard| has_wildcard)
            && !condition.values.is_empty()
        {
            let reason = format!(
                "it looks for {wanted} exactly, because `{}` takes a wildcard literally",
                condition.operator
            );
            return doubt(reason, Some(format!("test `{key}` with `StringLike`")));
        }
        let value = self.check.key(&condition.lookup);
        if *value == KeyValue::Unknown {
            let stated = self.check.request.context.iter().map(|(stated, _)| stated);
            let mut twins = stated.filter(|stated| {
                crate::iam::policy::same_text(&stated.to_lowercase(), &condition.lookup)
                    == Truth::Unknown
            });
            return match twins.next() {
                Some(twin) => ClauseGap {
                    detail: format!(", and the request has `{twin}`"),
                    ..doubt(format!("it looks for {wanted}"), self.remedy(key, twin))
                },
                None => ClauseGap {
                    detail: similar_key(self.check, condition, self.background)
                        .map(|similar| format!("; the request does have `{similar}`"))
                        .or_else(|| {
                            let tag = self.background.successor(key)?;
                            Some(format!("; newer versions send the tag `{tag}` in its place"))
                        })
                        .unwrap_or_default(),
                    ..doubt(
                        format!("it looks for {wanted}, which the inputs do not give"),
                        Some(flag_for_key(key)),
                    )
                },
            };
        }
        if let Some(gap) = condition.values.iter().find_map(|item| item.gap.as_ref()) {
            return ClauseGap { key: Some(key.clone()), ..ClauseGap::of_gap(gap) };
        }
        let written = condition.values.iter().map(|item| {
            item.text.clone()
                + &item.pattern.glob().map(|glob| self.variable_values(glob)).unwrap_or_default()
        });
        let help = self.remedy(&written.collect::<String>(), &value.values().concat());
        let reason = format!("it looks for {wanted}, and {}", found_values(value.values()));
        ClauseGap {
            compares_holes: true,
            ..doubt(reason, help.or_else(|| Some(flag_for_key(key))))
        }
    }

    /// The flags that fill the holes which one side has and the other does not.
    fn remedy(&self, policy: &str, request: &str) -> Option<String> {
        let one_sided = |text, other: &str| {
            hole::all_in(text).filter(|hole| !other.contains(hole.text)).collect::<Vec<_>>()
        };
        let mut holes = [one_sided(request, policy), one_sided(policy, request)].concat();
        if holes.is_empty() {
            holes.extend(hole::all_in(policy));
        }
        // Where there is a name to give, the region and account are rarely what decides.
        if holes.iter().any(|hole| !matches!(hole.kind, Kind::Region | Kind::Account))
            && policy.contains(":*:")
        {
            holes.retain(|hole| !matches!(hole.kind, Kind::Region | Kind::Account));
        }
        let mut flags = Vec::new();
        for flag in holes
            .into_iter()
            .filter_map(|hole| self.background.remedy(hole).or_else(|| flag_for_hole(hole)))
        {
            if !flags.contains(&flag) {
                flags.push(flag);
            }
        }
        (!flags.is_empty()).then(|| format!("pass {}", words::quoted(flags, "and")))
    }
}

fn flag_for_key(key: &str) -> String {
    match key.split_once('/').map(|(family, tag)| (family.to_lowercase(), tag)) {
        Some((family, tag)) if family.ends_with(":resourcetag") => {
            format!("pass `--resource-tag {tag}=VALUE`")
        }
        _ if key.eq_ignore_ascii_case("aws:PrincipalArn") => "pass `--principal ARN`".to_owned(),
        _ => format!("pass `--context {key}=VALUE`, or `--context {key}` if it is absent"),
    }
}

fn flag_for_hole(hole: Hole<'_>) -> Option<String> {
    let name = hole.name();
    if let Some(key) = name.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
        return Some(format!("--context {key}=VALUE"));
    }
    let is_variable =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    Some(match (hole.kind, name.as_str()) {
        (Kind::Region, _) => "--region REGION".to_owned(),
        (Kind::Account, _) => "--account ID".to_owned(),
        (Kind::Generated, _) | (_, "unknown" | "redacted") => return None,
        (_, "cluster") => "--cluster NAME".to_owned(),
        (_, "session" | "caller") => "--principal ARN".to_owned(),
        (_, key) if key.contains(':') && !key.contains(' ') => format!("--context {key}=VALUE"),
        (_, name) => format!(
            "--var {}=VALUE",
            Some(name.strip_prefix("var.").unwrap_or(name)).filter(|name| is_variable(name))?
        ),
    })
}
