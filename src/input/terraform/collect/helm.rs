//! `helm_release`.

use super::Collector;
use crate::input::kubernetes;
use crate::input::terraform::aws::Resource;
use crate::input::terraform::value::{Map, Value};

pub fn release(collector: &mut Collector, release: &mut dyn Resource) {
    let chart = release.setting("chart").unwrap_or_default();
    if !kubernetes::is_known_chart(&chart) {
        return;
    }
    let mut merged = Value::map(Map::default(), &release.header().span);
    for text in release.argument("values").listed() {
        for document in collector.yaml(&text, release).into_iter().filter_map(Value::non_null) {
            merged = overlay(&merged, &document.doubted(&text.doubt));
        }
    }
    let mut values = merged.to_node();
    let settings = ["set", "set_list", "set_sensitive"].map(|name| release.argument(name));
    for item in settings.iter().flat_map(Value::listed) {
        if let Ok(path) = item.field("name").exact_text() {
            let value = item.field("value");
            // As a hole it keeps its name, and so matches the same unknown in a policy.
            let value = match value.as_unknown() {
                Some(unknown) => Value::text(&unknown.hole(), &value.span),
                None => value.doubted(&item.doubt),
            };
            kubernetes::set_value(&mut values, &path, value.to_node());
        }
    }
    let [namespace, name] = ["namespace", "name"].map(|name| release.setting(name));
    let version = release.argument("version").located();
    let inventory = &mut collector.inventory;
    kubernetes::helm_release(
        &chart,
        version,
        namespace.as_deref(),
        name.as_deref(),
        &values,
        inventory,
    );
}

/// Helm merges maps at every depth, and replaces anything else.
fn overlay(base: &Value, top: &Value) -> Value {
    let Some((below, above)) = base.as_map().zip(top.as_map()) else { return top.clone() };
    let mut merged = below.clone();
    for (key, entry) in above.iter() {
        let value = overlay(&base.field(key), &entry.value.clone().doubted(&top.doubt));
        merged.insert(key, &entry.key_span, value);
    }
    Value::map(merged, &base.span)
}
