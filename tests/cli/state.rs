//! The state that `gen` says a handler needs, which a server that lacks it warns of at start.

use crate::support::Sandbox;

const ITEMS: &str = r#"
use std::sync::{Arc, Mutex};
use chapplin::prelude::*;
use self::Db as Renamed;
struct Db;
struct Other;
type Notes = Mutex<Vec<String>>;
type Same<Db> = Db;
type Circle = Circle;
#[cfg(feature = "fake")] type Mail = Db;
#[cfg(not(feature = "fake"))] type Mail = Other;
fn db(_: u8, context: &Ctx) -> Result<&Db> { context.state::<Db>() }
fn any<Db>(cx: &Ctx) -> Result<&Db> { cx.state::<Db>() }
async fn again(cx: Ctx) -> Result<()> { cx.state::<Other>()?; again(cx).await }
pub fn tool() -> Tool { define_tool("a", run).description("A") }
"#;

fn needs(register: &str) -> Vec<&str> {
    let calls = register.lines().filter_map(|line| line.split_once("needs_state(\""));
    calls.filter_map(|(_, rest)| rest.split('"').next()).collect()
}

#[test]
fn only_state_that_every_successful_call_needs_is_named() {
    let cases: &[(&str, &[&str])] = &[
        ("cx.state::<Db>()?.get(cx.state::<Other>()?);", &["Db", "Other"]),
        ("let db: &Db = cx.state()?;", &["Db"]),
        ("cx.state::<Renamed>().unwrap();", &["Db"]),
        ("{ cx.state::<Notes>()?.lock(); }", &["Mutex<Vec<String>>"]),
        ("cx.state::<Arc<Db>>()?;", &["Arc<Db>"]),
        ("cx.state::<sqlx::PgPool>()?;", &["Pool"]),
        ("format!(\"{}\", cx.state::<Db>()?);", &["Db"]),
        ("db(1, &cx)?; again(cx.clone()).await?;", &["Db", "Other"]),
        ("if bad { return Err(error); } cx.state::<Db>()?;", &["Db"]),
        ("if cx.state::<Db>()?.caches { cx.state::<Other>()?; }", &["Db"]),
        ("if let Ok(db) = cx.state::<Db>() { db.get(); }", &[]),
        ("cx.state::<Db>().ok(); let _ = db(1, &cx);", &[]),
        ("if off { return Ok(()); } cx.state::<Db>()?;", &[]),
        ("let _ = on && cx.state::<Db>()?.on;", &[]),
        ("let _ = async { cx.state::<Db>()?; Ok(()) };", &[]),
        ("#[cfg(feature = \"db\")] let db = cx.state::<Db>()?;", &[]),
        ("let cx = machine(); cx.state::<Db>()?; other.state::<Db>()?;", &[]),
        ("cx.state::<Mail>()?; cx.state::<Same<Other>>()?; cx.state::<Circle>()?;", &[]),
        ("any::<Other>(&cx)?; cx.state::<redis::Alias>()?; cx.state::<Unknown>()?;", &[]),
    ];
    let sandbox = Sandbox::project(&[]);
    for (body, expected) in cases {
        let handler = format!("async fn run(_: (), cx: Ctx) -> Result<()> {{ {body} Ok(()) }}");
        sandbox.write("tools/a.rs", ITEMS.to_owned() + &handler);
        sandbox.run(&["gen"]).succeeded();
        assert_eq!(needs(&sandbox.read(".chapplin/register.rs")), *expected, "{body}");
    }
}

#[test]
fn a_need_holds_only_in_the_builds_and_the_crate_that_have_its_definition() {
    let sandbox = Sandbox::empty();
    sandbox.run(&["new", ".", "--name", "demo", "--ui", "none", "--no-git"]).succeeded();
    sandbox.run(&["add", "crate", "billing"]).succeeded();
    let tool = |name: &str, attribute: &str| {
        format!(
            "use chapplin::prelude::*;\nstruct Db;\n{attribute}\npub fn tool() -> Tool {{\n\
             define_tool({name:?}, run)\n}}\n\
             async fn run(_: (), cx: Ctx) -> Result<()> {{ cx.state::<Db>()?; Ok(()) }}\n"
        )
    };
    sandbox.write("tools/a.rs", tool("a", "#[cfg(unix)]"));
    sandbox.write("crates/billing/tools/b.rs", tool("b", ""));
    sandbox.write("crates/billing/tools/c.rs", tool("c", ""));
    sandbox.run(&["gen"]).succeeded();
    let own = "    #[cfg(unix)]\n    { server = server.needs_state(\"Db\", \"tools/a.rs\"); }\n";
    assert!(sandbox.read(".chapplin/register.rs").contains(own));
    let library = sandbox.read("crates/billing/.chapplin/register.rs");
    assert_eq!(needs(&library), ["Db"]);
    assert!(library.contains(r#"concat!("tools/b.rs of ", env!("CARGO_PKG_NAME"))"#));
}
