//! The caller and all the layers over a subject, with each resource's own policy found as it is asked for.

use std::sync::Arc;

use super::{Setup, Subject, unread_modules};
use crate::iam::eval::{self, Caller, CallerKind, Evaluation, Layer, Layers, Request};
use crate::iam::policy::{Arn, Policy, Truth, same_text};
use crate::input::inventory::NamedPolicy;
use crate::text::{Errors, Gap, Remarks, hole};

pub struct Stack<'a> {
    pub subject: &'a Subject<'a>,
    pub caller: Option<Caller>,
    /// What any answer on this stack rests on.
    pub remarks: Remarks,
    /// Every layer but the resource's.
    base: Arc<Layers>,
    /// Resource policies that were given without saying what they are on.
    floating: Vec<Arc<Policy>>,
    resource_account: Option<String>,
    /// Whether a floating policy is only on resources of the services that it names.
    by_service: bool,
}

impl<'a> Stack<'a> {
    /// Fails if a policy that could bear on the subject is invalid. `account` fills the caller's, if that is open.
    pub fn new(
        subject: &'a Subject<'a>,
        setup: &Setup,
        account: Option<&str>,
    ) -> Result<Self, Errors> {
        let identity = subject.identity.as_ref();
        let boundary = identity
            .and_then(|identity| identity.boundary.as_ref())
            .filter(|_| setup.layers.boundary.is_empty());
        let loose = loose_resource_policies(subject);
        let used = subject.policies.iter().chain(boundary).chain(loose.iter().copied());
        Errors::check(used.flat_map(|named| named.policy.problems_as(named.kind)).collect())?;

        let mut base = setup.layers.clone();
        base.identity.splice(..0, subject.documents());
        base.boundary.extend(boundary.map(|named| Arc::clone(&named.policy)));
        let narrowing = subject.inventory.cluster.session_policies.iter();
        let narrowing =
            narrowing.filter(|(role, _)| identity.is_some_and(|identity| identity.arn == *role));
        base.session.extend(narrowing.map(|(_, named)| Arc::clone(&named.policy)));
        let mut floating = std::mem::take(&mut base.resource);
        floating.extend(loose.iter().map(|named| Arc::clone(&named.policy)));
        let (caller, resource_account) =
            (caller(subject, setup, account), setup.resource_account.clone());
        Ok(Self {
            subject,
            caller,
            remarks: disclosures(subject, setup),
            base: Arc::new(base),
            floating,
            resource_account,
            by_service: false,
        })
    }

    /// For runs that touch many resources, of which a given resource policy is on only some.
    pub fn over_many_resources(self) -> Self {
        Self { by_service: true, ..self }
    }

    /// Gives the request this stack's caller and owner, where it has none of its own.
    pub fn complete(&self, mut request: Request) -> Request {
        request.caller = match request.caller {
            Some(given) => Some(with_known_path(given, self.caller.as_ref())),
            None => self.caller.clone(),
        };
        request.resource_account =
            request.resource_account.or_else(|| self.resource_account.clone());
        request
    }

    pub fn denies(&self, request: Request) -> bool {
        let request = self.complete(request);
        eval::decide(&self.layers_for(&request), &request).is_deny()
    }

    pub fn layers_for(&self, request: &Request) -> Arc<Layers> {
        match self.resource_policies(request) {
            policies if policies.is_empty() => Arc::clone(&self.base),
            resource => Arc::new(Layers { resource, ..Layers::clone(&self.base) }),
        }
    }

    /// The subject's own trust policy, as given by a flag or else by the inputs.
    pub fn trust(&self) -> Vec<Arc<Policy>> {
        let given: Vec<_> =
            self.floating.iter().filter(|policy| is_for_service(policy, "sts")).cloned().collect();
        let own = self.subject.identity.iter().flat_map(|identity| &identity.trust);
        if given.is_empty() { own.map(|named| Arc::clone(&named.policy)).collect() } else { given }
    }

    fn resource_policies(&self, request: &Request) -> Vec<Arc<Policy>> {
        let inventory = &self.subject.inventory;
        if self.floating.is_empty()
            && inventory.resource_policies.is_empty()
            && inventory.identities.is_empty()
        {
            return Vec::new();
        }
        let check = Evaluation::new(&self.base, request);
        let fits = |policy: &&Arc<Policy>| {
            !self.by_service || (check.arn.is_some() && is_for_service(policy, check.service()))
        };
        // Under a workload, a given trust policy is the subject's own and no other role's.
        let is_own = || {
            self.subject
                .identity
                .as_ref()
                .is_none_or(|it| same_text(&it.arn, &request.resource) != Truth::No)
        };
        let on_other_role = self.by_service
            && check.service() == "sts"
            && request.caller == self.caller
            && !is_own();
        let given: Vec<_> =
            self.floating.iter().filter(fits).filter(|_| !on_other_role).cloned().collect();
        if !given.is_empty() || request.resource == "*" {
            return given;
        }
        if check.resource_layer() == Some(Layer::Trust) {
            let roles = inventory.roles_at(&request.resource).into_iter();
            return roles
                .filter_map(|role| Some(Arc::clone(&role.trust.as_ref()?.policy)))
                .take(1)
                .collect();
        }
        let found = inventory
            .resource_policies
            .iter()
            .map(|held| (held, is_on(&held.resource, &request.resource)));
        let (sure, doubtful): (Vec<_>, Vec<_>) =
            found.filter(|(_, on)| *on != Truth::No).partition(|(_, on)| *on == Truth::Yes);
        if !sure.is_empty() {
            return sure.into_iter().map(|(held, _)| Arc::clone(&held.policy.policy)).collect();
        }
        // A policy that may be on this resource matters only if it could stop the request.
        let layer = check.resource_layer().unwrap_or(Layer::Resource);
        // An ARN that is wholly unknown is still one of the service that is called.
        let is_of_service = |arn: &str| {
            check.arn.is_some() || Arn::parse(arn).is_none_or(|arn| arn.service == check.service())
        };
        let mut doubtful = doubtful.into_iter().filter(|(held, _)| is_of_service(&held.resource));
        let threat = doubtful.find(|(held, _)| {
            let (allowed, denied) = check.tally(layer, std::slice::from_ref(&held.policy.policy));
            denied != Truth::No || (layer == Layer::Key && allowed.any() != Truth::Yes)
        });
        let unknown = threat.map(|(held, _)| {
            let reason = format!(
                "it is not known whether `{}` is `{}`, which has this policy",
                request.resource, held.resource
            );
            Arc::new(Policy::unknown(Gap::new(reason, &held.policy.span)))
        });
        unknown.into_iter().collect()
    }
}

/// What a report of any run on this stack has to disclose.
fn disclosures(subject: &Subject<'_>, setup: &Setup) -> Remarks {
    let inventory = &subject.inventory;
    let mut remarks = Remarks::default();
    let assumptions =
        subject.assumption.iter().chain(&inventory.assumptions).chain(&setup.assumptions);
    assumptions.for_each(|assumption| remarks.assume(assumption.clone()));
    if let Some(identity) = subject.identity.as_ref().filter(|identity| !identity.defined) {
        remarks.assume(format!(
            "`{}` is not defined in the inputs, so it is taken to have only what they attach to it",
            identity.label()
        ));
    }
    unread_modules::notes(inventory).into_iter().for_each(|note| remarks.note(note));
    if !inventory.organization_policies.is_empty()
        && setup.layers.scp.is_empty()
        && setup.layers.rcp.is_empty()
    {
        remarks.note("the inputs hold organization policies, which apply only when they are named with `--scp` or `--rcp`");
    }
    remarks
}

/// A bucket's policy is on its objects too.
fn is_on(owner: &str, resource: &str) -> Truth {
    let is_object =
        Arn::parse(resource).is_some_and(|arn| arn.service == "s3" && arn.account.is_empty());
    same_text(
        owner,
        if is_object { resource.split('/').next().unwrap_or(resource) } else { resource },
    )
}

/// Whether the policy's actions, or else its resources, name `service`.
fn is_for_service(policy: &Policy, service: &str) -> bool {
    let actions = policy
        .statements
        .iter()
        .flat_map(|statement| &statement.actions)
        .flat_map(|clause| &clause.items);
    let resources = policy
        .statements
        .iter()
        .flat_map(|statement| &statement.resources)
        .flat_map(|clause| &clause.items);
    let services = actions.filter_map(|item| Some(item.text.split_once(':')?.0));
    let mut services = services
        .chain(resources.filter_map(|item| Some(Arn::parse(&item.text)?.service)))
        .peekable();
    services.peek().is_none() || services.any(|named| named.eq_ignore_ascii_case(service))
}

/// Trust and resource policies in files of their own that belong with the subject's.
fn loose_resource_policies<'a>(subject: &'a Subject<'a>) -> Vec<&'a NamedPolicy> {
    let has_role = subject.identity.is_some();
    let loose: Vec<_> = subject
        .inventory
        .unattached()
        .filter(|named| named.kind.has_principals() && !(has_role && named.is_unused_document()))
        .collect();
    let group = subject.policies.first().or(loose.first().copied()).map(|named| &named.group);
    let together =
        !subject.policies.is_empty() || loose.iter().all(|named| Some(&named.group) == group);
    loose.into_iter().filter(|named| together && Some(&named.group) == group).collect()
}

/// The inputs know the path that a session's ARN leaves out.
fn with_known_path(given: Caller, own: Option<&Caller>) -> Caller {
    match own.filter(|own| given.name == own.name && given.account == own.account) {
        Some(own) if given.path_is_assumed() => Caller { arn: own.arn.clone(), ..given },
        _ => given,
    }
}

fn caller(subject: &Subject<'_>, setup: &Setup, account: Option<&str>) -> Option<Caller> {
    let fill = |arn: &str| {
        let account = account.or(setup.account.as_deref()).map(str::to_owned);
        hole::fill(arn, |hole| account.clone().filter(|_| hole.kind == hole::Kind::Account))
            .into_owned()
    };
    let own = subject.identity.as_ref().and_then(|identity| Caller::parse(&fill(&identity.arn)));
    match (&setup.principal, own) {
        (Some(given), own) => Some(with_known_path(given.clone(), own.as_ref())),
        (None, Some(own)) => Some(own),
        (None, None) => {
            let partition = setup
                .partition
                .as_deref()
                .or(setup.region.as_deref().map(crate::iam::policy::arn::partition_of));
            let role = hole::new(hole::Kind::Path, "caller");
            let arn = format!(
                "arn:{}:iam::{}:role/{role}",
                partition.unwrap_or("aws"),
                account.or(setup.account.as_deref())?
            );
            Caller::parse(&arn).filter(|caller| caller.kind == CallerKind::Role)
        }
    }
}
