//! The ConfigMaps and sources that Flux's objects refer to by name, wherever they are defined.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::object::Object;
use crate::iam::policy::{Truth, same_text};
use crate::text::hole;

pub const FLUX_KUSTOMIZATION: (&str, &str) = ("kustomize.toolkit.fluxcd.io", "Kustomization");

#[derive(Default)]
pub struct Shared {
    /// Each after the folder of the build or the Terraform root that has it.
    objects: Vec<(PathBuf, Object)>,
    /// The names of the Flux Kustomizations in each such folder.
    kustomizations: HashMap<PathBuf, HashSet<String>>,
}

impl Shared {
    pub fn add(&mut self, home: &Path, object: &Object) {
        if matches!(object.kind(), "ConfigMap" | "OCIRepository" | "HelmChart") {
            self.objects.push((home.to_owned(), object.clone()));
        } else if (object.group_and_version().0, object.kind()) == FLUX_KUSTOMIZATION {
            self.kustomizations
                .entry(home.to_owned())
                .or_default()
                .insert(object.name().to_owned());
        }
    }

    /// The one that is nearest to `home`, unless others as near differ from it.
    pub fn find(
        &self,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
        home: &Path,
    ) -> Option<&Object> {
        let may_be = |one: &str, other: &str| same_text(one, other) != Truth::No;
        let mut found = Vec::new();
        for (place, object) in &self.objects {
            if object.kind() == kind
                && hole::whole(object.name()).is_none()
                && may_be(object.name(), name)
                && object.namespace().zip(namespace).is_none_or(|(one, other)| may_be(one, other))
                && !self.are_two_clusters(place, home)
            {
                let shared = place.iter().zip(home).take_while(|(one, other)| one == other);
                found.push(((object.name() == name, place == home, shared.count()), object));
            }
        }
        let (best, first) = *found.iter().max_by_key(|(rank, _)| *rank)?;
        let content = |object: &Object| {
            ["data", "spec"].map(|key| object.node.get(key).map(|node| node.to_json()))
        };
        let mut rivals = found.iter().filter(|(rank, _)| *rank == best);
        rivals.all(|(_, other)| content(other) == content(first)).then_some(first)
    }

    /// One cluster cannot hold two Kustomizations of one name.
    fn are_two_clusters(&self, one: &Path, other: &Path) -> bool {
        let both = self.kustomizations.get(one).zip(self.kustomizations.get(other));
        one != other && both.is_some_and(|(ours, theirs)| !ours.is_disjoint(theirs))
    }
}
