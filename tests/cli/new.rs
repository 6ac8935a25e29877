//! `chapplin new`.

use crate::support::{Outcome, Sandbox, snapshot};

const QUIETLY: [&str; 4] = ["--no-install", "--no-git", "--package-manager", "npm"];

fn new(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    sandbox.run(&[&["new"], args, &QUIETLY].concat())
}

/// Every file but the copies of what this repository holds anyway.
fn own_files(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let copies = ["/runtime/src/", "/runtime/LICENSE", "/.chapplin/client/", "/.chapplin/check.rs"];
    let mut files = sandbox.list(folder);
    files.retain(|path| !copies.iter().any(|copy| path.contains(copy)));
    files
}

#[test]
fn the_default_scaffold() {
    let sandbox = Sandbox::empty();
    let outcome = new(&sandbox, &["demo"]).succeeded();
    // How many files the runtimes have is no concern of this snapshot.
    let stderr =
        outcome.stderr.lines().map(|line| line.split(" (").next().unwrap().to_owned() + "\n");
    snapshot("new_output", stderr.collect::<String>());
    snapshot("new_preact", sandbox.show(own_files(&sandbox, "demo")));
    sandbox.run(&["-C", "demo/tools", "gen", "--check", "--deny-warnings"]).succeeded();
}

#[test]
fn how_the_other_scaffolds_differ() {
    let sandbox = Sandbox::empty();
    new(&sandbox, &["base/demo"]).succeeded();
    let variants: [(&str, &[&str]); 5] = [
        ("react", &["--ui", "react"]),
        ("solid", &["--ui", "solid"]),
        ("hono", &["--ui", "hono"]),
        ("none", &["--ui", "none"]),
        ("tailwind", &["--tailwind"]),
    ];
    for (name, flags) in variants {
        let folder = format!("{name}/demo");
        new(&sandbox, &[&[folder.as_str()], flags].concat()).succeeded();
        let twin = |path: &str, of: &str| format!("{of}/{}", path.split_once('/').unwrap().1);
        let mut differing = own_files(&sandbox, &folder);
        differing.retain(|path| {
            std::fs::read_to_string(sandbox.path(&twin(path, "base"))).ok()
                != Some(sandbox.read(path))
        });
        let mut absent = own_files(&sandbox, "base/demo");
        absent.retain(|path| !sandbox.path(&twin(path, name)).exists());
        snapshot(
            &format!("new_{name}"),
            format!("without {absent:#?}\n\n{}", sandbox.show(differing)),
        );
        sandbox.run(&["-C", &folder, "gen", "--check", "--deny-warnings"]).succeeded();
    }
}

#[test]
fn a_name_that_cargo_refuses_writes_nothing() {
    let sandbox = Sandbox::empty();
    let names =
        ["my server", "2fa", "fn", "gen", "test", "build", "chapplin", "COM1", "a\"b", "...", "_"];
    let refusals = names.map(|name| {
        let outcome = new(&sandbox, &[&format!("inside/{name}")]);
        assert_eq!(outcome.code, 1, "{outcome}");
        outcome.stderr
    });
    snapshot("new_bad_names", refusals.concat());
    assert!(!sandbox.path("inside").exists());
}

#[test]
fn the_name_may_differ_from_the_folder() {
    let sandbox = Sandbox::empty();
    let outcome = new(&sandbox, &["it's 天気", "--name", "tenki"]).succeeded();
    assert!(outcome.stderr.contains(r"cd 'it'\''s 天気'"), "{outcome}");
    assert!(sandbox.read("it's 天気/Cargo.toml").contains("name = \"tenki\""));
}

#[test]
fn a_folder_that_is_not_empty_is_left_alone() {
    let sandbox = Sandbox::empty();
    sandbox.write("demo/notes.txt", "mine");
    sandbox.write("file", "mine");
    let outcomes = ["demo", "file", "file/below"].map(|path| new(&sandbox, &[path]).to_string());
    snapshot("new_not_empty", outcomes.concat());
    assert_eq!(sandbox.list("."), ["demo/notes.txt", "file"]);
}

#[test]
fn an_empty_clone_is_filled_in_place() {
    let sandbox = Sandbox::empty();
    sandbox.write("demo/.git/HEAD", "ref: refs/heads/main\n");
    sandbox.run(&["-C", "demo", "new", ".", "--ui", "none"]).succeeded();
    assert!(sandbox.read("demo/Cargo.toml").contains("name = \"demo\""));
    assert_eq!(sandbox.read("demo/.git/HEAD"), "ref: refs/heads/main\n");
}

#[test]
fn a_repository_is_started_unless_there_is_one_above() {
    let sandbox = Sandbox::empty();
    sandbox.run(&["new", "outer", "--ui", "none"]).succeeded();
    assert!(sandbox.path("outer/.git").is_dir() && sandbox.path("outer/.github").is_dir());
    sandbox.run(&["new", "outer/inner", "--ui", "none"]).succeeded();
    assert!(
        !sandbox.path("outer/inner/.git").exists() && !sandbox.path("outer/inner/.github").exists()
    );
}

#[test]
fn the_package_manager_comes_from_a_lock_file_or_from_what_started_us() {
    let sandbox = Sandbox::empty();
    sandbox.write("mono/pnpm-lock.yaml", "");
    for (folder, expected) in [("mono/demo", "pnpm tsc"), ("demo", "bun run tsc")] {
        let mut command = sandbox.command(&["new", folder, "--no-install", "--no-git"]);
        sandbox.outcome(command.env("npm_config_user_agent", "bun/1.3.0 npm/?")).succeeded();
        assert!(sandbox.read(&format!("{folder}/.github/workflows/ci.yml")).contains(expected));
    }
}

#[test]
fn without_npm_the_project_is_whole_and_the_next_step_is_named() {
    let sandbox = Sandbox::empty();
    let outcome = sandbox.outcome(sandbox.command(&["new", "demo", "--no-git"]).env("PATH", ""));
    assert_eq!(outcome.code, 1);
    assert!(outcome.stderr.contains("then run `npm install`"), "{outcome}");
    sandbox.run(&["-C", "demo", "gen", "--check"]).succeeded();
}

#[test]
fn a_workspace_is_joined_only_if_its_members_say_so() {
    let sandbox = Sandbox::empty();
    let manifest = "[workspace]\nmembers = [\"./apps/*\", \"named\"]\nexclude = [\"apps/out\"]\n";
    sandbox.write("Cargo.toml", manifest);
    let cases = [
        ("apps/one", true),
        ("named", true),
        ("apps/out", false),
        ("apps/a/b", false),
        ("other", false),
    ];
    for (folder, joins) in cases {
        let outcome = new(&sandbox, &[folder, "--ui", "none"]).succeeded();
        assert!(outcome.stderr.contains(if joins { "Joined" } else { "Standalone" }), "{outcome}");
        assert_eq!(sandbox.path(folder).join(".chapplin/runtime").exists(), !joins, "{folder}");
    }
    assert!(sandbox.path(".chapplin/runtime/src/lib.rs").is_file());
    assert_eq!(sandbox.read("Cargo.toml"), manifest);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_nothing() {
    // A limit on the size of files, in blocks, stands in for a full disk: the first stops the
    // project's own files, and the second only the runtime's copy.
    for (blocks, failing) in [(0, "demo/"), (6, ".chapplin/")] {
        let sandbox = Sandbox::empty();
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" new a/demo --ui none");
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_chapplin")]).current_dir(sandbox.root());
        let outcome = sandbox.outcome(&mut command);
        assert!(outcome.code == 1 && outcome.stderr.contains(failing), "{outcome}");
        assert!(!sandbox.path("a").exists());
    }
}
