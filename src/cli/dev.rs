//! `chapplin dev`.

use anyhow::{Result, bail};

use crate::project::Project;

/// Watch, rebuild and serve, with a page to try everything on
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_project: Project, _args: Args) -> Result<()> {
    bail!("`chapplin dev` is not built yet")
}
