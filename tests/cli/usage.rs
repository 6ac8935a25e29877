//! Help, completions and exit codes.

use crate::support::{Sandbox, snapshot};

#[test]
fn help() {
    let sandbox = Sandbox::empty();
    let mut pages = vec![sandbox.run(&["--help"]).succeeded().stdout];
    let listed = pages[0].lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| Some(line.split_whitespace().next()?.to_owned()));
    for command in commands.filter(|command| command != "help").collect::<Vec<_>>() {
        pages.push(sandbox.run(&[&command, "--help"]).succeeded().stdout);
    }
    assert!(pages.iter().all(|page| page.contains("Examples:")));
    snapshot("help", pages.join("\n────\n"));
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::project(&[]);
    let wrong: [&[&str]; 5] = [
        &[],
        &["gen", "--nope"],
        &["new", "demo", "--ui", "vue"],
        &["new", "demo", "--ui", "none", "--tailwind"],
        &["build", "--", "--message-format=short"],
    ];
    for args in wrong {
        let outcome = sandbox.run(args);
        assert!(outcome.code == 2 && outcome.stdout.is_empty(), "{args:?}: {outcome}");
    }
}

#[test]
fn outside_a_project_the_next_step_is_named() {
    let sandbox = Sandbox::empty();
    snapshot(
        "no_project",
        format!("{}{}", sandbox.run(&["gen"]), sandbox.run(&["-C", "nowhere", "build"])),
    );
}

#[test]
fn the_server_must_be_one_of_the_binaries() {
    let main = "fn main() {}";
    let sandbox = Sandbox::project(&[
        ("src/bin/other.rs", main),
        ("chapplin.toml", "ui = \"none\"\nbin = \"sever\"\n"),
    ]);
    let outcome = sandbox.run(&["build"]);
    assert_eq!(outcome.code, 1);
    snapshot("build_unknown_binary", &outcome.stderr[outcome.stderr.find("error").unwrap()..]);
}

#[cfg(unix)]
#[test]
fn bash_completes_with_our_script() {
    let sandbox = Sandbox::empty();
    sandbox.write("script", sandbox.run(&["completions", "bash"]).succeeded().stdout);
    let ask = "source ./script; COMP_WORDS=(chapplin new --ui re); COMP_CWORD=3; \
               _chapplin chapplin re --ui; echo ${COMPREPLY[@]}";
    let output = std::process::Command::new("bash")
        .args(["-c", ask])
        .current_dir(sandbox.root())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "react\n");
}
