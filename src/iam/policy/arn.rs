//! ARNs, and patterns over them.

use super::{Glob, Token, Truth};
use crate::text::hole::{self, Kind};
use crate::text::split_at_byte;

/// The six fields of an ARN, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Prefix,
    Partition,
    Service,
    Region,
    Account,
    Resource,
}

impl Field {
    pub const ALL: [Self; 6] =
        [Self::Prefix, Self::Partition, Self::Service, Self::Region, Self::Account, Self::Resource];

    pub fn name(self) -> &'static str {
        ["prefix", "partition", "service", "region", "account", "resource"][self as usize]
    }
}

/// An ARN split at its first five colons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut rest = text.strip_prefix("arn:")?;
        let mut field = || {
            let (field, after) = split_at_byte(rest, b':')?;
            rest = after;
            Some(field)
        };
        let (partition, service, region, account) = (field()?, field()?, field()?, field()?);
        Some(Self { partition, service, region, account, resource: rest })
    }

    pub fn fields(&self) -> [&'a str; 6] {
        ["arn", self.partition, self.service, self.region, self.account, self.resource]
    }

    pub fn field(&self, field: Field) -> &'a str {
        self.fields()[field as usize]
    }

    /// What stands before the first `/` or `:` of the resource: `instance`, `role`.
    pub fn resource_type(&self) -> &'a str {
        let end = self.resource.bytes().position(|byte| matches!(byte, b'/' | b':'));
        end.map_or(self.resource, |end| &self.resource[..end])
    }

    /// What stands after the last `/` of the resource: a role's name without its path.
    pub fn name(&self) -> &'a str {
        self.resource.rsplit('/').next().unwrap_or_default()
    }
}

/// A `Resource` entry, or a value of an ARN operator.
#[derive(Clone, Debug)]
pub struct ArnPattern {
    whole: Glob,
    fields: Option<Box<[Glob]>>,
    is_padded: bool,
}

impl ArnPattern {
    pub fn new(whole: Glob) -> Self {
        let mut fields = whole.split_fields(6);
        // In a short pattern, a hole or variable may itself hold the missing colons.
        let open_ended = fields.len() < 6 && whole.tokens().iter().any(may_hold_colons);
        let splits = fields.len() > 1 && !open_ended;
        let is_padded = splits && fields.len() < 6;
        if splits {
            fields.resize_with(6, || Glob::new("*"));
        }
        Self { whole, fields: splits.then(|| fields.into()), is_padded }
    }

    pub fn whole(&self) -> &Glob {
        &self.whole
    }

    /// Whether it was written with too few fields.
    pub fn is_padded(&self) -> bool {
        self.is_padded
    }

    /// Six patterns, padded with `*`. `None` for `*` and for text that cannot be split.
    pub fn fields(&self) -> Option<&[Glob]> {
        self.fields.as_deref()
    }

    pub fn field(&self, field: Field) -> Option<&Glob> {
        self.fields()?.get(field as usize)
    }

    /// Matches `text`, which is `arn` when split. `variable` gives policy variables their values.
    pub fn matches(
        &self,
        text: &str,
        arn: Option<&Arn<'_>>,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Truth {
        let matches =
            |glob: &Glob, text| glob.resolve(variable).map_or(Truth::No, |glob| glob.matches(text));
        match (&self.fields, arn) {
            // The resource comes first because it is the field that usually differs.
            (Some(fields), Some(arn)) => Truth::all(
                fields.iter().zip(arn.fields()).rev().map(|(glob, text)| matches(glob, text)),
            ),
            (Some(_), None) if !hole::any_in(text) => Truth::No,
            (Some(fields), None) => {
                let any_arn = fields.iter().skip(1).all(Glob::is_any)
                    && hole::whole(text).is_some_and(|hole| hole.kind == Kind::Arn);
                let certain = Truth::from(any_arn && self.whole.matches("arn::::::") == Truth::Yes);
                certain | (self.could_match_unsplit(text, variable) & Truth::Unknown)
            }
            (None, _) if self.whole.variables().next().is_some() => {
                self.whole.resolve(variable).map_or(Truth::No, |glob| {
                    Self::new(glob.into_owned()).matches(text, arn, variable)
                })
            }
            (None, _) if self.whole.has_holes() => match self.whole.matches(text) {
                Truth::Yes => Truth::Yes,
                // A hole may end the pattern short, and then it is padded.
                Truth::No if arn.is_some() && self.may_be_padded() => {
                    self.could_match_unsplit(text, variable) & Truth::Unknown
                }
                other => other,
            },
            // With no colon it is only the first field, and the rest is padding.
            (None, Some(_)) => self.whole.matches("arn"),
            (None, None) => self.whole.matches(text),
        }
    }

    /// Whether it matches `text` once a `*` that ends a field may reach past the colon.
    pub fn matches_across_fields(
        &self,
        text: &str,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> bool {
        let ends_field = |pair: &[Token]| matches!(pair, [Token::Any, Token::Text(rest)] if rest.starts_with(':'));
        self.whole.tokens().windows(2).any(ends_field)
            && self.whole.resolve(variable).is_some_and(|glob| glob.matches(text) == Truth::Yes)
    }

    fn may_be_padded(&self) -> bool {
        matches!(self.whole.tokens().first(), Some(Token::Text(start)) if start.starts_with("arn:"))
    }

    fn could_match_unsplit(&self, text: &str, variable: &dyn Fn(&str) -> Option<String>) -> Truth {
        let Some(glob) = self.whole.resolve(variable) else { return Truth::No };
        let mut tokens = glob.tokens().to_vec();
        if glob.split_fields(6).len() < 6 {
            tokens.push(Token::Any);
        }
        super::overlap::could_match(&tokens, text).into()
    }
}

fn may_hold_colons(token: &Token) -> bool {
    match token {
        Token::Text(text) => {
            hole::all_in(text).any(|hole| matches!(hole.kind, Kind::Arn | Kind::Text))
        }
        Token::Variable { .. } => true,
        Token::One | Token::Any => false,
    }
}

/// Whether `text` is twelve digits.
pub fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The partition that a region belongs to. One that is not known is in `aws`.
pub fn partition_of(region: &str) -> &'static str {
    const PREFIXES: [(&str, &str); 7] = [
        ("cn-", "aws-cn"),
        ("us-gov-", "aws-us-gov"),
        ("us-iso-", "aws-iso"),
        ("us-isob-", "aws-iso-b"),
        ("eu-isoe-", "aws-iso-e"),
        ("us-isof-", "aws-iso-f"),
        ("eusc-", "aws-eusc"),
    ];
    PREFIXES
        .iter()
        .find(|(prefix, _)| region.starts_with(prefix))
        .map_or("aws", |(_, partition)| partition)
}
