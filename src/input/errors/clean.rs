//! Undoes what logging, terminals and chat tools do to a message. Lines keep their numbers.

use crate::text::hole;

/// What stands at the start of each line in Terraform's boxes, quoted replies and comments.
const GUTTERS: [char; 5] = ['│', '┃', '|', '>', '#'];

const ENTITIES: [(&str, char); 6] =
    [("quot;", '"'), ("#34;", '"'), ("#39;", '\''), ("lt;", '<'), ("gt;", '>'), ("amp;", '&')];

/// Appends `text` to `clean` without escapes of any depth, colours, gutters or typography.
pub fn append(mut text: &str, clean: &mut String) {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b'`' | b'&');
    loop {
        if clean.is_empty() || clean.ends_with('\n') {
            text = without_gutter(text);
        }
        let (plain, rest) = text.split_at(text.bytes().take_while(|&byte| is_plain(byte)).count());
        clean.push_str(plain);
        let mut characters = rest.chars();
        let Some(first) = characters.next() else { return };
        let (character, rest) = match (first, characters.as_str()) {
            ('\\', rest) => escape(rest),
            ('&', rest) => entity(rest),
            ('\r', rest) => {
                let rest = rest.trim_start_matches('\r');
                (Some('\n'), rest.strip_prefix('\n').unwrap_or(rest))
            }
            (other, rest) => (Some(other), rest),
        };
        text = if character == Some('\u{1b}') { after_colour(rest) } else { rest };
        clean.extend(character.and_then(plain_form));
    }
}

fn without_gutter(line: &str) -> &str {
    let mut rest = line;
    loop {
        let start = rest.trim_start_matches([' ', '\t']);
        if let Some(colour) = start.strip_prefix('\u{1b}') {
            rest = after_colour(colour);
        } else if let Some(after) = start.strip_prefix(GUTTERS) {
            rest = after.strip_prefix(' ').unwrap_or(after);
        } else {
            return rest;
        }
    }
}

/// The character that an escape stands for, and what follows it.
fn escape(text: &str) -> (Option<char>, &str) {
    let text = text.trim_start_matches('\\');
    if let Some(rest) = text.strip_prefix(['n', 't', 'r']) {
        return (Some(' '), rest);
    }
    let coded = text.strip_prefix('u').and_then(|rest| {
        let (digits, rest) = rest.split_at_checked(4)?;
        let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
        Some((Some(if character.is_whitespace() { ' ' } else { character }), rest))
    });
    coded.unwrap_or((None, text))
}

fn entity(text: &str) -> (Option<char>, &str) {
    let found =
        |&(name, character): &(&str, char)| Some((Some(character), text.strip_prefix(name)?));
    ENTITIES.iter().find_map(found).unwrap_or((Some('&'), text))
}

fn after_colour(text: &str) -> &str {
    let Some(rest) = text.strip_prefix('[') else { return text };
    let rest = rest.trim_start_matches(|character| matches!(character, '0'..='9' | ';' | '?'));
    rest.strip_prefix(|character: char| character.is_ascii_alphabetic()).unwrap_or(rest)
}

fn plain_form(character: char) -> Option<char> {
    match character {
        '\n' => Some('\n'),
        '‘' | '’' => Some('\''),
        '“' | '”' => Some('"'),
        '‐' | '‑' => Some('-'),
        '`' | '\u{feff}' | '\u{ad}' | '\u{200b}'..='\u{200d}' => None,
        _ if character.is_whitespace() => Some(' '),
        _ if character.is_control() || hole::is_part(character) => None,
        _ => Some(character),
    }
}
