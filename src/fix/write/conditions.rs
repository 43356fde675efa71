//! Moves conditions from one operator to another, and adds new ones.

use serde_json::{Map, Value};

use super::Writer;
use super::container::Container;
use crate::fix::change::one_or_many;
use crate::fix::edit::Edit;
use crate::iam::policy::Condition;
use crate::text::Node;

impl Writer {
    /// `blocks` is the statement's `Condition`.
    pub(super) fn regroup(
        &self,
        blocks: &Node,
        moved: &[(&Condition, &Condition)],
        added: &[&Condition],
    ) -> Option<Vec<Edit>> {
        let arrivals = by_operator(moved.iter().map(|(_, new)| new).chain(added));
        let (mut edits, mut emptied) = (Vec::new(), Vec::new());
        for block in blocks.entries() {
            let leaving = moved.iter().filter(|(old, _)| old.operator.to_string() == block.key);
            let leaving: Vec<_> = leaving.collect();
            match leaving.as_slice() {
                [] => {}
                [(_, new)]
                    if block.value.entries().len() == 1
                        && moved.len() + added.len() == 1
                        && blocks.entry(&new.operator.to_string()).is_none() =>
                {
                    let operator = new.operator.to_string();
                    return Some(vec![self.correct(
                        &block.key_span,
                        &block.key,
                        &operator,
                        true,
                    )?]);
                }
                all if all.len() == block.value.entries().len() => emptied.push(&block.key_span),
                some => {
                    let keys: Vec<_> = some.iter().map(|(old, _)| &old.key_span).collect();
                    edits.extend(Container::map(&block.value, &self.dialect)?.remove(&keys)?);
                }
            }
        }
        let outer = Container::map(blocks, &self.dialect)?;
        if !emptied.is_empty() {
            edits.extend(outer.remove(&emptied)?);
        }
        for (operator, entries) in &arrivals {
            edits.extend(match blocks.get(operator) {
                Some(block) => {
                    self.add_entries(&Container::map(block, &self.dialect)?, entries.as_object()?)?
                }
                None => outer.append(&[self.entry(operator, entries, outer.is_bracketed())?]),
            });
        }
        Some(edits)
    }

    /// For a statement that has no `Condition` yet.
    pub(super) fn first_conditions(
        &self,
        statement: &Node,
        added: &[&Condition],
    ) -> Option<Vec<Edit>> {
        let entries = Map::from_iter([("Condition".to_owned(), by_operator(added.iter()).into())]);
        self.add_entries(&Container::map(statement, &self.dialect)?, &entries)
    }

    fn add_entries(&self, map: &Container, entries: &Map<String, Value>) -> Option<Vec<Edit>> {
        let entries = entries.iter().map(|(key, value)| self.entry(key, value, map.is_bracketed()));
        Some(map.append(&entries.collect::<Option<Vec<_>>>()?))
    }
}

fn by_operator<'a>(conditions: impl Iterator<Item = &'a &'a Condition>) -> Map<String, Value> {
    let mut blocks = Map::new();
    for condition in conditions {
        let block = blocks.entry(condition.operator.to_string()).or_insert(Value::Null);
        block[&condition.key] = one_or_many(&condition.values);
    }
    blocks
}
