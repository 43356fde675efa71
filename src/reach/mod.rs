//! Who can reach what: the principals of a project, and the paths between them.
//!
//! A [`Graph`] holds a node for each principal. What the cluster's configuration allows is linked
//! when the graph is built. What IAM allows is found during a search, which runs backwards from the
//! goal: an index names the few principals that could take an edge, and the evaluator decides.

mod answer;
mod ask;
mod build;
mod choose;
mod cluster;
mod compare;
mod directory;
pub mod edges;
mod edits;
mod elevate;
mod goal;
mod graph;
mod index;
mod links;
mod marks;
mod names;
mod node;
mod organization;
mod place;
mod resources;
mod retag;
mod search;
mod trust;
mod ways;

pub use answer::{Answer, Hop, Party, Principal};
pub use compare::{Counterparts, NewPath, NewPaths, new_paths};
pub use goal::{ANY_ACTION, Goal, TELLING};
pub use graph::Graph;
pub use node::PrincipalKind;
