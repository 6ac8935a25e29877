//! `chapplin docs`.

use std::fs;

use crate::support::Sandbox;

#[test]
fn every_page_is_listed_and_printed_outside_a_project() {
    let sandbox = Sandbox::empty();
    let list = sandbox.run(&["docs"]).succeeded().stdout;
    let mut count = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap() {
        let path = entry.unwrap().path();
        let Some(name) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".md") else {
            continue;
        };
        let text = fs::read_to_string(&path).unwrap();
        let title = text.lines().next().unwrap().trim_start_matches("# ");
        let is_entry = |line: &str| line.starts_with(&format!("{name} ")) && line.ends_with(title);
        assert!(list.lines().any(is_entry), "{name} is not in:\n{list}");
        assert_eq!(sandbox.run(&["docs", name]).succeeded().stdout, text);
        count += 1;
    }
    assert_eq!(list.lines().count(), count);
}

#[test]
fn a_link_names_one_section() {
    let link = "project-layout.md#cargotoml-and-buildrs";
    let section = Sandbox::empty().run(&["docs", link]).succeeded().stdout;
    assert!(section.starts_with("## Cargo.toml and build.rs"), "{section}");
    assert!(section.contains("check::run();") && !section.contains("\n## "), "{section}");
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    for (asked, nearest) in [("tool", "tools"), ("tools#eror", "errors"), ("../Cargo.toml", "")] {
        let outcome = Sandbox::empty().run(&["docs", asked]);
        assert!(outcome.code == 2 && outcome.stdout.is_empty(), "{outcome}");
        assert!(outcome.stderr.contains("possible values"), "{outcome}");
        assert_eq!(outcome.stderr.contains(&format!("mean `{nearest}`")), !nearest.is_empty());
    }
}
