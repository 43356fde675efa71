//! `terragrunt.stack.hcl`: the units that it would generate, found without generating them.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::config::reason;
use super::{Config, File, STACK_FILE, STACK_FOLDER, Shared, Site};
use crate::input::files::normalize;
use crate::input::terraform::eval::Evaluator;
use crate::input::terraform::hcl::Block;
use crate::input::terraform::value::{Evaluated, Stop, Value, over_limit};
use crate::text::{Error, Gap, Located, limits};

/// What a stack generates, with the stacks inside it.
#[derive(Default)]
pub struct Stack {
    pub units: Vec<Site>,
    /// The parts that could not be found, each with its label.
    pub missing: Vec<(String, Gap)>,
}

impl Shared {
    /// With `wanted`, it looks only for the unit in that folder.
    pub fn expand(
        self: &Rc<Self>,
        evaluator: &mut Evaluator<'_>,
        folder: &Path,
        wanted: Option<&Path>,
    ) -> Result<Stack, Error> {
        let (mut stack, mut pending) = (Stack::default(), vec![Site::at(folder)]);
        let mut parts = 0;
        while let Some(site) = pending.pop() {
            let (path, folder) = (site.folder.join(STACK_FILE), site.folder.clone());
            let name = format!("stack({})", self.name_of(&folder));
            let file = Config::open(evaluator, name, &path, site, &folder, self)?.own_file();
            for block in file.body().blocks_of("unit").chain(file.body().blocks_of("stack")) {
                parts += 1;
                if parts > limits::TERRAGRUNT_STACK_UNITS
                    || file.config.site.copies.len() > limits::TERRAFORM_MODULE_DEPTH
                {
                    let limit = format!(
                        "{} units or {} levels",
                        limits::TERRAGRUNT_STACK_UNITS,
                        limits::TERRAFORM_MODULE_DEPTH
                    );
                    return Err(over_limit("this stack", &limit, &block.header));
                }
                match file.part(evaluator, block, wanted) {
                    Ok(site) if block.kind == "unit" => stack.units.extend(site),
                    Ok(site) => pending.extend(site),
                    Err(stop) => {
                        stack.missing.push((block.labels.concat(), reason(stop, &block.header)))
                    }
                }
            }
        }
        Ok(stack)
    }

    /// Where the unit in `folder` comes from: a stack above it, or else the disk.
    pub fn site_of(
        self: &Rc<Self>,
        evaluator: &mut Evaluator<'_>,
        folder: &Path,
    ) -> Result<Site, Error> {
        let mut site = Site::at(folder);
        let is_generated = folder.iter().any(|part| part == STACK_FOLDER);
        if is_generated || site.unit_file(folder, evaluator).is_none() {
            let above = Vec::from_iter(folder.ancestors().skip(1));
            for stack in above.into_iter().rev() {
                if evaluator.reader.permit(&stack.join(STACK_FILE)).is_ok() {
                    let mut units = self.expand(evaluator, stack, Some(folder))?.units.into_iter();
                    if let Some(found) = units.find(|unit| unit.folder == folder) {
                        return Ok(found);
                    }
                }
            }
        }
        site.values = evaluator.variable_file(&folder.join("terragrunt.values.hcl")).ok();
        Ok(site)
    }
}

impl File {
    fn part(
        &self,
        evaluator: &mut Evaluator<'_>,
        block: &Block,
        wanted: Option<&Path>,
    ) -> Evaluated<Option<Site>> {
        let outer = &self.config.site;
        let beside = self.argument(evaluator, block, "no_dot_terragrunt_stack")?.non_null();
        let hidden =
            if beside.map_or(Ok(false), |flag| flag.to_bool())? { "" } else { STACK_FOLDER };
        let folder =
            normalize(&outer.folder.join(hidden).join(self.text(evaluator, block, "path")?));
        if wanted.is_some_and(|wanted| !wanted.starts_with(&folder)) {
            return Ok(None);
        }
        let source =
            Located { value: self.text(evaluator, block, "source")?, span: block.header.clone() };
        let original = outer.locate(&source, evaluator).map_err(|gap| Stop::Unknown(gap.into()))?;
        let values = block.body.expr("values").map(|expr| {
            let address = self.address(&format!("{}.{}.values", block.kind, block.labels.concat()));
            evaluator.remember(address, &expr.span, |evaluator| {
                self.argument(evaluator, block, "values")
            })
        });
        let addition = block.body.blocks_of("autoinclude").next();
        Ok(Some(Site {
            copies: [outer.copies.clone(), vec![(folder.clone(), original)]].concat(),
            folder,
            values: Some(values.unwrap_or_else(|| Value::record([], &block.header))),
            addition: addition
                .map(|block| Arc::new(Gap::new("`autoinclude` is not read", &block.header))),
        }))
    }
}
