//! Functions that read files. A relative path starts at the root module.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::Call;
use crate::input::files::normalize;
use crate::input::terraform::reader::Reader;
use crate::input::terraform::value::{Evaluated, Shape, Stop, Value, over_limit};
use crate::text::{Encoding, Error, Span, hole, limits};

/// The code of the one refusal to read that `try` catches.
pub const MISSING: &str = "terraform-missing-file";

const STEPS_PER_FILE: usize = 25;

pub type Function = fn(&Call<'_>, &mut Reader<'_>) -> Evaluated;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "file" => contents,
        "fileexists" => |call, reader| {
            let path = call.exact(0)?;
            let found = reader.exists(Path::new(&*path));
            if found {
                reader.permit(Path::new(&*path)).map_err(|error| error.at(call.span))?;
            }
            Ok(call.bool(found))
        },
        "fileset" => file_set,
        "pathexpand" => |call, _| match call.exact(0)? {
            path if path.starts_with('~') => Ok(call.hole(hole::Kind::Text)),
            path => Ok(call.string(&path)),
        },
        "abspath" => |call, reader| {
            let root = reader.permit(Path::new("."))?;
            Ok(call.string(&hole::scrub(clean(&root.join(&*call.exact(0)?).to_string_lossy()))))
        },
        "filebase64" => |call, reader| of_contents("base64encode", call, reader),
        "filemd5" | "filesha1" | "filesha256" | "filesha512" | "filebase64sha256"
        | "filebase64sha512" => {
            |call, reader| of_contents(call.name.trim_start_matches("file"), call, reader)
        }
        _ => return None,
    })
}

pub fn clean(path: &str) -> String {
    normalize(Path::new(path)).to_string_lossy().replace('\\', "/")
}

/// Places an error in reading `path` at the call, unless it has a place in the file itself.
pub fn refusal(error: Error, path: &str, reader: &Reader<'_>, span: &Span) -> Stop {
    let code = if reader.exists(Path::new(path)) { error.code } else { MISSING };
    Error { code, span: error.span.or_else(|| Some(span.clone())), ..error }.into()
}

fn contents(call: &Call<'_>, reader: &mut Reader<'_>) -> Evaluated {
    let path = call.exact(0)?;
    let text = reader.text(Path::new(&*path));
    let text = text.map_err(|error| refusal(error, &path, reader, call.span))?;
    Ok(Value::mapped(text, call.span))
}

fn of_contents(name: &str, call: &Call<'_>, reader: &mut Reader<'_>) -> Evaluated {
    // The result is of the bytes, and a file that is not plain UTF-8 is not held as those.
    let file = reader.file(Path::new(&*call.exact(0)?));
    let is_plain = file.is_ok_and(|file| file.encoding() == Encoding::Utf8);
    match super::find(name).filter(|_| is_plain) {
        Some(function) => function(&Call { name, arguments: &[contents(call, reader)?], ..*call }),
        None => Ok(call.hole(hole::Kind::Text)),
    }
}

fn file_set(call: &Call<'_>, reader: &mut Reader<'_>) -> Evaluated {
    let (base, pattern) = (PathBuf::from(&*call.exact(0)?), clean(&call.exact(1)?));
    let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
    let glob = glob.map_err(|_| call.error("cannot read this pattern"))?.compile_matcher();
    let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
    let fixed = pattern.rsplit_once('/').map_or("", |(folders, _)| folders).split('/');
    let start: PathBuf = fixed.take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
    let (mut folders, mut found, mut seen) = (vec![start], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        if !reader.is_dir(&base.join(&folder)) {
            continue;
        }
        for name in reader.names(&base.join(&folder)).map_err(|error| error.at(call.span))? {
            let path = folder.join(name);
            let on_disk = reader.locate(&base.join(&path));
            if reader.disk().is_file(&on_disk) && glob.is_match(&path) {
                found.push(call.string(&hole::scrub(clean(&path.to_string_lossy()))));
            } else if path.components().count() < depth && !reader.disk().is_symlink(&on_disk) {
                folders.push(path);
            }
            seen += 1;
        }
        if seen > limits::TERRAFORM_LISTED_FILES {
            let limit = format!("{} files", limits::TERRAFORM_LISTED_FILES);
            return Err(over_limit("what `fileset` searches", &limit, call.span).into());
        }
    }
    call.spend((seen + 1) * STEPS_PER_FILE)?;
    Ok(Value::list(Shape::Set, found, call.span))
}
