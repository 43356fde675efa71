//! The version of a program, from its chart's version or its image.

use super::values::at;
use crate::input::inventory::WorkloadFacts;
use crate::text::{Located, Node};
use crate::workload::{Chart, Version};

/// `1.8.1` from `v1.8.1-eksbuild.2`, and `1.8` from `1.8.x` or `~1.8.0`. A wider range names no version.
pub fn exact_version(Located { value, span }: Located<String>) -> Option<Located<String>> {
    let text = value.trim().trim_start_matches(['=', '~', ' ']);
    if text.contains([' ', ',', '|']) {
        return None;
    }
    let version = Version::parse(text)?;
    let version = if value.contains('~') { version.without_patch() } else { version };
    Some(Located { value: version.to_string(), span })
}

/// An image's name and its tag. A digest is left out.
pub fn name_and_tag(image: &str) -> (&str, Option<&str>) {
    let image = image.split('@').next().unwrap_or(image);
    match image.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
        _ => (image, None),
    }
}

/// The version in an image's name, or in a tag on its own.
pub fn of_image(image: &Node) -> Option<Located<String>> {
    let (name, tag) = name_and_tag(image.text()?);
    exact_version(Located { value: tag.unwrap_or(name).to_owned(), span: image.span.clone() })
}

/// Sets the version or the bound that follows from a release's chart and values.
pub fn of_release(
    chart: &Chart,
    version: Option<&Located<String>>,
    values: &Node,
    facts: &mut WorkloadFacts,
) {
    let is_set = |node: &&Node| node.text() != Some("") && node.entries().is_empty();
    let mut images = chart.image_paths.iter().filter_map(|path| at(values, path));
    if let Some(image) = images.find(is_set)
        && (version.is_none() || !keeps_digest(chart, values, image))
    {
        facts.version = of_image(image);
    } else if let Some(version) = version {
        of_chart(chart, version, facts);
    }
}

/// Whether the digest that the chart ships still stands after the tag, and so chooses the image.
fn keeps_digest(chart: &Chart, values: &Node, image: &Node) -> bool {
    let Some((table, key)) = chart.digest_path.as_ref().and_then(|path| path.rsplit_once('.'))
    else {
        return false;
    };
    let is_whole_image = image.text().is_some_and(|text| text.contains([':', '@']));
    !is_whole_image && at(values, table).is_some_and(|table| table.entry(key).is_none())
}

pub fn of_chart(chart: &Chart, version: &Located<String>, facts: &mut WorkloadFacts) {
    let located = |value| Located { value, span: version.span.clone() };
    match exact_version(version.clone()).and_then(|exact| Version::parse(&exact.value)) {
        Some(exact) => facts.version = chart.app_version(exact).map(located),
        None => facts.bounds.extend(chart.app_bound(&version.value).map(located)),
    }
}
