//! What a Linux binary needs in order to run: a processor and, unless it is static, this machine's libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Architecture, Endianness, Object};

use crate::diagnostic::Diagnostic;
use crate::project::manifest::normalize;

/// Before 2.34, glibc loads these while it resolves a name, so the binary does not list them.
const RESOLVERS: [&str; 3] = ["libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2"];

pub struct Needs {
    /// In the words of the OCI specification.
    pub architecture: &'static str,
    /// The contents of each file, by its absolute path.
    pub libraries: BTreeMap<String, Vec<u8>>,
    /// The folders of the libraries, but for the loader.
    folders: BTreeSet<String>,
}

impl Needs {
    pub fn of(executable: &Path, binary: &[u8]) -> Result<Self> {
        let Ok(elf) = ElfFile64::<Endianness>::parse(binary) else {
            bail!(needs_static("the binary is not for 64-bit Linux, which an image runs", ARCH));
        };
        let (architecture, rust_name) = match elf.architecture() {
            Architecture::X86_64 => ("amd64", "x86_64"),
            Architecture::Aarch64 => ("arm64", "aarch64"),
            Architecture::Riscv64 => ("riscv64", "riscv64"),
            other => bail!("cannot make an image for the processor {other:?}"),
        };
        let mut needs = Self { architecture, libraries: BTreeMap::new(), folders: BTreeSet::new() };
        let mut headers = elf.elf_program_headers().iter();
        let Some(loader) = headers.find_map(|it| it.interpreter(elf.endian(), binary).ok()?) else {
            return Ok(needs);
        };
        let loader = String::from_utf8_lossy(loader).into_owned();
        if OS != "linux" || ARCH != rust_name || !Path::new(&loader).is_file() {
            bail!(needs_static(
                "the binary needs shared libraries that this machine lacks",
                rust_name
            ));
        }
        let mut paths = linked_libraries(&loader, executable)?;
        let beside_libc = paths.iter().filter_map(|path| path.strip_suffix("libc.so.6"));
        let resolvers =
            beside_libc.flat_map(|folder| RESOLVERS.map(|name| format!("{folder}{name}")));
        paths.extend(resolvers.filter(|path| Path::new(path).is_file()).collect::<Vec<_>>());
        for path in paths.iter().chain([&loader]) {
            let contents = fs::read(path).with_context(|| format!("cannot read `{path}`"))?;
            let path = normalize(Path::new(path)).to_string_lossy().into_owned();
            if path != loader {
                needs.folders.extend(path.rsplit_once('/').map(|(folder, _)| folder.to_owned()));
            }
            needs.libraries.insert(path, contents);
        }
        Ok(needs)
    }

    /// The image has no `ld.so.cache`, so the loader is told where the libraries are.
    pub fn search_path(&self) -> Option<String> {
        let folders: Vec<_> = self.folders.iter().map(String::as_str).collect();
        (!folders.is_empty()).then(|| folders.join(":"))
    }
}

/// Asks the binary's own loader, as `ldd` does. That runs none of the binary.
fn linked_libraries(loader: &str, executable: &Path) -> Result<Vec<String>> {
    let output =
        Command::new(loader).arg("--list").arg(executable).env_remove("LD_PRELOAD").output();
    let output = output.with_context(|| format!("cannot run `{loader}`"))?;
    let listed = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() || listed.contains("=> not found") {
        bail!(
            Diagnostic::error("cannot find the libraries that the binary needs")
                .note(format!("{listed}{}", String::from_utf8_lossy(&output.stderr)).trim())
                .help("install them, or name their folder in `LD_LIBRARY_PATH`")
        );
    }
    let path = |line: &str| Some(line.split_once(" => ")?.1.rsplit_once(" (0x")?.0.to_owned());
    Ok(listed.lines().filter_map(path).filter(|path| path.starts_with('/')).collect())
}

fn needs_static(problem: &str, processor: &str) -> Diagnostic {
    Diagnostic::error(problem)
        .note("`chapplin docs packaging.md#a-dockerfile` has a Dockerfile, which builds on any system")
        .help(format!("build a static one: `chapplin pack image -- --target {processor}-unknown-linux-musl`"))
}
