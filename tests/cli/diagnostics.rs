//! What `gen` says of a definition that it cannot take, or cannot give types.

use crate::generated::tool;
use crate::support::{Sandbox, snapshot};

/// `gen` must refuse the project with these files, and write nothing.
#[track_caller]
pub fn refuses(name: &str, files: &[(&str, &str)]) {
    let sandbox = Sandbox::project(files);
    let outcome = sandbox.run(&["gen", "--no-bundle"]);
    assert_eq!(outcome.code, 1, "{outcome}");
    assert!(!sandbox.path(".chapplin").exists());
    snapshot(&format!("error_{name}"), outcome.stderr);
}

/// `gen` must take the project with warnings, and refuse it under `--deny-warnings`.
#[track_caller]
fn warns(name: &str, files: &[(&str, &str)]) {
    let sandbox = Sandbox::project(files);
    assert_eq!(sandbox.run(&["gen", "--no-bundle", "--deny-warnings"]).code, 1);
    assert!(!sandbox.path(".chapplin").exists());
    let stderr = sandbox.run(&["gen", "--no-bundle"]).succeeded().stderr;
    let (warnings, _) = stderr.split_once("   Generated").unwrap();
    snapshot(
        &format!("warning_{name}"),
        warnings.to_owned() + &sandbox.show(sandbox.list(".chapplin/types/tools")),
    );
}

fn resource(name: &str, uri: &str) -> String {
    let call = format!("define_resource({name:?}, {uri:?}, run)");
    let text = tool("x").replace("define_tool(\"x\", run)", &call);
    text.replace("fn tool() -> Tool", "fn resource() -> Resource")
}

#[test]
fn syntax_errors() {
    refuses(
        "syntax",
        &[
            ("tools/comma.rs", "struct Input {\n    a: u8\n    b: u8,\n}\n"),
            ("tools/cut.rs", "pub fn tool() -> Tool\n"),
            ("tools/open.rs", "pub fn tool() -> Tool {\n    define_tool(\"a\", run\n}\n"),
            (
                "tools/shebang.rs",
                "\u{feff}#!/usr/bin/env cargo\r\n// 天気\r\nfn 天気() { let = 1; }\r\n",
            ),
        ],
    );
}

#[test]
fn a_file_that_is_not_utf8() {
    let sandbox = Sandbox::project(&[]);
    sandbox.write("tools/latin.rs", b"// caf\xe9\n");
    snapshot("error_encoding", sandbox.run(&["gen", "--no-bundle"]));
}

#[test]
fn two_definitions_in_a_file() {
    let beside = tool("a") + "\npub fn other() -> Tool {\n    define_tool(\"b\", run)\n}\n";
    let within = tool("c").replace(
        "    define_tool",
        "    if old() {\n        return define_tool(\"d\", run);\n    }\n    define_tool",
    );
    refuses("two_definitions", &[("tools/beside.rs", &beside), ("tools/within.rs", &within)]);
}

#[test]
fn a_name_or_a_uri_twice() {
    refuses(
        "duplicates",
        &[
            ("tools/forecast.rs", &tool("get_weather")),
            ("tools/weather.rs", &tool("get_weather")),
            ("resources/a.rs", &resource("a", "app://settings")),
            ("resources/b.rs", &resource("get_weather", "app://settings")),
        ],
    );
}

#[test]
fn a_bad_tool_name() {
    refuses(
        "tool_name",
        &[
            ("tools/empty.rs", &tool("")),
            ("tools/fine.rs", &tool(&"Az9_.-xx".repeat(16))),
            ("tools/long.rs", &tool(&"x".repeat(129))),
            ("tools/space.rs", &tool("get weather")),
        ],
    );
}

#[test]
fn a_name_that_is_no_literal() {
    let variable =
        tool("x").replace("    define_tool(\"x\"", "    let name = \"x\";\n    define_tool(name");
    refuses(
        "name_not_literal",
        &[
            (
                "tools/circle.rs",
                &(tool("x").replace("\"x\"", "A") + "const A: &str = B;\nconst B: &str = A;\n"),
            ),
            ("tools/format.rs", &tool("x").replace("\"x\"", "format!(\"get_{}\", 1)")),
            ("tools/variable.rs", &variable),
            ("resources/uri.rs", &resource("a", "x").replace("\"x\"", "uri()")),
        ],
    );
}

#[test]
fn a_definition_in_the_wrong_folder() {
    refuses(
        "wrong_folder",
        &[
            ("prompts/tool.rs", &tool("a")),
            (
                "resources/view.rs",
                &(resource("b", "app://b") + "\npub fn app() -> App {\n    define_app()\n}\n"),
            ),
            ("tools/prompt.rs", &tool("c").replace("define_tool", "define_prompt")),
        ],
    );
}

#[test]
fn a_definition_that_is_not_exposed() {
    refuses(
        "not_exposed",
        &[
            ("tools/inner.rs", &format!("mod inner {{\n{}}}\n", tool("a"))),
            ("tools/misnamed.rs", &tool("b").replace("fn tool", "fn get_tool")),
            ("tools/private.rs", &tool("c").replace("pub fn", "fn")),
            ("tools/private_app.rs", &(tool("d") + "\nfn app() -> App {\n    define_app()\n}\n")),
            ("tools/private_app.tsx", ""),
        ],
    );
}

#[test]
fn a_function_that_cannot_be_registered() {
    refuses(
        "exposing_function",
        &[
            ("tools/async.rs", &tool("a").replace("pub fn", "pub async fn")),
            ("tools/macro.rs", "pub fn tool() -> Tool {\n    make_tool!(\"b\")\n}\n"),
            ("tools/one_argument.rs", &tool("c").replace(", run)", ")")),
            ("tools/parameter.rs", &tool("d").replace("fn tool()", "fn tool(key: &str)")),
        ],
    );
}

#[test]
fn a_handler_that_is_no_function() {
    let bound = tool("b").replace(
        "    define_tool",
        "    let run = |_: (), _: Ctx| async { Ok(()) };\n    define_tool",
    );
    refuses(
        "handler",
        &[
            ("tools/closure.rs", &tool("a").replace(", run)", ", |_: (), _| async { Ok(()) })")),
            ("tools/no_context.rs", &tool("c").replace(", _: Ctx", "")),
            ("tools/variable.rs", &bound),
        ],
    );
}

#[test]
fn an_app_without_a_view() {
    refuses(
        "app_without_view",
        &[("tools/chart.rs", &(tool("a") + "\npub fn app() -> App {\n    define_app()\n}\n"))],
    );
}

#[test]
fn an_input_or_a_meta_that_is_no_object() {
    let colours = tool("a").replace("_: ()", "_: Colour")
        + "\n#[derive(Deserialize)]\nenum Colour { Red, Green }\n";
    refuses(
        "not_an_object",
        &[
            ("tools/colour.rs", &colours),
            ("tools/list.rs", &tool("b").replace("_: ()", "_: Vec<String>")),
            ("tools/meta.rs", &tool("c").replace("Result<()>", "Result<Reply<(), Vec<u8>>>")),
        ],
    );
}

#[test]
fn two_files_for_one_module() {
    refuses(
        "same_module",
        &[
            ("tools/code-review.rs", &tool("a")),
            ("tools/code_review.rs", &tool("b")),
            ("tools/shared.rs", ""),
            ("tools/shared/mod.rs", ""),
        ],
    );
}

#[test]
fn a_definition_that_its_folder_forgets() {
    refuses(
        "undeclared",
        &[
            ("tools/billing/mod.rs", "mod hidden;\nmod missing;\n"),
            ("tools/billing/hidden.rs", &tool("a")),
            ("tools/billing/refund.rs", &tool("b")),
            ("tools/my-shop.rs", ""),
            ("tools/my-shop/order.rs", &tool("c")),
        ],
    );
}

#[test]
fn a_missing_description() {
    warns("description", &[("tools/a.rs", &tool("a").replace(".description(\"A tool\")", ""))]);
}

#[test]
fn types_that_the_source_does_not_tell() {
    let types = r#"
make_id!(UserId);

struct Money(u64);
impl Serialize for Money {}

#[rewrite]
#[derive(Serialize)]
struct Rewritten {}

#[derive(Serialize)]
#[serde(rename_all = "Title Case")]
struct Wrong {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Camel { 天気: u8 }

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Renamed { #[serde(rename = "天気")] 天気: u8 }

#[derive(Serialize)]
struct Output {
    names: (Camel, Renamed),
    user: UserId,
    price: Money,
    id: ulid::Ulid,
    #[serde(rename = "cost", serialize_with = "as_text")]
    cents: u32,
    item: <Vec<u8> as IntoIterator>::Item,
    rewritten: Rewritten,
    wrong: Wrong,
    // Neither of these is ever serialized.
    hashed: std::collections::HashSet<u8, ahash::RandomState>,
    #[serde(skip)]
    connection: rusqlite::Connection,
}
"#;
    warns(
        "unknown_types",
        &[
            ("tools/a.rs", &(tool("a").replace("Result<()>", "Result<Output>") + types)),
            ("tools/b.rs", &tool("b").replace(", run)", ", other::run)")),
        ],
    );
}
