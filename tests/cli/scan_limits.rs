//! Source that is too big, too deep or endless is refused, and all that is within the limits is read.

use crate::diagnostics::refuses;
use crate::generated::{generate, tool};
use crate::support::Sandbox;

/// Code in which syn, or our own walk of its tree, recurses once for each repeat.
const CHAINS: [(&str, &str, &str, &str); 14] = [
    ("fn f() { ", "- ", "1", " }"),
    ("fn f() { ", "& ", "1", " }"),
    ("fn f() { ", "return ", "1", " }"),
    ("fn f() { ", "a = ", "1", " }"),
    ("fn f() { ", "a + ", "1", " }"),
    ("fn f() { ", "|| ", "1", " }"),
    ("fn f() { ", "|a, b| ", "1", " }"),
    ("fn f() { ", "move |a, b| ", "1", " }"),
    ("fn f() { a", "?", "", " }"),
    ("fn f() { ", "if a {} else ", "{}", " }"),
    ("fn f() { let ", "a @ ", "b", " = 1; }"),
    ("type T = ", "& ", "u8", ";"),
    ("type T = ", "fn() -> ", "u8", ";"),
    ("use ", "a::", "b", ";"),
];

fn stderr_of(text: &str) -> String {
    let sandbox = Sandbox::project(&[("tools/a.rs", text)]);
    let outcome = sandbox.run(&["gen", "--no-bundle"]);
    assert_eq!(outcome.code, i32::from(outcome.stderr.contains("error")), "{outcome}");
    outcome.stderr
}

fn tokens_in(text: &str) -> usize {
    let words = text.split(|it: char| !it.is_alphabetic()).filter(|it| !it.is_empty());
    words.count() + text.matches(|it: char| it.is_ascii_punctuation() && !")}".contains(it)).count()
}

#[test]
fn a_chain_is_read_up_to_the_limit_and_refused_past_it() {
    for (start, link, last, end) in CHAINS {
        let chain = |links| format!("{start}{}{last}{end}", link.repeat(links));
        let stderr = stderr_of(&chain(4080 / tokens_in(link)));
        assert!(stderr.contains("Generated"), "{link}: {stderr}");
        let stderr = stderr_of(&chain(20_000));
        assert!(stderr.contains("can chain at most 4096 tokens"), "{link}: {stderr}");
    }
}

#[test]
fn commas_do_not_hide_nested_generics() {
    let nested = |depth| format!("type T = {}u8{};", "Map<A, ".repeat(depth), ">".repeat(depth));
    assert!(stderr_of(&nested(800)).contains("Generated"));
    assert!(stderr_of(&nested(20_000)).contains("can chain at most 4096 tokens"));
}

#[test]
fn brackets_nest_up_to_the_limit() {
    let nested = |depth| format!("const A: u8 = {}1{};", "(".repeat(depth), ")".repeat(depth));
    assert!(stderr_of(&nested(128)).contains("Generated"));
    for depth in [129, 100_000] {
        assert!(stderr_of(&nested(depth)).contains("brackets can nest at most 128 deep"));
    }
}

#[test]
fn long_code_that_is_not_deep_is_read() {
    let parts = [
        "/// A line of the manual.\n".repeat(5000),
        "fn f() {}\n".repeat(5000),
        format!("const TABLE: &[u32] = &[{}];", "1 << 3, A | B, a || b, ".repeat(5000)),
        format!("fn g() {{ match a {{ {} }} }}", "1 | 2 if a < b => {} ".repeat(5000)),
        format!("fn h() {{ html! {{ {} }} }}", "<p>some words</p>".repeat(5000)),
        format!("struct S {{ {} }}", "a: Map<u8, u8>, ".repeat(5000)),
    ];
    assert!(stderr_of(&parts.concat()).contains("Generated"));
}

#[test]
fn a_file_past_the_size_limit() {
    let comment = |bytes: usize| format!("//{}", "x".repeat(bytes - 2));
    assert!(stderr_of(&comment(4 << 20)).contains("Generated"));
    refuses("file_size", &[("tools/data.rs", &comment((4 << 20) + 1))]);
}

#[test]
fn types_that_never_end() {
    let returning = |name: &str, output: &str, items: &str| {
        tool(name).replace("Result<()>", &format!("Result<{output}>")) + items
    };
    let level = |n: usize| {
        format!("#[derive(Serialize)] struct L{n}<T>(L{0}<Vec<T>>, L{0}<Option<T>>);\n", n + 1)
    };
    let levels = (0..40).map(level).collect::<String>() + "#[derive(Serialize)] struct L40<T>(T);";
    let grows = "#[derive(Serialize)]\nstruct Nest<T> {\n    deeper: Option<Box<Nest<Vec<T>>>>,\n    wider: Vec<Nest<(T, T)>>,\n}\n";
    refuses(
        "endless_types",
        &[
            ("tools/alias.rs", &returning("a", "A", "type A = Vec<B>;\ntype B = A;\n")),
            ("tools/grows.rs", &returning("b", "Nest<u8>", grows)),
            ("tools/many.rs", &returning("c", "L0<u8>", &levels)),
        ],
    );
}

#[test]
fn circles_of_imports_and_modules_end() {
    let items = "use self::A as B; use self::B as A; use self::*; use m::*; mod m { pub use super::*; pub use self::n::*; }";
    assert!(
        stderr_of(&(tool("a").replace("Result<()>", "Result<A>") + items))
            .contains("`A` becomes `unknown`")
    );
    assert!(
        stderr_of("#[path = \"a.rs\"] mod again;").contains("is already a module around this one")
    );
}

#[test]
fn enums_that_all_stand_for_each_other_end() {
    let variants: String = (0..20).map(|n| format!("V{n}(Box<E{n}>), ")).collect();
    let item =
        |n| format!("#[derive(Serialize)] #[serde(untagged)] enum E{n} {{ {variants} End(u8) }}");
    let text =
        tool("a").replace("Result<()>", "Result<E0>") + &(0..20).map(item).collect::<String>();
    let sandbox = Sandbox::project(&[("tools/a.rs", &text)]);
    generate(&sandbox);
    assert!(sandbox.read(".chapplin/types/tools/a.rs.d.ts").contains("export type E0 = number;"));
}

/// A tool that returns `L0`, with `layer(n)` for each `n` below `count`, and a struct at the end.
fn layers(count: usize, layer: impl Fn(usize, usize) -> String) -> String {
    let layers: String = (0..count).map(|n| layer(n, n + 1) + "\n").collect();
    let last = format!("#[derive(Serialize)] struct L{count} {{ end: u8 }}");
    tool("a").replace("Result<()>", "Result<L0>") + &layers + &last
}

fn flattening(name: &str, first: &str, second: &str) -> String {
    let fields = format!("#[serde(flatten)] a: {first}, #[serde(flatten)] b: {second}");
    format!("#[derive(Serialize)] struct {name} {{ {fields} }}")
}

#[test]
fn a_struct_that_is_flattened_twice_in_each_layer() {
    let twice = |n, next| flattening(&format!("L{n}"), &format!("L{next}"), &format!("L{next}"));
    assert!(stderr_of(&layers(60, twice)).contains("Generated"));

    let diamond = |n, next| {
        let side = |name| flattening(&format!("{name}{n}"), &format!("L{next}"), "()");
        flattening(&format!("L{n}"), &format!("A{n}"), &format!("B{n}")) + &side("A") + &side("B")
    };
    assert!(stderr_of(&layers(6, diamond)).contains("Generated"));
    assert!(stderr_of(&layers(60, diamond)).contains("can flatten at most 4096 others"));
}

#[test]
fn aliases_and_newtypes_nest_up_to_the_limit() {
    let alias = |n, next| format!("type L{n} = L{next};");
    let newtype = |n, next| format!("#[derive(Serialize)] struct L{n}(L{next});");
    assert!(stderr_of(&layers(255, alias)).contains("Generated"));
    for text in [layers(256, alias), layers(20_000, alias), layers(5000, newtype)] {
        assert!(stderr_of(&text).contains("can nest at most 256 deep"));
    }
}

#[cfg(unix)]
#[test]
fn pairs_of_links_that_double_the_paths_at_each_level() {
    let sandbox = Sandbox::empty();
    sandbox.run(&["new", ".", "--name", "demo", "--ui", "none", "--no-git"]).succeeded();
    for level in 0..=40 {
        sandbox.write(&format!("tools/l{level}/helper.rs"), "");
    }
    for (level, name) in (0..40).flat_map(|level| [(level, "a"), (level, "b")]) {
        let link = sandbox.path(&format!("tools/l{level}/{name}"));
        std::os::unix::fs::symlink(format!("../l{}", level + 1), link).unwrap();
    }
    let outcome = sandbox.run(&["gen"]);
    assert!(outcome.code == 1 && outcome.stderr.contains("by at most 100 paths"), "{outcome}");
}

#[test]
fn a_thousand_definitions() {
    let sandbox = Sandbox::project(&[]);
    for number in 0..1000 {
        sandbox.write(&format!("tools/t{number}.rs"), tool(&format!("t{number}")));
    }
    generate(&sandbox);
    assert_eq!(sandbox.read(".chapplin/register.rs").matches("::tool,").count(), 1000);
    assert_eq!(sandbox.list(".chapplin/types/tools").len(), 1000);
}
