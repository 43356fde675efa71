//! Bytes of any length → pieces of decoded text.

use std::io::Read;
use std::path::Path;

use crate::input::files::{refusal, unreadable};
use crate::text::{Encoding, Error};

const PIECE_BYTES: usize = 512 * 1024;

/// Calls `take` with each piece. Pieces end at a line's end where one is near, else between words.
pub fn pieces(path: &Path, mut input: impl Read, mut take: impl FnMut(&str)) -> Result<(), Error> {
    let mut bytes = Vec::new();
    let mut known = None;
    loop {
        let read = input.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut bytes);
        let is_last = read.map_err(|error| unreadable(path, &error))? < PIECE_BYTES;
        let encoding = match known {
            Some(encoding) => encoding,
            None => *known.insert(Encoding::sniff(&bytes).map_err(|why| refusal(path, why))?),
        };
        let end = if is_last { bytes.len() } else { cut(&bytes, encoding) };
        take(&encoding.decode_lossy(&bytes[..end]));
        bytes.drain(..end);
        if is_last {
            return Ok(());
        }
    }
}

/// Where `bytes` can be cut without splitting a character or an escape.
fn cut(bytes: &[u8], encoding: Encoding) -> usize {
    let after_last = |separator: &str| {
        let unit = match encoding {
            Encoding::Utf16 { big_endian, .. } => Encoding::Utf16 { big_endian, bom: false },
            _ => Encoding::PLAIN,
        }
        .encode(separator);
        let index = bytes.chunks_exact(unit.len()).rposition(|chunk| chunk == unit)?;
        Some((index + 1) * unit.len()).filter(|end| bytes.len() - end < PIECE_BYTES / 2)
    };
    ["\n", ",", " "].into_iter().find_map(after_last).unwrap_or(bytes.len())
}
