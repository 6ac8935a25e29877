//! How `chapplin gen` treats `.chapplin/`: what it touches, what it removes, and `--check`.

use std::fs;
use std::time::SystemTime;

use crate::support::{Sandbox, snapshot};

const GEN: [&str; 2] = ["gen", "--no-bundle"];

fn project() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.run(&["new", ".", "--name", "demo", "--no-install", "--no-git"]).succeeded();
    sandbox
}

/// Every file, with what would show that it was written again.
fn state(sandbox: &Sandbox) -> Vec<(String, SystemTime, String)> {
    let modified = |path: &str| fs::metadata(sandbox.path(path)).unwrap().modified().unwrap();
    sandbox
        .list(".")
        .into_iter()
        .map(|path| (path.clone(), modified(&path), sandbox.read(&path)))
        .collect()
}

fn edit(sandbox: &Sandbox, path: &str, from: &str, to: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(from), "{path} does not hold {from}");
    sandbox.write(path, text.replace(from, to));
}

#[test]
fn only_what_changed_is_written() {
    let sandbox = project();
    edit(&sandbox, "tools/greet.rs", "Who to greet", "Whom to greet");
    let before = state(&sandbox);
    sandbox.run(&GEN).succeeded();
    let written: Vec<_> = state(&sandbox)
        .into_iter()
        .filter(|file| !before.contains(file))
        .map(|file| file.0)
        .collect();
    assert_eq!(written, [".chapplin/types/tools/greet.rs.d.ts"]);
}

#[test]
fn the_outputs_of_a_deleted_definition_go() {
    let sandbox = project();
    let before = sandbox.list(".chapplin");
    sandbox.write("tools/a/b.rs", sandbox.read("tools/greet.rs").replace("\"greet\"", "\"other\""));
    sandbox.run(&GEN).succeeded();
    assert!(sandbox.path(".chapplin/types/tools/a/b.rs.d.ts").is_file());
    fs::remove_dir_all(sandbox.path("tools/a")).unwrap();
    sandbox.run(&GEN).succeeded();
    assert_eq!(sandbox.list(".chapplin"), before);
    assert!(!sandbox.path(".chapplin/types/tools/a").exists());
}

#[test]
fn a_failed_run_changes_nothing() {
    let sandbox = project();
    fs::remove_file(sandbox.path("prompts/welcome.rs")).unwrap();
    let before = state(&sandbox);
    // The scan succeeds, and then there is no esbuild.
    let outcome = sandbox
        .outcome(sandbox.command(&["gen"]).env("PATH", "").env_remove("ESBUILD_BINARY_PATH"));
    assert!(outcome.code == 1 && outcome.stderr.contains("esbuild"), "{outcome}");
    assert!(state(&sandbox) == before);

    sandbox.write("tools/broken.rs", "fn (");
    let before = state(&sandbox);
    assert_eq!(sandbox.run(&GEN).code, 1);
    assert!(state(&sandbox) == before);
}

#[test]
fn check_prints_a_diff_writes_nothing_and_needs_no_other_program() {
    let sandbox = project();
    edit(&sandbox, "tools/greet.rs", "name: String", "name: Option<String>");
    let before = state(&sandbox);
    snapshot("check_stale", sandbox.outcome(sandbox.command(&["gen", "--check"]).env("PATH", "")));
    assert!(state(&sandbox) == before);
}

#[test]
fn check_accepts_a_checkout_with_windows_line_ends() {
    let sandbox = project();
    for path in sandbox.list(".") {
        sandbox.write(&path, sandbox.read(&path).replace('\n', "\r\n"));
    }
    sandbox.run(&["gen", "--check"]).succeeded();
}

#[test]
fn check_accepts_the_users_own_rustfmt_style() {
    let sandbox = project();
    let before = sandbox.read(".chapplin/register.rs");
    sandbox.write("rustfmt.toml", "hard_tabs = true\nmax_width = 60\n");
    let mut rustfmt = std::process::Command::new("rustfmt");
    rustfmt.args(["--edition", "2024", "src/main.rs", "build.rs"]).current_dir(sandbox.root());
    assert!(rustfmt.status().unwrap().success());
    assert_ne!(sandbox.read(".chapplin/register.rs"), before);
    sandbox.run(&["gen", "--check"]).succeeded();
}

#[test]
fn a_newer_cli_updates_the_runtimes_and_says_so() {
    let sandbox = project();
    let current = sandbox.read(".chapplin/runtime/src/lib.rs");
    sandbox.write(".chapplin/version", "0.0.1\n");
    sandbox.write(".chapplin/runtime/src/lib.rs", "mod old;");
    sandbox.write(".chapplin/runtime/src/old.rs", "");
    let outcome = sandbox.run(&GEN).succeeded();
    assert!(
        outcome.stderr.contains("Updated the runtimes in `.chapplin` from 0.0.1 to"),
        "{outcome}"
    );
    assert_eq!(sandbox.read(".chapplin/runtime/src/lib.rs"), current);
    assert!(!sandbox.path(".chapplin/runtime/src/old.rs").exists());
}

#[test]
fn an_older_cli_refuses() {
    let sandbox = project();
    sandbox.write(".chapplin/version", "99.0.0\r\n");
    let before = state(&sandbox);
    let outcome = sandbox.run(&GEN);
    assert!(
        outcome.code == 1 && outcome.stderr.contains("install chapplin 99.0.0 or newer"),
        "{outcome}"
    );
    assert!(state(&sandbox) == before);
}

#[test]
fn a_manifest_that_points_elsewhere_gets_no_copy() {
    let sandbox = project();
    let repository = env!("CARGO_MANIFEST_DIR").replace('\\', "/");
    edit(&sandbox, "Cargo.toml", ".chapplin/runtime", &repository);
    sandbox.run(&GEN).succeeded();
    assert!(!sandbox.path(".chapplin/runtime").exists());
}

#[test]
fn the_copy_is_found_through_a_workspace_dependency() {
    let sandbox = Sandbox::empty();
    let shared = "[workspace.dependencies]\nchapplin = { path = \".chapplin/runtime\" }\n";
    sandbox.write("Cargo.toml", format!("[workspace]\nmembers = [\"demo\"]\n{shared}"));
    sandbox.run(&["new", "demo", "--ui", "none", "--no-git"]).succeeded();
    edit(&sandbox, "demo/Cargo.toml", "path = \"../.chapplin/runtime\"", "workspace = true");
    fs::remove_dir_all(sandbox.path(".chapplin")).unwrap();
    sandbox.run(&["-C", "demo", "gen"]).succeeded();
    assert!(sandbox.path(".chapplin/runtime/Cargo.toml").is_file());
}

#[cfg(unix)]
#[test]
fn nothing_is_removed_through_a_link() {
    let sandbox = Sandbox::project(&[("mine/notes.txt", "mine"), (".chapplin/version", "")]);
    std::os::unix::fs::symlink(sandbox.path("mine"), sandbox.path(".chapplin/runtime")).unwrap();
    sandbox.run(&GEN).succeeded();
    assert_eq!(sandbox.read("mine/notes.txt"), "mine");
}

#[cfg(unix)]
#[test]
fn what_a_killed_run_left_goes_with_the_next() {
    let sandbox = project();
    sandbox.write(".chapplin/types/.DS_Store", "");
    let before = sandbox.list(".chapplin");
    for folder in [".chapplin", ".chapplin/types/tools", ".chapplin/runtime/src"] {
        sandbox.write(&format!("{folder}/.tmpAb3xYz"), "half");
    }
    sandbox.run(&["gen", "--check"]).succeeded();
    sandbox.run(&GEN).succeeded();
    assert_eq!(sandbox.list(".chapplin"), before);
}

#[test]
fn runs_at_the_same_time_all_succeed() {
    let sandbox = project();
    let before = sandbox.list(".chapplin");
    for number in 0..300 {
        sandbox.write(&format!(".chapplin/types/tools/{number}/deleted.rs.d.ts"), "");
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| sandbox.run(&GEN).succeeded());
        }
    });
    assert_eq!(sandbox.list(".chapplin"), before);
}
