//! `Ref`: parameters and pseudo parameters.

use super::template::Template;
use crate::input::inventory::{Opaque, OpaqueKind};
use crate::input::naming;
use crate::input::switches::Setting;
use crate::text::hole::Kind;
use crate::text::{Error, Flag, Gap, Node, Span, Value, words};

impl Template<'_> {
    /// The value of `Ref`, or `None` for `AWS::NoValue`.
    pub fn reference(&mut self, name: &str, span: &Span) -> Option<Node> {
        let options = self.options;
        let text = match name {
            "AWS::NoValue" => return None,
            "AWS::AccountId" => options.account(),
            "AWS::Region" => options.region(),
            "AWS::Partition" => options.partition(&options.region()).to_owned(),
            "AWS::URLSuffix" => options.dns_suffix().to_owned(),
            "AWS::StackName" => self.parameter_hole(name, Kind::Name),
            "AWS::StackId" => {
                let stack = self.parameter_hole("AWS::StackName", Kind::Name);
                options.arn(
                    "cloudformation",
                    &format!("stack/{stack}/{}", options.hole(Kind::Generated, name)),
                )
            }
            "AWS::NotificationARNs" => {
                return Some(Node::unknown(Gap::new("the stack's topics are not known", span)));
            }
            _ => {
                return Some(match self.parameters.get(name) {
                    Some(parameter) => self.parameter(name, parameter, span),
                    None => self.attribute(name, "Ref", span),
                });
            }
        };
        Some(Node::string(text, span))
    }

    /// The value that `--var` gives `name`, or else a hole.
    pub fn parameter_hole(&self, name: &str, kind: Kind) -> String {
        self.options.var(name).map_or_else(|| self.options.hole(kind, name), str::to_owned)
    }

    fn parameter(&mut self, name: &str, parameter: &Node, span: &Span) -> Node {
        let kind = parameter.text_at("Type").unwrap_or_default();
        let value = self.parameter_value(name, parameter, kind);
        match (value, kind.contains("List")) {
            (Some(value), _) if !self.afford(value.len(), span) => Node::new(Value::Null, span),
            (Some(value), false) => Node::string(value, span),
            (Some(value), true) => {
                let items = value.split(',').map(|item| Node::string(item.trim(), span));
                let items: Vec<_> = items.collect();
                self.afford(items.len() * size_of::<Node>(), span);
                Node::new(Value::List(items), span)
            }
            (None, false) => Node::string(self.options.open_value(name), span),
            (None, true) => {
                let gap = Gap::new(format!("the parameter `{name}` has no value"), span);
                Node::unknown(gap.with_remedy(format!("pass `--var {name}=A,B`")))
            }
        }
    }

    fn parameter_value(&mut self, name: &str, parameter: &Node, kind: &str) -> Option<String> {
        let switch = self.options.switched_on.as_ref().and_then(|on| on.switch_at(&parameter.span));
        match switch.map(|switch| &switch.setting) {
            Some(Setting::Text(value)) => return Some(value.clone()),
            Some(_) => return None,
            None => {}
        }
        if parameter.text_at("NoEcho").is_some_and(|text| text.eq_ignore_ascii_case("true")) {
            let arguments = self
                .options
                .var(name)
                .or(parameter.text_at("Default"))
                .unwrap_or_default()
                .to_owned();
            let (address, span) = (name.to_owned(), parameter.span.clone());
            self.inventory.opaque.push(Opaque {
                kind: OpaqueKind::Secret,
                address,
                arguments,
                span,
            });
            return None;
        }
        let is_cluster = naming::is_cluster_name(name);
        if let Some(given) =
            self.options.var(name).or(self.options.cluster.as_deref().filter(|_| is_cluster))
        {
            return Some(given.to_owned());
        }
        let Some(default) = parameter.text_at("Default") else {
            let [only] = parameter.items_at("AllowedValues") else { return None };
            return only.text().map(str::to_owned);
        };
        // The default of a Parameter Store type only says where the value is kept.
        if kind.starts_with("AWS::SSM::Parameter::Value")
            || ((is_cluster || self.opens_blanks) && default.is_empty())
            || self.is_unset(name, default)
        {
            return None;
        }
        self.defaults.insert(name.to_owned(), default.to_owned());
        Some(default.to_owned())
    }

    /// Whether a default stands for a value that whoever deploys has to give. One that a condition
    /// tests is a switch, and an empty prefix is a prefix.
    fn is_unset(&self, name: &str, default: &str) -> bool {
        let is_blank = default.is_empty() && naming::hole_kind(name) != Kind::Text;
        if !is_blank && !naming::is_stand_in(name, default) {
            return false;
        }
        let mut is_tested = false;
        if let Some(conditions) = self.root.get("Conditions") {
            conditions.each_string(&mut |text, _| is_tested = is_tested || text.contains(name));
        }
        !is_tested
    }

    pub fn undefined(&mut self, name: &str, span: &Span) -> Node {
        // A transform adds resources, and so does a framework that includes this file as a part.
        let is_part = self
            .root
            .entries()
            .iter()
            .all(|section| matches!(&*section.key, "Resources" | "Outputs"));
        let is_expanded = self.root.get("Transform").is_some()
            || self.resources.keys().any(|id| id.starts_with("Fn::"));
        let is_misspelt =
            || words::closest(name, self.resources.keys().copied()).is_some() || name.contains(':');
        if is_expanded || (is_part && !is_misspelt()) {
            return Node::string(self.parameter_hole(name, Kind::Text), span);
        }
        let mut names: Vec<_> =
            self.parameters.keys().chain(self.resources.keys()).copied().collect();
        names.sort_unstable();
        names.extend([
            "AWS::AccountId",
            "AWS::Region",
            "AWS::Partition",
            "AWS::StackName",
            "AWS::URLSuffix",
            "AWS::NoValue",
        ]);
        let is_policy_variable = name.contains(':') && !name.contains("::");
        let help = is_policy_variable
            .then(|| format!("write a policy variable under `Fn::Sub` as `${{!{name}}}`"));
        let error =
            Error::new("template", format!("the template has no parameter or resource `{name}`"));
        self.mistake(error.suggest(help.or_else(|| words::did_you_mean(name, names))), span)
    }

    pub fn record_defaults(&mut self) {
        if self.defaults.is_empty() {
            return;
        }
        let defaults = self.defaults.iter().map(|(name, value)| format!("{name}={value}"));
        self.inventory.assumptions.push(Flag::Var.overrides(format!(
            "parameters of `{}` have their defaults: {}",
            self.root.span.file().name(),
            words::quoted_some(defaults, 6, "and")
        )));
    }
}
