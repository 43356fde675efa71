//! What a kustomization does to the objects that it has gathered.

use std::path::Path;

use super::object::Object;
use super::reader::Reader;
use super::{patch, target};
use crate::input::files::normalize;
use crate::input::kubernetes::name_and_tag;
use crate::input::kubernetes::values::{self, child};
use crate::text::{Gap, Node, Value, limits};

const POD: [&str; 3] = ["spec", "template", "spec"];

/// In Kustomize's order. Flux and Argo CD give some of these fields in their own objects.
pub fn apply(fields: &Node, folder: &Path, objects: &mut Vec<Object>, reader: &mut Reader<'_>) {
    for entry in ["patchesStrategicMerge", "patches"].iter().flat_map(|key| fields.items_at(key)) {
        apply_patches(entry, folder, objects, reader);
    }
    if let Some(namespace) = fields.get("namespace") {
        objects.iter_mut().for_each(|object| object.rename("namespace", namespace.clone()));
    }
    add_to_names(fields, objects);
    let pairs = fields.items_at("labels").iter().filter_map(|labels| labels.get("pairs"));
    let labels = pairs.chain(fields.get("commonLabels")).map(|map| ("labels", map));
    for (field, map) in
        labels.chain(fields.get("commonAnnotations").map(|map| ("annotations", map)))
    {
        for object in objects.iter_mut() {
            patch::merge(object.field(&["metadata", field], &map.span), map, false);
        }
    }
    for entry in fields.items_at("patchesJson6902") {
        apply_patches(entry, folder, objects, reader);
    }
    for image in fields.items_at("images") {
        objects.iter_mut().for_each(|object| replace_image(object, image));
    }
    for entry in fields.items_at("replacements") {
        for document in documents(entry, folder, reader) {
            document.items().iter().for_each(|replacement| replace(replacement, objects));
        }
    }
    for key in ["transformers", "generators", "vars"] {
        if let Some(first) = fields.items_at(key).first() {
            reader.note(format!("the kustomization's `{key}` are not applied"), &first.span);
        }
    }
}

/// What an entry holds, or what is in the file that it names.
fn documents(entry: &Node, folder: &Path, reader: &mut Reader<'_>) -> Vec<Node> {
    let named = entry.get("path").unwrap_or(entry);
    match named.text().filter(|text| !text.contains(['\n', '{'])) {
        Some(path) => {
            let documents = reader.documents(&normalize(&folder.join(path)), &named.span);
            documents.map(|all| all.to_vec()).unwrap_or_default()
        }
        None => values::documents(entry.get("patch").unwrap_or(entry)),
    }
}

fn apply_patches(entry: &Node, folder: &Path, objects: &mut Vec<Object>, reader: &mut Reader<'_>) {
    let mut has_chart = false;
    for chart in objects.iter_mut().filter(|object| object.is_chart) {
        // The patch may be for anything that the chart renders.
        chart.set(&["spec", "postRenderers"], entry.clone());
        has_chart = true;
    }
    for document in documents(entry, folder, reader) {
        if let Value::Unknown(gap) = &document.value {
            reader.note(gap.reason.clone(), &gap.span);
            continue;
        }
        let patch = Object::new(document);
        let is_for = |object: &Object| match entry.get("target") {
            _ if object.is_chart => false,
            Some(target) => target::selects(target, object),
            None => target::names(&patch, object),
        };
        if patch::deletes(&patch.node) {
            objects.retain(|object| !is_for(object));
        } else if has_chart && patch.kind() == "ServiceAccount" && !objects.iter().any(is_for) {
            objects.push(patch.clone());
        } else {
            for object in objects.iter_mut().filter(|object| is_for(object)) {
                apply_patch(&patch.node, object, reader);
            }
        }
    }
}

fn apply_patch(change: &Node, object: &mut Object, reader: &mut Reader<'_>) {
    if let Value::List(operations) = &change.value {
        for operation in operations {
            if patch::operate(&mut object.node, operation).is_none() {
                let (kind, name) = (object.kind(), object.name());
                reader
                    .note(format!("this patch does not fit the {kind} `{name}`"), &operation.span);
            }
        }
    } else if !change.entries().is_empty() {
        let mut change = change.clone();
        for path in
            [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]]
        {
            patch::remove(&mut change, path);
        }
        let is_built_in = object.group_and_version().0 == "apps";
        patch::merge(&mut object.node, &change, is_built_in);
    }
}

/// Kustomize follows a new name into a pod's `serviceAccountName`, but into no custom resource.
fn add_to_names(fields: &Node, objects: &mut [Object]) {
    if fields.get("namePrefix").or(fields.get("nameSuffix")).is_none() {
        return;
    }
    let [prefix, suffix] =
        ["namePrefix", "nameSuffix"].map(|key| fields.text_at(key).unwrap_or(""));
    let longer = |name: &Node| {
        Node::string(format!("{prefix}{}{suffix}", name.text().unwrap_or_default()), &name.span)
    };
    let accounts = objects.iter().filter(|object| object.kind() == "ServiceAccount");
    let accounts: Vec<_> = accounts.map(|account| account.name().to_owned()).collect();
    for object in objects {
        if let Some(name) = object.node.dig(&["metadata", "name"]).map(longer) {
            object.rename("name", name);
        }
        let pod = patch::find(&mut object.node, &POD);
        if let Some(account) = pod.and_then(|pod| patch::find(pod, &["serviceAccountName"]))
            && accounts.iter().any(|name| account.text() == Some(name))
        {
            *account = longer(account);
        }
    }
}

fn replace_image(object: &mut Object, rule: &Node) {
    let pod = patch::find(&mut object.node, &POD);
    let containers = pod.and_then(|pod| patch::find(pod, &["containers"]));
    let Some(Node { value: Value::List(containers), .. }) = containers else { return };
    for image in containers.iter_mut().filter_map(|container| patch::find(container, &["image"])) {
        let old = image.text().unwrap_or_default();
        let (name, _) = name_and_tag(old);
        if rule.text_at("name") != Some(name) {
            continue;
        }
        let tag = rule.text_at("newTag").map(|tag| format!(":{tag}")).unwrap_or_default();
        let digest = rule.text_at("digest").map(|digest| format!("@{digest}")).unwrap_or_default();
        let given = tag + &digest;
        let ending = if given.is_empty() { old.strip_prefix(name).unwrap_or("") } else { &given };
        let new = format!("{}{ending}", rule.text_at("newName").unwrap_or(name));
        *image = Node::string(new, &rule.get("newTag").unwrap_or(rule).span);
    }
}

/// Copies one field to others. A source that is not there leaves them unknown.
fn replace(replacement: &Node, objects: &mut [Object]) {
    let Some(source) = replacement.get("source") else { return };
    let path = steps(source.text_at("fieldPath").unwrap_or("metadata.name"));
    let holder = objects.iter_mut().find(|object| target::selects(source, object));
    let found = holder.and_then(|object| patch::find(&mut object.node, &path));
    let value = found.and_then(|node| match delimiter_and_index(source) {
        Some((delimiter, index)) => {
            Some(Node::string(node.text()?.split(delimiter).nth(index)?, &node.span))
        }
        None => Some(Node::string(node.text()?, &node.span)),
    });
    let unknown = || Node::unknown(Gap::new("this replacement is not worked out", &source.span));
    let value = value.unwrap_or_else(unknown);
    for destination in replacement.items_at("targets") {
        let Some(select) = destination.get("select") else { continue };
        let rejects = destination.items_at("reject");
        for object in objects.iter_mut().filter(|object| target::selects(select, object)) {
            if rejects.iter().any(|reject| target::selects(reject, object)) {
                continue;
            }
            for path in destination.items_at("fieldPaths").iter().filter_map(Node::text) {
                let Some(field) = field_at(&mut object.node, &steps(path), destination) else {
                    continue;
                };
                *field = match delimiter_and_index(destination) {
                    Some(part) => with_part(field, part, &value).unwrap_or_else(unknown),
                    None => value.clone(),
                };
            }
        }
    }
}

fn field_at<'a>(mut node: &'a mut Node, path: &[String], target: &Node) -> Option<&'a mut Node> {
    let creates = target.dig(&["options", "create"]).and_then(Node::text) == Some("true");
    for step in path {
        node = if creates && !matches!(node.value, Value::List(_)) {
            child(node, step, &target.span)
        } else {
            patch::find(node, &[step])?
        };
    }
    Some(node)
}

fn delimiter_and_index(end: &Node) -> Option<(&str, usize)> {
    let options = end.get("options")?;
    // A negative index adds a part in front, which is left unknown like any other that is not there.
    let index = options.text_at("index").unwrap_or("0").parse().unwrap_or(usize::MAX);
    Some((options.text_at("delimiter")?, index))
}

fn with_part(field: &Node, (delimiter, index): (&str, usize), value: &Node) -> Option<Node> {
    let mut parts: Vec<_> = field.text()?.split(delimiter).collect();
    *parts.get_mut(index)? = value.text()?;
    let text = parts.join(delimiter);
    (text.len() <= limits::SUBSTITUTED_BYTES).then(|| Node::string(text, &value.span))
}

/// `a.[b.c/d].[name=e].0`
fn steps(path: &str) -> Vec<String> {
    let mut is_bracketed = false;
    let steps = path.split(|character| {
        is_bracketed = character == '[' || (is_bracketed && character != ']');
        character == '.' && !is_bracketed
    });
    let steps = steps.take(limits::NESTING);
    steps.map(|step| step.trim_matches(['[', ']']).to_owned()).collect()
}
