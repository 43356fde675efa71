//! What an answer rests on besides the inputs. `report` puts it into words.

use super::push_once;

/// Something that was inferred or defaulted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// A clause such as "the region is `eu-west-1`", and what would say otherwise.
    Claim(String, Option<Flag>),
    /// Values that only the policy under test gave.
    FromPolicy(Vec<(Flag, String)>),
    /// A workload's settings that nothing gave, with their defaults.
    DefaultSettings(Vec<(String, String)>),
    /// What `diff` could not read, and takes to be the same on both sides.
    Unchanged(String),
}

/// What a user can give to replace an assumption.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    Cluster,
    Region,
    Account,
    Partition,
    Var,
    VarFile,
    Environment,
    Role,
    Context,
    /// One key, with a value to try: `aws:SecureTransport=false`.
    ContextKey(&'static str),
    ResourceAccount,
    ResourcePolicy,
    Scp,
    Rcp,
    Workload,
    /// The version of the workload of this name.
    Version(String),
    Settings,
    Setting(String),
}

#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub assumptions: Vec<Assumption>,
    pub notes: Vec<String>,
}

impl Flag {
    pub fn overrides(self, claim: impl Into<String>) -> Assumption {
        Assumption::Claim(claim.into(), Some(self))
    }

    /// What it gives a value to: "region", "node-role".
    pub fn name(&self) -> &str {
        match self {
            Self::Cluster => "cluster",
            Self::Region => "region",
            Self::Account => "account",
            Self::Partition => "partition",
            Self::Var => "var",
            Self::VarFile => "var-file",
            Self::Environment => "environment",
            Self::Role => "role",
            Self::Context | Self::ContextKey(_) => "context",
            Self::ResourceAccount => "resource-account",
            Self::ResourcePolicy => "resource-policy",
            Self::Scp => "scp",
            Self::Rcp => "rcp",
            Self::Workload | Self::Version(_) => "workload",
            Self::Settings => "set",
            Self::Setting(name) => name,
        }
    }
}

impl From<String> for Assumption {
    fn from(claim: String) -> Self {
        Self::Claim(claim, None)
    }
}

impl From<&str> for Assumption {
    fn from(claim: &str) -> Self {
        claim.to_owned().into()
    }
}

impl Remarks {
    pub fn assume(&mut self, assumption: impl Into<Assumption>) {
        push_once(&mut self.assumptions, assumption.into());
    }

    pub fn note(&mut self, note: impl Into<String>) {
        push_once(&mut self.notes, note.into());
    }

    pub fn absorb(&mut self, other: Self) {
        other.assumptions.into_iter().for_each(|assumption| self.assume(assumption));
        other.notes.into_iter().for_each(|note| self.note(note));
    }
}
