//! One run of esbuild over the staged entries: its options, and the reading of what it wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::node::Worker;
use super::paths::resolve;
use super::settings::{FONTS, MEDIA, Settings};
use super::stage::Stage;
use super::{locate, node, vite};
use crate::diagnostic::Diagnostic;
use crate::project::Project;

const EXT_APPS: &str = "@modelcontextprotocol/ext-apps";

pub struct Run {
    /// Errors and warnings, as esbuild prints them.
    pub log: String,
    /// In the order of the entries. `None` if the run failed.
    pub outputs: Option<Vec<Output>>,
}

pub struct Output {
    pub script: String,
    pub styles: String,
    /// Every file that was read for it, with the runtime's at their places in the project.
    pub inputs: BTreeSet<PathBuf>,
}

/// Paths are relative to the project.
#[derive(Deserialize)]
struct Metafile {
    inputs: BTreeMap<String, Input>,
}

#[derive(Deserialize)]
struct Input {
    imports: Vec<Import>,
}

#[derive(Deserialize)]
struct Import {
    path: String,
    external: Option<IgnoredAny>,
}

/// With `prefers_node`, the worker is asked even if no plugin needs it: it remembers what it has parsed.
pub fn run(
    project: &Project,
    settings: &Settings,
    stage: &Stage,
    worker: &mut Option<Worker>,
    prefers_node: bool,
) -> Result<Run> {
    let mut options = options(project, settings);
    let client = stage.client();
    options["alias"]["chapplin"] = json!(client.to_string_lossy());
    options["outdir"] = json!(stage.root.join("out").to_string_lossy());

    let mut under_node = || node::build(worker, project, settings, stage, &options);
    let (succeeded, log) = if settings.needs_node() {
        under_node()?
    } else if prefers_node && let Ok((true, log)) = under_node() {
        (true, log)
    } else {
        // Also after the worker has failed, since the cause may be Node and not the view.
        let binary = locate::esbuild(&project.root)?;
        let output = Command::new(&binary)
            .args(flags(&options))
            .arg(format!("--metafile={}", stage.metafile().display()))
            .args(&stage.entries)
            .current_dir(&project.root)
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run `{}`", binary.display()))?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        let metafile = fs::read_to_string(stage.metafile()).unwrap_or_default();
        match vite::has_suffix(if output.status.success() { &metafile } else { &log }) {
            true => under_node()?,
            false => (output.status.success(), log),
        }
    };
    let outputs = succeeded.then(|| outputs(project, stage)).transpose();
    let outputs = outputs.context("cannot read esbuild's output")?;
    Ok(Run { log, outputs })
}

impl Run {
    /// For a run that failed without naming an error.
    pub fn unexplained_failure(&self) -> Diagnostic {
        let error = Diagnostic::error("the bundler ended without a result")
            .help("install the project's npm packages again");
        match self.log.trim() {
            "" => error,
            log => error.note(log),
        }
    }
}

/// The options that do not depend on the stage, as the JavaScript API takes them.
pub fn options(project: &Project, settings: &Settings) -> Value {
    let object = |pairs: Vec<(String, &str)>| -> Map<_, _> {
        pairs.into_iter().map(|(k, v)| (k, json!(v))).collect()
    };
    let inlined = MEDIA.iter().chain(FONTS);
    let loaders = inlined.map(|extension| (format!(".{extension}"), "dataurl"));
    let aliases = settings.framework.aliases.iter().chain([&(EXT_APPS, EXT_APPS)]);
    let aliases = aliases.map(|&(from, to)| (from.to_owned(), to));

    // The project's tsconfig counts, for its `paths` above all, but not for JSX: it extends a
    // generated file, which may be missing or about to change.
    let mut tsconfig = json!({ "compilerOptions": {
        "jsx": "react-jsx",
        "jsxImportSource": settings.framework.jsx_import_source,
        // Else `import { type tool } from "./a.rs"` would load the Rust file.
        "verbatimModuleSyntax": false,
    }});
    if project.root.join("tsconfig.json").is_file() {
        tsconfig["extends"] = json!("./tsconfig.json");
    }

    json!({
        "bundle": true,
        "minify": true,
        "format": "esm",
        "target": ["es2022", "chrome111", "firefox114", "safari16.4"],
        "supported": {
            // The raw text of a tagged template cannot be escaped for HTML, but a plain string can.
            "template-literal": false,
            // An inline script has no URL. This has esbuild report each use that is not defined.
            "import-meta": false,
        },
        "define": defines(settings, "production"),
        "jsx": "automatic",
        "loader": object(loaders.collect()),
        "alias": object(aliases.collect()),
        "tsconfigRaw": tsconfig.to_string(),
        "color": false,
        "logLevel": "warning",
        "logLimit": 0,
        "logOverride": { "tsconfig.json": "silent", vite::IMPORT_META: "warning" },
    })
}

/// The constants that packages, the runtime and views written for Vite expect.
pub fn defines(settings: &Settings, mode: &str) -> Value {
    let is_production = mode == "production";
    json!({
        "process.env": "{}",
        "process.env.NODE_ENV": json!(mode).to_string(),
        "import.meta.env.MODE": json!(mode).to_string(),
        "import.meta.env.DEV": (!is_production).to_string(),
        "import.meta.env.PROD": is_production.to_string(),
        "import.meta.env.SSR": "false",
        "import.meta.env.BASE_URL": "\"/\"",
        "import.meta.hot": "undefined",
        "import.meta.vitest": "undefined",
        "CHAPPLIN_READ_ONLY": json!(settings.read_only_tools.join(" ")).to_string(),
    })
}

/// The same options as the command line takes them.
fn flags(options: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let mut flags = Vec::new();
    for (name, value) in options.as_object().into_iter().flatten() {
        let words = name.chars().map(|c| match c.is_ascii_uppercase() {
            true => format!("-{}", c.to_ascii_lowercase()),
            false => c.to_string(),
        });
        let name: String = words.collect();
        match value {
            Value::Object(pairs) => flags
                .extend(pairs.iter().map(|(key, value)| format!("--{name}:{key}={}", text(value)))),
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(text).collect();
                flags.push(format!("--{name}={}", items.join(",")));
            }
            value => flags.push(format!("--{name}={}", text(value))),
        }
    }
    flags
}

fn outputs(project: &Project, stage: &Stage) -> Result<Vec<Output>> {
    let metafile: Metafile = serde_json::from_slice(&fs::read(stage.metafile())?)?;
    let output = |(index, entry): (usize, &PathBuf)| {
        let read =
            |extension| fs::read_to_string(stage.root.join(format!("out/{index}.{extension}")));
        let inputs = metafile.reachable(&project.relative(entry))?;
        let inputs = inputs.into_iter().map(|name| file_of(project, name));
        Ok(Output {
            script: read("js")?,
            styles: read("css")?,
            inputs: inputs.filter_map(|file| stage.original(project, file?)).collect(),
        })
    };
    stage.entries.iter().enumerate().map(output).collect()
}

impl Metafile {
    /// Follows the imports, because an output's own list leaves out files that added no code.
    fn reachable(&self, entry: &str) -> Result<BTreeSet<&str>> {
        let (entry, _) = self
            .inputs
            .get_key_value(entry)
            .with_context(|| format!("it does not list `{entry}`"))?;
        let mut found = BTreeSet::new();
        let mut queue = vec![entry.as_str()];
        while let Some(name) = queue.pop() {
            if found.insert(name) {
                let imports = self.inputs.get(name).into_iter().flat_map(|it| &it.imports);
                let imports = imports.filter(|import| import.external.is_none());
                queue.extend(imports.map(|import| import.path.as_str()));
            }
        }
        Ok(found)
    }
}

/// The file behind an input's name, which may end in `?v=1`, `#id` or ` with { type: 'json' }`.
/// A `data:` URL or a glob has none.
fn file_of(project: &Project, name: &str) -> Option<PathBuf> {
    let name = name.strip_prefix(vite::SUFFIX_NAMESPACE).unwrap_or(name);
    let suffixes = ["?", "#", " with {"].into_iter();
    let ends = suffixes.filter_map(|suffix| name.rfind(suffix));
    std::iter::once(name.len())
        .chain(ends)
        .map(|end| resolve(&project.root, &name[..end]))
        .find(|path| path.is_file())
}
