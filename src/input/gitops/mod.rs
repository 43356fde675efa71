//! Manifests as they reach a cluster: built by Kustomize, and delivered by Flux or Argo CD.
//!
//! A build starts at each kustomization, and each file of Flux's or Argo CD's objects, that no
//! other build reaches. Its objects keep the spans of the files that their values come from.

mod argo;
mod flux;
mod kustomize;
mod object;
mod patch;
mod reader;
mod shared;
mod target;
mod transform;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Options;
use super::files::confine::parent_of;
use super::inventory::Unresolved;
use crate::text::{Node, SourceFile, Span, parallel};
use argo::Delivery;
use object::Object;
pub use reader::kustomization_in;
use reader::{Parsed, Reader, Trace, is_kustomization, is_yaml};
use shared::{FLUX_KUSTOMIZATION, Shared};

const FLUX: &str = "toolkit.fluxcd.io";
const ARGO: &str = "argoproj.io";

/// Objects that go to one cluster together.
#[derive(Clone, Debug)]
pub struct Build {
    /// The file that it starts at.
    pub start: PathBuf,
    pub scope: String,
    pub objects: Vec<Node>,
    pub files: Arc<[Arc<SourceFile>]>,
    pub unresolved: Arc<[Unresolved]>,
}

/// What one start leads to.
struct Tree {
    start: Arc<SourceFile>,
    /// Each of Argo CD's deliveries is a group of its own, since it may go to another cluster.
    groups: Vec<(PathBuf, Vec<Object>)>,
    trace: Trace,
}

/// The builds among `paths`, and the canonical paths of the files that they take the place of.
/// `config_maps` are those that Terraform creates, each after the folder of its root.
pub fn builds(
    paths: &[&Path],
    config_maps: &[(&Path, &Node)],
    options: &Options,
) -> (Vec<Build>, HashSet<PathBuf>) {
    let paths: Vec<_> =
        paths.iter().filter(|path| is_yaml(path) || is_kustomization(path)).collect();
    let read = parallel::map(&paths, 64, |path| {
        let file = options.files.read(path).ok()?;
        let has = |mark| file.text().contains(mark);
        let is_start = is_kustomization(path) || has(FLUX) || has(ARGO);
        (is_start || has("ConfigMap")).then_some((is_start, file))
    });
    let (starts, others): (Vec<_>, Vec<_>) =
        read.into_iter().flatten().partition(|(is_start, _)| *is_start);
    let starts: Vec<_> = starts.into_iter().map(|(_, file)| file).collect();
    let (mut parsed, mut shared) = (Parsed::new(), Shared::default());
    let mut trees = grow_all(&starts, &shared, options, &mut parsed);

    // Flux's objects name others that may be anywhere, so a first round has to find those.
    if starts.iter().any(|file| file.text().contains(FLUX)) {
        let reached = reached_by(&trees);
        let loose =
            others.iter().map(|(_, file)| file).filter(|file| !is_in(file, &reached, options));
        let loose: Vec<_> = loose.map(|file| grow(file, &shared, options, &mut parsed)).collect();
        for (home, objects) in trees.iter().chain(&loose).flat_map(|tree| &tree.groups) {
            objects.iter().for_each(|object| shared.add(home, object));
        }
        for (home, node) in config_maps {
            shared.add(home, &Object::new(Node::clone(node)));
        }
        trees = grow_all(&starts, &shared, options, &mut parsed);
    }
    let reached = reached_by(&trees);
    (finish(trees, &shared), reached)
}

fn reached_by(trees: &[Tree]) -> HashSet<PathBuf> {
    trees.iter().flat_map(|tree| &tree.trace.reached).cloned().collect()
}

fn is_in(file: &SourceFile, reached: &HashSet<PathBuf>, options: &Options) -> bool {
    file.path()
        .and_then(|path| options.files.canonical(path))
        .is_some_and(|real| reached.contains(&real))
}

/// The trees whose starts no other tree reaches.
fn grow_all(
    starts: &[Arc<SourceFile>],
    shared: &Shared,
    options: &Options,
    parsed: &mut Parsed,
) -> Vec<Tree> {
    let (mut trees, mut reached) = (Vec::<(PathBuf, Tree)>::new(), HashSet::new());
    for start in starts {
        let Some(real) = start.path().and_then(|path| options.files.canonical(path)) else {
            continue;
        };
        if reached.contains(&real) {
            continue;
        }
        let tree = grow(start, shared, options, parsed);
        trees.retain(|(earlier, _)| !tree.trace.reached.contains(earlier));
        reached.extend(tree.trace.reached.iter().cloned());
        trees.push((real, tree));
    }
    trees.into_iter().map(|(_, tree)| tree).collect()
}

fn grow(start: &Arc<SourceFile>, shared: &Shared, options: &Options, parsed: &mut Parsed) -> Tree {
    let (path, span) = (start.path().unwrap_or(Path::new("")), Span::new(start, 0..0));
    let mut reader = Reader::new(path, options, parsed);
    let first = if is_kustomization(path) {
        kustomize::build(path, &span, &mut reader)
    } else {
        reader.objects(path, &span)
    };
    let mut groups = vec![(parent_of(path).to_owned(), Vec::new())];
    let mut pending: VecDeque<_> = first.into_iter().map(|object| (0, object)).collect();
    let mut seen = HashSet::new();
    while let Some((group, object)) = pending.pop_front() {
        let is_argo = object.is(ARGO, "Application") || object.is(ARGO, "ApplicationSet");
        let is_flux = (object.group_and_version().0, object.kind()) == FLUX_KUSTOMIZATION;
        // Flux and Argo CD usually apply the folder that holds their own object.
        let owner = if is_argo { 0 } else { group };
        if !seen.insert((owner, object.node.span.clone(), object.node.to_json().to_string())) {
            continue;
        }
        if is_argo {
            for delivery in argo::deliveries(&object, &mut reader) {
                let (home, mut finished) = (delivery.home(), Vec::new());
                match delivery {
                    Delivery::Chart(application) => finished.push(application),
                    Delivery::Folder(_, objects) => {
                        pending.extend(objects.into_iter().map(|object| (groups.len(), object)));
                    }
                }
                groups.push((home, finished));
            }
            continue;
        }
        let (home, objects) = &mut groups[group];
        if is_flux {
            let applied = flux::applied_by(&object, home, shared, &mut reader);
            pending.extend(applied.into_iter().map(|object| (group, object)));
        }
        objects.push(object);
    }
    Tree { start: Arc::clone(start), groups, trace: reader.trace }
}

fn finish(mut trees: Vec<Tree>, shared: &Shared) -> Vec<Build> {
    let mut used_sources = HashSet::new();
    for (home, objects) in trees.iter_mut().flat_map(|tree| &mut tree.groups) {
        for release in objects.iter_mut().filter(|object| object.kind() == "HelmRelease") {
            used_sources.extend(flux::complete_release(release, home, shared));
        }
    }
    let mut builds = Vec::new();
    for Tree { start, groups, trace } in trees {
        let (files, unresolved) = (Arc::from(trace.files), Arc::from(trace.unresolved));
        for (home, objects) in groups {
            let nodes = objects.into_iter().map(|object| object.node);
            builds.push(Build {
                start: start.path().unwrap_or(&home).to_owned(),
                scope: home.display().to_string(),
                objects: nodes.filter(|node| !used_sources.contains(&node.span)).collect(),
                files: Arc::clone(&files),
                unresolved: Arc::clone(&unresolved),
            });
        }
    }
    builds
}
