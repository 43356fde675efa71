//! Follows Argo CD's applications to the folders, charts and values files that they name.

use std::path::{Path, PathBuf};

use globset::Glob;

use super::object::Object;
use super::reader::{Reader, folder_of};
use super::{kustomize, patch, transform};
use crate::input::files::normalize;
use crate::input::kubernetes::{self, name_and_tag, values};
use crate::text::{Node, Value};

/// What one source of an application installs.
pub enum Delivery {
    /// The objects of a folder.
    Folder(PathBuf, Vec<Object>),
    /// An application with one chart, and all the values that could be found inline.
    Chart(Object),
}

pub fn deliveries(object: &Object, reader: &mut Reader<'_>) -> Vec<Delivery> {
    let mut found = Vec::new();
    for application in applications(object) {
        let Some(spec) = application.node.get("spec") else { continue };
        for source in spec.get("source").into_iter().chain(spec.items_at("sources")) {
            if reader.step(1, &source.span) {
                Source { application: &application, source }.deliver(&mut found, reader);
            }
        }
    }
    found
}

/// A set makes one application for each element of its lists. What other generators fill in stays open.
fn applications(object: &Object) -> Vec<Object> {
    let Some(template) = object.node.dig(&["spec", "template"]) else {
        return vec![object.clone()];
    };
    let mut template = Object::new(template.clone());
    template.set(&["apiVersion"], Node::string("argoproj.io/v1alpha1", &object.node.span));
    template.set(&["kind"], Node::string("Application", &object.node.span));
    let mut made = Vec::new();
    for generator in object.node.dig(&["spec", "generators"]).map_or(&[][..], Node::items) {
        let Some(elements) = generator.dig(&["list", "elements"]) else {
            made.push(template.clone());
            continue;
        };
        for element in elements.items() {
            let mut application = template.clone();
            application.node.edit_strings(&mut |text| fill(text, element));
            made.push(application);
        }
    }
    if made.is_empty() { vec![template] } else { made }
}

/// `{{name}}` and `{{ .name }}`
fn fill(text: &mut String, element: &Node) {
    let (mut done, mut rest) = (String::new(), text.as_str());
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((inner, after)) = after.split_once("}}")
    {
        done.push_str(before);
        match values::at(element, inner.trim().trim_start_matches('.')).and_then(Node::text) {
            Some(value) => done.push_str(value),
            None => done.extend(["{{", inner, "}}"]),
        }
        rest = after;
    }
    *text = done + rest;
}

struct Source<'a> {
    application: &'a Object,
    source: &'a Node,
}

impl Source<'_> {
    fn deliver(&self, found: &mut Vec<Delivery>, reader: &mut Reader<'_>) {
        let source = self.source;
        let registry = source.text_at("repoURL").filter(|url| url.starts_with("oci://"));
        if let Some(chart) = source.text_at("chart").or(registry) {
            if kubernetes::is_known_chart(chart) {
                let (values, missing) = self.values(values::empty(&source.span), None, reader);
                found.push(self.chart(source.clone(), values, missing));
            }
            return;
        }
        // Every repository has a top, so that path does not show the source to be this one.
        let path =
            source.text_at("path").filter(|path| normalize(Path::new(path)) != Path::new("."));
        let Some(folder) = path.and_then(|path| reader.in_repository(path, &source.span)) else {
            return;
        };
        if reader.options.files.is_file(&folder.join("Chart.yaml")) {
            self.local_chart(&folder, found, reader);
        } else {
            let objects = self.manifests(&folder, reader);
            found.push(Delivery::Folder(folder, objects));
        }
    }

    fn manifests(&self, folder: &Path, reader: &mut Reader<'_>) -> Vec<Object> {
        let option = |key| self.source.dig(&["directory", key]).and_then(Node::text);
        let [include, exclude] = ["include", "exclude"].map(|key| {
            let pattern = option(key).filter(|pattern| !pattern.is_empty())?;
            Some(Glob::new(pattern).ok()?.compile_matcher())
        });
        let wanted = |path: &Path| {
            let path = path.strip_prefix(folder).unwrap_or(path);
            include.as_ref().is_none_or(|glob| glob.is_match(path))
                && !exclude.as_ref().is_some_and(|glob| glob.is_match(path))
        };
        let is_recursive = option("recurse") == Some("true");
        let mut objects =
            kustomize::folder(folder, is_recursive, &wanted, &self.source.span, reader);
        if let Some(mut fields) = self.source.get("kustomize").cloned() {
            if let Some(Node { value: Value::List(images), .. }) =
                patch::find(&mut fields, &["images"])
            {
                images.iter_mut().for_each(|image| *image = image_rule(image));
            }
            kustomize::add_components(&fields, folder, &mut objects, reader);
            transform::apply(&fields, folder, &mut objects, reader);
        }
        if let Some(namespace) = self.application.node.dig(&["spec", "destination", "namespace"]) {
            for object in objects.iter_mut().filter(|object| object.namespace().is_none()) {
                object.rename("namespace", namespace.clone());
            }
        }
        objects
    }

    /// A copy of a known chart, or a chart that depends on some. Its own templates are not rendered.
    fn local_chart(&self, folder: &Path, found: &mut Vec<Delivery>, reader: &mut Reader<'_>) {
        let span = &self.source.span;
        let Some(documents) = reader.documents(&folder.join("Chart.yaml"), span) else { return };
        let Some(own) = documents.first() else { return };
        let is_known =
            |chart: &&Node| chart.text_at("name").is_some_and(kubernetes::is_known_chart);
        let mut charts: Vec<_> = own.items_at("dependencies").iter().filter(is_known).collect();
        let is_copy = charts.is_empty();
        if is_copy && is_known(&own) {
            charts.push(own);
        } else if is_copy {
            return;
        }
        let mut defaults = values::empty(span);
        let file = folder.join("values.yaml");
        if reader.options.files.is_file(&file)
            && let Some(documents) = reader.documents(&file, span)
        {
            documents.iter().for_each(|top| values::merge(&mut defaults, top));
        }
        let (all, missing) = self.values(defaults, Some(folder), reader);
        for chart in charts {
            let switch = chart.text_at("condition").and_then(|path| values::at(&all, path));
            if switch.and_then(Node::text) == Some("false") {
                continue;
            }
            let mut given = values::empty(&chart.span);
            if let Some(alias) = chart.get("alias") {
                values::set_value(&mut given, "nameOverride", alias.clone());
            }
            let key = chart.text_at("alias").or(chart.text_at("name")).unwrap_or_default();
            if let Some(table) = if is_copy { Some(&all) } else { all.get(key) } {
                values::merge(&mut given, table);
            }
            let mut source = self.source.clone();
            for (from, to) in [("name", "chart"), ("version", "targetRevision")] {
                let value = chart.get(from).cloned().unwrap_or(Node::new(Value::Null, span));
                values::set_value(&mut source, to, value);
            }
            found.push(self.chart(source, given, missing.clone()));
        }
    }

    /// The values over `merged`, and the values files that were not found. `chart` is its folder.
    fn values(
        &self,
        mut merged: Node,
        chart: Option<&Path>,
        reader: &mut Reader<'_>,
    ) -> (Node, Vec<Node>) {
        let helm = self.source.get("helm").unwrap_or(self.source);
        let mut missing = Vec::new();
        for entry in helm.items_at("valueFiles") {
            let text = entry.text().unwrap_or_default();
            let of_source = text.strip_prefix('$').and_then(|rest| Some(rest.split_once('/')?.1));
            let path = match of_source.or(text.strip_prefix('/')) {
                Some(path) => reader.in_repository(path, &entry.span),
                None => chart.map(|folder| normalize(&folder.join(text))),
            };
            let path = path.filter(|path| reader.may_read(path));
            let is_surely_absent =
                path.is_none() && chart.is_some() && !text.contains(['{', '$', ':']);
            match path.and_then(|path| reader.documents(&path, &entry.span)) {
                Some(documents) => documents.iter().for_each(|top| values::merge(&mut merged, top)),
                None if is_surely_absent
                    && helm.text_at("ignoreMissingValueFiles") == Some("true") => {}
                None => missing.push(entry.clone()),
            }
        }
        (kubernetes::argo_values(helm, merged), missing)
    }

    fn chart(&self, source: Node, values: Node, missing: Vec<Node>) -> Delivery {
        let (mut application, span) = (self.application.clone(), source.span.clone());
        patch::remove(&mut application.node, &["spec", "sources"]);
        application.set(&["spec", "source"], source);
        let helm = application.field(&["spec", "source", "helm"], &span);
        patch::remove(helm, &["parameters"]);
        values::set_value(helm, "valuesObject", values);
        values::set_value(helm, "valueFiles", Node::new(Value::List(missing), &span));
        Delivery::Chart(application)
    }
}

impl Delivery {
    /// The folder that stands for it among the scopes.
    pub fn home(&self) -> PathBuf {
        match self {
            Self::Folder(folder, _) => folder.clone(),
            Self::Chart(application) => folder_of(&application.node.span).to_owned(),
        }
    }
}

/// `[OLD=]NAME[:TAG]`, as an entry of a kustomization's `images`.
fn image_rule(image: &Node) -> Node {
    let text = image.text().unwrap_or_default();
    let (old, new) = text.split_once('=').unwrap_or((text, text));
    let (name, tag) = name_and_tag(new);
    let digest = new.split_once('@').map(|(_, digest)| digest);
    let mut rule = values::empty(&image.span);
    for (key, value) in [
        ("name", Some(name_and_tag(old).0)),
        ("newName", Some(name)),
        ("newTag", tag),
        ("digest", digest),
    ] {
        if let Some(value) = value {
            values::set_value(&mut rule, key, Node::string(value, &image.span));
        }
    }
    rule
}
