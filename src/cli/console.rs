//! Standard output and standard error: colour, and manners when a pipe closes.

use std::io::{self, IsTerminal, Write};

use crate::input::modules::Progress;
use crate::report::snippet::Drawing;
use crate::text::Error;

/// Text given to it must already be safe to print: see `words::printable`.
pub struct Console {
    out: anstream::Stdout,
    failure: Option<io::Error>,
}

impl Console {
    pub fn new() -> Self {
        Self { out: anstream::stdout(), failure: None }
    }

    /// Writes to standard output. After a failure, nothing more is written.
    pub fn print(&mut self, text: &str) {
        if self.failure.is_none() {
            self.failure =
                self.out.write_all(text.as_bytes()).and_then(|()| self.out.flush()).err();
        }
    }

    /// Writes text that a program will read, with any escape sequences that it holds.
    pub fn print_exactly(&mut self, text: &str) {
        let mut out = io::stdout();
        if self.failure.is_none() {
            self.failure = out.write_all(text.as_bytes()).and_then(|()| out.flush()).err();
        }
    }

    /// Writes one JSON document.
    pub fn print_json(&mut self, value: &impl serde::Serialize) {
        match serde_json::to_string_pretty(value) {
            Ok(json) => self.print(&(crate::report::json::printable(json) + "\n")),
            Err(error) => self.failure = Some(error.into()),
        }
    }

    /// Whether nobody is reading any more, so that a long run can stop.
    pub fn is_closed(&self) -> bool {
        self.failure.is_some()
    }

    /// Writes to standard error. There is nowhere to report a failure of that.
    pub fn tell(&self, text: &str) {
        anstream::stderr().write_all(text.as_bytes()).ok();
    }

    pub fn report(&self, error: &Error) {
        self.tell(&Drawing::from(error).draw());
    }

    /// Why output was lost, unless the reader simply went away.
    pub fn finish(&mut self) -> Option<Error> {
        let failure =
            self.failure.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)?;
        Some(Error::new("output", format!("cannot write the output: {failure}")))
    }
}

/// Keeps one line up to date, on a terminal only.
pub fn show_progress(progress: Progress<'_>) {
    const ERASE_LINE: &str = "\r\x1b[K";
    let line = match progress {
        Progress::Fetching { package, done, total } => {
            format!("fetching modules, {done} of {total} done: {:.44}", package.name)
        }
        Progress::Finished => String::new(),
    };
    if io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb") {
        io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes()).ok();
    }
}
