//! Which features of the runtime the packages that share a copy of it can turn on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::Value;

use crate::project::manifest::{Manifest, normalize};

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

#[derive(Default)]
pub struct Requested {
    /// Every feature of `chapplin` that is named, under any condition.
    pub features: BTreeSet<String>,
    /// The folders of the packages that depend on `chapplin`.
    pub packages: Vec<PathBuf>,
}

/// What the package or workspace in `owner`, its members, and their path dependencies ask
/// for. `None` if `project` is not among those, since
/// then nothing tells who else uses the copy.
///
/// A manifest that cannot be read is skipped: cargo reports it.
pub fn requested(owner: &Path, project: &Path, copy: &Path) -> Option<Requested> {
    let mut requested = Requested::default();
    let mut seen = BTreeSet::from([copy.to_owned()]);
    let mut queue = vec![owner.to_owned()];
    queue.extend(Manifest::workspace_of(owner).ok().flatten().map(|it| it.folder));
    while let Some(folder) = queue.pop() {
        let folder = dunce::canonicalize(&folder).unwrap_or(folder);
        if !seen.insert(folder.clone()) {
            continue;
        }
        let Ok(Some(manifest)) = Manifest::read(&folder, &folder) else { continue };
        queue.extend(members(&manifest));
        for (key, entry) in dependencies(&manifest) {
            if entry.get("package").and_then(Value::as_str).unwrap_or(key) == "chapplin" {
                let named = strings(entry.get("features")).chain(forwarded(&manifest, key));
                requested.features.extend(named.map(str::to_owned));
                requested.packages.extend(manifest.get(&["package"]).map(|_| folder.clone()));
            } else if let Some(path) = entry.get("path").and_then(Value::as_str) {
                queue.push(normalize(&folder.join(path)));
            }
        }
    }
    requested.packages.dedup();
    seen.contains(project).then_some(requested)
}

fn members(manifest: &Manifest) -> impl Iterator<Item = PathBuf> {
    let folder = glob::Pattern::escape(&manifest.folder.to_string_lossy());
    let patterns = strings(manifest.get(&["workspace", "members"]));
    patterns.filter_map(move |it| glob::glob(&format!("{folder}/{it}")).ok()).flatten().flatten()
}

fn dependencies(manifest: &Manifest) -> impl Iterator<Item = (&String, &Value)> {
    let targets = entries(manifest.get(&["target"])).map(|(_, target)| target);
    let owners = targets.chain(manifest.get(&["workspace"]));
    let nested = owners.flat_map(|owner| DEPENDENCY_TABLES.map(|name| owner.get(name)));
    nested.chain(DEPENDENCY_TABLES.map(|name| manifest.get(&[name]))).flat_map(entries)
}

/// What the package's own features ask of the dependency `key`, as in `"chapplin/oauth"`.
fn forwarded<'a>(manifest: &'a Manifest, key: &'a str) -> impl Iterator<Item = &'a str> {
    let all = entries(manifest.get(&["features"])).flat_map(|(_, list)| strings(Some(list)));
    all.filter_map(move |entry| {
        let (dependency, feature) = entry.split_once('/')?;
        (dependency.trim_end_matches('?') == key).then_some(feature)
    })
}

fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}

pub fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}
