//! Which versions of a workload are installed, and what shows it.

use super::Subject;
use super::subject::documents;
use super::wiring::{Problem, RUN_AS_INSTALLED};
use crate::text::{Error, Flag, Gap, Located, Remarks, Span, hole, words};
use crate::workload::{Constraint, Selection, Syntax, Version, Workload};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// A flag or the configuration names it, or the workload has no versions.
    Given,
    /// The inputs install it.
    Stated,
    /// A constraint or an object's API version allows only some.
    Bounded,
    /// Only the policy under test speaks of it.
    Policy,
}

#[derive(Clone)]
pub struct Versions {
    /// Those that are known to run, or else the newest that may. `None` for a workload without versions.
    pub each: Vec<Option<Version>>,
    pub evidence: Evidence,
    /// Where the inputs state each.
    pub places: Vec<(Version, Span)>,
    /// For an open version, those that may be installed, oldest first.
    pub admissible: Vec<Version>,
    /// The admissible version nearest to the one that brought the newest feature in the user's own policies.
    pub written_for: Option<Version>,
    pub problems: Vec<Problem>,
    pub remarks: Remarks,
}

impl Evidence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Given => "given",
            Self::Stated => "stated",
            Self::Bounded => "bounded",
            Self::Policy => "policy",
        }
    }
}

impl Versions {
    /// Those named, else those that the inputs install, else all that their bounds admit.
    pub fn of(subject: &Subject<'_>, selection: &Selection) -> Self {
        let Selection { workload, versions, notes } = selection;
        let mut found = Self::given(versions);
        found.remarks.notes.clone_from(notes);
        if !versions.is_empty() || workload.newest().is_none() {
            return found;
        }
        let stated = subject.facts(workload).filter_map(|facts| facts.version.as_ref());
        for Located { value, span } in stated.filter(|version| !hole::any_in(&version.value)) {
            match workload.release(value, &mut found.remarks.notes) {
                Ok(version) => found.places.push((version, span.clone())),
                Err(error) => found.problems.push(unknown_release(error, span)),
            }
        }
        found.places.sort_by_key(|(version, _)| *version);
        found.places.dedup_by_key(|(version, _)| *version);
        let bounds = subject.facts(workload).flat_map(|facts| &facts.bounds);
        let bounds: Vec<_> = bounds
            .filter_map(|bound| Some((Constraint::parse(&bound.value, Syntax::Helm)?, bound)))
            .collect();
        let claim = if found.places.is_empty() {
            found.open(subject, workload, &bounds)
        } else {
            found.stated(workload, &bounds)
        };
        found.remarks.assume(Flag::Version(workload.name.clone()).overrides(claim));
        found
    }

    fn given(versions: &[Version]) -> Self {
        let each = if versions.is_empty() {
            vec![None]
        } else {
            versions.iter().copied().map(Some).collect()
        };
        let (places, admissible, problems) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            each,
            evidence: Evidence::Given,
            places,
            admissible,
            written_for: None,
            problems,
            remarks: Remarks::default(),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.admissible.is_empty()
    }

    fn stated(&mut self, workload: &Workload, bounds: &[Bound<'_>]) -> String {
        self.evidence = Evidence::Stated;
        self.each = self.places.iter().map(|(version, _)| Some(*version)).collect();
        let admits_none = |(constraint, _): &&Bound<'_>| {
            !self.places.iter().any(|(version, _)| constraint.admits(*version))
        };
        if let (Some((_, bound)), Some((version, span))) =
            (bounds.iter().find(admits_none), self.places.last())
        {
            let reason = format!(
                "{} {version} is installed, and another input needs `{}`",
                workload.title(),
                bound.value
            );
            self.problems.push(disagreement(reason, span, bound));
        }
        match self.places.as_slice() {
            [(version, span)] => format!("the version is {version}, as installed at {span}"),
            several => {
                let each = several.iter().map(|(version, span)| format!("{version} at {span}"));
                format!(
                    "every version that the inputs install is tried: {}",
                    words::join(each, "and")
                )
            }
        }
    }

    fn open(&mut self, subject: &Subject<'_>, workload: &Workload, bounds: &[Bound<'_>]) -> String {
        self.admissible = workload.minors();
        // Of two bounds that exclude each other, the one for later versions is followed.
        let mut bounds: Vec<_> = bounds.iter().collect();
        bounds.sort_by_cached_key(|(constraint, _)| {
            std::cmp::Reverse(constraint.releases(&self.admissible).pop())
        });
        let mut followed: Option<&Located<String>> = None;
        for (constraint, bound) in bounds {
            let admitted = constraint.releases(&self.admissible);
            if !admitted.is_empty() {
                self.admissible = admitted;
                followed = followed.or(Some(bound));
            } else if let Some(first) = followed {
                let reason = format!(
                    "no version of {} is both `{}` and `{}`",
                    workload.title(),
                    first.value,
                    bound.value
                );
                self.problems.push(disagreement(reason, &first.span, bound));
                break;
            }
        }
        // AWS keeps its own policies up to date, so they say nothing of what is installed.
        let mut own = subject.policies.clone();
        own.retain(|named| !named.aws_managed);
        let has_core_action = workload.has_core_action();
        let is_undated = own
            .iter()
            .flat_map(|named| &named.policy.statements)
            .all(|statement| statement.effect.is_none())
            || subject
                .policies
                .iter()
                .any(|named| named.aws_managed && has_core_action(&named.policy));
        let feature = workload.newest_feature(&documents(&own));
        // Few of these programs' releases have changed their policies, so most policies show no date.
        let is_undated = is_undated || (feature.is_none() && workload.needs_name());
        let mut from_feature =
            self.admissible.iter().filter(|version| !is_undated && Some(**version) >= feature);
        let newest = self.admissible.last().copied();
        self.written_for = from_feature.next().copied().or(newest);
        self.each = vec![newest];
        self.evidence = if followed.is_some() { Evidence::Bounded } else { Evidence::Policy };
        let newest = newest.map(|version| version.to_string()).unwrap_or_default();
        match followed {
            Some(bound) => {
                format!("the version is {newest}, the newest that {} admits", bound.span)
            }
            None => format!("the version is {newest}, the newest known"),
        }
    }
}

type Bound<'a> = (Constraint, &'a Located<String>);

fn disagreement(reason: String, span: &Span, bound: &Located<String>) -> Problem {
    let gap = Gap::new(reason, span).with_remedy(
        "correct one of them, or keep them apart with `[[environment]]` in `iamcheck.toml`",
    );
    Problem::disagreement(
        RUN_AS_INSTALLED,
        gap,
        &bound.span,
        format!("this needs `{}`", bound.value),
    )
}

fn unknown_release(error: Error, span: &Span) -> Problem {
    Problem::missing(RUN_AS_INSTALLED, Gap { remedy: error.help, ..Gap::new(error.message, span) })
}
