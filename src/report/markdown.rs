//! Keeps users' text as text in Markdown.

use crate::text::words;

/// A message as one line of Markdown. Its `quoted` parts stay code; everything else is inert.
pub fn text(message: &str) -> String {
    let message = words::one_line(message);
    let parts: Vec<_> = message.split('`').collect();
    let balanced = parts.len() % 2 == 1;
    let rendered = parts.iter().enumerate().map(|(index, part)| match index % 2 {
        1 if balanced && !part.is_empty() => code(part),
        _ if index > 0 && !balanced => format!("\\`{}", escape(part)),
        _ => escape(part),
    });
    rendered.collect()
}

/// Inline code, which is also safe inside a table cell.
pub fn code(text: &str) -> String {
    let text = words::one_line(text);
    if text.contains(['`', '|']) || text.is_empty() {
        return format!("<code>{}</code>", escape(&text));
    }
    format!("`{text}`")
}

/// A fenced block that its content cannot close.
pub fn block(language: &str, content: &str) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", words::printable(content.trim_end()))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '|' => escaped.push_str("&#124;"),
            // GitHub finds mentions and issue numbers after it decodes escapes.
            '@' | '#' => escaped.extend([character, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '!' | '$' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}
