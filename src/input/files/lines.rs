//! A file or pipe of any length, read a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{refusal, unreadable};
use crate::text::{Encoding, Error, SourceFile, limits};

/// How much of the start is looked at to tell the encoding.
const SAMPLE_BYTES: u64 = 512;
const BUFFER_BYTES: usize = 64 * 1024;

pub struct Lines {
    path: PathBuf,
    reader: BufReader<Box<dyn Read + Send>>,
    encoding: Encoding,
    number: usize,
}

/// A line as it was saved, so that another thread can decode it.
pub struct Line {
    pub number: usize,
    /// `None` if the line is over the limit. UTF-16 has its byte order mark in front.
    bytes: Option<Vec<u8>>,
}

impl Lines {
    /// Opens a path that the user typed; `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let failed = |error| unreadable(path, &error);
        let (path, mut source): (_, Box<dyn Read + Send>) = if path == Path::new("-") {
            (Path::new("<stdin>"), Box::new(io::stdin()))
        } else {
            (path.strip_prefix(".").unwrap_or(path), Box::new(File::open(path).map_err(failed)?))
        };
        let mut start = Vec::new();
        source.by_ref().take(SAMPLE_BYTES).read_to_end(&mut start).map_err(failed)?;
        let encoding = Encoding::sniff(&start).map_err(|reason| refusal(path, reason))?;
        start.drain(..encoding.encode("").len());
        let whole: Box<dyn Read + Send> = Box::new(io::Cursor::new(start).chain(source));
        let reader = BufReader::with_capacity(BUFFER_BYTES, whole);
        Ok(Self { path: path.to_owned(), reader, encoding, number: 0 })
    }

    /// The name that the user sees.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The next lines, up to either bound. None are left when it is empty.
    pub fn batch(&mut self, most_lines: usize, most_bytes: usize) -> Result<Vec<Line>, Error> {
        let (mut lines, mut size) = (Vec::new(), 0);
        while lines.len() < most_lines && size < most_bytes {
            let bytes = match self.encoding {
                Encoding::Utf16 { big_endian, .. } => self.wide_line(big_endian),
                _ => self.narrow_line(),
            };
            let bytes = bytes.map_err(|error| unreadable(&self.path, &error))?;
            if bytes.is_empty() {
                break;
            }
            size += bytes.len();
            self.number += 1;
            let bytes = (bytes.len() <= limits::LINE_BYTES).then_some(bytes);
            lines.push(Line { number: self.number, bytes });
        }
        Ok(lines)
    }

    fn narrow_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.reader.by_ref().take(limits::LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
        if line.len() > limits::LINE_BYTES && !line.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
        }
        Ok(line)
    }

    fn wide_line(&mut self, big_endian: bool) -> io::Result<Vec<u8>> {
        let encode = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
        let (mut line, mut unit) = (Vec::new(), [0; 2]);
        while unit != encode(b'\n'.into()) && !self.reader.fill_buf()?.is_empty() {
            self.reader.read_exact(&mut unit)?;
            if line.is_empty() {
                line.extend(encode(0xfeff));
            }
            if line.len() <= limits::LINE_BYTES {
                line.extend(unit);
            }
        }
        Ok(line)
    }
}

impl Line {
    /// The line as text, with positions that carry its number in the file called `name`.
    pub fn decode(&self, name: &str) -> Result<Arc<SourceFile>, Error> {
        let refuse = |reason: &str| {
            let message = format!("cannot read line {} of `{name}`: {reason}", self.number);
            Error::new("unreadable-file", message)
        };
        let bytes = self.bytes.clone().ok_or_else(|| {
            let megabytes = limits::LINE_BYTES / (1024 * 1024);
            refuse(&format!("it is over the line length limit of {megabytes} MB"))
        })?;
        let (text, _) = Encoding::decode(bytes).map_err(refuse)?;
        Ok(SourceFile::one_line(name, self.number, text))
    }
}
