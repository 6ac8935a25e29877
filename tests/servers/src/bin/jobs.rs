//! Long tools that keep a journal in the folder `JOURNAL`, and whatever else must cross replicas.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use chapplin::pipeline::{Call, Next, Outcome, RateLimit};
use chapplin::prelude::*;
use chapplin::{Credentials, Identity, Refusal, Server};

#[derive(Deserialize, JsonSchema)]
struct Job {
    label: String,
    #[serde(default)]
    millis: u64,
    /// Goes on only once the journal's folder has a file of this name.
    gate: Option<String>,
    /// Asks for a name: before the gate, or after it.
    ask: Option<When>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum When {
    Before,
    After,
}

#[derive(Deserialize, JsonSchema)]
struct Form {
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Done {
    label: String,
    name: Option<String>,
    caller: Option<String>,
    rerun: bool,
}

struct Rerun(bool);

fn journal(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("JOURNAL").unwrap()).join(name)
}

/// Writes a line in the job's file. The file stays locked while the job runs, however it ends.
struct Entry(File);

impl Entry {
    fn start(label: &str, cx: &Ctx) -> Result<Self> {
        let mut file = File::options().append(true).create(true).open(journal(label))?;
        let event = if file.try_lock().is_ok() { "start" } else { "overlap" };
        let line = format!("{event} {} {}\n", std::process::id(), cx.idempotency_key());
        file.write_all(line.as_bytes())?;
        Ok(Self(file))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let _ = self.0.write_all(b"stop\n");
    }
}

async fn ask_name(cx: &Ctx) -> Result<Option<String>> {
    Ok(cx.elicit::<Form>("name", "Your name?").await?.accepted().map(|form| form.name))
}

async fn work(job: Job, cx: Ctx) -> Result<Done> {
    let _entry = Entry::start(&job.label, &cx)?;
    let mut name = None;
    if job.ask == Some(When::Before) {
        name = ask_name(&cx).await?;
    }
    cx.progress(1.0, 2.0, "half way").await;
    tokio::time::sleep(Duration::from_millis(job.millis)).await;
    while job.gate.as_ref().is_some_and(|gate| !journal(gate).exists()) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    if job.ask == Some(When::After) {
        name = ask_name(&cx).await?;
    }
    let caller = cx
        .identity()
        .map(|it| format!("{} {:?} {:?}", it.subject(), it.scopes(), it.claim("team")));
    Ok(Done { label: job.label, name, caller, rerun: cx.provided::<Rerun>()?.0 })
}

async fn crash(job: Job, cx: Ctx) -> Result<()> {
    let _entry = Entry::start(&job.label, &cx)?;
    while job.gate.as_ref().is_some_and(|gate| !journal(gate).exists()) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    std::process::exit(70)
}

async fn touch((): (), cx: Ctx) -> Result<u32> {
    cx.server().resource_updated("jobs://board");
    cx.server().resources_changed();
    cx.log(LogLevel::Debug, "touched").await;
    Ok(std::process::id())
}

async fn mark_reruns(mut call: Call, next: Next) -> Result<Outcome> {
    call.provide(Rerun(call.is_rerun()));
    next.run(call).await
}

/// The token is `NAME-secret`.
async fn verify(credentials: Credentials) -> Result<Identity, Refusal> {
    let name = credentials.bearer().and_then(|token| token.strip_suffix("-secret"));
    let name = name.ok_or_else(|| Refusal::unauthorized("no token"))?;
    Ok(Identity::new(name).with_scopes(["jobs"]).with_claim("team", "blue"))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let board = async |(): (), _| Ok::<_, Error>(Contents::text("The board"));
    let mut server = Server::new("jobs", "1.0.0")
        .around(mark_reruns)
        .tool(define_tool("once", work).long_running())
        .tool(define_tool("again", work).long_running().idempotent())
        .tool(define_tool("crash", crash).long_running().idempotent())
        .tool(define_tool("ordinary", work))
        .tool(define_tool("limited", work).around(RateLimit::per_hour(4)))
        .tool(define_tool("touch", touch))
        .resource(define_resource("board", "jobs://board", board));
    if std::env::var_os("AUTHENTICATE").is_some() {
        server = server.authenticate(verify);
    }
    Ok(server.run().await?)
}
