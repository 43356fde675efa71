//! Strings, and what can be said about one that has holes.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Data, Evaluated, Stop, Value};
use crate::iam::policy::{Truth, same_text};
use crate::input::naming;
use crate::text::hole::{self, Kind, Piece};
use crate::text::{Gap, Located, MappedText, Span};

impl Value {
    /// The value as a string, in which anything unknown is a hole.
    pub fn to_text(&self) -> Evaluated<Cow<'_, str>> {
        match &self.data {
            Data::Text(text) => Ok(Cow::Borrowed(text.mapped.text())),
            Data::Bool(value) => Ok(Cow::Owned(value.to_string())),
            Data::Number(value) => Ok(Cow::Owned((value + 0.0).to_string())),
            Data::Unknown(unknown) => Ok(Cow::Owned(unknown.hole())),
            _ => Err(self.mismatch("a string")),
        }
    }

    /// The value as a string that is known to its last character.
    pub fn exact_text(&self) -> Evaluated<Cow<'_, str>> {
        let text = self.to_text()?;
        if hole::any_in(&text) {
            return Err(self.undecided());
        }
        Ok(text)
    }

    /// The outcome of a computation that depends on what the holes in this string hold.
    pub fn undecided(&self) -> Stop {
        Stop::Unknown(self.why_unknown())
    }

    fn why_unknown(&self) -> Arc<Gap> {
        self.gap().unwrap_or_else(|| gap(self.as_str().unwrap_or_default(), &self.span))
    }

    /// An unknown of any shape in the place of a string that has holes.
    pub fn to_unknown(&self) -> Self {
        Self::derived("value", [self], &self.why_unknown(), &self.span)
    }

    /// The text of an argument, unless it is not set. Providers take an empty string as not set.
    pub fn setting(&self) -> Option<String> {
        self.to_text().ok().filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    pub fn located(&self) -> Option<Located<String>> {
        Some(Located { value: self.setting()?, span: self.span.clone() })
    }

    /// Appends the value to a string, keeping the place of each character.
    pub fn append_to(&self, out: &mut MappedText) -> Evaluated<()> {
        match &self.data {
            Data::Text(text) => out.push_slice(&text.mapped, 0..text.mapped.text().len()),
            _ => out.push(&self.to_text()?, &self.span),
        }
        Ok(())
    }

    pub fn to_mapped(&self) -> Evaluated<Cow<'_, MappedText>> {
        if let Data::Text(text) = &self.data {
            return Ok(Cow::Borrowed(&text.mapped));
        }
        let mut mapped = MappedText::new(&self.span);
        self.append_to(&mut mapped)?;
        Ok(Cow::Owned(mapped))
    }
}

/// Says which hole of `text` leaves something open, and how to fill it.
pub fn gap(text: &str, span: &Span) -> Arc<Gap> {
    let name = hole::all_in(text).next().map(|hole| hole.name()).unwrap_or_default();
    // Without the unit that it is in, the reason is the same for all units of a module.
    let name = match name.split_once(':') {
        Some((unit, address)) if !unit.contains(['[', '(', '"', ' ']) => address.to_owned(),
        _ => name,
    };
    Arc::new(match (name.as_str(), root_variable(&name)) {
        (_, Some(variable)) => unset_variable(variable, span),
        ("account" | "region", _) => Gap::new(format!("the {name} is not known"), span)
            .with_remedy(format!("pass `--{name}`")),
        (WORKSPACE, _) => Gap::new("the workspace is not known", span)
            .with_remedy(format!("pass `--var {WORKSPACE}=NAME`")),
        _ => {
            let cause = addresses(&name).next().filter(|_| name.contains('(')).unwrap_or(&name);
            let cause = hole::plain_name(cause);
            Gap::new(format!("`{cause}` is not known until Terraform runs"), span)
        }
    })
}

pub const WORKSPACE: &str = "terraform.workspace";

pub fn unset_variable(name: &str, span: &Span) -> Gap {
    Gap::of_hole(format!("var.{name}"), span)
        .with_remedy(format!("pass `--var {name}=VALUE` or `--var-file`"))
}

/// The addresses in a hole's name, which may be that of a computation.
fn addresses(name: &str) -> impl Iterator<Item = &str> {
    let outside_strings = name.split('"').step_by(2);
    let words = outside_strings
        .flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)));
    words.filter(|word| word.contains('.') && word.starts_with(char::is_alphabetic))
}

/// The first variable of the root module that a hole's name mentions.
fn root_variable(name: &str) -> Option<&str> {
    let mut words = name.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.'));
    words.find_map(|word| word.strip_prefix("var.")?.split('.').next())
}

/// What an unknown string can hold, going by the name of its variable or attribute.
pub fn kind_by_name(name: &str) -> Kind {
    let name = name.rsplit('.').next().unwrap_or(name);
    match naming::hole_kind(name) {
        _ if name.contains([')', ']', '#', ' ']) => Kind::Text,
        // An issuer is given with its `https://` as often as without.
        Kind::Path if !name.ends_with("oidc_provider") => Kind::Text,
        Kind::Text if name.ends_with("bucket") || name == "project" => Kind::Name,
        kind => kind,
    }
}

/// The narrowest kind of hole that can stand for a part of `text`.
pub fn kind_of_part(text: &str) -> Kind {
    let fits = |kind| {
        hole::pieces(text).all(|piece| match piece {
            Piece::Literal(literal) => same_text(literal, &hole::new(kind, "")) != Truth::No,
            Piece::Hole(hole) => hole.kind <= kind,
        })
    };
    [Kind::Name, Kind::Path].into_iter().find(|&kind| fits(kind)).unwrap_or(Kind::Text)
}

fn anything() -> String {
    hole::new(Kind::Text, "")
}

/// Whether `needle` could occur in `text` at a place that touches a hole.
pub fn may_hide(text: &str, needle: &str) -> bool {
    if hole::any_in(needle) {
        return true;
    }
    if !hole::any_in(text) {
        return false;
    }
    // With every literal run cut shorter than the needle, any match that is left touches a hole.
    let reach = needle.chars().count().saturating_sub(1);
    let mut edges = String::new();
    for piece in hole::pieces(text) {
        match piece {
            Piece::Literal(literal) if literal.chars().count() > reach => {
                edges.extend(literal.chars().take(reach).chain(['\0']));
                edges.extend(literal.chars().skip(literal.chars().count() - reach));
            }
            Piece::Literal(literal) => edges.push_str(literal),
            Piece::Hole(hole) => edges.push_str(hole.text),
        }
    }
    same_text(&format!("{0}{needle}{0}", anything()), &edges) != Truth::No
}

pub fn starts_with(text: &str, prefix: &str) -> Truth {
    let possibly = || same_text(text, &format!("{prefix}{}", anything()));
    if text.starts_with(prefix) { Truth::Yes } else { possibly() }
}

pub fn ends_with(text: &str, suffix: &str) -> Truth {
    let possibly = || same_text(text, &format!("{}{suffix}", anything()));
    if text.ends_with(suffix) { Truth::Yes } else { possibly() }
}

/// Whether a hole comes before the first difference between two strings.
pub fn order_is_open(left: &str, right: &str) -> bool {
    let difference = left.chars().zip(right.chars()).find(|(a, b)| a != b);
    difference.is_some_and(|(a, b)| hole::is_part(a) || hole::is_part(b))
}

/// The fewest characters that `text` can have.
pub fn least_length(text: &str) -> usize {
    let length = |piece| match piece {
        Piece::Literal(literal) => literal.chars().count(),
        Piece::Hole(hole) => usize::from(hole.kind != Kind::Text),
    };
    hole::pieces(text).map(length).sum()
}
