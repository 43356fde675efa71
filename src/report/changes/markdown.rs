//! A comparison for a step summary or a pull request's comment.

use super::{Block, blocks};
use super::{place, roster_line, setting_line, summary};
use crate::diff::Comparison;
use crate::report::assumptions;
use crate::report::markdown::{code, text};
use crate::text::words;

/// A comment is refused above 65,536 characters, and also holds the findings of `check`.
const MOST_BYTES: usize = 24_000;
const LINE_CHARACTERS: usize = 1000;

pub fn render(comparison: &Comparison, verbose: bool) -> String {
    let mut page = format!("### Access\n\n{}\n\n", text(&summary(comparison)));
    page += &super::paths::picture(comparison);
    let settings = comparison
        .settings
        .iter()
        .map(|it| format!("{} (`{}`)", setting_line(it), place(&it.span)));
    let assumed = assumptions::of_comparison(&comparison.assumptions, verbose)
        .into_iter()
        .map(|assumption| format!("assumed: {assumption}"));
    let lines = comparison.roster.iter().map(roster_line).chain(settings).chain(assumed);
    let lines = lines.map(|text| format!("- {}\n", line(&text)));
    let items: Vec<_> = blocks::all(comparison).iter().map(item).chain(lines).collect();
    for (shown, item) in items.iter().enumerate() {
        if page.len() + item.len() > MOST_BYTES {
            let rest = words::count(items.len() - shown, "more item");
            return page + &format!("\n{rest} did not fit; `iamcheck diff` lists them all.\n");
        }
        page += item;
    }
    page.trim_end().to_owned() + "\n"
}

fn item(block: &Block) -> String {
    let places = block.new.iter().chain(&block.old).map(|(span, label)| match label.is_empty() {
        true => code(&place(span)),
        false => format!("{}: {}", code(&place(span)), line(label)),
    });
    let remarks = block.notes.iter().chain(&block.helps).map(|remark| line(remark));
    let lines = block.details.iter().map(|detail| line(detail)).chain(places).chain(remarks);
    let lines: String = lines.map(|line| format!("  - {line}\n")).collect();
    format!("- **{}**\n{lines}", line(&block.title))
}

fn line(message: &str) -> String {
    text(&words::printable(message).chars().take(LINE_CHARACTERS).collect::<String>())
}
