//! `chapplin pack`.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::{build, print, usage_error};
use crate::codegen;
use crate::files::Files;
use crate::pack::{About, image, mcpb, registry};
use crate::project::Project;
use crate::project::cargo::Package;

/// Package the server as a bundle, a container image or a registry entry
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin pack mcpb
  chapplin pack image -- --target aarch64-unknown-linux-musl
  chapplin pack registry")]
pub struct Args {
    format: Format,
    /// With `registry`: list only the server's URL, and no bundle
    #[arg(long)]
    remote_only: bool,
    /// For `cargo build`, as in `chapplin build`
    #[arg(last = true)]
    cargo_args: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// dist/NAME.mcpb, which Claude Desktop installs
    Mcpb,
    /// dist/NAME.oci.tar, a container image; needs no Docker
    Image,
    /// dist/server.json, for the MCP Registry
    Registry,
}

struct Packer<'a> {
    project: &'a Project,
    about: About<'a>,
    cargo_args: &'a [OsString],
    /// What goes in `dist`, by name.
    outputs: Vec<(String, Vec<u8>)>,
}

pub fn run(project: &Project, args: &Args) -> Result<()> {
    if args.remote_only && (args.format != Format::Registry || project.config.pack.url.is_none()) {
        let rule =
            "`--remote-only` is for `pack registry`, with a `url` under `[pack]` in chapplin.toml";
        bail!(usage_error("pack", rule));
    }
    let package = build::prepare(project, &args.cargo_args)?;
    let about = About { package: package.manifest()?, settings: &project.config.pack };
    let mut packer = Packer { project, about, cargo_args: &args.cargo_args, outputs: Vec::new() };
    let next_step = match args.format {
        Format::Mcpb => packer.bundle(&package)?,
        Format::Image => packer.image(&package)?,
        Format::Registry => packer.registry(&package, args.remote_only)?,
    };
    packer.store()?;
    print::line(next_step);
    Ok(())
}

/// Each format's method gives the user's next step.
impl Packer<'_> {
    fn bundle(&mut self, package: &Package) -> Result<String> {
        let icon = mcpb::read_icon(&self.project.root, &self.about)?;
        let (_, binary) = self.build(package)?;
        let model = codegen::plan(self.project)?.model;
        let bundle = mcpb::bundle(&self.about, &model, &binary, icon.as_deref())?;
        self.outputs.push((format!("{}.mcpb", package.name), bundle));
        let platform = mcpb::platform(&binary)?;
        Ok(format!("Open it with Claude Desktop to install it. It runs only on `{platform}`."))
    }

    fn image(&mut self, package: &Package) -> Result<String> {
        let (executable, binary) = self.build(package)?;
        let name = format!("{}.oci.tar", package.name);
        let reference = image::reference(&self.about);
        let next_step = format!(
            "Try it:\n  docker load -i dist/{name}\n  docker run -p 127.0.0.1:3000:3000 {reference}"
        );
        self.outputs.push((name, image::archive(&self.about, &executable, &binary)?));
        Ok(next_step)
    }

    fn registry(&mut self, package: &Package, remote_only: bool) -> Result<String> {
        registry::check(&self.about)?.iter().for_each(print::diagnostic);
        let mut next_step = "Publish it: mcp-publisher publish dist/server.json".to_owned();
        if let Some(url) = registry::download_url(&self.about).filter(|_| !remote_only) {
            self.bundle(package)?;
            next_step = format!("Upload this very bundle to {url}\n{next_step}");
        }
        let entry = registry::entry(&self.about, self.outputs.first().map(|(_, it)| &it[..]));
        self.outputs.push(("server.json".into(), format!("{entry:#}\n").into()));
        Ok(next_step)
    }

    fn build(&self, package: &Package) -> Result<(PathBuf, Vec<u8>)> {
        let executable = build::release(package, self.cargo_args)?;
        let binary = fs::read(&executable).context("cannot read the binary that cargo built")?;
        Ok((executable, binary))
    }

    fn store(self) -> Result<()> {
        let (mut files, mut lines) = (Files::default(), Vec::new());
        for (name, contents) in self.outputs {
            lines.push(format!("dist/{name} ({})", print::size(contents.len() as u64)));
            files.add(self.project.root.join("dist").join(name), contents);
        }
        files.store()?;
        lines.iter().for_each(|line| print::status("Packed", line));
        Ok(())
    }
}
