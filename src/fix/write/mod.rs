//! Changes to a policy → edits of its source, in the file's own language, layout and terms.
//!
//! Everything here may decline with `None`, and whatever it writes is loaded again before it is
//! trusted.

mod blocks;
mod call;
mod conditions;
mod container;
mod dialect;
mod given_names;
mod layout;
mod module;
mod new_policy;
mod remove;
mod render;
mod scan;
mod template;
mod terms;
mod writers;

use std::rc::Rc;

use serde_json::Value;

use super::change::{Entry, Part, StatementEdit};
use super::edit::{Edit, insertion};
use crate::iam::policy::{Policy, Statement};
use crate::text::{Node, Span, hole};
pub use call::CallWriter;
use container::{Container, is_minified};
use dialect::{Dialect, Syntax};
use template::Host;
use terms::Surroundings;
use terms::Terms;
pub use writers::Writers;

/// How many characters a list may have and still be put on one line.
const SHORT_LIST: usize = 80;

/// Writes in and beside one statement.
pub struct Writer {
    /// The statement.
    span: Span,
    dialect: Dialect,
    terms: Terms,
    /// One level of indentation. `None` keeps everything on one line.
    step: Option<String>,
    is_minified: bool,
    has_short_tags: bool,
    /// A key and a value of the statement, as examples of how it quotes.
    usual_key: String,
    usual_value: String,
}

impl Writer {
    fn new(
        policy: &Policy,
        statement: &Statement,
        surroundings: &Rc<Surroundings>,
    ) -> Option<Self> {
        let (span, file) = (&statement.span, statement.span.file());
        let dialect = Dialect::of(span, surroundings.template.as_ref())?;
        let mut terms = Terms::learn(policy, |other| match dialect.host {
            // Elsewhere in the policy, a loop may give a name its meaning.
            Host::Terraform => span.contains(other) && !span.text().starts_with("dynamic"),
            _ => span.same_file(other),
        });
        terms.surroundings = Rc::clone(surroundings);
        if dialect.host != Host::Plain {
            terms.parts.extend(surroundings.terms_at(span));
        }
        let actions = statement.actions.as_ref()?;
        let is_block = dialect.syntax == Syntax::HclBlock;
        Some(Self {
            span: span.clone(),
            terms,
            step: layout::step(span).filter(|_| !dialect.is_escaped),
            is_minified: is_minified(&actions.value_span),
            has_short_tags: ["!Sub", "!Ref", "!GetAtt"].iter().any(|it| file.text().contains(it)),
            usual_key: if is_block { "" } else { actions.key_span.text() }.to_owned(),
            usual_value: actions.items.first().map_or("", |item| item.span.text()).to_owned(),
            dialect,
        })
    }

    pub fn can_write(&self, value: &str) -> bool {
        self.string(value, "").is_some()
    }

    pub fn can_write_key(&self, key: &str) -> bool {
        self.key(key, "").is_some()
    }

    /// The edits that make these changes to the statement, which is one of `policy`'s.
    pub fn edits(&self, policy: &Policy, changes: &[StatementEdit<'_>]) -> Option<Vec<Edit>> {
        let (mut edits, mut moved, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for change in changes {
            match *change {
                StatementEdit::Correct { span, old, new } => {
                    edits.push(self.correct(span, old, new, false)?)
                }
                StatementEdit::Rename { old, new } => {
                    let is_key = self.dialect.syntax != Syntax::HclBlock;
                    edits.push(self.correct(&old.key_span, &old.key, new, is_key)?);
                }
                StatementEdit::Add { part, list, ref old, ref texts } => {
                    edits.extend(self.add_in_order(&self.own_list(part, list)?, old, texts)?);
                }
                StatementEdit::Retest { old, new } => moved.push((old, new)),
                StatementEdit::Require(new) => added.push(new),
            }
        }
        if !moved.is_empty() || !added.is_empty() {
            let regrouped = match self.dialect.syntax {
                Syntax::HclBlock => self.regroup_blocks(&self.span, &moved, &added)?,
                _ => match self.node_in(policy)?.get("Condition") {
                    Some(blocks) => self.regroup(blocks, &moved, &added)?,
                    None => self.first_conditions(self.node_in(policy)?, &added)?,
                },
            };
            // A condition that is cut out is written anew, with all its changes.
            edits.retain(|(span, _)| {
                !regrouped.iter().any(|(cut, text)| text.is_empty() && cut.contains(span))
            });
            edits.extend(regrouped);
        }
        self.finish(edits)
    }

    /// The edits that put new statements into `policy`, after this one.
    pub fn append(&self, policy: &Policy, statements: &[Value]) -> Option<Vec<Edit>> {
        if self.dialect.syntax == Syntax::HclBlock {
            let blocks = statements.iter().map(|statement| self.statement_block(statement));
            return self
                .finish(vec![blocks::after(&self.span, &blocks.collect::<Option<Vec<_>>>()?)]);
        }
        let all = &policy.tree.get("Statement")?.span;
        let list = Container::list(all, &self.dialect).filter(|_| all.contains(&self.span));
        let bracketed =
            list.as_ref().map_or(self.span.text().starts_with('{'), Container::is_bracketed);
        let items = statements.iter().map(|statement| self.value(statement, bracketed));
        let items: Vec<_> = items.collect::<Option<_>>()?;
        self.finish(match list {
            Some(list) => list.append(&items),
            None if *all == self.span => self.wrap_statement(&items),
            None => return None,
        })
    }

    fn node_in<'a>(&self, policy: &'a Policy) -> Option<&'a Node> {
        policy.tree.items_at("Statement").iter().find(|node| node.span == self.span)
    }

    /// Changes as little of the source as it can, which leaves the expressions in it alone.
    fn correct(&self, span: &Span, old: &str, new: &str, is_key: bool) -> Option<Edit> {
        let is_reference =
            new.starts_with("arn:") && self.terms.parts.iter().any(|(value, _)| value == new);
        let small =
            small_correction(span, old, new).filter(|_| !is_reference || !self.span.contains(span));
        small.or_else(|| {
            self.span.contains(span).then_some(())?;
            let text =
                if is_key { self.key(new, span.text()) } else { self.string(new, span.text()) };
            Some((span.clone(), text?))
        })
    }

    /// The expression that gives the list in the statement itself, which may be a name for a shared one.
    fn own_list(&self, part: Part<'_>, list: &Span) -> Option<Span> {
        match self.dialect.syntax {
            Syntax::HclBlock => self.list_in_block(&self.span, part),
            _ => Some(list.clone()),
        }
    }

    /// Keeps a sorted list sorted.
    fn add_in_order(&self, list: &Span, old: &[Entry<'_>], texts: &[&str]) -> Option<Vec<Edit>> {
        let sibling = old.last().map_or("", |(_, span)| span.text());
        let (mut edits, mut last, mut texts) = (Vec::new(), Vec::new(), texts.to_vec());
        let sorted = in_source_order(old, list).filter(|old| is_sorted(old));
        if sorted.is_some() {
            texts.sort_by_key(|text| text.to_lowercase());
        }
        let container = Container::list(list, &self.dialect);
        for text in texts {
            let item = self.string(text, sibling)?;
            let mut entries = sorted.iter().flatten();
            let next = entries.find(|(other, _)| other.to_lowercase() > text.to_lowercase());
            match container.as_ref().zip(next).and_then(|(all, next)| all.insert(next.1, &item)) {
                Some(edit) => edits.push(edit),
                None => last.push(item),
            }
        }
        if !last.is_empty() {
            edits.extend(self.add(list, &last)?);
        }
        Some(edits)
    }

    fn add(&self, list: &Span, items: &[String]) -> Option<Vec<Edit>> {
        if let Some(list) = Container::list(list, &self.dialect) {
            return Some(list.append(items));
        }
        let (text, start) = (list.file().text(), list.range().start);
        let replacement = match self.dialect.syntax {
            _ if !self.span.contains(list) => return None,
            Syntax::HclBlock => {
                let open = insertion(list, start, "concat(");
                let close = insertion(list, list.range().end, format!(", [{}])", items.join(", ")));
                return Some(vec![open, close]);
            }
            _ if list.text().contains('\n') => return None,
            Syntax::Yaml if !self.span.text().starts_with('{') => return Some(dashed(list, items)),
            // `terraform fmt` would line up the neighbours of a longer value differently.
            Syntax::HclObject if list.text().len() + items.concat().len() < SHORT_LIST => {
                format!("[\0, {}]", items.join(", "))
            }
            _ => self.enclose("[", &[&["\0".to_owned()], items].concat(), "]"),
        };
        // The value itself stays as it is, so that it can be corrected as well.
        let replacement = layout::hang(&replacement, layout::indent_at(text, start));
        let (open, close) = replacement.split_once('\0')?;
        Some(vec![insertion(list, start, open), insertion(list, list.range().end, close)])
    }

    /// Makes a list of a `Statement` that is one object.
    fn wrap_statement(&self, items: &[String]) -> Vec<Edit> {
        let (span, text) = (&self.span, self.span.file().text());
        if span.text().starts_with('{') {
            let indent = layout::indent_at(text, span.range().start);
            let rest = layout::hang(&format!(", {}]", items.join(", ")), indent);
            return vec![
                insertion(span, span.range().start, "["),
                insertion(span, span.range().end, rest),
            ];
        }
        let start = span.range().start;
        let column = layout::column_of(text, start);
        let line_starts = span.text().match_indices('\n').map(|(offset, _)| start + offset + 1);
        let rest = items.iter().map(|item| format!("\n- {}", layout::hang(item, "  ")));
        let rest = layout::hang(&rest.collect::<String>(), &column);
        std::iter::once(insertion(span, start, "- "))
            .chain(line_starts.map(|offset| insertion(span, offset, "  ")))
            .chain([insertion(span, layout::line_end(text, span.range().end), rest)])
            .collect()
    }

    fn finish(&self, edits: Vec<Edit>) -> Option<Vec<Edit>> {
        let finished = edits.into_iter().map(|(span, text)| {
            let text = layout::with_line_ends(&self.dialect.escaped(&text), &span);
            span.file().read_only().is_none().then_some((span, text))
        });
        finished.collect()
    }
}

/// `None` if some entry is written elsewhere.
fn in_source_order<'a>(entries: &[Entry<'a>], list: &Span) -> Option<Vec<Entry<'a>>> {
    let mut entries = entries.to_vec();
    entries.sort_by_key(|(_, span)| span.range().start);
    entries.iter().all(|(_, span)| list.contains(span)).then_some(entries)
}

fn is_sorted(entries: &[Entry<'_>]) -> bool {
    let texts = || entries.iter().map(|(text, _)| *text);
    entries.len() > 1 && (texts().is_sorted() || texts().is_sorted_by_key(str::to_lowercase))
}

/// Turns YAML's `Key: value` into a list of the value and `items`.
fn dashed(value: &Span, items: &[String]) -> Vec<Edit> {
    let (text, start) = (value.file().text(), value.range().start);
    let before = text.get(..start).unwrap_or_default();
    let key_end = before.trim_end().len();
    let key_line = before.trim_end().rsplit('\n').next().unwrap_or_default();
    let depth = key_line.len() - key_line.trim_start_matches([' ', '-']).len();
    let dash = format!("\n{}  - ", " ".repeat(depth));
    let rest: String = items.iter().map(|item| format!("{dash}{item}")).collect();
    vec![(value.at(key_end..start), dash), insertion(value, layout::line_end(text, start), rest)]
}

/// The edit that turns the string `old` at `span` into `new` by replacing only the words that
/// differ. `None` unless those are written out there, once.
fn small_correction(span: &Span, old: &str, new: &str) -> Option<Edit> {
    let words = |text| str::split_inclusive(text, [':', '/']).collect::<Vec<_>>();
    let (old_words, new_words) = (words(old), words(new));
    let shared = old_words.len().min(new_words.len()).saturating_sub(1);
    let same = |(old, new): &(&&str, &&str)| old == new;
    let head = old_words.iter().zip(&new_words).take(shared).take_while(same).count();
    let tail = old_words.iter().rev().zip(new_words.iter().rev()).take(shared - head);
    let tail = tail.take_while(same).count();
    let middle = |words: &[&str]| Some(words.get(head..words.len() - tail)?.concat());
    let (from, to) = (middle(&old_words)?, middle(&new_words)?);
    if from.is_empty() || hole::any_in(&to) || to.contains(['"', '\'', '\\', '$', '\n']) {
        return None;
    }
    let (mut rest, mut places) = (span.text(), Vec::new());
    while !rest.is_empty() {
        let (literal, _, after) = scan::split_at_expression(rest).unwrap_or((rest, "", ""));
        let start = span.range().end - rest.len();
        places.extend(literal.match_indices(&from).map(|(offset, _)| start + offset));
        rest = after;
    }
    match places.as_slice() {
        &[start] if old.matches(&from).count() == 1 && span.file().read_only().is_none() => {
            Some((span.at(start..start + from.len()), to))
        }
        _ => None,
    }
}
