//! Workload files and their settings → requests; one API call → its checks.

mod built_in;
mod call;
mod check;
mod constraint;
mod format;
mod history;
mod infer;
mod install;
mod plan;
mod recognise;
mod scope;
mod select;
mod setting;
mod spanned;
mod validate;
mod version;
mod when;

pub use built_in::{
    addon, built_in, built_in_names, built_ins, built_ins_where, launch_actions, launches_nodes,
};
pub use call::Call;
pub use check::{Bounds, Check, Effect, Place, Purpose, Tags};
pub use constraint::{Constraint, Syntax};
pub use format::{Change, Operation, RunsAs, Symptom, Workload};
pub use history::TagHistory;
pub use infer::{Inferred, passed_roles};
pub use install::{Addon, CLUSTER, Chart};
pub use plan::{Deployment, Plan};
pub use select::{Selection, select};
pub use setting::{Setting, SettingKind};
pub use version::Version;
