//! HCL's native syntax, lowered from the parser's tree.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Decorated;
use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, TraversalOperator};
use hcl_edit::template::{Directive, Element, Template};
use hcl_edit::{parser, structure};

use super::literal::{self, Style};
use super::{Attribute, Block, Body, Comprehension, Expr, Form, Loop, Part, Step, repeated_keys};
use crate::input::terraform::value::{Value, over_limit};
use crate::text::{Error, MappedText, Span, limits};

pub fn body(source: &MappedText) -> Result<Body, Error> {
    let (body, lowering) = parse(source, parser::parse_body)?;
    Ok(lowering.body(&body))
}

pub fn expression(source: &MappedText) -> Result<Expr, Error> {
    let (expression, lowering) = parse(source, parser::parse_expr)?;
    Ok(lowering.expr(&expression))
}

/// Text that is all one template, as a template file is.
pub fn template(source: &MappedText) -> Result<Expr, Error> {
    let (template, lowering) = parse(source, parser::parse_template)?;
    Ok(Expr { form: lowering.template(&template, Style::Raw), span: source.whole().clone() })
}

fn parse<T>(
    source: &MappedText,
    parser: fn(&str) -> Result<T, parser::Error>,
) -> Result<(T, Lowering<'_>), Error> {
    if let Some(brace) = overfull(source.text()) {
        let limit = format!("{} entries", limits::HCL_ENTRIES);
        return Err(over_limit("this object", &limit, &source.span(brace..brace + 1)));
    }
    match repeated_keys::parse(source.text(), parser) {
        Ok((parsed, swapped)) => Ok((parsed, Lowering { source, swapped })),
        Err(error) => Err(syntax_error(source, &error)),
    }
}

/// Where the first object starts that has too many entries. Braces in strings mostly pair up, so
/// strings need no reading of their own.
fn overfull(text: &str) -> Option<usize> {
    if text.len() < limits::HCL_ENTRIES * "a=1,".len() {
        return None;
    }
    let (mut open, mut heredoc, mut end) = (Vec::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let (start, mut is_quoted) = (end, false);
        end += line.len();
        if heredoc.is_some() {
            heredoc.take_if(|marker| *marker == line.trim());
            continue;
        }
        for (offset, byte) in line.bytes().enumerate() {
            match (byte, open.last_mut()) {
                (b'"', _) => is_quoted = !is_quoted,
                (b'{', _) => open.push((start + offset, 0)),
                (b'}', _) => _ = open.pop(),
                (b'=' | b':', Some((brace, limits::HCL_ENTRIES))) if !is_quoted => {
                    return Some(*brace);
                }
                (b'=' | b':', Some((_, entries))) if !is_quoted => *entries += 1,
                _ => {}
            }
        }
        let marker = line.rsplit_once("<<").map(|(_, rest)| rest.trim().trim_start_matches('-'));
        heredoc =
            marker.filter(|x| !x.is_empty() && x.chars().all(|c| c.is_alphanumeric() || c == '_'));
    }
    None
}

fn syntax_error(source: &MappedText, error: &parser::Error) -> Error {
    let offset = source.text().floor_char_boundary(error.location().offset());
    let (before, after) = source.text().split_at(offset);
    let span = source.span(offset..offset + after.chars().next().map_or(0, char::len_utf8));
    let (before, after) = (before.rsplit('\n').next(), after.lines().next());
    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    let interpolated = before.rsplit_once("${").map(|(_, inside)| inside);
    let help = if after.starts_with(':') && interpolated.is_some_and(|name| !name.contains('}')) {
        Some("write an IAM policy variable as `$${aws:username}`, so that Terraform leaves it")
    } else if [before, after].iter().any(|text| text.contains(['“', '”'])) {
        Some("replace curly quotes with straight ones: \"")
    } else if before.contains("<<") && after.trim().is_empty() {
        Some("nothing may follow the marker that opens a heredoc, not even a space")
    } else if source.text().contains('\r') && !source.text().contains('\n') {
        Some("the lines end in carriage returns alone; save the file with LF or CRLF")
    } else {
        None
    };
    let message = if repeated_keys::is_repeat(error) {
        format!("more object keys repeat than the limit of {}", repeated_keys::most(source.text()))
    } else {
        format!("not valid HCL: {}", error.message())
    };
    Error::new("syntax", message).at(&span).suggest(help.map(str::to_owned))
}

struct Lowering<'a> {
    source: &'a MappedText,
    swapped: Vec<Range<usize>>,
}

impl Lowering<'_> {
    fn span(&self, item: &impl hcl_edit::Span) -> Span {
        item.span().map_or_else(|| self.source.whole().clone(), |range| self.source.span(range))
    }

    fn body(&self, body: &structure::Body) -> Body {
        let attributes = body.attributes().map(|attribute| Attribute {
            name: attribute.key.as_str().to_owned(),
            name_span: self.span(&attribute.key),
            value: self.expr(&attribute.value),
        });
        Body {
            attributes: attributes.map(Arc::new).collect(),
            blocks: body.blocks().map(|block| Arc::new(self.block(block))).collect(),
        }
    }

    fn block(&self, block: &structure::Block) -> Block {
        let kind = self.span(&block.ident);
        let last_label = block.labels.last().map(|label| self.span(label));
        Block {
            kind: block.ident.as_str().to_owned(),
            labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
            body: self.body(&block.body),
            header: kind.through(last_label.as_ref().unwrap_or(&kind)),
            span: self.span(block),
        }
    }

    fn expr(&self, expression: &Expression) -> Expr {
        let span = self.span(expression);
        let form = match expression {
            Expression::Null(_) => Form::Constant(Value::null(&span)),
            Expression::Bool(value) => Form::Constant(Value::bool(*value.value(), &span)),
            Expression::Number(number) => {
                Form::Constant(Value::number(number.value().as_f64().unwrap_or(f64::NAN), &span))
            }
            Expression::String(_) => Form::Constant(self.quoted(expression, &span)),
            Expression::Array(items) => Form::Tuple(items.iter().map(|x| self.expr(x)).collect()),
            Expression::Object(object) => Form::Object(
                object
                    .iter()
                    .map(|(key, value)| (self.key(key), self.expr(value.expr())))
                    .collect(),
            ),
            Expression::StringTemplate(template) => self.template(template, Style::Quoted),
            Expression::HeredocTemplate(heredoc) => {
                let indented = span.text().starts_with("<<-");
                self.template(
                    &heredoc.template,
                    if indented { Style::Indented } else { Style::Raw },
                )
            }
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::Variable(name) => Form::Name(name.as_str().to_owned()),
            Expression::Conditional(choice) => {
                let parts = [&choice.cond_expr, &choice.true_expr, &choice.false_expr];
                Form::Conditional(Box::new(parts.map(|part| self.expr(part))))
            }
            Expression::FuncCall(call) => self.call(call),
            Expression::Traversal(traversal) => Form::Traversal(
                Box::new(self.expr(&traversal.expr)),
                self.steps(&traversal.operators, &span),
            ),
            Expression::UnaryOp(unary) => {
                Form::Unary(*unary.operator.value(), Box::new(self.expr(&unary.expr)))
            }
            Expression::BinaryOp(binary) => {
                let operands = [&binary.lhs_expr, &binary.rhs_expr].map(|side| self.expr(side));
                Form::Binary(*binary.operator.value(), Box::new(operands))
            }
            Expression::ForExpr(repeat) => Form::For(Box::new(self.comprehension(repeat))),
        };
        Expr { form, span }
    }

    fn quoted(&self, string: &Expression, span: &Span) -> Value {
        let range = hcl_edit::Span::span(string).unwrap_or_default();
        let inside = range.start + 1..range.end.saturating_sub(1);
        let mut text = MappedText::new(span);
        literal::decode(self.source, inside, Style::Quoted, &mut text);
        Value::mapped(text, span)
    }

    fn key(&self, key: &ObjectKey) -> Expr {
        let name = match key {
            ObjectKey::Ident(name) => name,
            ObjectKey::Expression(null @ Expression::Null(_)) => {
                return Expr::constant(Value::text("null", &self.span(null)));
            }
            ObjectKey::Expression(expression) => return self.expr(expression),
        };
        let (span, range) = (self.span(name), hcl_edit::Span::span(name).unwrap_or_default());
        let mut written = MappedText::new(&span);
        written.push_slice(self.source, range.clone());
        let original = self.swapped.contains(&range).then(|| expression(&written).ok()).flatten();
        let original = original.filter(|key| !matches!(key.form, Form::Name(_)));
        original.unwrap_or_else(|| Expr::constant(Value::mapped(written, &span)))
    }

    fn call(&self, call: &FuncCall) -> Form {
        let parts = call.name.namespace.iter().chain([&call.name.name]);
        Form::Call {
            name: parts.map(|part| part.as_str()).collect::<Vec<_>>().join("::"),
            arguments: call.args.iter().map(|argument| self.expr(argument)).collect(),
            spread: call.args.expand_final(),
        }
    }

    fn steps(&self, steps: &[Decorated<TraversalOperator>], span: &Span) -> Vec<Step> {
        let has_dot = |step: &&Decorated<TraversalOperator>| {
            matches!(
                step.value(),
                TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
            )
        };
        let each = steps.iter().enumerate().map(|(at, step)| match step.value() {
            TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().to_owned()),
            TraversalOperator::Index(index) => Step::Index(self.expr(index)),
            TraversalOperator::LegacyIndex(index) => {
                Step::Index(Expr::constant(Value::number(*index.value() as f64, span)))
            }
            TraversalOperator::FullSplat(_) => Step::Splat,
            TraversalOperator::AttrSplat(_) => {
                Step::AttributeSplat(steps.iter().skip(at + 1).take_while(has_dot).count())
            }
        });
        each.collect()
    }

    fn comprehension(&self, repeat: &ForExpr) -> Comprehension {
        Comprehension {
            over: Loop {
                key: repeat.intro.key_var.as_ref().map(|key| key.as_str().to_owned()),
                value: repeat.intro.value_var.as_str().to_owned(),
                collection: self.expr(&repeat.intro.collection_expr),
            },
            key: repeat.key_expr.as_ref().map(|key| self.expr(key)),
            value: self.expr(&repeat.value_expr),
            grouped: repeat.grouping,
            filter: repeat.cond.as_ref().map(|filter| self.expr(&filter.expr)),
        }
    }

    fn template(&self, template: &Template, style: Style) -> Form {
        let mut lines = literal::kept_lines(template, self.source.text(), style).into();
        Form::Template(self.parts(template, style, &mut lines))
    }

    fn parts(&self, template: &Template, style: Style, lines: &mut Lines) -> Vec<Part> {
        let part = |element: &Element| match element {
            Element::Literal(written) => {
                let end = hcl_edit::Span::span(written).unwrap_or_default().end;
                let mut text = MappedText::new(&self.span(written));
                while let Some(line) = lines.pop_front_if(|line| line.end <= end) {
                    literal::decode(self.source, line, style, &mut text);
                }
                Part::Literal(text)
            }
            Element::Interpolation(inner) => Part::Interpolation(self.expr(&inner.expr)),
            Element::Directive(directive) => self.directive(directive, style, lines),
        };
        template.iter().map(part).collect()
    }

    fn directive(&self, directive: &Directive, style: Style, lines: &mut Lines) -> Part {
        match directive {
            Directive::If(choice) => {
                let then = self.parts(&choice.if_expr.template, style, lines);
                let otherwise = choice.else_expr.as_ref();
                let otherwise = otherwise.map(|part| self.parts(&part.template, style, lines));
                Part::If(self.expr(&choice.if_expr.cond_expr), then, otherwise.unwrap_or_default())
            }
            Directive::For(repeat) => {
                let repeat = &repeat.for_expr;
                let over = Loop {
                    key: repeat.key_var.as_ref().map(|key| key.as_str().to_owned()),
                    value: repeat.value_var.as_str().to_owned(),
                    collection: self.expr(&repeat.collection_expr),
                };
                Part::For(over, self.parts(&repeat.template, style, lines))
            }
        }
    }
}

/// The literal lines of a template that have not been lowered yet.
type Lines = VecDeque<Range<usize>>;
