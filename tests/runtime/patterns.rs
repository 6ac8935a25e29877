//! Patterns, held against V8's regular expressions.

use chapplin::prelude::*;
use chapplin::testing::TestClient;
use futures::executor::block_on;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::generate::samples;
use crate::support::{client, judge, refusal, server, written};

fn checking(pattern: &str) -> TestClient {
    written(json!({ "type": "object", "properties": { "s": { "pattern": pattern } } }))
}

/// Whether the text matches, or why that cannot be told.
fn matches(client: &TestClient, text: &str) -> std::result::Result<bool, String> {
    let result = block_on(client.call_tool("echo", json!({ "s": text }))).unwrap();
    match result.text() {
        _ if !result.is_error() => Ok(true),
        text if text.starts_with("invalid argument `s`: expected") => Ok(false),
        text => Err(text),
    }
}

/// Gives how many of the patterns V8 could read.
fn agree(cases: Vec<(String, Vec<String>)>) -> usize {
    let verdicts = judge("patterns", &cases);
    for ((pattern, texts), expected) in cases.iter().zip(&verdicts) {
        let client = checking(pattern);
        let Some(expected) = expected else {
            let liberty =
                pattern.contains('-') || pattern.contains(r"\:") || pattern.contains(r"\,");
            assert!(matches(&client, "").is_err() || liberty, "/{pattern}/ is broken");
            continue;
        };
        for (text, expected) in texts.iter().zip(expected) {
            assert_eq!(matches(&client, text), Ok(*expected), "/{pattern}/ on {text:?}");
        }
    }
    verdicts.iter().flatten().count()
}

fn one_of(words: &'static str) -> impl Strategy<Value = String> + Clone {
    select(Vec::from_iter(words.split_whitespace().map(str::to_owned)))
}

#[test]
fn random_patterns_match_as_in_javascript() {
    let atom = one_of(
        r"a a a b b é 😀 . \d \D \w \W \s \S \n \. [ab] [^a] [a-é] [^\W1] [] [^] [\s\d-] [\b] \p{L}
        \P{Ll} [^\p{N}a] \x61 \u00e9 \u{1F600} \uD83D\uDE00 \uD83D \cJ \0",
    );
    let repeat = one_of("* + ? *? {2} {0} {1,} {0,2} {2,3}?");
    let term = prop_oneof![3 => atom.clone(), 1 => one_of(r"^ $ \b \B"), 2 => (atom, repeat.clone()).prop_map(|(a, r)| a + &r)];
    let pattern = term.prop_recursive(4, 16, 3, move |inner| {
        prop_oneof![
            3 => vec(inner.clone(), 0..4).prop_map(|parts| parts.concat()),
            1 => vec(inner.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
            1 => (inner.clone(), repeat.clone()).prop_map(|(body, r)| format!("(?:{body}){r}")),
            2 => (one_of("= ! <= <!"), inner).prop_map(|(look, body)| format!("(?{look}{body})")),
        ]
    });
    let pattern =
        (pattern, any::<bool>()).prop_map(|(p, whole)| if whole { format!("^{p}$") } else { p });
    let text = "[ab]{0,4}|[abé😀A1_ \n.\u{2028}]{0,5}";
    assert_eq!(agree(samples(1000, (pattern, vec(text, 12)))), 1000);
}

#[test]
fn any_text_is_a_pattern_here_if_it_is_one_in_javascript() {
    let piece = one_of(
        r"a b é ( ) (?: (?= (?<! (?<n> (? [ [^ ] { } {0} {2,0} , - | * + ? ^ $ \ \u \x \c \p{L} \b 00",
    );
    let pattern = vec(piece, 1..6).prop_map(|pieces| pieces.concat());
    let pattern = pattern.prop_filter("two groups of one name", |p| p.matches("<n>").count() < 2);
    assert!(agree(samples(2000, (pattern, vec("[ab,é-]{0,3}", 4)))) > 100);
}

#[test]
fn classes_have_the_members_that_they_have_in_javascript() {
    let names =
        "L Lu Ll Lt LC Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp
        C Cc Cf Cs Co Cn Letter gc=Lu General_Category=Decimal_Number Any ASCII Assigned Alphabetic
        Lowercase Uppercase White_Space";
    let patterns = names.split_whitespace().map(|name| format!(r"\p{{{name}}}"));
    let patterns = patterns.chain([r"\s", r"\w", r"\d", "."].map(str::to_owned));
    let texts = "aZǅʰ天\u{301}\u{903}\u{20dd}7٣Ⅳ½_-()«»!+€^© \t\r\u{85}\u{a0}\u{2028}\u{2029}\u{feff}\u{e000}\u{ffff}😀";
    let texts = Vec::from_iter(texts.chars().map(String::from));
    assert_eq!(agree(Vec::from_iter(patterns.map(|p| (p, texts.clone())))), 52);
}

#[test]
fn punctuation_may_be_escaped_and_a_dash_may_follow_a_class() {
    let client = checking(r"^[\w-.]+\@\#$");
    assert_eq!(matches(&client, "a-b.c@#"), Ok(true));
    assert_eq!(matches(&client, "a,b@#"), Ok(false));
}

#[test]
fn what_makes_backtracking_explode_is_answered() {
    let text = "a".repeat(100_000) + "!";
    for pattern in ["^(a+)+$", "(a|aa)*b", "(?=(a*)*b)", "(?<=b.*)!", "^.{1,65535}$"] {
        assert_eq!(matches(&checking(pattern), &text), Ok(false), "{pattern}");
    }
    assert_eq!(
        matches(&checking("a{50000}b"), &text).unwrap_err(),
        "invalid arguments: too deep or too complex to check"
    );
}

#[test]
fn a_pattern_that_cannot_be_enforced_stops_the_server() {
    #[derive(Deserialize, JsonSchema)]
    struct Input {
        #[schemars(regex(pattern = r"(.)\1"))]
        _double: String,
    }
    let tool = define_tool("t", async |_: Input, _| Ok::<_, Error>(()));
    assert_eq!(
        refusal(server().tool(tool)),
        r"the tool `t` has the pattern `(.)\1`, which cannot be enforced: backreferences are not supported"
    );
}

#[test]
fn a_form_with_such_a_pattern_is_not_shown() {
    let ask = async |(): (), cx: Ctx| {
        let field = json!({ "type": "string", "pattern": "(?i)a" });
        let form = json!({ "type": "object", "properties": { "s": field } });
        cx.elicit_with_schema("k", "Fill in", form).await.map(drop)
    };
    let result = block_on(client(define_tool("ask", ask)).call_tool("ask", json!({}))).unwrap();
    assert!(result.text().contains("the form `k` has the pattern `(?i)a`"), "{result:?}");
}

#[test]
fn in_a_written_schema_it_refuses_what_it_applies_to() {
    let deep = "(".repeat(100_000);
    for (pattern, why) in [
        ("(?i)a", "There are no flags"),
        (r"\p{Script=Greek}", "write ranges"),
        (r"\Aa", "no escape of ECMA-262"),
        ("[[:alpha:]]", "out of place"),
        ("((){9999}){9999}", "too large"),
        (&deep, "nest more than 64 deep"),
    ] {
        let client = checking(pattern);
        let fault = matches(&client, "a").unwrap_err();
        assert!(fault.starts_with("invalid argument `s`: cannot be checked"), "{fault}");
        assert!(fault.contains(why), "{fault}");
        assert!(!block_on(client.call_tool("echo", json!({ "t": "a" }))).unwrap().is_error());
    }
}
