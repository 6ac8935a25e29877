//! A form with a written schema: every way to offer choices.

use chapplin::prelude::*;

use crate::fixtures::report;

fn schema() -> Value {
    let plain = json!({ "type": "string", "enum": ["option1", "option2", "option3"] });
    let titled = json!([
        { "const": "value1", "title": "First" },
        { "const": "value2", "title": "Second" },
        { "const": "value3", "title": "Third" },
    ]);
    json!({
        "type": "object",
        "properties": {
            "untitledSingle": plain,
            "titledSingle": { "type": "string", "oneOf": titled },
            "legacyEnum": {
                "type": "string",
                "enum": ["opt1", "opt2", "opt3"],
                "enumNames": ["One", "Two", "Three"],
            },
            "untitledMulti": { "type": "array", "items": plain },
            "titledMulti": { "type": "array", "items": { "anyOf": titled } },
        },
    })
}

pub fn tool() -> Tool {
    define_tool("test_elicitation_sep1330_enums", run).description("Ask with each kind of choice")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let answer = cx.elicit_with_schema("choices", "Choose", schema()).await?;
    Ok(format!("Elicitation completed: {}", report(answer)))
}
