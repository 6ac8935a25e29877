//! From the model to the text of the generated files.

mod declarations;
mod names;
mod register;
mod typescript;

use anyhow::Result;

use super::model::Model;
use crate::files::Files;
use crate::project::{OUTPUT_FOLDER, Project};
pub use declarations::type_roots;

pub fn render(project: &Project, model: &Model) -> Result<Files> {
    let mut files = Files::default();
    files.add(project.output_folder().join("register.rs"), register::render(model, None)?);
    for (index, library) in model.libraries.iter().enumerate() {
        let output = project.path(&library.dependency.join(OUTPUT_FOLDER));
        files.add(output.join("register.rs"), register::render(model, Some(index))?);
    }
    declarations::render(model, &project.output_folder().join("types"), &mut files)?;
    Ok(files)
}
