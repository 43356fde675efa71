//! Reading the project's TOML files, each of which starts with a format version.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Encoding, Error, SAVE_AS_UTF8, SourceFile, Span, hole, words};

pub const VERSION: i64 = 1;
pub const CODE: &str = "invalid-config";

#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<i64>>,
}

/// The version is read first, so that a newer file is not blamed for its new keys.
pub fn read<T: DeserializeOwned>(file: &Arc<SourceFile>) -> Result<T, Error> {
    let header: Header = parse(file)?;
    if file.encoding() == Encoding::Lossy || file.text().contains("\\U") {
        let table = DeTable::parse(file.text()).map_err(|error| located(&error, file))?;
        check_strings(&Spanned::new(table.span(), DeValue::Table(table.into_inner())), file)?;
    }
    match header.version {
        Some(version) if *version.get_ref() == VERSION => parse(file),
        Some(version) => {
            Err(Error::new(CODE, format!("format version {} is not known", version.get_ref()))
                .at(&Span::new(file, version.span()))
                .with_help(format!("this release of iamcheck reads `version = {VERSION}`")))
        }
        None => Err(Error::new(CODE, "the file does not say which format version it has")
            .at(&Span::new(file, 0..0))
            .with_help(format!("start it with `version = {VERSION}`"))),
    }
}

/// Refuses a string that lost a byte in decoding, or that an escape makes look like a hole.
fn check_strings(value: &Spanned<DeValue<'_>>, file: &Arc<SourceFile>) -> Result<(), Error> {
    let check = |text: &str, range| {
        let refusal = |what| Error::new(CODE, format!("this string holds {what}"));
        let span = Span::new(file, range);
        if hole::any_in(text) {
            return Err(refusal("a private-use character").at(&span));
        }
        if file.encoding() == Encoding::Lossy && text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(refusal("a byte that is not UTF-8").at(&span).with_help(SAVE_AS_UTF8));
        }
        Ok(())
    };
    match value.get_ref() {
        DeValue::String(text) => check(text, value.span()),
        DeValue::Array(items) => items.iter().try_for_each(|item| check_strings(item, file)),
        DeValue::Table(table) => table.iter().try_for_each(|(key, value)| {
            check(key.get_ref(), key.span()).and_then(|()| check_strings(value, file))
        }),
        _ => Ok(()),
    }
}

fn parse<T: DeserializeOwned>(file: &Arc<SourceFile>) -> Result<T, Error> {
    toml::from_str(file.text()).map_err(|error| located(&error, file))
}

fn located(error: &toml::de::Error, file: &Arc<SourceFile>) -> Error {
    let span = Span::new(file, error.span().unwrap_or_default());
    let message = error.message().trim();
    // serde writes "unknown field `x`, expected one of `a`, `b`".
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let unknown = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    match (unknown, quoted.split_first()) {
        (Some((_, what)), Some((found, known))) => {
            Error::new(CODE, format!("unknown {what} `{found}`"))
                .with_help(words::suggest_or_list(found, known))
        }
        _ => Error::new(CODE, message.replace("missing field", "missing key")),
    }
    .at(&span)
}
