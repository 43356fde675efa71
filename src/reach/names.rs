//! Whether a principal can make all the calls of an edge, on resources that it names itself if need be.

use super::ask::Object;
use super::choose::{MADE_UP, example};
use super::edges::{Call, Edge};
use super::graph::Graph;
use super::node::{Actor, Proof, best};
use crate::iam::eval::{Context, Evaluation};
use crate::iam::policy::{Effect, Field, Glob};
use crate::text::{distinct, words};

/// Names that are tried for one new resource.
const MOST_NAMES: usize = 16;

/// What an edge's calls are made on.
#[derive(Default)]
pub struct Setting<'s> {
    /// The calls on its type are made on it.
    pub objects: &'s [&'s Object<'s>],
    /// Keys for the calls on anything else.
    pub facts: Option<&'s Context>,
    /// Rules out a name for a resource of the first call's type.
    pub is_taken: Option<&'s dyn Fn(&str) -> bool>,
}

impl Graph<'_> {
    /// The calls on one type of resource have to be allowed on the same one.
    pub(super) fn makes_calls(
        &self,
        actor: &Actor<'_>,
        place: usize,
        edge: &Edge,
        setting: &Setting<'_>,
    ) -> Option<Proof> {
        if !edge.calls().all(|call| actor.may_hold(&call.action().to_ascii_lowercase())) {
            return None;
        }
        let mut whole: Option<Proof> = None;
        for resource in distinct(edge.calls().map(|call| &call.1)) {
            let calls: Vec<_> = edge.calls().filter(|call| call.1 == *resource).collect();
            let on = |object: &Object<'_>| {
                let proofs = calls.iter().map(|call| self.ask(actor, call.action(), object));
                proofs.collect::<Option<Vec<_>>>()?.into_iter().reduce(Proof::and)
            };
            let given = setting.objects.iter().find(|object| calls[0].is_on(&object.arn));
            let proof = match given {
                Some(object) => on(object)?,
                None => {
                    let mut arns = self.names_for(actor, place, &calls);
                    arns.retain(|arn| !setting.is_taken.is_some_and(|is_taken| is_taken(arn)));
                    let facts = setting.facts.cloned().unwrap_or_default();
                    let new =
                        |arn| Object { is_new: true, facts: facts.clone(), ..Object::at(arn) };
                    best(arns.into_iter().filter_map(|arn| on(&new(arn))), Proof::is_sure)?
                }
            };
            whole = Some(whole.map_or(proof.clone(), |earlier| earlier.and(proof)));
        }
        Some(whole?.doubted(edge.doubt.as_ref()))
    }

    /// ARNs in the actor's own account: a plain one, and one for each pattern in its policies.
    fn names_for(&self, actor: &Actor<'_>, place: usize, calls: &[&Call]) -> Vec<String> {
        let Some((service, start, fixed)) = calls.first().and_then(|call| call.resource()) else {
            return vec!["*".to_owned()];
        };
        let place = &self.places[place];
        let account = if fixed.is_empty() { actor.caller.account.as_str() } else { "" };
        let plain = format!("{start}{}", if fixed.is_empty() { MADE_UP } else { fixed });
        let mut arns = vec![place.arn(service, account, &plain)];
        for call in calls {
            let request = self.request(actor, call.action(), &Object::at("*"));
            let check = Evaluation::new(&actor.layers, &request);
            let all =
                actor.layers.policies().flat_map(|policy| policy.statements_for(&check.action));
            let allows = all.filter(|(_, statement, _)| statement.effect != Some(Effect::Deny));
            let clauses = allows.flat_map(|(_, statement, _)| &statement.resources);
            for item in clauses.filter(|clause| !clause.negated).flat_map(|clause| &clause.items) {
                let resolved =
                    |field| item.pattern.field(field)?.resolve(&|key| check.variable(key));
                let Some(resource) = resolved(Field::Resource).map(|glob| example(&glob)) else {
                    continue;
                };
                let resource = match resource.starts_with(start) {
                    _ if !fixed.is_empty() => plain.clone(),
                    true => resource,
                    false => format!("{start}{resource}"),
                };
                let region = item.pattern.field(Field::Region).filter(|glob| !glob.is_any());
                let region = region.map(|glob: &Glob| example(glob));
                let region =
                    if service == "iam" { "" } else { region.as_ref().unwrap_or(&place.region) };
                arns.push(format!(
                    "arn:{}:{service}:{region}:{account}:{resource}",
                    place.partition
                ));
            }
        }
        distinct(arns).into_iter().take(MOST_NAMES).collect()
    }
}

/// "replaces the code of the function `export`, with `lambda:UpdateFunctionCode`"
pub fn wording(edge: &Edge, object: Option<&str>, first: Option<&str>) -> String {
    let object = object.map(|name| format!(" `{name}`")).unwrap_or_default();
    let actions = distinct(first.into_iter().chain(edge.calls().map(Call::action)));
    format!("{}{object} ({})", edge.how, words::quoted(actions, "and"))
}
