//! The two promises: what release 0.1.0 offered still works, and what it stored still opens whole.
//! Additions pass.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::common::{Run, iamcheck, list, root, run_in, text, words};

fn frozen(path: &str) -> PathBuf {
    root().join("tests/fixtures/release-0.1.0").join(path)
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap()
}

fn in_project(arguments: &str) -> Run {
    run_in(&frozen("project"), &words(arguments), "")
}

#[test]
fn every_command_and_flag_is_accepted() {
    // The words before `--help` are parsed first, so a wrong one is still refused.
    let with_help = |line: &str| iamcheck(&words(&format!("{line} --help")));
    for wrong in ["lint", "check --nothing", "check --format nothing"] {
        with_help(wrong).exits(2);
    }
    let flags = read(frozen("flags.txt"));
    let refused: Vec<_> = flags.lines().filter(|line| with_help(line).code != 0).collect();
    assert!(refused.is_empty(), "no longer accepted: {refused:#?}");
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrozenRun {
    #[serde(default)]
    folder: String,
    arguments: String,
    exit: i32,
    fields: Option<String>,
}

type TypesByPath = BTreeMap<String, BTreeSet<&'static str>>;

fn collect_types(value: &Value, path: &str, types: &mut TypesByPath) {
    let name = match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "text",
        Value::Array(items) => {
            items.iter().for_each(|item| collect_types(item, &format!("{path}[]"), types));
            "list"
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                collect_types(field, &format!("{path}.{key}"), types);
            }
            "object"
        }
    };
    types.entry(path.to_owned()).or_default().insert(name);
}

/// Whether the field in a frozen line, `PATH TYPE...`, is still there with such a type.
fn is_kept(line: &str, now: &TypesByPath) -> bool {
    let words = words(line);
    let (path, then) = (words[0], &words[1..]);
    match now.get(path) {
        Some(types) => then == ["null"] || types.iter().any(|name| then.contains(name)),
        // A list of notes may have become empty.
        None => path.ends_with("[]") && then == ["text"],
    }
}

#[test]
fn exit_codes_and_json_fields_are_kept() {
    let file: BTreeMap<String, Vec<FrozenRun>> =
        toml::from_str(&read(frozen("runs.toml"))).unwrap();
    for then in &file["run"] {
        let now = run_in(&frozen(&then.folder), &words(&then.arguments), "");
        assert_eq!(now.code, then.exit, "{}\n{}", then.arguments, now.screen());
        let Some(fields) = &then.fields else { continue };
        let (json, mut types) = (now.json(), TypesByPath::new());
        assert_eq!(json["schema"], 1, "{}", then.arguments);
        collect_types(&json, "", &mut types);
        let lost: Vec<_> = fields.lines().filter(|line| !is_kept(line, &types)).collect();
        assert!(lost.is_empty(), "`{}` lost {lost:#?}", then.arguments);
    }
}

#[test]
fn rule_ids_are_kept_and_new_rules_start_below_error() {
    let ids = read(frozen("rules.txt"));
    let mut missing: BTreeSet<_> = ids.lines().collect();
    for rule in list(&iamcheck(&["rules", "--format", "json"]).exits(0).json()["rules"]) {
        let is_new = !missing.remove(text(&rule["id"]));
        assert!(!is_new || text(&rule["level"]) != "error", "`{}` is new", text(&rule["id"]));
    }
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn hook_ids_and_the_actions_inputs_and_outputs_are_kept() {
    let hooks = read(root().join(".pre-commit-hooks.yaml"));
    for id in ["iamcheck", "iamcheck-system"] {
        assert!(hooks.lines().any(|line| line == format!("- id: {id}")), "no hook `{id}`");
    }
    let action = read(root().join("action.yml"));
    let inputs = "paths config fail-on fail-on-new-access sarif comment version token";
    for (section, names) in [("inputs:", inputs), ("outputs:", "failed sarif-file")] {
        let body = action.lines().skip_while(|line| *line != section).skip(1);
        let body: Vec<_> = body.take_while(|line| !line.starts_with(char::is_alphabetic)).collect();
        for name in words(names) {
            assert!(body.contains(&format!("  {name}:").as_str()), "no `{name}` under {section}");
        }
    }
}

/// Most of this test is that it compiles.
#[test]
#[allow(clippy::type_complexity, reason = "the signatures are spelt out")]
fn public_rust_items_keep_their_signatures() {
    use std::fmt::{Debug, Display};
    use std::hash::Hash;

    use iamcheck::{Cause, Decision, Error, Errors, Explanation, Policies, Policy, Request};

    fn shareable<T: Clone + Debug + Send + Sync + 'static>() {}
    fn error<T: std::error::Error + miette::Diagnostic + Clone + Send + Sync + 'static>() {}
    fn key<T: Copy + Eq + Hash>() {}
    fn displayed<T: Display>() {}

    shareable::<(Cause, Decision, Explanation, Policies, Policy, Request)>();
    error::<Error>();
    error::<Errors>();
    key::<Decision>();
    displayed::<Cause>();
    let _: fn(Error) -> Errors = Errors::from;

    let _: fn(&str, &str) -> Result<Policy, Errors> = Policy::parse;
    let _: fn(&str) -> Option<Policy> = Policy::aws_managed;

    let _: [fn() -> Policies; 2] = [Policies::new, Policies::default];
    let _: [fn(Policies, &Policy) -> Result<Policies, Errors>; 5] = [
        Policies::identity,
        Policies::boundary,
        Policies::session,
        Policies::endpoint,
        Policies::resource,
    ];
    let _: [fn(Policies, &[Policy]) -> Result<Policies, Errors>; 2] =
        [Policies::scp_level, Policies::rcp_level];
    let _: fn(Policies, &str) -> Result<Policies, Error> = Policies::management_account;
    let _: fn(&Policies, &Request) -> Decision = Policies::evaluate;
    let _: fn(&Policies, &Request) -> Explanation = Policies::explain;

    let _: fn(&str, &str) -> Result<Request, Error> = Request::new;
    let _: [fn(Request, &str) -> Result<Request, Error>; 3] =
        [Request::principal, Request::federated_by, Request::resource_account];
    let _: fn(Request, &str, Vec<String>) -> Request = Request::context;
    let _: fn(Request, &str, [&'static str; 1]) -> Request = Request::context;

    let _: fn(&Explanation) -> Decision = Explanation::decision;
    let _: fn(&Explanation) -> &[Cause] = Explanation::causes;
    let _: fn(&Explanation) -> &[String] = Explanation::notes;

    let _: fn(&Cause) -> &str = Cause::layer;
    let _: fn(&Cause) -> String = Cause::message;
    let _: [fn(&Cause) -> Option<&str>; 3] = [Cause::sid, Cause::key, Cause::file];
    let _: [fn(&Cause) -> Option<usize>; 2] = [Cause::line, Cause::column];

    let decisions =
        [Decision::Allow, Decision::ImplicitDeny, Decision::ExplicitDeny, Decision::Unknown];
    assert_eq!(
        decisions.map(Decision::name),
        ["allow", "implicit-deny", "explicit-deny", "unknown"]
    );
    assert_eq!(decisions.map(Decision::is_deny), [false, true, true, false]);
}

/// `SEVERITY RULE FILE` of each finding of a rule that the release had.
fn findings(report: &Value) -> Vec<String> {
    let ids = read(frozen("rules.txt"));
    let is_old = |finding: &&Value| ids.lines().any(|id| finding["rule"] == id);
    let summary = |finding: &Value| {
        let [severity, rule, file] = ["severity", "rule", "file"].map(|key| text(&finding[key]));
        format!("{severity} {rule} {file}")
    };
    let mut found: Vec<_> = list(&report["findings"]).iter().filter(is_old).map(summary).collect();
    found.sort();
    found
}

#[test]
fn every_key_of_a_stored_configuration_takes_effect() {
    let report = in_project("check --no-baseline --format json").exits(1).json();
    let expected = [
        "error pass-any-role policies/release.json",
        "error unmet-expectation policies/narrow.json",
        "error workload-denied karpenter/controller.json",
        "error workload-denied policies/narrow.json",
        "note unknown-action policies/deploy.json",
        "warning service-wildcard infra/main.tf",
        "warning workload-denied org/scp.json",
        "warning workload-denied policies/narrow.json",
    ];
    assert_eq!(findings(&report), expected);
    assert_eq!(list(&report["workloads"]).len(), 3);
    assert_eq!((&report["expectations"], &report["suppressed"]), (&3.into(), &2.into()));
}

#[test]
fn a_stored_baseline_still_excuses_its_findings() {
    let report = in_project("check --format json").exits(0).json();
    assert_eq!(findings(&report), Vec::<String>::new());
    assert_eq!(report["in_baseline"], 8);
}

#[test]
fn a_stored_workload_file_makes_the_same_checks() {
    let arguments = "simulate --managed AdministratorAccess --workload project/uploader.toml \
         --set notify=true --cluster prod --region eu-west-1 --account 111122223333 --format json";
    let run = run_in(&frozen(""), &words(arguments), "");
    let summary = |result: &Value| {
        let names = ["operation", "effect", "action", "resource"];
        names.map(|name| text(&result[name])).join(" ")
    };
    let results = run.exits(0).results();
    let expected = [
        "upload crash s3:PutObject arn:aws:s3:::prod-reports/daily/{{date}}.csv",
        "announce blocks sqs:SendMessage arn:aws:sqs:eu-west-1:111122223333:jobs",
        "snapshot degraded ec2:CreateSnapshot arn:aws:ec2:eu-west-1::snapshot/*",
        "snapshot degraded ec2:CreateTags arn:aws:ec2:eu-west-1::snapshot/*",
    ];
    assert_eq!(results.iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!(results[1]["context"]["aws:SourceVpc"], "vpc-0123456789abcdef0");
    assert_eq!(results[2]["context"]["aws:RequestTag/uploader.example.com/owner"], "prod");
    assert_eq!(results[2]["context"]["aws:RequestTag/team"], "none");
    run.says("2.4 keeps its reports for a year");
}

#[test]
fn a_stored_request_file_meets_its_expectations() {
    let run = in_project(
        "simulate policies/narrow.json --environment prod --requests requests.jsonl --format json",
    );
    let met: Vec<_> = run.exits(0).results().iter().map(|result| result["met"].clone()).collect();
    assert_eq!(met, [true; 7]);
}
