//! Lists the blocks that hold IAM and have no instance.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::switches::repetition_of;
use super::{Evaluator, Module};
use crate::input::switches::{Setting, Switch, SwitchedOff};
use crate::input::terraform::aws::DOCUMENT;
use crate::input::terraform::hcl::Block;
use crate::input::terraform::installed;
use crate::text::{Origin, Span};

impl Evaluator<'_> {
    /// A block that is on in any of `modules` has been read, and is not listed. `is_read` tells the
    /// resource types that the inventory takes. This makes further instances, so it comes last.
    pub fn switched_off(
        &mut self,
        modules: &[Rc<Module>],
        is_read: fn(&str) -> bool,
    ) -> Vec<SwitchedOff> {
        let mut search =
            Search { evaluator: self, is_read, seen: HashSet::new(), found: Vec::new() };
        for module in modules {
            for (key, block) in iam_blocks(module, is_read) {
                if !search.is_off(module, key, block) {
                    search.seen.insert(block.span.clone());
                }
            }
        }
        for module in modules {
            let before = search.found.len();
            search.list_blocks(module, None);
            if search.found.len() == before {
                search.list_if_emptied(module);
            }
            search.list_calls(module, None);
        }
        search.found
    }
}

struct Search<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    is_read: fn(&str) -> bool,
    /// The blocks that are on somewhere, or are listed already.
    seen: HashSet<Span>,
    found: Vec<SwitchedOff>,
}

impl Search<'_, '_> {
    fn is_off(&mut self, module: &Rc<Module>, key: &str, block: &Block) -> bool {
        repetition_of(block).is_some()
            && self.evaluator.resolve(module, key, &block.header).is_ok_and(|instances| {
                instances.as_unknown().is_none() && instances.instances().is_empty()
            })
    }

    /// `outer` is the call that is off, if `module` is only there to be looked into.
    fn entry(
        &mut self,
        module: &Rc<Module>,
        key: &str,
        block: &Block,
        outer: Option<&SwitchedOff>,
    ) -> SwitchedOff {
        let own = self.evaluator.switches_of(module, block);
        let reason = match (outer, repetition_of(block).map(|repetition| &*repetition.name)) {
            (Some(outer), _) => format!("it is in `{}`", outer.what),
            (None, Some("count")) => "its `count` is 0".to_owned(),
            (None, Some("for_each")) => "its `for_each` is empty".to_owned(),
            (None, _) => "its `enabled` is false".to_owned(),
        };
        let needs_values = own.iter().any(|switch| switch.setting == Setting::Open);
        let is_link =
            ["_attachment", "_membership", "_exclusive"].iter().any(|end| kind(key).ends_with(end));
        let is_for_given_arns = is_link && needs_values && !block.span.text().contains(":policy/");
        SwitchedOff {
            what: module.address_of(key),
            reason,
            span: block.span.clone(),
            switches: outer.iter().flat_map(|outer| outer.switches.clone()).chain(own).collect(),
            has_content: !is_for_given_arns,
        }
    }

    /// What a downloaded module leaves off by itself is not the user's to mend.
    fn list_blocks(&mut self, module: &Rc<Module>, outer: Option<&SwitchedOff>) {
        for (key, block) in iam_blocks(module, self.is_read) {
            if !is_downloaded(block) && self.seen.insert(block.span.clone()) {
                let entry = self.entry(module, key, block, outer);
                self.found.push(entry);
            }
        }
    }

    /// Lists the calls that are off and what is in them, and says whether any holds IAM.
    fn list_calls(&mut self, module: &Rc<Module>, outer: Option<&SwitchedOff>) -> bool {
        let mut any_holds_iam = false;
        for (key, block) in module.config.blocks("module") {
            let is_wanted = outer.is_some() || self.is_off(module, key, block);
            if !is_wanted
                || is_downloaded(block)
                || (outer.is_none() && self.seen.contains(&block.span))
            {
                continue;
            }
            let Some(called) = self.evaluator.instance_as_if_on(module, block) else { continue };
            let entry = self.entry(module, key, block, outer);
            self.list_blocks(&called, Some(&entry));
            let holds_iam = self.list_calls(&called, Some(&entry))
                || iam_blocks(&called, self.is_read).next().is_some()
                || called
                    .missing
                    .as_ref()
                    .is_some_and(|missing| installed::holds_iam(&missing.source));
            any_holds_iam |= holds_iam;
            if self.seen.insert(block.span.clone()) && holds_iam {
                self.found.push(entry);
            }
        }
        any_holds_iam
    }

    /// Lists a call whose arguments, such as `create = false`, leave the module without any IAM.
    fn list_if_emptied(&mut self, module: &Rc<Module>) {
        let Some(caller) = &module.caller else { return };
        let blocks: Vec<_> = iam_blocks(module, self.is_read).collect();
        if is_downloaded(&caller.block)
            || self.seen.contains(&caller.block.span)
            || !blocks.iter().all(|(key, block)| self.is_off(module, key, block))
        {
            return;
        }
        let mut switches = Vec::new();
        for (_, block) in blocks {
            let own = self.evaluator.switches_of(module, block);
            let is_inside = |switch: &Switch| folder(&switch.span) == folder(&block.span);
            if !own.iter().any(|switch| switch.changes() && is_inside(switch)) {
                switches.extend(own);
            }
        }
        if switches.iter().any(Switch::changes) {
            self.seen.insert(caller.block.span.clone());
            self.found.push(SwitchedOff {
                what: module.address.clone(),
                reason: "its arguments leave it without any role or policy".to_owned(),
                span: caller.block.span.clone(),
                switches,
                has_content: true,
            });
        }
    }
}

fn iam_blocks(
    module: &Module,
    is_read: fn(&str) -> bool,
) -> impl Iterator<Item = (&str, &Arc<Block>)> {
    let blocks = module.config.blocks("resource").chain(module.config.blocks("data"));
    blocks.filter(move |(key, block)| holds_iam(kind(key), block, is_read))
}

/// A bucket or a queue holds IAM only if it is given a policy.
fn holds_iam(kind: &str, block: &Block, is_read: fn(&str) -> bool) -> bool {
    let has_policy = || block.body.attributes.iter().any(|x| x.name.ends_with("policy"));
    let text = block.span.text();
    kind == DOCUMENT
        || (is_read(kind)
            && (kind.starts_with("aws_iam_") || kind.ends_with("_policy") || has_policy()))
        || (block.kind == "resource" && (text.contains("Statement") || text.contains(DOCUMENT)))
}

fn kind(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(kind, _)| kind)
}

fn is_downloaded(block: &Block) -> bool {
    block.span.file().read_only() == Some(Origin::DownloadedModule)
}

fn folder(span: &Span) -> Option<&Path> {
    span.file().path()?.parent()
}
