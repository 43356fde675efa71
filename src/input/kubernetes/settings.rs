//! A program's settings, from a chart's values and a container's environment and arguments.

use super::values::{at, is_open, may_hide};
use super::{tags, text_or_hole};
use crate::input::inventory::{Inventory, WorkloadFacts};
use crate::text::{Located, Node, Value, hole};
use crate::workload::{CLUSTER, Chart, ChartValue, TAGS, Tags, Version};

type Named = Vec<(String, Located<String>)>;

/// What one installation gives its program.
pub struct Given<'a> {
    chart: &'a Chart,
    version: Option<Version>,
    values: Option<&'a Node>,
    env: Named,
    flags: Named,
    /// Nothing that was not read could hold a setting.
    pub is_complete: bool,
}

impl<'a> Given<'a> {
    fn new(chart: &'a Chart, version: Option<Version>, values: Option<&'a Node>) -> Self {
        Self { chart, version, values, env: Vec::new(), flags: Vec::new(), is_complete: true }
    }

    /// `version` is the chart's.
    pub fn of_values(chart: &'a Chart, version: Option<Version>, values: &'a Node) -> Self {
        let mut given = Self::new(chart, version, Some(values));
        let read = chart.values(version).filter_map(|value| value.path.as_ref());
        let mut read =
            read.chain(&chart.env_paths).chain(&chart.args_paths).chain(&chart.env_from_paths);
        let mut from_objects = chart.env_from_paths.iter().filter_map(|path| at(values, path));
        given.is_complete = !read.any(|path| may_hide(values, path))
            && from_objects.all(|sources| sources.items().is_empty());
        for env in chart.env_paths.iter().filter_map(|path| at(values, path)) {
            given.read_env(env);
        }
        for args in chart.args_paths.iter().filter_map(|path| at(values, path)) {
            given.read_args(args);
        }
        given
    }

    pub fn of_container(chart: &'a Chart, container: &Node) -> Self {
        let mut given = Self::new(chart, None, None);
        given.is_complete = container.items_at("envFrom").is_empty();
        container.get("env").into_iter().for_each(|env| given.read_env(env));
        for args in ["command", "args"].iter().filter_map(|key| container.get(key)) {
            given.read_args(args);
        }
        given
    }

    /// A map, or a list as a container has it.
    fn read_env(&mut self, env: &Node) {
        self.is_complete &= !is_open(env);
        let Value::List(variables) = &env.value else { return self.env.extend(pairs(env)) };
        for variable in variables {
            let Some(name) = variable.text_at("name").filter(|name| !hole::any_in(name)) else {
                self.is_complete = false;
                continue;
            };
            if let Some(value) = variable.get("value").or(variable.get("valueFrom")) {
                self.env.push((name.to_owned(), text_or_hole(value, name)));
            }
        }
    }

    /// A map, or a list of `--name=value`, `--name value` and `--switch`.
    fn read_args(&mut self, args: &Node) {
        self.is_complete &= !is_open(args);
        let Value::List(words) = &args.value else { return self.flags.extend(pairs(args)) };
        for (position, word) in words.iter().enumerate() {
            self.is_complete &= word.text().is_some_and(|text| hole::whole(text).is_none());
            let Some(flag) = word.text().and_then(|text| text.strip_prefix('-')) else { continue };
            let next = words.get(position + 1).and_then(Node::text);
            let next = next.filter(|text| !text.starts_with('-'));
            let (name, value) = flag.split_once('=').unwrap_or((flag, next.unwrap_or("true")));
            let value = Located { value: value.to_owned(), span: word.span.clone() };
            self.flags.push((name.trim_start_matches('-').to_owned(), value));
        }
    }

    /// Every value that is given in the way that wins.
    fn find(&self, value: &ChartValue) -> Vec<Located<String>> {
        let named = |all: &Named, name: &Option<String>| {
            let own = all.iter().filter(|(other, _)| Some(other) == name.as_ref());
            Vec::from_iter(own.map(|(_, found)| found.clone()))
        };
        let mut in_values = Vec::new();
        if let Some((path, node)) = value.path.as_ref().zip(self.node(value)) {
            in_values.extend(node.items().iter().map(|item| text_or_hole(item, path)));
        }
        let ways = [named(&self.flags, &value.flag), named(&self.env, &value.env), in_values];
        let mut found = ways.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
        if !value.filter {
            found = Vec::from_iter(found.pop());
        }
        found.retain(|found| !found.value.is_empty());
        found
    }

    fn node(&self, value: &ChartValue) -> Option<&Node> {
        at(self.values?, value.path.as_ref()?)
    }

    fn tags(&self, value: &ChartValue) -> Tags {
        let flags = self.flags.iter().filter(|(name, _)| Some(name) == value.flag.as_ref());
        let in_flags = flags.flat_map(|(_, text)| tags::in_text(&text.value));
        self.node(value).into_iter().flat_map(tags::read).chain(in_flags).collect()
    }

    /// Adds the settings that are given, and returns the cluster's name as the program is told it.
    pub fn add_settings(
        &self,
        facts: &mut WorkloadFacts,
        inventory: &mut Inventory,
    ) -> Option<Located<String>> {
        let mut cluster = None;
        for value in self.chart.values(self.version) {
            match value.setting.get_ref().as_str() {
                CLUSTER => cluster = self.find(value).pop().or(cluster),
                TAGS => facts.tags.extend(self.tags(value)),
                name => {
                    let found = self.find(value).into_iter();
                    facts.set_each(name, found.map(|found| meaning(value, found)).collect());
                }
            }
        }
        // A hole that only stands for a value of unknown shape matches no name elsewhere.
        let is_name = |told: &Located<String>| {
            hole::whole(&told.value).is_none_or(|hole| hole.kind != hole::Kind::Text)
        };
        inventory.cluster.name = inventory.cluster.name.take().or(cluster.clone().filter(is_name));
        cluster
    }

    /// Adds the settings that follow from what is left out. They are unknown if it may be unread.
    pub fn add_unset(&self, facts: &mut WorkloadFacts) {
        for value in self.chart.values(self.version).filter(|value| self.find(value).is_empty()) {
            let (name, Some(unset)) = (value.setting.get_ref(), &value.if_unset) else { continue };
            let value =
                if self.is_complete { unset.clone() } else { hole::new(hole::Kind::Text, name) };
            facts.settings.push((name.clone(), Located { value, span: facts.span.clone() }));
        }
    }
}

fn pairs(map: &Node) -> Named {
    let entries = map.entries().iter().filter(|entry| !matches!(entry.value.value, Value::Null));
    let mut pairs = Named::new();
    for entry in entries {
        let values = entry.value.items().iter();
        pairs.extend(values.map(|value| (entry.key.clone(), text_or_hole(value, &entry.key))));
    }
    pairs
}

/// The setting's value, for the text that is given.
fn meaning(value: &ChartValue, found: Located<String>) -> Located<String> {
    let meant = if found.value.eq_ignore_ascii_case("false") {
        value.if_false.as_ref()
    } else if value.if_false.is_some() && hole::any_in(&found.value) {
        None
    } else {
        value.if_set.as_ref()
    };
    Located { value: meant.cloned().unwrap_or(found.value), span: found.span }
}
