//! Generators over small vocabularies, so that policies and requests often meet.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::{bool, option, sample};

use super::model::{Case, Clause, Condition, Filling, Statement};
use crate::iam::eval::KeyValue;

/// Whether cases may have holes and unknown keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Holes {
    None,
    Some,
}

const CALLERS: &str = "arn:aws:iam::111111111111:user/a arn:aws:sts::111111111111:assumed-role/a/s
    arn:aws:sts::111111111111:assumed-role/b/s arn:aws:sts::222222222222:assumed-role/a/s
    arn:aws:iam::111111111111:root sns.amazonaws.com anonymous
    arn:aws:sts::<account>:assumed-role/a/s arn:aws:sts::111111111111:assumed-role/<name>/s";
const PRINCIPALS: &str = "* 111111111111 arn:aws:iam::222222222222:root sns.amazonaws.com
    arn:aws:iam::111111111111:user/a arn:aws:iam::111111111111:role/a
    arn:aws:iam::111111111111:role/team/b arn:aws:sts::111111111111:assumed-role/a/s
    <account> arn:aws:iam::<account>:role/<name>";
const CALLS: &str = "sqs:SendMessage=arn:aws:sqs:r:111111111111:a sqs:ListQueues=*
    sqs:SendMessage=arn:aws:sqs:r:222222222222:ab s3:GetObject=arn:aws:s3:::a/b:c
    kms:Decrypt=arn:aws:kms:r:111111111111:key/a kms:Decrypt=arn:aws:kms:r:222222222222:key/b
    sts:AssumeRole=arn:aws:iam::111111111111:role/a logs:PutLogEvents=arn:aws:logs:r:111111111111:a:*
    sqs:SendMessage=arn:aws:sqs:r:<account>:<name> s3:GetObject=arn:aws:s3:::a/<name>";
const ACTIONS: &str =
    "* * * sqs:* SQS:send* s3:Get?bject s3:* kms:Decrypt kms:*crypt sts:AssumeRole logs:*e*s";
const RESOURCES: &str =
    "* * * arn:aws:sqs arn:aws:*:*:111111111111:* arn:*:*:*:*:*a arn:aws:s3:::a/*
    arn:aws:sqs:*:a arn:aws:*:r:*:a? arn:aws:*:*:*:*${test:one} arn:aws:s3:::${test:two,'a'}/*c
    arn:aws:logs:*:*:a:${*} arn:aws:sqs:*:<account>:<name>* arn:aws:s3:::<text> <text>";
const KEYS: &str = "test:one TEST:one test:two aws:TagKeys test:<name>";
const STRINGS: &str = "a b A ab a* ?b *a*b ${test:two} ${test:one,'b'}* a${*} <name> a<text>";
const ARNS: &str = "arn:aws:sqs:r:1:a arn:aws:*:*:*:? arn:aws:sqs arn:aws:sqs:*:a * ${test:two}
    arn:aws:sqs:r:1:<name>";
const VALUES: &str = "a a b A ab a* 1 2.50 10 true False arn:aws:sqs:r:1:a <name> a<name>";

/// Operators, and the values that suit them.
const FAMILIES: [(&str, &str); 6] = [
    ("StringEquals StringNotEquals StringEqualsIgnoreCase StringNotEqualsIgnoreCase", STRINGS),
    ("StringLike StringNotLike", STRINGS),
    ("NumericEquals NumericNotEquals NumericLessThan NumericGreaterThanEquals", "1 2.5 9 x <name>"),
    ("ArnLike ArnEquals ArnNotLike ArnNotEquals", ARNS),
    ("Bool", "true false <name>"),
    ("Null", "true false"),
];

fn word(words: &str, holes: Holes) -> BoxedStrategy<String> {
    let words = words.split_whitespace().filter(|word| holes == Holes::Some || !word.contains('<'));
    sample::select(words.map(String::from).collect::<Vec<_>>()).boxed()
}

fn clause(words: &str, holes: Holes) -> BoxedStrategy<Clause> {
    let parts = (bool::weighted(0.15), vec(word(words, holes), 1..4));
    parts.prop_map(|(negated, entries)| Clause { negated, entries }).boxed()
}

fn condition(holes: Holes) -> impl Strategy<Value = Condition> {
    let tests = FAMILIES
        .map(|(operators, values)| (word(operators, holes), vec(word(values, holes), 0..3)));
    let prefix = sample::select(&["", "", "ForAllValues:", "ForAnyValue:"]);
    let parts = (prop::strategy::Union::new(tests), prefix, bool::weighted(0.2), word(KEYS, holes));
    parts.prop_map(|((base, values), prefix, if_exists, key)| {
        let suffix = if if_exists && base != "Null" { "IfExists" } else { "" };
        Condition { operator: format!("{prefix}{base}{suffix}"), key, values }
    })
}

pub fn statement(holes: Holes) -> BoxedStrategy<Statement> {
    let clauses = (clause(ACTIONS, holes), clause(RESOURCES, holes), clause(PRINCIPALS, holes));
    let parts = (bool::weighted(0.85), clauses, vec(condition(holes), 0..3));
    let build =
        |(allow, (actions, resources, principals), mut conditions): (_, _, Vec<Condition>)| {
            // One operator cannot hold a key twice.
            conditions.dedup_by(|a, b| a.operator == b.operator && a.key == b.key);
            Statement { allow, actions, resources, principals, conditions }
        };
    parts.prop_map(build).boxed()
}

fn key_value(holes: Holes, most: usize) -> BoxedStrategy<KeyValue> {
    let unknown = if holes == Holes::Some { KeyValue::Unknown } else { KeyValue::Absent };
    let present = vec(word(VALUES, holes), 1..=most).prop_map(KeyValue::Present);
    prop_oneof![1 => Just(KeyValue::Absent), 1 => Just(unknown), 4 => present].boxed()
}

pub fn case(holes: Holes) -> impl Strategy<Value = Case> {
    let layer = vec(statement(holes), 1..5);
    let optional = option::weighted(0.15, layer.clone());
    let context = [("test:one", 1), ("test:Two", 1), ("aws:TagKeys", 3)]
        .map(|(key, most)| (Just(key.to_owned()), key_value(holes, most)));
    let request = (word(CALLERS, holes), word(CALLS, holes), context);
    let limits =
        (optional.clone(), optional.clone(), optional.clone(), [optional.clone(), optional]);
    let grants = (layer.clone(), layer, vec(statement(holes), 0..2));
    (request, limits, grants).prop_map(|((caller, call, context), limits, grants)| {
        let (action, resource) = call.split_once('=').unwrap();
        let ((boundary, session, endpoint, scp), (identity, on_resource, rcp)) = (limits, grants);
        Case {
            caller,
            action: action.to_owned(),
            resource: resource.to_owned(),
            context: context.into(),
            identity,
            boundary,
            session,
            endpoint,
            scp: scp.into_iter().flatten().collect(),
            rcp,
            on_resource,
        }
    })
}

pub fn filling() -> impl Strategy<Value = Filling> {
    let parts = (
        word("a b A ab one Two 1 true", Holes::None),
        word("111111111111 222222222222 333333333333", Holes::None),
        word("a b * a/* arn:aws:sqs arn:aws:s3:::a/b:c", Holes::None),
        key_value(Holes::None, 1),
    );
    parts.prop_map(|(name, account, text, key)| Filling { name, account, text, key })
}
