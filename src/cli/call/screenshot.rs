//! The flags of `chapplin call --screenshot`, and the writing of its picture.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::cli::print;
use crate::client::{Client, text};
use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::screenshot::{self, Scene};

#[derive(clap::Args)]
pub struct Screenshot {
    /// Also save a picture of the tool's view with this result. Needs Chromium, Chrome or Edge
    #[arg(long, value_name = "FILE.png", value_parser = png_path)]
    screenshot: Option<PathBuf>,
    /// The picture's width in pixels. Its height is the view's
    #[arg(long, requires = "screenshot", default_value_t = 720, value_parser = clap::value_parser!(u32).range(100..=4000))]
    width: u32,
    /// The host's theme in the picture
    #[arg(long, requires = "screenshot", default_value = "light", value_parser = ["light", "dark"])]
    theme: String,
}

/// A picture that was asked for, with the browser that will take it.
pub struct Pending<'a> {
    flags: &'a Screenshot,
    name: &'a Path,
    file: PathBuf,
    browser: PathBuf,
}

impl Screenshot {
    /// Fails before anything is built or called.
    pub fn prepare(&self, folder: &Path) -> Result<Option<Pending<'_>>> {
        let Some(name) = &self.screenshot else { return Ok(None) };
        let (file, browser) = (folder.join(name), screenshot::find_browser()?);
        Ok(Some(Pending { flags: self, name, file, browser }))
    }
}

impl Pending<'_> {
    /// Fails before the tool is called.
    pub fn check(&self, tool: &Value) -> Result<()> {
        ensure!(
            screenshot::view_uri(tool).is_some(),
            Diagnostic::error(format!(
                "`{}` has no view to take a picture of",
                text(&tool["name"])
            ))
            .help("a `.tsx` file with the name of the tool's Rust file is its view")
        );
        Ok(())
    }

    /// A view that throws still gets its picture, which shows the exception.
    pub fn save(
        &self,
        client: &mut Client,
        tools: &[Value],
        [tool, input, result]: [&Value; 3],
    ) -> Result<()> {
        let Screenshot { width, theme, .. } = self.flags;
        let scene = Scene { tool, input, result, theme, width: *width };
        let picture = screenshot::take(&self.browser, client, tools, &scene)?;
        for warning in &picture.warnings {
            print::diagnostic(&Diagnostic::warning(print::printable(warning)));
        }
        let name = self.name.display();
        let mut files = Files::default();
        files.add(self.file.clone(), picture.png);
        files.store().with_context(|| format!("cannot write `{name}`"))?;
        print::status("Saved", format_args!("{name} ({width} × {})", picture.height));
        if let Some(exception) = picture.exceptions.first() {
            bail!("the view threw {}", print::printable(exception));
        }
        Ok(())
    }
}

fn png_path(path: &str) -> Result<PathBuf, &'static str> {
    let is_png = path.to_ascii_lowercase().ends_with(".png");
    is_png.then(|| path.into()).ok_or("the picture is a PNG, so its name must end in `.png`")
}
