//! IAM's wildcard patterns and policy variables.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Token, Truth, overlap};
use crate::text::hole;

/// A pattern anchored at both ends. Tokens keep a literal `*` apart from the wildcard.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Glob {
    /// Most patterns and ARN fields are one short token, which then needs no allocation.
    tokens: SmallVec<[Token; 1]>,
    has_holes: bool,
}

impl Glob {
    /// `*` and `?` are wildcards, and `${…}` is plain text.
    pub fn new(text: &str) -> Self {
        let mut glob = Self::default();
        glob.push_source(text, true);
        glob
    }

    /// Matches only `text`.
    pub fn literal(text: &str) -> Self {
        let mut glob = Self::default();
        glob.push_text(text);
        glob
    }

    /// Reads `${…}` as policy variables, or says why one is malformed.
    pub fn with_variables(mut text: &str, wildcards: bool) -> Result<Self, String> {
        let mut glob = Self::default();
        while text.as_bytes().contains(&b'$')
            && let Some((before, after)) = text.split_once("${")
        {
            glob.push_source(before, wildcards);
            let (token, rest) = variable(after)?;
            glob.push(token);
            text = rest;
        }
        glob.push_source(text, wildcards);
        Ok(glob)
    }

    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    pub fn has_holes(&self) -> bool {
        self.has_holes
    }

    pub fn has_wildcards(&self) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Any | Token::One))
    }

    /// Whether this is `*`.
    pub fn is_any(&self) -> bool {
        matches!(self.tokens.as_slice(), [Token::Any])
    }

    /// The one string it matches, if it has no wildcard or variable.
    pub fn as_literal(&self) -> Option<&str> {
        match self.tokens.as_slice() {
            [] => Some(""),
            [Token::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The lower-case keys of its variables.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Variable { key, .. } => Some(&**key),
            _ => None,
        })
    }

    /// Puts in each variable's value, as literal text. `None` if one is absent and has no default,
    /// for then the pattern matches nothing.
    pub fn resolve(&self, value: &dyn Fn(&str) -> Option<String>) -> Option<Cow<'_, Self>> {
        if self.variables().next().is_none() {
            return Some(Cow::Borrowed(self));
        }
        let mut resolved = Self::default();
        for token in &self.tokens {
            match token {
                Token::Variable { key, default } => {
                    resolved.push_text(value(key).as_deref().or(default.as_deref())?);
                }
                other => resolved.push(other.clone()),
            }
        }
        Some(Cow::Owned(resolved))
    }

    /// Whether `text` matches, whatever the holes on either side hold. Resolve variables first.
    pub fn matches(&self, text: &str) -> Truth {
        if self.surely_matches(text) {
            Truth::Yes
        } else if (self.has_holes || hole::any_in(text)) && overlap::could_match(&self.tokens, text)
        {
            Truth::Unknown
        } else {
            Truth::No
        }
    }

    /// The two-pointer method: only the latest `*` ever needs to take more.
    fn surely_matches(&self, text: &str) -> bool {
        let (mut tokens, mut rest) = (self.tokens.as_slice(), text);
        let mut retry: Option<(&[Token], &str)> = None;
        loop {
            let step = match tokens {
                [] if rest.is_empty() => return true,
                [Token::Any] => return true,
                [Token::Any, Token::Text(end)] => return rest.ends_with(end.as_str()),
                [Token::Any, after @ ..] => {
                    retry = Some((after, rest));
                    Some((after, rest))
                }
                [Token::Text(literal), after @ ..] => {
                    rest.strip_prefix(literal.as_str()).map(|rest| (after, rest))
                }
                [Token::One, after @ ..] => {
                    rest.strip_prefix(|c| !hole::is_part(c)).map(|rest| (after, rest))
                }
                [] | [Token::Variable { .. }, ..] => None,
            };
            let next = step.or_else(|| {
                retry = retry.and_then(|(after, from)| Some((after, from.strip_prefix(|_| true)?)));
                retry
            });
            match next {
                Some(next) => (tokens, rest) = next,
                None => return false,
            }
        }
    }

    /// Splits at the first colons, into at most `most` parts.
    pub fn split_fields(&self, most: usize) -> Vec<Self> {
        let (mut fields, mut field) = (Vec::with_capacity(most), Self::default());
        for token in &self.tokens {
            let Token::Text(text) = token else {
                field.push(token.clone());
                continue;
            };
            let mut rest = text.as_str();
            while fields.len() + 1 < most
                && let Some(colon) = rest.bytes().position(|byte| byte == b':')
            {
                field.push_text(&rest[..colon]);
                fields.push(std::mem::take(&mut field));
                rest = &rest[colon + 1..];
            }
            field.push_text(rest);
        }
        fields.push(field);
        fields
    }

    /// The same pattern with its text in lower case.
    pub fn to_lowercase(&self) -> Self {
        let mut lower = self.clone();
        for token in &mut lower.tokens {
            if let Token::Text(text) = token {
                *text = fold_case(text).into();
            }
        }
        lower
    }

    /// As actions are compared.
    pub fn into_ascii_lowercase(mut self) -> Self {
        for token in &mut self.tokens {
            if let Token::Text(text) = token {
                text.make_ascii_lowercase();
            }
        }
        self
    }

    fn push_source(&mut self, mut text: &str, wildcards: bool) {
        while wildcards && let Some(offset) = memchr::memchr2(b'*', b'?', text.as_bytes()) {
            self.push_text(&text[..offset]);
            self.push(if text[offset..].starts_with('*') { Token::Any } else { Token::One });
            text = &text[offset + 1..];
        }
        self.push_text(text);
    }

    fn push(&mut self, token: Token) {
        match token {
            Token::Text(text) => self.push_text(&text),
            Token::Any if self.tokens.last() == Some(&Token::Any) => {}
            other => self.tokens.push(other),
        }
    }

    fn push_text(&mut self, text: &str) {
        self.has_holes |= hole::any_in(text);
        match self.tokens.last_mut() {
            Some(Token::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.tokens.push(Token::Text(text.into())),
        }
    }
}

/// Reads what follows `${`, and returns the text after the closing brace.
fn variable(text: &str) -> Result<(Token, &str), String> {
    let end = text.find([',', '}']).ok_or("a policy variable is not closed with `}`")?;
    let (name, rest) = text.split_at(end);
    let (default, rest) = match rest.strip_prefix(',') {
        None => (None, &rest[1..]),
        Some(rest) => {
            let quoted =
                rest.trim_start().strip_prefix('\'').and_then(|rest| rest.split_once('\''));
            let (default, rest) =
                quoted.ok_or("a policy variable's default must be in single quotes")?;
            let rest = rest.trim_start().strip_prefix('}');
            (Some(default.into()), rest.ok_or("a policy variable is not closed with `}`")?)
        }
    };
    let name = name.trim();
    // Tag keys may hold spaces; the part before the slash may not.
    let token = match name.split('/').next().unwrap_or_default() {
        "" => return Err("a policy variable has no name".to_owned()),
        "*" | "?" | "$" => Token::Text(name.into()),
        head if head.contains(' ') => {
            return Err(format!("the policy variable `{name}` has a space in its name"));
        }
        _ => Token::Variable { key: name.to_lowercase().into(), default },
    };
    Ok((token, rest))
}

/// Simple case folding: one character at a time, with no locale and no context.
pub fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars()
        .map(|c| if c == 'ς' { 'σ' } else { c.to_lowercase().next().unwrap_or(c) })
        .collect()
}
