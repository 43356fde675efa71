//! The files in `workloads/`, as `build.rs` lists them. Each is unpacked when it is first needed.

use std::sync::{Arc, OnceLock};

use super::{Addon, Workload};
use crate::text::{Error, stored, words};

/// What can be asked of a built-in workload without unpacking it. Actions are in lower case.
pub struct BuiltIn {
    pub name: &'static str,
    pub core_actions: &'static [&'static str],
    launch_action: Option<&'static str>,
    pub charts: &'static [&'static str],
    pub values_marks: &'static [&'static str],
    pub images: &'static [&'static str],
    /// Those of its objects, as `GROUP/Kind`.
    pub kinds: &'static [&'static str],
    object_marks: &'static [&'static str],
    pub addon: Option<&'static str>,
    is_node: bool,
    pub is_cluster: bool,
    /// Only a link, or one of `names`, shows a role to be its own.
    pub needs_name: bool,
    pub names: &'static [&'static str],
    packed: &'static [u8],
}

const INDEX: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

static UNPACKED: [OnceLock<Result<Arc<Workload>, Error>>; INDEX.len()] =
    [const { OnceLock::new() }; INDEX.len()];

pub fn built_in_names() -> Vec<&'static str> {
    INDEX.iter().map(|entry| entry.name).collect()
}

pub fn built_in(name: &str) -> Result<Arc<Workload>, Error> {
    let Some((entry, unpacked)) = INDEX.iter().zip(&UNPACKED).find(|(entry, _)| entry.name == name)
    else {
        let help = words::did_you_mean(name, built_in_names()).unwrap_or_else(|| {
            format!("use {}, or a `.toml` file", words::quoted(built_in_names(), "or"))
        });
        return Err(Error::usage(format!("there is no workload `{name}`")).with_help(help));
    };
    // The tests read these files as a user's own, so start-up need not validate them.
    let invalid =
        |error| Error::new(stored::CODE, format!("the workload `{name}` is invalid: {error}"));
    unpacked
        .get_or_init(|| rmp_serde::from_slice(entry.packed).map(Arc::new).map_err(invalid))
        .clone()
}

/// Unpacks only those that are wanted.
pub fn built_ins_where(
    is_wanted: impl Fn(&BuiltIn) -> bool,
) -> impl Iterator<Item = Arc<Workload>> {
    INDEX.iter().filter(move |entry| is_wanted(entry)).filter_map(|entry| built_in(entry.name).ok())
}

/// The names of the built-in workloads' charts, images and objects.
pub fn marks() -> impl Iterator<Item = &'static str> {
    INDEX
        .iter()
        .flat_map(|entry| [entry.charts, entry.images, entry.object_marks])
        .flatten()
        .copied()
}

pub fn built_ins() -> Vec<Arc<Workload>> {
    built_ins_where(|_| true).collect()
}

/// The actions with which built-in workloads launch nodes, in lower case.
pub fn launch_actions() -> impl Iterator<Item = &'static str> {
    INDEX.iter().filter_map(|entry| entry.launch_action)
}

/// Whether `name` is a built-in workload that launches nodes.
pub fn launches_nodes(name: &str) -> bool {
    INDEX.iter().any(|entry| entry.name == name && entry.launch_action.is_some())
}

/// The built-in workload that stands for a node itself.
pub fn node() -> Option<Arc<Workload>> {
    built_ins_where(|entry| entry.is_node).next()
}

/// The EKS add-on of this name.
pub fn addon(name: &str) -> Option<Addon> {
    built_ins_where(|entry| entry.addon == Some(name)).next()?.addon.clone()
}
