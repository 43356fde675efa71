//! Puts what Kustomize, Flux and Argo CD build in the place of the manifests that they build it from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::loaded::Unit;
use super::source::{Input, Source};
use crate::input::files::confine::parent_of;
use crate::input::gitops::{self, Build};
use crate::input::inventory::{Cluster, Inventory};
use crate::input::{Options, kubernetes, placeholder};
use crate::text::hole;

/// The builds that say something, and the canonical paths of the files that any build has taken.
/// A hook names only the files that changed, so there each stands for the kustomization beside it.
pub fn find(
    files: &[Input],
    roots: &[Unit],
    options: &Options,
    is_hook: bool,
) -> (Vec<Input>, HashSet<PathBuf>) {
    let named = files.iter().filter(|input| input.named).map(|input| input.source.path());
    let mut named: HashSet<_> = named.map(Path::to_owned).collect();
    let mut beside = Vec::new();
    if is_hook {
        beside.extend(
            named.iter().filter_map(|path| gitops::kustomization_in(parent_of(path), options)),
        );
        beside.sort();
        named.extend(beside.iter().cloned());
    }
    let paths = files.iter().map(|input| input.source.path());
    let paths: Vec<_> = paths.chain(beside.iter().map(PathBuf::as_path)).collect();
    let mut config_maps = Vec::new();
    for root in roots {
        let made = root.contents.inventory.cluster.config_maps.iter();
        config_maps.extend(made.map(|node| (root.input.source.path(), node)));
    }
    let (builds, taken) = gitops::builds(&paths, &config_maps, options);

    let mut clusters: HashMap<String, HashSet<String>> = HashMap::new();
    let mut telling = Vec::new();
    for build in builds {
        let cluster = read(&build, options).cluster;
        let name =
            cluster.name.as_ref().map(|name| name.value.clone()).filter(|name| !hole::any_in(name));
        clusters.entry(build.scope.clone()).or_default().extend(name.clone());
        if says_something(&cluster) {
            telling.push((build, name));
        }
    }
    let mut inputs = Vec::new();
    for (mut build, name) in telling {
        // One folder may hold the applications of several clusters.
        if let Some(name) = name
            && clusters.get(&build.scope).is_some_and(|names| names.len() > 1)
        {
            build.scope = Path::new(&build.scope).join(format!("[{name}]")).display().to_string();
        }
        let named = named.contains(&build.start);
        inputs.push(Input { source: Source::Build(Arc::new(build)), named });
    }
    (inputs, taken)
}

fn says_something(cluster: &Cluster) -> bool {
    !(cluster.workloads.is_empty()
        && cluster.service_accounts.is_empty()
        && cluster.addons.is_empty()
        && cluster.access.is_empty())
}

pub fn read(build: &Build, options: &Options) -> Inventory {
    let mut inventory = Inventory { scope: build.scope.clone(), ..Inventory::default() };
    // What Terraform has put into a ConfigMap has that root's holes, which may have values by now.
    let value = |open: hole::Hole<'_>| match open.text {
        text if text == hole::account() => Some(options.account()),
        text if text == hole::region() => Some(options.region()),
        _ => Some(options.hole(open.kind, &open.name())),
    };
    let mut names = HashSet::new();
    for object in build.objects.iter().filter(|object| kubernetes::is_manifest(object)) {
        let mut object = object.clone();
        object.edit_strings(&mut |text| *text = hole::fill(text, value).into_owned());
        placeholder::fill_tree(&mut object, options);
        let before = inventory.cluster.workloads.len();
        kubernetes::manifest(&object, &mut inventory);
        if inventory.cluster.workloads.len() > before
            || object.text_at("kind") == Some("ServiceAccount")
        {
            object.each_string(&mut |_, span| _ = names.insert(span.file().name().to_owned()));
        }
    }
    // A large tree has many files and gaps that bear on no workload.
    let used = build.files.iter().filter(|file| names.contains(file.name()));
    inventory.files.extend(used.cloned());
    if !inventory.cluster.workloads.is_empty() {
        inventory.unresolved.extend(build.unresolved.iter().cloned());
    }
    inventory
}

/// Takes from a file that a build has read what the build says in its place.
pub fn withdraw(path: &Path, taken: &HashSet<PathBuf>, options: &Options, read: &mut Inventory) {
    // A file that is a scope of its own is no manifest.
    if !taken.is_empty()
        && Path::new(&read.scope) == parent_of(path)
        && options.files.canonical(path).is_some_and(|real| taken.contains(&real))
    {
        (read.cluster, read.runtime) = (Cluster::default(), Default::default());
        read.assumptions.clear();
    }
}
