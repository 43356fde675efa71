//! A program's settings, from a chart's values and a container's environment and arguments.

use super::text_or_hole;
use super::values::{at, is_open, may_hide};
use crate::input::inventory::{Inventory, WorkloadFacts};
use crate::text::{Located, Node, Value, hole};
use crate::workload::{CLUSTER, Chart, ChartValue, Version};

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

    fn find(&self, value: &ChartValue) -> Option<Located<String>> {
        let last = |all: &Named, name: &Option<String>| {
            let (_, found) = all.iter().rfind(|(other, _)| Some(other) == name.as_ref())?;
            Some(found.clone())
        };
        let in_values = || {
            let path = value.path.as_ref()?;
            Some(text_or_hole(at(self.values?, path)?, path))
        };
        let found = last(&self.flags, &value.flag).or_else(|| last(&self.env, &value.env));
        found.or_else(in_values).filter(|found| !found.value.is_empty())
    }

    /// Adds the settings that are given, and returns the cluster's name as the program is told it.
    pub fn add_settings(
        &self,
        facts: &mut WorkloadFacts,
        inventory: &mut Inventory,
    ) -> Option<Located<String>> {
        let mut cluster = None;
        for value in self.chart.values(self.version) {
            let Some(found) = self.find(value) else { continue };
            let name = value.setting.get_ref();
            if name == CLUSTER {
                cluster = Some(found);
            } else {
                facts.settings.retain(|(earlier, _)| earlier != name);
                facts.settings.push((name.clone(), meaning(value, found)));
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
        for value in self.chart.values(self.version).filter(|value| self.find(value).is_none()) {
            let (name, Some(unset)) = (value.setting.get_ref(), &value.if_unset) else { continue };
            let value =
                if self.is_complete { unset.clone() } else { hole::new(hole::Kind::Text, name) };
            facts.settings.push((name.clone(), Located { value, span: facts.span.clone() }));
        }
    }
}

fn pairs(map: &Node) -> Named {
    let entries = map.entries().iter().filter(|entry| !matches!(entry.value.value, Value::Null));
    entries.map(|entry| (entry.key.clone(), text_or_hole(&entry.value, &entry.key))).collect()
}

/// The setting's value, for the text that is given.
pub fn meaning(value: &ChartValue, found: Located<String>) -> Located<String> {
    let meant = if found.value.eq_ignore_ascii_case("false") {
        value.if_false.as_ref()
    } else if value.if_false.is_some() && hole::any_in(&found.value) {
        None
    } else {
        value.if_set.as_ref()
    };
    Located { value: meant.cloned().unwrap_or(found.value), span: found.span }
}
