//! What `explain` reads from a paste, in every shape that people bring.

use crate::common::{Scratch, root, run_in};
use serde_json::{Value, json};

const CALLER: &str = "arn:aws:sts::111122223333:assumed-role/app/1700000000000000001";
const QUEUE: &str = "arn:aws:sqs:eu-west-1:111122223333:jobs";
const POLICY: &str = "arn:aws:organizations::444455556666:policy/o-a1/service_control_policy/p-b2";

fn sentence(reason: &str) -> String {
    format!(
        "User: {CALLER} is not authorized to perform: sqs:DeleteQueue on resource: {QUEUE}{reason}"
    )
}

fn implicit() -> String {
    sentence(" because no identity-based policy allows the sqs:DeleteQueue action")
}

fn case(name: &str) -> String {
    std::fs::read_to_string(root().join(format!("tests/cases/denies/{name}/error.txt"))).unwrap()
}

fn explain(paste: &str) -> Value {
    run_in(root(), &["explain", "--error", "-", "--format", "json"], paste).json()
}

/// The one deny in `paste`, which must have the `expected` fields.
#[track_caller]
fn reads(paste: &str, expected: &Value) {
    let denials = explain(paste)["denials"].clone();
    assert_eq!(denials.as_array().unwrap().len(), 1, "{denials:#} in:\n{paste}");
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&denials[0][name], value, "`{name}` of:\n{paste}");
    }
}

fn whole_sentence() -> Value {
    json!({"principal": CALLER, "action": "sqs:DeleteQueue", "resource": QUEUE, "layer": "identity"})
}

fn wrapped(text: &str, width: usize) -> String {
    let characters: Vec<_> = text.trim_end().chars().collect();
    characters.chunks(width).map(|line| line.iter().chain(&['\n']).collect::<String>()).collect()
}

#[test]
fn every_reason_names_its_layer() {
    for (words, layer) in [
        ("identity-based policy", "identity"),
        ("service control policy", "scp"),
        ("permissions boundary", "boundary"),
        ("resource-based policy", "resource"),
        ("role trust policy", "trust"),
        ("session policy", "session"),
        ("resource control policy", "rcp"),
        ("VPC endpoint policy", "endpoint"),
    ] {
        let reason = format!(" because no {words} allows the sqs:DeleteQueue action.");
        reads(&sentence(&reason), &json!({"layer": layer, "explicit": false, "resource": QUEUE}));
        let reason = format!(" with an explicit deny in the {words}: {POLICY}.");
        reads(&sentence(&reason), &json!({"layer": layer, "explicit": true, "policy": POLICY}));
    }
    reads(&sentence(" with an explicit deny"), &json!({"layer": null, "explicit": true}));
    reads(&sentence("."), &json!({"explicit": null, "resource": QUEUE}));
}

#[test]
fn wrappers_change_nothing() {
    let message = implicit();
    let escaped = |text: &str| serde_json::to_string(&json!({"error": text})).unwrap();
    for paste in [
        format!("AccessDenied: {message}\n\tstatus code: 403, request id: 1"),
        format!(
            "aws: [ERROR]: An error occurred (AccessDenied) when calling the DeleteQueue operation: {message}"
        ),
        format!(
            "{message} (Service: Sqs; Status Code: 400; Error Code: AccessDenied; Request ID: 1)"
        ),
        format!(
            "pod-1 controller {}",
            escaped(&format!("AccessDenied: {message}\n\tstatus code: 403"))
        ),
        escaped(&escaped(&message.replace(QUEUE, &format!("\"{QUEUE}\"")))),
        format!("time=\"now\" level=error msg=\"{message}\""),
        format!("<Error><Code>AccessDenied</Code><Message>{message}</Message></Error>"),
        format!("Copy{}", message.replace(QUEUE, &format!("`{QUEUE}`"))),
        format!(
            "\u{1b}[31m│\u{1b}[0m Error: {}",
            message.replace(" to ", "\r\n\u{1b}[31m│\u{1b}[0m to ")
        ),
        format!("> {}", message.replace(' ', "\n> ")),
        message.replace(' ', "\u{a0}"),
    ] {
        reads(&paste, &whole_sentence());
    }
}

#[test]
fn a_terminal_may_break_a_line_anywhere() {
    for width in [37, 53, 64, 72, 80, 91, 100, 120] {
        reads(&wrapped(&implicit(), width), &whole_sentence());
        let spot = wrapped(&case("spot-service-linked-role"), width);
        assert_eq!(explain(&spot)["results"][0]["action"], "iam:CreateServiceLinkedRole");
    }
    reads(&wrapped(&sentence(""), 70), &json!({"resource": QUEUE}));
    let two_records = format!("10:01 {0}\n10:02 {0}\n10:03 done\n", sentence(""));
    reads(&two_records, &json!({"resource": QUEUE, "count": 2}));
}

#[test]
fn damaged_sentences_give_what_is_left() {
    let message = implicit();
    let from = |start: &str| &message[message.find(start).unwrap()..];
    reads(from("is not"), &json!({"principal": null, "resource": QUEUE}));
    reads(
        from("2223333:assumed"),
        &json!({"principal": "arn:aws:sts::<account>:assumed-role/app/1700000000000000001"}),
    );
    reads(
        &message[..message.find(" on resource").unwrap()],
        &json!({"action": "sqs:DeleteQueue", "resource": null}),
    );
    reads(
        &message.replace(CALLER, "<iam role arn>"),
        &json!({"principal": null, "resource": QUEUE}),
    );
    reads(&message.replace(QUEUE, "<my queue>"), &json!({"resource": null, "layer": "identity"}));
    reads(
        &message.replace(QUEUE, "arn:aws:sqs:eu-west-1:*"),
        &json!({"resource": null, "layer": "identity"}),
    );
    reads(
        &message.replace(QUEUE, "role node"),
        &json!({"resource": "arn:aws:iam::111122223333:role/node"}),
    );
    reads(
        &message.replace("sqs:DeleteQueue", "SQS:deletequeue"),
        &json!({"action": "sqs:DeleteQueue"}),
    );
    let starless = case("spot-tagging-missing-resource").replace('*', "");
    reads(
        &starless,
        &json!({"resource": "arn:aws:ec2:us-east-1:111122223333:spot-instances-request/*"}),
    );
}

#[test]
fn a_code_and_a_call_are_a_deny() {
    let paste =
        "An error occurred (AccessDenied) when calling the PutObject operation: Access Denied";
    reads(paste, &json!({"call": "PutObject", "action": null}));
    let paste = "operation error S3: GetObject, https response error StatusCode: 403, api error AccessDenied: Access Denied";
    assert_eq!(explain(paste)["results"][0]["action"], "s3:GetObject");
}

#[test]
fn a_decoded_message_is_read_in_every_form() {
    let escaped = case("scp-required-tags");
    let inner = serde_json::from_str::<Value>(&escaped).unwrap()["DecodedMessage"].clone();
    let plain: Value = serde_json::from_str(inner.as_str().unwrap()).unwrap();
    let expected = json!({
        "action": "ec2:RunInstances",
        "resource": "arn:aws:ec2:us-east-1:111122223333:instance/*",
        "statements": ["NeedTeamTag", "NeedCostCenterTag"],
    });
    for paste in [
        escaped.clone(),
        escaped.lines().nth(1).unwrap().to_owned(),
        escaped.replace('\\', ""),
        wrapped(&escaped.replace('\\', ""), 80),
        format!("{plain:#}"),
        escaped[..escaped.find("ec2:InstanceType").unwrap()].to_owned(),
        format!(
            "UnauthorizedOperation: You are not authorized to perform this operation. Encoded authorization failure message: ***\n{plain}"
        ),
    ] {
        reads(&paste, &expected);
    }
    let context = &explain(&escaped)["results"][0]["context"];
    assert_eq!(context["ec2:InstanceType"], "m5.large");
    assert!(context.get("aws:Type").is_none());
}

#[test]
fn the_sentence_wins_over_a_decoded_bare_action() {
    reads(
        &case("upgrade-two-faults-decoded"),
        &json!({"action": "ec2:CreateTags", "call": "RunInstances"}),
    );
}

#[test]
fn cloudtrail_records_are_kept_apart() {
    let record = |role: &str, name: &str, code: &str| {
        json!({
            "errorCode": code,
            "errorMessage": "You are not authorized to perform this operation.",
            "eventName": name,
            "eventSource": "ec2.amazonaws.com",
            "userIdentity": {"arn": format!("arn:aws:sts::111122223333:assumed-role/{role}/1")},
        })
    };
    let code = "Client.UnauthorizedOperation";
    let paste =
        json!({"Records": [record("a", "DescribeVpcs", code), record("b", "DescribeTags", code)]});
    let denials = &explain(&paste.to_string())["denials"];
    assert_eq!(
        (&denials[0]["call"], &denials[1]["call"]),
        (&json!("DescribeVpcs"), &json!("DescribeTags"))
    );
    assert!(denials[1]["principal"].as_str().unwrap().contains("/b/"));
}

#[test]
fn access_troubleshooter_gives_the_denied_evaluation() {
    let statements = json!([{"sid": "KeepQueues", "evaluatedEffect": "EXPLICIT_DENY"}]);
    let details = json!({
        "requestContext": {"aws:PrincipalArn": "arn:aws:iam::111122223333:role/app", "aws:SourceVpc": "vpc-1"},
        "evaluations": [
            {"action": "sqs:GetQueueUrl", "resource": QUEUE, "evaluatedEffect": "ALLOW"},
            {"action": "sqs:DeleteQueue", "resource": QUEUE, "context": {"aws:ResourceTag/team": "a"},
             "matchedPolicies": [{"uri": POLICY, "matchedStatements": statements}], "evaluatedEffect": "EXPLICIT_DENY"},
        ],
        "policies": [{"type": "SERVICE_CONTROL_POLICY", "uri": POLICY}],
    });
    let paste = format!("{details:#}");
    reads(
        &paste,
        &json!({"action": "sqs:DeleteQueue", "layer": "scp", "statements": ["KeepQueues"]}),
    );
    let context = &explain(&paste)["results"][0]["context"];
    assert_eq!(
        (&context["aws:SourceVpc"], &context["aws:ResourceTag/team"]),
        (&json!("vpc-1"), &json!("a"))
    );
}

#[test]
fn the_command_that_gives_more_is_printed() {
    let explain = |paste: &str| run_in(root(), &["explain", "--error", "-"], paste);
    explain(&case("scp-imdsv2-key-absent"))
        .says("aws sts decode-authorization-message")
        .says("ujPeIxdG");
    let link = ". Go to https://example.com/authorization-details/a1b2 for complete details, or call the \
        GetRequestAuthorizationDetails API with the following authorization id: a1b2";
    explain(&sentence(link)).says("get-request-authorization-details --authorization-id a1b2");
}

#[test]
fn a_large_log_is_counted_in_every_encoding() {
    let line = |number: usize| {
        let deny = case("v1-tagkeys-allowlist")
            .replace("i-0123456789abcdef0", &format!("i-{number:017x}"));
        format!("INFO é {}\r\n{}\r\n", "all is well ".repeat(40), deny.trim_end())
    };
    let log: String = (0..1500).map(line).chain([implicit()]).collect();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{log}").encode_utf16().flat_map(bytes).collect()
    };
    let windows = log.chars().map(|character| character as u8).collect();
    let one_line = log.replace("\r\n", "; ").into_bytes();
    let saved: [(Vec<u8>, usize); 4] = [
        (utf16(u16::to_le_bytes), 3001),
        (utf16(u16::to_be_bytes), 3001),
        (windows, 3001),
        (one_line, 1),
    ];
    for (bytes, last_line) in saved {
        let scratch = Scratch::with(&[]);
        scratch.write("log", bytes);
        let denials =
            &scratch.run(&["explain", "--error", "log", "--format", "json"]).json()["denials"];
        assert_eq!((&denials[0]["count"], &denials[1]["count"]), (&json!(1500), &json!(1)));
        assert_eq!(denials[1]["line"], last_line);
    }
}

#[test]
fn what_is_no_error_is_refused() {
    let scratch =
        Scratch::with(&[("empty", ""), ("fine", "INFO all is well\n"), ("binary", "\u{1f}\0\0\0")]);
    scratch.run(&["explain", "--error", "fine"]).snapshot("explain-nothing-recognised");
    scratch.run(&["explain", "--error", "empty"]).exits(2).says("`empty`");
    scratch.run(&["explain", "--error", "binary"]).exits(2).says("binary file");
    scratch.run(&["explain", "--error", "fien"]).exits(2).says("did you mean `fine`");
    scratch.run(&["explain", "-", "--error", "-"]).exits(2).says("standard input");
}

#[test]
fn a_paste_cut_anywhere_is_read_or_refused() {
    for paste in [case("scp-imdsv2-key-absent"), case("upgrade-two-faults-decoded")] {
        for cut in (0..paste.len()).step_by(433) {
            for part in [&paste[..cut], &paste[cut..]] {
                let run = run_in(root(), &["explain", "--error", "-"], part);
                assert!(matches!(run.code, 1..=3), "{}\nfor:\n{part}", run.screen());
            }
        }
    }
}

#[test]
fn denies_beyond_the_limit_are_counted() {
    let log: String =
        (0..103).map(|number| implicit().replace("jobs", &format!("q{number}")) + "\n").collect();
    let run =
        run_in(root(), &["explain", "--error", "-", "--managed", "AdministratorAccess"], &log);
    run.exits(3).says("the log has 3 more");
}
