//! Programs and scripts that make IAM which is not in their files.

use std::sync::Arc;

use crate::input::Options;
use crate::input::files::confine::parent_of;
use crate::input::inventory::{Unread, Unresolved};
use crate::input::shell::Command;
use crate::text::{Gap, Located, SourceFile, Span};

/// The file that marks a project, a word that it must hold, the tool, and what to give instead.
const PROJECTS: [(&str, &str, &str, &str); 5] = [
    ("Pulumi.yaml", "runtime", "Pulumi", PULUMI),
    ("Pulumi.yml", "runtime", "Pulumi", PULUMI),
    ("cdk.json", "\"app\"", "CDK", "run `cdk synth`, and give the folder `cdk.out`"),
    ("cdktf.json", "\"app\"", "CDKTF", "run `cdktf synth`, and give the folder `cdktf.out`"),
    ("upbound.yaml", "provider-aws-iam", "Crossplane", "give the output of `crossplane render`"),
];

const PULUMI: &str = "give the output of `pulumi preview --json` to check its policies, or of \
    `aws iam get-account-authorization-details` to simulate its roles";

/// The project that this file marks, whose source is a program.
pub fn project(file: &Arc<SourceFile>) -> Option<Unresolved> {
    let path = file.path()?;
    let (.., tool, remedy) = PROJECTS.iter().find(|(name, word, ..)| {
        path.file_name().is_some_and(|own| own == *name) && file.text().contains(word)
    })?;
    let folder = parent_of(path).display();
    let reason = format!("the source of the {tool} project in `{folder}` is not read");
    let gap = Gap::new(reason, &Span::new(file, 0..0)).with_remedy(*remedy);
    Some(Unresolved::of(Unread::File, file.name(), gap))
}

/// The templates and policies that a script downloads, and then deploys.
pub fn downloads(commands: &[Command], options: &Options) -> Vec<Unresolved> {
    let has = |command: &Command, words: &[&str]| {
        command.iter().any(|word| words.iter().any(|text| word.is(text)))
    };
    let runs = |service: &str, verbs: &[&str]| {
        commands.iter().any(|command| has(command, &[service]) && has(command, verbs))
    };
    let deploys =
        runs("cloudformation", &["deploy", "create-stack", "update-stack", "create-change-set"]);
    let creates_policy =
        runs("iam", &["create-policy", "create-policy-version", "put-role-policy"]);
    let downloads =
        commands.iter().filter(|command| has(command, &["curl", "wget", "--template-url"]));
    let mut found = Vec::new();
    for word in downloads.flatten() {
        let Located { value: url, span } = word.expand(options);
        let path = url.split_once("://").and_then(|(_, rest)| rest.split('?').next());
        let Some(name) = path.and_then(|path| path.rsplit('/').next()) else { continue };
        let is_data = [".yaml", ".yml", ".json", ".template"].iter().any(|x| name.ends_with(x));
        let (kind, noun) = if creates_policy && name.to_lowercase().contains("polic") {
            (Unread::Policy, "policy")
        } else if deploys && is_data {
            (Unread::Template, "template")
        } else {
            continue;
        };
        let gap =
            Gap::new(format!("the {noun} `{name}` that this script downloads is not read"), &span);
        found.push(Unresolved::of(kind, name, gap.with_remedy("download it, and give it too")));
    }
    found
}
