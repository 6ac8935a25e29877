//! esbuild under Node: for the plugins that Solid and Tailwind need, and for quick builds in `dev`.
//!
//! Loading those compilers takes ten times as long as a build, and most of a build is parsing packages
//! that have not changed. So the process is kept for the next one. It ends when its stdin closes, which
//! it does with this process.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::paths::stat;
use super::settings::Settings;
use super::stage::Stage;
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// By file name. The first is the one to run.
pub const SCRIPTS: [(&str, &str); 10] = [
    ("worker.mjs", include_str!("worker.mjs")),
    ("develop.mjs", include_str!("develop.mjs")),
    ("hot.mjs", include_str!("hot.mjs")),
    ("refresh.mjs", include_str!("refresh.mjs")),
    ("stack.mjs", include_str!("stack.mjs")),
    ("incremental.mjs", include_str!("incremental.mjs")),
    ("project.mjs", include_str!("project.mjs")),
    ("solid.mjs", include_str!("solid.mjs")),
    ("suffixes.mjs", include_str!("suffixes.mjs")),
    ("tailwind.mjs", include_str!("tailwind.mjs")),
];

/// Marks the line with the worker's answer, since a plugin may print to stdout too.
const ANSWER: &str = "chapplin-answer ";

pub struct Worker {
    /// The state of the project's packages when it started.
    packages: String,
    child: Child,
    jobs: ChildStdin,
    answers: BufReader<ChildStdout>,
    stderr: File,
}

#[derive(Default, Deserialize)]
pub struct Answer {
    pub succeeded: bool,
    pub log: String,
    /// What a job that writes no files gives back.
    #[serde(default)]
    pub output: Value,
    /// False if it has loaded code of the project's own, which Node would never load again.
    reusable: bool,
}

/// Leaves the same files in the stage as the native binary. Returns whether it did, and the log.
pub fn build(
    idle: &mut Option<Worker>,
    project: &Project,
    settings: &Settings,
    stage: &Stage,
    options: &Value,
) -> Result<(bool, String)> {
    let job = json!({
        "kind": "bundle",
        "options": options,
        "entries": stage.entries,
        "metafile": stage.metafile(),
        "solid": settings.is_solid(),
        "tailwind": settings.tailwind,
    });
    let answer = run(idle, project, settings, stage, &job)?;
    Ok((answer.succeeded, answer.log))
}

/// Gives the worker a job, as `worker.mjs` describes it, and starts one if need be.
pub fn run(
    idle: &mut Option<Worker>,
    project: &Project,
    settings: &Settings,
    stage: &Stage,
    job: &Value,
) -> Result<Answer> {
    let packages = packages(project, settings);
    let kept = idle.take().filter(|worker| worker.packages == packages);
    // A kept worker may have exited since its last job: a new one then takes this job.
    let answered = kept.and_then(|mut worker| Some((worker.ask(job).ok()?, worker)));
    let (answer, worker) = match answered {
        Some(answered) => answered,
        None => {
            let mut worker = Worker::start(&project.root, settings, stage, packages)?;
            match worker.ask(job) {
                Ok(answer) => (answer, worker),
                Err(_) => return Ok(Answer { log: worker.read_stderr()?, ..Answer::default() }),
            }
        }
    };
    *idle = answer.reusable.then_some(worker);
    Ok(answer)
}

/// Starts a worker ahead of its first job. If that fails, so will the job, which then says why.
pub fn warm(idle: &mut Option<Worker>, project: &Project, settings: &Settings, stage: &Stage) {
    if idle.is_none() {
        *idle = Worker::start(&project.root, settings, stage, packages(project, settings)).ok();
    }
}

/// Whether the project has the npm package, as opposed to only a binary.
pub fn has_esbuild(project: &Project) -> bool {
    let mut folders = project.root.ancestors();
    folders.any(|folder| folder.join("node_modules/esbuild").is_dir())
}

/// Changes when packages are installed.
pub fn packages(project: &Project, settings: &Settings) -> String {
    let modules = project.root.join("node_modules");
    let files = settings.files.iter().chain([&modules]);
    files.map(|it| format!("{it:?} {}\n", stat(it))).collect()
}

impl Worker {
    fn start(root: &Path, settings: &Settings, stage: &Stage, packages: String) -> Result<Self> {
        let Ok(node) = which::which("node") else {
            let user = match (settings.is_solid(), settings.tailwind) {
                (true, _) => "Solid's compiler",
                (_, true) => "Tailwind's compiler",
                _ => "an import with a suffix such as `?raw`",
            };
            bail!(
                Diagnostic::error(format!("{user} needs Node, which is not on the `PATH`")).help(
                    "install Node 20 or newer; `chapplin gen --no-bundle` leaves the views out"
                )
            );
        };
        for (name, text) in SCRIPTS {
            stage.write(name, text)?;
        }
        let mut command = Command::new(&node);
        let mut plug_and_play = root.ancestors().map(|folder| folder.join(".pnp.cjs"));
        if let Some(hooks) = plug_and_play.find(|file| file.is_file()) {
            command.arg("--require").arg(hooks);
        }
        // A file, because nobody would empty a pipe between jobs.
        let stderr = tempfile::tempfile()?;
        let mut child = command
            .arg(stage.root.join(SCRIPTS[0].0))
            .current_dir(root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot run `{}`", node.display()))?;
        Ok(Self {
            packages,
            jobs: child.stdin.take().context("Node has no stdin")?,
            answers: BufReader::new(child.stdout.take().context("Node has no stdout")?),
            child,
            stderr,
        })
    }

    fn ask(&mut self, job: &Value) -> io::Result<Answer> {
        self.jobs.write_all(format!("{job}\n").as_bytes())?;
        for line in self.answers.by_ref().split(b'\n') {
            if let Some(answer) = line?.strip_prefix(ANSWER.as_bytes()) {
                return Ok(serde_json::from_slice(answer)?);
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    fn read_stderr(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.stderr.rewind()?;
        self.stderr.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
