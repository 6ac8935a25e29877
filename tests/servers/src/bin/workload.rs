//! A server whose tools do whatever a test of limits, shutdown or observability needs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use chapplin::axum::routing::get;
use chapplin::prelude::*;
use chapplin::{ApiKeys, Identity, Server, ServerState, States};

struct Ready(AtomicBool);

#[derive(Deserialize, JsonSchema)]
struct Amount {
    amount: u64,
}

#[derive(Deserialize, JsonSchema)]
struct Note {
    #[expect(dead_code)]
    id: String,
}

async fn echo(input: Value, _: Ctx) -> Result<Value> {
    Ok(input)
}

async fn large(Amount { amount }: Amount, _: Ctx) -> Result<String> {
    Ok("x".repeat(amount as usize))
}

async fn hold(_: Value, cx: Ctx) -> Result<()> {
    cx.progress(0.0, None, "holding").await;
    std::future::pending().await
}

async fn ask(_: (), cx: Ctx) -> Result<bool> {
    cx.confirm("sure", "Go on?").await
}

async fn block_worker(_: (), _: Ctx) -> Result<()> {
    std::thread::sleep(Duration::from_secs(3600));
    Ok(())
}

async fn block_pool(_: (), _: Ctx) -> Result<()> {
    let block = || {
        eprintln!("blocking");
        std::thread::sleep(Duration::from_secs(3600));
    };
    Ok(tokio::task::spawn_blocking(block).await?)
}

async fn background(_: (), cx: Ctx) -> Result<()> {
    let inner = cx.clone();
    cx.spawn(async move {
        inner.progress(1.0, None, "too late").await;
        inner.cancelled().await;
        inner.progress(2.0, None, "far too late").await;
        tokio::time::sleep(Duration::from_millis(200)).await;
        eprintln!("background work ended");
    });
    Ok(())
}

async fn unready(_: (), cx: Ctx) -> Result<()> {
    cx.state::<Ready>()?.0.store(false, Ordering::Relaxed);
    Ok(())
}

async fn touch(input: Value, cx: Ctx) -> Result<()> {
    cx.server().resource_updated(input["uri"].as_str().ok_or("no URI")?);
    Ok(())
}

async fn fail(_: (), _: Ctx) -> Result<()> {
    let _span = chapplin::tracing::info_span!("query").entered();
    Err(Error::msg("it failed").code("broken"))
}

async fn chatter(Amount { amount }: Amount, _: Ctx) -> Result<()> {
    (0..amount).for_each(|line| chapplin::tracing::info!("{line:1000}"));
    Ok(())
}

async fn whoami(_: (), cx: Ctx) -> Result<String> {
    Ok(cx.caller_key())
}

async fn note(_: Note, _: Ctx) -> Result<Contents> {
    Ok(Contents::text("a note"))
}

async fn is_ready(states: States) -> Result<()> {
    match states.get::<Ready>()?.0.load(Ordering::Relaxed) {
        true => Ok(()),
        false => Err(Error::msg("the database is down")),
    }
}

#[tokio::main(worker_threads = 2)]
async fn main() -> anyhow::Result<()> {
    let ready = async |ready: ServerState<Ready>| ready.0.0.load(Ordering::Relaxed).to_string();
    let mut server = Server::new("workload", "1.0.0")
        .state(Ready(true.into()))
        .readiness(is_ready)
        .route("/ready", get(ready))
        .on_shutdown(async |_| {
            eprintln!("the shutdown hook ran");
            Ok(())
        })
        .tool(define_tool("echo", echo))
        .tool(define_tool("large", large))
        .tool(define_tool("hold", hold))
        .tool(define_tool("ask", ask))
        .tool(define_tool("ask_briefly", ask).timeout(Duration::from_millis(200)))
        .tool(define_tool("block_worker", block_worker))
        .tool(define_tool("block_pool", block_pool))
        .tool(define_tool("background", background))
        .tool(define_tool("unready", unready))
        .tool(define_tool("touch", touch))
        .tool(define_tool("fail", fail))
        .tool(define_tool("chatter", chatter))
        .tool(define_tool("whoami", whoami))
        .tool(define_tool("admin", whoami).scopes(["admin"]))
        .resource(define_resource("note", "note://{+id}", note))
        .resource(define_resource("secret", "secret://{id}", note).scopes(["admin"]));
    if let Ok(keys) = ApiKeys::from_env("KEYS") {
        server = server.authenticate(keys);
    }
    if let Ok(user) = std::env::var("STDIO_USER") {
        server = server.stdio_identity(Identity::new(user));
    }
    Ok(server.run().await?)
}
