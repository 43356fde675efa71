use crate::check::parts::listed;
use crate::check::probe::{ArnPrefix, any_name, may_send, open_request};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::eval::{self, KeyValue, Layer, Layers};
use crate::iam::policy::{Condition, Effect, Statement, Truth};
use crate::text::{Severity, words};

pub static RULE: Rule = Rule {
    id: "deny-blocks-every-launch",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "a Deny that demands a tag also fires on subnets and images",
    explanation: "\
        A launch is checked once for each resource, and request tags and keys such as \
        `ec2:InstanceType` come only with what is created. A Deny that fires when such a key is \
        missing therefore fires on the subnet, image or security group of every launch, tagged \
        or not. Limit it to the resources that carry the key.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Deny", "Action": "ec2:RunInstances", "Resource": "*",
 "Condition": {"Null": {"aws:RequestTag/team": "true"}}}"#,
        good: r#"{"Effect": "Deny", "Action": "ec2:RunInstances",
 "Resource": "arn:aws:ec2:*:*:instance/*",
 "Condition": {"Null": {"aws:RequestTag/team": "true"}}}"#,
    },
    check: RunsOn::Statement(check),
};

const LAUNCHES: [&str; 2] = ["ec2:runinstances", "ec2:createfleet"];
const EXISTING: [&str; 3] = ["subnet", "image", "security-group"];
const CREATED: [&str; 3] = ["instance", "volume", "network-interface"];

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let Some(action) = LAUNCHES.into_iter().find(|action| {
        statement.effect == Some(Effect::Deny) && statement.matches_action(action) == Truth::Yes
    }) else {
        return;
    };
    let Some(resources) = &statement.resources else { return };
    let place = ArnPrefix::of(listed(&statement.resources).first(), None);
    let arn = |kind: &str| place.arn("ec2", &format!("{kind}/{}", any_name()));
    for condition in &statement.conditions {
        let carriers: Vec<_> = CREATED
            .into_iter()
            .filter(|kind| may_send(action, &arn(kind), &condition.lookup))
            .collect();
        let hit: Vec<_> = EXISTING
            .into_iter()
            .filter(|kind| fires(statement, condition, action, &arn(kind)))
            .collect();
        if let Some(carrier) = carriers.first().filter(|_| !hit.is_empty()) {
            let (key, hit) = (&condition.key, words::join(hit, "and"));
            findings
                .add(
                    &resources.key_span,
                    format!(
                        "this denies every launch, because `{key}` is never sent for the {hit}"
                    ),
                )
                .label(&condition.key_span, "this holds when the key is missing")
                .help(format!(
                    "limit the Deny to what carries the key, such as `arn:*:ec2:*:*:{carrier}/*`"
                ));
            return;
        }
    }
}

/// Whether the Deny fires on `arn` for want of the condition's key, for some callers at least.
fn fires(statement: &Statement, condition: &Condition, action: &str, arn: &str) -> bool {
    let (layers, request) = (Layers::default(), open_request(action, arn));
    let check = eval::Evaluation::new(&layers, &request);
    let is_about_caller = |other: &Condition| {
        other.lookup.starts_with("aws:") && !other.lookup.starts_with("aws:resourcetag/")
    };
    *check.key(&condition.lookup) == KeyValue::Absent
        && check.holds(condition) == Truth::Yes
        && check.resource_matches(statement, Layer::Identity) == Truth::Yes
        && statement.conditions.iter().all(|other| match check.holds(other) {
            Truth::Unknown => is_about_caller(other),
            settled => settled == Truth::Yes,
        })
}
