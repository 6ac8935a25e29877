//! A scratch folder to run the CLI in, and snapshots of the outcome.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Sandbox {
    folder: tempfile::TempDir,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn empty() -> Self {
        Self { folder: tempfile::Builder::new().prefix("chapplin-").tempdir().unwrap() }
    }

    /// The least that `gen` takes as a project, with these files added.
    pub fn project(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::empty();
        sandbox.write("chapplin.toml", "");
        sandbox.write(
            "Cargo.toml",
            "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2024\"\n",
        );
        sandbox.write("src/main.rs", "#[path = \"../.chapplin/register.rs\"]\nmod register;\nuse register::*;\n\nfn main() {}\n");
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path))
            .unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    /// Every file below `folder`, relative to the sandbox, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut files = Vec::new();
        for entry in fs::read_dir(self.path(folder)).into_iter().flatten() {
            let entry = entry.unwrap();
            let path = format!("{folder}/{}", entry.file_name().to_string_lossy());
            let path = path.trim_start_matches("./");
            match entry.file_type().unwrap().is_dir() {
                true => files.extend(self.list(path)),
                false => files.push(path.to_owned()),
            }
        }
        files.sort();
        files
    }

    /// The given files as one text, for a snapshot.
    pub fn show(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let show = |path: &str| format!("──── {path}\n{}\n", self.read(path));
        paths.into_iter().map(|path| show(path.as_ref())).collect()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chapplin"));
        command.args(args).current_dir(self.root()).stdin(Stdio::null());
        command.env("NO_COLOR", "1").env_remove("npm_config_user_agent");
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        self.outcome(&mut self.command(args))
    }

    pub fn outcome(&self, command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let root = dunce::canonicalize(self.root()).unwrap();
        let text = |bytes: &[u8]| redact_root(&String::from_utf8_lossy(bytes), &root);
        let code = output.status.code().expect("the CLI was killed");
        Outcome { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

/// Also gives the paths below `root` forward slashes, so that one snapshot serves every system.
fn redact_root(text: &str, root: &Path) -> String {
    let text = text.replace(root.to_str().unwrap(), "[ROOT]");
    let below = regex_lite::Regex::new(r"\[ROOT\][^\s`]*").unwrap();
    below
        .replace_all(&text, |path: &regex_lite::Captures| path[0].replace(MAIN_SEPARATOR, "/"))
        .into()
}

impl Outcome {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{self}");
        self
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "exit code {}\n──── stdout\n{}──── stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}

/// Compares with `tests/snapshots/<name>.snap`. `INSTA_UPDATE=always cargo test` rewrites it.
#[track_caller]
pub fn snapshot(name: &str, value: impl std::fmt::Display) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    // So that a new version changes no snapshot.
    let version = env!("CARGO_PKG_VERSION").replace('.', r"\.");
    settings.add_filter(
        &format!(r"(/version\n|name = .chapplin.\nversion = .){version}"),
        "${1}[VERSION]",
    );
    settings.bind(|| insta::assert_snapshot!(name, value.to_string()));
}
