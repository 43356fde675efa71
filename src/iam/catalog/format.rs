//! ARN formats, ready to be held against ARNs and against patterns.

use std::sync::OnceLock;

use super::table::with_wildcards;
use crate::iam::policy::{Arn, Glob, Token, Truth};
use crate::text::hole::{self, Kind};

/// A slash is all that tells an object from a bucket, so this placeholder takes none.
const BUCKET: &str = "${BucketName}";

#[derive(Debug)]
pub struct Format {
    /// With its placeholders.
    pub arn: Arn<'static>,
    service: Field,
    resource: Field,
}

#[derive(Debug)]
struct Field {
    written: &'static str,
    /// What stands before the first placeholder or `*`.
    fixed: &'static str,
    /// That placeholder takes anything.
    opens: bool,
    /// Nothing follows it.
    ends: bool,
    pattern: OnceLock<Glob>,
    with_holes: OnceLock<String>,
}

impl Format {
    pub(super) fn new(written: &'static str) -> Option<Self> {
        let arn = Arn::parse(written)?;
        Some(Self { arn, service: Field::new(arn.service), resource: Field::new(arn.resource) })
    }

    /// How closely `arn` fits. A bucket's format fits an object too, but less closely.
    pub(super) fn fit(&self, arn: &Arn<'_>) -> Option<(bool, usize)> {
        let is_global = |arn: &Arn<'_>| arn.region.is_empty() && arn.account.is_empty();
        (self.resource.matches(arn.resource) && self.service.matches(arn.service)).then(|| {
            let texts = self.resource.pattern().tokens().iter().filter_map(Token::text);
            (is_global(&self.arn) == is_global(arn), texts.map(str::len).sum())
        })
    }

    /// Whether patterns for these two fields may match an ARN of this format.
    pub fn may_fit(&self, service: &Glob, resource: &Glob) -> bool {
        self.resource.may_match(resource) && self.service.may_match(service)
    }
}

impl Field {
    fn new(written: &'static str) -> Self {
        let (fixed, rest) = written.split_at(written.find(['$', '*']).unwrap_or(written.len()));
        let opens = !rest.is_empty() && !rest.starts_with(BUCKET);
        let ends = rest.find('}').is_some_and(|end| end + 1 == rest.len());
        let (pattern, with_holes) = Default::default();
        Self { written, fixed, opens, ends, pattern, with_holes }
    }

    fn pattern(&self) -> &Glob {
        self.pattern.get_or_init(|| Glob::new(&with_wildcards(self.written)))
    }

    fn matches(&self, text: &str) -> bool {
        text.starts_with(self.fixed) && self.pattern().matches(text) == Truth::Yes
    }

    fn may_match(&self, pattern: &Glob) -> bool {
        if let Some(start) = pattern.tokens().first().and_then(Token::text) {
            let mut pairs = start.bytes().take_while(u8::is_ascii).zip(self.fixed.bytes());
            if !pairs.all(|(ours, theirs)| ours == theirs) {
                return false;
            }
            let is_open_ended = self.ends || pattern.tokens().last() == Some(&Token::Any);
            if self.opens && is_open_ended && start.starts_with(self.fixed) {
                return true;
            }
        }
        let resolved = pattern.resolve(&|key| Some(hole::new(Kind::Text, key)));
        resolved.is_none_or(|pattern| pattern.matches(self.with_holes()) != Truth::No)
    }

    /// Each placeholder becomes a hole, so that the ordinary matcher can answer.
    fn with_holes(&self) -> &str {
        self.with_holes.get_or_init(|| {
            let anything = hole::new(Kind::Text, "");
            let bucket = hole::new(Kind::Name, "");
            with_wildcards(&self.written.replace(BUCKET, &bucket)).replace('*', &anything)
        })
    }
}
