//! The project's package and its path dependencies, with their features, read without cargo.
//!
//! A manifest that cannot be read counts as empty: cargo explains that error better than we could.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use std::path::{Path, PathBuf};

use toml::Value;

use crate::project::manifest::{Manifest, normalize};

/// The project's own package is the first.
pub struct Packages {
    pub local: Vec<Package>,
    /// The features that the local packages ask of each other package, by its crate name.
    pub external_features: HashMap<String, BTreeSet<String>>,
}

pub struct Package {
    pub library_name: String,
    /// What a build with the project's default features turns on.
    pub features: BTreeSet<String>,
    /// By their keys in the manifest.
    pub dependencies: BTreeMap<String, Dependency>,
    manifest: Manifest,
}

#[derive(Debug, Clone, Default)]
pub struct Dependency {
    /// The package's own name, with `_` for `-`.
    pub package: String,
    /// Its index, if its source is on a path.
    pub local: Option<usize>,
    renamed: bool,
    optional: bool,
    features: Vec<String>,
}

impl Packages {
    pub fn load(root: &Path) -> Self {
        let mut packages = Self { local: Vec::new(), external_features: HashMap::new() };
        let patches = workspace_of(&read(root)).unwrap_or_else(|| read(root));
        packages.add(root, &patches);
        packages.enable_features();
        packages
    }

    /// The dependency that code in the package `from` calls `name`.
    pub fn dependency(&self, from: usize, name: &str) -> Option<&Dependency> {
        let is_called = |key: &str, dependency: &Dependency| match dependency.local {
            Some(index) if !dependency.renamed => self.local[index].library_name == name,
            _ => key.bytes().map(|byte| if byte == b'-' { b'_' } else { byte }).eq(name.bytes()),
        };
        let mut dependencies = self.local[from].dependencies.iter();
        dependencies.find(|(key, it)| is_called(key, it)).map(|(_, it)| it)
    }

    /// Adds the package in `folder` and its path dependencies, applying the `[patch]` tables of `patches`.
    fn add(&mut self, folder: &Path, patches: &Manifest) -> usize {
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| normalize(folder));
        if let Some(index) = self.local.iter().position(|package| package.manifest.folder == folder)
        {
            return index;
        }
        let manifest = read(&folder);
        let name = text(&manifest, &["lib", "name"]).or(text(&manifest, &["package", "name"]));
        let index = self.local.len();
        self.local.push(Package {
            library_name: name.unwrap_or_default().replace('-', "_"),
            features: BTreeSet::new(),
            dependencies: BTreeMap::new(),
            manifest: manifest.clone(),
        });
        let workspace = workspace_of(&manifest);
        let targets =
            entries(manifest.get(&["target"])).map(|(_, target)| target.get("dependencies"));
        for (key, own) in targets.chain([manifest.get(&["dependencies"])]).flat_map(entries) {
            let inherited = workspace.as_ref().filter(|_| own.get("workspace").is_some());
            let (base, entry) = inherited
                .and_then(|it| Some((&it.folder, it.get(&["workspace", "dependencies", key])?)))
                .unwrap_or((&folder, own));
            let renamed = entry.get("package").and_then(Value::as_str);
            let package = renamed.unwrap_or(key);
            let path_of =
                |base: &Path, entry: &Value| Some(base.join(entry.get("path")?.as_str()?));
            let path = path_of(base, entry).or_else(|| {
                entries(patches.get(&["patch"]))
                    .find_map(|(_, patch)| path_of(&patches.folder, patch.get(package)?))
            });
            // The scan recognizes `chapplin`'s items by their paths, so its source is never parsed.
            let local = path.filter(|_| package != "chapplin").map(|path| self.add(&path, patches));

            let flag = |entry: &Value, name| entry.get(name).and_then(Value::as_bool);
            let default = flag(entry, "default-features") != Some(false)
                || flag(own, "default-features") == Some(true);
            let dependency = self.local[index].dependencies.entry(key.clone()).or_default();
            dependency.package = package.replace('-', "_");
            dependency.local = local;
            dependency.renamed = renamed.is_some();
            dependency.optional = flag(own, "optional") == Some(true);
            let features = strings(entry.get("features")).chain(strings(own.get("features")));
            dependency.features.extend(features.chain(default.then(|| "default".into())));
        }
        index
    }

    /// Follows features from the project's `default` until nothing more turns on.
    fn enable_features(&mut self) {
        self.local[0].features.insert("default".into());
        let mut used = BTreeSet::from([0]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in used.clone() {
                let package = &self.local[index];
                let table = |feature: &String| package.manifest.get(&["features", feature]);
                let asked: Vec<_> =
                    package.features.iter().flat_map(|it| strings(table(it))).collect();
                let own = asked.iter().filter_map(|feature| match feature.split_once('/') {
                    Some((key, _)) => package.dependencies.get(key)?.optional.then_some(key),
                    None => Some(feature.as_str()),
                });
                let own: Vec<_> = own.map(str::to_owned).collect();
                for feature in own {
                    changed |= self.local[index].features.insert(feature);
                }
                for (key, dependency) in self.local[index].dependencies.clone() {
                    let on = &self.local[index].features;
                    if dependency.optional
                        && !on.contains(&key)
                        && !on.contains(&format!("dep:{key}"))
                    {
                        continue;
                    }
                    let features = match dependency.local {
                        Some(local) => {
                            changed |= used.insert(local);
                            &mut self.local[local].features
                        }
                        None => self.external_features.entry(dependency.package).or_default(),
                    };
                    let forwarded = asked.iter().filter_map(|feature| {
                        let (target, feature) = feature.split_once('/')?;
                        (target.trim_end_matches('?') == key).then(|| feature.to_owned())
                    });
                    for feature in forwarded.chain(dependency.features) {
                        changed |= features.insert(feature);
                    }
                }
            }
        }
    }
}

impl Package {
    pub fn library_root(&self) -> Option<PathBuf> {
        let path = text(&self.manifest, &["lib", "path"]).unwrap_or("src/lib.rs");
        Some(normalize(&self.manifest.folder.join(path))).filter(|path| path.is_file())
    }

    /// The root files of the binaries that may be the server, the likeliest first.
    pub fn binary_roots(&self, name: Option<&str>) -> Vec<PathBuf> {
        let listed = self.manifest.get(&["bin"]).and_then(Value::as_array).into_iter().flatten();
        let mut paths: Vec<String> = listed
            .filter(|bin| name.is_none() || bin.get("name").and_then(Value::as_str) == name)
            .filter_map(|bin| Some(bin.get("path")?.as_str()?.to_owned()))
            .collect();
        if let Some(name) = name {
            paths.extend([format!("src/bin/{name}.rs"), format!("src/bin/{name}/main.rs")]);
        }
        paths.push("src/main.rs".into());
        let paths = paths.iter().map(|path| normalize(&self.manifest.folder.join(path)));
        paths.filter(|path| path.is_file()).collect()
    }
}

fn read(folder: &Path) -> Manifest {
    let empty = || Manifest { folder: folder.to_owned(), table: toml::Table::new() };
    Manifest::read(folder, folder).ok().flatten().unwrap_or_else(empty)
}

fn workspace_of(package: &Manifest) -> Option<Manifest> {
    let folder = package.folder.join(text(package, &["package", "workspace"]).unwrap_or("."));
    Manifest::workspace_of(&normalize(&folder)).ok().flatten()
}

fn text<'a>(manifest: &'a Manifest, keys: &[&str]) -> Option<&'a str> {
    manifest.get(keys)?.as_str()
}

fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = String> {
    let values = list.and_then(Value::as_array).into_iter().flatten();
    values.filter_map(|value| Some(value.as_str()?.to_owned()))
}
