//! Which files and which code `gen` takes for definitions.

use crate::generated::{generate, tool};
use crate::support::{Sandbox, snapshot};

/// The MCP names of the project's tools, in the order of their files.
#[track_caller]
fn tools(sandbox: &Sandbox) -> Vec<String> {
    generate(sandbox);
    let index = sandbox.read(".chapplin/types/tools.d.ts");
    let names = index.lines().filter_map(|line| line.split_once(": Omit<"));
    names.map(|(name, _)| name.trim().to_owned()).collect()
}

#[test]
fn comments_strings_and_test_code_are_no_definitions() {
    let real = format!(
        "// define_tool(\"comment\", run)\nconst TEXT: &str = r#\"define_tool(\"string\", run)\"#;\n{}\n#[cfg(test)]\nmod tests {{\n{}}}\n\n#[cfg(test)]\nmod more;\n",
        tool("real"),
        tool("in_tests"),
    );
    let sandbox = Sandbox::project(&[
        ("tools/real.rs", &real),
        ("tools/real/more.rs", &tool("in_a_test_file")),
        ("tools/commented.rs", &format!("/*\n{}*/\n", tool("commented"))),
        ("tools/only_in_tests.rs", &format!("#![cfg(test)]\n{}", tool("only_in_tests"))),
        (
            "tools/test_function.rs",
            &tool("test_function").replace("pub fn", "#[cfg(all(test, unix))]\npub fn"),
        ),
        (
            "tools/own_function.rs",
            "fn define_tool(_: &str) -> u8 { 1 }\npub fn tool() -> u8 { define_tool(\"own\") }\n",
        ),
        ("tools/tests.rs", "#[test] fn builds() { define_tool(\"in_a_test\", run); }"),
        ("tools/component.tsx", ""),
    ]);
    assert_eq!(tools(&sandbox), ["real"]);
}

#[test]
fn hidden_lock_and_backup_files_are_passed_over() {
    let sandbox = Sandbox::project(&[("tools/a.rs", &tool("a"))]);
    for name in [
        ".a.rs",
        ".#a.rs",
        "#a.rs#",
        "a.rs~",
        "a.rs.bak",
        "a.rs.orig",
        ".git/a.rs",
        "node_modules/x/a.rs",
    ] {
        sandbox.write(&format!("tools/{name}"), tool("a"));
    }
    assert_eq!(tools(&sandbox), ["a"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let sandbox = Sandbox::project(&[("tools/deep/a.rs", &tool("a")), ("shared/b.rs", &tool("b"))]);
    let links = [
        ("tools/deep/up", ".."),
        ("tools/root", ".."),
        ("tools/itself.rs", "itself.rs"),
        ("tools/dangling.rs", "nowhere.rs"),
        ("tools/shared", "../shared"),
        ("shared/back", "../tools"),
    ];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    assert_eq!(tools(&sandbox), ["a", "b"]);
}

#[test]
fn a_call_is_found_however_it_is_written() {
    let bodies = [
        ("a", "", r#"chapplin::define_tool("a", run).description("A")"#),
        (
            "b",
            "",
            r#"::chapplin::prelude::define_tool::<_, _, _, _>("b", self::run).description("B")"#,
        ),
        ("c", "use chapplin::define_tool as make;", r#"make("c", run).description("C")"#),
        (
            "d",
            "use chapplin as mcp;",
            r#"let tool = mcp::define_tool("d", run); let tool = tool.title("D"); tool.description(TEXT)"#,
        ),
        ("e", "use super::helper::*;", r#"describe(new_tool("e", run))"#),
        (
            "f",
            r#"fn base() -> Tool { define_tool("f", run) }"#,
            r#"return base().read_only().description("F");"#,
        ),
        ("g", "use super::helper::G;", r#"define_tool(G, run).description("G")"#),
        (
            "h",
            "",
            r#"const NAME: &str = "h"; async fn inner(_: (), _: Ctx) -> Result<()> {} define_tool(NAME, inner).description("H")"#,
        ),
        (
            "i",
            r#"struct I; impl I { const NAME: &str = "i"; async fn run(_: (), _: Ctx) -> Result<()> {} }"#,
            r#"define_tool(I::NAME, I::run).description("I")"#,
        ),
    ];
    let helper = r#"pub use chapplin::define_tool as new_tool;
        pub const G: &str = r"g";
        pub fn describe(tool: chapplin::Tool) -> chapplin::Tool { tool.description("E") }"#;
    let sandbox = Sandbox::project(&[("tools/helper.rs", helper)]);
    for (name, items, body) in bodies {
        let text = tool("x").replace(r#"define_tool("x", run).description("A tool")"#, body);
        sandbox.write(&format!("tools/{name}.rs"), text + items);
    }
    assert_eq!(tools(&sandbox), bodies.map(|(name, ..)| name));
}

#[test]
fn a_definition_may_be_re_exported() {
    let sandbox = Sandbox::project(&[
        ("src/main.rs", "mod search;\n"),
        ("src/search.rs", &tool("search")),
        ("tools/search.rs", "pub use crate::search::tool;\n"),
    ]);
    assert_eq!(tools(&sandbox), ["search"]);
}

#[test]
fn definitions_for_a_running_server_are_left_alone() {
    let more = r#"
        fn extra() -> Tool { define_tool("extra", run) }
        fn named(name: String) -> Tool { define_tool(name, run) }
        async fn unlock(_: (), cx: Ctx) -> Result<()> { add(cx, [extra(), define_tool("third", run)]) }
    "#;
    assert_eq!(tools(&Sandbox::project(&[("tools/a.rs", &(tool("a") + more))])), ["a"]);
}

#[test]
fn a_conditional_definition_is_registered_under_its_condition() {
    let sandbox = Sandbox::project(&[
        ("tools/admin.rs", &format!("#![cfg(feature = \"admin\")]\n{}", tool("admin"))),
        ("tools/debug.rs", &tool("debug").replace("pub fn", "#[cfg(debug_assertions)]\npub fn")),
        (
            "tools/local.rs",
            &(tool("local") + "#[cfg(debug_assertions)] pub fn app() -> App { define_app() }"),
        ),
        ("tools/local.tsx", ""),
        ("tools/os/mod.rs", "#[cfg(windows)]\npub mod registry;\n"),
        (
            "tools/os/registry.rs",
            &tool("registry").replace("\npub fn", "\n#[cfg(not(test))]\npub fn"),
        ),
    ]);
    generate(&sandbox);
    snapshot("register_conditions", sandbox.read(".chapplin/register.rs"));
}

#[test]
fn any_file_name_becomes_a_module() {
    let sandbox = Sandbox::project(&[]);
    let names = [
        "code-review",
        "type",
        "2fa",
        "天気",
        "self",
        "GetWeather",
        "a.b",
        "tools",
        "my shop/order",
        "gen/try",
        "v2",
        "v10",
    ];
    for (index, name) in names.iter().enumerate() {
        sandbox.write(&format!("tools/{name}.rs"), tool(&format!("t{index}")));
    }
    assert_eq!(tools(&sandbox).len(), names.len());
    snapshot("register_file_names", sandbox.read(".chapplin/register.rs"));
}

#[test]
fn the_folders_can_have_other_names() {
    let sandbox = Sandbox::project(&[
        ("chapplin.toml", "tools = './src\\mcp tools/'\n"),
        ("src/mcp tools/a.rs", &tool("a")),
        ("tools/b.rs", &tool("b")),
    ]);
    assert_eq!(tools(&sandbox), ["a"]);
    assert!(sandbox.path(".chapplin/types/src/mcp tools/a.rs.d.ts").is_file());
    assert!(
        sandbox
            .read(".chapplin/register.rs")
            .contains("#[path = \"../src/mcp tools\"]\npub mod tools {")
    );
}
