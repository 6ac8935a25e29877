//! `<view>.inputs`: what a view's HTML was made from, so that it is known when it is stale.
//!
//! A line is `<FNV-1a 64 of the file> <path from the project>`; the project's build check reads
//! those too. Lines that start with `#` are for this module alone:
//!
//! - `# bundle <hash> <length>`: the options and the runtime, and the length of the HTML.
//! - `# stat <length>-<time> <path>`: a file of a package, or (`none`) one that must not appear.
//! - `# warned`: the view is bundled every time, so that its warnings are not lost.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::paths::{is_installed, resolve, stat};
use super::settings::Settings;
use super::view::View;
use super::{esbuild, node};
use crate::assets;
use crate::codegen::fnv1a;
use crate::files;
use crate::project::Project;

/// The order in which esbuild tries extensions for an import that has none.
const EXTENSIONS: &[&str] = &["tsx", "ts", "jsx", "js"];
/// How far the clock that gives files their times can be behind.
const CLOCK_LAG: Duration = Duration::from_millis(16);

/// Reads and makes records. Views share most inputs, so it looks at each file once.
pub struct Recorder<'a> {
    project: &'a Project,
    settings: &'a Settings,
    fingerprint: u64,
    hashes: HashMap<PathBuf, Option<u64>>,
}

#[derive(Default)]
pub struct Stored {
    /// What the view read when it was last bundled.
    pub inputs: Vec<PathBuf>,
    /// The HTML and the record, if nothing has changed since.
    pub fresh: Option<(String, String)>,
}

impl<'a> Recorder<'a> {
    pub fn new(project: &'a Project, settings: &'a Settings) -> Self {
        let options = esbuild::options(project, settings);
        let version = env!("CARGO_PKG_VERSION");
        let recipe =
            format!("{version} {options} {}", node::SCRIPTS.map(|(_, text)| text).concat());
        Self { project, settings, fingerprint: fnv1a(recipe.as_bytes()), hashes: HashMap::new() }
    }

    pub fn load(&mut self, view: &View) -> Stored {
        let read = |extension| fs::read_to_string(view.output(self.project, extension)).ok();
        let (Some(record), Some(html)) = (read("inputs"), read("html")) else {
            return Stored::default();
        };
        let mut lines = record.lines();
        let fresh = lines.next() == Some(&self.heading(view, html.len()))
            && lines.all(|line| self.is_current(line));
        let inputs: Vec<_> = inputs(self.project, &record).collect();
        // A hash from before the run can at worst have the view bundled once more.
        for input in &inputs {
            self.hash(input);
        }
        Stored { inputs, fresh: fresh.then_some((html, record)) }
    }

    /// Whether a file that was not hashed before the run may have been saved during it, though its
    /// time says otherwise. Only another run can tell.
    pub fn may_have_changed(&self, input: &Path, started: SystemTime) -> bool {
        !self.hashes.contains_key(input)
            && self.is_own(input)
            && files::modified(input)
                .is_some_and(|time| time <= started && started < time + CLOCK_LAG)
    }

    /// The record for a run of esbuild that began at `started`.
    pub fn record(
        &mut self,
        view: &View,
        inputs: &BTreeSet<PathBuf>,
        length: usize,
        warned: bool,
        started: SystemTime,
    ) -> String {
        let mut lines = vec![self.heading(view, length)];
        if warned {
            lines.push("# warned".to_owned());
        }
        let mut files: BTreeSet<_> = inputs.iter().chain(&self.settings.files).cloned().collect();
        let own = inputs.iter().filter(|input| self.is_own(input));
        files.extend(own.flat_map(|input| shadowing_files(input)));
        for file in files {
            let path = self.project.relative(&file);
            let hash = (!is_installed(Path::new(&path))).then(|| self.hash(&file));
            lines.push(match hash.flatten() {
                // Saved while esbuild ran: nobody knows which text it read.
                Some(_) if self.is_own(&file) && changed_since(&file, started) => {
                    format!("{:016x} {path}", 0)
                }
                Some(hash) => format!("{hash:016x} {path}"),
                None => format!("# stat {} {path}", stat(&file)),
            });
        }
        lines.join("\n") + "\n"
    }

    fn heading(&self, view: &View, length: usize) -> String {
        let recipe = format!("{} {} {}", self.fingerprint, view.file, view.mcp_name);
        format!("# bundle {:016x} {length}", fnv1a(recipe.as_bytes()))
    }

    fn is_current(&mut self, line: &str) -> bool {
        let stated = line.strip_prefix("# stat ");
        let Some((value, path)) = stated.unwrap_or(line).split_once(' ') else {
            return false;
        };
        let file = resolve(&self.project.root, path);
        match stated {
            Some(_) => stat(&file) == value,
            None => u64::from_str_radix(value, 16).is_ok_and(|it| Some(it) == self.hash(&file)),
        }
    }

    fn is_own(&self, file: &Path) -> bool {
        !is_installed(Path::new(&self.project.relative(file)))
            && !file.starts_with(self.project.output_folder())
    }

    fn hash(&mut self, file: &Path) -> Option<u64> {
        if let Some(hash) = self.hashes.get(file) {
            return *hash;
        }
        let contents = match file.strip_prefix(self.project.output_folder().join("client")) {
            Ok(name) => assets::CLIENT
                .get_file(name)
                .map(|built_in| contents_after_gen(file, built_in.contents())),
            Err(_) => fs::read(file).ok(),
        };
        let hash = contents.as_deref().map(fnv1a);
        self.hashes.insert(file.to_owned(), hash);
        hash
    }
}

/// The files that a record gives a hash for.
pub fn inputs(project: &Project, record: &str) -> impl Iterator<Item = PathBuf> {
    let lines = record.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| Some(resolve(&project.root, line.split_once(' ')?.1)))
}

/// What a file of the runtime will hold after `gen`, which lets git's changes of line ends stand.
fn contents_after_gen(path: &Path, built_in: &[u8]) -> Vec<u8> {
    fs::read(path)
        .ok()
        .filter(|on_disk| files::equivalent(path, on_disk, built_in))
        .unwrap_or_else(|| built_in.to_vec())
}

/// The missing files that an import would find before `input`: `a.tsx` for `a.ts` or `a/index.ts`.
fn shadowing_files(input: &Path) -> Vec<PathBuf> {
    let is_extension = |it: &&str| input.extension().is_some_and(|own| own == *it);
    let Some(rank) = EXTENSIONS.iter().position(is_extension) else {
        return Vec::new();
    };
    let siblings = EXTENSIONS[..rank].iter().map(|it| input.with_extension(it));
    let folder = input.parent().filter(|_| input.file_stem() == Some("index".as_ref()));
    let beside_folder = folder
        .into_iter()
        .flat_map(|folder| EXTENSIONS.iter().map(|it| folder.with_added_extension(it)));
    siblings.chain(beside_folder).filter(|it| !it.exists()).collect()
}

/// A time in the future is a wrong clock, not a change.
fn changed_since(file: &Path, time: SystemTime) -> bool {
    files::modified(file).is_some_and(|modified| time < modified && modified <= SystemTime::now())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Config;
    use crate::project::config::Ui;

    #[test]
    fn a_save_during_a_run_is_not_lost_to_a_lagging_clock() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project {
            root: folder.path().to_owned(),
            config: Config { ui: Ui::Preact, ..Config::default() },
        };
        let settings = Settings::read(&project, &[]).unwrap();
        let view = View { path_name: "a", mcp_name: "a", file: "a.tsx", rust_file: "a.rs" };
        let inputs = BTreeSet::from([project.root.join(view.file)]);
        let source = inputs.first().unwrap();
        let started = SystemTime::now();
        let save = |text| {
            fs::write(source, text).unwrap();
            let file = fs::File::options().write(true).open(source).unwrap();
            file.set_modified(started - CLOCK_LAG / 2).unwrap();
        };
        let store = |recorder: &mut Recorder| {
            let mut files = files::Files::default();
            files.add(view.output(&project, "html"), "");
            let record = recorder.record(&view, &inputs, 0, false, started);
            files.add(view.output(&project, "inputs"), record);
            files.store().unwrap();
        };
        let recorder = || Recorder::new(&project, &settings);

        save("first");
        assert!(recorder().may_have_changed(source, started));
        assert!(!recorder().may_have_changed(source, started + CLOCK_LAG));
        store(&mut recorder());
        assert!(recorder().load(&view).fresh.is_some());

        save("second");
        let mut running = recorder();
        running.load(&view);
        save("third");
        assert!(!running.may_have_changed(source, started));
        store(&mut running);
        assert!(recorder().load(&view).fresh.is_none());
    }
}
