//! `dev` scans at every save, so half-written code must give diagnostics and never a crash.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::generated::tool;
use crate::support::Sandbox;

const SAMPLES: [&str; 3] = [
    include_str!("../e2e/types/corpus/structs.rs"),
    include_str!("../e2e/types/corpus/enums.rs"),
    include_str!("../e2e/types/corpus/standard.rs"),
];

/// A tool whose input and output use every public type of the sample.
fn tool_around(sample: &str, name: &str) -> String {
    let items = sample.lines().filter_map(|line| line.strip_prefix("pub "));
    let names = items.filter_map(|item| item.split([' ', '<', '(', ';']).nth(1));
    let fields: String =
        names.enumerate().map(|(index, name)| format!("f{index}: {name},")).collect();
    let code: Vec<_> = sample.lines().filter(|line| !line.starts_with("//")).collect();
    let tool = tool(name).replace("_: ()", "_: All").replace("Result<()>", "Result<All>");
    format!(
        "{tool}{}\n#[derive(Serialize, Deserialize)] struct All {{ {fields} }}",
        code.join("\n")
    )
}

#[test]
fn words_swapped_at_random() {
    let mut runner = TestRunner::deterministic();
    let swaps = prop::collection::vec(any::<(Index, Index)>(), 1..30);
    let sandbox = Sandbox::project(&[]);
    for number in 0..120 {
        let text = tool_around(SAMPLES[number % SAMPLES.len()], &format!("t{number}"));
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut pieces: Vec<_> = text
            .split_inclusive(|it| !is_word(it))
            .map(|it| it.split_at(it.trim_end_matches(|it| !is_word(it)).len()))
            .collect();
        // Swapping the names of types keeps the syntax right, so the damage reaches past the parser.
        let names: Vec<_> =
            (0..pieces.len()).filter(|&it| pieces[it].0.starts_with(char::is_uppercase)).collect();
        for (to, from) in swaps.new_tree(&mut runner).unwrap().current() {
            pieces[*to.get(&names)].0 = pieces[*from.get(&names)].0;
        }
        let text: String = pieces.iter().flat_map(|&(word, rest)| [word, rest]).collect();
        sandbox.write(&format!("tools/t{number}.rs"), text);
    }
    let outcome = sandbox.run(&["gen", "--no-bundle"]);
    assert!(outcome.code <= 1 && !outcome.stderr.contains("panicked"), "{outcome}");
    assert!(outcome.stderr.matches("becomes `unknown`").count() > 100, "{outcome}");
}
