//! What a Terraform module declares that a new statement can refer to.

use super::dialect::is_terraform;
use super::terms::Terms;
use crate::iam::policy::Policy;
use crate::input;
use crate::input::naming;
use crate::text::{SourceFile, Span, hole};

/// Each value that the module of `file` can name, with the expression that names it.
pub fn terms(
    file: &SourceFile,
    text: &str,
    examples: &[&Policy],
    options: &input::Options,
) -> Vec<(String, String)> {
    let region = options.region();
    // `name` is deprecated from version 6 of the provider, which is the first to have `region`.
    let has_region = |name: &str| text.contains(&format!("aws_region.{name}.region"));
    let folder = |file: &SourceFile| Some(file.path()?.parent()?.to_owned());
    let is_in_module =
        |span: &Span| is_terraform(span.file().name()) && folder(span.file()) == folder(file);
    let mut terms: Vec<_> =
        examples.iter().flat_map(|it| Terms::learn(it, is_in_module).parts).collect();
    // What a loop or a dynamic block names means nothing outside it.
    terms.retain(|(_, expression)| {
        let is_global = ["${var.", "${local.", "${data.", "${module.", "${aws_"]
            .iter()
            .any(|it| expression.starts_with(it));
        is_global && !["each.", "count.", ".value", ".key"].iter().any(|it| expression.contains(it))
    });
    for (kind, value) in [
        ("aws_partition", options.partition(&region).to_owned()),
        ("aws_caller_identity", options.account()),
        ("aws_region", region),
    ] {
        let Some(name) = single_blocks(text, &format!("data \"{kind}\" ")).next() else {
            continue;
        };
        let attribute = match kind {
            "aws_partition" => "partition",
            "aws_caller_identity" => "account_id",
            _ if has_region(name) => "region",
            _ => "name",
        };
        terms.push((value, format!("${{data.{kind}.{name}.{attribute}}}")));
    }
    for name in single_blocks(text, "variable ").filter(|name| naming::is_cluster_name(name)) {
        let open = || hole::new(naming::hole_kind(name), &format!("var.{name}"));
        let given = options.var(name).or(options.cluster.as_deref());
        terms.push((given.map_or_else(open, str::to_owned), format!("${{var.{name}}}")));
    }
    terms
}

/// All the files of the module that `file` is in.
pub fn text(file: &SourceFile, options: &input::Options) -> String {
    let real = file.path().and_then(|path| options.files.canonical(path)).unwrap_or_default();
    let names = real.parent().and_then(|folder| options.files.names(folder).ok());
    let mut paths: Vec<_> = names.iter().flatten().map(|name| real.with_file_name(name)).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "tf" || ending == "tofu"));
    paths.retain(|path| !options.files.is_symlink(path));
    let texts = paths.iter().filter_map(|path| options.files.read(path).ok());
    texts.map(|file| format!("\n{}", file.text())).collect()
}

/// The names of the top-level blocks that start so, and have neither `count` nor `for_each`.
fn single_blocks<'a>(text: &'a str, start: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let starts: Vec<_> =
        text.match_indices(&format!("\n{start}\"")).map(|(at, it)| at + it.len()).collect();
    starts.into_iter().filter_map(|at| {
        let (name, rest) = text.get(at..)?.split_once('"')?;
        let body = rest.get(..super::scan::group_end(rest, rest.find('{')?)?)?;
        let repeats =
            |line: &str| ["count", "for_each"].iter().any(|it| line.trim_start().starts_with(it));
        (!body.lines().any(repeats)).then_some(name)
    })
}
