//! What a project's copies of the two runtimes hold.

use std::process::Command;

use crate::support::Sandbox;

const OAUTH: &str = ".chapplin/runtime/src/auth/oauth/mod.rs";

fn project(ui: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox
        .run(&["new", ".", "--name", "demo", "--ui", ui, "--no-install", "--no-git"])
        .succeeded();
    sandbox
}

/// The files that `git add` would take from `.chapplin`.
fn committed(sandbox: &Sandbox) -> Vec<String> {
    let git = |args: &[&str]| {
        let output = Command::new("git").args(args).current_dir(sandbox.root()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    git(&["init"]);
    let listed = git(&["ls-files", "--others", "--exclude-per-directory=.gitignore", ".chapplin"]);
    listed.lines().map(str::to_owned).collect()
}

#[test]
fn a_new_project_commits_at_most_16_000_generated_lines() {
    for ui in ["preact", "react", "solid", "hono"] {
        let sandbox = project(ui);
        let files = committed(&sandbox);
        let lines: usize = files.iter().map(|path| sandbox.read(path).lines().count()).sum();
        println!("with {ui}, git takes {lines} lines of `.chapplin`");
        assert!((10_000..=16_000).contains(&lines));
    }
}

#[test]
fn a_clone_lacks_the_view_runtime_until_it_is_written_again() {
    let sandbox = project("preact");
    let all = sandbox.list(".chapplin");
    let has_client = || committed(&sandbox).iter().any(|it| it.starts_with(".chapplin/client"));
    assert!(!has_client());
    std::fs::remove_dir_all(sandbox.path(".chapplin/client")).unwrap();
    sandbox.run(&["gen", "--check"]).succeeded();

    // `npm install` runs this, and must not hide from CI that a committed file is stale.
    sandbox.write(".chapplin/register.rs", "// Stale.\n");
    sandbox.run(&["gen", "--client-only"]).succeeded();
    assert_eq!(sandbox.list(".chapplin"), all);
    assert_eq!(sandbox.read(".chapplin/register.rs"), "// Stale.\n");

    std::fs::remove_dir_all(sandbox.path(".chapplin/client")).unwrap();
    sandbox.write("chapplin.toml", "edition = 1\n");
    sandbox.run(&["gen", "--no-bundle"]).succeeded();
    assert!(has_client());
}

#[test]
fn each_copy_has_the_licence_and_its_comments() {
    let sandbox = project("preact");
    for copy in ["runtime", "client"] {
        let licence = sandbox.read(&format!(".chapplin/{copy}/LICENSE"));
        assert!(licence.ends_with(include_str!("../../LICENSE-MIT")));
    }
    assert_eq!(sandbox.read(".chapplin/client/index.ts"), include_str!("../../client/index.ts"));
    assert!(sandbox.read(".chapplin/runtime/src/lib.rs").starts_with("//! "));
}

#[test]
fn only_the_projects_framework_is_copied() {
    for ui in ["preact", "react", "solid", "hono"] {
        let mounts = project(ui).list(".chapplin/client/client");
        assert_eq!(mounts, [format!(".chapplin/client/client/{ui}.ts")]);
    }
    assert!(!project("none").path(".chapplin/client").exists());
}

#[test]
fn a_feature_is_copied_wherever_a_manifest_names_it() {
    let sandbox = project("none");
    let manifest = sandbox.read("Cargo.toml");
    let dependency = "chapplin = { path = \".chapplin/runtime\", features = [\"oauth\"] }";
    sandbox.write(
        "lib/Cargo.toml",
        format!(
            "[package]\nname = \"lib\"\n[dependencies]\n{}",
            dependency.replace("\".", "\"../.")
        ),
    );
    let additions = [
        format!("[dev-dependencies]\n{dependency}"),
        format!("[target.'cfg(windows)'.dependencies]\n{dependency}"),
        "[features]\nsign-in = [\"chapplin/oauth\"]".to_owned(),
        "[dependencies.lib]\npath = \"lib\"".to_owned(),
    ];
    for addition in additions {
        for (addition, is_on) in [(addition.as_str(), true), ("", false)] {
            sandbox.write("Cargo.toml", format!("{manifest}\n{addition}\n"));
            sandbox.run(&["gen"]).succeeded();
            assert_eq!(sandbox.path(OAUTH).exists(), is_on, "{addition}");
            assert_eq!(sandbox.read(".chapplin/runtime/Cargo.toml").contains("\nureq ="), is_on);
        }
    }
}

#[test]
fn the_members_of_a_workspace_agree_on_their_copy() {
    let sandbox = Sandbox::empty();
    sandbox.write("Cargo.toml", "[workspace]\nmembers = [\"apps/*\"]\n");
    for member in ["apps/one", "apps/two"] {
        sandbox.run(&["new", member, "--ui", "none", "--no-git"]).succeeded();
    }
    assert!(!sandbox.path(OAUTH).exists());
    let manifest = sandbox.read("apps/two/Cargo.toml");
    sandbox.write(
        "apps/two/Cargo.toml",
        manifest.replace("runtime\"", "runtime\", features = [\"oauth\"]"),
    );
    sandbox.run(&["-C", "apps/one", "gen"]).succeeded();
    assert!(sandbox.path(OAUTH).exists());
    sandbox.run(&["-C", "apps/two", "gen", "--check"]).succeeded();
}

#[test]
fn an_optional_part_is_copied_once_a_rust_file_names_it() {
    let sandbox = project("none");
    sandbox.run(&["add", "crate", "billing"]).succeeded();
    let parts = ["engine/tasks/mod.rs", "store/mod.rs", "pipeline/rate_limit.rs"];
    let cases = [
        (
            "src/a.rs",
            "fn f(input: In) { count.store(input.task_id, order); }",
            [false, false, false],
        ),
        ("target/a.rs", "tool.long_running()", [false, false, false]),
        ("crates/billing/src/a.rs", "tool.long_running()", [true, true, false]),
        ("tests/a.rs", "cx\r\n    .store()", [false, true, false]),
        ("src/a.rs", "use chapplin::{\n    Server,\n    store::Store,\n};", [false, true, false]),
        ("src/a.rs", "RateLimit::per_minute(60)", [false, true, true]),
    ];
    for (file, text, expected) in cases {
        sandbox.write(file, text);
        sandbox.run(&["gen"]).succeeded();
        let copied = parts.map(|it| sandbox.path(&format!(".chapplin/runtime/src/{it}")).exists());
        assert_eq!(copied, expected, "{text}");
        sandbox.write(file, "");
    }
}

#[test]
fn questions_are_left_out_only_from_edition_2() {
    let sandbox = project("none");
    for (config, text, is_copied) in [
        ("edition = 2", "let sample = confirm(roots);", false),
        ("edition = 2", "cx\n    .confirm(key, text)", true),
        ("edition = 2", "cx.elicit_url(key, text, url)", true),
        ("edition = 2", "Ctx::sample(&cx, key, text)", true),
        ("edition = 2", "cx.roots(key)", true),
        ("edition = 2", "fn f(_: Sampling) {}", true),
        ("", "", true),
    ] {
        sandbox.write("chapplin.toml", config);
        sandbox.write("src/a.rs", text);
        sandbox.run(&["gen"]).succeeded();
        let file = sandbox.path(".chapplin/runtime/src/call/question.rs");
        assert_eq!(file.exists(), is_copied, "{config} {text}");
    }
}
