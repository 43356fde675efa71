//! One workload in one cluster: its version, its service account and its role.

use std::sync::Arc;

use super::binding::ServiceAccountLink;
use super::node_fallback::fallback_roles;
use super::version::{Evidence, Versions};
use super::{Session, Setup, Subject};
use crate::text::{Errors, Remarks};
use crate::workload::{Selection, Version, Workload};

pub struct Installation<'a> {
    pub workload: Arc<Workload>,
    /// The role that is meant for it.
    pub subject: Subject<'a>,
    pub setup: Setup,
    pub versions: Versions,
    pub link: ServiceAccountLink,
    /// The node roles that it gets instead, because nothing gives it its own.
    fallbacks: Vec<Subject<'a>>,
    /// What it takes to get that role.
    pub remarks: Remarks,
    /// The role's trust policy is meant for this workload.
    pub judges_trust: bool,
}

impl<'a> Installation<'a> {
    pub fn new(subject: Subject<'a>, setup: Setup, selection: &Selection) -> Self {
        let workload = Arc::clone(&selection.workload);
        let versions = Versions::of(&subject, selection);
        let link = ServiceAccountLink::of(&subject, &setup, Some(&workload));
        let mut remarks = Remarks::default();
        let fallbacks = fallback_roles(&subject, &setup, &workload, &link, &mut remarks);
        let fallbacks = fallbacks.into_iter().map(|role| subject.as_role(role)).collect();
        Self { workload, subject, setup, versions, link, fallbacks, remarks, judges_trust: true }
    }

    /// For an open version, the one that the policies seem written for.
    pub fn version_from_policy(&self) -> Option<Version> {
        if self.versions.evidence != Evidence::Open {
            return None;
        }
        self.versions.written_for.or_else(|| self.workload.minors().first().copied())
    }

    /// The workload as the role that is meant for it.
    pub fn own_session(&self) -> Result<Session<'_>, Errors> {
        Session::new(&self.workload, &self.subject, &self.setup, &self.link)
    }

    /// The workload as each role that it really gets.
    pub fn sessions(&self) -> Result<Vec<Session<'_>>, Errors> {
        if self.fallbacks.is_empty() {
            return Ok(vec![self.own_session()?]);
        }
        let link = ServiceAccountLink { binding: None, ..self.link.clone() };
        let on_node = |role| {
            let mut session = Session::new(&self.workload, role, &self.setup, &link)?;
            session.is_fallback = true;
            Ok(session)
        };
        self.fallbacks.iter().map(on_node).collect()
    }
}
