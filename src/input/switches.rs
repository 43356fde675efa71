//! What is switched off, the values that turn it on, and those values as an option of the readers.

use std::collections::{HashMap, HashSet};

use crate::text::{Span, words};

/// A resource or module that holds IAM, and that its `count`, `for_each` or `Condition` turns off.
#[derive(Clone, Debug)]
pub struct SwitchedOff {
    /// Its Terraform address or logical id.
    pub what: String,
    /// Completes "… is switched off, because".
    pub reason: String,
    /// Its whole block.
    pub span: Span,
    pub switches: Vec<Switch>,
    /// False if it only passes on values that nobody has given, so that there is nothing to check.
    pub has_content: bool,
}

/// A value that decides whether something is on, and what it has to be.
#[derive(Clone, Debug)]
pub struct Switch {
    pub name: String,
    /// Where the value is written: a default, an argument, a local or a parameter.
    pub span: Span,
    pub setting: Setting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// It must stay as it is.
    Unchanged,
    Bool(bool),
    Text(String),
    /// It needs some other value, which is not known.
    Open,
}

/// The switches of one Terraform root or template, all turned on at once.
#[derive(Debug, Default)]
pub struct SwitchedOn {
    switches: HashMap<Span, Switch>,
    /// By the span of its block: each thing's address, and whether it is sure to be on.
    blocks: HashMap<Span, (String, bool)>,
}

impl Switch {
    pub fn new(name: &str, span: &Span, setting: Setting) -> Self {
        Self { name: name.to_owned(), span: span.clone(), setting }
    }

    pub fn changes(&self) -> bool {
        self.setting != Setting::Unchanged
    }

    fn describe(&self) -> String {
        let name = words::one_line(&self.name);
        match &self.setting {
            Setting::Bool(value) => format!("`{name}` is `{value}`"),
            Setting::Text(value) => format!("`{name}` is `{value}`"),
            Setting::Open | Setting::Unchanged => format!("`{name}` is given another value"),
        }
    }
}

impl SwitchedOff {
    /// Its reason, and what turns it on.
    pub fn explanation(&self) -> String {
        let changed = self.switches.iter().filter(|switch| switch.changes());
        let needs = crate::text::distinct(changed.map(Switch::describe));
        if needs.is_empty() {
            return self.reason.clone();
        }
        format!("{}; it is on if {}", self.reason, words::join(needs, "and"))
    }

    /// Whether one of the two is on whenever the other is.
    pub fn goes_with(&self, other: &Self) -> bool {
        let is_among = |some: &Self, all: &Self| {
            some.switches.iter().all(|switch| all.switches.iter().any(|x| x.span == switch.span))
        };
        is_among(self, other) || is_among(other, self)
    }

    /// Whether the role or policy with this address and place is, or is in, this thing.
    pub fn holds(&self, address: Option<&str>, span: &Span) -> bool {
        let rest = address.and_then(|address| address.strip_prefix(&self.what));
        self.span.contains(span) || rest.is_some_and(|rest| rest.starts_with(['.', '[']))
    }
}

impl SwitchedOn {
    /// `None` if there is nothing to check. A switch that two things need in different positions is
    /// left open, so that neither of two alternatives is sure to be there.
    pub fn of(switched_off: &[SwitchedOff]) -> Option<Self> {
        let wanted: Vec<_> = switched_off.iter().filter(|off| off.has_content).collect();
        if wanted.is_empty() {
            return None;
        }
        let (mut on, mut contested) = (Self::default(), HashSet::new());
        for switch in wanted.iter().flat_map(|off| &off.switches) {
            let first = on.switches.entry(switch.span.clone()).or_insert_with(|| switch.clone());
            if first.setting != switch.setting {
                first.setting = Setting::Open;
                contested.insert(&switch.span);
            }
        }
        on.switches.retain(|_, switch| switch.changes());
        for off in wanted {
            let is_sure = off.switches.iter().all(|switch| !contested.contains(&switch.span));
            on.blocks.insert(off.span.clone(), (off.what.clone(), is_sure));
        }
        Some(on)
    }

    /// What replaces the value that is written at `span`.
    pub fn switch_at(&self, span: &Span) -> Option<&Switch> {
        self.switches.get(span)
    }

    pub fn has_block_around(&self, span: &Span) -> bool {
        self.blocks.keys().any(|block| block.contains(span))
    }

    /// The address of the block at `span` if it is to be on, and whether that is sure.
    pub fn block_at(&self, span: &Span) -> Option<(&str, bool)> {
        self.blocks.get(span).map(|(address, is_sure)| (address.as_str(), *is_sure))
    }
}
