//! What the text and Markdown forms say.

use crate::input::inventory::{Cluster, Identity, Inventory, NamedPolicy, Settings, WorkloadFacts};
use crate::report::assumptions;
use crate::text::{Located, Span, Value, words};

pub struct View<'a> {
    pub inventory: &'a Inventory,
    /// Whether each policy's JSON is shown too.
    pub documents: bool,
}

pub struct Section {
    pub title: String,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub text: String,
    pub document: Option<String>,
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self { text, document: None }
    }
}

fn section(title: &str, lines: impl IntoIterator<Item = impl Into<Line>>) -> Section {
    Section { title: title.to_owned(), lines: lines.into_iter().map(Into::into).collect() }
}

pub fn sections(view: &View<'_>) -> Vec<Section> {
    let inventory = view.inventory;
    let by_kind = |named: &NamedPolicy| {
        view.policy(named.kind.describe().split_once(' ').map_or("", |(_, noun)| noun), named)
    };
    let on_resources = inventory
        .resource_policies
        .iter()
        .map(|held| view.policy(&format!("on `{}`:", held.resource), &held.policy));
    let unresolved = inventory.unresolved.iter().map(|unresolved| {
        let gap = &unresolved.gap;
        let remedy = gap.remedy.as_ref().map(|remedy| format!("; {remedy}")).unwrap_or_default();
        format!("{}: {}{remedy}", place(&gap.span), gap.reason)
    });
    let mut sections: Vec<_> =
        inventory.identities.iter().map(|identity| view.identity(identity)).collect();
    sections.extend([
        section("attached to nothing", inventory.unattached().map(by_kind)),
        section("resource policies", on_resources),
        section("organization policies", inventory.organization_policies.iter().map(by_kind)),
        section("found by their shape", inventory.found_policies.iter().map(by_kind)),
    ]);
    match inventory.parts.as_slice() {
        [] => sections.push(section("cluster", cluster(&inventory.cluster))),
        parts => sections.extend(parts.iter().map(|part| {
            section(
                &format!("cluster, in `{}`", part.inventory.scope),
                cluster(&part.inventory.cluster),
            )
        })),
    }
    sections.extend([
        section(
            "left open",
            super::json::hole_names(inventory).iter().map(|name| format!("`{{{{{name}}}}}`")),
        ),
        section("unresolved", unresolved),
        section("assumptions", assumptions::lines(&inventory.assumptions)),
    ]);
    sections.retain(|section| !section.lines.is_empty());
    if sections.is_empty() {
        sections.push(section("no roles or policies were found", Vec::<String>::new()));
    }
    sections
}

impl View<'_> {
    fn identity(&self, identity: &Identity) -> Section {
        let mut lines = vec![Line::from(format!("ARN `{}`", identity.arn))];
        let others: Vec<_> =
            identity.addresses.iter().filter(|address| *address != identity.label()).collect();
        if !others.is_empty() {
            lines.push(format!("also called {}", words::quoted(others, "and")).into());
        }
        lines
            .extend(identity.trust.iter().map(|trust| self.line("trust policy".to_owned(), trust)));
        lines.extend(identity.boundary.iter().map(|boundary| self.policy("boundary", boundary)));
        lines.extend(identity.policies.iter().map(|named| {
            self.policy(
                if named.aws_managed {
                    "AWS managed"
                } else if named.arn.is_some() {
                    "managed"
                } else {
                    "inline"
                },
                named,
            )
        }));
        if !identity.defined {
            lines.push(
                "the inputs do not define it in full, so it may have other policies"
                    .to_owned()
                    .into(),
            );
        }
        let scope = (self.inventory.parts.len() > 1
            && identity.scope != identity.span.file().name())
        .then(|| format!(", in `{}`", identity.scope));
        let (noun, label) = (identity.kind.noun(), identity.label());
        Section {
            title: format!(
                "{noun} `{label}` ({}{})",
                place(&identity.span),
                scope.unwrap_or_default()
            ),
            lines,
        }
    }

    fn policy(&self, what: &str, named: &NamedPolicy) -> Line {
        self.line(format!("{what} `{}`", named.name), named)
    }

    fn line(&self, start: String, named: &NamedPolicy) -> Line {
        let (policy, at) = (&named.policy, place(&named.span));
        if let Value::Unknown(gap) = &policy.tree.value {
            return format!("{start}: unknown, because {} ({at})", gap.reason).into();
        }
        // An invalid document has one more, which stands for all that is not understood.
        let written = policy
            .statements
            .iter()
            .filter(|it| policy.problems.is_empty() || it.span != *policy.span());
        let mut summary = words::count(written.count(), "statement");
        let doubtful = policy.statements.iter().filter(|statement| statement.gap.is_some()).count();
        match policy.problems.first() {
            Some(problem) => summary += &format!(", invalid: {}", problem.message),
            None if doubtful > 0 => summary += &format!(", {doubtful} not certain"),
            None => {}
        }
        let document = self.documents.then(|| format!("{:#}", policy.tree.to_json()));
        Line { text: format!("{start}: {summary} ({at})"), document }
    }
}

fn cluster(cluster: &Cluster) -> Vec<String> {
    let known =
        [("name", &cluster.name), ("region", &cluster.region), ("account", &cluster.account)];
    let known = known
        .into_iter()
        .filter_map(|(what, found)| Some(format!("{what} `{}`", found.as_ref()?.value)));
    let nodes = cluster
        .node_roles
        .iter()
        .map(|role| format!("nodes run as `{}` ({})", role.value, place(&role.span)));
    let associated = cluster.pod_identities.iter().map(|pod| {
        let (namespace, name) = (&pod.namespace, &pod.service_account);
        format!(
            "`{namespace}/{name}` runs as `{}` by Pod Identity ({})",
            pod.role_arn,
            place(&pod.span)
        )
    });
    let annotated = cluster.service_accounts.iter().map(|account| {
        let role =
            account.role_arn.as_ref().map(|role| format!("runs as `{}` by IRSA", role.value));
        let role = role.as_deref().unwrap_or("has no role annotation");
        format!("`{}/{}` {role} ({})", account.namespace, account.name, place(&account.span))
    });
    known
        .chain(nodes)
        .chain(associated)
        .chain(annotated)
        .chain(cluster.workloads.iter().map(workload))
        .collect()
}

fn workload(facts: &WorkloadFacts) -> String {
    let version =
        facts.version.as_ref().map(|version| format!("@{}", version.value)).unwrap_or_default();
    let written =
        |(name, setting): &(String, Located<String>)| format!("`{name}={}`", setting.value);
    let group = |settings: &Settings| settings.iter().map(written).collect::<Vec<_>>().join(" ");
    let groups: Vec<_> = facts.alternatives.iter().map(group).collect();
    let alternatives = (!groups.is_empty()).then(|| groups.join(" or "));
    let settings = facts.settings.iter().map(written).chain(alternatives);
    let tags = facts.tags.iter().map(|(key, value)| format!("tag `{key}={value}`"));
    let selected = facts.selected_tags.iter().flat_map(|(kind, tags)| {
        tags.iter().map(move |(key, value)| format!("{kind} tag `{key}={value}`"))
    });
    let all: Vec<_> = settings.chain(tags).chain(selected).collect();
    format!("`{}{version}`: {} ({})", facts.workload, all.join(", "), place(&facts.span))
}

fn place(span: &Span) -> String {
    format!("{}:{}", span.file().name(), span.start().line)
}
