//! Reading the project's TOML files, each of which starts with a format version.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::{Error, SourceFile, Span, words};

pub const VERSION: i64 = 1;
pub const CODE: &str = "invalid-config";

#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<i64>>,
}

/// The version is read first, so that a newer file is not blamed for its new keys.
pub fn read<T: DeserializeOwned>(file: &Arc<SourceFile>) -> Result<T, Error> {
    let header: Header = parse(file)?;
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
