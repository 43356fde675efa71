//! `iamcheck generate`

use super::inputs::{account_id, pair};
use super::{Console, Exit};
use crate::generate::{self, Form, Generated};
use crate::iam::policy::arn;
use crate::input::files::Files;
use crate::text::{Errors, words};
use crate::workload::{self, Deployment, Place};

#[derive(clap::Args)]
pub struct Args {
    /// A built-in workload or a workload file; a range of versions gives one policy for them all
    #[arg(long, value_name = "NAME[@VERSION]")]
    workload: String,
    /// The language to write the policy in
    #[arg(long = "as", value_name = "FORM", value_enum, default_value_t)]
    form: Form,
    /// A workload setting, as `iamcheck workloads NAME` lists them; repeatable
    #[arg(long = "set", value_name = "K=V", value_parser = pair)]
    settings: Vec<(String, String)>,
    /// An extra tag on what the workload creates; repeatable
    #[arg(long = "tag", value_name = "K=V", value_parser = pair)]
    tags: Vec<(String, String)>,
    /// The cluster's name [default: a placeholder, variable or parameter]
    #[arg(long, value_name = "NAME", value_parser = plain_name)]
    cluster: Option<String>,
    /// The region [default: a placeholder, variable or pseudo parameter]
    #[arg(long, value_parser = plain_name)]
    region: Option<String>,
    /// The account id [default: a placeholder, data source or pseudo parameter]
    #[arg(long, value_name = "ID", value_parser = account_id)]
    account: Option<String>,
    /// The partition [default: the region's, else aws]
    #[arg(long, value_parser = plain_name)]
    partition: Option<String>,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let selection = workload::select(&args.workload, &|path| Files::default().read_argument(path))?;
    let form = args.form;
    let deployment = args.deployment();
    let generated = generate::generate(&selection, &deployment)?;
    console.print(&words::printable(&generated.render(form, &deployment)));
    for note in generated.notes.iter().chain(&advice(&generated, form)) {
        console.tell(&format!("note: {}\n", words::printable(note)));
    }
    Ok(Exit::Clean)
}

impl Args {
    fn deployment(self) -> Deployment {
        let open = Deployment::default();
        let region = self.region.unwrap_or(open.place.region);
        let partition = self.partition.unwrap_or_else(|| arn::partition_of(&region).to_owned());
        Deployment {
            place: Place { partition, region, account: self.account.unwrap_or(open.place.account) },
            cluster: self.cluster.unwrap_or(open.cluster),
            settings: self.settings,
            tags: self.tags,
            ..Deployment::default()
        }
    }
}

fn advice(generated: &Generated, form: Form) -> Vec<String> {
    let mut advice = Vec::new();
    let placeholders = generated.placeholders();
    if form == Form::Json && !placeholders.is_empty() {
        advice.push(format!(
            "fill in {} before use, or give the values with `--cluster`, `--region`, `--account` or `--set`",
            words::quoted(placeholders, "and")
        ));
    }
    if generated.parts() > 1 {
        let parts = words::count(generated.parts(), "policy");
        let shape = if form == Form::Json { "a list of " } else { "" };
        advice.push(format!(
            "one policy would pass the quota, so this is {shape}{parts}: attach all"
        ));
    }
    advice
}

/// A wildcard here would widen every statement.
fn plain_name(text: &str) -> Result<String, String> {
    let plain =
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    plain
        .then(|| text.to_owned())
        .ok_or_else(|| "use only letters, digits, `-`, `_` and `.`".to_owned())
}
