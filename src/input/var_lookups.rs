//! The names that the readers looked for among the `--var`s, so that a mistyped one can be told.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::text::words;

/// Its clones share one set.
#[derive(Clone, Default)]
pub struct VarLookups(Arc<Mutex<BTreeSet<String>>>);

impl PartialEq for VarLookups {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl VarLookups {
    pub fn add(&self, name: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
    }

    /// Each of `given` that nothing asked for, with the name that was likely meant. One that is
    /// like no other is no fault: Terraform is evaluated only as far as IAM depends on it.
    pub fn misspelt<'a>(&self, given: &[&'a str]) -> Vec<(&'a str, String)> {
        let asked = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let unset = || asked.iter().map(String::as_str).filter(|name| !given.contains(name));
        let meant = |name: &str| {
            let bare = name.strip_prefix("var.").or(name.strip_prefix("TF_VAR_"));
            words::closest(name, unset()).or_else(|| words::closest(bare?, unset()))
        };
        let unused = given.iter().filter(|name| !asked.contains(**name));
        unused.filter_map(|&name| Some((name, meant(name)?.to_owned()))).collect()
    }
}
