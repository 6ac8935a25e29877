//! Finding a build's units in a profile folder. Cargo puts a unit's hash in the path of each of its files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use cargo_metadata::{Artifact, BuildScript};
use walkdir::WalkDir;

use super::snapshot::Sizes;

const HASH_LENGTH: usize = 16;

/// The hashes of `artifacts`, and of the runs of their packages' build scripts.
pub fn of<'a>(
    artifacts: impl Iterator<Item = &'a Artifact> + Clone,
    scripts: &'a [BuildScript],
    built: &Path,
) -> BTreeSet<String> {
    let packages: BTreeSet<_> = artifacts.clone().map(|it| &it.package_id).collect();
    let runs = scripts.iter().filter(|it| packages.contains(&it.package_id));
    let paths = artifacts.flat_map(|it| &it.filenames).chain(runs.map(|it| &it.out_dir));
    paths.filter_map(|path| hash_in(path.as_ref(), built)).collect()
}

pub fn hash_in(path: &Path, built: &Path) -> Option<String> {
    let mut words = path.strip_prefix(built).ok()?.to_str()?.split(['/', '\\', '-', '.']);
    let is_hash =
        |it: &&str| it.len() == HASH_LENGTH && it.bytes().all(|it| it.is_ascii_hexdigit());
    words.find(is_hash).map(str::to_owned)
}

/// The files of `units`, relative to the profile folder.
pub fn files(units: &BTreeSet<String>, built: &Path) -> Option<Sizes> {
    let wanted = |path: &Path| hash_in(path, built).map(|hash| units.contains(&hash));
    let entries = WalkDir::new(built).follow_links(true).into_iter().filter_entry(|it| {
        wanted(it.path()).unwrap_or_else(|| it.depth() != 1 || it.file_name() != "incremental")
    });
    let mut files = Sizes::new();
    for entry in entries {
        let entry = entry.ok()?;
        if entry.file_type().is_file() && wanted(entry.path()).is_some() {
            let name = entry.path().strip_prefix(built).ok()?.to_owned();
            files.insert(name, entry.metadata().ok()?.len());
        }
    }
    Some(files)
}

/// Whether a script's results hold in another project, and later. They do not if it has found a
/// library on the system, which may be upgraded, or has passed the target folder's path to the code.
pub fn is_relocatable(script: &BuildScript, built: &Path) -> bool {
    let own = |path: &str| path.contains(script.out_dir.as_str()) || is_in_registry(path);
    let mut searched = script.linked_paths.iter();
    let builds_its_own = !script.linked_paths.is_empty() && searched.all(|it| own(it.as_str()));

    let folder = built.to_string_lossy();
    let spellings = [folder.to_string(), folder.escape_debug().to_string()];
    let names_target = |text: &str| spellings.iter().any(|it| text.contains(it));
    let mut generated = (WalkDir::new(&script.out_dir).into_iter().flatten())
        .filter(|it| it.path().extension().is_some_and(|it| it == "rs"))
        .filter_map(|it| fs::read_to_string(it.path()).ok());
    (script.linked_libs.is_empty() || builds_its_own)
        && !script.env.iter().any(|(_, value)| names_target(value))
        && !generated.any(|code| names_target(&code))
}

/// Some packages ship a library, as those for Windows' imports do.
fn is_in_registry(path: &str) -> bool {
    path.replace('\\', "/").contains("/registry/src/")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_unit_is_known_by_the_first_hash_below_the_profile_folder() {
        let built = Path::new("/ffffffffffffffff/debug");
        for (path, found) in [
            ("deps/libserde-0123456789abcdef.rlib", true),
            (".fingerprint/a-b-0123456789abcdef/dep-lib-a_b", true),
            ("build/ring/0123456789abcdef/out/aaaaaaaaaaaaaaaa-aes.o", true),
            ("server.d", false),
        ] {
            let hash = hash_in(&built.join(path), built);
            assert_eq!(hash.as_deref(), found.then_some("0123456789abcdef"), "{path}");
        }
    }

    #[test]
    fn a_script_that_depends_on_its_place_or_on_the_system_is_left_out() {
        let built = tempfile::tempdir().unwrap();
        let out = built.path().to_str().unwrap();
        let relocatable = |libs: &[&str], paths: &[&str], variable: &str| {
            let script = json!({
                "package_id": "a", "linked_libs": libs, "linked_paths": paths,
                "cfgs": [], "env": [["NAME", variable]], "out_dir": out,
            });
            is_relocatable(&serde_json::from_value(script).unwrap(), built.path())
        };
        assert!(relocatable(&[], &[], ""));
        assert!(relocatable(&["static=own"], &[&format!("native={out}")], ""));
        assert!(!relocatable(&["ssl"], &[], ""));
        assert!(!relocatable(&["ssl"], &["native=/usr/lib"], ""));
        assert!(!relocatable(&[], &[], &format!("{out}/bin")));
        fs::write(built.path().join("paths.rs"), format!("const DATA: &str = {out:?};")).unwrap();
        assert!(!relocatable(&[], &[], ""));
    }
}
