//! What `gen` says of a bad `chapplin.toml`.

use crate::support::{Sandbox, snapshot};

#[test]
fn each_error_has_its_place_and_next_step() {
    let files = [
        "ui = preact\n",
        "edition = 3\n",
        "edition = \"2024\"\n",
        "ui = \"preakt\"\n",
        "[dev]\nport = 70000\n",
        "\u{feff}# The tools.\r\ntool = \"commands\"\r\n",
        "colour = true\n",
        "[dev]\nallow_hosts = []\n",
        "port = 8080\n[dev]\nui = \"react\"\n",
        "tools = \"../tools\"\n",
        "tools = \".\"\nresources = \".hidden\"\nprompts = \"src\"\n",
        "tools = \"target/tools\"\n",
        "prompts = \"tools/prompts\"\n",
        "[types]\n\"Id<T>\" = \"string\"\n",
        "[types]\nId = \"string; export type X = 1\"\n",
        "[types]\nId = \"string // an id\"\n",
    ];
    let show = |text: &str| {
        let outcome = Sandbox::project(&[("chapplin.toml", text)]).run(&["gen", "--no-bundle"]);
        assert_eq!(outcome.code, 1, "{text}\n{outcome}");
        outcome.stderr
    };
    snapshot("error_config", files.map(show).concat());
}

#[test]
fn a_folder_that_is_named_and_missing_is_a_warning() {
    let sandbox = Sandbox::project(&[("chapplin.toml", "tools = \"comands\"\n")]);
    let outcome = sandbox.run(&["gen", "--no-bundle"]).succeeded();
    snapshot("warning_missing_folder", outcome.stderr.split("\n\n").next().unwrap());
}
