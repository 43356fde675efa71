//! Recovers what an unknown value in a plan will be, from what its expression refers to.
//!
//! The plan has references but no expressions. So only arguments that are by their nature one
//! other resource's name, ARN or document are recovered, and only if one reference can be meant.

use super::Export;
use super::configuration::{Segment, address, references, segments};
use super::records::Record;
use crate::input::terraform::aws::DOCUMENT;
use crate::text::{Node, limits};

/// An attribute that is unknown in the plan.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub record: &'a Record<'a>,
    pub attribute: &'a str,
}

/// What an argument can be a link to.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// The attribute that is meant where the reference names none.
    attribute: &'static str,
    /// How the types of the resources start.
    kinds: &'static [&'static str],
}

impl Wanted {
    pub fn by(argument: &str) -> Option<Self> {
        let (attribute, kinds): (_, &[&str]) = match argument {
            "policy"
            | "assume_role_policy"
            | "content"
            | "inline_policy"
            | "source_json"
            | "override_json"
            | "source_policy_documents"
            | "override_policy_documents" => ("json", &[DOCUMENT]),
            "role" | "user" | "group" | "roles" | "users" | "groups" | "role_name"
            | "user_name" | "group_name" => ("name", &["aws_iam_"]),
            // An ARN of any other kind is often followed by `/*`.
            "resources"
            | "not_resources"
            | "identifiers"
            | "values"
            | "permissions_boundary"
            | "value" => ("arn", &["aws_iam_", "aws_sqs_queue", "aws_kms_key", "aws_sns_topic"]),
            "queue_url" | "key_id" | "bucket" | "repository" | "cluster_name"
            | "vpc_endpoint_id" | "file_system_id" => ("id", &["aws_"]),
            _ if argument.ends_with("arn") || argument.ends_with("arns") => ("arn", &["aws_"]),
            _ => return None,
        };
        Some(Self { attribute, kinds })
    }
}

/// The instance of a resource or module whose block an expression is in.
#[derive(Clone, Copy)]
struct Site<'s> {
    module: &'s str,
    instance: &'s str,
    index: &'s str,
}

/// The unknowns that an expression depends on.
#[derive(Default)]
struct Trace<'a> {
    targets: Vec<Target<'a>>,
    /// A reference could not be followed, so there may be others.
    lost: bool,
    /// They came through `for_each`, so they are shared out among the instances.
    shared: bool,
    steps: usize,
}

impl<'a> Export<'a> {
    /// What the `count` unknown values of an argument are.
    pub(super) fn targets(
        &self,
        record: &Record<'_>,
        argument: &str,
        expression: &'a Node,
        count: usize,
    ) -> Option<Vec<Target<'a>>> {
        let wanted = Wanted::by(argument)?;
        let site = Site {
            module: &record.header.module,
            instance: &record.header.address,
            index: &record.index,
        };
        let mut trace = Trace::default();
        self.trace(expression, site, wanted, &mut trace);
        let Trace { targets, lost, shared, .. } = trace;
        let fits = |target: &Target<'_>| {
            wanted.kinds.iter().any(|kind| target.record.header.kind.starts_with(kind))
        };
        let targets = match shared && !record.index.is_empty() {
            true => vec![self.share(record, argument, &targets, lost)?],
            false => Some(targets).filter(|_| !lost)?,
        };
        (targets.len() == count && targets.iter().all(fits)).then_some(targets)
    }

    /// The one of the unknowns in a `for_each` that this instance takes.
    fn share(
        &self,
        record: &Record<'_>,
        argument: &str,
        targets: &[Target<'a>],
        lost: bool,
    ) -> Option<Target<'a>> {
        let siblings = self.instances.get(&*record.block)?.iter();
        let takers: Vec<_> = siblings.filter(|sibling| sibling.is_unknown(argument)).collect();
        // With one for each instance, none can have come from the reference that was lost.
        let one_each = takers.len() == targets.len();
        let key = record.index.trim_matches(['[', ']', '"']);
        let is_namesake = |target: &&Target<'_>| {
            target.record.index == record.index
                || target.record.block.rsplit('.').next() == Some(key)
        };
        // Where all go to one identity, it does not matter which instance attaches which.
        let holder = |record: &Record<'_>| {
            let expression =
                self.configuration.block(&record.block)?.dig(&["expressions", "role"])?;
            Some(references(expression).all(|x| !x.starts_with("each.")))
        };
        let position = takers.iter().position(|taker| taker.index == record.index);
        match targets {
            _ if lost && !one_each => None,
            [only] => Some(*only),
            _ if one_each && holder(record) == Some(true) && argument == "policy_arn" => {
                targets.get(position?).copied()
            }
            _ => {
                let mut namesakes = targets.iter().filter(is_namesake);
                namesakes.next().filter(|_| namesakes.next().is_none()).copied()
            }
        }
    }

    fn trace(&self, expression: &'a Node, site: Site<'_>, wanted: Wanted, trace: &mut Trace<'a>) {
        trace.steps += 1;
        if trace.steps > limits::TERRAFORM_PLAN_LINKS {
            trace.lost = true;
            return;
        }
        let by_own_key = references(expression).any(|x| matches!(x, "each.key" | "count.index"));
        let own_index = if by_own_key { site.index } else { "" };
        for reference in references(expression) {
            let parts = segments(reference);
            let names: Vec<_> = parts.iter().map(|part| part.name).collect();
            match names.as_slice() {
                ["path" | "terraform" | "count", ..] | ["each", "key"] => {}
                ["each", ..] => self.trace_each(site, wanted, trace),
                ["var", name, ..] => self.trace_variable(name, site.module, wanted, trace),
                ["module", _, output, ..] => {
                    self.trace_output(&parts, output, site.module, wanted, trace)
                }
                ["local" | "module", ..] => trace.lost = true,
                _ => self.trace_resource(&parts, site.module, own_index, wanted, trace),
            }
        }
    }

    fn trace_each(&self, site: Site<'_>, wanted: Wanted, trace: &mut Trace<'a>) {
        trace.shared = true;
        match self
            .configuration
            .block(site.instance)
            .and_then(|block| block.get("for_each_expression"))
        {
            Some(expression) => self.trace(expression, site, wanted, trace),
            None => trace.lost = true,
        }
    }

    fn trace_variable(&self, name: &str, module: &str, wanted: Wanted, trace: &mut Trace<'a>) {
        // The root's variables and all defaults are known, so they are not what is looked for.
        let call = self.configuration.block(module);
        let Some(expression) = call.and_then(|call| call.dig(&["expressions", name])) else {
            return;
        };
        if let [caller @ .., _, call] = segments(module).as_slice() {
            let site = Site { module: &address(caller), instance: module, index: call.index };
            self.trace(expression, site, wanted, trace);
        }
    }

    fn trace_output(
        &self,
        parts: &[Segment<'_>],
        output: &str,
        module: &str,
        wanted: Wanted,
        trace: &mut Trace<'a>,
    ) {
        let callee = within(module, parts.get(..2).unwrap_or_default());
        match self
            .configuration
            .block(&callee)
            .and_then(|x| x.dig(&["module", "outputs", output, "expression"]))
        {
            Some(expression) => self.trace(
                expression,
                Site { module: &callee, instance: &callee, index: "" },
                wanted,
                trace,
            ),
            None => trace.lost = true,
        }
    }

    fn trace_resource(
        &self,
        parts: &[Segment<'a>],
        module: &str,
        own_index: &str,
        wanted: Wanted,
        trace: &mut Trace<'a>,
    ) {
        let length = if parts.first().is_some_and(|part| part.name == "data") { 3 } else { 2 };
        let Some(([kind @ .., last], rest)) = parts.split_at_checked(length) else { return };
        let block = within(module, &[kind, &[Segment { index: "", ..*last }]].concat());
        let attribute = rest.first().map_or(wanted.attribute, |part| part.name);
        let index = if last.index.is_empty() { own_index } else { last.index };
        for &record in self.instances.get(&*block).into_iter().flatten() {
            let is_meant = index.is_empty() || record.index.is_empty() || record.index == index;
            let is_new = || {
                !trace
                    .targets
                    .iter()
                    .any(|x| std::ptr::eq(x.record, record) && x.attribute == attribute)
            };
            if is_meant && record.is_unknown(attribute) && is_new() {
                trace.targets.push(Target { record, attribute });
            }
        }
    }
}

fn within(module: &str, parts: &[Segment<'_>]) -> String {
    address(&[&segments(module), parts].concat())
}
