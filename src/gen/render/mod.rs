//! From the model to the text of the generated files.

mod declarations;
mod names;
mod register;
mod typescript;

use anyhow::Result;

use super::model::Model;
use crate::files::Files;
use crate::project::Project;

pub fn render(project: &Project, model: &Model) -> Result<Files> {
    let mut files = Files::default();
    files.add(project.output_folder().join("register.rs"), register::render(model)?);
    declarations::render(model, &project.output_folder().join("types"), &mut files)?;
    Ok(files)
}
