//! `helm_release`.

use super::Collector;
use crate::input::kubernetes;
use crate::input::terraform::aws::Resource;
use crate::input::terraform::functions::overlay;
use crate::input::terraform::value::{Map, Value, over_limit};
use crate::text::limits;

pub fn release(collector: &mut Collector, release: &mut dyn Resource) {
    let chart = release.setting("chart").unwrap_or_default();
    if !kubernetes::is_known_chart(&chart) {
        return;
    }
    let span = release.header().span.clone();
    let mut merged = Value::map(Map::default(), &span);
    // What is done to the rendered chart afterwards may change any setting.
    let mut has_all_values = release.argument("postrender").listed().is_empty()
        && !release.argument("reuse_values").to_bool().unwrap_or(false);
    for text in release.argument("values").listed() {
        let unread = collector.inventory.unresolved.len();
        for document in collector.yaml(&text, release).into_iter().filter_map(Value::non_null) {
            if document.as_map().is_some() {
                merged = overlay(&merged, &document.doubted(&text.doubt));
            } else {
                has_all_values = false;
            }
        }
        has_all_values &= collector.inventory.unresolved.len() == unread;
    }
    let mut values = merged.to_node();
    let settings =
        ["set", "set_list", "set_sensitive", "set_wo"].map(|name| release.argument(name));
    if settings.iter().map(|items| items.listed().len()).sum::<usize>() > limits::HELM_SETTINGS {
        let limit = format!("{} settings", limits::HELM_SETTINGS);
        return collector.inventory.errors.push(over_limit("this release", &limit, &span));
    }
    for item in settings.iter().flat_map(Value::listed) {
        if let Ok(path) = item.field("name").exact_text() {
            let value = item.field("value");
            // As a hole it keeps its name, and so matches the same unknown in a policy.
            let value = match value.as_unknown() {
                Some(unknown) => Value::text(&unknown.hole(), &value.span),
                None => value.doubted(&item.doubt),
            };
            kubernetes::set_value(&mut values, &path, value.to_node());
        } else {
            has_all_values = false;
        }
    }
    // A plan or a state keeps no write-only value, only the revision that goes with them.
    has_all_values &= release.argument("set_wo_revision").is_null()
        || !release.argument("set_wo").listed().is_empty();
    let [namespace, name] = ["namespace", "name"].map(|name| release.setting(name));
    let version = release.argument("version").located();
    let release =
        kubernetes::HelmRelease { chart, version, namespace, name, values, has_all_values, span };
    release.add_to(&mut collector.inventory);
}
