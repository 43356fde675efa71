//! Tells from one pass over a file's text whether it is worth parsing.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::input::{kubernetes, shape};
use crate::text::distinct;

/// Every file that matters has one of these keys, or one of the [`WORDS`].
const KEYS: [&str; 13] = [
    "Statement",
    "Effect",
    "Action",
    "NotAction",
    "RoleName",
    "UserName",
    "GroupName",
    "PolicyName",
    "associationArn",
    "AttachedPolicies",
    "RoleDetailList",
    "UserDetailList",
    "GroupDetailList",
];

const WORDS: [&str; 19] = [
    "\"statement\"",
    "%22Statement",
    "\\u0022Statement",
    "iam.aws.",
    "aws.iam.",
    "iam.services.k8s.aws",
    "provider:",
    "cloudformation ",
    "iam create-policy",
    "iam put-role-policy",
    "AWS::",
    "eksctl.io",
    "karpenter",
    "ServiceAccount",
    "HelmRelease",
    "argoproj.io",
    "clusterName",
    "terraform_version",
    "amazonaws.com/role-arn",
];

static MARKS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let words = distinct(WORDS.into_iter().chain(shape::VERSIONS).chain(kubernetes::marks()));
    // The fastest search takes only a few dozen words.
    let is_needed = |word: &&str| !words.iter().any(|part| part != word && word.contains(part));
    AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .match_kind(MatchKind::LeftmostFirst)
        .build(KEYS.into_iter().chain(words.iter().copied().filter(is_needed)))
        .ok()
});

pub fn may_matter(text: &str) -> bool {
    let Some(marks) = &*MARKS else { return true };
    shape::is_cut_early(text)
        || marks.find_iter(text).any(|found| {
            found.pattern().as_usize() >= KEYS.len()
                || is_key(&text[..found.start()], &text[found.range()], &text[found.end()..])
        })
}

/// Vendored SDKs are full of these words: in prose, in longer names, and as the keys of their
/// types' descriptions. Of the keys that matter, only `Statement` has to be seen before an object.
fn is_key(before: &str, word: &str, after: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    // A plural, or a slip of one letter.
    let after = after.strip_prefix(is_letter).unwrap_or(after);
    let Some(value) = after.trim_start_matches(shape::QUOTES).strip_prefix(':') else {
        return false;
    };
    !before.ends_with(is_letter) && (word == "Statement" || !value.trim_start().starts_with('{'))
}

#[cfg(test)]
mod tests {
    use super::may_matter;

    #[test]
    fn a_policy_with_one_sign_left_is_parsed() {
        for text in [
            r#"{"Statement": {"Efect": "Allow"}}"#,
            r#"{"Statements" : []}"#,
            r#"[{"Effect": "Allow", "Action": {"Ref": "x"}}]"#,
            r#"{"policy": "{\"NotAction\":[\"s3:*\"]}"}"#,
            "Action:\n  - s3:GetObject\n",
            "{“Effect”: “Allow”}",
            "%7B%22Statement%22%3A%5B",
            r#"{"PolicyNames": ["a"]}"#,
        ] {
            assert!(may_matter(text), "{text}");
        }
    }

    #[test]
    fn the_description_of_an_api_is_not() {
        let text = r#"{"RoleName": {"shape": "RoleName"}, "StatementId": "Effective Action"}"#;
        assert!(!may_matter(text));
    }
}
