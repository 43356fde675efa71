//! Follows Flux's objects to the folders, sources and ConfigMaps that they name.

use std::collections::HashMap;
use std::path::Path;

use super::object::Object;
use super::reader::Reader;
use super::shared::Shared;
use super::{kustomize, patch, transform};
use crate::input::files::normalize;
use crate::input::kubernetes::values;
use crate::text::{Node, Span, Value, hole, limits};

/// What a Flux Kustomization applies, if its path is in this repository.
pub fn applied_by(
    object: &Object,
    home: &Path,
    shared: &Shared,
    reader: &mut Reader<'_>,
) -> Vec<Object> {
    let Some((spec, path)) = object.node.get("spec").zip(object.node.dig(&["spec", "path"])) else {
        return Vec::new();
    };
    // Every repository has a top, so that path does not show the source to be this one.
    let text =
        path.text().filter(|text| normalize(Path::new(text.trim_matches('/'))) != Path::new("."));
    let Some(folder) = text.and_then(|text| reader.in_repository(text, &object.node.span)) else {
        return Vec::new();
    };
    let mut objects = kustomize::folder(&folder, true, &|_| true, &path.span, reader);
    kustomize::add_components(spec, &folder, &mut objects, reader);
    let mut fields = spec.clone();
    if let Some(namespace) = spec.get("targetNamespace") {
        values::set_value(&mut fields, "namespace", namespace.clone());
    }
    transform::apply(&fields, &folder, &mut objects, reader);
    if let Some(post_build) = spec.get("postBuild") {
        let variables = Variables::of(post_build, object, home, shared);
        for object in &mut objects {
            let switch = ["metadata", "annotations", "kustomize.toolkit.fluxcd.io/substitute"];
            if object.text(&switch) != Some("disabled") {
                object.node.edit_strings(&mut |text| variables.substitute(text));
            }
        }
    }
    objects
}

struct Variables {
    values: HashMap<String, String>,
    /// No ConfigMap or Secret is missing, so a variable that is not here has its default.
    is_complete: bool,
}

impl Variables {
    fn of(post_build: &Node, owner: &Object, home: &Path, shared: &Shared) -> Self {
        let mut maps = Vec::new();
        let sources = post_build.items_at("substituteFrom");
        for source in sources {
            maps.extend(config_map(source, owner, home, shared));
        }
        let is_complete = maps.len() == sources.len();
        let mut values = HashMap::new();
        for entry in maps.into_iter().chain(post_build.get("substitute")).flat_map(Node::entries) {
            let value = entry.value.text().filter(|text| text.len() <= limits::SUBSTITUTED_BYTES);
            let open = || format!("${{{}}}", hole::show(&entry.key));
            values.insert(entry.key.clone(), value.map_or_else(open, str::to_owned));
        }
        Self { values, is_complete }
    }

    /// `${name}` and `${name:=default}`. One without a value stays, as a placeholder.
    fn substitute(&self, text: &mut String) {
        let (mut done, mut rest) = (String::new(), text.as_str());
        while let Some((before, after)) = rest.split_once("${")
            && let Some((inner, after)) = after.split_once('}')
        {
            let name =
                inner.split_once(":=").or(inner.split_once(":-")).map_or(inner, |(name, _)| name);
            done.push_str(before);
            match self.values.get(name).filter(|_| !before.ends_with('$')) {
                Some(value) => done.push_str(value),
                None => done.extend(["${", if self.is_complete { inner } else { name }, "}"]),
            }
            rest = after;
        }
        if !done.is_empty() || rest.len() < text.len() {
            *text = done + rest;
        }
    }
}

/// The data of the ConfigMap that `reference` names. Secrets are never read.
fn config_map<'a>(
    reference: &Node,
    owner: &Object,
    home: &Path,
    shared: &'a Shared,
) -> Option<&'a Node> {
    let name = reference.text_at("name")?;
    shared.find(reference.text_at("kind")?, owner.namespace(), name, home)?.node.get("data")
}

/// Writes a release's chart and values into it. Returns the place of the source that it uses.
pub fn complete_release(release: &mut Object, home: &Path, shared: &Shared) -> Option<Span> {
    merge_values(release, home, shared);
    let reference = release.node.dig(&["spec", "chartRef"])?;
    let namespace = reference.text_at("namespace").or(release.namespace());
    let source =
        shared.find(reference.text_at("kind")?, namespace, reference.text_at("name")?, home)?;
    let spec = source.node.get("spec")?;
    let chart = spec.get("url").or(spec.get("chart"))?;
    release.set(&["spec", "chart", "spec", "chart"], chart.clone());
    // A digest wins over the others, and names no version.
    let mut pins = ["digest", "semver", "tag"].iter().filter_map(|key| spec.dig(&["ref", key]));
    if let Some(version) = pins.next().or(spec.get("version")) {
        release.set(&["spec", "chart", "spec", "version"], version.clone());
    }
    Some(source.node.span.clone())
}

/// Inline values win over those of a ConfigMap, unless it has a `targetPath`. What is not found
/// stays in `valuesFrom`.
fn merge_values(release: &mut Object, home: &Path, shared: &Shared) {
    let Some(sources) = release.node.dig(&["spec", "valuesFrom"]).cloned() else { return };
    let (mut merged, mut targeted, mut missing) =
        (values::empty(&sources.span), Vec::new(), Vec::new());
    for source in sources.items() {
        let key = source.text_at("valuesKey").unwrap_or("values.yaml");
        let found = config_map(source, release, home, shared).and_then(|data| data.get(key));
        match (found, source.text_at("targetPath")) {
            (Some(text), Some(path)) => targeted.push((path, text.clone())),
            (Some(text), None) if !values::is_open(&values::embedded(text)) => {
                values::merge(&mut merged, &values::embedded(text));
            }
            (_, path) => {
                let unknown = |path| Node::string(hole::new(hole::Kind::Text, path), &source.span);
                targeted.extend(path.map(|path| (path, unknown(path))));
                missing.push(source.clone());
            }
        }
    }
    if let Some(inline) = patch::remove(&mut release.node, &["spec", "values"]) {
        values::merge(&mut merged, &inline);
    }
    targeted.into_iter().for_each(|(path, value)| values::set_value(&mut merged, path, value));
    release.set(&["spec", "values"], merged);
    release.set(&["spec", "valuesFrom"], Node::new(Value::List(missing), &sources.span));
}
