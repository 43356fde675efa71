//! Gathers the objects of a kustomization, or of a plain folder.

use std::path::{Path, PathBuf};

use super::object::Object;
use super::reader::{Reader, is_yaml, kustomization_in};
use super::{patch, transform};
use crate::input::files::confine::parent_of;
use crate::input::files::normalize;
use crate::input::kubernetes::{self, values};
use crate::text::{Node, Span, limits};

/// The kustomizations that are being built, outermost first.
type Above = Vec<PathBuf>;

/// What `kustomize build` would print for the kustomization in `file`.
pub fn build(file: &Path, asker: &Span, reader: &mut Reader<'_>) -> Vec<Object> {
    let mut objects = Vec::new();
    add(file, asker, &mut objects, &mut Above::new(), reader);
    objects
}

/// Applies components that a Flux or Argo CD object names.
pub fn add_components(
    fields: &Node,
    folder: &Path,
    objects: &mut Vec<Object>,
    reader: &mut Reader<'_>,
) {
    components(fields, folder, objects, &mut Above::new(), reader);
}

/// A folder's kustomization, or else the manifests in it that are `wanted`.
pub fn folder(
    path: &Path,
    is_recursive: bool,
    wanted: &dyn Fn(&Path) -> bool,
    asker: &Span,
    reader: &mut Reader<'_>,
) -> Vec<Object> {
    let files = &reader.options.files;
    let (mut objects, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = pending.pop().filter(|_| reader.step(1, asker)) {
        if let Some(file) = kustomization_in(&folder, reader.options) {
            objects.extend(build(&file, asker, reader));
            continue;
        }
        // A chart's templates are not manifests yet.
        if files.is_file(&folder.join("Chart.yaml")) {
            continue;
        }
        let mut names = files.names(&folder).unwrap_or_default();
        names.sort();
        for path in names.iter().map(|name| normalize(&folder.join(name))) {
            if is_yaml(&path) && wanted(&path) {
                objects.extend(reader.objects(&path, asker));
            } else if is_recursive && files.is_dir(&path) && !files.is_symlink(&path) {
                pending.push(path);
            }
        }
    }
    objects
}

/// `objects` holds those of its parent if it is a component.
fn add(
    file: &Path,
    asker: &Span,
    objects: &mut Vec<Object>,
    above: &mut Above,
    reader: &mut Reader<'_>,
) {
    if above.iter().any(|outer| outer == file) || above.len() >= limits::OVERLAY_DEPTH {
        return reader.note("this kustomization includes itself, or is nested too deeply", asker);
    }
    let Some(documents) = reader.documents(file, asker) else { return };
    let Some(fields) = documents.first() else { return };
    let folder = parent_of(file);
    above.push(file.to_owned());
    for entry in ["resources", "bases"].iter().flat_map(|key| fields.items_at(key)) {
        let Some(text) = entry.text() else { continue };
        let path = normalize(&folder.join(text));
        if let Some(inner) = kustomization_in(&path, reader.options) {
            let mut own = Vec::new();
            add(&inner, &entry.span, &mut own, above, reader);
            objects.append(&mut own);
        } else if !is_remote(text) {
            objects.extend(reader.objects(&path, &entry.span));
        } else if kubernetes::may_matter(text) {
            reader.note("this remote resource is not downloaded", &entry.span);
        }
    }
    for generator in fields.items_at("configMapGenerator") {
        config_map(generator, folder, objects, reader);
    }
    for chart in fields.items_at("helmCharts") {
        objects.extend(helm_chart(chart, folder, reader));
    }
    components(fields, folder, objects, above, reader);
    above.pop();
    transform::apply(fields, folder, objects, reader);
}

fn is_remote(resource: &str) -> bool {
    resource.contains("://") || resource.starts_with("github.com/") || resource.starts_with("git@")
}

fn components(
    fields: &Node,
    folder: &Path,
    objects: &mut Vec<Object>,
    above: &mut Above,
    reader: &mut Reader<'_>,
) {
    for entry in fields.items_at("components") {
        let path = folder.join(entry.text().unwrap_or_default());
        match kustomization_in(&path, reader.options) {
            Some(file) => add(&file, &entry.span, objects, above, reader),
            None => reader.note("this component is not in the repository", &entry.span),
        }
    }
}

/// Its name gets no hash, so that what refers to it need not be changed.
fn config_map(generator: &Node, folder: &Path, objects: &mut Vec<Object>, reader: &mut Reader<'_>) {
    let Some(name) = generator.get("name") else { return };
    let mut data = values::empty(&generator.span);
    let mut set = |key: &str, text: &str, span: &Span| {
        *values::child(&mut data, key, span) = Node::string(text, span);
    };
    for entry in generator.items_at("envs") {
        let path = normalize(&folder.join(entry.text().unwrap_or_default()));
        let Some(file) = reader.text(&path, &entry.span) else { continue };
        let lines = file.text().lines().filter(|line| !line.starts_with('#'));
        for (key, value) in lines.filter_map(|line| line.split_once('=')) {
            set(key, value, &entry.span);
        }
    }
    for entry in generator.items_at("literals") {
        if let Some((key, value)) = entry.text().and_then(|text| text.split_once('=')) {
            set(key, value.trim_matches(['"', '\'']), &entry.span);
        }
    }
    for entry in generator.items_at("files") {
        let text = entry.text().unwrap_or_default();
        let (key, path) =
            text.split_once('=').unwrap_or((text.rsplit('/').next().unwrap_or(text), text));
        let path = normalize(&folder.join(path));
        // Only values are ever taken from one.
        if is_yaml(&path)
            && let Some(file) = reader.text(&path, &entry.span)
        {
            set(key, file.text(), &Span::whole(&file));
        }
    }
    let mut made = Object::made("v1", "ConfigMap", name);
    let is_namesake = |object: &&mut Object| {
        object.kind() == "ConfigMap" && object.ids().any(|(_, other)| Some(other) == name.text())
    };
    match (generator.text_at("behavior"), objects.iter_mut().find(is_namesake)) {
        (Some("merge"), Some(old)) => patch::merge(old.field(&["data"], &name.span), &data, false),
        (Some("replace"), Some(old)) => old.set(&["data"], data),
        _ => {
            made.set(&["data"], data);
            if let Some(namespace) = generator.get("namespace") {
                made.set(&["metadata", "namespace"], namespace.clone());
            }
            objects.push(made);
        }
    }
}

/// An entry of `helmCharts`, as the Flux release that says the same.
fn helm_chart(entry: &Node, folder: &Path, reader: &mut Reader<'_>) -> Option<Object> {
    let name =
        entry.get("name").filter(|name| name.text().is_some_and(kubernetes::is_known_chart))?;
    let mut release = Object::made("helm.toolkit.fluxcd.io/v2", "HelmRelease", name);
    release.is_chart = true;
    release.set(&["spec", "releaseName"], Node::string("release-name", &name.span));
    for (key, path) in [
        ("name", &["spec", "chart", "spec", "chart"][..]),
        ("version", &["spec", "chart", "spec", "version"]),
        ("releaseName", &["spec", "releaseName"]),
        ("namespace", &["metadata", "namespace"]),
    ] {
        entry.get(key).into_iter().for_each(|value| release.set(path, value.clone()));
    }
    let mut merged = values::empty(&entry.span);
    for key in ["valuesFile", "valuesInline", "additionalValuesFiles"] {
        for given in entry.items_at(key) {
            let Some(path) = given.text() else {
                values::merge(&mut merged, given);
                continue;
            };
            match reader.documents(&normalize(&folder.join(path)), &given.span) {
                Some(documents) => documents.iter().for_each(|top| values::merge(&mut merged, top)),
                None => release.set(&["spec", "valuesFrom"], given.clone()),
            }
        }
    }
    release.set(&["spec", "values"], merged);
    Some(release)
}
