//! Output formats, over plain result data.

pub mod assumptions;
pub mod batch;
pub mod changes;
pub mod diagnosis;
pub mod fetch;
pub mod findings;
pub mod fix;
pub mod inventory;
pub mod json;
pub mod markdown;
pub mod paths;
pub mod rules;
pub mod simulation;
pub mod snippet;
pub mod workloads;
