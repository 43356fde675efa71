//! `--requests`: each line is decided on its own.

mod stream;
mod subjects;
mod tally;

use std::sync::{Arc, OnceLock};

use super::CheckResult;
use super::call::state_principal_tags;
use super::request_line::{Expect, Holes, RequestLine};
use crate::iam::causes::NoBackground;
use crate::iam::eval::{Decision, Request};
use crate::input::files::{Line, Lines};
use crate::project::Environment;
use crate::project::Stack;
use crate::simulate::Simulation;
use crate::text::Error;
use crate::text::{Errors, Remarks};
pub use stream::{Chunk, stream};
use subjects::Subjects;
pub use tally::Tally;

const BATCH_LINES: usize = 4096;
const BATCH_BYTES: usize = 4 * 1024 * 1024;

/// A whole file of requests, for a caller that asks them more than once.
pub struct Requests {
    name: String,
    lines: Vec<Line>,
}

impl Requests {
    pub fn read(mut file: Lines) -> Result<Self, Error> {
        let (name, lines) = (file.name(), file.batch(BATCH_LINES, BATCH_BYTES)?);
        if !file.batch(1, BATCH_BYTES)?.is_empty() {
            let message = format!("`{name}` has too many requests to fix at once");
            return Err(Error::usage(message).with_help(format!("give at most {BATCH_LINES}")));
        }
        Ok(Self { name, lines })
    }
}

/// Fails on the first line that is wrong.
pub fn answer_all(requests: &Requests, environment: &Environment) -> Result<Simulation, Errors> {
    let subjects = Subjects::new(&environment.inventory, environment.setup()?)?;
    let (batch, mut tally) = (Batch::new(requests.name.clone(), &subjects), Tally::default());
    let mut results = Vec::new();
    for line in &requests.lines {
        let answer = batch
            .answer(line, &mut tally)
            .map_err(|(Refusal::Line(errors) | Refusal::Inputs(errors))| errors)?;
        if let Some(Answer { mut result, expect, .. }) = answer {
            result.remedy.is_expected =
                expect.is_some_and(|expect| expect != Expect::Exactly(Decision::Allow));
            results.push(result);
        }
    }
    Ok(Simulation { results, remarks: tally.remarks })
}

/// What lines are judged with, where they do not say otherwise.
struct Batch<'a> {
    file_name: String,
    subjects: &'a Subjects<'a>,
    /// One for each of the subjects, made when a line first needs it.
    stacks: Vec<OnceLock<Result<Stack<'a>, Errors>>>,
    defaults: Request,
    holes: Holes,
}

enum Refusal {
    /// The line is wrong, and the others can still run.
    Line(Errors),
    /// The command's inputs cannot answer the line, which ends the run.
    Inputs(Errors),
}

pub struct Answer {
    pub line: usize,
    pub result: CheckResult,
    pub expect: Option<Expect>,
}

/// How a line, or the worst line, counts towards the exit code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Passed,
    Unknown,
    Failed,
}

impl<'a> Batch<'a> {
    pub fn new(file_name: String, subjects: &'a Subjects<'a>) -> Self {
        let setup = subjects.setup;
        let mut defaults = Request::new("", "*");
        defaults.caller.clone_from(&setup.principal);
        defaults.resource_account.clone_from(&setup.resource_account);
        defaults.context.set_resource_tags(&setup.resource_tags);
        // `aws:TagKeys` is left to be derived, so that it holds a line's own tags too.
        for (key, value) in &setup.tags {
            defaults.context.set_one(format!("aws:RequestTag/{key}"), value);
        }
        defaults.context.overlay(&setup.context);
        let holes = Holes::new(&setup.layers, subjects.inventory.holes());
        let stacks = (0..subjects.count()).map(|_| OnceLock::new()).collect();
        Self { file_name, subjects, stacks, defaults, holes }
    }

    /// Decides a line and counts it. A blank line has no answer.
    pub fn answer(&self, line: &Line, tally: &mut Tally) -> Result<Option<Answer>, Refusal> {
        let read = self.read(line).inspect_err(|_| tally.bad_lines += 1).map_err(Refusal::Line)?;
        let Some(mut read) = read else { return Ok(None) };
        let (name, expect) = (read.name.take(), read.expect);
        let mut result = self.judge(read, &mut tally.remarks).map_err(Refusal::Inputs)?;
        result.name = name.unwrap_or(result.name);
        let answer = Answer { line: line.number, result, expect };
        tally.count(&answer);
        Ok(Some(answer))
    }

    fn read(&self, line: &Line) -> Result<Option<RequestLine>, Errors> {
        let line = line.decode(&self.file_name)?;
        let is_blank = line.text().trim().is_empty();
        (!is_blank).then(|| RequestLine::read(&line, &self.defaults, &self.holes)).transpose()
    }

    fn judge(&self, line: RequestLine, remarks: &mut Remarks) -> Result<CheckResult, Errors> {
        let RequestLine { mut request, layers, management_account, .. } = line;
        let (mut layers, subject) = match layers {
            Some(own) => (Arc::new(own), None),
            None => {
                let stack = self.stack_for(&request)?;
                remarks.absorb(stack.remarks.clone());
                state_principal_tags(stack.subject, &mut request.context);
                request = stack.complete(request);
                (stack.layers_for(&request), Some(stack.subject))
            }
        };
        if management_account.is_some() {
            Arc::make_mut(&mut layers).management_account = management_account;
        }
        Ok(CheckResult {
            scope: subject.and_then(|subject| subject.scope()),
            role: subject.and_then(|subject| subject.role_name()),
            ..CheckResult::new(request, &layers, &NoBackground, remarks)
        })
    }

    fn stack_for(&self, request: &Request) -> Result<&Stack<'a>, Errors> {
        let (position, subject) = self.subjects.of(request.caller.as_ref())?;
        let ready =
            self.stacks[position].get_or_init(|| Stack::new(subject, self.subjects.setup, None));
        ready.as_ref().map_err(Errors::clone)
    }
}

impl Answer {
    pub fn outcome(&self) -> Outcome {
        let wanted = self.expect.unwrap_or(Expect::Exactly(Decision::Allow));
        match self.result.decision {
            Decision::Unknown => Outcome::Unknown,
            decision if wanted.is_met_by(decision) => Outcome::Passed,
            _ => Outcome::Failed,
        }
    }
}
