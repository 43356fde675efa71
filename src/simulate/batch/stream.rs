//! Reads, decides and hands on a file of requests in overlapping batches.

use rayon::prelude::*;

use super::{Answer, BATCH_BYTES, BATCH_LINES, Batch, Refusal, Subjects, Tally};
use crate::input::files::{Line, Lines};
use crate::project::Environment;
use crate::text::{Error, Errors};

/// One thread's share at a time.
const CHUNK_LINES: usize = 64;

/// What a run of lines came to.
#[derive(Default)]
pub struct Chunk {
    pub output: String,
    pub errors: Vec<Error>,
    pub tally: Tally,
    /// What stopped it before its last line.
    pub fatal: Option<Errors>,
}

/// Adds an answer to a chunk's output, on the thread that decided it.
pub type Render<'a> = &'a (dyn Fn(&Answer, &mut String) + Sync);

/// While one batch is decided, the one before it goes to `write` and the one after it is read.
/// `write` says whether to go on, and the result whether every line was read.
pub fn stream(
    environment: &Environment,
    lines: &mut Lines,
    render: Render<'_>,
    write: &mut (dyn FnMut(Chunk) -> Result<bool, Errors> + Send),
) -> Result<bool, Errors> {
    let subjects = Subjects::new(&environment.inventory, environment.setup()?)?;
    let batch = Batch::new(lines.name(), &subjects);
    let (mut waiting, mut decided, mut goes_on) =
        (lines.batch(BATCH_LINES, BATCH_BYTES)?, Vec::new(), true);
    while !waiting.is_empty() && goes_on {
        let write_and_read = || {
            for chunk in decided {
                goes_on = write(chunk)?;
            }
            lines.batch(BATCH_LINES, BATCH_BYTES).map_err(Errors::from)
        };
        let chunks = waiting.par_chunks(CHUNK_LINES).with_max_len(1);
        let decide_all = || chunks.map(|lines| decide(&batch, lines, render)).collect();
        let (next, chunks) = rayon::join(write_and_read, decide_all);
        (waiting, decided) = (next?, chunks);
    }
    for chunk in decided {
        write(chunk)?;
    }
    Ok(waiting.is_empty())
}

fn decide(batch: &Batch<'_>, lines: &[Line], render: Render<'_>) -> Chunk {
    let mut chunk = Chunk::default();
    for line in lines {
        match batch.answer(line, &mut chunk.tally) {
            Ok(None) => {}
            Ok(Some(answer)) => render(&answer, &mut chunk.output),
            Err(Refusal::Line(errors)) => chunk.errors.extend(errors.0),
            Err(Refusal::Inputs(errors)) => return Chunk { fatal: Some(errors), ..chunk },
        }
    }
    chunk
}
