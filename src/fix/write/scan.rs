//! Finds the elements between a pair of brackets in JSON, HCL or YAML's flow style, and the
//! expressions in a string.

use std::ops::Range;

use crate::text::limits;

pub struct Elements {
    /// Without their commas, or the comments and white space around them.
    pub ranges: Vec<Range<usize>>,
    pub has_trailing_comma: bool,
}

/// `text` runs from an opening bracket to its partner. In HCL's maps and blocks, a line break ends
/// an element just as a comma does.
pub fn elements(text: &str, by_line: bool) -> Option<Elements> {
    let bytes = text.as_bytes();
    bytes.first().filter(|byte| matches!(byte, b'[' | b'{'))?;
    let mut found = Elements { ranges: Vec::new(), has_trailing_comma: false };
    let (mut at, mut open) = (1, None::<Range<usize>>);
    loop {
        let byte = *bytes.get(at)?;
        if let Some(end) = comment_end(bytes, at) {
            at = end;
        } else if matches!(byte, b']' | b'}') {
            found.ranges.extend(open);
            return (at + 1 == bytes.len()).then_some(found);
        } else if byte == b',' || (by_line && byte == b'\n') {
            found.has_trailing_comma |= byte == b',';
            found.ranges.extend(open.take());
            at += 1;
        } else if byte.is_ascii_whitespace() {
            at += 1;
        } else {
            let end = token_end(bytes, at, 0)?;
            open = Some(open.map_or(at, |range| range.start)..end);
            found.has_trailing_comma = false;
            at = end;
        }
    }
}

/// Where the bracket at `start` is closed, counting the partner in.
pub fn group_end(text: &str, start: usize) -> Option<usize> {
    token_end(text.as_bytes(), start, 0)
}

fn comment_end(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = bytes.get(at..)?;
    let after_space = bytes.get(at.checked_sub(1)?).is_some_and(|it| b" \t\n,[{".contains(it));
    if !after_space {
        return None;
    }
    match rest {
        [b'#', ..] | [b'/', b'/', ..] => Some(at + rest.iter().position(|&byte| byte == b'\n')?),
        [b'/', b'*', ..] => Some(at + rest.windows(2).position(|pair| pair == b"*/")? + 2),
        _ => None,
    }
}

/// The end of the string, bracketed group or single byte at `start`.
fn token_end(bytes: &[u8], start: usize, depth: usize) -> Option<usize> {
    if depth > limits::NESTING {
        return None;
    }
    let mut at = start + 1;
    match *bytes.get(start)? {
        b'"' => loop {
            at = match bytes.get(at..)? {
                [b'"', ..] => return Some(at + 1),
                [b'\\', ..] | [b'$', b'$', ..] => at + 2,
                [b'$', b'{', ..] => token_end(bytes, at + 1, depth + 1)?,
                _ => at + 1,
            };
        },
        b'\'' if start > 0 && !bytes.get(start - 1)?.is_ascii_alphanumeric() => {
            Some(at + bytes.get(at..)?.iter().position(|&byte| byte == b'\'')? + 1)
        }
        b'[' | b'{' | b'(' => loop {
            at = match bytes.get(at)? {
                b']' | b'}' | b')' => return Some(at + 1),
                _ => comment_end(bytes, at).or_else(|| token_end(bytes, at, depth + 1))?,
            };
        },
        _ => Some(at),
    }
}

/// The text before the first expression, the expression, and the text after it.
pub fn split_at_expression(source: &str) -> Option<(&str, &str, &str)> {
    source.match_indices(['$', '<', '{']).find_map(|(start, _)| {
        let (before, rest) = source.split_at_checked(start)?;
        let length = match rest.as_bytes() {
            [b'$', b'{', ..] => group_end(rest, 1)?,
            [b'{', b'{', ..] => rest.find("}}")? + 2,
            [b'<', ..] => rest.find('>')? + 1,
            [b'$', b'A'..=b'Z', name @ ..] => {
                2 + name.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count()
            }
            _ => return None,
        };
        let (expression, after) = rest.split_at_checked(length)?;
        Some((before, expression, after))
    })
}
