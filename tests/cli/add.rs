//! `chapplin add`. That its files compile is tested in `tests/e2e/types`.

use crate::generated::tool;
use crate::support::{Sandbox, snapshot};

fn everything(sandbox: &Sandbox) -> String {
    sandbox.show(sandbox.list("."))
}

#[test]
fn adds_each_kind_and_generates() {
    let sandbox = Sandbox::project(&[("package.json", r#"{ "dependencies": { "preact": "*" } }"#)]);
    let commands: [&[&str]; 3] = [
        &["add", "tool", "shop/find-order", "--ui"],
        &["add", "resource", "resources/readme.rs"],
        &["add", "prompt", "type"],
    ];
    let printed = commands
        .map(|args| sandbox.run(args).succeeded().stderr.lines().last().unwrap().to_owned());
    let files = ["tools/shop/find-order.rs", "resources/readme.rs", "prompts/type.rs"];
    snapshot("add_each_kind", format!("{}\n{}", printed.join("\n"), sandbox.show(files)));
    assert!(sandbox.read("tools/shop/find-order.tsx").contains("from \"./find-order.rs\";"));
    sandbox.run(&["gen", "--check", "--deny-warnings"]).succeeded();
}

#[test]
fn finds_a_name_that_is_free_and_allowed() {
    let sandbox = Sandbox::project(&[("tools/old.rs", &tool("search"))]);
    for (path, name) in [("search", "search_2"), ("天気", "tool"), ("my shop/2fa", "my_shop_2fa")]
    {
        let stderr = sandbox.run(&["add", "tool", path]).succeeded().stderr;
        assert!(stderr.contains(&format!("the tool `{name}`")), "{stderr}");
    }
}

#[test]
fn declares_the_module_in_a_folder_that_has_its_own() {
    let sandbox =
        Sandbox::project(&[("tools/shop/mod.rs", "//! The shop.\r\n\r\npub struct Order;\r\n")]);
    sandbox.run(&["add", "tool", "shop/find-order"]).succeeded();
    assert_eq!(
        sandbox.read("tools/shop/mod.rs"),
        "//! The shop.\r\n\r\n#[path = \"find-order.rs\"]\r\npub mod find_order;\r\n\r\npub struct Order;\r\n"
    );
}

#[test]
fn changes_nothing_when_it_fails() {
    let sandbox = Sandbox::project(&[("tools/a_b.rs", &tool("a")), ("tools/card.tsx", "mine")]);
    let before = everything(&sandbox);
    let commands: [&[&str]; 8] = [
        &["add", "tool", "a_b"],
        &["add", "tool", "card", "--ui"],
        &["add", "tool", "a-b"],
        &["add", "tool", "a_b.rs/inner"],
        &["add", "tool", "../outside"],
        &["add", "tool", ".hidden"],
        &["add", "tool", ""],
        &["add", "prompt", "new", "--ui"],
    ];
    let outcomes = commands.map(|args| {
        let outcome = sandbox.run(args);
        assert_eq!(everything(&sandbox), before, "{args:?}");
        let first_line =
            outcome.stderr.lines().next().unwrap().split(": File exists").next().unwrap();
        format!("{args:?} exits with {}\n{first_line}\n", outcome.code)
    });
    snapshot("add_refusals", outcomes.join("\n"));
}

#[test]
fn undoes_its_work_in_a_project_that_has_errors() {
    let sandbox =
        Sandbox::project(&[("tools/shop.rs", "pub struct Order;\n"), ("tools/broken.rs", "fn")]);
    let before = everything(&sandbox);
    assert_eq!(sandbox.run(&["add", "tool", "shop/deep/find"]).code, 1);
    assert_eq!(everything(&sandbox), before);
    assert!(!sandbox.path("tools/shop").exists());
}

#[test]
fn a_project_without_views_gets_none() {
    let sandbox = Sandbox::project(&[("chapplin.toml", "ui = \"none\"\n")]);
    snapshot("add_without_views", sandbox.run(&["add", "tool", "a", "--ui"]));
}
