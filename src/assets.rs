//! The files that the CLI carries, and the rendering of those that are templates.

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};
use serde::Serialize;

pub static CLIENT: Dir = include_dir!("$CARGO_MANIFEST_DIR/client");
pub static DEVTOOLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/devtools");
pub static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/runtime");
pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// Every file below `folder`, in no particular order.
pub fn files_in(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files_in)).collect()
}

/// One file of `templates/`, parsed once so that it can be rendered many times.
///
/// Values are written `«name»`, because `{{ }}` collides with JSX and with `format!`. Nothing is
/// escaped: the caller passes literals that are already right for the target language.
pub struct Template {
    name: String,
    tera: tera::Tera,
}

impl Template {
    pub fn load(name: &str) -> Result<Self> {
        let text = TEMPLATES
            .get_file(name)
            .and_then(File::contents_utf8)
            .with_context(|| format!("this build of chapplin has no template `{name}`"))?;
        let mut tera = tera::Tera::new();
        tera.autoescape_on(Vec::<&str>::new());
        tera.set_delimiters(tera::Delimiters {
            variable_start: "«".into(),
            variable_end: "»".into(),
            ..Default::default()
        })?;
        // A checkout on Windows may have changed the line ends.
        tera.add_raw_template(name, &text.replace("\r\n", "\n"))?;
        Ok(Self { name: name.to_owned(), tera })
    }

    pub fn render(&self, values: &impl Serialize) -> Result<String> {
        Ok(self.tera.render(&self.name, &tera::Context::from_serialize(values)?)?)
    }
}

/// Renders a template that is needed only once.
pub fn render(name: &str, values: &impl Serialize) -> Result<String> {
    Template::load(name)?.render(values)
}
