//! Generated policies as JSON, Terraform and CloudFormation.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Document, Generated, Grant};
use crate::text::hole::{self, Kind};
use crate::workload::Deployment;

/// Room that is left for a cluster's name that is not known yet.
const LONG_CLUSTER_NAME: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// A policy document, or a list of them if one would pass the quota
    #[default]
    Json,
    /// Policy documents and the `aws_iam_policy` resources that hold them
    Terraform,
    /// A template with `AWS::IAM::ManagedPolicy` resources
    Cloudformation,
}

/// How a form writes the values that were not given.
struct Spelling {
    cluster: &'static str,
    region: &'static str,
    account: &'static str,
    partition: Option<&'static str>,
    /// Text that would start an interpolation, and how to write it instead.
    escapes: &'static [(&'static str, &'static str)],
}

const PLACEHOLDERS: Spelling = Spelling {
    cluster: "${CLUSTER_NAME}",
    region: "${AWS_REGION}",
    account: "${AWS_ACCOUNT_ID}",
    partition: None,
    escapes: &[],
};
const TERRAFORM: Spelling = Spelling {
    cluster: "${var.cluster_name}",
    region: "${var.region}",
    account: "${data.aws_caller_identity.current.account_id}",
    partition: Some("${data.aws_partition.current.partition}"),
    escapes: &[("${", "$${"), ("%{", "%%{")],
};
const CLOUDFORMATION: Spelling = Spelling {
    cluster: "${ClusterName}",
    region: "${AWS::Region}",
    account: "${AWS::AccountId}",
    partition: Some("${AWS::Partition}"),
    escapes: &[("${", "${!")],
};

impl Spelling {
    fn write(&self, text: &str) -> String {
        let mut text =
            self.escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        if let Some(partition) = self.partition {
            text = text.replace("arn:aws:", &format!("arn:{partition}:"));
        }
        let spelt = |hole: hole::Hole<'_>| match hole.kind {
            Kind::Region => self.region,
            Kind::Account => self.account,
            _ => self.cluster,
        };
        hole::fill(&text, |hole| Some(spelt(hole).to_owned())).into_owned()
    }
}

/// `LaunchTemplate` for `launch-template`.
pub(super) fn pascal_case(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric());
    let capitalised = words.flat_map(|word| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters)
    });
    capitalised.collect()
}

pub(super) fn with_placeholders(text: &str) -> String {
    PLACEHOLDERS.write(text)
}

pub(super) fn statement((sid, grant): &(String, Grant)) -> Value {
    let named = (!sid.is_empty()).then(|| ("Sid".to_owned(), json!(sid)));
    Value::Object(named.into_iter().chain(grant.to_json()).collect())
}

pub(super) fn document(statements: &Document) -> Value {
    let statements: Vec<_> = statements.iter().map(statement).collect();
    json!({ "Version": "2012-10-17", "Statement": statements })
}

/// The characters that IAM counts, with long values in the holes.
pub(super) fn size(value: &Value) -> usize {
    let room = |hole: hole::Hole<'_>| match hole.kind {
        Kind::Region => "ap-southeast-1".len(),
        Kind::Account => hole.shortest(),
        _ => LONG_CLUSTER_NAME,
    };
    hole::fill(&value.to_string(), |hole| Some("x".repeat(room(hole)))).chars().count()
}

impl Generated {
    pub fn parts(&self) -> usize {
        self.documents.len()
    }

    pub fn render(&self, form: Form, deployment: &Deployment) -> String {
        match form {
            Form::Json => self.json(),
            Form::Terraform => self.terraform(&deployment.cluster),
            Form::Cloudformation => self.cloudformation(&deployment.cluster),
        }
    }

    /// The placeholders that the JSON form holds.
    pub fn placeholders(&self) -> Vec<&'static str> {
        let (json, Spelling { cluster, region, account, .. }) = (self.json(), PLACEHOLDERS);
        [cluster, region, account].into_iter().filter(|name| json.contains(name)).collect()
    }

    fn json(&self) -> String {
        let documents: Vec<_> = self.documents.iter().map(document).collect();
        let value = if let [only] = documents.as_slice() { only.clone() } else { json!(documents) };
        with_placeholders(&format!("{value:#}\n"))
    }

    /// Each document under the workload's name, which is numbered if there are several.
    fn named_documents(&self) -> impl Iterator<Item = (String, &Document)> {
        self.documents.iter().enumerate().map(|(index, document)| match self.parts() {
            1 => (self.name.clone(), document),
            _ => (format!("{}-{}", self.name, index + 1), document),
        })
    }

    fn cloudformation(&self, cluster: &str) -> String {
        let mut resources = String::new();
        for (name, statements) in self.named_documents() {
            let id = pascal_case(&name);
            let policy_name = CLOUDFORMATION.write(&format!("{name}-{cluster}"));
            // A condition key can hold the cluster's name only inside a JSON string.
            let body = CLOUDFORMATION.write(&format!("{:#}", document(statements)));
            resources += &format!(
                "  {id}Policy:\n    Type: AWS::IAM::ManagedPolicy\n    Properties:\n      \
                 ManagedPolicyName: {}{policy_name}\n      PolicyDocument: !Sub |\n        {}\n",
                if hole::any_in(cluster) { "!Sub " } else { "" },
                body.replace('\n', "\n        "),
            );
        }
        let parameters = "Parameters:\n  ClusterName:\n    Type: String\n    Description: The EKS cluster's name\n";
        let parameters = if hole::any_in(cluster) { parameters } else { "" };
        format!("AWSTemplateFormatVersion: \"2010-09-09\"\n{parameters}Resources:\n{resources}")
    }

    fn terraform(&self, cluster: &str) -> String {
        let mut blocks = Vec::new();
        for (name, statements) in self.named_documents() {
            let start =
                if name.starts_with(|it: char| it.is_ascii_alphabetic()) { "" } else { "policy_" };
            let label = format!("{start}{}", name.replace('-', "_"));
            let statements: Vec<_> = statements.iter().map(terraform_statement).collect();
            blocks.push(format!(
                "data \"aws_iam_policy_document\" \"{label}\" {{\n{}}}\n",
                statements.join("\n")
            ));
            blocks.push(format!(
                "resource \"aws_iam_policy\" \"{label}\" {{\n  name   = {}\n  \
                 policy = data.aws_iam_policy_document.{label}.json\n}}\n",
                terraform_string(&format!("{name}-{cluster}")),
            ));
        }
        let body = blocks.join("\n");
        let declarations = [
            ("var.cluster_name", "variable \"cluster_name\" {\n  type = string\n}\n\n"),
            ("var.region", "variable \"region\" {\n  type = string\n}\n\n"),
            ("data.aws_caller_identity", "data \"aws_caller_identity\" \"current\" {}\n\n"),
            ("data.aws_partition", "data \"aws_partition\" \"current\" {}\n\n"),
        ];
        let needed = declarations.iter().filter(|(reference, _)| body.contains(reference));
        needed.map(|(_, declaration)| *declaration).collect::<String>() + &body
    }
}

fn terraform_statement((sid, grant): &(String, Grant)) -> String {
    let mut text = "  statement {\n".to_owned();
    if !sid.is_empty() {
        text += &format!("    sid = \"{sid}\"\n");
    }
    for (name, values) in [("actions", &grant.actions), ("resources", &grant.resources)] {
        let items = values.iter().map(|value| format!("      {},\n", terraform_string(value)));
        text += &format!("    {name} = [\n{}    ]\n", items.collect::<String>());
    }
    for ((operator, key), values) in &grant.conditions {
        text += &format!(
            "\n    condition {{\n      test     = \"{operator}\"\n      variable = {}\n      \
             values   = [{}]\n    }}\n",
            terraform_string(key),
            terraform_list(values),
        );
    }
    text + "  }\n"
}

fn terraform_list(values: &BTreeSet<String>) -> String {
    values.iter().map(|value| terraform_string(value)).collect::<Vec<_>>().join(", ")
}

/// A quoted string, or a bare reference where that is all of it.
fn terraform_string(text: &str) -> String {
    let written = TERRAFORM.write(text);
    let reference = written.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
    reference
        .filter(|_| hole::whole(text).is_some())
        .map_or_else(|| json!(written).to_string(), str::to_owned)
}
