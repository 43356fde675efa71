//! What is to be reached, and who has it by their own permissions.

use std::sync::Arc;

use super::ask::Object;
use super::choose::MADE_UP;
use super::graph::Graph;
use super::node::{Actor, Form, Id, Proof};
use crate::iam::catalog;
use crate::iam::eval::KeyValue;
use crate::iam::policy::{Arn, Glob};
use crate::text::Error;

#[derive(Clone, Debug)]
pub enum Goal {
    /// Everything on everything.
    Admin,
    /// Wildcards mean any of the set. Without a resource, any resource will do.
    Access { action: String, resource: Option<String> },
}

/// An action that only a wildcard over all services matches.
pub const ANY_ACTION: &str = "any-service:AnyAction";

/// If these get through too, no Deny or boundary holds back what matters. Each is on a service's type of resource.
pub const TELLING: [(&str, &str, &str); 4] = [
    ("iam:AttachRolePolicy", "iam", "role/"),
    ("iam:CreateRole", "iam", "role/"),
    ("ec2:TerminateInstances", "ec2", "instance/"),
    ("secretsmanager:GetSecretValue", "secretsmanager", "secret:"),
];

impl Goal {
    /// "Nobody can" would hold for ever for an action or an ARN that is misspelt.
    pub fn access(action: &str, resource: Option<&str>) -> Result<Self, Error> {
        if catalog::actions_matching(&Glob::new(&action.to_ascii_lowercase())).next().is_none() {
            let help =
                catalog::suggest_action(action).map(|known| format!("did you mean `{known}`?"));
            if help.is_some() || !action.contains(':') || action.contains(['*', '?']) {
                return Err(Error::usage(format!("`{action}` is not a known action")).suggest(help));
            }
        }
        let resource = resource.filter(|resource| *resource != "*");
        if let Some(resource) = resource.filter(|resource| Arn::parse(resource).is_none()) {
            return Err(Error::usage(format!("`{resource}` is neither an ARN nor `*`")));
        }
        let action = catalog::action(action).map_or(action, |known| known.name);
        Ok(Self::Access { action: action.to_owned(), resource: resource.map(str::to_owned) })
    }
}

impl Graph<'_> {
    /// The nodes whose own requests meet the goal.
    pub(super) fn holders_of(&self, goal: &Goal) -> Vec<(Id, Proof)> {
        match goal {
            Goal::Admin => {
                (0..self.nodes.len()).filter_map(|id| Some((id, self.administers(id)?))).collect()
            }
            Goal::Access { action, resource } => self.those_allowed(action, resource.as_deref()),
        }
    }

    /// The node's actor, if its policies are in the inputs and it can make any request.
    pub(super) fn inside_actor(&self, id: Id) -> Option<&Actor<'_>> {
        let node = &self.nodes[id];
        node.actor.as_ref().filter(|actor| !actor.is_outside && node.form != Form::Launcher)
    }

    pub(super) fn administers(&self, id: Id) -> Option<Proof> {
        let actor = self.inside_actor(id)?;
        let mut known = self.memory.administrators.borrow_mut();
        known.entry(id).or_insert_with(|| self.has_everything(actor, self.nodes[id].place)).clone()
    }

    pub(super) fn has_everything(&self, actor: &Actor<'_>, place: usize) -> Option<Proof> {
        if !actor.may_hold(&ANY_ACTION.to_ascii_lowercase()) {
            return None;
        }
        // An SCP that lists the services in use leaves an administrator one.
        let mut unguarded = actor.clone();
        Arc::make_mut(&mut unguarded.layers).scp.clear();
        let mut proof = self.ask(&unguarded, ANY_ACTION, &Object::tagged("*", Some(&[])))?;
        for (action, service, start) in TELLING {
            let arn = self.places[place].arn(
                service,
                &actor.caller.account,
                &format!("{start}{MADE_UP}"),
            );
            let object = Object { is_new: true, ..Object::tagged(&arn, Some(&[])) };
            let object = object.with("iam:PermissionsBoundary", KeyValue::Absent);
            proof = proof.and(self.ask(actor, action, &object)?);
        }
        Some(proof)
    }
}
