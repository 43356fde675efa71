//! Who is allowed an action on a resource, or any request of a set, under the resource's own policy.

use std::collections::HashMap;

use super::ask::Object;
use super::graph::Graph;
use super::node::{Actor, Id, Named, Proof, best, may_allow};
use crate::iam::catalog;
use crate::iam::eval::Request;
use crate::iam::policy::{Arn, ArnPattern, Glob, Policy, Truth, same_text};
use crate::iam::sets::{self, Answer, Requests};
use crate::input::inventory::{Identity, NamedPolicy};
use crate::text::{Flag, Gap, hole};

/// A resource that the inputs give a policy.
#[derive(Clone, Copy)]
struct Site<'s> {
    resource: Option<&'s str>,
    policy: &'s NamedPolicy,
    place: usize,
    named: &'s [Named],
    role: Option<&'s Identity>,
}

struct Question<'q, 'a> {
    graph: &'q Graph<'a>,
    action: &'q str,
    resource: Option<&'q str>,
    sites: Vec<Site<'q>>,
    /// The positions of the sites whose ARNs are known, and of the others.
    by_arn: HashMap<&'q str, Vec<usize>>,
    open: Vec<usize>,
}

impl Graph<'_> {
    pub(super) fn those_allowed(&self, action: &str, resource: Option<&str>) -> Vec<(Id, Proof)> {
        let question = Question::new(self, action, resource);
        let pattern = Glob::new(&action.to_ascii_lowercase());
        let mut actions: Vec<_> = catalog::actions_matching(&pattern)
            .map(|each| each.name.to_ascii_lowercase())
            .collect();
        actions.push(action.to_ascii_lowercase());
        // Most policies say nothing of the action, and many principals share the rest.
        let mut known = HashMap::<*const Policy, bool>::new();
        let mut bears = |policy: &Policy| {
            let is_wide = actions.len() > 1_000;
            let test = || is_wide || actions.iter().any(|action| may_allow(policy, action));
            *known.entry(policy).or_insert_with(test)
        };
        let mut found: Vec<Option<Proof>> = vec![None; self.nodes.len()];
        for (id, proof) in found.iter_mut().enumerate() {
            let actor = self.inside_actor(id);
            if let Some(actor) = actor.filter(|own| own.layers.identity.iter().any(|p| bears(p))) {
                *proof = question.answer(id, actor, None);
            }
        }
        for site in question.sites.iter().filter(|site| bears(&site.policy.policy)) {
            for id in self.all_named(site.named) {
                let Some(actor) = &self.nodes[id].actor else { continue };
                if !found[id].as_ref().is_some_and(Proof::is_sure) && self.afford_pair() {
                    let both =
                        found[id].take().into_iter().chain(question.answer(id, actor, Some(site)));
                    found[id] = best(both, Proof::is_sure);
                }
            }
        }
        let is_ownerless = resource.and_then(Arn::parse).is_some_and(|arn| arn.account.is_empty());
        if is_ownerless && question.sites.is_empty() && question.stated_owner().is_none() {
            self.assume(Flag::ResourceAccount.overrides(
                "the resource is in the caller's account, and has no policy of its own",
            ));
        }
        found.into_iter().enumerate().filter_map(|(id, proof)| Some((id, proof?))).collect()
    }

    /// Those whom a policy can let in without a policy of their own.
    fn all_named(&self, named: &[Named]) -> Vec<Id> {
        let mut all = Vec::new();
        for each in named {
            match each {
                Named::Node(id) => all.extend([id].into_iter().chain(&self.nodes[*id].forms)),
                Named::Everyone => {
                    all.extend((0..self.nodes.len()).filter(|&id| self.inside_actor(id).is_some()));
                }
                Named::Account(_) => {}
            }
        }
        all
    }
}

impl<'q, 'a> Question<'q, 'a> {
    fn new(graph: &'q Graph<'a>, action: &'q str, resource: Option<&'q str>) -> Self {
        let guarded = graph.guarded.iter().map(|each| Site {
            resource: each.resource,
            policy: each.policy,
            place: each.place,
            named: &each.named,
            role: None,
        });
        let service = Glob::new(&action.split(':').next().unwrap_or_default().to_ascii_lowercase());
        let is_of_service = |site: &Site<'_>| {
            let arn = site.resource.and_then(Arn::parse);
            arn.is_none_or(|arn| service.matches(arn.service) != Truth::No)
        };
        let is_for_roles = action.to_ascii_lowercase().starts_with("sts:");
        let roles = graph.nodes.iter().filter(|_| is_for_roles).filter_map(|node| {
            let role = node.identity()?;
            let (policy, named) = (role.trust.as_ref()?, &node.trusted);
            Some(Site {
                resource: Some(&role.arn),
                policy,
                place: node.place,
                named,
                role: Some(role),
            })
        });
        let sites: Vec<_> = guarded
            .filter(is_of_service)
            .chain(roles)
            .filter(|site| site.may_meet(resource))
            .collect();
        let (mut by_arn, mut open) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (position, site) in sites.iter().enumerate() {
            by_arn.entry(site.resource.unwrap_or_default()).or_default().push(position);
            open.extend(site.resource.is_none_or(super::directory::is_open).then_some(position));
        }
        Self { graph, action, resource, sites, by_arn, open }
    }

    fn stated_owner(&self) -> Option<&'q String> {
        self.graph.places.list.first()?.setup.resource_account.as_ref()
    }

    /// With `site`, only requests on that resource are looked for.
    fn answer(&self, id: Id, actor: &Actor<'_>, site: Option<&Site<'_>>) -> Option<Proof> {
        let is_one = |text: &str| !text.contains(['*', '?']);
        if let Some(resource) = self.resource.filter(|arn| is_one(arn) && is_one(self.action)) {
            return self.ask(id, actor, self.action, resource, site);
        }
        let whole = self.resource.and_then(|arn| self.site_of(id, arn));
        let site = site.or(whole);
        let request = match self.witness(actor, site) {
            Answer::Found(request) => request,
            Answer::None => return None,
            Answer::Undecided(doubt) => {
                let own = actor.identity.map(|identity| &identity.span);
                let span = doubt.span.as_ref().or(own).or(site.map(|site| &site.policy.span))?;
                let gap = Gap { remedy: doubt.remedy.clone(), ..Gap::new(&doubt.reason, span) };
                return Some(Proof::at(span).with_gap(Some(gap)));
            }
        };
        if !sets::is_plausible(&request) {
            return None;
        }
        // The search makes up an account where the policies name none.
        let is_free =
            self.resource.and_then(Arn::parse).is_none_or(|arn| arn.account.contains('*'));
        let at_home =
            Arn::parse(&request.resource).filter(|arn| is_free && !arn.account.is_empty());
        let at_home = at_home.filter(|_| site.is_none()).map(|arn| {
            let [_, partition, service, region, _, resource] = arn.fields();
            format!("arn:{partition}:{service}:{region}:{}:{resource}", actor.caller.account)
        });
        let arns = at_home.iter().chain([&request.resource]);
        let proofs = arns.filter_map(|arn| self.ask(id, actor, &request.action, arn, site));
        best(proofs, Proof::is_sure).or_else(|| {
            // The example fell on a resource whose policy refuses it, and may allow another.
            let refusing = self.site_of(id, &request.resource).filter(|_| site.is_none())?;
            self.answer(id, actor, Some(refusing)).or_else(|| self.elsewhere(id, actor, &request))
        })
    }

    /// Tries one resource for each entry of the actor's statements for the request's action.
    fn elsewhere(&self, id: Id, actor: &Actor<'_>, request: &Request) -> Option<Proof> {
        let lookup = request.action.to_ascii_lowercase();
        let all = actor.layers.identity.iter().flat_map(|policy| policy.statements_for(&lookup));
        let entries = all.flat_map(|(_, statement, _)| &statement.resources).flat_map(|x| &x.items);
        let arns = entries.map(|entry| super::choose::example(entry.pattern.whole()));
        let arns = arns.filter(|arn| {
            Arn::parse(arn).is_some()
                && self.resource.is_none_or(|set| matches(set, arn) != Truth::No)
        });
        best(
            arns.filter_map(|arn| self.ask(id, actor, &request.action, &arn, None)),
            Proof::is_sure,
        )
    }

    fn witness(&self, actor: &Actor<'_>, site: Option<&Site<'_>>) -> Answer {
        let mut resources = Vec::from_iter(self.resource.map(str::to_owned));
        if let Some(own) = site.and_then(|site| site.resource)
            && self.resource.is_none_or(|set| same_text(owner_of(set), own) == Truth::No)
        {
            resources = vec![own.to_owned(), format!("{own}/*")];
        }
        let object = self.object(resources.first().map_or("*", String::as_str), site);
        let Request { caller, context, .. } = self.graph.request(actor, "", &object);
        let named = Arn::parse(&object.arn).map(|arn| arn.account);
        let named = named.filter(|account| crate::iam::policy::arn::is_account_id(account));
        let requests = Requests {
            caller,
            owner: object.owner.clone().or(named.map(str::to_owned)),
            actions: vec![self.action.to_owned()],
            resources,
            context,
            ..Requests::default()
        };
        sets::find_allowed(&self.graph.layers(actor, &object), &requests)
    }

    fn ask(
        &self,
        id: Id,
        actor: &Actor<'_>,
        action: &str,
        arn: &str,
        site: Option<&Site<'_>>,
    ) -> Option<Proof> {
        let site = site.or_else(|| self.site_of(id, arn));
        let proof = self.graph.ask(actor, action, &self.object(arn, site))?;
        let Some(site) = site else { return Some(proof) };
        let doubt = site.resource.filter(|_| site.is_on(arn) != Truth::Yes).map(|own| {
            format!("it is not known whether `{arn}` is `{own}`, which has this policy")
        });
        let account = &self.graph.places[site.place].account;
        let is_apart = self.graph.is_beside(id, site.place, account) == Truth::No;
        let gap = is_apart.then(|| self.graph.may_be_apart(id, site.place, &proof.span));
        Some(proof.doubted(doubt).with_gap(gap))
    }

    fn object<'s>(&self, arn: &str, site: Option<&Site<'s>>) -> Object<'s> {
        let Some(site) = site else {
            return Object { owner: self.stated_owner().cloned(), ..Object::at(arn) };
        };
        let has_owner = Arn::parse(arn).is_some_and(|arn| !arn.account.is_empty());
        let of_place = (!has_owner).then(|| self.graph.places[site.place].account.clone());
        let of_place = of_place.filter(|account| site.resource.is_some() || !hole::any_in(account));
        let object = site.role.map_or_else(|| Object::at(arn), Object::of);
        let owner = self.stated_owner().cloned().or(of_place);
        Object { policy: Some((site.policy, site.place)), owner, ..object }
    }

    /// The site that surely holds `arn`: the node's own scope's, if several have one.
    fn site_of(&self, id: Id, arn: &str) -> Option<&Site<'q>> {
        let known = self.by_arn.get(owner_of(arn)).into_iter().flatten();
        let sites = known.chain(&self.open).map(|&position| &self.sites[position]);
        let own = self.graph.nodes[id].place;
        sites.filter(|site| site.is_on(arn) == Truth::Yes).min_by_key(|site| site.place != own)
    }
}

impl Site<'_> {
    fn is_on(&self, arn: &str) -> Truth {
        if let Some(own) = self.resource {
            return same_text(own, owner_of(arn));
        }
        let clauses = self.policy.policy.statements.iter().flat_map(|each| &each.resources);
        let entries = clauses.flat_map(|clause| &clause.items);
        Truth::any(entries.map(|entry| same_text(owner_of(&entry.text), owner_of(arn))))
    }

    /// Whether it may hold one of the resources that are asked about.
    fn may_meet(&self, set: Option<&str>) -> bool {
        let Some(set) = set else { return true };
        let is_among = |own| matches(owner_of(set), own) != Truth::No;
        self.is_on(set) != Truth::No || self.resource.map_or(set.contains('*'), is_among)
    }
}

/// A bucket's policy is on its objects too.
fn owner_of(resource: &str) -> &str {
    let is_s3 =
        Arn::parse(resource).is_some_and(|arn| arn.service == "s3" && arn.account.is_empty());
    if is_s3 { resource.split('/').next().unwrap_or(resource) } else { resource }
}

fn matches(pattern: &str, arn: &str) -> Truth {
    ArnPattern::new(Glob::new(pattern)).matches(arn, Arn::parse(arn).as_ref(), &|_| None)
}
