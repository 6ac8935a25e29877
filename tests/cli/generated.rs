//! The files that `gen` writes from a project's definitions.

use crate::support::{Sandbox, snapshot};

/// The smallest tool of this name.
pub fn tool(name: &str) -> String {
    format!(
        "use chapplin::prelude::*;

pub fn tool() -> Tool {{
    define_tool({name:?}, run).description(\"A tool\")
}}

async fn run(_: (), _: Ctx) -> Result<()> {{
    Ok(())
}}
"
    )
}

/// Runs `gen`, which must have nothing to warn of.
#[track_caller]
pub fn generate(sandbox: &Sandbox) {
    sandbox.run(&["gen", "--no-bundle", "--deny-warnings"]).succeeded();
}

/// `register.rs` and every `.d.ts` that comes from the definitions.
pub fn generated(sandbox: &Sandbox) -> String {
    generate(sandbox);
    sandbox.show(
        [".chapplin/register.rs".to_owned()].into_iter().chain(sandbox.list(".chapplin/types")),
    )
}

const CHART: &str = r#"use std::collections::HashMap;

use chapplin::prelude::*;

/// What to draw.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Input {
    /// The points to draw.
    ///
    /// Their order is kept.
    data: Vec<Point>,
    #[serde(default)]
    chart_kind: Kind,
    colours: Option<HashMap<String, String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    /// One bar for each point.
    #[default]
    Bar,
    Line,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Point {
    label: String,
    value: f64,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(rename = "chart-id")]
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Serialize)]
struct Meta {
    points: Vec<Point>,
}

pub fn tool() -> Tool {
    define_tool("show_chart", run).title("Chart").description("Draw data as a chart")
}

pub fn app() -> App {
    define_app().prefers_border(true)
}

async fn run(input: Input, _: Ctx) -> Result<Reply<Output, Meta>> {
    todo!()
}
"#;

const SETTINGS: &str = r#"use chapplin::prelude::*;

pub fn resource() -> Resource {
    define_resource("app-config", "config://app/settings", read).description("The settings")
}

async fn read(_: (), _: Ctx) -> Result<Contents> {
    todo!()
}
"#;

const POST: &str = r#"use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Variables {
    user: String,
    id: u32,
    draft: Option<bool>,
}

pub fn resource() -> Resource {
    define_resource("post", "users://{user}/posts/{id}{?draft}", read).description("One post")
}

async fn read(_: Variables, _: Ctx) -> Result<Contents> {
    todo!()
}
"#;

const REVIEW: &str = r#"use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The code to review.
    code: String,
    language: Option<Language>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Language {
    Rust,
    TypeScript,
}

pub fn prompt() -> Prompt {
    define_prompt("code-review", review).description("Review a piece of code")
}

async fn review(_: Args, _: Ctx) -> Result<Vec<PromptMessage>> {
    todo!()
}
"#;

const FILES: [(&str, &str); 5] = [
    ("tools/chart.rs", CHART),
    ("tools/chart.tsx", ""),
    ("resources/settings.rs", SETTINGS),
    ("resources/post.rs", POST),
    ("prompts/code-review.rs", REVIEW),
];

#[test]
fn a_project_with_every_kind() {
    let sandbox = Sandbox::project(&FILES);
    sandbox.write("tools/nested/deep.rs", tool("deep"));
    sandbox.write("tools/nested/deep.tsx", "");
    snapshot("generated_every_kind", generated(&sandbox));
}

#[test]
fn a_project_without_folders() {
    snapshot("generated_no_folders", generated(&Sandbox::project(&[])));
}

#[test]
fn line_ends_and_byte_order_marks_change_nothing() {
    let windows = Sandbox::project(&[]);
    for (path, text) in FILES {
        windows.write(path, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!(generated(&windows), generated(&Sandbox::project(&FILES)));
}

#[test]
fn other_files_leave_a_definitions_types_as_they_are() {
    let sandbox = Sandbox::project(&FILES);
    generate(&sandbox);
    let before = sandbox.read(".chapplin/types/tools/chart.rs.d.ts");
    let other = CHART.replace("show_chart", "another").replace("value: f64", "value: Option<f64>");
    sandbox.write("tools/another.rs", other);
    sandbox.write("tools/another.tsx", "");
    generate(&sandbox);
    assert_eq!(sandbox.read(".chapplin/types/tools/chart.rs.d.ts"), before);
}

#[test]
fn the_types_of_a_deleted_definition_go() {
    let sandbox = Sandbox::project(&[("tools/nested/deep.rs", &tool("deep"))]);
    generate(&sandbox);
    std::fs::remove_dir_all(sandbox.path("tools")).unwrap();
    assert_eq!(generated(&sandbox), generated(&Sandbox::project(&[])));
}
