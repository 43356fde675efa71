//! From the syntax tree to the model, reporting every problem on the way.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::{
    ArnPattern, Clause, Condition, Effect, Glob, Item, Operand, Operator, Policy, PrincipalPattern,
    Statement, Test, quota,
};
use crate::text::{Entry, Error, Gap, Node, Span, Value, hole, limits, words};

const DOCUMENT_ELEMENTS: [&str; 3] = ["Version", "Id", "Statement"];
pub const STATEMENT_ELEMENTS: [&str; 9] = [
    "Sid",
    "Effect",
    "Action",
    "NotAction",
    "Resource",
    "NotResource",
    "Principal",
    "NotPrincipal",
    "Condition",
];
const VERSIONS: [&str; 2] = ["2012-10-17", "2008-10-17"];

impl Policy {
    pub fn parse(tree: Node) -> Self {
        let version = tree.get("Version").and_then(Node::located_text);
        let variables = version.as_ref().is_some_and(|version| version.value != VERSIONS[1]);
        let mut parser = Parser { variables, problems: Vec::new(), gap: None };
        let (mut has_holes, mut strings, mut longest) = (false, 0, 0);
        tree.each_string(&mut |text, span| {
            let is_plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
            if !is_plain {
                has_holes |= hole::any_in(text);
                parser.characters(text, span);
            }
            strings += 1;
            longest = longest.max(if is_plain { text.len() } else { quota::quoted_size(text) });
        });
        let sizes = [
            (tree.items_at("Statement").len(), limits::POLICY_STATEMENTS, "statements"),
            (strings, limits::POLICY_STRINGS, "strings"),
            (longest, limits::POLICY_STRING_LENGTH, "characters in a string"),
        ];
        let statements = match sizes.into_iter().find(|(size, most, _)| size > most) {
            None => parser.document(&tree),
            Some((_, most, what)) => {
                parser.problems.clear();
                let message = format!("the policy is over the limit of {most} {what}");
                parser.problem(limits::CODE, message, &tree.span, None);
                vec![blank(&tree.span, parser.gap.take())]
            }
        };
        let mut problems = parser.problems;
        problems.sort_by_key(|problem| problem.span.as_ref().map(|span| span.range().start));
        Self {
            tree,
            has_holes,
            version,
            statements,
            problems,
            positions: Vec::new(),
            index: OnceLock::new(),
        }
    }
}

struct Parser {
    variables: bool,
    problems: Vec<Error>,
    /// The first thing that is unknown or invalid in the statement being read.
    gap: Option<Arc<Gap>>,
}

impl Parser {
    fn problem(&mut self, code: &'static str, message: String, span: &Span, help: Option<String>) {
        self.doubt(&Arc::new(Gap::new(message.clone(), span)));
        self.problems.push(Error::new(code, message).at(span).suggest(help));
    }

    /// Adds to the last problem which of `known` was meant by `word`.
    fn misspelt<'a>(&mut self, word: &str, known: impl IntoIterator<Item = &'a str>) {
        let last = self.problems.pop();
        self.problems.extend(last.map(|error| error.misspelt(word, known)));
    }

    fn doubt(&mut self, gap: &Arc<Gap>) {
        self.gap.get_or_insert_with(|| Arc::clone(gap));
    }

    fn wrong_type(&mut self, what: &str, expected: &str, node: &Node) {
        if let Value::Unknown(gap) | Value::Maybe(gap, _) = &node.value {
            return self.doubt(gap);
        }
        let message = format!("{what} must be {expected}, not {}", node.describe());
        self.problem("wrong-type", message, &node.span, None);
    }

    /// A map's entries, with duplicates reported. `known` lists the valid keys, if there is a list.
    fn entries<'a>(&mut self, node: &'a Node, what: &str, known: &[&str]) -> Option<&'a [Entry]> {
        let Value::Map(entries) = &node.value else {
            self.wrong_type(what, "an object", node);
            return None;
        };
        let mut seen = HashSet::new();
        for (position, Entry { key, key_span, .. }) in entries.iter().enumerate() {
            let is_repeated = match entries.len() {
                ..=16 => entries[..position].iter().any(|earlier| earlier.key == *key),
                _ => !seen.insert(key),
            };
            if is_repeated {
                let help = "merge the two: IAM refuses this, and other tools keep only the last";
                let message = format!("`{key}` appears twice in {what}");
                self.problem("duplicate-key", message, key_span, Some(help.to_owned()));
            } else if !known.is_empty() && !known.contains(&key.as_str()) {
                let help = format!("use {}", words::quoted(known, "or"));
                self.problem(
                    "unknown-element",
                    format!("`{key}` is not an element of {what}"),
                    key_span,
                    Some(help),
                );
                self.misspelt(key, known.iter().copied());
            }
        }
        Some(entries)
    }

    fn document(&mut self, tree: &Node) -> Vec<Statement> {
        let mut statements = Vec::new();
        if self.entries(tree, "a policy", &DOCUMENT_ELEMENTS).is_some() {
            self.version(tree);
            if tree.get("Statement").is_none() {
                self.problem(
                    "missing-element",
                    "the policy has no `Statement`".to_owned(),
                    &tree.span,
                    None,
                );
            }
        }
        // What is wrong outside the statements may hide others.
        let hidden = self.gap.take().map(|gap| blank(&tree.span, Some(gap)));
        let nodes = tree.get("Statement").map(flatten).unwrap_or_default();
        statements.reserve_exact(nodes.len());
        for (node, gap) in nodes {
            self.gap = gap;
            statements.push(self.statement(node));
        }
        statements.extend(hidden);
        statements
    }

    fn version(&mut self, tree: &Node) {
        let Some(node) = tree.get("Version") else { return };
        match node.text() {
            Some(text) if VERSIONS.contains(&text) || hole::any_in(text) => {}
            Some(text) => {
                let help = if VERSIONS.contains(&node.span.text()) {
                    "put it in quotes: `yamldecode` makes a timestamp of a bare date"
                } else {
                    "use `2012-10-17`: it is the version of the language, not of your policy"
                };
                let message = format!("`{text}` is not a policy version");
                self.problem("invalid-version", message, &node.span, Some(help.to_owned()));
            }
            None => self.wrong_type("`Version`", "a string", node),
        }
    }

    fn statement(&mut self, node: &Node) -> Statement {
        let mut statement = blank(&node.span, None);
        if self.entries(node, "a statement", &STATEMENT_ELEMENTS).is_some() {
            statement.sid = node.get("Sid").and_then(Node::located_text);
            if let Some(sid @ Node { value: Value::List(_) | Value::Map(_), .. }) = node.get("Sid")
            {
                self.wrong_type("`Sid`", "a string", sid);
            }
            statement.effect = self.effect(node);
            statement.actions = self.clause(node, "Action", |parser, node| {
                parser.items(node, "an action", Self::action)
            });
            statement.resources = self.clause(node, "Resource", |parser, node| {
                parser.items(node, "a resource", |parser, text, span| {
                    ArnPattern::new(parser.glob(text, true, span))
                })
            });
            statement.principals = self.clause(node, "Principal", Self::principals);
            if let Some(entry) = node.entry("Condition") {
                statement.conditions = self.conditions(&entry.value);
            }
        }
        statement.gap = self.gap.take();
        statement
    }

    fn effect(&mut self, statement: &Node) -> Option<Effect> {
        let Some(node) = statement.get("Effect") else {
            self.problem(
                "missing-element",
                "a statement needs `Effect`".to_owned(),
                &statement.span,
                None,
            );
            return None;
        };
        match node.text() {
            Some("Allow") => return Some(Effect::Allow),
            Some("Deny") => return Some(Effect::Deny),
            Some(text) if hole::any_in(text) => {
                self.doubt(&Arc::new(Gap::new(format!("the effect is `{text}`"), &node.span)));
            }
            Some(text) => {
                let (message, help) =
                    (format!("`{text}` is not an effect"), "use `Allow` or `Deny`");
                self.problem("invalid-effect", message, &node.span, Some(help.to_owned()));
                self.misspelt(text, ["Allow", "Deny"]);
            }
            None => self.wrong_type("`Effect`", "a string", node),
        }
        None
    }

    fn clause<T>(
        &mut self,
        statement: &Node,
        name: &str,
        items: impl FnOnce(&mut Self, &Node) -> Vec<Item<T>>,
    ) -> Option<Clause<T>> {
        let twin =
            statement.entries().iter().find(|entry| entry.key.strip_prefix("Not") == Some(name));
        let (entry, negated) = match (statement.entry(name), twin) {
            (Some(_), Some(twin)) => {
                let message = format!("a statement cannot have both `{name}` and `Not{name}`");
                self.problem("conflicting-elements", message, &twin.key_span, None);
                return None;
            }
            (Some(entry), None) => (entry, false),
            (None, twin) => (twin?, true),
        };
        let (key_span, value_span) = (entry.key_span.clone(), entry.value.span.clone());
        Some(Clause { negated, key_span, value_span, items: items(self, &entry.value) })
    }

    /// A string or a list of them. What is unknown becomes a hole that could match anything.
    fn items<T>(
        &mut self,
        node: &Node,
        what: &str,
        pattern: impl Fn(&mut Self, &str, &Span) -> T,
    ) -> Vec<Item<T>> {
        let items = flatten(node).into_iter().map(|(node, mut gap)| {
            let text = node.text().map(str::to_owned).unwrap_or_else(|| {
                match &node.value {
                    Value::Unknown(unknown) => gap = Some(Arc::clone(unknown)),
                    _ => self.wrong_type(what, "a string", node),
                }
                hole::new(hole::Kind::Text, "unknown")
            });
            Item { pattern: pattern(self, &text, &node.span), text, span: node.span.clone(), gap }
        });
        items.collect()
    }

    fn action(&mut self, text: &str, span: &Span) -> Glob {
        let end_of_prefix = text.bytes().position(|byte| matches!(byte, b':' | b'*' | b'?'));
        let name =
            end_of_prefix.filter(|&end| end > 0).and_then(|end| text[end..].strip_prefix(':'));
        let well_formed = name.is_some_and(|name| !name.contains(':'));
        if !well_formed && text != "*" && !hole::any_in(text) {
            let help = "write `*`, or `service:Action` with wildcards only after the colon";
            self.problem(
                "malformed-action",
                format!("`{text}` is not an action"),
                span,
                Some(help.to_owned()),
            );
        }
        Glob::new(text).into_ascii_lowercase()
    }

    fn glob(&mut self, text: &str, wildcards: bool, span: &Span) -> Glob {
        if self.variables && text.contains("${") {
            match Glob::with_variables(text, wildcards) {
                Ok(glob) => return glob,
                Err(message) => self.problem("invalid-variable", message, span, None),
            }
        }
        if wildcards { Glob::new(text) } else { Glob::literal(text) }
    }

    fn principals(&mut self, node: &Node) -> Vec<Item<PrincipalPattern>> {
        let of_type = |parser: &mut Self, name: &str, node: &Node| {
            parser.items(node, "a principal", |_, text, _| PrincipalPattern::new(name, text))
        };
        match (&node.value, node.text()) {
            (_, Some("*")) => of_type(self, "AWS", node),
            (_, Some(text)) if !hole::any_in(text) => {
                let help =
                    format!("write {{\"AWS\": \"{text}\"}}, or use `Service` or `Federated`");
                let message = "a principal must be `*` or an object that names its type".to_owned();
                self.problem("invalid-principal", message, &node.span, Some(help));
                Vec::new()
            }
            (Value::Map(_), _) => {
                let entries = self.entries(node, "a principal", &PrincipalPattern::TYPES);
                entries
                    .into_iter()
                    .flatten()
                    .flat_map(|entry| of_type(self, &entry.key, &entry.value))
                    .collect()
            }
            _ => {
                let gap = match &node.value {
                    Value::Unknown(gap) | Value::Maybe(gap, _) => Gap::clone(gap),
                    _ => Gap::new("the principal is not known", &node.span),
                };
                if node.text().is_none() {
                    self.wrong_type("a principal", "`*` or an object", node);
                }
                let unknown = Node::unknown(gap);
                PrincipalPattern::TYPES
                    .iter()
                    .flat_map(|name| of_type(self, name, &unknown))
                    .collect()
            }
        }
    }

    /// A condition that is unknown, or may not be there, is left out and makes the statement doubtful.
    fn conditions(&mut self, node: &Node) -> Vec<Condition> {
        let count = node.entries().iter().map(|block| block.value.entries().len()).sum();
        let mut conditions = Vec::with_capacity(count);
        for block in self.entries(node, "`Condition`", &[]).unwrap_or_default() {
            let entries = self.entries(&block.value, &["`", &block.key, "`"].concat(), &[]);
            let Some(operator) = self.operator(block) else { continue };
            for entry in entries.unwrap_or_default() {
                if let Value::Maybe(gap, _) = &entry.value.value {
                    self.doubt(gap);
                } else {
                    conditions.push(self.condition(operator, &block.key_span, entry));
                }
            }
        }
        conditions
    }

    fn operator(&mut self, Entry { key, key_span, .. }: &Entry) -> Option<Operator> {
        let operator = Operator::parse(key);
        if hole::any_in(key) {
            self.doubt(&Arc::new(Gap::new(format!("the operator is `{key}`"), key_span)));
        } else if operator.is_none() {
            let message = format!("`{key}` is not a condition operator");
            if key.ends_with("NullIfExists") {
                let help = "use `Null`, which already tests whether the key exists";
                self.problem("invalid-operator", message, key_span, Some(help.to_owned()));
            } else {
                self.problem("invalid-operator", message, key_span, None);
                self.misspelt(key, Operator::names().iter().map(String::as_str));
            }
        }
        operator
    }

    fn condition(&mut self, operator: Operator, operator_span: &Span, entry: &Entry) -> Condition {
        let test = operator.test;
        let values = self.items(&entry.value, "a condition value", |parser, text, span| {
            let glob = match test {
                Test::StringLike | Test::Arn => parser.glob(text, true, span),
                Test::StringEquals | Test::StringEqualsIgnoreCase | Test::Bool => {
                    parser.glob(text, false, span)
                }
                _ => Glob::literal(text),
            };
            Operand::new(test, glob)
        });
        Condition {
            operator,
            operator_span: operator_span.clone(),
            key: entry.key.clone(),
            lookup: entry.key.to_lowercase(),
            key_span: entry.key_span.clone(),
            values,
            values_span: entry.value.span.clone(),
        }
    }

    fn characters(&mut self, text: &str, span: &Span) {
        let allowed =
            |c: char| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{ff}') || hole::is_part(c);
        let Some(found) = text.chars().find(|&c| !allowed(c)) else { return };
        let code = u32::from(found);
        let mut help = "only tab, line breaks and U+0020 to U+00FF are allowed; retype pasted text";
        let message = match found {
            char::REPLACEMENT_CHARACTER => {
                help = crate::text::SAVE_AS_UTF8;
                "this string holds a byte that is not UTF-8".to_owned()
            }
            hole::SCRUBBED => "IAM does not accept a private-use character".to_owned(),
            '“' | '”' | '‘' | '’' => {
                format!("IAM does not accept the curly quote U+{code:04X}")
            }
            _ => format!("IAM does not accept the character U+{code:04X}"),
        };
        self.problems.push(Error::new("invalid-character", message).at(span).with_help(help));
    }
}

/// The items of a one-or-many value, each with the doubt about whether it is there.
fn flatten(node: &Node) -> Vec<(&Node, Option<Arc<Gap>>)> {
    let doubtful = |gap: &Arc<Gap>, inner| {
        flatten(inner).into_iter().map(|(node, _)| (node, Some(Arc::clone(gap)))).collect()
    };
    match &node.value {
        Value::Maybe(gap, inner) => doubtful(gap, inner),
        Value::List(items) => {
            let mut flat = Vec::with_capacity(items.len());
            for item in items {
                match &item.value {
                    Value::Maybe(..) => flat.extend(flatten(item)),
                    _ => flat.push((item, None)),
                }
            }
            flat
        }
        _ => vec![(node, None)],
    }
}

fn blank(span: &Span, gap: Option<Arc<Gap>>) -> Statement {
    Statement {
        span: span.clone(),
        sid: None,
        effect: None,
        actions: None,
        resources: None,
        principals: None,
        conditions: Vec::new(),
        gap,
    }
}
