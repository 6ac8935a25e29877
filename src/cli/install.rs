//! `chapplin install` and `chapplin uninstall`.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{build, print, usage_error};
use crate::client;
use crate::dev::dotenv;
use crate::diagnostic::Diagnostic;
use crate::hosts::{ConfigFile, Host, Server, Setting, is_variable_name};
use crate::project::Project;
use crate::project::manifest::Manifest;

/// Build the server, and add it to a host's configuration
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin install claude-desktop --dotenv
  chapplin install vscode --project --env API_TOKEN
  chapplin install cursor --url http://127.0.0.1:5173/mcp
  chapplin install codex --url https://example.com/mcp -H 'Authorization: Bearer ${KEY}'")]
pub struct InstallArgs {
    #[command(flatten)]
    entry: Entry,
    /// Have the host connect to this URL, instead of starting dist/<package name>
    #[arg(long, value_parser = parse_url)]
    url: Option<String>,
    /// Have the host send 'Name: value'. A value may end in ${VARIABLE}, which the host reads
    #[arg(long, short = 'H', requires = "url")]
    header: Vec<String>,
    /// Give the server this variable. With no value, the host passes on its own
    #[arg(long, short, value_name = "NAME[=VALUE]", conflicts_with = "url")]
    env: Vec<String>,
    /// Give the server the variables of .env, by copying them into your own file
    #[arg(long, conflicts_with_all = ["url", "project"])]
    dotenv: bool,
    /// For `cargo build`, as in `chapplin build`
    #[arg(last = true, conflicts_with = "url")]
    cargo_args: Vec<OsString>,
}

/// Remove the server from a host's configuration
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin uninstall claude-desktop
  chapplin uninstall vscode --project")]
pub struct UninstallArgs {
    #[command(flatten)]
    entry: Entry,
}

#[derive(clap::Args)]
struct Entry {
    host: Host,
    /// Use the project's file, which is meant to be committed, instead of your own
    #[arg(long)]
    project: bool,
    /// The entry's name, instead of the package's
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Say what would change; build and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn install(folder: &Path, args: &InstallArgs) -> Result<()> {
    let Entry { host, project: in_project, dry_run, .. } = args.entry;
    let (name, file) = args.entry.resolve("install", folder)?;
    let mut project = None;
    let mut server = match &args.url {
        Some(url) => Server::Remote { url: url.clone(), headers: args.headers()? },
        None => {
            let project = project.insert(Project::open(&Project::find_root(folder)?)?);
            let binary = format!("{}{EXE_SUFFIX}", package_name(&project.root)?);
            let command = utf8(&project.root.join("dist").join(binary))?;
            Server::Stdio { command, env: args.variables(&project.root)? }
        }
    };
    if in_project {
        refuse_secrets(&server)?;
    }
    // A file that cannot be edited is reported before the build, which may take minutes.
    let planned = file.adding(&name, &server)?;
    if host == Host::Gemini && name.contains('_') {
        print::diagnostic(
            &Diagnostic::warning("Gemini CLI misreads a server name that has an underscore")
                .help(format!("pass `--name {}`", name.replace('_', "-"))),
        );
    }
    let place = format!("`{name}` in {}", file.path.display());
    if dry_run {
        print::status(if planned.is_some() { "Would write" } else { "Unchanged" }, place);
        print::data(host.snippet(&name, &server)?);
        return Ok(());
    }
    if let (Some(project), Server::Stdio { command, .. }) = (&project, &mut server) {
        *command = utf8(&build::distribute(project, &args.cargo_args)?)?;
    }
    // The file is read again, since the host may have written it during the build.
    let verb = match file.adding(&name, &server)? {
        None => "Unchanged",
        Some(edit) => {
            let verb = if edit.had_entry { "Updated" } else { "Installed" };
            edit.store().map(|()| verb)?
        }
    };
    print::status(verb, place);
    let gives_variables = args.dotenv || !args.env.is_empty();
    if project.is_some_and(|it| it.root.join(dotenv::ENV_FILE).is_file()) && !gives_variables {
        print::line(
            "A host does not read `.env`: `--env` and `--dotenv` give the server variables.",
        );
    }
    print::line(host.next_step(in_project));
    Ok(())
}

pub fn uninstall(folder: &Path, UninstallArgs { entry }: &UninstallArgs) -> Result<()> {
    let (name, file) = entry.resolve("uninstall", folder)?;
    let path = file.path.display();
    match file.removing(&name)? {
        None => print::status("Unchanged", format_args!("{path} has no `{name}`")),
        Some(_) if entry.dry_run => {
            print::status("Would remove", format_args!("`{name}` from {path}"));
        }
        Some(edit) => {
            edit.store()?;
            print::status("Removed", format_args!("`{name}` from {path}"));
        }
    }
    Ok(())
}

impl Entry {
    /// The entry's name, and the file that it belongs in. With `--name`, no project is needed.
    fn resolve(&self, command: &str, folder: &Path) -> Result<(String, ConfigFile)> {
        let (name, root) = match (&self.name, Project::find_root(folder)) {
            (Some(name), Ok(root)) => (name.clone(), root),
            (Some(name), Err(error)) => (name.clone(), dunce::canonicalize(folder).or(Err(error))?),
            (None, root) => {
                let root = root?;
                (package_name(&root)?, root)
            }
        };
        let path = match self.project {
            false => self.host.user_file()?,
            true => self.host.project_file(&root).ok_or_else(|| {
                let title = self.host.title();
                usage_error(command, &format!("{title} reads no project file: drop `--project`"))
            })?,
        };
        Ok((name, ConfigFile { host: self.host, path, private: !self.project }))
    }
}

impl InstallArgs {
    fn headers(&self) -> Result<Vec<(String, Setting)>> {
        let read = |header: &String| {
            client::parse_header(header).map_err(|it| usage_error("install", &it.to_string()))?;
            let (name, value) = header.split_once(':').unwrap_or_default();
            Ok((name.trim().to_owned(), Setting::parse(value.trim())))
        };
        self.header.iter().map(read).collect()
    }

    fn variables(&self, root: &Path) -> Result<Vec<(String, Setting)>> {
        let mut variables = Vec::new();
        if self.dotenv {
            let read = dotenv::read_whole(root)?;
            read.warnings.iter().for_each(print::diagnostic);
            variables.extend(read.variables.into_iter().map(|(k, v)| (k, Setting::Literal(v))));
        }
        for written in &self.env {
            let (name, setting) = match written.split_once('=') {
                Some((name, value)) => (name, Setting::parse(value)),
                None => (written.as_str(), Setting::parse(&format!("${{{written}}}"))),
            };
            if !is_variable_name(name) {
                let rule = "write `--env NAME` or `--env NAME=VALUE`, with letters, digits and `_` in NAME";
                bail!(usage_error("install", rule));
            }
            variables.retain(|(earlier, _)| earlier != name);
            variables.push((name.to_owned(), setting));
        }
        Ok(variables)
    }
}

/// Nothing tells a secret from another value, so a file that is committed gets no value at all.
fn refuse_secrets(server: &Server) -> Result<()> {
    let refusal = |what: &str| {
        Diagnostic::error(format!("{what} may be a secret, and the project's file is committed"))
    };
    let (settings, example) = match server {
        Server::Remote { url, .. } if url.contains(['@', '?']) => bail!(
            refusal("the user or the query in this URL")
                .help("drop `--project`, to use your own file")
        ),
        Server::Remote { headers, .. } => (headers, "--header 'Authorization: Bearer ${KEY}'"),
        Server::Stdio { env, .. } => (env, "--env NAME"),
    };
    match settings.iter().find(|(_, setting)| matches!(setting, Setting::Literal(_))) {
        None => Ok(()),
        Some((name, _)) => bail!(refusal(&format!("the value of `{name}`")).help(format!(
            "name a variable for the host to read, as in `{example}`, or drop `--project`"
        ))),
    }
}

/// From the manifest alone, so that a project that does not build can still be uninstalled.
fn package_name(root: &Path) -> Result<String> {
    let manifest = Manifest::read(root, root)?;
    let name = manifest.as_ref().and_then(|it| it.get(&["package", "name"])?.as_str());
    Ok(name.context("there is no Cargo package beside `chapplin.toml`")?.to_owned())
}

fn utf8(path: &Path) -> Result<String> {
    let unusable = || format!("a host cannot start `{}`: the path is not UTF-8", path.display());
    Ok(path.to_str().with_context(unusable)?.to_owned())
}

/// The text stays as it was written: `Uri` would add a slash to a bare origin.
fn parse_url(text: &str) -> Result<String, String> {
    client::parse_url(text).map(|_| text.to_owned())
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    match !name.is_empty() && name.chars().all(fits) {
        true => Ok(name.to_owned()),
        false => Err("hosts take only letters, digits, `-` and `_`"),
    }
}
