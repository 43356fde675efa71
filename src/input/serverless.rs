//! `serverless.yml`, as the CloudFormation template that the Serverless Framework makes of it.

use super::inventory::{Inventory, NamedPolicy, Unread, Unresolved};
use super::{Options, cloudformation, shape};
use crate::text::{Entry, Gap, Node, Span, Value, hole, limits};

/// The logical id of the role that all of a service's functions share.
const ROLE: &str = "IamRoleLambdaExecution";

/// How many variables may lead to one another.
const MOST_STEPS: usize = 16;

pub fn is_service(document: &Node) -> bool {
    let provider = document.get("provider");
    document.get("service").is_some()
        && provider.is_some_and(|provider| {
            // The framework takes AWS unless another cloud is named.
            !provider.entries().is_empty()
                && provider.text_at("name").is_none_or(|name| name == "aws")
        })
}

pub fn read(
    document: &Node,
    options: &Options,
    inventory: &mut Inventory,
) -> cloudformation::Crossings {
    let mut variables = Variables { root: document, options, budget: limits::ALIAS_NODES };
    let service = variables.resolve(document, 0);
    let span = &document.entry("provider").map_or(&document.span, |entry| &entry.key_span);
    let role = variables.shared_role(&service, span);
    let has_role = role.is_some();
    let mut resources = Vec::from_iter(role.map(|role| entry(ROLE, role)));
    // A transform is what tells the reader that the framework adds resources of its own.
    let mut sections = vec![entry("Transform", Node::string("AWS::ServerlessFramework", span))];
    for part in service.items_at("resources") {
        let own = part.get("Resources");
        for node in [Some(part), own].into_iter().flatten() {
            if let Value::Unknown(gap) = &node.value {
                inventory.unresolved.push(Unresolved::of(
                    Unread::Template,
                    "resources",
                    Gap::clone(gap),
                ));
            }
        }
        resources.extend(own.map(Node::entries).unwrap_or_default().iter().cloned());
        sections.extend(part.entries().iter().filter(|entry| entry.key != "Resources").cloned());
    }
    // The service may define the shared role itself.
    if resources.iter().filter(|resource| resource.key == ROLE).count() > 1 {
        resources.remove(0);
    }
    sections.push(entry("Resources", Node::new(Value::Map(resources), span)));
    sections.extend(service.entries().iter().filter(|entry| entry.key != "resources").cloned());
    let template = Node::new(Value::Map(sections), &document.span);
    let crossings = cloudformation::read(&template, options, inventory);
    let mut roles = inventory.identities.iter_mut();
    if let Some(role) = roles.find(|role| has_role && role.span == **span) {
        let gap = Gap::new("the framework adds what the functions' logs and events need", span);
        role.policies.push(NamedPolicy::may_allow("serverless", gap));
    }
    crossings
}

fn entry(key: &str, value: Node) -> Entry {
    Entry { key: key.to_owned(), key_span: value.span.clone(), value }
}

fn object(fields: Vec<(&str, Node)>, span: &Span) -> Node {
    Node::new(Value::Map(fields.into_iter().map(|(key, value)| entry(key, value)).collect()), span)
}

struct Variables<'a> {
    root: &'a Node,
    options: &'a Options,
    /// How many more values variables may expand to.
    budget: usize,
}

impl Variables<'_> {
    /// The shared role, unless the service names an existing one.
    fn shared_role(&mut self, service: &Node, span: &Span) -> Option<Node> {
        let provider = service.get("provider")?;
        let given = provider.dig(&["iam", "role"]).or(provider.get("role"));
        let settings =
            ["name", "path", "statements", "managedPolicies", "permissionsBoundary", "tags"];
        if given.is_some_and(|role| !settings.iter().any(|key| role.entry(key).is_some())) {
            return None;
        }
        let setting = |key, old_key| given.and_then(|role| role.get(key)).or(provider.get(old_key));
        let text = |text: &str| Node::string(text, span);
        let name = setting("name", "roleName").cloned().unwrap_or_else(|| {
            text(&self.fill("${self:service}-${sls:stage}-${aws:region}-lambdaRole", 0))
        });
        let principal = object(vec![("Service", text("lambda.amazonaws.com"))], span);
        let trust = vec![
            ("Effect", text("Allow")),
            ("Principal", principal),
            ("Action", text("sts:AssumeRole")),
        ];
        let trust = shape::policy_of(object(trust, span));
        let mut properties = vec![("RoleName", name), ("AssumeRolePolicyDocument", trust)];
        let statements = setting("statements", "iamRoleStatements");
        if let Some(statements) = statements.filter(|list| !list.items().is_empty()) {
            let document = match &statements.value {
                Value::Unknown(_) => statements.clone(),
                _ => shape::policy_of(statements.clone()),
            };
            let policy = vec![("PolicyName", text("lambda")), ("PolicyDocument", document)];
            properties.push(("Policies", object(policy, span)));
        }
        for (property, key, old_key) in [
            ("ManagedPolicyArns", "managedPolicies", "iamManagedPolicies"),
            ("PermissionsBoundary", "permissionsBoundary", "rolePermissionsBoundary"),
            ("Path", "path", "rolePath"),
            ("Tags", "tags", "roleTags"),
        ] {
            properties.extend(setting(key, old_key).map(|value| (property, value.clone())));
        }
        let properties = object(properties, span);
        Some(object(vec![("Type", text("AWS::IAM::Role")), ("Properties", properties)], span))
    }

    fn resolve(&mut self, node: &Node, steps: usize) -> Node {
        if steps > 0 {
            self.budget = self.budget.saturating_sub(1);
        }
        let value = match &node.value {
            Value::String(text) => return self.string(text, &node.span, steps),
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.resolve(item, steps)).collect())
            }
            Value::Map(entries) => {
                let resolved = |entry: &Entry| Entry {
                    key: entry.key.clone(),
                    key_span: entry.key_span.clone(),
                    value: self.resolve(&entry.value, steps),
                };
                Value::Map(entries.iter().map(resolved).collect())
            }
            Value::Tagged(tag, inner) => {
                Value::Tagged(tag.clone(), Box::new(self.resolve(inner, steps)))
            }
            other => other.clone(),
        };
        Node::new(value, &node.span)
    }

    /// A string that is one variable may stand for a list or an object.
    fn string(&mut self, text: &str, span: &Span, steps: usize) -> Node {
        let whole = text.strip_prefix("${").filter(|rest| closing(rest) == Some(rest.len() - 1));
        if let Some(variable) = whole.and_then(|rest| rest.strip_suffix('}')) {
            if variable.starts_with("file(") {
                let reason = format!("`{text}` is not followed");
                let remedy = "give the template that `serverless package` writes";
                return Node::unknown(Gap::new(reason, span).with_remedy(remedy));
            }
            let name = self.fill(variable, steps + 1);
            if let Some(node) = self.own(&name, steps).filter(|node| node.text().is_none()) {
                return self.resolve(&node, steps + 1);
            }
        }
        Node::string(self.fill(text, steps), span)
    }

    /// What `self:a.b` names.
    fn own(&self, variable: &str, steps: usize) -> Option<Node> {
        if steps >= MOST_STEPS || self.budget == 0 {
            return None;
        }
        let path = variable.split(',').next()?.trim().strip_prefix("self:")?;
        self.root.dig(&Vec::from_iter(path.split('.'))).cloned()
    }

    fn fill(&mut self, text: &str, steps: usize) -> String {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${").filter(|_| steps <= MOST_STEPS) {
            let Some(end) = closing(after) else { break };
            let variable = self.fill(&after[..end], steps + 1);
            let value = self.value(&variable, steps).unwrap_or_else(|| format!("${{{variable}}}"));
            self.budget = self.budget.saturating_sub(1 + value.len() / 64);
            filled.extend([before, &value]);
            rest = &after[end + 1..];
        }
        filled + rest
    }

    /// `None` for what is not the framework's: a policy variable, or one of `Fn::Sub`.
    fn value(&mut self, variable: &str, steps: usize) -> Option<String> {
        let (options, name) = (self.options, variable.split(',').next()?.trim());
        if let Some(text) = self.own(name, steps).as_ref().and_then(Node::text) {
            return Some(self.fill(text, steps + 1));
        }
        let given = |name: &str, kind| {
            options.var(name).map_or_else(|| options.hole(kind, name), str::to_owned)
        };
        let (source, key) = name.split_once([':', '('])?;
        Some(match (source, key) {
            ("aws", "accountId") | ("AWS", ":AccountId") => options.account(),
            ("aws" | "opt", "region") | ("AWS", ":Region") | ("self", "provider.region") => {
                options.region()
            }
            ("aws", "partition") | ("AWS", ":Partition") => {
                options.partition(&options.region()).to_owned()
            }
            ("sls" | "opt", "stage") | ("self", "provider.stage") => {
                given("stage", hole::Kind::Name)
            }
            ("env" | "opt" | "param", _) => given(key, hole::Kind::Text),
            ("self", _) if name.len() < variable.trim().len() => {
                let fallback = variable.split_once(',')?.1.trim();
                let literal =
                    fallback.strip_prefix(['\'', '"']).map(|x| x.trim_end_matches(['\'', '"']));
                literal.map_or_else(|| given(name, hole::Kind::Text), str::to_owned)
            }
            ("self" | "sls" | "ssm" | "cf" | "s3" | "file" | "output" | "git" | "vault", _)
                if source != "s3" || key.contains('/') =>
            {
                given(name, hole::Kind::Text)
            }
            _ => return None,
        })
    }
}

/// Where the variable ends that opens just before `text`.
fn closing(text: &str) -> Option<usize> {
    let mut open = 1;
    for (at, mark) in text.match_indices(['{', '}']) {
        open += if mark == "{" { 1 } else { -1 };
        if open == 0 {
            return Some(at);
        }
    }
    None
}
