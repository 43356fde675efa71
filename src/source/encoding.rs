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

    /// Decodes `bytes` without their byte order mark, or says why they are not text.
    pub fn decode(mut bytes: Vec<u8>) -> Result<(String, Self), &'static str> {
        let utf16 = match bytes.as_slice() {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                return Err("it is saved as UTF-32; save it as UTF-8");
            }
            [0xff, 0xfe, ..] => Some((false, true)),
            [0xfe, 0xff, ..] => Some((true, true)),
            [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some((false, false)),
            [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some((true, false)),
            _ => None,
        };
        if let Some((big_endian, bom)) = utf16 {
            let text = decode_utf16(&bytes[if bom { 2 } else { 0 }..], big_endian)?;
            return Ok((text, Self::Utf16 { big_endian, bom }));
        }
        if bytes.iter().take(8192).any(|&byte| byte == 0) {
            return Err("it is a binary file, not text");
        }
        let bom = bytes.starts_with(&[0xef, 0xbb, 0xbf]);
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
    let (pairs, rest) = bytes.as_chunks::<2>();
    if !rest.is_empty() {
        return Err(BROKEN);
    }
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().or(Err(BROKEN))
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
