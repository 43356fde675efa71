//! Terraform accepts a repeated object key and the parser does not. So each repeat is swapped for
//! a name of the same length, and read from the source afterwards.

use std::borrow::Cow;
use std::ops::Range;

use hcl_edit::parser::{self, Error};

use super::for_lines;
use crate::text::limits;

/// Parses `text`, and gives the ranges of the keys that had to be swapped.
pub fn parse<T>(
    text: &str,
    parser: fn(&str) -> Result<T, Error>,
) -> Result<(T, Vec<Range<usize>>), Error> {
    let mut text = Cow::Borrowed(text);
    let mut swapped = Vec::new();
    let mut joined = 0;
    loop {
        let error = match parser(&text) {
            Ok(parsed) => return Ok((parsed, swapped)),
            Err(error) => error,
        };
        if !is_repeat(&error)
            && joined < most(&text)
            && let Some(line_break) = for_lines::break_at(&text, error.location().offset())
        {
            text.to_mut().replace_range(line_break.clone(), &" ".repeat(line_break.len()));
            joined += 1;
            continue;
        }
        let repeated = is_repeat(&error) && swapped.len() < most(&text);
        let Some(key) = key_at(&text, error.location().offset()).filter(|_| repeated) else {
            return Err(error);
        };
        text.to_mut().replace_range(key.clone(), &name(swapped.len(), key.len()));
        swapped.push(key);
    }
}

/// How many keys may repeat in `text`.
pub fn most(text: &str) -> usize {
    (limits::TERRAFORM_REPARSED_BYTES / text.len().max(1)).clamp(1, limits::TERRAFORM_REPEATED_KEYS)
}

pub fn is_repeat(error: &Error) -> bool {
    error.message().contains("redefined object key")
}

fn key_at(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = text.get(start..)?;
    let candidates = rest.match_indices(['=', ':']).take(32).filter_map(|(end, _)| rest.get(..end));
    let key = candidates.map(str::trim_end).find(|key| parser::parse_expr(key).is_ok())?;
    Some(start..start + key.len())
}

fn name(mut number: usize, length: usize) -> String {
    let letter = |_| {
        let letter = char::from(b'Z' - (number % 26) as u8);
        number /= 26;
        letter
    };
    (0..length).map(letter).collect()
}
