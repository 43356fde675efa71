//! The kinds of result, as the rules that SARIF and annotations need.

use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

const fn rule(
    id: &'static str,
    group: Group,
    severity: Severity,
    summary: &'static str,
    explanation: &'static str,
) -> Rule {
    Rule {
        id,
        group,
        severity,
        summary,
        explanation,
        aws_codes: &[],
        example: Example::None,
        check: RunsOn::Elsewhere,
    }
}

pub static GAINED: Rule = rule(
    "access-gained",
    Group::Risk,
    Severity::Warning,
    "the change allows a request that was denied",
    "The example request was evaluated on both sides: the old one denies it and the new one allows it.",
);

pub static NEW_PATH: Rule = rule(
    "new-path",
    Group::Risk,
    Severity::Warning,
    "after the change a principal can become another",
    "The new side has this path, each hop of which was evaluated, and the old side has none.",
);

pub static LOST: Rule = rule(
    "access-lost",
    Group::Workloads,
    Severity::Note,
    "the change denies a request that was allowed",
    "The example request was evaluated on both sides: the old one allows it and the new one denies it.",
);

pub static UNDECIDED: Rule = rule(
    "undecided",
    Group::Coverage,
    Severity::Warning,
    "a part of the change could not be judged",
    "The two sides were neither proved equal nor shown to differ here, so access may have changed.",
);

pub static SETTINGS: Rule = rule(
    "settings-changed",
    Group::Coverage,
    Severity::Note,
    "the change alters what is checked or excused",
    "The configuration, the baseline and suppressing comments decide what `iamcheck check` reports.",
);

pub static BROKEN: Rule = rule(
    "workload-broken",
    Group::Workloads,
    Severity::Error,
    "after the change a workload is denied something that it needs",
    "The workload was simulated on both sides, and this operation was not denied on the old one.",
);

pub static MENDED: Rule = rule(
    "workload-mended",
    Group::Workloads,
    Severity::Note,
    "after the change a workload can do something that was denied",
    "The workload was simulated on both sides, and this operation was denied only on the old one.",
);
