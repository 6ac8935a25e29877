//! `install` and `uninstall`, where they need no build. `tests/e2e/shipping` has real hosts.

use crate::support::{Outcome, Sandbox, snapshot};

const URL: &str = "https://example.test/mcp";
const HOSTS: [&str; 6] = ["claude-code", "cursor", "vscode", "codex", "gemini", "opencode"];

/// Runs a command whose words are apart by `|`, with a home folder inside the sandbox.
fn run(sandbox: &Sandbox, line: &str) -> Outcome {
    let line = line.replace("URL", URL);
    let mut command = sandbox.command(&line.split('|').collect::<Vec<_>>());
    let home = dunce::canonicalize(sandbox.root()).unwrap().join("home");
    command.env("HOME", &home).env("USERPROFILE", &home);
    let moved = ["XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA", "CODEX_HOME", "CLAUDE_CONFIG_DIR"];
    for name in moved.into_iter().chain(["GEMINI_CLI_HOME"]) {
        command.env_remove(name);
    }
    sandbox.outcome(&mut command)
}

#[test]
fn each_host_gets_its_own_form_of_a_url_and_a_variable() {
    let sandbox = Sandbox::project(&[]);
    let before = sandbox.list(".");
    for host in HOSTS {
        let headers = "-H|Authorization: Bearer ${KEY}|-H|X-Team: ${TEAM}";
        run(&sandbox, &format!("install|{host}|--project|--url|URL|{headers}")).succeeded();
    }
    let written = sandbox.list(".").into_iter().filter(|file| !before.contains(file));
    snapshot("install_remote", sandbox.show(written));
}

#[test]
#[cfg(target_os = "linux")]
fn a_dry_run_shows_each_hosts_file_and_entry_and_writes_nothing() {
    let sandbox = Sandbox::project(&[(".env", "FROM_FILE='a \"b\"'\n")]);
    let before = sandbox.list(".");
    let lines = HOSTS.map(|host| format!("install|{host}|--dry-run|-e|TOKEN|-e|MODE=fast"));
    let desktop = "install|claude-desktop|--dry-run|--dotenv".to_owned();
    let outcomes = lines.into_iter().chain([desktop]).map(|it| run(&sandbox, &it).succeeded());
    snapshot("install_stdio", outcomes.map(|it| it.stderr + &it.stdout).collect::<String>());
    assert_eq!(sandbox.list("."), before);
}

#[test]
fn every_other_byte_stays() {
    let files = [
        (
            "vscode",
            ".vscode/mcp.json",
            "\u{feff}// Mine\r\n{\r\n\t\"servers\": {\r\n\t\t\"a\": {}, // é\r\n\t},\r\n}",
        ),
        ("gemini", ".gemini/settings.json", r#"{"n":1.50,"mcpServers":{"a":{}}}"#),
        ("cursor", ".cursor/mcp.json", "{\n  \"mcpServers\": {}\n}\n"),
        ("opencode", "opencode.jsonc", "{ /* c */ \"mcp\": {\n  // None yet.\n} }"),
        ("codex", ".codex/config.toml", "\u{feff}# Mine\r\nmodel  =  'x'\r\n\r\n[z] # c\r\n"),
        ("codex", ".codex/config.toml", "model = 'x'\n# The end"),
    ];
    for (host, path, text) in files {
        let sandbox = Sandbox::project(&[(path, text)]);
        let install = format!("install|{host}|--project|--url|URL");
        assert!(run(&sandbox, &install).succeeded().stderr.contains("Installed"));
        assert!(sandbox.read(path).contains(URL));
        assert!(run(&sandbox, &install).succeeded().stderr.contains("Unchanged"));
        for _ in 0..2 {
            run(&sandbox, &format!("uninstall|{host}|--project")).succeeded();
            assert_eq!(sandbox.read(path), text);
        }
    }
}

#[test]
fn a_second_install_keeps_the_users_settings_but_not_another_servers_key() {
    let json = r#"{
  "mcpServers": {
    "demo": {
      // I wrote it.
      "trust": true,
      "type": "http",
      "url": "https://old.test/mcp",
      "headers": { "Authorization": "Bearer old" }
    }
  }
}
"#;
    let toml = "# Mine\n[mcp_servers.demo]\ncommand = 'old'\ntool_timeout_sec = 90 # slow\n\n[mcp_servers.demo.env]\nA = '1'\n";
    let files = [("home/.gemini/settings.json", json), ("home/.codex/config.toml", toml)];
    let sandbox = Sandbox::project(&files);
    for host in ["gemini", "codex"] {
        assert!(run(&sandbox, &format!("install|{host}|--url|URL")).stderr.contains("Updated"));
    }
    snapshot("install_again", sandbox.show(files.map(|(path, _)| path)));
    run(&sandbox, "uninstall|codex").succeeded();
    assert_eq!(sandbox.read(files[1].0), "# Mine\n");
}

#[test]
fn refusals_change_nothing_and_repeat_no_secret() {
    let files = [
        (".mcp.json", "{\n  \"key\": \"sesame\",\n}"),
        (".cursor/mcp.json", "[]"),
        (".vscode/mcp.json", "{ \"servers\": [] }"),
        (".codex/config.toml", "key = sesame\n"),
    ];
    let sandbox = Sandbox::project(&files);
    let before = sandbox.show(sandbox.list("."));
    let lines = [
        "install|claude-code|--project",
        "uninstall|cursor|--project",
        "install|vscode|--project|--url|URL",
        "install|codex|--project|--url|URL",
        "install|gemini|--project|--url|URL|-H|Authorization: Bearer sesame",
        "install|gemini|--project|--url|URL?key=sesame",
        "install|gemini|--project|-e|KEY=sesame",
        "install|gemini|--url|URL|-H|sesame",
        "install|codex|--url|URL|-H|X-Key: Token ${KEY}",
        "install|claude-desktop|--url|URL",
        "install|claude-desktop|-e|KEY",
        "install|claude-desktop|--project",
    ];
    let outcomes = lines.map(|line| run(&sandbox, line));
    assert!(outcomes.iter().all(|it| it.code != 0 && !it.stderr.contains("sesame")));
    snapshot("install_refusals", outcomes.map(|it| format!("{}: {}", it.code, it.stderr)).concat());
    assert_eq!(sandbox.show(sandbox.list(".")), before);
}

#[test]
#[cfg(unix)]
fn a_link_and_permissions_stay_and_a_new_file_is_private() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::empty();
    let mode = |path| fs::metadata(sandbox.path(path)).unwrap().permissions().mode() & 0o777;
    sandbox.write("home/dotfiles/claude.json", "{}");
    let real = sandbox.path("home/dotfiles/claude.json");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.path("home/.claude.json")).unwrap();
    for host in ["claude-code", "cursor"] {
        run(&sandbox, &format!("install|{host}|--name|demo|--url|URL")).succeeded();
    }
    assert!(sandbox.read("home/dotfiles/claude.json").contains(URL));
    assert_eq!([mode("home/.claude.json"), mode("home/.cursor/mcp.json")], [0o640, 0o600]);

    fs::set_permissions(&real, Permissions::from_mode(0o440)).unwrap();
    assert!(run(&sandbox, "uninstall|claude-code|--name|demo").stderr.contains("read-only"));
}
