//! A file or pipe of any length, read as a stream or a line at a time.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Files, name_of, refusal, refuse_binary};
use crate::text::{Error, SAVE_AS_UTF8, SourceFile, Span, hole, limits};

/// Opens a path that the user typed, and gives its text as UTF-8. `-` is standard input.
pub fn stream(path: &Path) -> Result<Box<dyn BufRead + Send>, Error> {
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(Files::default().open(path)?);
    let mut reader = BufReader::with_capacity(64 * 1024, decoder);
    refuse_binary(path, reader.fill_buf().map_err(|error| refusal(path, error))?)?;
    Ok(Box::new(reader))
}

pub struct Lines {
    name: String,
    reader: Box<dyn BufRead + Send>,
    number: usize,
}

pub struct Line {
    pub number: usize,
    /// `None` if the line is over the limit.
    text: Option<String>,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self { name: name_of(path), reader: stream(path)?, number: 0 })
    }

    /// The name that the user sees.
    pub fn name(&self) -> String {
        self.name.clone()
    }

    /// The next lines, up to either bound. None are left when it is empty.
    pub fn batch(&mut self, most_lines: usize, most_bytes: usize) -> Result<Vec<Line>, Error> {
        let failed = |error| refusal(Path::new(&self.name), error);
        let (mut lines, mut size) = (Vec::new(), 0);
        while lines.len() < most_lines && size < most_bytes {
            let mut bytes = Vec::new();
            let mut bounded = self.reader.by_ref().take(limits::LINE_BYTES as u64 + 1);
            if bounded.read_until(b'\n', &mut bytes).map_err(failed)? == 0 {
                break;
            }
            let fits = bytes.len() <= limits::LINE_BYTES;
            if !fits && !bytes.ends_with(b"\n") {
                self.reader.skip_until(b'\n').map_err(failed)?;
            }
            size += bytes.len();
            self.number += 1;
            let text = if fits { String::from_utf8(bytes).ok() } else { None };
            lines.push(Line { number: self.number, text });
        }
        Ok(lines)
    }
}

impl Line {
    /// The line, with positions that carry its number in the file called `name`.
    pub fn decode(&self, name: &str) -> Result<Arc<SourceFile>, Error> {
        let refuse = |reason: &str| {
            let message = format!("cannot read line {} of `{name}`: {reason}", self.number);
            Error::new("unreadable-file", message)
        };
        let text = self.text.as_deref().ok_or_else(|| {
            let megabytes = limits::LINE_BYTES / (1024 * 1024);
            refuse(&format!("it is over the line length limit of {megabytes} MB"))
        })?;
        // Files that were joined each bring their own byte order mark.
        let text = hole::scrub(text.trim_start_matches('\u{feff}'));
        let line = SourceFile::one_line(name, self.number, text);
        match line.text().find(char::REPLACEMENT_CHARACTER) {
            Some(at) => Err(refuse("this byte is not UTF-8")
                .at(&Span::new(&line, at..at + 3))
                .with_help(SAVE_AS_UTF8)),
            None => Ok(line),
        }
    }
}
