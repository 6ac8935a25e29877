//! A temporary folder with the view runtime, an entry for each view, and room for the output.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::settings::Settings;
use super::view::View;
use crate::assets;
use crate::project::Project;
use crate::project::config::Bridge;

/// `sideEffects` lets esbuild drop each module of the runtime whose exports a view does not use.
const MANIFEST: &str =
    r#"{ "type": "module", "sideEffects": ["*.css", "./client/ext-apps.ts", "./client/dev/*"] }"#;

pub struct Stage {
    /// As esbuild will name it, with no symbolic link.
    pub root: PathBuf,
    /// In the order of the views.
    pub entries: Vec<PathBuf>,
    _folder: tempfile::TempDir,
}

impl Stage {
    pub fn new(parent: Option<PathBuf>) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("chapplin-views-")
            .tempdir_in(parent.unwrap_or_else(std::env::temp_dir))
            .context("cannot create a temporary folder for the views")?;
        Ok(Self { root: dunce::canonicalize(folder.path())?, entries: Vec::new(), _folder: folder })
    }

    /// Makes the stage ready for a run over `views`, whatever an earlier run or a cleaner has left of it.
    pub fn fill(&mut self, project: &Project, settings: &Settings, views: &[&View]) -> Result<()> {
        // Without a manifest of its own, the stage would be governed by any above it.
        self.write("package.json", MANIFEST)?;
        for file in assets::files_in(&assets::CLIENT) {
            self.write(Path::new("client").join(file.path()), file.contents())?;
        }
        self.entries.clear();
        for (index, view) in views.iter().enumerate() {
            let entry = entry(settings, &project.path(view.file));
            let entry = self.write(format!("{index}.js"), entry)?;
            self.entries.push(entry);
        }
        Ok(())
    }

    pub fn client(&self) -> PathBuf {
        self.root.join("client")
    }

    pub fn metafile(&self) -> PathBuf {
        self.root.join("meta.json")
    }

    /// The file in the project that a staged one stands for: none for an entry, and itself for a
    /// file that is not staged.
    pub fn original(&self, project: &Project, path: PathBuf) -> Option<PathBuf> {
        match path.strip_prefix(&self.root) {
            Ok(staged) if staged.starts_with("client") => {
                Some(project.output_folder().join(staged))
            }
            Ok(_) => None,
            Err(_) => Some(path),
        }
    }

    /// Leaves a file that is right untouched, so that esbuild need not read it again.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.root.join(name);
        if fs::read(&path).is_ok_and(|old| old == contents.as_ref()) {
            return Ok(path);
        }
        fs::create_dir_all(path.parent().unwrap_or(&self.root))
            .and_then(|()| fs::write(&path, contents))
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        Ok(path)
    }
}

/// The view comes last, so that the runtime is there to show a failure of its module.
pub fn entry(settings: &Settings, view: &Path) -> String {
    let bridge = match settings.bridge {
        Bridge::Chapplin => "",
        Bridge::ExtApps => "import \"chapplin/ext-apps\";\n",
    };
    format!(
        "import \"chapplin/base.css\";\n\
         {bridge}\
         import {{ init }} from \"chapplin/client/{}\";\n\
         import {{ app }} from {};\n\
         init(app);\n",
        settings.framework.name,
        json!(view.to_string_lossy()),
    )
}
