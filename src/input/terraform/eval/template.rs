//! Quoted templates, heredocs and template files.

use super::expression::{Turn, WEIGHT_PER_STEP};
use super::{Evaluator, LexicalScope};
use crate::input::terraform::hcl::Part;
use crate::input::terraform::value::{Evaluated, Stop, Value, check_weight, invalid};
use crate::text::{MappedText, Span, hole};

impl Evaluator<'_> {
    pub(super) fn template(
        &mut self,
        parts: &[Part],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let mut text = MappedText::new(span);
        let is_blank =
            |part: &&Part| matches!(part, Part::Literal(x) if x.text().trim().is_empty());
        let mut solid = parts.iter().filter(|part| !is_blank(part));
        let (Some(Part::Interpolation(only)), None) = (solid.next(), solid.next()) else {
            self.render(parts, scope, &mut text)?;
            return Ok(Value::mapped(text, span));
        };
        let value = self.evaluate(only, scope)?;
        if parts.len() == 1 {
            return Ok(value);
        }
        // White space around an encoded document leaves it the same document.
        for part in parts {
            match part {
                Part::Literal(blank) => text.push_slice(blank, 0..blank.text().len()),
                _ => interpolate(&value, &only.span, &mut text)?,
            }
        }
        Ok(match value.tree() {
            Some(tree) => Value::encoded(text, tree.clone(), span),
            None => Value::mapped(text, span),
        })
    }

    fn render(
        &mut self,
        parts: &[Part],
        scope: &LexicalScope,
        out: &mut MappedText,
    ) -> Evaluated<()> {
        for part in parts {
            let before = out.weight();
            match part {
                Part::Literal(text) => out.push_slice(text, 0..text.text().len()),
                Part::Interpolation(expr) => {
                    let value = self.evaluate(expr, scope)?;
                    interpolate(&self.unless_blank(expr, value), &expr.span, out)?;
                }
                Part::If(condition, then, otherwise) => {
                    let choice = self.evaluate(condition, scope)?;
                    match choice.to_bool() {
                        Ok(taken) => {
                            self.render(if taken { then } else { otherwise }, scope, out)?
                        }
                        Err(Stop::Unknown(_)) => self.undecided_part(&choice, &condition.span, out),
                        Err(error) => return Err(error),
                    }
                }
                Part::For(over, body) => {
                    for Turn { scope, doubt } in self.turns(over, scope)? {
                        match scope.bound(&over.value).filter(|_| doubt.is_some()) {
                            Some(item) => self.undecided_part(item, &over.collection.span, out),
                            None => self.render(body, &scope, out)?,
                        }
                    }
                }
            }
            self.spend(1 + (out.weight() - before) / WEIGHT_PER_STEP, out.whole())?;
            check_weight(out.weight(), out.whole())?;
        }
        Ok(())
    }

    /// Text that depends on something unknown is a hole, named after its cause.
    fn undecided_part(&self, cause: &Value, span: &Span, out: &mut MappedText) {
        let name = Value::derived_name(&format!("template{}", self.steps), [cause]);
        out.push(&hole::new(hole::Kind::Text, &name), span);
    }
}

fn interpolate(value: &Value, span: &Span, out: &mut MappedText) -> Evaluated<()> {
    let refusal = |_| invalid(format!("{} cannot be put in a string", value.describe()), span);
    // A whole document is read where it was written; a name or an ARN, where it is used.
    match value.as_str() {
        Some(text) if text.contains(['"', '\n']) => value.append_to(out)?,
        _ => out.push(&value.to_text().map_err(refusal)?, span),
    }
    Ok(())
}
