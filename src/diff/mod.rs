//! Two inventories → changes in access.

mod base;
mod callers;
mod change;
mod finder;
mod holders;
mod holes;
mod identity;
mod impact;
mod lines;
mod opaque;
mod organization;
mod pairing;
mod paths;
mod settings;
mod side;
mod slices;
mod subject;
mod switched_off;
mod touched;
mod unknowns;
mod view;

use std::path::Path;
use std::sync::Arc;

use crate::iam::sets::{Direction, ProofGap};
use crate::input::Options;
use crate::input::inventory::ModuleCall;
use crate::text::{Assumption, Error, Errors, Span, hole, push_once, words};
pub use base::against_base;
pub use change::Change;
pub use impact::Impact;
use pairing::Pair;
use rayon::prelude::*;
pub use settings::SettingChange;
use side::Side;
use subject::Compared;
pub use subject::Name;
pub use touched::{Touched, touched};

/// Starting threads costs more than comparing this many subjects.
const FEW_SUBJECTS: usize = 8;

#[derive(Default)]
pub struct Comparison {
    pub impact: Impact,
    /// Gains before losses, and in each what matters most first.
    pub changes: Vec<Change>,
    /// Those to one target are together.
    pub paths: Vec<crate::reach::NewPath>,
    pub undecided: Vec<Undecided>,
    /// The old and the new name of each subject that was added, removed or renamed.
    pub roster: Vec<[Option<Name>; 2]>,
    pub settings: Vec<SettingChange>,
    pub assumptions: Vec<Assumption>,
    /// The new side's calls to downloaded modules.
    pub calls: Vec<Arc<ModuleCall>>,
    /// How many roles and policies were compared.
    pub subjects: usize,
    /// Every name of every identity, with its label.
    aliases: Vec<(String, String)>,
}

/// A part that was neither proved equal nor shown to differ.
#[derive(Clone, Debug)]
pub struct Undecided {
    pub subject: Option<Name>,
    /// `None` if it could go either way.
    pub direction: Option<Direction>,
    pub actions: Vec<String>,
    /// The statement that may allow more than the other side does.
    pub source: Option<Span>,
    pub doubt: ProofGap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Equal,
    Wider,
    Narrower,
    Both,
    Unknown,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Equal => "equal",
            Self::Wider => "wider",
            Self::Narrower => "narrower",
            Self::Both => "both",
            Self::Unknown => "unknown",
        }
    }
}

impl Undecided {
    fn whole(subject: Option<Name>, doubt: ProofGap) -> Self {
        Self { subject, direction: None, actions: Vec::new(), source: None, doubt }
    }
}

/// Compares two files or trees.
pub fn of_paths(old_path: &Path, new_path: &Path, options: &Options) -> Result<Comparison, Errors> {
    let (old, new) = (Side::of_path(old_path, options)?, Side::of_path(new_path, options)?);
    Errors::check([old.faults_beside(&new), new.faults_beside(&old)].concat())?;
    let readers: [Reader<'_>; 2] =
        [&|options| Side::of_path(old_path, options), &|options| Side::of_path(new_path, options)];
    Comparison::aligned([old, new], [options; 2], readers)
}

/// Reads one side with some options.
type Reader<'a> = &'a dyn Fn(&Options) -> Result<Side, Errors>;

impl Comparison {
    /// Compares two sides, after reading again any that has to take a value from the other.
    fn aligned(
        mut sides: [Side; 2],
        options: [&Options; 2],
        readers: [Reader<'_>; 2],
    ) -> Result<Self, Errors> {
        let mut assumptions = Vec::new();
        for (position, alignment) in holes::align(sides.each_ref(), options).into_iter().enumerate()
        {
            if !alignment.assumptions.is_empty() {
                sides[position] = readers[position](&alignment.options)?;
                assumptions.extend(alignment.assumptions);
            }
        }
        Ok(Self::between(&sides[0], &sides[1], assumptions))
    }

    fn between(old: &Side, new: &Side, assumptions: Vec<Assumption>) -> Self {
        let mut comparison =
            Self { settings: settings::changes(old, new), assumptions, ..Self::default() };
        let mut subjects = Compared::all_in([old, new]);
        for subject in subjects.iter_mut().flatten() {
            subject.address = subject.address().map(|address| new.moved(address));
        }
        let pairs =
            pairing::pairs([&subjects[0], &subjects[1]], [old.is_one_file, new.is_one_file]);
        let holders = holders::changed(&pairs, [old, new], &mut comparison);
        let of_holders = holders.iter().map(|pair| pair.each_ref().map(Option::as_ref));
        let pairs: Vec<_> = pairs.iter().copied().chain(of_holders).collect();
        let compare = |pair: &Pair<'_, '_>| finder::between(*pair, [old, new]);
        let found: Vec<_> = match pairs.len() {
            ..=FEW_SUBJECTS => pairs.iter().map(compare).collect(),
            _ => pairs.par_iter().map(compare).collect(),
        };
        let mut detected = impact::Detected::new();
        for (pair, changes) in pairs.iter().zip(found) {
            if pair.iter().flatten().all(|subject| subject.holder.is_none()) {
                comparison.enrol(*pair, [old, new]);
                comparison.impact.add_detected(*pair, &changes.found, new, &mut detected);
            }
            comparison.changes.extend(changes.found);
            changes.undecided.into_iter().for_each(|part| comparison.leave_undecided(part));
        }
        comparison.changes.sort_by_cached_key(|change| (change.direction, change.rank()));
        comparison.impact.add_configured(old, new);
        paths::report(&pairs, [old, new], &mut comparison);
        unknowns::report_unlinked(old, new, &mut comparison);
        opaque::report(old, new, &mut comparison);
        unknowns::report_unread(old, new, &mut comparison);
        for environment in &new.environments {
            comparison.calls.extend(environment.inventory.calls.iter().cloned());
        }
        switched_off::report(old, new, &mut comparison);
        for error in new.unreadable() {
            comparison.assume(format!("unchanged, and not compared: {error}"));
        }
        let assumed =
            new.environments.iter().flat_map(|environment| &environment.inventory.assumptions);
        assumed.for_each(|assumption| comparison.assume(assumption.clone()));
        comparison
    }

    fn enrol(&mut self, pair: Pair<'_, '_>, sides: [&Side; 2]) {
        self.subjects += 1;
        for subject in pair.iter().flatten() {
            let (Some(identity), Some(name)) = (subject.identity, subject.name()) else { continue };
            let names = [&identity.name, &identity.arn].into_iter().chain(&identity.addresses);
            self.aliases
                .extend(names.map(|alias| (hole::show(alias).into_owned(), name.label.clone())));
        }
        pair.iter()
            .flatten()
            .filter_map(|subject| subject.assumption())
            .for_each(|text| self.assume(text));
        let is_listed = match pair {
            _ if pair.iter().flatten().any(|subject| subject.target.is_some()) => false,
            [Some(old), Some(new)] => {
                let are_both = |test: fn(&Compared<'_>) -> bool| test(old) && test(new);
                let has_a_name = are_both(|it| it.identity.is_some()) || !sides[0].is_one_file;
                old.class != new.class
                    || has_a_name
                        && are_both(|it| it.real_name().is_some())
                        && old.real_name() != new.real_name()
            }
            [old, new] => {
                let (address, other) =
                    (old.or(new).and_then(Compared::address), sides[usize::from(old.is_some())]);
                address.is_none_or(|address| unknowns::unread_module(other, address).is_none())
            }
        };
        self.roster.extend(is_listed.then(|| pair.map(|subject| subject?.name())));
    }

    /// Parts that are undecided for one reason are told together.
    fn leave_undecided(&mut self, part: Undecided) {
        let is_same = |other: &&mut Undecided| {
            (&other.subject, &other.doubt.reason) == (&part.subject, &part.doubt.reason)
        };
        let Some(same) = self.undecided.iter_mut().find(is_same) else {
            return self.undecided.push(part);
        };
        same.direction = same.direction.filter(|_| same.direction == part.direction);
        same.actions.extend(part.actions);
        same.actions
            .sort_by_cached_key(|action| (crate::iam::sets::weight(action), action.clone()));
        same.actions.dedup();
    }

    fn has_undecided_at(&self, span: &Span) -> bool {
        self.undecided.iter().any(|part| part.doubt.span.as_ref() == Some(span))
    }

    fn assume(&mut self, assumption: impl Into<Assumption>) {
        push_once(&mut self.assumptions, assumption.into());
    }

    /// Keeps what is about one identity, and what is undecided for all.
    pub fn narrow_to(&mut self, name: &str) -> Result<(), Error> {
        let labels: Vec<_> = self
            .aliases
            .iter()
            .filter(|(alias, _)| alias == name)
            .map(|(_, label)| label)
            .collect();
        if labels.is_empty() {
            let help =
                words::did_you_mean(name, self.aliases.iter().map(|(alias, _)| alias.as_str()));
            return Err(Error::new("unknown-role", format!("neither side has a role `{name}`"))
                .suggest(help));
        }
        let is_own = |name: &Name| labels.contains(&&name.label);
        self.changes.retain(|change| is_own(&change.subject));
        self.paths.retain(|path| {
            path.target
                .iter()
                .chain([&path.principal.party])
                .any(|party| labels.contains(&&party.name))
        });
        self.undecided.retain(|part| part.subject.as_ref().is_none_or(is_own));
        self.roster.retain(|names| names.iter().flatten().any(is_own));
        for results in [&mut self.impact.broken, &mut self.impact.mended] {
            results
                .retain(|result| result.role.as_ref().is_some_and(|role| labels.contains(&role)));
        }
        self.subjects = 1;
        Ok(())
    }

    pub fn verdict(&self) -> Verdict {
        let has = |direction| self.changes.iter().any(|change| change.direction == direction);
        let has_path = self.paths.iter().any(|path| path.principal.is_sure);
        match (has(Direction::Gained) || has_path, has(Direction::Lost)) {
            (true, true) => Verdict::Both,
            (true, false) => Verdict::Wider,
            _ if !self.undecided.is_empty() || !self.paths.is_empty() => Verdict::Unknown,
            (false, true) => Verdict::Narrower,
            (false, false) => Verdict::Equal,
        }
    }
}
