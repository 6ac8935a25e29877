//! Finding esbuild's native binary, which starts forty times faster than its Node wrapper.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, bail};

use crate::diagnostic::Diagnostic;

/// The binary of the project's own package, else `ESBUILD_BINARY_PATH`, else one on the `PATH`.
pub fn esbuild(root: &Path) -> Result<PathBuf> {
    if let Some(binary) = root.ancestors().find_map(installed) {
        return Ok(binary);
    }
    if let Some(path) = env::var_os("ESBUILD_BINARY_PATH").filter(|path| !path.is_empty()) {
        let path = std::path::absolute(path)?;
        if !path.is_file() {
            bail!(
                Diagnostic::error(format!(
                    "`ESBUILD_BINARY_PATH` names `{}`, which is not a file",
                    path.display()
                ))
                .help("point it at an esbuild binary, or unset it and run `npm install`")
            );
        }
        return Ok(path);
    }
    match which::which("esbuild") {
        Ok(binary) => Ok(binary),
        Err(_) => bail!(
            Diagnostic::error("the views need esbuild, which was not found")
                .note("looked in `node_modules`, at `ESBUILD_BINARY_PATH` and on the `PATH`")
                .help(
                    "run `npm install` (or `npm install --save-dev esbuild`, if `package.json` \
                     does not list it); `chapplin gen --no-bundle` leaves the views out"
                )
        ),
    }
}

/// The binary among the packages that are installed in `folder`.
fn installed(folder: &Path) -> Option<PathBuf> {
    let modules = folder.join("node_modules");
    let mut places = Vec::new();
    if let Ok(package) = dunce::canonicalize(modules.join("esbuild")) {
        // Nested on a conflict of versions; else beside the real folder, which pnpm and bun link to.
        places.push(package.join("node_modules"));
        places.extend(package.parent().map(Path::to_owned));
    }
    places.push(modules);
    // Yarn's Plug'n'Play keeps packages zipped, but for those with a binary.
    let unplugged = fs::read_dir(folder.join(".yarn/unplugged"));
    let unplugged = unplugged.into_iter().flatten().flatten();
    places.extend(unplugged.map(|entry| entry.path().join("node_modules")));

    let binary = binary_in_package();
    places.into_iter().map(|place| place.join(&binary)).find(|path| path.is_file())
}

/// The platform's package is named in Node's words.
fn binary_in_package() -> String {
    let arch = match ARCH {
        "x86_64" => "x64",
        "x86" => "ia32",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64",
        "loongarch64" => "loong64",
        other => other,
    };
    match OS {
        "windows" => format!("@esbuild/win32-{arch}/esbuild.exe"),
        "macos" => format!("@esbuild/darwin-{arch}/bin/esbuild"),
        other => format!("@esbuild/{other}-{arch}/bin/esbuild"),
    }
}
