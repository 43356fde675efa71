//! `iamcheck show`

use super::{Console, Exit};
use crate::source::{Error, Errors};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _console: &mut Console) -> Result<Exit, Errors> {
    Err(Error::usage("`show` is not built yet").into())
}
