// Written by `chapplin gen`. Do not edit.
//
// The check that a project's `build.rs` runs, so that plain cargo never builds from a stale
// `.chapplin/`. It uses only std, and compares the project with what `gen` recorded.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub const RECORD: &str = ".chapplin/files.tsv";
pub const SKILLS_FOLDER: &str = "skills";

/// How many paths may lead to one folder. Pairs of symlinks double the paths at each level.
pub const MAX_PATHS_TO_FOLDER: usize = 100;

/// The functions whose addition or removal changes `register.rs`.
const EXPOSED: [&str; 4] = ["app", "prompt", "resource", "tool"];

/// Stops the build if `chapplin gen` is due. A release build also embeds the views, and so needs them.
pub fn run() {
    let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let record = fs::read_to_string(root.join(RECORD)).unwrap_or_default();
    let entries = |kind: &'static str| {
        record.lines().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix('\t'))
    };
    println!("cargo::rerun-if-changed={RECORD}");
    println!("cargo::rustc-check-cfg=cfg(chapplin_embed)");

    hasten_linking();

    let mut found = BTreeMap::new();
    for folder in entries("folder") {
        watch_folder(&root, folder);
        found.extend(inventory(&root, folder));
    }
    // Only on Unix can a missing folder be watched without a rebuild each time.
    for folder in entries("skills").filter(|it| cfg!(unix) || root.join(it).exists()) {
        watch_folder(&root, folder);
        found.extend(skill_inventory(&root));
    }
    let mut problems =
        compare(&entries("file").filter_map(|entry| entry.split_once('\t')).collect(), &found);
    if record.is_empty() {
        problems.push(format!("`{RECORD}` is missing"));
    }
    if embeds_views() {
        println!("cargo::rustc-cfg=chapplin_embed");
        problems.extend(entries("view").filter_map(|name| check_view(&root, name).err()));
    }
    for problem in problems {
        println!("cargo::error={problem}: run `chapplin gen`");
    }
}

/// Spares a debug build's link the merging of strings and the hash for a build id, which are an eighth
/// of its time. A project that has chosen its linker or rustc's flags is left as it is.
fn hasten_linking() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    if variable("PROFILE") == "debug"
        && variable("TARGET").ends_with("-linux-gnu")
        && (variable("RUSTC_LINKER") + &variable("CARGO_ENCODED_RUSTFLAGS")).is_empty()
    {
        println!("cargo::rustc-link-arg=-Wl,-O0,--build-id=none");
    }
}

/// Every Rust file below `folder`, with tags for what it seems to expose and for a view beside it.
///
/// This is no parser, and need not be one: `gen` records the result of this very function, so a wrong
/// guess can only ask for a `gen` that was not needed.
pub fn inventory(root: &Path, folder: &str) -> BTreeMap<String, String> {
    let files = files(root, folder).filter(|file| file.ends_with(".rs"));
    files.map(|file| (file.clone(), tags(&root.join(file)))).collect()
}

/// Every file of the skills. A `SKILL.md` has a hash of its frontmatter, which `register.rs` repeats.
pub fn skill_inventory(root: &Path) -> BTreeMap<String, String> {
    let hash = |file: &str| {
        let text =
            file.ends_with("/SKILL.md").then(|| fs::read_to_string(root.join(file)))?.ok()?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Some(format!("{:016x}", fnv1a(frontmatter(&text)?.as_bytes())))
    };
    files(root, SKILLS_FOLDER)
        .map(|file| (file.clone(), hash(&file).unwrap_or("-".into())))
        .collect()
}

/// From the line `---` that starts a text, up to the next.
pub fn frontmatter(text: &str) -> Option<&str> {
    let mut lines = text.split_inclusive('\n').enumerate();
    let mut next_fence =
        || lines.find(|(_, line)| line.trim_end() == "---").map(|(index, _)| index);
    let count = next_fence().filter(|first| *first == 0).and(next_fence())?;
    Some(&text[..text.split_inclusive('\n').take(count).map(str::len).sum()])
}

fn files(root: &Path, folder: &str) -> impl Iterator<Item = String> {
    let mut found = Vec::new();
    walk(root, folder, &mut Vec::new(), &mut BTreeMap::new(), &mut found);
    found.into_iter()
}

fn walk(
    root: &Path,
    folder: &str,
    above: &mut Vec<PathBuf>,
    visits: &mut BTreeMap<PathBuf, usize>,
    found: &mut Vec<String>,
) {
    let Ok(real) = root.join(folder).canonicalize() else {
        return;
    };
    if above.contains(&real) {
        return;
    }
    if *visits.entry(real.clone()).and_modify(|count| *count += 1).or_insert(1)
        > MAX_PATHS_TO_FOLDER
    {
        return;
    }
    let entries = fs::read_dir(&real).into_iter().flatten().flatten();
    above.push(real);
    for entry in entries {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if name.starts_with(['.', '#']) || name == "node_modules" || name.contains(char::is_control)
        {
            continue;
        }
        if path.is_dir() {
            walk(root, &format!("{folder}/{name}"), above, visits, found);
        } else if path.is_file() {
            found.push(format!("{folder}/{name}"));
        }
    }
    above.pop();
}

fn tags(file: &Path) -> String {
    let bytes = fs::read(file).unwrap_or_default();
    let mut tags = Vec::new();
    let mut in_comment = false;
    for line in
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(str::trim_start)
    {
        if in_comment || line.starts_with("/*") {
            in_comment = !line.contains("*/");
        } else if !line.starts_with("//") && line.contains("pub") {
            for after in line.split("fn ").skip(1) {
                let name = after.split('(').next().unwrap_or_default().trim();
                tags.extend(EXPOSED.into_iter().find(|exposed| *exposed == name));
            }
        }
    }
    tags.sort_unstable();
    if file.with_extension("tsx").is_file() {
        tags.push("view");
    }
    if tags.is_empty() { "-".to_owned() } else { tags.join(" ") }
}

fn compare(recorded: &BTreeMap<&str, &str>, found: &BTreeMap<String, String>) -> Vec<String> {
    let gone = recorded.keys().filter(|path| !found.contains_key(**path));
    let changed = found.iter().filter_map(|(path, tags)| match recorded.get(path.as_str()) {
        None => Some(format!("`{path}` is new")),
        Some(old) if old != tags && path.ends_with(".md") => {
            Some(format!("`{path}` has new frontmatter"))
        }
        Some(old) if old != tags => {
            Some(format!("`{path}` has gained or lost a definition, an `app()` or a view"))
        }
        Some(_) => None,
    });
    gone.map(|path| format!("`{path}` is gone")).chain(changed).collect()
}

fn embeds_views() -> bool {
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        return true;
    }
    println!("cargo::rerun-if-env-changed=CHAPPLIN_EMBED_VIEWS");
    std::env::var_os("CHAPPLIN_EMBED_VIEWS").is_some_and(|value| value == "1")
}

/// The bundler lists each view's inputs beside it, as lines of a hash and a path.
fn check_view(root: &Path, name: &str) -> Result<(), String> {
    let stem = format!(".chapplin/apps/{name}");
    println!("cargo::rerun-if-changed={stem}.inputs");
    let inputs = fs::read_to_string(root.join(format!("{stem}.inputs")));
    let (Ok(inputs), true) = (inputs, root.join(format!("{stem}.html")).is_file()) else {
        return Err(format!("the view `{name}` is not bundled"));
    };
    let lines = inputs.lines().filter(|line| !line.starts_with('#'));
    for (hash, path) in lines.filter_map(|line| line.split_once(' ')) {
        println!("cargo::rerun-if-changed={path}");
        if !fs::read(root.join(path)).is_ok_and(|bytes| format!("{:016x}", fnv1a(&bytes)) == hash) {
            return Err(format!("the view `{name}` is older than `{path}`"));
        }
    }
    Ok(())
}

/// FNV-1a, 64 bits: std has no hash that is the same in every release.
pub fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

fn watch_folder(root: &Path, folder: &str) {
    let path = root.join(folder);
    let placeholder = if path.exists() { None } else { placeholder_for(&path) };
    println!(
        "cargo::rerun-if-changed={}",
        placeholder.as_deref().unwrap_or(Path::new(folder)).display()
    );
}

/// Cargo takes a missing path as changed on every run, but ignores a dangling link inside a folder.
/// So a folder of ours that holds such a link changes just when the missing folder appears.
#[cfg(unix)]
fn placeholder_for(missing: &Path) -> Option<PathBuf> {
    let name = format!("{:016x}", fnv1a(missing.as_os_str().as_encoded_bytes()));
    let folder = Path::new(&std::env::var_os("OUT_DIR")?).join(name);
    if !folder.exists() {
        fs::create_dir(&folder).ok()?;
        std::os::unix::fs::symlink(missing, folder.join("link")).ok()?;
        fs::File::open(&folder).ok()?.set_modified(std::time::UNIX_EPOCH).ok()?;
    }
    Some(folder)
}

#[cfg(not(unix))]
fn placeholder_for(_missing: &Path) -> Option<PathBuf> {
    None
}
