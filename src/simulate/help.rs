//! What to tell the user to do about some checks.

use std::sync::Arc;

use super::{CheckResult, Fix, orders};
use crate::text::distinct;

const MOST_HELPS: usize = 5;

/// The fixes of all these checks, each once.
pub fn fixes_of(results: &[&CheckResult]) -> Vec<Arc<Fix>> {
    let mut fixes: Vec<Arc<Fix>> = Vec::new();
    for fix in results.iter().flat_map(|result| &result.remedy.fixes) {
        if !fixes.iter().any(|other| Arc::ptr_eq(other, fix)) {
            fixes.push(Arc::clone(fix));
        }
    }
    fixes
}

/// What to tell the user to do about these checks. A cause's own help is not verified, so it is
/// given only for a check that has no fix.
pub fn helps(results: &[&CheckResult]) -> Vec<String> {
    let fixes = fixes_of(results);
    let mut helps: Vec<_> = orders(&fixes).iter().map(|it| format!("verified fix: {it}")).collect();
    if helps.len() > MOST_HELPS + 1 {
        let more = helps.split_off(MOST_HELPS).len();
        helps.push(format!("and {more} more, which `iamcheck fix` shows"));
    }
    helps.extend(distinct(fixes.iter().flat_map(|fix| &fix.notes)).into_iter().cloned());
    let snippets: Vec<_> = fixes.iter().filter_map(|fix| fix.snippet.as_deref()).collect();
    helps.extend((!snippets.is_empty()).then(|| snippets.join(",\n")));
    let advice = results.iter().flat_map(|result| &result.remedy.advice);
    let unfixed = results.iter().filter(|it| it.remedy.fixes.is_empty() && !it.remedy.is_settled);
    let own = unfixed.flat_map(|result| result.main_causes()).flat_map(|cause| &cause.help);
    helps.extend(distinct(advice.chain(own)).into_iter().take(MOST_HELPS).cloned());
    helps
}
