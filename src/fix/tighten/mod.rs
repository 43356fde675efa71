//! `fix --tighten`: takes from a workload's role what the workload does not need.

mod needs;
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
use crate::simulate::{self, CheckResult, Fix, Question};
use crate::text::{Assumption, Error, Errors, distinct, hole, words};
use crate::workload::{Effect, GuardLevel};
use needs::Needs;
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
    is_left_open: bool,
}

/// One installation, and its place in the list of every reading of the project.
struct Role<'a> {
    position: usize,
    installation: &'a Installation<'a>,
    needs: &'a Needs,
}

pub fn tighten(project: &Project, goal: Goal<'_>) -> Result<FixRun, Errors> {
    let observed = goal.observe(project)?;
    Errors::check(check::bad_inputs(&observed.findings))?;
    let workspace = Workspace::new(goal.options(project)?);
    let (fixes, notes) = (Vec::new(), Vec::new());
    let mut run =
        Tightening { project, goal, workspace, observed, fixes, notes, is_left_open: false };
    let all = installations(project, goal)?;
    if all.is_empty() {
        let help = "name one with `--workload`; `iamcheck workloads` lists them";
        return Err(Error::usage("no workload was found to tighten for").with_help(help).into());
    }
    for (position, (environment, installation)) in all.iter().enumerate() {
        let simulation = simulate::run_at(installation, installation.versions.written_for)?;
        let obstacle =
            sharing::other_user(environment, installation).or_else(|| broken(&simulation.results));
        if let Some(obstacle) = obstacle {
            run.notes.push(format!(
                "`{}` is left as it is, because {obstacle}",
                installation.subject.label()
            ));
            run.is_left_open |= !simulate::open_guards(&simulation.results).is_empty();
            continue;
        }
        let (needs, before) = (Needs::of(installation)?, run.fixes.len());
        let (role, was_left_open) =
            (Role { position, installation, needs: &needs }, std::mem::take(&mut run.is_left_open));
        for index in 0..installation.subject.policies.len() {
            run.narrow(&role, index, Aim::Everything)?;
        }
        if !run.is_left_open {
            run.note_open_guards(&role)?;
        }
        run.is_left_open |= was_left_open;
        if installation.subject.policies.iter().any(|named| !named.aws_managed) {
            run.notes.extend(unknowns(installation, &needs));
        }
        if run.fixes.len() > before {
            run.notes.extend(simulation.remarks.assumptions.iter().filter_map(from_policy));
            run.notes.push(format!(
                "the needs of {} are taken from its source; whatever else uses this role loses what is removed",
                installation.workload.title()
            ));
        }
    }
    let Tightening { workspace, observed, fixes, notes, is_left_open, .. } = run;
    let remaining = round::denied(&observed, matches!(goal, Goal::Findings { .. }));
    Ok(FixRun {
        fixes,
        revisions: workspace.revisions,
        remaining: remaining.into_iter().map(|index| observed.results[index].clone()).collect(),
        notes: distinct(notes),
        is_undecided: false,
        is_left_open,
        observed,
    })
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

/// A statement that fails to allow what it was meant for would look like one that nothing needs.
fn broken(results: &[CheckResult]) -> Option<String> {
    let stops = |result: &&CheckResult| {
        result.decision.is_deny() && result.effect() != Some(Effect::Degraded)
    };
    let action = &results.iter().find(stops)?.request.action;
    Some(format!("`{action}` is denied; run `iamcheck fix` without `--tighten` first"))
}

/// The narrower statements repeat what the policy says of the deployment, right or wrong.
fn from_policy(assumption: &Assumption) -> Option<String> {
    let Assumption::FromPolicy(values) = assumption else { return None };
    let known = values.iter().filter(|(_, value)| !hole::any_in(value));
    let known: Vec<_> =
        known.map(|(flag, value)| format!("the {} `{value}`", flag.name())).collect();
    (!known.is_empty())
        .then(|| format!("only the policy itself gives {}", words::join(known, "and")))
}

fn unknowns(installation: &Installation<'_>, needs: &Needs) -> Vec<String> {
    let (mut notes, title) = (Vec::new(), installation.workload.title());
    if let Some((first, last)) = needs.range.filter(|(first, last)| first != last) {
        notes.push(format!(
            "the version of {title} is not pinned, so it is taken to be among {first} to {last}; \
             `--workload {}@VERSION` names it",
            installation.workload.name
        ));
    }
    if !needs.optional.is_empty() {
        notes.push(format!(
            "kept {}, since the inputs do not rule out {}; `--set` does",
            words::quoted_some(needs.optional.iter().map(|(_, action)| action), 4, "and"),
            words::quoted(distinct(needs.optional.iter().map(|(setting, _)| setting)), "or"),
        ));
    }
    if !needs.given_up.is_empty() {
        notes.push(format!(
            "taken not to be in use, because it needs a guard open: {}; if it is, pass it with `--set`",
            words::quoted(&needs.given_up, "and")
        ));
    }
    notes
}

impl Tightening<'_> {
    /// Narrows the role's policy at `index`, or notes why that cannot be done.
    fn narrow(&mut self, role: &Role<'_>, index: usize, aim: Aim) -> Result<(), Errors> {
        let (title, needs) = (role.installation.workload.title(), &role.needs.checks);
        let policies = self.policies(role, &self.workspace)?;
        let Some(named) = policies.get(index) else { return Ok(()) };
        let writers = Writers::new(&self.workspace.options, &self.observed.names, needs);
        let excess = Excess::of(&named.policy, &policies, needs, &writers, aim);
        let name = hole::show(named.address.as_ref().unwrap_or(&named.name));
        let narrowings = || excess.statements.iter().map(|(_, narrowing)| narrowing);
        if let Some(phrase) = narrowings().flat_map(|x| &x.left_open).next() {
            self.is_left_open = true;
            self.notes.push(format!(
                "{title} can still {phrase}, since `{name}` cannot name what it is limited to; \
                 give that with `--cluster` or `--set`"
            ));
        }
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
            None => self.edited(role, index, &excess, &writers).ok_or(Refusal::Unwritable),
        };
        match outcome.and_then(|edited| Ok((self.verified(role, &policies, &edited)?, edited))) {
            Ok(reached) => {
                self.fixes.extend(excess.fixes(title).map(Arc::new));
                (self.observed, self.workspace) = reached;
            }
            Err(Refusal::TooLarge) if aim == Aim::Everything => {
                self.notes.push(format!(
                    "`{name}` has no room for all the narrower statements; `iamcheck generate` writes policies that fit"
                ));
                return self.narrow(role, index, Aim::Warnings);
            }
            Err(refusal) => {
                self.is_left_open |= narrowings().any(|narrowing| !narrowing.closed.is_empty());
                self.notes.push(format!(
                    "`{name}` allows more than {title} needs of {}, and is left as it is, because {refusal}",
                    excess.summary()
                ));
            }
        }
        Ok(())
    }

    /// Asks the result what `check` would ask it, whatever the edits were meant to close.
    fn note_open_guards(&mut self, role: &Role<'_>) -> Result<(), Errors> {
        let simulate =
            |found: &Installation<'_>| simulate::run_at(found, found.versions.written_for);
        let Some(simulation) = self.reread(role, &self.workspace, simulate)?.transpose()? else {
            return Ok(());
        };
        let open = simulate::open_guards(&simulation.results);
        let guards = open.iter().map(|open| open.overreach.guard);
        for guard in guards.filter(|guard| guard.level == GuardLevel::Warning) {
            self.is_left_open = true;
            let title = role.installation.workload.title();
            self.notes.push(format!("{title} can still {}", guard.phrase));
        }
        Ok(())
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
        index: usize,
        excess: &Excess<'_>,
        writers: &Writers<'_>,
    ) -> Option<Workspace> {
        let (added, needs) =
            (self.workspace.with(&excess.additions(writers)?)?, &role.needs.checks);
        let policies = self.policies(role, &added).ok()?;
        let writers = Writers::new(&added.options, &self.observed.names, needs);
        let rest = Excess::of(&policies.get(index)?.policy, &policies, needs, &writers, excess.aim);
        added.with(&rest.removals(&writers)?)
    }

    /// The run on `edited`, unless the edits must not be made.
    fn verified(
        &self,
        role: &Role<'_>,
        old: &[NamedPolicy],
        edited: &Workspace,
    ) -> Result<Observed, Refusal> {
        let others = Bystanders { project: self.project, reach: Reach::Repository };
        let sharers = others.who_else_holds(&role.installation.subject, &self.workspace, edited)?;
        if !sharers.is_empty() {
            return Err(Refusal::Shared(sharers));
        }
        proof::is_narrower_and_enough(&role.needs.checks, old, &self.policies(role, edited)?)?;
        let observed = self.goal.replay(self.project)(&edited.options)?;
        if !Comparison::new(&self.observed, &observed).did_no_harm() {
            return Err(Refusal::Harms);
        }
        Ok(observed)
    }
}
