//! The `[types]` table of `chapplin.toml`: TypeScript for what the source does not tell.

use crate::codegen::rust::{Namespace, Program, Target};

pub struct Table(Vec<Entry>);

struct Entry {
    path: Vec<String>,
    /// What the path means at the root of the server's crate.
    target: Option<Target>,
    typescript: String,
}

impl Table {
    pub fn new(program: &mut Program) -> Self {
        let root = program.crate_root(program.register);
        let entries = program.project.config.types.iter().map(|(key, typescript)| {
            let path: Vec<_> =
                key.split("::").map(|it| it.trim_start_matches("r#").to_owned()).collect();
            let target = [Namespace::Type, Namespace::Value]
                .into_iter()
                .find_map(|it| program.resolve_names(root, &path, it));
            Entry { path, target, typescript: typescript.trim().to_owned() }
        });
        Self(entries.collect())
    }

    /// The entry for exactly this thing. It overrides whatever the source says.
    pub fn exact(&self, target: Option<&Target>) -> Option<String> {
        let entry = self.0.iter().find(|it| target.is_some() && it.target.as_ref() == target)?;
        Some(entry.typescript.clone())
    }

    /// The entry for something that would be `unknown`, of which only a path is known.
    ///
    /// A key fits if it ends as the path does, and names nothing else that can be seen. Where the path
    /// starts with a crate, any path to that name in that crate fits too.
    pub fn similar(&self, path: &str, starts_with_crate: bool) -> Option<String> {
        let path: Vec<_> =
            path.split("::").filter(|it| !matches!(*it, "self" | "super" | "crate")).collect();
        let shared = |entry: &Entry| {
            entry.path.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let fits = |entry: &&Entry| {
            let is_same_crate = starts_with_crate && entry.path[0] == path[0];
            let is_other = matches!(entry.target, Some(Target::Item(_) | Target::Module(_)));
            let shared = shared(entry);
            shared > 0 && !is_other && (is_same_crate || shared == entry.path.len().min(path.len()))
        };
        Some(self.0.iter().filter(fits).max_by_key(|it| shared(it))?.typescript.clone())
    }
}
