//! `chapplin init`, and what `gen` says of a crate that is not wired up.

use crate::support::{Sandbox, snapshot};

const PACKAGE: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const MAIN: (&str, &str) = ("src/main.rs", "fn main() {}\n");

fn existing(manifest: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("Cargo.toml", manifest);
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox
}

fn everything(sandbox: &Sandbox) -> String {
    sandbox.show(sandbox.list("."))
}

#[test]
fn a_binary_gets_its_dependencies_and_the_lines_for_main() {
    let dependencies = "\n[dependencies]\n# Why this one.\nserde = \"1.0.100\" # stays\n\
                        tokio = { version = \"1\", features = [\"full\"] }\n\n[dev-dependencies]\n";
    let sandbox = existing(&format!("{PACKAGE}{dependencies}"), &[MAIN]);
    let outcome = sandbox.run(&["init"]).succeeded();
    // The first line counts the generated files.
    let (_, status) = outcome.stderr.split_once('\n').unwrap();
    snapshot("init_binary", format!("{}{status}{}", outcome.stdout, sandbox.show(["Cargo.toml"])));
    assert_eq!(sandbox.read(MAIN.0), MAIN.1);
    assert!(sandbox.path(".chapplin/runtime/src/lib.rs").is_file());

    let before = everything(&sandbox);
    assert_eq!(sandbox.run(&["init"]).succeeded().stdout, outcome.stdout);
    assert!(everything(&sandbox) == before);

    assert_eq!(sandbox.run(&["gen", "--deny-warnings"]).code, 1);
    let code = outcome.stdout.lines().filter_map(|line| line.strip_prefix("    "));
    sandbox.write(MAIN.0, code.collect::<Vec<_>>().join("\n"));
    sandbox.run(&["gen", "--check", "--deny-warnings"]).succeeded();
}

#[test]
fn a_library_gets_a_main() {
    let sandbox = existing(PACKAGE, &[("src/lib.rs", "")]);
    assert_eq!(sandbox.run(&["init", "--ui", "solid", "--no-install"]).succeeded().stdout, "");
    assert!(sandbox.read("package.json").contains("solid-js"));
    sandbox.run(&["add", "tool", "search", "--ui"]).succeeded();
    sandbox.run(&["gen", "--check", "--deny-warnings"]).succeeded();

    std::fs::remove_file(sandbox.path("build.rs")).unwrap();
    let outcome = sandbox.run(&["gen", "--no-bundle"]).succeeded();
    assert!(outcome.stderr.contains("a release build lacks the views"), "{outcome}");
}

#[test]
fn no_other_file_is_changed_and_the_rest_is_named() {
    let files = [
        MAIN,
        ("build/main.rs", "fn main() {}\n"),
        (".gitignore", "target/\r\n"),
        ("package.json", "\u{feff}{ \"dependencies\": { \"preact\": \"11\" } }"),
        ("tsconfig.json", "{}"),
        ("tools/xtask/src/main.rs", "not even Rust"),
    ];
    let manifest = format!(
        "{PACKAGE}build = \"build/main.rs\"\nrust-version = \"1.70\"\n\n[dependencies]\n\
         rmcp = \"0.8\"\nschemars = \"0.8\"\nanyhow = {{ version = \"1\", optional = true }}\n"
    );
    let sandbox = existing(&manifest.replace('\n', "\r\n"), &files);
    let stdout = sandbox.run(&["init", "--ui", "preact"]).succeeded().stdout;
    for (path, text) in files {
        assert_eq!(sandbox.read(path), text);
    }
    assert!(!sandbox.read("Cargo.toml").replace("\r\n", "").contains('\n'));
    let named = [
        "mcp/tools/",
        "`anyhow` is optional",
        "move `rmcp` to",
        "move `schemars` to 1.",
        "raise `rust-version`",
        "include!(\"../.chapplin/check.rs\")",
        "\"esbuild\": ",
        "tsc -p .chapplin",
        "/dist",
    ];
    for text in named {
        assert!(stdout.contains(text), "no {text} in:\n{stdout}");
    }
    assert!(!stdout.contains("\"preact\"") && !stdout.contains("/target"), "{stdout}");
}

#[test]
fn a_member_shares_the_workspaces_runtime() {
    let workspace = "[workspace]\nexclude = [\"apart\"]\n[workspace.package]\nedition = \"2024\"\n\
                     [workspace.dependencies]\nserde = { version = \"1\", features = [\"derive\"] }\n";
    let member = "[package]\nname = \"in\"\nedition.workspace = true\n\
                  [dependencies]\nserde.workspace = true\n";
    let sandbox = existing(workspace, &[("in/Cargo.toml", member), ("apart/Cargo.toml", PACKAGE)]);
    for (folder, runtime) in [("in", "../.chapplin/runtime"), ("apart", ".chapplin/runtime")] {
        sandbox.run(&["-C", folder, "init"]).succeeded();
        assert!(sandbox.read(&format!("{folder}/Cargo.toml")).contains(&format!("{runtime:?}")));
        assert!(sandbox.path(folder).join(runtime).join("Cargo.toml").is_file());
    }
    assert!(!sandbox.read("in/Cargo.toml").contains("derive"));
    assert_eq!(sandbox.read("Cargo.toml"), workspace);
}

#[test]
fn a_refusal_changes_nothing() {
    let sandboxes = [
        Sandbox::empty(),
        existing("[workspace]\n", &[]),
        existing("[package\n", &[]),
        existing(&PACKAGE.replace("2021", "2018"), &[MAIN]),
        existing(&format!("{PACKAGE}[dependencies]\nchapplin = \"1\"\n"), &[MAIN]),
        existing(PACKAGE, &[MAIN, ("chapplin.toml", "ui = \"react\"")]),
        existing(PACKAGE, &[MAIN, ("tools/broken.rs", "fn tool() { define_tool")]),
    ];
    let mut errors = String::new();
    for sandbox in sandboxes {
        let before = everything(&sandbox);
        let outcome = sandbox.run(&["init", "--ui", "none"]);
        assert!(outcome.code == 1 && everything(&sandbox) == before, "{outcome}");
        errors += &outcome.stderr;
    }
    snapshot("init_refusals", errors);
}

#[test]
fn gen_says_when_nothing_is_wired_up_and_fails_no_older_project_for_it() {
    let sandbox = existing(PACKAGE, &[MAIN]);
    assert!(sandbox.run(&["gen"]).stderr.contains("`chapplin init`"));
    sandbox.write("chapplin.toml", "ui = \"none\"");
    let outcome = sandbox.run(&["gen", "--deny-warnings"]).succeeded();
    assert!(outcome.stderr.contains("so nothing is served"), "{outcome}");

    sandbox.write("src/app/mod.rs", "include!(\"../../.chapplin/register.rs\");");
    assert!(!sandbox.run(&["gen"]).succeeded().stderr.contains("warning"));
}

#[test]
fn only_a_project_with_views_hears_of_typescript() {
    let tool = "use chapplin::prelude::*;\n\
                pub fn tool() -> Tool { define_tool(\"a\", run).description(\"A\") }\n\
                async fn run(_: (), _: Ctx) -> Result<elsewhere::Thing> { todo!() }\n";
    for (ui, warns) in [("preact", true), ("none", false)] {
        let config = format!("ui = \"{ui}\"");
        let sandbox = Sandbox::project(&[("tools/a.rs", tool), ("chapplin.toml", &config)]);
        let outcome = sandbox.run(&["gen", "--no-bundle"]).succeeded();
        assert_eq!(outcome.stderr.contains("`unknown`"), warns, "{outcome}");
    }
}
