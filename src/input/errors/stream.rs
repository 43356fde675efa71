//! A paste or log of any length → pieces of text.

use std::io::Read;
use std::path::Path;

use crate::input::files::{refusal, stream};
use crate::text::Error;

const PIECE_BYTES: usize = 512 * 1024;

/// Calls `take` with each piece. Pieces end at a line's end where one is near, else between words.
pub fn pieces(path: &Path, mut take: impl FnMut(&str)) -> Result<(), Error> {
    let (mut input, mut bytes) = (stream(path)?, Vec::new());
    loop {
        let read = input.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut bytes);
        let is_last = read.map_err(|error| refusal(path, error))? < PIECE_BYTES;
        let end = if is_last { bytes.len() } else { cut(&bytes) };
        take(&String::from_utf8_lossy(&bytes[..end]));
        bytes.drain(..end);
        if is_last {
            return Ok(());
        }
    }
}

/// Where `bytes` can be cut without splitting a character or an escape.
fn cut(bytes: &[u8]) -> usize {
    let after_last = |separator: &u8| {
        let end = bytes.iter().rposition(|byte| byte == separator)? + 1;
        (bytes.len() - end < PIECE_BYTES / 2).then_some(end)
    };
    b"\n, ".iter().find_map(after_last).unwrap_or(bytes.len())
}
