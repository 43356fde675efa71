//! `iamcheck simulate --requests`: prints answers as they come, with progress.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Console, Exit, Format};
use crate::input::files::Lines;
use crate::project::Project;
use crate::report::batch::{Json, Markdown, Text, Writer};
use crate::simulate::batch::{self, Answer, Chunk, Outcome, Tally};
use crate::text::{Error, Errors};

const PROGRESS_EVERY: Duration = Duration::from_millis(500);

struct Output<'a> {
    console: &'a mut Console,
    writer: &'a dyn Writer,
    tally: Tally,
    /// When to show progress next. `None` if nobody would see it, or results already show it.
    progress_due: Option<Instant>,
    progress_shown: bool,
}

pub fn open(path: &Path, policies: &[PathBuf]) -> Result<Lines, Error> {
    if path == Path::new("-") && policies.iter().any(|policy| policy == path) {
        return Err(Error::usage("standard input cannot hold both policies and requests"));
    }
    Lines::open(path)
}

pub fn run(
    mut lines: Lines,
    project: &Project,
    format: Format,
    verbose: bool,
    console: &mut Console,
) -> Result<Exit, Errors> {
    let writer: &dyn Writer = match format {
        Format::Text => &Text { verbose },
        Format::Json => &Json,
        Format::Markdown => &Markdown { verbose },
    };
    let mut output = Output::new(console, writer);
    let render = |answer: &Answer, text: &mut String| {
        if !text.is_empty() {
            *text += writer.separator();
        }
        *text += &writer.answer(answer);
    };
    let streamed = batch::stream(project.environment()?, &mut lines, &render, &mut |chunk| {
        output.write(chunk)
    });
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

impl<'a> Output<'a> {
    fn new(console: &'a mut Console, writer: &'a dyn Writer) -> Self {
        let watched = io::stderr().is_terminal() && !io::stdout().is_terminal();
        let progress_due = watched.then(|| Instant::now() + PROGRESS_EVERY);
        Self { console, writer, tally: Tally::default(), progress_due, progress_shown: false }
    }

    /// Says whether anybody still reads the output.
    fn write(&mut self, chunk: Chunk) -> Result<bool, Errors> {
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
        chunk.fatal.map_or(Ok(!self.console.is_closed()), Err)
    }

    fn clear_progress(&mut self) {
        if std::mem::take(&mut self.progress_shown) {
            self.console.tell(&format!("\r{:30}\r", ""));
        }
    }
}
