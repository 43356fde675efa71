//! Workload files and their settings → requests; one API call → its checks.

mod call;
mod check;
mod format;
mod history;
mod infer;
mod plan;
mod recognise;
mod scope;
mod select;
mod setting;
mod spanned;
mod validate;
mod version;
mod when;

pub use call::Call;
pub use check::{Bounds, Check, Effect, Place, Purpose, Tags};
pub use format::{Change, Operation, RunsAs, Symptom, Workload};
pub use history::TagHistory;
pub use infer::{Inferred, passed_roles};
pub use plan::{Deployment, Plan};
pub use select::{Selection, built_in, built_in_names, built_ins, select};
pub use setting::{Setting, SettingKind};
pub use version::Version;
