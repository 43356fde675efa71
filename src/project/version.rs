//! Which versions of a workload are installed, and what shows it.

use super::Subject;
use crate::text::{Flag, Remarks, words};
use crate::workload::{Selection, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// A flag or the configuration names it, or the workload has no versions.
    Given,
    /// The inputs install it.
    Stated,
    /// Nothing shows it, so the newest stands in.
    Open,
}

#[derive(Clone)]
pub struct Versions {
    /// `None` for a workload without versions.
    pub each: Vec<Option<Version>>,
    pub evidence: Evidence,
    /// For an open version, the one that brought the newest feature in the policies.
    pub written_for: Option<Version>,
    pub remarks: Remarks,
}

impl Versions {
    /// Those named, else those that the inputs install, else the newest.
    pub fn of(subject: &Subject<'_>, selection: &Selection) -> Self {
        let Selection { workload, versions, notes } = selection;
        let mut remarks = Remarks { notes: notes.clone(), ..Remarks::default() };
        let (Some(newest), []) = (workload.newest(), versions.as_slice()) else {
            let mut each: Vec<_> = versions.iter().copied().map(Some).collect();
            each.extend(versions.is_empty().then_some(None));
            return Self { each, evidence: Evidence::Given, written_for: None, remarks };
        };
        let stated = subject.facts(workload).filter_map(|facts| facts.version.as_ref());
        let mut installed: Vec<_> = stated
            .filter_map(|text| {
                Some((workload.release(&text.value, &mut remarks.notes).ok()?, &text.span))
            })
            .collect();
        installed.sort_by_key(|(version, _)| *version);
        installed.dedup_by_key(|(version, _)| *version);
        let claim = match installed.as_slice() {
            [] => format!("the version is {newest}, the newest known"),
            [(version, span)] => format!("the version is {version}, as installed at {span}"),
            several => {
                let each = several.iter().map(|(version, span)| format!("{version} at {span}"));
                format!(
                    "every version that the inputs install is tried: {}",
                    words::join(each, "and")
                )
            }
        };
        remarks.assume(Flag::Version(workload.name.clone()).overrides(claim));
        if installed.is_empty() {
            let written_for = workload.newest_feature(&subject.documents());
            return Self {
                each: vec![Some(newest)],
                evidence: Evidence::Open,
                written_for,
                remarks,
            };
        }
        let each = installed.into_iter().map(|(version, _)| Some(version)).collect();
        Self { each, evidence: Evidence::Stated, written_for: None, remarks }
    }

    /// One version, with nothing to disclose about it.
    pub fn only(version: Version) -> Self {
        let each = vec![Some(version)];
        Self { each, evidence: Evidence::Given, written_for: None, remarks: Remarks::default() }
    }
}
