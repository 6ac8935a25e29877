//! The server's call log under `dev`, where one person watches: what was called and how it went.

use std::collections::BTreeMap;

use super::print::{CYAN, RESET, YELLOW};

/// The short form of `line`, if it is the log's entry for a call.
pub fn shorten(line: &str) -> Option<String> {
    let words = shlex::split(line.strip_prefix(" INFO call ")?)?;
    let fields: BTreeMap<_, _> =
        words.iter().map(|it| it.split_once('=')).collect::<Option<_>>()?;
    let verb = match *fields.get("method")? {
        "tools/call" => "Called",
        "resources/read" => "Read",
        "resources/subscribe" => "Subscribed",
        "prompts/get" => "Prompt",
        _ => return None,
    };
    let name = fields.get("name").filter(|it| !it.is_empty()).unwrap_or(&"an unknown resource");
    let subject = fields.get("caller")?.strip_prefix("subject:");
    let subject = subject.map(|it| format!(" for {it}")).unwrap_or_default();
    let code = fields.get("code").map(|it| format!(" [{it}]")).unwrap_or_default();
    let (outcome, milliseconds) = (fields.get("outcome")?, fields.get("ms")?.parse::<f64>().ok()?);
    let (colour, id) = match *outcome {
        "ok" | "input_required" => (CYAN, String::new()),
        // The server's other lines about this call carry its id.
        _ => (YELLOW, format!(" (call {})", fields.get("id")?)),
    };
    let outcome = outcome.replace('_', " ");
    Some(format!(
        "{colour}{verb:>12}{RESET} {name}{subject}: {outcome}{code} in {milliseconds:.1} ms{id}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortens_a_call_and_nothing_else() {
        let short = |line: &str| Some(anstream::adapter::strip_str(&shorten(line)?).to_string());
        let line = r#" INFO call method=tools/call name="a \"b\"" caller="subject:ada" outcome=invalid code="too_much" ms=1.26 id=7"#;
        let expected = r#"      Called a "b" for ada: invalid [too_much] in 1.3 ms (call 7)"#;
        assert_eq!(short(line).as_deref(), Some(expected));
        for other in [" INFO call me later", " INFO call method=own", "call method=tools/call"] {
            assert_eq!(short(other), None);
        }
    }
}
