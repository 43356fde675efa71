//! `helm install`, `helm upgrade` and `helm template` in a script.

use super::Options;
use super::kubernetes::{HelmRelease, is_known_chart, set_value};
use super::shell::Command;
use crate::text::{Located, Node, Value, hole};

/// The flags, other than those that are read, whose value may be the next word.
const WITH_VALUE: [&str; 15] = [
    "--timeout",
    "--repo",
    "--kube-context",
    "--kubeconfig",
    "--kube-version",
    "--username",
    "--password",
    "--description",
    "--history-max",
    "--labels",
    "--output",
    "--output-dir",
    "--registry-config",
    "--api-versions",
    "-o",
];

/// The flags that bring in values which are not read.
const UNREAD: [&str; 5] = ["-f", "--values", "--set-file", "--set-json", "--post-renderer"];

/// The release that a command installs, if its chart is a known one.
pub fn release(command: &Command, options: &Options) -> Option<HelmRelease> {
    let mut words = command.iter().skip_while(|word| word.assigns().is_some());
    let helm = words.next().filter(|word| word.is("helm"))?.expand(options);
    let mut words = words.map(|word| word.expand(options));
    let mut release = HelmRelease {
        chart: String::new(),
        version: None,
        namespace: None,
        name: None,
        values: Node::new(Value::Map(Vec::new()), &helm.span),
        has_all_values: true,
        span: helm.span,
    };
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        if !word.value.starts_with('-') {
            operands.push(word.value);
            continue;
        }
        let (flag, joined) = match word.value.split_once('=') {
            Some((flag, value)) => (flag, Some(value.to_owned())),
            None => (&*word.value, None),
        };
        let joined = joined.map(|value| Located { value, span: word.span.clone() });
        let value = || joined.or_else(|| words.next());
        match flag {
            "--dry-run" => return None,
            "--version" => release.version = value(),
            "-n" | "--namespace" => release.namespace = value().map(|name| name.value),
            "--set" | "--set-string" => set_each(&mut release, &value()?),
            "--reuse-values" | "--reset-then-reuse-values" => release.has_all_values = false,
            _ if UNREAD.contains(&flag) || WITH_VALUE.contains(&flag) => {
                release.has_all_values &= !UNREAD.contains(&flag);
                value();
            }
            _ => {}
        }
    }
    let [action, name, chart, rest @ ..] = operands.as_slice() else { return None };
    if !["install", "upgrade", "template"].contains(&&**action) || !is_known_chart(chart) {
        return None;
    }
    // A variable that stands alone may hold any flags.
    release.has_all_values &= rest.is_empty();
    Some(HelmRelease { chart: chart.clone(), name: Some(name.clone()), ..release })
}

/// `a=1,b=2`
fn set_each(release: &mut HelmRelease, list: &Located<String>) {
    for pair in list.value.replace("\\,", "\0").split(',') {
        match pair.split_once('=') {
            Some((path, value)) if !hole::any_in(path) => {
                let value = Node::string(value.replace('\0', ","), &list.span);
                set_value(&mut release.values, path, value);
            }
            _ => release.has_all_values = false,
        }
    }
}
