//! `iamcheck simulate --requests`: reads, decides and writes in overlapping batches.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::question::load_for;
use super::setup::Invocation;
use super::{Console, Exit, Format};
use crate::iam::eval::Decision;
use crate::input::files::{Line, Lines};
use crate::report::batch::{Json, Markdown, Text, Writer};
use crate::simulate::CheckResult;
use crate::simulate::batch::{Answer, Batch, Outcome, Refusal, Subjects, Tally};
use crate::simulate::request_line::Expect;
use crate::text::{Error, Errors};

/// One thread's share at a time.
const CHUNK_LINES: usize = 64;
const BATCH_LINES: usize = 4096;
const BATCH_BYTES: usize = 4 * 1024 * 1024;
const PROGRESS_EVERY: Duration = Duration::from_millis(500);

/// What a run of lines came to.
#[derive(Default)]
struct Chunk {
    output: String,
    errors: Vec<Error>,
    tally: Tally,
    /// What stopped it before its last line.
    fatal: Option<Errors>,
}

struct Output<'a> {
    console: &'a mut Console,
    writer: &'a dyn Writer,
    tally: Tally,
    /// When to show progress next. `None` if nobody would see it, or results already show it.
    progress_due: Option<Instant>,
    progress_shown: bool,
}

pub fn run(
    path: &Path,
    invocation: &Invocation,
    format: Format,
    verbose: bool,
    console: &mut Console,
) -> Result<Exit, Errors> {
    refuse_shared_input(path, invocation)?;
    let mut setup = invocation.setup(None)?;
    let inventory = load_for(invocation, &mut setup, None)?;
    let subjects = Subjects::new(&inventory, &setup)?;
    let mut lines = Lines::open(path)?;
    let batch = Batch::new(lines.name(), &subjects);
    let writer: &dyn Writer = match format {
        Format::Text => &Text { verbose },
        Format::Json => &Json,
        Format::Markdown => &Markdown { verbose },
    };
    let mut output = Output::new(console, writer);
    let streamed = stream(&batch, &mut lines, &mut output);
    output.clear_progress();
    let read_all = streamed?;
    let Output { tally, .. } = output;
    if tally.requests() + tally.bad_lines == 0 {
        return Err(Error::usage(format!("`{}` holds no request", lines.name())).into());
    }
    if tally.requests() == 0 {
        console.print(&writer.start());
    }
    console.print(&writer.end(&tally));
    Ok(match tally.outcome {
        _ if tally.bad_lines > 0 => Exit::BadInput,
        Outcome::Passed if read_all => Exit::Clean,
        Outcome::Passed | Outcome::Unknown => Exit::Unknown,
        Outcome::Failed => Exit::Found,
    })
}

fn refuse_shared_input(path: &Path, invocation: &Invocation) -> Result<(), Error> {
    match path == Path::new("-") && invocation.paths.iter().any(|input| input == path) {
        true => Err(Error::usage("standard input cannot hold both policies and requests")),
        false => Ok(()),
    }
}

/// The file's name and all its lines, for a caller that asks them more than once.
pub fn read_all(path: &Path, invocation: &Invocation) -> Result<(String, Vec<Line>), Error> {
    refuse_shared_input(path, invocation)?;
    let mut lines = Lines::open(path)?;
    let all = lines.batch(BATCH_LINES, BATCH_BYTES)?;
    if !lines.batch(1, BATCH_BYTES)?.is_empty() {
        let message = format!("`{}` has too many requests to fix at once", lines.name());
        return Err(Error::usage(message).with_help(format!("give at most {BATCH_LINES}")));
    }
    Ok((lines.name(), all))
}

/// Fails on the first line that is wrong.
pub fn answer_all(
    name: &str,
    lines: &[Line],
    invocation: &Invocation,
) -> Result<Vec<CheckResult>, Errors> {
    let mut setup = invocation.setup(None)?;
    let inventory = load_for(invocation, &mut setup, None)?;
    let subjects = Subjects::new(&inventory, &setup)?;
    let (batch, mut tally) = (Batch::new(name.to_owned(), &subjects), Tally::default());
    let answers = lines.iter().filter_map(|line| batch.answer(line, &mut tally).transpose());
    let results = answers.map(|answer| match answer {
        Ok(Answer { mut result, expect, .. }) => {
            result.remedy.is_expected =
                expect.is_some_and(|it| it != Expect::Exactly(Decision::Allow));
            Ok(result)
        }
        Err(Refusal::Line(errors) | Refusal::Inputs(errors)) => Err(errors),
    });
    results.collect()
}

/// While one batch is decided, the one before it is written and the one after it is read.
/// False if lines were left, because nobody reads the output any more.
fn stream(batch: &Batch<'_>, lines: &mut Lines, output: &mut Output<'_>) -> Result<bool, Errors> {
    let writer = output.writer;
    let (mut waiting, mut decided) = (lines.batch(BATCH_LINES, BATCH_BYTES)?, Vec::new());
    while !waiting.is_empty() && !output.console.is_closed() {
        let write_and_read = || {
            decided.into_iter().try_for_each(|chunk| output.write(chunk))?;
            lines.batch(BATCH_LINES, BATCH_BYTES).map_err(Errors::from)
        };
        let chunks = waiting.par_chunks(CHUNK_LINES).with_max_len(1);
        let decide_all = || chunks.map(|lines| decide(batch, lines, writer)).collect();
        let (next, chunks) = rayon::join(write_and_read, decide_all);
        (waiting, decided) = (next?, chunks);
    }
    decided.into_iter().try_for_each(|chunk| output.write(chunk))?;
    Ok(waiting.is_empty())
}

fn decide(batch: &Batch<'_>, lines: &[Line], writer: &dyn Writer) -> Chunk {
    let mut chunk = Chunk::default();
    for line in lines {
        match batch.answer(line, &mut chunk.tally) {
            Ok(None) => {}
            Ok(Some(answer)) => {
                if !chunk.output.is_empty() {
                    chunk.output += writer.separator();
                }
                chunk.output += &writer.answer(&answer);
            }
            Err(Refusal::Line(errors)) => chunk.errors.extend(errors.0),
            Err(Refusal::Inputs(errors)) => return Chunk { fatal: Some(errors), ..chunk },
        }
    }
    chunk
}

impl<'a> Output<'a> {
    fn new(console: &'a mut Console, writer: &'a dyn Writer) -> Self {
        let watched = io::stderr().is_terminal() && !io::stdout().is_terminal();
        let progress_due = watched.then(|| Instant::now() + PROGRESS_EVERY);
        Self { console, writer, tally: Tally::default(), progress_due, progress_shown: false }
    }

    fn write(&mut self, chunk: Chunk) -> Result<(), Errors> {
        if !chunk.output.is_empty() {
            match self.tally.requests() {
                0 => self.console.print(&self.writer.start()),
                _ => self.console.print(self.writer.separator()),
            }
            self.console.print(&chunk.output);
        }
        for error in &chunk.errors {
            self.clear_progress();
            self.console.report(error);
        }
        self.tally.absorb(chunk.tally);
        if self.progress_due.is_some_and(|due| due <= Instant::now()) {
            self.console.tell(&format!("\r{:<30}", format!("{} requests", self.tally.requests())));
            self.progress_due = Some(Instant::now() + PROGRESS_EVERY);
            self.progress_shown = true;
        }
        chunk.fatal.map_or(Ok(()), Err)
    }

    fn clear_progress(&mut self) {
        if std::mem::take(&mut self.progress_shown) {
            self.console.tell(&format!("\r{:30}\r", ""));
        }
    }
}
