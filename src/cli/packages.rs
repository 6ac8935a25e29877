//! Installing a project's npm packages, with progress.

use anyhow::Result;

use super::print;
use crate::project::Project;
use crate::project::npm::{self, Manager};

pub fn install_missing(project: &Project) -> Result<()> {
    match npm::missing(project)?.is_empty() {
        true => Ok(()),
        false => install(project, Manager::detect(&project.root)),
    }
}

pub fn install(project: &Project, manager: Manager) -> Result<()> {
    let what = format!("the views' packages with {}", manager.name());
    let spinner = print::spinner("Installing", &what);
    let result = manager.install(&project.root, |line| {
        if !line.is_empty() {
            spinner.set_message(format!("{what}: {line}"));
        }
    });
    spinner.finish_and_clear();
    result.map(|()| print::status("Installed", what))
}
