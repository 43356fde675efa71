//! The resources of a plan or a state, in one form.

use std::collections::HashSet;
use std::rc::Rc;

use crate::input::terraform::aws::Header;
use crate::text::{Error, Node, Value};

pub struct Record<'a> {
    pub header: Rc<Header>,
    /// Its address without its index.
    pub block: String,
    /// `[0]`, `["a"]` or nothing.
    pub index: String,
    pub values: &'a Node,
    /// Both mirror `values`, with `true` for what they mark.
    pub unknown: Option<&'a Node>,
    pub sensitive: Option<&'a Node>,
    /// What a state file has instead of `sensitive`.
    pub sensitive_paths: &'a [Node],
}

impl<'a> Record<'a> {
    fn new(resource: &Node, module: &str, index: Option<&Node>, values: &'a Node) -> Option<Self> {
        let mode = if resource.text_at("mode") == Some("data") { "data." } else { "" };
        let kind = format!("{mode}{}", resource.text_at("type")?);
        let dot = if module.is_empty() { "" } else { "." };
        let block = format!("{module}{dot}{kind}.{}", resource.text_at("name")?);
        let index = index.map(|index| format!("[{}]", index.to_json())).unwrap_or_default();
        let span = resource.get("address").or(resource.get("name"))?.span.clone();
        let address = format!("{block}{index}");
        let header =
            Rc::new(Header { address, kind, module: module.to_owned(), span, doubt: None });
        Some(Self {
            header,
            block,
            index,
            values,
            unknown: None,
            sensitive: None,
            sensitive_paths: &[],
        })
    }

    pub fn is_unknown(&self, name: &str) -> bool {
        is_marked(self.unknown.and_then(|marks| marks.get(name)))
    }

    /// Whether all of an attribute is sensitive. A state file's marks are widened to that.
    pub fn is_sensitive(&self, name: &str) -> bool {
        let starts_here =
            |path: &Node| path.items().first().and_then(|step| step.text_at("value")) == Some(name);
        is_marked(self.sensitive)
            || is_marked(self.sensitive.and_then(|marks| marks.get(name)))
            || self.sensitive_paths.iter().any(starts_here)
    }
}

pub fn is_marked(mark: Option<&Node>) -> bool {
    mark.is_some_and(|mark| matches!(mark.value, Value::Bool(true)))
}

/// Every resource that exists, or will once the plan is applied.
pub fn read(document: &Node) -> Result<Vec<Record<'_>>, Error> {
    check_version(document)?;
    let mut records = Vec::new();
    for resource in document.items_at("resources") {
        records.extend(resource.items_at("instances").iter().filter_map(|x| stored(resource, x)));
    }
    let changes =
        document.items_at("resource_changes").iter().filter(|x| x.get("deposed").is_none());
    records.extend(changes.clone().filter_map(planned));
    // Data sources that were read, and resources that a partial plan leaves alone, are only here.
    let mut seen: HashSet<_> = changes.filter_map(|change| change.text_at("address")).collect();
    let shown_states = [
        document.get("planned_values"),
        document.dig(&["prior_state", "values"]),
        document.get("values"),
    ];
    let mut modules: Vec<_> =
        shown_states.into_iter().rev().filter_map(|x| x?.get("root_module")).collect();
    while let Some(module) = modules.pop() {
        let current =
            module.items_at("resources").iter().filter(|x| x.get("deposed_key").is_none());
        let new =
            current.filter(|x| x.text_at("address").is_some_and(|address| seen.insert(address)));
        records.extend(new.filter_map(|resource| shown(module, resource)));
        modules.extend(module.items_at("child_modules").iter().rev());
    }
    Ok(records)
}

fn check_version(document: &Node) -> Result<(), Error> {
    let (key, known): (_, &[&str]) = if document.get("lineage").is_some() {
        ("version", &["4"])
    } else {
        ("format_version", &["0", "1"])
    };
    let version = document.text_at(key).unwrap_or_default();
    if known.contains(&version.split('.').next().unwrap_or_default()) {
        return Ok(());
    }
    let message =
        format!("version `{version}` of Terraform's format for plans and states is not read");
    let error =
        Error::new("terraform-format", message).at(&document.get(key).unwrap_or(document).span);
    Err(error.with_help("write it with `terraform show -json` of Terraform 1 or OpenTofu 1"))
}

fn stored<'a>(resource: &Node, instance: &'a Node) -> Option<Record<'a>> {
    let values = instance.get("attributes").filter(|_| instance.get("deposed").is_none())?;
    let module = resource.text_at("module").unwrap_or_default();
    let record = Record::new(resource, module, instance.get("index_key"), values)?;
    Some(Record { sensitive_paths: instance.items_at("sensitive_attributes"), ..record })
}

fn planned(resource: &Node) -> Option<Record<'_>> {
    let change = resource.get("change")?;
    let module = resource.text_at("module_address").unwrap_or_default();
    let record = Record::new(resource, module, resource.get("index"), change.get("after")?)?;
    Some(Record {
        unknown: change.get("after_unknown"),
        sensitive: change.get("after_sensitive"),
        ..record
    })
}

fn shown<'a>(module: &Node, resource: &'a Node) -> Option<Record<'a>> {
    let module = module.text_at("address").unwrap_or_default();
    let record = Record::new(resource, module, resource.get("index"), resource.get("values")?)?;
    Some(Record { sensitive: resource.get("sensitive_values"), ..record })
}

/// A role repeats what was attached to it when it was last read. That copy may be out of date.
pub fn managed_elsewhere<'a>(
    document: &'a Node,
    records: &[Record<'a>],
) -> HashSet<(&'a str, &'a str)> {
    let changes = document.items_at("resource_changes").iter();
    let before = changes.filter_map(|x| Some((x.text_at("type")?, x.dig(&["change", "before"])?)));
    let mut found = HashSet::new();
    for (kind, values) in records.iter().map(|x| (x.header.kind.as_str(), x.values)).chain(before) {
        let (roles, policy) = match kind {
            "aws_iam_role_policy" => ("role", "name"),
            "aws_iam_role_policy_attachment" => ("role", "policy_arn"),
            "aws_iam_policy_attachment" => ("roles", "policy_arn"),
            _ => continue,
        };
        found.extend(
            values
                .items_at(roles)
                .iter()
                .filter_map(|role| role.text().zip(values.text_at(policy))),
        );
    }
    found
}
