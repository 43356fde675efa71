//! The ways people save text, and how to write it back the same way.

/// How a file's text was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8 {
        bom: bool,
    },
    Utf16 {
        big_endian: bool,
        bom: bool,
    },
    /// One byte a character, as older Windows editors save.
    Windows1252,
}

const BOM: char = '\u{feff}';

/// What Windows-1252 puts at 0x80 to 0x9F. Elsewhere it agrees with Unicode.
const WINDOWS_EXTRAS: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

impl Encoding {
    pub const PLAIN: Self = Self::Utf8 { bom: false };

    /// What text that starts with `head` is saved as, or why it is not text.
    /// Windows-1252 passes for plain UTF-8 until it is decoded.
    pub fn sniff(head: &[u8]) -> Result<Self, &'static str> {
        let utf16 = |big_endian, bom| Ok(Self::Utf16 { big_endian, bom });
        match head {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                Err("it is saved as UTF-32; save it as UTF-8")
            }
            [0xff, 0xfe, ..] => utf16(false, true),
            [0xfe, 0xff, ..] => utf16(true, true),
            [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(false, false),
            [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(true, false),
            _ if head[..head.len().min(8192)].contains(&0) => Err("it is a binary file, not text"),
            _ => Ok(Self::Utf8 { bom: head.starts_with(&[0xef, 0xbb, 0xbf]) }),
        }
    }

    /// Decodes one piece of a stream, whatever damage it holds. A byte order mark stays.
    pub fn decode_lossy(self, bytes: &[u8]) -> String {
        if let Self::Utf16 { big_endian, .. } = self {
            let characters = char::decode_utf16(utf16_units(bytes, big_endian));
            return characters.map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        }
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(windows_char));
        }
        text
    }

    /// Decodes `bytes` without their byte order mark, or says why they are not text.
    pub fn decode(mut bytes: Vec<u8>) -> Result<(String, Self), &'static str> {
        let encoding = Self::sniff(&bytes)?;
        if let Self::Utf16 { big_endian, bom } = encoding {
            return Ok((decode_utf16(&bytes[if bom { 2 } else { 0 }..], big_endian)?, encoding));
        }
        let bom = encoding != Self::PLAIN;
        if bom {
            bytes.drain(..3);
        }
        Ok(match String::from_utf8(bytes) {
            Ok(text) => (text, Self::Utf8 { bom }),
            Err(_) if bom => return Err("it is marked as UTF-8 but is not valid UTF-8"),
            Err(error) => {
                (error.as_bytes().iter().copied().map(windows_char).collect(), Self::Windows1252)
            }
        })
    }

    /// The bytes that store `text` in this encoding.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let with_mark = |bom: bool| if bom { format!("{BOM}{text}") } else { text.to_owned() };
        match self {
            Self::Utf8 { bom } => with_mark(bom).into_bytes(),
            Self::Utf16 { big_endian, bom } => with_mark(bom)
                .encode_utf16()
                .flat_map(|unit| if big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() })
                .collect(),
            Self::Windows1252 => text.chars().map(windows_byte).collect(),
        }
    }
}

fn decode_utf16(bytes: &[u8], big_endian: bool) -> Result<String, &'static str> {
    const BROKEN: &str = "it starts as UTF-16 but is not valid UTF-16";
    if !bytes.len().is_multiple_of(2) {
        return Err(BROKEN);
    }
    char::decode_utf16(utf16_units(bytes, big_endian)).collect::<Result<_, _>>().or(Err(BROKEN))
}

fn utf16_units(bytes: &[u8], big_endian: bool) -> impl Iterator<Item = u16> {
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    bytes.as_chunks::<2>().0.iter().copied().map(unit)
}

fn windows_char(byte: u8) -> char {
    let extra = byte.checked_sub(0x80).and_then(|index| WINDOWS_EXTRAS.get(usize::from(index)));
    extra.copied().unwrap_or(char::from(byte))
}

fn windows_byte(character: char) -> u8 {
    let extra = (0x80..).zip(WINDOWS_EXTRAS).find(|&(_, extra)| extra == character);
    extra.map(|(byte, _)| byte).or(u8::try_from(character).ok()).unwrap_or(b'?')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_is_recognised_and_round_trips() {
        let text = "{\"é\": \"“x”\"}";
        for encoding in [
            Encoding::PLAIN,
            Encoding::Utf8 { bom: true },
            Encoding::Utf16 { big_endian: false, bom: true },
            Encoding::Utf16 { big_endian: true, bom: true },
            Encoding::Utf16 { big_endian: false, bom: false },
            Encoding::Windows1252,
        ] {
            assert_eq!(Encoding::decode(encoding.encode(text)), Ok((text.to_owned(), encoding)));
        }
    }
}
