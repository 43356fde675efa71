//! New strings, lists and maps as source text. Lines are indented from the first.

use serde_json::Value;

use super::Writer;
use super::dialect::Syntax;
use super::layout::hang;
use super::template::Host;
use super::terms::Spelt;

impl Writer {
    /// A string value, quoted as `sibling` is. `None` if the file cannot name a hole in it.
    pub fn string(&self, text: &str, sibling: &str) -> Option<String> {
        let spelt = self.spell(text)?;
        let needs_function = spelt.has_expression && self.dialect.host == Host::Template;
        let name = spelt.text.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        if let Some(name) = name.filter(|it| needs_function && !it.contains(['.', '}', '!'])) {
            return Some(match self.has_short_tags {
                true => format!("!Ref {name}"),
                false => format!("{{\"Ref\": \"{name}\"}}"),
            });
        }
        if let Some(name) = name.filter(|name| !name.contains('}')) {
            match name.strip_suffix(".Arn") {
                _ if self.dialect.is_hcl() => return Some(name.to_owned()),
                Some(_) if needs_function && self.has_short_tags => {
                    return Some(format!("!GetAtt {name}"));
                }
                Some(id) if needs_function => {
                    return Some(format!("{{\"Fn::GetAtt\": [\"{id}\", \"Arn\"]}}"));
                }
                _ => {}
            }
        }
        Some(match needs_function {
            true if self.has_short_tags => format!("!Sub \"{}\"", spelt.text),
            true => format!("{{\"Fn::Sub\": \"{}\"}}", spelt.text),
            false => self.quote(&spelt, sibling),
        })
    }

    /// `None` also if the key would need an expression where there can be none.
    pub fn key(&self, text: &str, sibling: &str) -> Option<String> {
        let spelt = self.spell(text)?;
        if self.dialect.is_hcl() && text.chars().all(|it| it.is_ascii_alphabetic()) {
            return Some(if sibling.starts_with('"') {
                format!("\"{text}\"")
            } else {
                text.into()
            });
        }
        let is_possible = !spelt.has_expression || self.dialect.host != Host::Template;
        is_possible.then(|| self.quote(&spelt, sibling))
    }

    fn spell(&self, text: &str) -> Option<Spelt> {
        let variable = match (self.dialect.host, self.dialect.syntax) {
            (_, Syntax::HclBlock) => "&{",
            (Host::Terraform, _) => "$${",
            (Host::Template | Host::Substitution, _) => "${!",
            (Host::Plain, _) => "${",
        };
        self.terms.spell(text, self.dialect.host, variable)
    }

    fn quote(&self, Spelt { text, .. }: &Spelt, sibling: &str) -> String {
        let is_yaml = self.dialect.syntax == Syntax::Yaml;
        let is_word = text.starts_with(|it: char| it.is_ascii_alphabetic())
            && text.chars().all(|it| it.is_ascii_alphanumeric() || ":/.*_-".contains(it))
            && !text.ends_with(':')
            && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"]
                .contains(&text.to_lowercase().as_str());
        match sibling.chars().next() {
            Some('\'') if is_yaml && !text.contains(['\'', '\\']) => format!("'{text}'"),
            Some(first) if is_yaml && is_word && first.is_alphabetic() => text.clone(),
            _ => format!("\"{text}\""),
        }
    }

    /// `bracketed` says that it goes between brackets, where YAML has no block style.
    pub fn value(&self, value: &Value, bracketed: bool) -> Option<String> {
        let is_block = self.dialect.syntax == Syntax::Yaml && !bracketed;
        match value {
            Value::Array(items) => {
                let items: Vec<_> =
                    items.iter().map(|item| self.value(item, bracketed)).collect::<Option<_>>()?;
                let dashed = items.iter().map(|item| format!("- {}", hang(item, "  ")));
                Some(if is_block {
                    dashed.collect::<Vec<_>>().join("\n")
                } else {
                    self.enclose("[", &items, "]")
                })
            }
            Value::Object(map) => {
                let entries = map.iter().map(|(key, value)| self.entry(key, value, bracketed));
                let entries: Vec<_> = entries.collect::<Option<_>>()?;
                Some(match &self.step {
                    _ if is_block => entries.join("\n"),
                    Some(step) if self.dialect.is_hcl() => braces(&aligned(&entries), step),
                    _ => self.enclose("{", &entries, "}"),
                })
            }
            _ => self.string(value.as_str()?, &self.usual_value),
        }
    }

    pub fn entry(&self, key: &str, value: &Value, bracketed: bool) -> Option<String> {
        let (key, text) = (self.key(key, &self.usual_key)?, self.value(value, bracketed)?);
        Some(match self.dialect.syntax {
            Syntax::Yaml if !bracketed && !value.is_string() => {
                format!("{key}:\n  {}", hang(&text, "  "))
            }
            Syntax::HclObject | Syntax::HclBlock => format!("{key} = {text}"),
            _ if self.is_minified => format!("{key}:{text}"),
            _ => format!("{key}: {text}"),
        })
    }

    pub fn enclose(&self, open: &str, items: &[String], close: &str) -> String {
        match &self.step {
            Some(step) if items.len() > 1 || open == "{" => {
                let last = if self.dialect.is_hcl() { "," } else { "" };
                format!("{open}\n{step}{}{last}\n{close}", hang(&items.join(",\n"), step))
            }
            _ => format!("{open}{}{close}", items.join(if self.is_minified { "," } else { ", " })),
        }
    }
}

pub fn braces(lines: &str, step: &str) -> String {
    format!("{{\n{step}{}\n}}", hang(lines, step))
}

/// HCL attributes, with the `=` of neighbouring one-line ones lined up as `terraform fmt` does.
pub fn aligned(attributes: &[String]) -> String {
    let runs = attributes.chunk_by(|one, next| !one.contains('\n') && !next.contains('\n'));
    let lines = runs.flat_map(|run| {
        let parts = || run.iter().filter_map(|line| line.split_once(" = "));
        let width = parts().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        parts().map(move |(name, value)| format!("{name:width$} = {value}"))
    });
    lines.collect::<Vec<_>>().join("\n")
}
