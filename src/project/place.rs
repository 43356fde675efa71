//! The partition, region and account of a run: from flags, else the inputs, else the policy itself.

use std::sync::Arc;

use super::{Setup, Subject};
use crate::iam::policy::{Arn, Policy, arn};
use crate::text::{Assumption, Flag, Located, Remarks, hole, push_once};
use crate::workload::{Inferred, Place, Workload};

/// Values that only the policy under test gave, with the flag for each.
#[derive(Default)]
pub struct FromPolicy(Vec<(Flag, String)>);

impl FromPolicy {
    pub fn record(&mut self, flag: Flag, value: &str) {
        // A hole is no guess: the answer holds whatever it is.
        if hole::whole(value).is_none() {
            push_once(&mut self.0, (flag, value.to_owned()));
        }
    }

    /// The stated value, else the inputs' literal one, else the policy's, else what the inputs leave open.
    pub fn pick(
        &mut self,
        flag: Flag,
        stated: Option<&str>,
        inputs: Option<&str>,
        policy: &[Located<String>],
    ) -> Option<String> {
        let known = stated.or(inputs.filter(|value| !hole::any_in(value)));
        let (None, Some(first)) = (known, policy.first()) else {
            return known.or(inputs).map(str::to_owned);
        };
        if Some(first.value.as_str()) != inputs {
            self.record(flag, &first.value);
        }
        Some(first.value.clone())
    }

    pub fn disclose(self, remarks: &mut Remarks) {
        if !self.0.is_empty() {
            remarks.assume(Assumption::FromPolicy(self.0));
        }
    }
}

/// Where the policies leave the account open in some ARNs and write one account in others, the run
/// takes place in that account, and so the open one is that account too.
pub fn unify_account(subject: &mut Subject<'_>, setup: &Setup, workload: &Workload) {
    let open = hole::account();
    let leaves_open = |policy: &Policy| {
        let mut found = false;
        if policy.has_holes {
            policy.tree.each_string(&mut |text, _| found |= text.contains(&open));
        }
        found
    };
    let own = subject.identity.as_ref().and_then(|identity| Arn::parse(&identity.arn));
    if setup.account.is_some()
        || subject.inventory.cluster.account.is_some()
        || own.is_some_and(|arn| arn.account != open)
        || !subject.policies.iter().any(|named| leaves_open(&named.policy))
    {
        return;
    }
    let mut written = workload.infer(&subject.documents()).accounts;
    written.retain(|account| !hole::any_in(&account.value));
    let [account] = written.as_slice() else { return };
    let boundary = subject.identity.iter_mut().flat_map(|identity| &mut identity.boundary);
    for named in subject.policies.iter_mut().chain(boundary) {
        if leaves_open(&named.policy) {
            let mut tree = named.policy.tree.clone();
            tree.edit_strings(&mut |text| *text = text.replace(&open, &account.value));
            named.policy = Arc::new(Policy::parse(tree));
        }
    }
}

pub fn place(
    subject: &Subject<'_>,
    setup: &Setup,
    inferred: &Inferred,
    from_policy: &mut FromPolicy,
) -> Place {
    let cluster = &subject.inventory.cluster;
    let own = subject.identity.as_ref().and_then(|identity| Arn::parse(&identity.arn));
    let caller = setup.principal.as_ref().filter(|caller| caller.is_in_an_account());
    let value = |located: &'_ Option<Located<String>>| {
        located.as_ref().map(|located| located.value.clone())
    };

    let region = from_policy.pick(
        Flag::Region,
        setup.region.as_deref(),
        value(&cluster.region).as_deref(),
        &inferred.regions,
    );
    let stated = setup.account.as_deref().or(caller.map(|caller| caller.account.as_str()));
    let inputs = value(&cluster.account).or(own.map(|arn| arn.account.to_owned()));
    let account = from_policy.pick(Flag::Account, stated, inputs.as_deref(), &inferred.accounts);

    let of_region = region.as_deref().filter(|region| !hole::any_in(region)).map(arn::partition_of);
    let stated =
        setup.partition.as_deref().or(of_region).or(caller.map(|caller| caller.partition()));
    let unusual = inferred
        .partitions
        .first()
        .filter(|first| first.value != "aws")
        .map_or(&[][..], std::slice::from_ref);
    let partition = from_policy.pick(Flag::Partition, stated, None, unusual);
    Place {
        partition: partition.unwrap_or_else(|| "aws".to_owned()),
        region: region.unwrap_or_else(hole::region),
        account: account.unwrap_or_else(hole::account),
    }
}
