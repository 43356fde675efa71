use std::collections::{BTreeMap, HashSet};

use crate::check::parts::entries;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn, regions};
use crate::iam::catalog;
use crate::iam::policy::{Arn, Statement, arn};
use crate::text::{Severity, Span};

pub static RULE: Rule = Rule {
    id: "wrong-partition",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "an ARN is in another partition than the policy",
    explanation: "\
        Nothing crosses partitions, so `arn:aws:` matches nothing in China or GovCloud. The \
        right partition is that of the ARN's own region, else the one that the inputs deploy to, \
        else the one that most of the policy's ARNs have. An ARN that is listed for several \
        partitions is left alone.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Resource": "arn:aws:sqs:cn-north-1:111122223333:jobs"}"#,
        good: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Resource": "arn:aws-cn:sqs:cn-north-1:111122223333:jobs"}"#,
    },
    check: RunsOn::Document(check),
};

struct Mention<'a> {
    statement: &'a Statement,
    text: &'a str,
    span: &'a Span,
    arn: Arn<'a>,
}

fn check(document: &Document<'_>, findings: &mut Findings<'_>) {
    let mut mentions: Vec<_> = document.policy.statements.iter().flat_map(mentions).collect();
    let usual = document.partition.unwrap_or("aws");
    let is_usual = |arn: &Arn<'_>| {
        arn.partition == usual
            && (arn.region.is_empty()
                || document.partition.is_some()
                || arn::partition_of(arn.region) == usual)
    };
    if mentions.iter().all(|mention| is_usual(&mention.arn)) {
        return;
    }
    // Where the partition is not known, one that comes from an expression is only a default.
    mentions.retain(|it| {
        document.partition.is_some()
            || it.span.text().contains(&format!("arn:{}:", it.arn.partition))
    });
    let usual = document.partition.or_else(|| commonest(&mentions));
    let texts: HashSet<_> = mentions.iter().map(|mention| mention.text).collect();
    for Mention { statement, text, span, arn } in &mentions {
        let (right, reason) = match (usual, document.partition) {
            _ if arn.region.contains('-')
                && regions::is_region(arn.region)
                && document.partition.is_none() =>
            {
                (arn::partition_of(arn.region), format!("`{}` is", arn.region))
            }
            (_, Some(known)) => (known, "this is deployed".to_owned()),
            (Some(usual), _) => (usual, "the policy's other ARNs are".to_owned()),
            (None, None) => continue,
        };
        let corrected = text.replacen(arn.partition, right, 1);
        if right != arn.partition
            && !texts.contains(corrected.as_str())
            && catalog::dns_suffix(arn.partition).is_some()
        {
            let message = format!(
                "`{text}` is in the partition `{}`, but {reason} in `{right}`",
                arn.partition
            );
            findings.add(span, message).in_statement(statement).correct(text, corrected);
        }
    }
}

fn mentions(statement: &Statement) -> impl Iterator<Item = Mention<'_>> {
    let resources = entries(&statement.resources).map(|it| (&it.text, &it.span));
    let principals = entries(&statement.principals).map(|it| (&it.text, &it.span));
    let values =
        statement.conditions.iter().flat_map(|it| &it.values).map(|it| (&it.text, &it.span));
    resources.chain(principals).chain(values).filter_map(move |(text, span)| {
        let arn = Arn::parse(text)
            .filter(|arn| arn.partition.starts_with("aws") && !arn.partition.contains('*'))?;
        Some(Mention { statement, text, span, arn })
    })
}

/// On a tie `aws` loses, as it is what a copied line brings with it.
fn commonest<'a>(mentions: &[Mention<'a>]) -> Option<&'a str> {
    let mut counts = BTreeMap::new();
    for mention in mentions {
        *counts.entry(mention.arn.partition).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(partition, _)| partition)
}
