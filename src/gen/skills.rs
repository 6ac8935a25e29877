//! The folders of `skills/`: their files, and the frontmatter of each `SKILL.md`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use super::model::{Kind, Model, Skill};
use super::support::{SKILLS_FOLDER, frontmatter, skill_inventory};
use crate::diagnostic::{Diagnostic, Place, Source};
use crate::project::Project;

/// The limits of the skills extension, and of the format.
const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 16 << 20;
const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;

type Checked<T> = Result<T, Box<Diagnostic>>;

/// A project of edition 1 may have a folder of this name that it never meant to publish.
pub fn are_served(project: &Project) -> bool {
    let is_inside =
        |kind: Kind| kind.folder(&project.config).split('/').next() == Some(SKILLS_FOLDER);
    project.config.is_strict() && !Kind::ALL.into_iter().any(is_inside)
}

pub fn scan(project: &Project, model: &mut Model, diagnostics: &mut Vec<Diagnostic>) {
    if !are_served(project) {
        return;
    }
    let mut folders = BTreeMap::<String, Vec<String>>::new();
    for path in skill_inventory(&project.root).keys() {
        // A file beside the folders, such as a README, belongs to no skill.
        if let Some((name, file)) = path[SKILLS_FOLDER.len() + 1..].split_once('/') {
            folders.entry(name.to_owned()).or_default().push(file.to_owned());
        }
    }
    for (name, files) in folders {
        let twin =
            model.definitions.iter().find(|it| it.kind == Kind::Resource && it.mcp_name == name);
        if let Some(twin) = twin {
            let rule = format!("a skill is a resource too, so both cannot be named `{name}`");
            let error = Diagnostic::error(rule).at(twin.name_place.clone(), "");
            diagnostics
                .push(error.in_file(format!("{SKILLS_FOLDER}/{name}/")).help("rename one of them"));
        }
        match read(project, name, files) {
            Ok(skill) => model.skills.push(skill),
            Err(error) => diagnostics.push(*error),
        }
    }
}

/// The rule that a skill's name breaks, if any.
pub fn why_invalid(name: &str) -> Option<String> {
    let is_word =
        |it: &str| !it.is_empty() && it.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9'));
    (name.len() > MAX_NAME || !name.split('-').all(is_word)).then(|| {
        format!(
            "a skill's name has up to {MAX_NAME} of `a-z` and `0-9`, with single `-` between words"
        )
    })
}

fn read(project: &Project, name: String, files: Vec<String>) -> Checked<Skill> {
    let folder = format!("{SKILLS_FOLDER}/{name}");
    let fail = |rule: String, help: &str| {
        Box::new(Diagnostic::error(rule).in_file(format!("{folder}/")).help(help))
    };
    if !files.iter().any(|it| it == "SKILL.md") {
        let help = "add one, with its name in capitals, or move the folder out of `skills/`";
        return Err(fail("a skill needs a `SKILL.md`".into(), help));
    }
    if let Some(rule) = why_invalid(&name) {
        return Err(fail(rule, "rename the folder, as in `refund-policy`"));
    }
    let size =
        |file: &String| fs::metadata(project.path(&folder).join(file)).map_or(0, |it| it.len());
    if files.len() > MAX_FILES || files.iter().map(size).sum::<u64>() > MAX_BYTES {
        let rule =
            format!("a skill can have at most {MAX_FILES} files and {} MiB", MAX_BYTES >> 20);
        return Err(fail(rule, "offer the large files as resources"));
    }
    let path = format!("{folder}/SKILL.md");
    let text = fs::read_to_string(project.path(&path))
        .map_err(|error| fail(format!("cannot read `{path}`: {error}"), "save it as UTF-8"))?;
    let frontmatter = check_frontmatter(&Source::new(path, &text), &name)?;
    Ok(Skill { name, frontmatter, files })
}

fn check_frontmatter(source: &std::sync::Arc<Source>, name: &str) -> Checked<Value> {
    let fail = |rule: &str, range, label: &str, help: &str| {
        Box::new(Diagnostic::error(rule).at(Place::new(source, range), label).help(help))
    };
    let example = format!("start with the lines `---`, `name: {name}`, `description: …` and `---`");
    let Some(yaml) = frontmatter(&source.text) else {
        return Err(fail("a `SKILL.md` starts with frontmatter", 0..0, "", &example));
    };
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let value: Value = serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let start = error.location().and_then(|it| it.span().byte_offset()).unwrap_or(0) as usize;
        let message = error.to_string();
        let label = message.split(" at line ").next().unwrap_or_default();
        fail(
            "the frontmatter is not valid YAML",
            start..start + 1,
            label,
            "put a text that has `: ` in quotes",
        )
    })?;
    let place =
        |key: &str| yaml.find(&format!("\n{key}:")).map_or(0..3, |it| it + 1..it + 1 + key.len());
    if value["name"] != name {
        let help = format!("write `name: {name}`, or rename the folder");
        return Err(fail("a skill's `name` is that of its folder", place("name"), "", &help));
    }
    let length = value["description"].as_str().map_or(0, |it| it.trim().chars().count());
    if !(1..=MAX_DESCRIPTION).contains(&length) {
        let rule = format!("a skill needs a `description` of up to {MAX_DESCRIPTION} characters");
        return Err(fail(
            &rule,
            place("description"),
            "",
            "say what it is for, and when to use it",
        ));
    }
    Ok(value)
}
