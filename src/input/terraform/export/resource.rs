//! One resource of a plan or a state, with its unknown and sensitive parts.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::links::{Target, Wanted};
use super::records::{Record, is_marked};
use super::{Export, configuration};
use crate::input::Options;
use crate::input::inventory::Unresolved;
use crate::input::terraform::aws::{self, Header, Resource};
use crate::input::terraform::eval::gap_of;
use crate::input::terraform::value::{Map, Stop, Value};
use crate::text::{self, Assumption, Gap, Node, Span, hole, limits};

/// Arguments that the provider fills in if they are not given.
const OPTIONAL: [&str; 6] =
    ["name", "name_prefix", "inline_policy", "managed_policy_arns", "bucket_prefix", "region"];

pub struct Exported<'e, 'a> {
    pub export: &'e mut Export<'a>,
    pub record: &'a Record<'a>,
}

/// One place in a resource, in each of the trees that say something about it.
#[derive(Clone, Copy)]
struct Views<'a> {
    value: Option<&'a Node>,
    unknown: Option<&'a Node>,
    sensitive: Option<&'a Node>,
    expression: Option<&'a Node>,
}

impl<'a> Views<'a> {
    fn step(self, step: impl Fn(&'a Node) -> Option<&'a Node>) -> Self {
        let [value, unknown, sensitive, expression] =
            [self.value, self.unknown, self.sensitive, self.expression]
                .map(|node| node.and_then(&step));
        Self { value, unknown, sensitive, expression }
    }
}

impl<'a> Exported<'_, 'a> {
    fn views(&self, name: &str) -> Views<'a> {
        let Record { values, unknown, sensitive, block, .. } = self.record;
        let expression = self.export.configuration.block(block).and_then(|x| x.get("expressions"));
        Views { value: Some(values), unknown: *unknown, sensitive: *sensitive, expression }
            .step(|node| node.get(name))
    }

    /// Whether an unknown argument was not given at all.
    fn is_left_out(&self, name: &str, views: Views<'_>) -> bool {
        match self.export.configuration.block(&self.record.block) {
            Some(_) => views.expression.is_none(),
            None => {
                OPTIONAL.contains(&name)
                    || (name == "policy" && !self.record.header.kind.ends_with("policy"))
            }
        }
    }

    /// The value at `path`, whose last name is `name`.
    fn convert(&mut self, views: Views<'a>, name: &str, path: &str) -> Value {
        let span =
            views.value.or(views.unknown).map_or(&self.record.header.span, |node| &node.span);
        if is_marked(views.sensitive) {
            return sensitive(path, span);
        }
        if is_marked(views.unknown) {
            return self
                .recover(views, name, 1)
                .pop()
                .unwrap_or_else(|| self.lost(name, path, span));
        }
        let Some(node) = views.value else { return Value::null(span) };
        match &node.value {
            text::Value::List(items) => Value::tuple(self.items(items, views, name, path), span),
            text::Value::Map(entries) => {
                let mut map = Map::default();
                for entry in entries.iter().chain(views.unknown.iter().flat_map(|x| x.entries())) {
                    if map.entry(&entry.key).is_none() {
                        let (key, inner) = (&entry.key, views.step(|node| node.get(&entry.key)));
                        map.insert(
                            key,
                            &entry.key_span,
                            self.convert(inner, key, &format!("{path}.{key}")),
                        );
                    }
                }
                Value::map(map, span)
            }
            text::Value::String(text)
                if let Cow::Owned(text) = self.export.secrets.redact(text) =>
            {
                Value::text(&text, span)
            }
            _ => Value::from_node(node),
        }
    }

    fn items(&mut self, items: &'a [Node], views: Views<'a>, name: &str, path: &str) -> Vec<Value> {
        let marks = views.unknown.map_or(&[][..], Node::items);
        let unknowns = marks.iter().filter(|mark| is_marked(Some(mark))).count();
        let mut recovered =
            if unknowns > 0 { self.recover(views, name, unknowns) } else { Vec::new() }.into_iter();
        let mut values = Vec::new();
        for (position, item) in items.iter().enumerate() {
            let blocks = views.expression.filter(|_| !item.entries().is_empty());
            let expression =
                blocks.and_then(|written| configuration::origin(written, item, items.len()));
            let inner = Views { expression, ..views.step(|node| node.items().get(position)) };
            let is_link = is_marked(inner.unknown) && !is_marked(inner.sensitive);
            let link = is_link.then(|| recovered.next()).flatten();
            values.push(
                link.unwrap_or_else(|| self.convert(inner, name, &format!("{path}[{position}]"))),
            );
        }
        values
    }

    /// The values of `count` unknowns, or none.
    fn recover(&mut self, views: Views<'a>, name: &str, count: usize) -> Vec<Value> {
        let expression =
            views.expression.filter(|_| self.export.depth < limits::TERRAFORM_MODULE_DEPTH);
        let Some(targets) =
            expression.and_then(|x| self.export.targets(self.record, name, x, count))
        else {
            return Vec::new();
        };
        self.assume("an ARN, name or document that the plan does not know yet is taken to be the one that its expression refers to".into());
        self.export.depth += 1;
        let value = |target: &Target<'a>| {
            Exported { export: self.export, record: target.record }.attribute(target.attribute)
        };
        let values = targets.iter().map(value).collect();
        self.export.depth -= 1;
        values
    }

    fn lost(&mut self, name: &str, path: &str, span: &Span) -> Value {
        let gap = Gap::new(format!("`{path}` is not known until the plan is applied"), span)
            .with_remedy("give the Terraform source instead, which says more");
        // An unknown policy is reported where it is read.
        let is_link = Wanted::by(name).is_some() && !name.ends_with("policy");
        if is_link && self.record.header.kind.contains("aws_iam_") {
            self.export.unresolved.push(Unresolved::new(gap.clone()));
        }
        let name = if is_link { format!("link({path})") } else { path.to_owned() };
        Value::unknown(name, &Arc::new(gap), span)
    }

    /// A role's list of policies without those that resources of their own stand for.
    fn without_copies(&self, list: &Value) -> Value {
        let role = self.record.values.text_at("name").unwrap_or_default();
        let is_copy = |item: &Value| {
            let name = item.setting().or_else(|| item.field("name").setting()).unwrap_or_default();
            self.export.managed_elsewhere.contains(&(role, name.as_str()))
        };
        Value::tuple(list.listed().into_iter().filter(|item| !is_copy(item)).collect(), &list.span)
    }

    fn predicted(&mut self, name: &str) -> Value {
        let header = self.header();
        let gap = match aws::predict(self, name) {
            Ok(predicted) => return predicted.unwrap_or_else(|| aws::computed(self, name)),
            Err(Stop::Unknown(gap)) => gap,
            Err(Stop::Error(error)) => Arc::new(gap_of(&error, &header.span)),
        };
        Value::unknown(format!("{}.{name}", header.address), &gap, &header.span)
    }
}

fn sensitive(path: &str, span: &Span) -> Value {
    let gap = Gap::new(format!("`{path}` is marked sensitive, so it is not read"), span);
    Value::unknown(path.to_owned(), &Arc::new(gap), span)
}

impl Resource for Exported<'_, '_> {
    fn header(&self) -> Rc<Header> {
        Rc::clone(&self.record.header)
    }

    fn options(&self) -> &Options {
        self.export.options
    }

    fn argument(&mut self, name: &str) -> Value {
        let (header, views) = (self.header(), self.views(name));
        let path = format!("{}.{name}", header.address);
        let is_unknown = is_marked(views.unknown);
        if (is_unknown && self.is_left_out(name, views)) || (!is_unknown && views.value.is_none()) {
            return Value::null(&header.span);
        }
        if self.record.is_sensitive(name) {
            return sensitive(&path, &header.span);
        }
        let value = self.convert(views, name, &path);
        let is_listing = header.kind == "aws_iam_role"
            && matches!(name, "inline_policy" | "managed_policy_arns");
        if is_listing && views.expression.is_none() { self.without_copies(&value) } else { value }
    }

    fn attribute(&mut self, name: &str) -> Value {
        let header = self.header();
        let address = format!("{}.{name}", header.address);
        if let Some(value) = self.export.known.get(&address) {
            return value.clone();
        }
        let pending = Value::text(&hole::new(hole::Kind::Text, &address), &header.span);
        self.export.known.insert(address.clone(), pending);
        let is_computed = self.record.is_unknown(name) && self.views(name).expression.is_none();
        let given = if is_computed { None } else { self.argument(name).non_null() };
        let value = given.unwrap_or_else(|| self.predicted(name));
        self.export.known.insert(address, value.clone());
        value
    }

    fn region(&mut self) -> String {
        let stated = self.export.place.region.as_ref().map(|region| region.value.clone());
        self.setting("region").or(stated).unwrap_or_else(|| self.export.options.region())
    }

    fn account(&mut self) -> String {
        let stated = self.export.place.account.as_ref().map(|account| account.value.clone());
        stated.unwrap_or_else(|| self.export.options.account())
    }

    fn default_tags(&mut self) -> Option<Value> {
        Some(self.argument("tags_all"))
    }

    fn assume(&mut self, assumption: Assumption) {
        self.export.assume(assumption);
    }
}
