//! The names of variables, by which a tfvars file is matched to its root.

use std::path::Path;

use super::eval::Evaluator;
use super::with_deep_stack;
use crate::input::Options;
use crate::input::files::confine::parent_of;
use crate::text::Error;

/// Each variable of the root in `folder`, and whether it has a value without a further file.
pub fn declared_variables(folder: &Path, options: &Options) -> Vec<(String, bool)> {
    with_deep_stack(|| Ok(Evaluator::new(folder, options, Vec::new())?.declared_variables()))
        .unwrap_or_default()
}

pub fn variables_set_by(file: &Path, options: &Options) -> Result<Vec<String>, Error> {
    with_deep_stack(|| {
        let mut evaluator = Evaluator::without_root(parent_of(file), options);
        let values = evaluator.variable_file(&options.files.absolute(file))?;
        Ok(values.as_map().iter().flat_map(|map| map.iter()).map(|(name, _)| name.into()).collect())
    })
}
