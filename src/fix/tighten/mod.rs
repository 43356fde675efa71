//! `fix --tighten`: takes from a workload's role what the workload does not need.

mod needs;
mod notes;
mod policy;
mod proof;
mod sharing;

use std::sync::Arc;

use super::bystanders::{Bystanders, Reach};
use super::edit::Workspace;
use super::plan::Aim;
use super::verify::{Comparison, Observed};
use super::write::Writers;
use super::{FixRun, Goal, round};
use crate::check;
use crate::input::inventory::NamedPolicy;
use crate::project::{Environment, Installation, Project};
use crate::simulate::{self, CheckResult, Fix, Question, Simulation};
use crate::text::{Errors, Span, distinct, words};
use crate::workload::GuardLevel;
use needs::Needs;
use notes::{broken, from_policy, no_workload, unknowns};
use policy::Excess;
use proof::Refusal;

/// The inputs with the changes that have been verified so far.
struct Tightening<'a> {
    project: &'a Project,
    goal: Goal<'a>,
    workspace: Workspace,
    observed: Observed,
    fixes: Vec<Arc<Fix>>,
    notes: Vec<String>,
    /// The policies that were left as they are. Each environment that shares one would say so again.
    refused: Vec<(Option<String>, Span)>,
    /// The guards, by their phrases, that a policy has no words to close, with that policy's name.
    unclosable: Vec<(String, String)>,
}

/// One installation, and its place in the list of every reading of the project.
struct Role<'a> {
    position: usize,
    installation: &'a Installation<'a>,
}

pub fn tighten(project: &Project, goal: Goal<'_>) -> Result<FixRun, Errors> {
    let observed = goal.observe(project)?;
    Errors::check(check::bad_inputs(&observed.findings))?;
    let workspace = Workspace::new(goal.options(project)?);
    let all = installations(project, goal)?;
    if all.is_empty() {
        return Err(no_workload(&observed).into());
    }
    let (fixes, notes, refused, unclosable) = Default::default();
    let mut run =
        Tightening { project, goal, workspace, observed, fixes, notes, refused, unclosable };
    let mut is_left_open = false;
    for (position, (environment, installation)) in all.iter().enumerate() {
        let (role, before) = (Role { position, installation }, run.fixes.len());
        let mut simulation = judged(installation)?;
        match sharing::other_user(environment, installation).or_else(|| broken(&simulation.results))
        {
            Some(obstacle) => run.notes.push(format!(
                "`{}` is left as it is, because {obstacle}",
                installation.subject.label()
            )),
            None => run.narrow_role(&role, &simulation)?,
        }
        if run.fixes.len() > before {
            let edited = run.reread(&role, &run.workspace, judged)?.transpose()?;
            simulation = edited.unwrap_or(simulation);
        }
        is_left_open |= run.note_open_guards(installation, &simulation);
    }
    let Tightening { workspace, observed, fixes, notes, .. } = run;
    let is_for_findings = matches!(goal, Goal::Findings { .. });
    let remaining = round::denied(&observed, is_for_findings);
    Ok(FixRun {
        fixes,
        revisions: workspace.revisions,
        remaining: remaining.into_iter().map(|index| observed.results[index].clone()).collect(),
        notes: distinct(notes),
        is_undecided: false,
        is_tightening: true,
        is_for_findings,
        is_left_open,
        observed,
    })
}

fn key(named: &NamedPolicy) -> (Option<String>, Span) {
    (named.address.clone(), named.policy.span().clone())
}

fn judged(installation: &Installation<'_>) -> Result<Simulation, Errors> {
    simulate::run_at(installation, installation.versions.written_for)
}

/// In an order that is the same for each reading.
fn installations<'p>(
    project: &'p Project,
    goal: Goal<'_>,
) -> Result<Vec<(&'p Environment, Installation<'p>)>, Errors> {
    if let Goal::Denies(Question::Workload(name)) = goal {
        let environment = project.environment()?;
        return Ok(environment
            .installations(name)?
            .into_iter()
            .map(|x| (environment, x))
            .collect());
    }
    let mut all = Vec::new();
    for environment in &project.environments {
        let configured =
            environment.runs().iter().map(|run| environment.configured_installation(run));
        let configured: Vec<_> = configured.collect::<Result<_, _>>()?;
        let detected = environment.detected_installations(&configured.iter().collect::<Vec<_>>());
        let used = detected.into_iter().filter(|found| found.superseded_by().is_none());
        all.extend(configured.into_iter().chain(used).map(|found| (environment, found)));
    }
    Ok(all)
}

impl Tightening<'_> {
    /// Narrows each of the role's policies, and notes what that rests on.
    fn narrow_role(&mut self, role: &Role<'_>, simulation: &Simulation) -> Result<(), Errors> {
        let (Installation { subject, workload, .. }, before) =
            (role.installation, self.fixes.len());
        let needs = Needs::of(role.installation)?;
        for index in 0..subject.policies.len() {
            self.narrow(role, &needs.checks, index, Aim::Everything)?;
        }
        let is_editable =
            |named: &NamedPolicy| !named.aws_managed && !self.refused.contains(&key(named));
        if subject.policies.iter().any(is_editable) {
            self.notes.extend(unknowns(role.installation, &needs));
        }
        if self.fixes.len() > before {
            self.notes.extend(simulation.remarks.assumptions.iter().filter_map(from_policy));
            self.notes.push(format!(
                "only the needs of {} are kept, so whatever else uses `{}` loses what is removed",
                workload.title(),
                subject.label()
            ));
        }
        Ok(())
    }

    /// Narrows the role's policy at `index`, or notes why that cannot be done.
    fn narrow(
        &mut self,
        role: &Role<'_>,
        needs: &[CheckResult],
        index: usize,
        aim: Aim,
    ) -> Result<(), Errors> {
        let title = role.installation.workload.title();
        let policies = self.policies(role, &self.workspace)?;
        let Some(named) = policies.get(index) else { return Ok(()) };
        let writers = Writers::new(&self.workspace.options, &self.observed.names, needs);
        let excess = Excess::of(&named.policy, &policies, needs, &writers, aim);
        let name = named.address.as_ref().unwrap_or(&named.name);
        let narrowings = || excess.statements.iter().map(|(_, narrowing)| narrowing);
        let left_open = narrowings().flat_map(|narrowing| &narrowing.left_open);
        self.unclosable.extend(left_open.map(|phrase| (phrase.clone(), name.clone())));
        let elsewhere = distinct(narrowings().flat_map(|narrowing| &narrowing.elsewhere));
        if !elsewhere.is_empty() {
            self.notes.push(format!(
                "kept {} in `{name}` on resources that the inputs do not show {title} using, since they may not hold all its objects",
                words::quoted_some(elsewhere, 3, "and")
            ));
        }
        if narrowings().any(|narrowing| narrowing.keeps_keys) {
            self.notes.push(format!(
                "kept the `kms:` actions of `{name}`, since other services use keys as this role where no input shows it"
            ));
        }
        if excess.changed().next().is_none() {
            return Ok(());
        }
        let outcome = match named.policy.span().file().read_only() {
            _ if excess.is_whole() => Err(Refusal::NothingLeft),
            Some(origin) => Err(Refusal::ReadOnly(origin)),
            None => self.edited(role, needs, index, &excess, &writers).ok_or(Refusal::Unwritable),
        };
        match outcome
            .and_then(|edited| Ok((self.verified(role, needs, &policies, &edited)?, edited)))
        {
            Ok(reached) => {
                self.fixes.extend(excess.fixes(title).map(Arc::new));
                (self.observed, self.workspace) = reached;
            }
            Err(Refusal::TooLarge) if aim == Aim::Everything => {
                self.notes.push(format!(
                    "`{name}` has no room for all the narrower statements; `iamcheck generate` writes policies that fit"
                ));
                return self.narrow(role, needs, index, Aim::Warnings);
            }
            Err(_) if self.refused.contains(&key(named)) => {}
            Err(refusal) => {
                self.refused.push(key(named));
                self.notes.push(format!(
                    "`{name}` is left as it is, because {refusal}; {title} needs less of {}",
                    excess.summary()
                ));
            }
        }
        Ok(())
    }

    /// Says what `check` would warn of in the result, whatever the edits were meant to close.
    /// Returns whether there is any.
    fn note_open_guards(&mut self, installation: &Installation<'_>, result: &Simulation) -> bool {
        let open = simulate::open_guards(&result.results);
        let guards = open.iter().map(|open| open.overreach.guard);
        let warned = guards.filter(|guard| guard.level == GuardLevel::Warning);
        let phrases = distinct(warned.map(|guard| guard.phrase.as_str()));
        let unclosable = std::mem::take(&mut self.unclosable);
        if phrases.is_empty() {
            return false;
        }
        let colon = if phrases.len() > 1 { ":" } else { "" };
        let title = installation.workload.title();
        self.notes.push(format!("{title} can still{colon} {}", phrases.join("; ")));
        if let Some((_, name)) = unclosable.iter().find(|(x, _)| phrases.contains(&x.as_str())) {
            self.notes.push(format!(
                "`{name}` cannot name what {title} is limited to; give that with `--cluster` or `--set`"
            ));
        }
        true
    }

    /// The role's policies as they are in `workspace`.
    fn policies(&self, role: &Role<'_>, workspace: &Workspace) -> Result<Vec<NamedPolicy>, Errors> {
        Ok(self
            .reread(role, workspace, |found| found.subject.policies.clone())?
            .unwrap_or_default())
    }

    /// Reads the role's installation as it is in `workspace`. `None` if it is no longer there.
    fn reread<T>(
        &self,
        role: &Role<'_>,
        workspace: &Workspace,
        read: impl FnOnce(&Installation<'_>) -> T,
    ) -> Result<Option<T>, Errors> {
        let own = role.installation;
        if workspace.revisions.is_empty() {
            return Ok(Some(read(own)));
        }
        let project = self.project.with_files(&workspace.options.files)?;
        let found = installations(&project, self.goal)?.into_iter().nth(role.position);
        let same = found.map(|(_, found)| found).filter(|found| {
            found.workload.name == own.workload.name && found.subject.label() == own.subject.label()
        });
        Ok(same.as_ref().map(read))
    }

    /// Adds what is narrower, reads the policy again, and removes what is then spare.
    fn edited(
        &self,
        role: &Role<'_>,
        needs: &[CheckResult],
        index: usize,
        excess: &Excess<'_>,
        writers: &Writers<'_>,
    ) -> Option<Workspace> {
        let added = self.workspace.with(&excess.additions(writers)?)?;
        let policies = self.policies(role, &added).ok()?;
        let writers = Writers::new(&added.options, &self.observed.names, needs);
        let rest = Excess::of(&policies.get(index)?.policy, &policies, needs, &writers, excess.aim);
        added.with(&rest.removals(&writers)?)
    }

    /// The run on `edited`, unless the edits must not be made.
    fn verified(
        &self,
        role: &Role<'_>,
        needs: &[CheckResult],
        old: &[NamedPolicy],
        edited: &Workspace,
    ) -> Result<Observed, Refusal> {
        let others = Bystanders { project: self.project, reach: Reach::Repository };
        let sharers = others.who_else_holds(&role.installation.subject, &self.workspace, edited)?;
        if !sharers.is_empty() {
            return Err(Refusal::Shared(sharers));
        }
        proof::is_narrower_and_enough(needs, old, &self.policies(role, edited)?)?;
        let observed = self.goal.replay(self.project)(&edited.options)?;
        if !Comparison::new(&self.observed, &observed).did_no_harm() {
            return Err(Refusal::Harms);
        }
        Ok(observed)
    }
}
