//! Tries a change to one call, by loading the project again with it.

use std::collections::HashMap;

use crate::fix::edit::Workspace;
use crate::fix::plan::{self, NewStatements};
use crate::fix::verify::{Comparison, Observed, Replay};
use crate::fix::write::{CallWriter, Writers};
use crate::iam::eval::Decision;
use crate::input::inventory::ModuleCall;
use crate::simulate::{CheckResult, Fix};
use crate::text::Severity;

/// The denied checks of one role, and the call that they lie in.
pub struct Attempt<'a> {
    pub call: &'a ModuleCall,
    pub before: &'a Observed,
    /// `None` if the block is not written in HCL's own syntax.
    pub writer: Option<CallWriter<'a>>,
    /// What the role lacks, in the terms of the caller.
    pub new: NewStatements,
    pub workspace: &'a Workspace,
    /// The positions of all the checks to fix, in any call.
    wanted: &'a [usize],
    replay: Replay<'a>,
}

/// A change, and what came of it.
pub struct Cure {
    pub fix: Fix,
    /// The positions of the denied checks that it allows.
    pub cured: Vec<usize>,
    pub workspace: Workspace,
    pub observed: Observed,
}

impl<'a> Attempt<'a> {
    /// `None` if no policy should be changed for any of the `denied` checks.
    pub fn new(
        call: &'a ModuleCall,
        before: &'a Observed,
        wanted: &'a [usize],
        denied: &[usize],
        workspace: &'a Workspace,
        replay: Replay<'a>,
    ) -> Option<Self> {
        let (run, options) = (&before.results, &workspace.options);
        let examples = denied.iter().map(|&index| &run[index]);
        let writer = Writers::new(options, &before.names, examples).in_call(call);
        let new = plan::new_statements(
            run,
            &before.names,
            denied,
            options,
            writer.as_ref().map(|x| &x.writer),
        );
        (!new.checks.is_empty()).then_some(Self {
            call,
            before,
            writer,
            new,
            workspace,
            wanted,
            replay,
        })
    }

    pub fn denied(&self) -> impl Iterator<Item = &'a CheckResult> {
        self.new.checks.iter().map(|&index| &self.before.results[index])
    }

    /// Makes the edits of `fix` in memory. `None` unless that allows one of the role's checks.
    pub fn try_out(&self, fix: Fix) -> Option<Cure> {
        let workspace = self.workspace.with(&fix.edits)?;
        let observed = (self.replay)(&workspace.options).ok()?;
        let comparison = Comparison::new(self.before, &observed);
        // An unknown may only mean that the change has hidden the policy.
        let is_cured =
            |index: &usize| comparison.later(*index).is_some_and(|x| x.decision == Decision::Allow);
        let cured: Vec<_> = self.wanted.iter().copied().filter(is_cured).collect();
        let helps = self.new.checks.iter().any(|index| cured.contains(index));
        let fix = Fix { place: Some(self.call.header.clone()), ..fix };
        helps.then_some(Cure { fix, cured, workspace, observed })
    }

    /// Whether nothing was lost, and no check has gone: a change to a call can remove a whole role.
    pub fn is_harmless(&self, cure: &Cure) -> bool {
        let comparison = Comparison::new(self.before, &cure.observed);
        comparison.did_no_harm()
            && (0..self.before.results.len()).all(|index| comparison.later(index).is_some())
    }

    /// Whether the requests that must stay denied do.
    pub fn is_tight(&self, cure: &Cure) -> bool {
        let comparison = Comparison::new(self.before, &cure.observed);
        self.new.probes.iter().all(|(index, probe)| {
            comparison.later(*index).is_none_or(|later| !plan::is_let_through(probe, &later.layers))
        })
    }

    /// Whether `check` has more to warn of than before, apart from the workloads' own checks.
    pub fn brings_warnings(&self, cure: &Cure) -> bool {
        let mut balance: HashMap<_, isize> = HashMap::new();
        for (observed, step) in [(self.before, -1), (&cure.observed, 1)] {
            for finding in &observed.findings {
                if finding.severity >= Severity::Warning && finding.results.is_empty() {
                    *balance.entry(finding.rule.id).or_default() += step;
                }
            }
        }
        balance.values().any(|more| *more > 0)
    }

    /// One of the role's checks, before and after the change.
    pub fn sample(&self, cure: &Cure) -> Option<(&'a CheckResult, CheckResult)> {
        let index = *self.new.checks.iter().find(|index| cure.cured.contains(index))?;
        let later = Comparison::new(self.before, &cure.observed).later(index)?.clone();
        Some((&self.before.results[index], later))
    }
}
