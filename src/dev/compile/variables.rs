//! What `cargo run` adds to a program's environment, so that a server which works there works under `dev`.

use std::env;
use std::path::{Path, PathBuf};

use cargo_metadata::BuildScript;
use toml::Value;

use super::settings;
use crate::dev::dotenv::Variables;
use crate::project::cargo::Package;

const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

pub fn of(package: &Package, scripts: &[BuildScript]) -> Variables {
    let mut variables = configured(&package.root);
    for script in scripts.iter().filter(|it| it.package_id == package.id) {
        variables.insert("OUT_DIR".into(), script.out_dir.to_string());
        variables.extend(script.env.iter().cloned());
    }
    let own = [
        ("CARGO_MANIFEST_DIR", package.root.to_str().map(str::to_owned)),
        ("CARGO_PKG_NAME", Some(package.name.clone())),
        ("CARGO_PKG_VERSION", Some(package.version.clone())),
        (LIBRARY_PATH, library_path(scripts)),
    ];
    variables.extend(own.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
    variables
}

/// The `[env]` tables of cargo's configuration.
fn configured(root: &Path) -> Variables {
    let mut variables = Variables::new();
    for (file, config) in settings::configuration(root).iter().rev() {
        for (name, entry) in config.get("env").and_then(Value::as_table).into_iter().flatten() {
            let flag = |key| entry.get(key).and_then(Value::as_bool) == Some(true);
            let Some(value) = entry.get("value").unwrap_or(entry).as_str() else { continue };
            if flag("force") || env::var_os(name).is_none() {
                let base = file.ancestors().nth(2).filter(|_| flag("relative"));
                let value = base.map_or(value.into(), |it| it.join(value).display().to_string());
                variables.insert(name.clone(), value);
            }
        }
    }
    variables
}

/// The search path, with the folders in which build scripts have made libraries. `None` if none has.
fn library_path(scripts: &[BuildScript]) -> Option<String> {
    let mut folders = Vec::new();
    for script in scripts {
        // `out_dir` is `PROFILE/build/UNIT/out`.
        let profile = script.out_dir.ancestors().nth(3)?;
        for entry in script.linked_paths.iter().map(|it| it.as_str()) {
            let paths = entry.split_once('=').map(|(_kind, path)| path).into_iter().chain([entry]);
            folders.extend(paths.map(PathBuf::from).find(|it| it.starts_with(profile)));
        }
    }
    if folders.is_empty() {
        return None;
    }
    // Cargo reports the scripts in any order, and a server restarts if its variables differ.
    folders.sort();
    match env::var_os(LIBRARY_PATH).filter(|it| !it.is_empty()) {
        Some(inherited) => folders.extend(env::split_paths(&inherited)),
        // Setting the variable turns off the loader's own default.
        None if cfg!(target_os = "macos") => {
            folders.extend(["/usr/local/lib", "/usr/lib"].map(PathBuf::from));
        }
        None => {}
    }
    env::join_paths(folders).ok()?.into_string().ok()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_nearest_configuration_wins_and_a_real_variable_over_that() {
        let folder = tempfile::tempdir().unwrap();
        let outer = dunce::canonicalize(folder.path()).unwrap();
        for (file, text) in [
            (".cargo/config.toml", "env = { A = 'outer', D = { value = 'd', relative = true } }"),
            ("in/.cargo/config.toml", "include = ['1.toml', '2.toml']\nenv.A = 'own'"),
            ("in/.cargo/1.toml", "env = { A = '1', B = '1', C = '1', PATH = 'unforced' }"),
            ("in/.cargo/2.toml", "include = ['../.cargo/config.toml']\nenv.B = '2'"),
        ] {
            fs::create_dir_all(outer.join(file).parent().unwrap()).unwrap();
            fs::write(outer.join(file), text).unwrap();
        }
        let variables = configured(&outer.join("in"));
        assert_eq!(["A", "B", "C"].map(|it| &variables[it]), ["own", "2", "1"]);
        assert_eq!(Path::new(&variables["D"]), outer.join("d"));
        assert!(!variables.contains_key("PATH"));
    }
}
