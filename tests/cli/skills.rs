//! Skills: `add skill`, and what `gen` makes of `skills/`.

use crate::support::{Sandbox, snapshot};

const SKILL: &str = "---\nname: a\ndescription: Do \"it\"\nmetadata: { safe: no }\n---\nText\n";

#[test]
fn a_skills_folder_is_served_only_from_edition_2() {
    let sandbox = Sandbox::project(&[
        ("skills/a/SKILL.md", &format!("\u{feff}{}", SKILL.replace('\n', "\r\n"))),
        ("skills/a/more é/b.py", ""),
        ("skills/a/.env", ""),
        ("skills/README.md", ""),
    ]);
    sandbox.run(&["gen", "--no-bundle"]).succeeded();
    assert!(!sandbox.read(".chapplin/register.rs").contains("skill"));

    let outcome = sandbox.run(&["add", "skill", "refund-policy"]).succeeded();
    let files = [
        "chapplin.toml",
        "skills/refund-policy/SKILL.md",
        ".chapplin/register.rs",
        ".chapplin/files.tsv",
    ];
    let said = outcome.stderr.split_once("Added").unwrap().1;
    snapshot("add_skill", format!("{said}\n{}", sandbox.show(files)));
    assert_eq!(sandbox.run(&["add", "skill", "refund-policy"]).code, 1);
    assert_eq!(sandbox.run(&["add", "skill", "../Refund"]).code, 2);
}

#[test]
fn each_broken_skill_is_reported_and_add_changes_nothing() {
    let sandbox = Sandbox::project(&[
        ("skills/b/SKILL.md", SKILL),
        ("skills/c/skill.md", SKILL),
        ("skills/d/SKILL.md", "# No frontmatter\n"),
        ("skills/e/SKILL.md", "---\nname: e\ndescription: Use it: now\n---\n"),
        ("skills/f/SKILL.md", "---\nname: f\n---\n"),
        ("skills/Not_valid/SKILL.md", SKILL),
        ("skills/a/SKILL.md", SKILL),
    ]);
    (0..512).for_each(|index| sandbox.write(&format!("skills/a/{index}.txt"), ""));
    snapshot("error_skills", sandbox.run(&["add", "skill", "new"]));
    assert_eq!(sandbox.read("chapplin.toml"), "");
    assert!(!sandbox.path("skills/new").exists());
}
