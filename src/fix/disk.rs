//! Saves revisions: none if any has changed since it was read, or would be damaged.

use super::Revision;
use crate::input::files::Files;
use crate::input::files::write::{self, Draft};
use crate::text::{Error, SAVE_AS_UTF8};

pub fn write_all(revisions: &[Revision]) -> Result<(), Error> {
    let _lock = revisions.first().and_then(|first| write::lock(first.original.path()?));
    let drafts = revisions.iter().map(|revision| Ok((revision, draft(revision)?)));
    let mut drafts = drafts.collect::<Result<Vec<_>, Error>>()?;
    // New files go first, because one may have appeared meanwhile.
    drafts.sort_by_key(|(revision, _)| !revision.is_new);
    drafts.into_iter().try_for_each(|(revision, draft)| {
        draft.save(!revision.is_new).map_err(|error| refusal(revision, &error.to_string()))
    })
}

fn draft(revision: &Revision) -> Result<Draft, Error> {
    let Revision { original, text, is_new } = revision;
    let path = original.path().ok_or_else(|| refusal(revision, "it is not a file on disk"))?;
    let encoding = original.encoding();
    let Some((old, new)) = encoding.encode(original.text()).zip(encoding.encode(text)) else {
        let reason =
            "it holds bytes that are not UTF-8 or private-use characters, which would be lost";
        let help = format!("remove them or {SAVE_AS_UTF8}, and run `fix` again");
        return Err(refusal(revision, reason).with_help(help));
    };
    if !is_new && Files::default().bytes(path)? != old {
        let reason = "it has changed since it was read";
        return Err(refusal(revision, reason).with_help("run `fix` again"));
    }
    Draft::new(path, &new).map_err(|error| refusal(revision, &error.to_string()))
}

fn refusal(revision: &Revision, reason: &str) -> Error {
    Error::new("not-written", format!("cannot write `{}`: {reason}", revision.original.name()))
}
