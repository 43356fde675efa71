//! The tests that run the real binary. They are one program, so that they are linked once.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod agreement;
mod architecture;
mod check_config;
mod check_formats;
mod check_rules;
mod check_workloads;
mod common;
mod compatibility;
mod coverage;
mod credentials;
mod damaged;
mod denies;
mod deployments;
mod diff;
mod diff_base;
mod diff_properties;
mod docs;
mod explain_cases;
mod explain_evidence;
mod explain_reading;
mod fetch;
mod fix;
mod fix_restores;
mod generate;
mod gitops;
mod library;
mod limits;
mod load_formats;
mod load_scopes;
mod module_calls;
mod policy_holders;
mod registry;
mod releases;
mod requests;
mod roles;
mod simulate;
mod terminal;
mod terraform_export;
mod terraform_source;
mod terragrunt;
mod variable_files;
mod wiring;
mod workloads;
mod workloads_corpus;
