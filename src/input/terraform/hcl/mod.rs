//! One syntax tree for both of HCL's syntaxes, native and JSON.

mod for_lines;
pub mod json;
mod literal;
pub mod native;
mod repeated_keys;

use std::sync::Arc;

pub use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use super::value::Value;
use crate::text::{MappedText, Span};

#[derive(Clone, Default)]
pub struct Body {
    pub attributes: Vec<Arc<Attribute>>,
    pub blocks: Vec<Arc<Block>>,
}

pub struct Attribute {
    pub name: String,
    pub name_span: Span,
    pub value: Expr,
}

#[derive(Clone)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub body: Body,
    /// From its kind to its last label.
    pub header: Span,
    pub span: Span,
}

pub struct Expr {
    pub form: Form,
    pub span: Span,
}

pub enum Form {
    Constant(Value),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    Template(Vec<Part>),
    Name(String),
    /// The condition and its two results.
    Conditional(Box<[Expr; 3]>),
    Call {
        name: String,
        arguments: Vec<Expr>,
        spread: bool,
    },
    Traversal(Box<Expr>, Vec<Step>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    For(Box<Comprehension>),
}

pub enum Step {
    Attribute(String),
    Index(Expr),
    /// `[*]`, which applies all later steps to each item.
    Splat,
    /// `.*`, and how many later steps it applies to each item: those that are written with a dot.
    AttributeSplat(usize),
}

pub enum Part {
    Literal(MappedText),
    Interpolation(Expr),
    If(Expr, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

/// `for key, value in collection`.
pub struct Loop {
    pub key: Option<String>,
    pub value: String,
    pub collection: Expr,
}

pub struct Comprehension {
    pub over: Loop,
    pub key: Option<Expr>,
    pub value: Expr,
    pub grouped: bool,
    pub filter: Option<Expr>,
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.value)
    }

    /// The value of an attribute that is a plain string.
    pub fn constant(&self, name: &str) -> Option<&str> {
        match &self.expr(name)?.form {
            Form::Constant(value) => value.as_str(),
            _ => None,
        }
    }

    /// The nested blocks that give blocks of this kind, `dynamic` ones included.
    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Arc<Block>> {
        self.blocks.iter().filter(move |block| block.produces() == kind)
    }
}

impl Block {
    pub fn is_dynamic(&self) -> bool {
        self.kind == "dynamic"
    }

    /// Its kind, or for a `dynamic` block the kind that it generates.
    pub fn produces(&self) -> &str {
        self.labels.first().filter(|_| self.is_dynamic()).unwrap_or(&self.kind)
    }
}

impl Expr {
    pub fn constant(value: Value) -> Self {
        Self { span: value.span.clone(), form: Form::Constant(value) }
    }

    /// A name that is written where a value could be: `aws.west`, `string`, an iterator's name.
    pub fn keyword(&self) -> Option<String> {
        match &self.form {
            Form::Name(name) => Some(name.clone()),
            Form::Constant(value) => value.as_str().map(str::to_owned),
            Form::Traversal(base, steps) => match steps.first()? {
                Step::Attribute(name) => Some(format!("{}.{name}", base.keyword()?)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Whether the code around `span` is written for Terraform 0.11, which has references only in strings.
pub fn is_in_old_syntax(span: &Span) -> bool {
    const NEARBY_LINES: usize = 200;
    let Some((before, after)) = span.file().text().split_at_checked(span.range().start) else {
        return false;
    };
    let lines = before.lines().rev().take(NEARBY_LINES).chain(after.lines().take(NEARBY_LINES));
    let is_bare = |line: &str| {
        let value = line.split_once('=').map_or("", |(_, value)| value);
        let value = value.trim_start_matches([' ', '[']);
        ["var.", "local.", "module.", "data.", "aws_"].iter().any(|root| value.starts_with(root))
    };
    let is_quoted = before.rsplit('\n').next().is_some_and(|line| line.contains("\"${"))
        || span.text().contains("\"${");
    is_quoted && !lines.into_iter().any(is_bare)
}
