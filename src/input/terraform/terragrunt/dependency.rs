//! `dependency`: another unit's outputs, evaluated from its source. Mocks are not what is deployed.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::config::{labelled, last_argument, reason};
use super::{Config, File, Merge, Shared, is_entry};
use crate::input::files::confine::parent_of;
use crate::input::files::normalize;
use crate::input::terraform::eval::{Evaluator, Lazy};
use crate::input::terraform::hcl::Block;
use crate::input::terraform::value::{Data, Evaluated, Map, Stop, Value};
use crate::text::{Gap, Span};

/// The outputs of a unit, or a resource or module among them.
struct Outputs {
    unit: PathBuf,
    /// As the unit's own evaluator has it. `None` for the root module.
    object: Option<Value>,
    /// What stands in for the outputs that it lacks.
    mocks: Option<Value>,
    shared: Rc<Shared>,
}

impl File {
    /// The files whose `dependency` blocks this one sees.
    pub fn neighbours(&self) -> Vec<File> {
        if self.layer().merge == Merge::None { vec![self.clone()] } else { self.config.merged() }
    }

    pub fn dependency(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
    ) -> Evaluated<Option<Value>> {
        let blocks = labelled(&self.neighbours(), "dependency").swap_remove(name);
        let Some((blocks, (_, last))) = blocks.as_ref().and_then(|x| Some((x, x.last()?))) else {
            let unread = self.config.layers.iter().find_map(|layer| layer.gap.clone());
            return unread.map_or(Ok(None), |gap| Err(Stop::Unknown(gap)));
        };
        let address = self.address(&format!("dependency.{name}.outputs"));
        let outputs = evaluator.remember(address.clone(), &last.header, |evaluator| {
            self.outputs(evaluator, blocks, address, &last.header)
        });
        Ok(Some(Value::record([("outputs", outputs)], &last.header)))
    }

    fn outputs(
        &self,
        evaluator: &mut Evaluator<'_>,
        blocks: &[(File, Arc<Block>)],
        address: String,
        span: &Span,
    ) -> Evaluated {
        let mut argument = |name| last_argument(evaluator, blocks, name);
        let mut flag = |name, default| argument(name)?.map_or(Ok(default), |x| x.to_bool());
        let is_skipped = flag("skip_outputs", false)? || !flag("enabled", true)?;
        let fills_gaps = flag("mock_outputs_merge_with_state", false)?
            || argument("mock_outputs_merge_strategy_with_state")?
                .is_some_and(|strategy| strategy.as_str() != Some("no_merge"));
        let mocks = if is_skipped || fills_gaps { argument("mock_outputs")? } else { None };
        if is_skipped {
            return Ok(mocks.unwrap_or_else(|| Value::map(Map::default(), span)));
        }
        let path = argument("config_path")?.unwrap_or_else(|| Value::null(span));
        let (unit, shared) = (self.config.unit_at(&path)?, Rc::clone(&self.config.shared));
        Ok(evaluator.lazy(address, Rc::new(Outputs { unit, object: None, mocks, shared }), span))
    }
}

impl Config {
    fn unit_at(&self, path: &Value) -> Evaluated<PathBuf> {
        let path = normalize(&self.site.folder.join(&*path.exact_text()?));
        Ok(if is_entry(&path) { parent_of(&path).to_owned() } else { path })
    }

    /// The units that `dependency` and `dependencies` name, as far as that is known.
    pub fn dependencies(self: &Rc<Self>, evaluator: &mut Evaluator<'_>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for blocks in labelled(&self.merged(), "dependency").values() {
            let enabled = last_argument(evaluator, blocks, "enabled").ok().flatten();
            if enabled.is_none_or(|enabled| enabled.to_bool().unwrap_or(true)) {
                paths.extend(last_argument(evaluator, blocks, "config_path").ok().flatten());
            }
        }
        for (file, block) in labelled(&self.merged(), "dependencies").values().flatten() {
            paths.extend(file.argument(evaluator, block, "paths").iter().flat_map(Value::listed));
        }
        paths.iter().filter_map(|path| self.unit_at(path).ok()).collect()
    }
}

impl Outputs {
    /// Puts a question to the other unit's evaluator.
    fn ask<T>(
        &self,
        evaluator: &mut Evaluator<'_>,
        span: &Span,
        question: impl FnOnce(&mut Evaluator<'_>, &Value) -> Evaluated<T>,
    ) -> Evaluated<T> {
        self.shared.used.borrow_mut().insert(self.unit.clone());
        let name = self.shared.name_of(&self.unit);
        let open = |other: &mut Evaluator<'_>| {
            let missing = self.shared.open_unit(other, &self.unit).map_err(Stop::from);
            let gap = missing.map_or_else(|stop| Some(reason(stop, span)), |unit| unit.missing());
            gap.map(|gap| {
                let reason = format!("the outputs of `{name}` are not known: {}", gap.reason);
                Arc::new(Gap { reason, hole: None, ..gap })
            })
        };
        let answer = evaluator.in_other_root(&self.unit, span, open, |other| {
            let object = self.object.clone().unwrap_or_else(|| other.root_outputs(span));
            question(other, &object)
        });
        answer.unwrap_or_else(|| {
            let reason = format!("the unit `{name}` depends on itself");
            Err(Stop::Unknown(Gap::new(reason, span).into()))
        })
    }

    /// Makes one of the other evaluator's values fit for this one.
    fn carry(&self, evaluator: &mut Evaluator<'_>, value: &Value) -> Evaluated {
        evaluator.replace_objects(value, &|evaluator, value| {
            let Data::Object(object) = &value.data else { return Ok(value.clone()) };
            let address = format!("{}:{}", self.shared.name_of(&self.unit), object.address);
            let (unit, shared) = (self.unit.clone(), Rc::clone(&self.shared));
            let inner = Self { unit, object: Some(value.present()), mocks: None, shared };
            Ok(evaluator.lazy(address, Rc::new(inner), &value.span))
        })
    }
}

impl Lazy for Outputs {
    fn member(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        span: &Span,
    ) -> Evaluated<Option<Value>> {
        match self.ask(evaluator, span, |other, object| other.find(object, name, span)) {
            Ok(Some(value)) => self.carry(evaluator, &value).map(Some),
            Ok(None) => match &self.mocks {
                Some(mocks) => evaluator.find(mocks, name, span),
                None => Ok(None),
            },
            // Named after the unit, so that it is one value for all that use it.
            Err(Stop::Unknown(gap)) if self.object.is_none() => {
                let name = format!("{}:output.{name}", self.shared.name_of(&self.unit));
                evaluator.may_fail(&gap);
                Ok(Some(Value::unknown(name, &gap, span)))
            }
            Err(stop) => Err(stop),
        }
    }

    fn whole(&self, evaluator: &mut Evaluator<'_>, span: &Span) -> Evaluated {
        let all = self.ask(evaluator, span, |other, object| Ok(other.expanded(object.clone())))?;
        self.carry(evaluator, &all)
    }
}
