//! The `.d` files in which rustc and cargo list what a build has read.

use std::path::{Path, PathBuf};

pub struct DepInfo(String);

impl DepInfo {
    pub fn read(file: &Path) -> Option<Self> {
        std::fs::read_to_string(file).ok().map(Self)
    }

    /// Relative paths start from `base`.
    pub fn paths(&self, base: &Path) -> Vec<PathBuf> {
        parse(&self.0).iter().map(|path| base.join(path)).collect()
    }

    /// The environment variables that the source asked rustc for, and whether each was set.
    pub fn variables(&self) -> impl Iterator<Item = (&str, bool)> {
        let asked = self.0.lines().filter_map(|it| it.strip_prefix("# env-dep:"));
        asked.map(|entry| entry.split_once('=').map_or((entry, false), |(name, _)| (name, true)))
    }
}

/// The first rule has them all, and `\ ` is a space. rustc leaves the spaces of the rule's own name bare.
fn parse(text: &str) -> Vec<PathBuf> {
    let rule = text.lines().next().unwrap_or_default().replace("\\ ", "\0");
    let (_, paths) = rule.split_once(": ").unwrap_or_default();
    let paths = paths.split(' ').filter(|path| !path.is_empty());
    paths.map(|path| path.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_dependencies_with_spaces_and_backslashes() {
        let paths = parse("C:\\a\\ b\\x.exe: C:\\a\\ b\\main.rs /天気\\ 2/é.rs\r\n");
        assert_eq!(paths, ["C:\\a b\\main.rs", "/天気 2/é.rs"].map(PathBuf::from));
        assert_eq!(parse("/a b/x.d: main.rs\n"), [PathBuf::from("main.rs")]);
    }
}
