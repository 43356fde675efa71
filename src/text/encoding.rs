//! Bytes → text, and back. Text is UTF-8 unless a byte order mark says otherwise.

use std::borrow::Cow;

use super::hole;

/// Advice for text that holds U+FFFD, which stands for each byte that could not be decoded.
pub const SAVE_AS_UTF8: &str = "save the file as UTF-8";

/// How a file's text was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
    /// Something was replaced, so the text does not give the bytes back.
    Lossy,
}

impl Encoding {
    /// The text without its byte order mark, and with nothing that could pass for a hole.
    pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Self) {
        let (text, used, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed || hole::any_in(&text) {
            return (hole::scrub(text).into(), Self::Lossy);
        }
        let encoding = match used {
            _ if used == encoding_rs::UTF_16LE => Self::Utf16Le,
            _ if used == encoding_rs::UTF_16BE => Self::Utf16Be,
            _ if text.len() < bytes.len() => Self::Utf8WithBom,
            _ => Self::Utf8,
        };
        (text, encoding)
    }

    /// The bytes that store `text` as the file was stored. `None` if that would damage it.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let marked = format!("\u{feff}{text}");
        Some(match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => marked.into(),
            Self::Utf16Le => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Lossy => return None,
        })
    }
}
