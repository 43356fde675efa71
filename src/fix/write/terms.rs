//! The expressions by which a file names values, so that new text can name them the same way.

use std::rc::Rc;

use super::given_names::GivenNames;
use super::scan::split_at_expression;
use super::template::{Host, Template};
use crate::iam::catalog;
use crate::iam::policy::Policy;
use crate::text::{Span, hole};

/// What a file offers beyond its policies.
#[derive(Default)]
pub struct Surroundings {
    pub template: Option<Template>,
    /// The values that it can name, with their expressions.
    pub terms: Vec<(String, String)>,
    /// Each resource that some of those refer to, with that expression.
    pub resources: Vec<(Span, String)>,
    pub given: Rc<GivenNames>,
    /// Its text, or that of its whole module.
    pub source: String,
}

impl Surroundings {
    /// Those that can be written at `span`, where they do not make a resource refer to itself.
    pub fn terms_at(&self, span: &Span) -> Vec<(String, String)> {
        let around = self.resources.iter().filter(|(resource, _)| resource.contains(span));
        let own: Vec<_> = around.map(|(_, expression)| expression).collect();
        self.terms.iter().filter(|(_, expression)| !own.contains(&expression)).cloned().collect()
    }
}

#[derive(Default)]
pub struct Terms {
    /// Each value with its expression, such as `${AWS::Region}`. An earlier one is preferred.
    pub parts: Vec<(String, String)>,
    /// Whole strings with their source, so that one which is moved keeps its expressions.
    strings: Vec<(String, String)>,
    pub surroundings: Rc<Surroundings>,
}

/// The inside of a string literal.
pub struct Spelt {
    pub text: String,
    pub has_expression: bool,
}

impl Terms {
    /// Sets the source of each of the policy's strings that `counts` against its value.
    pub fn learn(policy: &Policy, counts: impl Fn(&Span) -> bool) -> Self {
        let mut terms = Self::default();
        policy.tree.each_string(&mut |value, span| {
            // A string that is written as it reads has no expression in it.
            if span.text().get(1..=value.len()) != Some(value) && counts(span) {
                let Some(source) = source_of(span.text()) else { return };
                let parts = align(&source, value).unwrap_or_default();
                if !parts.is_empty() && !source.contains(['"', '\\', '\n']) && !value.contains("${")
                {
                    terms.strings.push((value.to_owned(), source));
                }
                terms.parts.extend(parts);
            }
        });
        terms
    }

    /// `None` if `text` has a hole that the file has no name for.
    pub fn spell(&self, text: &str, host: Host, variable: &str) -> Option<Spelt> {
        if let Some((_, source)) = self.strings.iter().find(|(value, _)| value == text) {
            return Some(Spelt { text: source.clone(), has_expression: true });
        }
        let Surroundings { given, source, .. } = &*self.surroundings;
        let mut spelt = Spelt { text: String::new(), has_expression: false };
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let before = text.strip_suffix(rest)?;
            let fitting = self.parts.iter().filter(|(value, expression)| {
                let part = before.len()..before.len() + value.len();
                rest.strip_prefix(value.as_str())
                    .is_some_and(|after| stands_alone(before, value, after))
                    && !given.is_chance(text, part, expression, source)
            });
            let length = match fitting.rev().max_by_key(|(value, _)| value.len()) {
                Some((value, expression)) => {
                    spelt.text.push_str(expression);
                    spelt.has_expression = true;
                    value.len()
                }
                None if hole::is_part(next) => return None,
                None if rest.starts_with("${") => {
                    spelt.text.push_str(variable);
                    spelt.has_expression |= host == Host::Template;
                    "${".len()
                }
                None => {
                    let quoted = serde_json::Value::from(next.to_string()).to_string();
                    spelt.text.push_str(quoted.strip_prefix('"')?.strip_suffix('"')?);
                    next.len_utf8()
                }
            };
            rest = rest.get(length..)?;
        }
        Some(spelt)
    }
}

/// Whether `value` is meant here, and is not just some letters of another word.
fn stands_alone(before: &str, value: &str, after: &str) -> bool {
    let is_among = |next: Option<char>, marks: &str| next.is_none_or(|it| marks.contains(it));
    let (previous, next) = (before.chars().next_back(), after.chars().next());
    if value.starts_with("arn:") {
        before.is_empty() && is_among(next, "/:")
    } else if hole::any_in(value) {
        true
    } else if value.starts_with("aws") && catalog::partitions().contains(&value) {
        before == "arn:" && next == Some(':')
    } else if value.ends_with(|it: char| it.is_ascii_digit()) || value.contains('.') {
        is_among(previous, ":/.-") && is_among(next, ":/._")
    } else {
        value != "*" && is_among(previous, ":/-") && is_among(next, "/_")
    }
}

/// A string's source as one template: `arn:${AWS::Partition}:…`.
fn source_of(raw: &str) -> Option<String> {
    let raw = raw.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(raw).trim();
    let unquoted = |text: &str| text.trim().trim_matches(['"', '\'', '\\']).to_owned();
    let argument = |function: &str| {
        let long = raw.trim_start_matches('"').trim_start_matches("Fn::").strip_prefix(function);
        let long =
            long.and_then(|rest| rest.trim_start_matches('"').trim_start().strip_prefix(':'));
        long.or_else(|| raw.strip_prefix('!')?.strip_prefix(function)).map(unquoted)
    };
    let is_name = |text: &String| text.chars().all(|it| it.is_alphanumeric() || "._:".contains(it));
    match argument("Ref").or_else(|| argument("GetAtt")) {
        Some(name) => Some(name).filter(is_name).map(|name| format!("${{{name}}}")),
        None => Some(argument("Sub").unwrap_or_else(|| unquoted(raw))),
    }
}

/// What each expression in `source` came to in `value`.
fn align(mut source: &str, mut value: &str) -> Option<Vec<(String, String)>> {
    let mut terms = Vec::new();
    while let Some((literal, expression, rest)) = split_at_expression(source) {
        value = value.strip_prefix(literal)?;
        let length = match split_at_expression(rest) {
            Some(("", ..)) => return None,
            Some((next, ..)) => value.find(next)?,
            None => value.strip_suffix(rest)?.len(),
        };
        let (own, after) = value.split_at_checked(length)?;
        if !own.is_empty() && !own.contains("${") && own != expression {
            terms.push((own.to_owned(), expression.to_owned()));
        }
        (source, value) = (rest, after);
    }
    Some(terms)
}
