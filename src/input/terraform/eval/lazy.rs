//! What a tool around Terraform adds to the language: objects, functions, and other roots to ask.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::Evaluator;
use crate::input::terraform::value::{Data, Evaluated, Map, Object, Stop, Target, Value, invalid};
use crate::text::{Gap, MaybeGap, Span};

/// An object whose members are evaluated only when they are asked for.
pub trait Lazy {
    fn member(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        span: &Span,
    ) -> Evaluated<Option<Value>>;

    /// As a map, whose values may be lazy in their turn.
    fn whole(&self, evaluator: &mut Evaluator<'_>, span: &Span) -> Evaluated;
}

/// Takes every call but those of `try` and `can`.
pub trait Functions {
    fn call(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        arguments: Vec<Value>,
        span: &Span,
    ) -> Evaluated;
}

/// The other roots that were asked for values, by folder. All the evaluators share these.
pub type Others<'a> = HashMap<PathBuf, Other<'a>>;

pub enum Other<'a> {
    Ready(Box<Evaluator<'a>>),
    Unread(Arc<Gap>),
    /// It is waiting for an answer itself.
    Busy,
}

impl<'a> Evaluator<'a> {
    /// The first object that is given an address keeps it.
    pub fn lazy(&mut self, address: String, object: Rc<dyn Lazy>, span: &Span) -> Value {
        let entry = self.lazies.entry(address.clone());
        let target = Target::Lazy(entry.index());
        entry.or_insert(object);
        Value::new(Data::Object(Arc::new(Object { address, target })), span)
    }

    pub(super) fn lazy_member(&mut self, object: &Value, name: &str, span: &Span) -> Evaluated {
        match self.find(object, name, span) {
            Ok(Some(value)) => {
                self.risk = value.doubt.clone().or(self.risk.take());
                Ok(value.present())
            }
            Ok(None) => {
                let message =
                    format!("there is no `{name}` for `{}` to refer to", span.first_line());
                Err(invalid(message, span).into())
            }
            Err(Stop::Unknown(gap)) => {
                self.may_fail(&gap);
                Ok(Value::unknown(
                    self.own_name(&format!("{}.{name}", object.spelling())),
                    &gap,
                    span,
                ))
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn lazy_whole(&mut self, index: usize, address: &str, span: &Span) -> Value {
        let object = self.lazies.get_index(index).map(|(_, object)| Rc::clone(object));
        let Some(object) = object else { return Value::null(span) };
        self.remember(format!("{address}[]"), span, |this| object.whole(this, span))
    }

    /// A member of a map or an object, if it has that member.
    pub fn find(&mut self, value: &Value, name: &str, span: &Span) -> Evaluated<Option<Value>> {
        let Data::Object(object) = &value.data else {
            return if value.is_null() {
                Ok(None)
            } else {
                Ok(value.to_map()?.find(name, span)?.cloned())
            };
        };
        match object.target {
            Target::Lazy(index) => {
                let Some(object) = self.lazies.get_index(index).map(|(_, x)| Rc::clone(x)) else {
                    return Ok(None);
                };
                self.spend(1, span)?;
                self.descend(span)?;
                let found = object.member(self, name, span);
                self.depth -= 1;
                found
            }
            Target::Module(index)
                if self.modules.get(index).is_some_and(|x| x.lacks_output(name)) =>
            {
                Ok(None)
            }
            _ => self.member(value, name, span).map(Some),
        }
    }

    /// The value with no lazy object left in it.
    pub fn forced(&mut self, value: &Value) -> Evaluated {
        self.replace_objects(value, &|this, object| {
            this.descend(&object.span)?;
            let expanded = this.expanded(object.clone());
            let forced = this.forced(&expanded);
            this.depth -= 1;
            forced
        })
    }

    pub fn replace_objects(
        &mut self,
        value: &Value,
        replace: &dyn Fn(&mut Self, &Value) -> Evaluated,
    ) -> Evaluated {
        self.spend(1, &value.span)?;
        let replaced = match &value.data {
            Data::Object(_) => replace(self, value)?,
            Data::List(list) => {
                let items = list.items.iter().map(|item| self.replace_objects(item, replace));
                let items = items.collect::<Evaluated<_>>()?;
                Value::sequence(list.shape, items, list.unordered.clone(), &value.span)
            }
            Data::Map(map) => {
                let mut replaced = if map.typed { Map::typed() } else { Map::default() };
                replaced.keep_traps_of(map);
                for (key, entry) in map.iter() {
                    replaced.insert(
                        key,
                        &entry.key_span,
                        self.replace_objects(&entry.value, replace)?,
                    );
                }
                Value::map(replaced, &value.span)
            }
            // The tree may hold this evaluator's objects, which mean nothing to another.
            Data::Text(text) => match &text.tree {
                Some(tree) => Value::encoded(
                    text.mapped.clone(),
                    self.replace_objects(tree, replace)?,
                    &value.span,
                ),
                None => return Ok(value.clone()),
            },
            _ => return Ok(value.clone()),
        };
        Ok(replaced.doubted(&value.doubt))
    }

    /// Tells `try` that what was just evaluated could have failed.
    pub fn may_fail(&mut self, gap: &Arc<Gap>) {
        self.risk = Some(Arc::clone(gap));
    }

    /// The root module as its caller would see it.
    pub fn root_outputs(&self, span: &Span) -> Value {
        let object = Object { address: self.own_name("output"), target: Target::Module(0) };
        Value::new(Data::Object(Arc::new(object)), span)
    }

    /// Asks the evaluator of another root, which `open` sets up the first time. Its work counts
    /// against this one's limits. `None` if that root is waiting for this one.
    pub fn in_other_root<T>(
        &mut self,
        folder: &Path,
        span: &Span,
        open: impl FnOnce(&mut Self) -> MaybeGap,
        ask: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> Option<Evaluated<T>> {
        if let Err(error) = self.descend(span) {
            return Some(Err(error.into()));
        }
        let depth = self.depth;
        self.depth -= 1;
        let (mut other, is_new) = match self.others.insert(folder.to_owned(), Other::Busy) {
            Some(Other::Busy) => return None,
            Some(Other::Unread(gap)) => {
                self.others.insert(folder.to_owned(), Other::Unread(Arc::clone(&gap)));
                return Some(Err(Stop::Unknown(gap)));
            }
            Some(Other::Ready(other)) => (other, false),
            None => (Box::new(Self::reading(self.reader.fresh(), self.options)), true),
        };
        (other.steps, other.depth) = (self.steps, depth);
        std::mem::swap(&mut other.others, &mut self.others);
        let unread = if is_new { open(&mut other) } else { None };
        let answer = unread.clone().map_or_else(|| ask(&mut other), |gap| Err(Stop::Unknown(gap)));
        std::mem::swap(&mut other.others, &mut self.others);
        self.steps = other.steps;
        self.reader.take_files_of(&mut other.reader);
        other.assumptions.drain(..).for_each(|assumption| self.assume(assumption));
        self.others.insert(folder.to_owned(), unread.map_or(Other::Ready(other), Other::Unread));
        Some(answer)
    }
}
