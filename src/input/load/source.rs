//! What is read as one: a Terraform root, a Terragrunt unit, a file or an overlay.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::input::gitops::Build;
use crate::input::terraform::terragrunt;

#[derive(Clone, Debug)]
pub enum Source {
    /// A Terraform root, and which of its environments if it has any.
    Root(PathBuf, Option<Variant>),
    Terragrunt(terragrunt::Unit),
    /// One environment of a CloudFormation template.
    Template(PathBuf, Variant),
    File(PathBuf),
    /// Manifests as Kustomize, Flux or Argo CD puts them together.
    Build(Arc<Build>),
}

/// One environment of a root or template.
#[derive(Clone, Debug)]
pub struct Variant {
    pub scope: String,
    /// Its tfvars or parameter file. Without one, it has the defaults.
    pub file: Option<PathBuf>,
}

impl Source {
    pub fn path(&self) -> &Path {
        match self {
            Self::Root(path, _) | Self::Template(path, _) | Self::File(path) => path,
            Self::Terragrunt(unit) => &unit.folder,
            Self::Build(build) => &build.start,
        }
    }

    pub fn variant(&self) -> Option<&Variant> {
        match self {
            Self::Root(_, variant) => variant.as_ref(),
            Self::Template(_, variant) => Some(variant),
            Self::Terragrunt(_) | Self::File(_) | Self::Build(_) => None,
        }
    }
}

impl Variant {
    pub fn of_file(file: &Path) -> Self {
        Self { scope: file.display().to_string(), file: Some(file.to_owned()) }
    }
}

#[derive(Clone, Debug)]
pub struct Input {
    pub source: Source,
    /// The user named it, rather than a folder that holds it.
    pub named: bool,
}
