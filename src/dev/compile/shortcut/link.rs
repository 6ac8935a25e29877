//! A stand-in for the linker. Most of a small rebuild goes on linking the same dependencies again, so it
//! links them once into a shared library, and only the server's own objects and std for each edit.
//!
//! rustc runs it as it would the linker: it is this program, through a link of the linker's name.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::invocation::Invocation;
use super::stamp::Stamp;

const REAL_LINKER: &str = "CHAPPLIN_LINKER";
const EXECUTABLE: &str = "CHAPPLIN_LINKER_OUTPUT";

pub struct Linker {
    /// Beside cargo's, for a server that finds files from its own place.
    pub executable: PathBuf,
    real: String,
    stand_in: PathBuf,
}

impl Linker {
    pub fn prepare(cargos_executable: &Path, rustc: &Invocation) -> Result<Self> {
        let executable = cargos_executable.with_added_extension("dev");
        let real = rustc.codegen_option("linker").unwrap_or("cc");
        // rustc tells the kind of linker by its name.
        let name = Path::new(real).file_name().context("no linker")?;
        let stand_in = folder(&executable).join(name);
        fs::create_dir_all(folder(&executable))?;
        let _ = fs::remove_file(&stand_in);
        #[cfg(unix)]
        std::os::unix::fs::symlink(env::current_exe()?, &stand_in)?;
        Ok(Self { executable, real: real.to_owned(), stand_in })
    }

    pub fn is_there(&self) -> bool {
        self.stand_in.is_file()
    }

    pub fn put_in(&self, rustc: &mut Command) {
        let mut option = OsString::from("-Clinker=");
        option.push(&self.stand_in);
        rustc.arg(option);
        rustc.env(REAL_LINKER, &self.real);
        rustc.env(EXECUTABLE, &self.executable);
    }
}

/// Holds the stand-in and the library.
fn folder(executable: &Path) -> PathBuf {
    executable.with_added_extension("link")
}

/// Links, if rustc has started this process as the stand-in.
pub fn act_as_linker() -> Option<Result<()>> {
    let (real, executable) = (env::var_os(REAL_LINKER)?, env::var_os(EXECUTABLE)?);
    let folder = folder(executable.as_ref());
    let mut arguments = env::args_os().map(PathBuf::from);
    arguments.next().filter(|us| us.starts_with(&folder))?;
    let job = Job { real, arguments: arguments.collect(), folder };
    Some(job.run(executable.as_ref()))
}

struct Job {
    real: OsString,
    arguments: Vec<PathBuf>,
    folder: PathBuf,
}

impl Job {
    fn run(mut self, executable: &Path) -> Result<()> {
        // Were the output named elsewhere, as in a file of arguments, cargo's would be overwritten.
        let output = (self.arguments.windows(2)).position(|pair| pair[0] == Path::new("-o"));
        let output = output.context("no output is named")?;
        self.arguments.drain(output..output + 2);

        let draft = self.folder.join("draft");
        let library = self.library().filter(|it| !refusal(it).exists());
        if (library.as_ref()).is_none_or(|it| self.link_against(it, &draft).is_err()) {
            self.link(self.arguments.iter().map(AsRef::as_ref), &draft)?;
            // The fault was the library's, then, and not the server's.
            if let Some(library) = library {
                fs::write(refusal(&library), "")?;
            }
        }
        Ok(fs::rename(draft, executable)?)
    }

    /// Where the library of just these dependencies belongs, if the executable can load one.
    fn library(&self) -> Option<PathBuf> {
        self.arguments.iter().find(|it| *it == Path::new("-pie"))?;
        let dependencies = self.arguments.iter().filter(|it| is_dependency(it));
        let stamp = Stamp::of(&dependencies.cloned().collect::<Vec<_>>())?;
        Some(self.folder.join(format!("{stamp}.so")))
    }

    fn link_against(&self, library: &Path, output: &Path) -> Result<()> {
        if !library.exists() {
            for old in fs::read_dir(&self.folder)?.flatten() {
                if !old.file_type()?.is_symlink() {
                    fs::remove_file(old.path())?;
                }
            }
            self.link_library(output)?;
            fs::rename(output, library)?;
        }
        let rest = self.arguments.iter().filter(|it| !is_dependency(it));
        let first = [
            // A copy of a static in the executable would part from the one that the library uses.
            OsStr::new("-Wl,-z,nocopyreloc"),
            // GNU ld would drop a library that comes before all that needs it.
            OsStr::new("-Wl,--no-as-needed"),
            library.as_ref(),
        ];
        self.link(first.into_iter().chain(rest.map(AsRef::as_ref)), output)
    }

    /// std stays in the executable, with the allocator, and the library takes both from there.
    fn link_library(&self, output: &Path) -> Result<()> {
        let mut arguments = ["-shared", "-Wl,-Bsymbolic"].map(OsStr::new).to_vec();
        for argument in &self.arguments {
            let name = argument.file_name().unwrap_or_default().to_string_lossy();
            if is_dependency(argument) {
                let [all, used] = ["-Wl,--whole-archive", "-Wl,--no-whole-archive"].map(OsStr::new);
                arguments.extend([all, argument.as_ref(), used]);
            } else if name.starts_with("libcompiler_builtins-")
                || !(name.ends_with(".o") || name.ends_with(".rlib") || name == "-pie")
            {
                arguments.push(argument.as_ref());
            }
        }
        self.link(arguments, output)?;
        // Crates such as linkme gather items between `__start_NAME` and `__stop_NAME`, and would miss
        // those of the executable.
        let gathers = memchr::memmem::find(&fs::read(output)?, b"\0__start_").is_some();
        ensure!(!gathers, "a dependency reads a section of the linker's");
        Ok(())
    }

    fn link<'a>(
        &self,
        arguments: impl IntoIterator<Item = &'a OsStr>,
        output: &Path,
    ) -> Result<()> {
        let mut command = Command::new(&self.real);
        command.args(arguments).arg("-o").arg(output);
        // A failure that matters is met again, and shown, under cargo.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        ensure!(command.status()?.success(), "the linker failed");
        Ok(())
    }
}

/// A crate that is not part of the toolchain.
fn is_dependency(argument: &Path) -> bool {
    // The toolchain's are in `rustlib/TARGET/lib`.
    argument.extension() == Some("rlib".as_ref())
        && argument.iter().nth_back(3) != Some("rustlib".as_ref())
}

/// Marks a library as not worth another try.
fn refusal(library: &Path) -> PathBuf {
    library.with_extension("refused")
}
