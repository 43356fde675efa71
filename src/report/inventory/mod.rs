//! An inventory as `show` prints it.

mod json;
mod outline;

use super::markdown as md;
use crate::text::words::printable;
pub use json::json;
pub use outline::View;
use outline::{Line, sections};

pub fn text(view: &View<'_>) -> String {
    let bold = anstyle::Style::new().bold();
    let one_line = |text: &str| printable(text).replace('\n', "\\n");
    let sections = sections(view).into_iter().map(|section| {
        let lines = section.lines.iter().map(|Line { text, document }| {
            let document = document
                .iter()
                .flat_map(|json| json.lines())
                .map(|line| format!("      {}\n", printable(line)));
            format!("  {}\n{}", one_line(text), document.collect::<String>())
        });
        format!("{bold}{}{bold:#}\n{}", one_line(&section.title), lines.collect::<String>())
    });
    sections.collect::<Vec<_>>().join("\n")
}

pub fn markdown(view: &View<'_>) -> String {
    let sections = sections(view).into_iter().map(|section| {
        let lines = section.lines.iter().map(|Line { text, document }| {
            let block = document.as_ref().map(|json| format!("\n{}\n", md::block("json", json)));
            format!("- {}\n{}", md::text(text), block.unwrap_or_default())
        });
        format!("### {}\n\n{}", md::text(&section.title), lines.collect::<String>())
    });
    sections.collect::<Vec<_>>().join("\n")
}
