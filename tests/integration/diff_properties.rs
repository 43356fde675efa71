//! `diff` against brute force: seeded policies over a universe small enough to try every request.

use crate::common::Scratch;
use iamcheck::{Decision, Policies, Policy, Request};
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

const ACTIONS: [&str; 5] = ["sqs:Aa", "sqs:Ab", "sqs:Bb", "sqs:C", "sns:Aa"];
const ACTION_PATTERNS: [&str; 8] =
    ["*", "sqs:*", "sqs:A*", "sqs:*b", "sqs:?b", "sqs:Aa", "SQS:ab", "sns:Aa"];
const RESOURCES: [&str; 7] = [
    "*",
    "arn:aws:sqs:r:1:a",
    "arn:aws:sqs:r:1:ab",
    "arn:aws:sqs:r:1:b",
    "arn:aws:sqs:s:1:a",
    "arn:aws:sqs:r:1:a:b",
    "arn:aws:sns:r:1:b",
];
const RESOURCE_PATTERNS: [&str; 9] = [
    "*",
    "*",
    "arn:aws:sqs",
    "arn:aws:sqs:*:*:a*",
    "arn:aws:*:r:1:*b",
    "arn:aws:sqs:r:1:a",
    "arn:aws:sqs:r:1:?",
    "arn:aws:sqs:*:1:${aws:PrincipalTag/team}",
    "arn:aws:sqs:r:1:${aws:PrincipalTag/team, 'b'}",
];

/// A key, the operators and values that policies use on it, and the values that requests give it.
struct Key {
    name: &'static str,
    operators: &'static [&'static str],
    listed: &'static [&'static str],
    sent: &'static [&'static [&'static str]],
}

const STRINGS: [&str; 6] = [
    "StringEquals",
    "StringNotEquals",
    "StringLike",
    "StringNotLike",
    "StringEqualsIgnoreCase",
    "StringNotEqualsIgnoreCase",
];

static KEYS: [Key; 7] = [
    Key {
        name: "aws:PrincipalTag/team",
        operators: &STRINGS,
        listed: &["a", "A", "b", "a*", "?"],
        sent: &[&[], &["a"], &["A"], &["b"], &["ab"], &["cc"]],
    },
    Key {
        name: "aws:TagKeys",
        operators: &STRINGS,
        listed: &["a", "b", "a*"],
        sent: &[&[], &["a"], &["b"], &["ab"], &["c"], &["a", "b"], &["a", "c"], &["b", "ab", "c"]],
    },
    Key {
        name: "aws:MultiFactorAuthAge",
        operators: &[
            "NumericEquals",
            "NumericNotEquals",
            "NumericLessThan",
            "NumericGreaterThanEquals",
            "NumericLessThanEquals",
        ],
        listed: &["1", "2", "2.0", "x"],
        sent: &[&[], &["0"], &["1"], &["1.5"], &["2"], &["3"], &["x"]],
    },
    Key {
        name: "aws:TokenIssueTime",
        operators: &["DateEquals", "DateNotEquals", "DateLessThan", "DateGreaterThan"],
        listed: &["2030-01-01", "1893456000", "2030-01-02T00:00:00Z"],
        sent: &[
            &[],
            &["2029-01-01"],
            &["2030-01-01"],
            &["2030-01-01T05:00:00Z"],
            &["2030-01-02"],
            &["2031-01-01"],
        ],
    },
    Key {
        name: "aws:SourceIp",
        operators: &["IpAddress", "NotIpAddress"],
        listed: &["10.0.0.0/8", "10.0.0.0/9", "10.128.0.0/9", "::/0"],
        sent: &[&[], &["10.0.0.1"], &["10.200.0.1"], &["11.0.0.1"], &["::1"], &["x"]],
    },
    Key {
        name: "aws:SourceArn",
        operators: &["ArnLike", "ArnNotLike", "StringLike", "StringNotEquals"],
        listed: &["*", "arn:aws:sns:*:*:a", "arn:aws:sns:*:a", "arn:aws:sns:r:1:a"],
        sent: &[
            &[],
            &["arn:aws:sns:r:1:a"],
            &["arn:aws:sns:s:1:a"],
            &["arn:aws:sns:r:1:b:a"],
            &["arn:aws:sns:r:a:b"],
            &["x"],
        ],
    },
    Key {
        name: "aws:MultiFactorAuthPresent",
        operators: &["Bool", "StringEquals"],
        listed: &["true", "false"],
        sent: &[&[], &["true"], &["false"], &["TRUE"], &["x"]],
    },
];

fn condition(
    key: &'static Key,
) -> impl Strategy<Value = (String, &'static str, Vec<&'static str>)> {
    let quantifier = select(&["", "", "ForAllValues:", "ForAnyValue:"][..]);
    let operator = (quantifier, select(key.operators), select(&["", "", "IfExists"][..]));
    let tested =
        (operator, subsequence(key.listed, 1..=2)).prop_map(|((set, base, suffix), values)| {
            (format!("{set}{base}{suffix}"), key.name, values)
        });
    let null =
        select(&["true", "false"][..]).prop_map(|value| ("Null".to_owned(), key.name, vec![value]));
    prop_oneof![5 => tested, 1 => null]
}

fn statement(key: &'static Key) -> impl Strategy<Value = Value> {
    let often = |usual: &'static str, rare| prop_oneof![3 => Just(usual), 1 => Just(rare)];
    let actions = (often("Action", "NotAction"), subsequence(&ACTION_PATTERNS[..], 1..=2));
    let resources = (often("Resource", "NotResource"), subsequence(&RESOURCE_PATTERNS[..], 1..=2));
    let conditions =
        prop::collection::vec(prop_oneof![4 => condition(key), 1 => condition(&KEYS[0])], 0..=2);
    (often("Allow", "Deny"), actions, resources, conditions).prop_map(
        |(effect, actions, resources, conditions)| {
            let mut statement =
                json!({"Effect": effect, actions.0: actions.1, resources.0: resources.1});
            for (operator, key, values) in conditions {
                statement["Condition"][operator][key] = json!(values);
            }
            statement
        },
    )
}

/// The new policy is the old one with one element changed, as that is where mistakes hide.
fn pair(key: &'static Key) -> impl Strategy<Value = [Value; 2]> {
    let parts =
        (prop::collection::vec(statement(key), 1..=4), statement(key), any::<Index>(), 0..4);
    parts.prop_map(|(old, donor, index, edit)| {
        let (mut new, at) = (old.clone(), index.index(old.len()));
        match edit {
            0 => new.push(donor),
            1 => new[at] = donor,
            _ => new[at]["Condition"] = donor.get("Condition").cloned().unwrap_or(json!({})),
        }
        new.reverse();
        [old, new].map(|statements| json!({"Version": "2012-10-17", "Statement": statements}))
    })
}

fn universe(key: &Key) -> Vec<Request> {
    let mut requests = Vec::new();
    for action in ACTIONS {
        for resource in RESOURCES {
            for (team, values) in KEYS[0]
                .sent
                .iter()
                .flat_map(|team| key.sent.iter().map(move |values| (team, values)))
            {
                let request = Request::new(action, resource).unwrap();
                requests.push(
                    request
                        .context(KEYS[0].name, team.iter().copied())
                        .context(key.name, values.iter().copied()),
                );
            }
        }
    }
    requests
}

fn policies(document: &Value) -> Policies {
    Policies::new().identity(&Policy::parse("policy", &document.to_string()).unwrap()).unwrap()
}

/// `simulate` has to allow each witness on the one side, and deny it on the other.
fn replay(scratch: &Scratch, number: usize, changes: &[&Value]) {
    for (side, allowed_if) in
        [("old", "lost"), ("new", "gained")].into_iter().filter(|_| !changes.is_empty())
    {
        let lines = changes.iter().map(|change| {
            let mut line = change["witness"].clone();
            line["expect"] =
                json!(if change["direction"] == allowed_if { "allow" } else { "deny" });
            format!("{line}\n")
        });
        let arguments = ["simulate", &format!("{side}/{number}.json"), "--requests", "-"];
        crate::common::run_in(scratch.path(), &arguments, &lines.collect::<String>()).exits(0);
    }
}

#[test]
fn agrees_with_brute_force_and_every_witness_replays() {
    let count = std::env::var("PROPTEST_CASES").map_or(10, |cases| cases.parse().unwrap());
    let mut runner = TestRunner::deterministic();
    let (mut equal, mut different, mut undecided) = (0, 0, 0);
    for key in &KEYS {
        let (scratch, universe) = (Scratch::with(&[]), universe(key));
        let pairs: Vec<_> =
            (0..count).map(|_| pair(key).new_tree(&mut runner).unwrap().current()).collect();
        for (number, [old, new]) in pairs.iter().enumerate() {
            scratch.write(&format!("old/{number}.json"), old.to_string());
            scratch.write(&format!("new/{number}.json"), new.to_string());
        }
        let report = scratch.run(&["diff", "old", "new", "--format", "json"]).json();
        for (number, documents) in pairs.iter().enumerate() {
            let of_pair = |list: &str| {
                let records = report[list].as_array().unwrap().iter();
                records
                    .filter(|record| record["role"] == format!("{number}.json"))
                    .collect::<Vec<_>>()
            };
            let (changes, doubts) = (of_pair("changes"), of_pair("undecided"));
            replay(&scratch, number, &changes);
            check_pair(documents, &universe, &changes, &doubts);
            *match (changes.len(), doubts.len()) {
                (0, 0) => &mut equal,
                (_, 0) => &mut different,
                _ => &mut undecided,
            } += 1;
        }
    }
    // The test would say little if nearly all pairs were of one kind.
    assert!(equal >= count && different >= count, "{equal} equal, {different} different");
    assert!(undecided * 4 <= count, "{undecided} undecided");
}

fn check_pair(documents: &[Value; 2], universe: &[Request], changes: &[&Value], doubts: &[&Value]) {
    let [old, new] = documents.each_ref().map(policies);
    let direction = |request: &Request| match [&old, &new]
        .map(|side| side.evaluate(request) == Decision::Allow)
    {
        [false, true] => Some("gained"),
        [true, false] => Some("lost"),
        _ => None,
    };
    let shown = format!("\nold: {}\nnew: {}", documents[0], documents[1]);
    for request in universe {
        let Some(direction) = direction(request) else { continue };
        let is_reported = changes
            .iter()
            .chain(doubts)
            .any(|record| record["direction"] == direction || record["direction"].is_null());
        assert!(is_reported, "{request:?} is {direction}, but that was not reported{shown}");
    }
}
