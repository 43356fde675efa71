//! A project as a commit changes it: what a hook has to look at, and how it was before.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Environment, Inputs, Project};
use crate::input::config::{self, Config};
use crate::input::files::snapshot::Snapshot;
use crate::input::files::{staged, walk};
use crate::text::Errors;

impl Inputs {
    /// Takes the paths as a hook passes them. A commit is compared with the one before it, but a first
    /// commit and a run on all files are judged whole. False if the commit changes nothing that is read.
    pub fn for_hook(&mut self) -> bool {
        let Some(staged) = staged::changes() else { return true };
        let given: Vec<_> = self.paths.iter().map(|path| walk::tidy(path)).collect();
        if staged.changed.is_empty() && staged.deleted.is_empty()
            || !given.iter().all(|path| staged.changed.contains(path))
        {
            return true;
        }
        self.base.get_or_insert_with(|| "HEAD".to_owned());
        // Nothing is left of a deleted file to say what used it.
        if staged
            .deleted
            .iter()
            .any(|path| walk::may_matter(path) || path.ends_with(config::FILE_NAME))
        {
            self.paths = vec![".".into()];
        } else if given.is_empty() {
            self.paths = staged.changed.into_iter().filter(|path| walk::may_matter(path)).collect();
        }
        !self.paths.is_empty()
    }

    /// The whole project at a revision, with the configuration that it had. A named file may have been
    /// part of anything, so the paths do not narrow it.
    pub fn at(&self, mut snapshot: Snapshot) -> Self {
        // A file that cannot be brought is missing there, and its findings are new.
        snapshot.bring(self.paths.iter().map(PathBuf::as_path)).ok();
        let options = snapshot.options(&self.options);
        let existed =
            |path: &Path| snapshot.portable(path).filter(|path| options.files.exists(path));
        let file = self.config.file.as_ref().and_then(|file| existed(file.path()?));
        let mut config = file
            .and_then(|path| Config::find(Some(&path), &options.files).ok())
            .unwrap_or_default();
        config.baseline = self.config.baseline.as_deref().and_then(existed);
        let mut paths: Vec<PathBuf> = self.paths.iter().filter_map(|path| existed(path)).collect();
        if self.paths.is_empty()
            || !self
                .paths
                .iter()
                .all(|path| self.options.files.is_dir(path) && existed(path).is_some())
        {
            paths.push(".".into());
        }
        Self { paths, options, config, ..self.clone() }
    }
}

impl Project {
    /// Where named files describe a cluster, the scopes that they link to are read too: a release's
    /// version bears on a policy in another folder.
    pub fn with_linked_scopes(self) -> Result<Self, Errors> {
        let files = &self.inputs.options.files.clone();
        let is_linking = |environment: &Environment| {
            environment.configured.is_none()
                && (environment.inventory.cluster.describes_workloads()
                    || !environment.detected_installations(&[]).is_empty())
        };
        let names_only_files = !self.inputs.paths.is_empty()
            && self.inputs.paths.iter().all(|path| files.is_file(path));
        if self.is_whole || !names_only_files || !self.environments.iter().any(is_linking) {
            return Ok(self);
        }
        let read = |environment: &Environment| {
            let paths = environment.inventory.files.iter().filter_map(|file| file.path());
            Vec::from_iter(paths.map(|path| files.absolute(path)))
        };
        let wanted: HashSet<_> =
            self.environments.iter().chain(&self.switched_off).flat_map(read).collect();
        let paths = self.inputs.paths.iter().cloned().chain([".".into()]).collect();
        let mut whole = Self::load(Inputs { paths, ..self.inputs.clone() })?;
        for environments in [&mut whole.environments, &mut whole.switched_off] {
            environments
                .retain(|environment| read(environment).iter().any(|path| wanted.contains(path)));
        }
        // Files that could not be read at all belong to no scope of either reading.
        whole.environments.extend(
            self.environments
                .into_iter()
                .filter(|environment| environment.inventory.files.is_empty()),
        );
        Ok(Self { is_whole: false, ..whole })
    }
}
