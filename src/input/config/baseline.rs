//! The findings that a repository had when it adopted the tool.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::input::files::write;
use crate::text::{Error, SourceFile, stored};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: i64,
    /// Each entry excuses one finding.
    #[serde(default, rename = "finding", skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<BaselineEntry>,
}

/// It holds no line number, so that it survives edits elsewhere in the file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BaselineEntry {
    /// As [`super::Root::key`] gives it.
    pub file: String,
    pub rule: String,
    pub sid: Option<String>,
    /// A hash of what the finding is about.
    pub fingerprint: String,
    /// For readers. It is not compared, since wording changes between releases.
    pub message: String,
}

impl Baseline {
    pub const FILE_NAME: &str = "iamcheck-baseline.toml";

    pub fn new(mut entries: Vec<BaselineEntry>) -> Self {
        entries.sort();
        Self { version: stored::VERSION, entries }
    }

    pub fn parse(file: &Arc<SourceFile>) -> Result<Self, Error> {
        stored::read(file)
    }

    /// Replaces the file in one step, so that a failure leaves the old one whole.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let text =
            toml::to_string(self).map_err(|error| Error::new("output", error.to_string()))?;
        write::file(path, &text)
    }
}
