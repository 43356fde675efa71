//! The region and the account that a plan or a state is for.

use super::records::Record;
use super::secrets::Secrets;
use crate::iam::policy::Arn;
use crate::text::{Located, Node};

pub struct RegionAndAccount {
    pub region: Option<Located<String>>,
    pub account: Option<Located<String>>,
}

impl RegionAndAccount {
    pub fn new(document: &Node, records: &[Record<'_>], secrets: &Secrets) -> Self {
        let first = |kinds: &[&str], name: &str| {
            let of_kind = |kind: &&str| {
                let mut records = records
                    .iter()
                    .filter(|x| x.header.kind.starts_with(kind) && !x.is_sensitive(name));
                records.find_map(|record| record.values.get(name)?.located_text())
            };
            kinds.iter().find_map(of_kind)
        };
        let field = |kinds: &[&str], pick: fn(Arn<'_>) -> &str| {
            let arn = first(kinds, "arn")?;
            Some(Located { value: pick(Arn::parse(&arn.value)?).to_owned(), span: arn.span })
        };
        let region = provider_region(document)
            .or_else(|| first(&["aws_eks_", "data.aws_region", "aws_sqs_queue"], "region"))
            .or_else(|| first(&["data.aws_region"], "name"))
            .or_else(|| field(&["aws_eks_cluster", "aws_sqs_queue"], |arn| arn.region));
        let account = field(&["aws_eks_cluster"], |arn| arn.account)
            .or_else(|| first(&["data.aws_caller_identity"], "account_id"))
            .or_else(|| field(&["aws_iam_"], |arn| arn.account));
        let redact = |found: Located<String>| Located {
            value: secrets.redact(&found.value).into_owned(),
            ..found
        };
        Self { region: region.map(redact), account: account.map(redact) }
    }
}

fn provider_region(document: &Node) -> Option<Located<String>> {
    let expression =
        document.dig(&["configuration", "provider_config", "aws", "expressions", "region"])?;
    let variable = || match expression.items_at("references") {
        [only] => document.dig(&["variables", only.text()?.strip_prefix("var.")?, "value"]),
        _ => None,
    };
    expression.get("constant_value").or_else(variable)?.located_text()
}
