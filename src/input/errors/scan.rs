//! Slides a window over the text, and hands each place of interest to its reader.

use std::collections::BTreeSet;

use super::lookalike::Trouble;
use super::network::{self, Endpoint};
use super::phrase::{self, Finder, strip, strip_any};
use super::tally::Tally;
use super::{
    Denial, Incident, Sighting, clean, cloudtrail, decoded, fields, lookalike, sentence,
    troubleshooter, wrapper,
};
use crate::text::Error;

/// Error codes that mean a deny even with no sentence after them.
const CODES: [&str; 7] = [
    "AccessDenied",
    SQS_CODE,
    EC2_CODE,
    "AuthorizationError",
    // An answer to `HEAD` has no body, and so no code but its status.
    "api error Forbidden",
    "Forbidden: Forbidden",
    "An error occurred (403)",
];
const EC2_CODE: &str = "UnauthorizedOperation";
const SQS_CODE: &str = "Access to the resource https://sqs";

/// How much of a line is kept on either side of a phrase.
const EXCERPT_BYTES: usize = 600;
/// A line of this length is a program's, and no heading of a ticket.
const TELLING_LINE: usize = 80;
const MOST_ENDPOINTS: usize = 8;

/// How far from its code a sentence may stand.
const CODE_REACH: usize = 500;

pub struct Scanner<'a> {
    starts: Finder,
    phrase_starts: Finder,
    unseen: BTreeSet<&'a str>,
    seen: Vec<Sighting>,
    unreachable: Vec<(Endpoint, Sighting)>,
    window: String,
    /// Offsets in the window: how far denies and phrases have been looked for, and where the last deny ended.
    scanned: usize,
    phrases_scanned: usize,
    last_end: usize,
    /// The number of the line that `counted` is in.
    line: usize,
    counted: usize,
    tally: Tally,
    /// The error code that named no call and has the most words around it. It matters only if
    /// nothing else is found.
    bare_code: Option<Denial>,
}

impl<'a> Scanner<'a> {
    pub fn new(phrases: &[&'a str]) -> Result<Self, Error> {
        let single = [
            sentence::CORE,
            sentence::NO_ACCESS,
            sentence::FAILED_CALL,
            sentence::LAUNCH_TEMPLATE,
            sentence::POD_IDENTITY,
            troubleshooter::START,
        ];
        let starts = single
            .into_iter()
            .chain(sentence::DRY_RUN)
            .chain(decoded::STARTS)
            .chain(CODES)
            .chain(network::FAILURES);
        let lookalikes = lookalike::ALL
            .iter()
            .flat_map(|lookalike| lookalike.phrases.iter().chain(lookalike.unless));
        let unseen: BTreeSet<_> = phrases.iter().chain(lookalikes).copied().collect();
        Ok(Self {
            starts: Finder::new(starts)?,
            phrase_starts: Finder::new(unseen.iter().copied())?,
            unseen,
            seen: Vec::new(),
            unreachable: Vec::new(),
            window: String::new(),
            scanned: 0,
            phrases_scanned: 0,
            last_end: 0,
            line: 1,
            counted: 0,
            tally: Tally::default(),
            bare_code: None,
        })
    }

    /// Scans all of the text so far that has a whole record's reach of text after it.
    pub fn feed(&mut self, piece: &str) {
        clean::append(piece, &mut self.window);
        let end = self.window.len().saturating_sub(fields::REACH);
        let unseen = self.unseen.len();
        self.scan(end);
        // A program's name is in every line of its log, and once is enough.
        if self.unseen.len() < unseen
            && let Ok(finder) = Finder::new(self.unseen.iter().copied())
        {
            self.phrase_starts = finder;
        }
        let spent = self.window.floor_char_boundary(end.saturating_sub(fields::REACH));
        self.count_lines(spent);
        self.window.drain(..spent);
        for offset in
            [&mut self.scanned, &mut self.phrases_scanned, &mut self.last_end, &mut self.counted]
        {
            *offset = offset.saturating_sub(spent);
        }
    }

    pub fn finish(mut self) -> Incident {
        self.scan(self.window.len());
        let (mut denials, left_out) = self.tally.finish();
        if denials.is_empty() {
            denials.extend(self.bare_code.map(|denial| Denial { count: 1, ..denial }));
        }
        let (unreachable, phrases) = (self.unreachable, self.seen);
        let mut incident =
            Incident { denials, left_out, unreachable, phrases, ..Incident::default() };
        let mut has_refusal = false;
        for lookalike in lookalike::ALL {
            let Some(seen) = lookalike.phrases.iter().find_map(|phrase| incident.sighting(phrase))
            else {
                continue;
            };
            let is_refusal = matches!(lookalike.trouble, Trouble::Refusal(_));
            if !(incident.mentions(lookalike.unless) || (is_refusal && has_refusal)) {
                incident.lookalikes.push((lookalike, seen.clone()));
                has_refusal |= is_refusal;
            }
        }
        incident
    }

    fn scan(&mut self, end: usize) {
        self.scan_phrases(end);
        while let Some(start) =
            self.starts.find(&self.window, self.scanned).filter(|&start| start < end)
        {
            self.scanned = start + 1;
            self.count_lines(start);
            self.note_unreachable(start);
            let (denials, after) = self.read_at(start);
            if !denials.is_empty() {
                self.last_end = after;
                self.scanned = self.scanned.max(after);
            }
            for denial in denials {
                self.record(Denial { line: self.line, ..denial }, start);
            }
        }
        self.scanned = self.scanned.max(end);
    }

    fn note_unreachable(&mut self, start: usize) {
        let (before, rest) = self.window.split_at(start);
        let Some(failure) = network::FAILURES.iter().find(|failure| strip(rest, failure).is_some())
        else {
            return;
        };
        let Some(endpoint) = network::endpoint(before, rest) else { return };
        let is_new = self.unreachable.iter().all(|(known, _)| *known != endpoint);
        if is_new && self.unreachable.len() < MOST_ENDPOINTS {
            self.unreachable.push((endpoint, self.sighting(failure, start)));
        }
    }

    fn sighting(&self, phrase: &str, start: usize) -> Sighting {
        let (before, rest) = self.window.split_at(start);
        let front = phrase::tail(before, EXCERPT_BYTES).rsplit('\n').next().unwrap_or_default();
        let uncounted = before.get(self.counted..).unwrap_or_default();
        Sighting {
            phrase: phrase.to_owned(),
            line: self.line + uncounted.matches('\n').count(),
            excerpt: [front, rest_of_line(rest)].concat(),
        }
    }

    fn scan_phrases(&mut self, end: usize) {
        while !self.unseen.is_empty()
            && let Some(start) = self
                .phrase_starts
                .find(&self.window, self.phrases_scanned)
                .filter(|&start| start < end)
        {
            self.phrases_scanned = start + 1;
            let rest = self.window.get(start..).unwrap_or_default();
            let found = self.unseen.extract_if(.., |phrase| strip(rest, phrase).is_some());
            for phrase in found.collect::<Vec<_>>() {
                self.seen.push(self.sighting(phrase, start));
            }
        }
        self.phrases_scanned = self.phrases_scanned.max(end);
    }

    fn count_lines(&mut self, offset: usize) {
        let passed = self.window.as_bytes().get(self.counted..offset).unwrap_or_default();
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.counted = self.counted.max(offset);
    }

    fn record(&mut self, denial: Denial, start: usize) {
        let is_code = self.window.get(start..).and_then(|rest| strip_any(rest, &CODES)).is_some();
        if is_code && denial.call.is_none() {
            let words = |denial: &Denial| {
                let line = denial.lead_in.rsplit('\n').next().unwrap_or_default();
                (line.contains([':', '=']), (line.len() + denial.trailer.len()).min(TELLING_LINE))
            };
            if self.bare_code.as_ref().is_none_or(|known| words(known) < words(&denial)) {
                self.bare_code = Some(denial);
            }
        } else {
            self.tally.add(denial);
        }
    }

    /// The denies that start at `start`, and the offset at which they end.
    fn read_at(&self, start: usize) -> (Vec<Denial>, usize) {
        let text = self.window.as_str();
        let (before, rest) = text.split_at(start);
        if strip(rest, troubleshooter::START).is_some() {
            return (troubleshooter::read(before, rest), start);
        }
        let found = if strip_any(rest, &decoded::STARTS).is_some() {
            Some(decoded::read(rest))
        } else {
            let since_last = text.get(self.last_end..start).unwrap_or_default();
            message(text, before, rest).map(|(mut denial, after)| {
                wrapper::describe(&mut denial, wrapper::lead_in(since_last));
                if denial.action.is_none() {
                    rest_of_line(after).clone_into(&mut denial.trailer);
                }
                (denial, after)
            })
        };
        found
            .map_or((Vec::new(), start), |(denial, after)| (vec![denial], text.len() - after.len()))
    }
}

/// Reads the sentence or error code at the start of `rest`, unless a fuller one comes with it.
fn message<'a>(text: &'a str, before: &str, rest: &'a str) -> Option<(Denial, &'a str)> {
    if let Some(after) = strip(rest, sentence::CORE) {
        let (mut denial, after) = sentence::core(text, before, after);
        if denial.action.is_none() && denial.encoded.is_none() && names_a_user_next(after) {
            return None;
        }
        if let Some(record) = cloudtrail::around(before, rest, cloudtrail::MESSAGE_FIELD) {
            denial.absorb(record);
        }
        Some((denial, after))
    } else if let Some(after) = strip(rest, sentence::NO_ACCESS) {
        Some((sentence::no_access(before)?, after))
    } else if let Some(after) = strip_any(rest, &sentence::DRY_RUN) {
        Some(sentence::dry_run(text, after))
    } else if let Some(after) = strip(rest, sentence::FAILED_CALL) {
        sentence::failed_call(text, after)
    } else if let Some(after) = strip(rest, sentence::LAUNCH_TEMPLATE) {
        Some((sentence::launch_template(), after))
    } else if let Some(after) = strip(rest, sentence::POD_IDENTITY) {
        Some((sentence::pod_identity(), after))
    } else {
        code(before, rest)
    }
}

fn rest_of_line(text: &str) -> &str {
    phrase::head(text, EXCERPT_BYTES).lines().next().unwrap_or_default()
}

/// EC2 puts a sentence that says nothing in front of the full one.
fn names_a_user_next(rest: &str) -> bool {
    strip(rest, "User").is_some()
        && phrase::contains(phrase::head(rest, CODE_REACH), sentence::CORE)
}

fn code<'a>(before: &str, rest: &'a str) -> Option<(Denial, &'a str)> {
    let after = strip_any(rest, &CODES)?;
    if phrase::tail(before, 40).contains(cloudtrail::CODE_FIELD) {
        return Some((cloudtrail::around(before, rest, cloudtrail::CODE_FIELD)?, after));
    }
    let near =
        [phrase::head(after, CODE_REACH), phrase::tail(before, CODE_REACH).rsplit('\n').next()?];
    if near.iter().any(|text| phrase::contains(text, "authorized to")) {
        return None;
    }
    // The CLI names the call after the code.
    let own = [(EC2_CODE, "ec2"), (SQS_CODE, "sqs")]
        .into_iter()
        .find(|(code, _)| strip(rest, code).is_some());
    let service = own.map(|(_, service)| service.to_owned());
    let mut denial = Denial { service, ..Denial::default() };
    let near = phrase::head(after, 100).lines().next().unwrap_or_default();
    wrapper::describe(&mut denial, near);
    // S3's message is its code once more.
    let repeated = phrase::after(near, "Access Denied").map_or(0, |rest| near.len() - rest.len());
    Some((denial, after.get(repeated..)?))
}
