//! eksctl's `ClusterConfig`, with the roles that eksctl would create from it.

mod addons;
mod cluster;
mod generated;
mod roles;
mod runtime;

use super::inventory::{Cluster, HopLimit, Inventory, PodIdentity, ServiceAccount, Unresolved};
use super::{Options, document};
use crate::iam::policy::arn::is_account_id;
use crate::iam::policy::{Arn, Kind};
use crate::text::{Error, Gap, Located, Node, Span, Value, hole};
use generated::Generator;
use roles::Trust;

pub fn is_config(document: &Node) -> bool {
    document.text_at("apiVersion").is_some_and(|version| version.starts_with("eksctl.io/"))
}

pub fn read(root: &Node, options: &Options, inventory: &mut Inventory) {
    let metadata = |key| root.dig(&["metadata", key]).and_then(Node::located_text);
    let (name, region) = (metadata("name"), metadata("region"));
    let account = policy_account(root);
    let mut options = options.clone();
    options.region = options.region.or(region.as_ref().map(|region| region.value.clone()));
    options.account = options.account.or(account.as_ref().map(|account| account.value.clone()));
    let cluster = name
        .as_ref()
        .map_or_else(|| options.hole(hole::Kind::Name, "cluster"), |name| name.value.clone());
    inventory.cluster.absorb(Cluster { name, region, account, ..Default::default() });
    let with_oidc = is_on(root.dig(&["iam", "withOIDC"]));
    let generator = Generator::new(root.span.file());
    let mut config = Config { root, options: &options, inventory, generator, cluster, with_oidc };
    config.cluster();
    config.members();
    config.oidc_provider();
    config.node_groups();
    config.addons();
    config.service_accounts();
    for entry in config.iam_items("podIdentityAssociations") {
        config.pod_identity(entry, None);
    }
    config.karpenter();
}

/// Only a policy of the cluster's own account can be attached, so its ARN tells the account.
fn policy_account(root: &Node) -> Option<Located<String>> {
    let mut found = Vec::new();
    root.each_string(&mut |text, span| {
        let arn =
            Arn::parse(text).filter(|arn| arn.service == "iam" && arn.resource_type() == "policy");
        let is_id = |account: &&str| is_account_id(account);
        found.extend(arn.map(|arn| arn.account).filter(is_id).map(|account| (account, span)));
    });
    let &(account, span) =
        found.first().filter(|(first, _)| found.iter().all(|(other, _)| other == first))?;
    Some(Located { value: account.to_owned(), span: span.clone() })
}

/// eksctl reads YAML 1.1, in which `yes` and `on` are true too.
fn is_on(switch: Option<&Node>) -> bool {
    switch.and_then(Node::text).is_some_and(|text| {
        ["true", "yes", "on", "y"].iter().any(|word| text.eq_ignore_ascii_case(word))
    })
}

struct Config<'a> {
    root: &'a Node,
    options: &'a Options,
    inventory: &'a mut Inventory,
    generator: Generator,
    cluster: String,
    with_oidc: bool,
}

impl<'a> Config<'a> {
    fn iam_items(&self, key: &str) -> &'a [Node] {
        self.root.get("iam").map_or(&[], |iam| iam.items_at(key))
    }

    fn oidc_provider(&mut self) {
        if let Some(switch) = self.root.dig(&["iam", "withOIDC"]).filter(|_| self.with_oidc) {
            let value = self.options.iam_arn(&format!("oidc-provider/{}", self.issuer()));
            self.inventory.resources.push(Located { value, span: switch.span.clone() });
        }
    }

    fn node_groups(&mut self) {
        for (key, managed) in [("managedNodeGroups", true), ("nodeGroups", false)] {
            for (index, group) in self.root.items_at(key).iter().enumerate() {
                let name = group.text_at("name").map_or_else(|| index.to_string(), str::to_owned);
                let role = self.node_role(group, &format!("{key}.{name}"), managed);
                self.group_of_nodes(group, role.clone());
                self.inventory.cluster.add_node_group(role);
                if let Some(switch) = group.get("disablePodIMDS").filter(|node| is_on(Some(node))) {
                    let limit = Located { value: 1, span: switch.span.clone() };
                    self.inventory.cluster.hop_limits.push(HopLimit { limit, launched_by: None });
                }
            }
        }
    }

    fn node_role(&mut self, group: &Node, address: &str, managed: bool) -> Located<String> {
        let span = &group.get("name").unwrap_or(group).span;
        let none = Node::new(Value::Null, span);
        let iam = group.get("iam").unwrap_or(&none);
        if let Some(arn) = iam.get("instanceRoleARN").and_then(Node::located_text) {
            return arn;
        }
        if let Some(profile) = iam.get("instanceProfileARN") {
            let gap =
                Gap::new("the role of this instance profile is not in the file", &profile.span);
            self.inventory
                .unresolved
                .push(Unresolved::new(gap.with_remedy("add `instanceRoleARN` beside it")));
            return Located {
                value: self.options.hole(hole::Kind::Arn, address),
                span: profile.span.clone(),
            };
        }
        let role = self.role_of(iam, address, &Trust::Nodes, span);
        let has_defaults = iam.items_at("attachPolicyARNs").is_empty();
        let builds_images = is_on(iam.dig(&["withAddonPolicies", "imageBuilder"]));
        let defaults = [
            ("AmazonEKSWorkerNodePolicy", has_defaults),
            ("AmazonSSMManagedInstanceCore", has_defaults),
            ("AmazonEKS_CNI_Policy", has_defaults && !self.with_oidc),
            (
                "AmazonEC2ContainerRegistryPullOnly",
                if managed { has_defaults } else { !builds_images },
            ),
        ];
        for (name, _) in defaults.into_iter().filter(|(_, applies)| *applies) {
            self.attach_aws(&role, name, span);
        }
        self.add(role)
    }

    fn service_accounts(&mut self) {
        for entry in self.iam_items("serviceAccounts") {
            let Some(Located { value: name, span }) =
                entry.dig(&["metadata", "name"]).and_then(Node::located_text)
            else {
                self.mistake("this service account has no `metadata.name`", &entry.span);
                continue;
            };
            let namespace =
                entry.dig(&["metadata", "namespace"]).and_then(Node::text).unwrap_or("default");
            let role_arn =
                entry.get("attachRoleARN").and_then(Node::located_text).unwrap_or_else(|| {
                    let trust = Trust::ServiceAccount(Some((namespace, &name)));
                    let role = self.role_of(entry, &format!("{namespace}/{name}"), &trust, &span);
                    self.add(role)
                });
            if !is_on(entry.get("roleOnly")) {
                self.annotate(namespace, &name, role_arn);
            }
        }
    }

    fn annotate(&mut self, namespace: &str, name: &str, role_arn: Located<String>) {
        let (namespace, name, span) =
            (namespace.to_owned(), name.to_owned(), role_arn.span.clone());
        self.inventory.cluster.service_accounts.push(ServiceAccount {
            namespace,
            name,
            role_arn: Some(role_arn),
            span,
        });
    }

    /// `namespace` is that of the add-on which the association is for.
    fn pod_identity(&mut self, entry: &Node, namespace: Option<&str>) {
        let account = entry.get("serviceAccountName").and_then(Node::located_text);
        let Some((namespace, Located { value: name, span })) =
            entry.text_at("namespace").or(namespace).zip(account)
        else {
            return self.mistake(
                "a pod identity association needs `namespace` and `serviceAccountName`",
                &entry.span,
            );
        };
        let target = entry.get("targetRoleARN").and_then(Node::located_text);
        let role_arn = entry.text_at("roleARN").map(str::to_owned).unwrap_or_else(|| {
            let mut role =
                self.role_of(entry, &format!("{namespace}/{name}"), &Trust::PodIdentity, &span);
            role.policies.extend(target.iter().map(|target| {
                let statement = generated::allow("sts:AssumeRole sts:TagSession", &target.value);
                self.generator.policy("targetRoleARN", Kind::Inline, &[statement], &target.span)
            }));
            self.add(role).value
        });
        let session = entry.get("policy").map(|policy| {
            let (name, errors) = (format!("{namespace}/{name}"), &mut self.inventory.errors);
            document::named(name, Kind::Session, policy.clone(), errors)
        });
        let association = PodIdentity {
            cluster: None,
            namespace: namespace.to_owned(),
            service_account: name,
            role_arn,
            target_role_arn: target.map(|target| target.value),
            session_tags: !is_on(entry.get("disableSessionTags")),
            span,
        };
        self.inventory.cluster.associate(association, session);
    }

    fn mistake(&mut self, message: &str, span: &Span) {
        self.inventory.errors.push(Error::new("eksctl", message).at(span));
    }
}
