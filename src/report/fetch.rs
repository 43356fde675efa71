//! What `iamcheck fetch` did.

use crate::input::modules::Outcome;
use crate::text::words;

pub fn text(outcomes: &[Outcome]) -> String {
    if outcomes.is_empty() {
        return "Nothing to fetch: every module that the inputs call is local or installed.\n"
            .into();
    }
    let mut lines = Vec::new();
    let (mut fetched, mut cached, mut missing) = (0, 0, 0);
    for outcome in outcomes {
        match outcome {
            Outcome::Fetched(name) => {
                fetched += 1;
                lines.push(format!("fetched  {name}"));
            }
            Outcome::Cached(name) => {
                cached += 1;
                lines.push(format!("cached   {name}"));
            }
            Outcome::Missing(name, unavailable) => {
                missing += 1;
                lines.push(format!("missing  {name} {}", unavailable.problem()));
                let remedy = unavailable.remedy(crate::input::terraform::INIT);
                lines.extend(remedy.map(|remedy| format!("         help: {remedy}")));
            }
        }
    }
    lines.push(String::new());
    lines.push(format!("{fetched} fetched, {cached} already in the cache, {missing} missing."));
    lines.iter().map(|line| words::one_line(line) + "\n").collect()
}
