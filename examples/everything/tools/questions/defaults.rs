//! A form whose fields have defaults.

use chapplin::prelude::*;

use crate::fixtures::report;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Form {
    name: String,
    age: u8,
    score: f64,
    status: Status,
    verified: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

impl Default for Form {
    fn default() -> Self {
        Self {
            name: "John Doe".into(),
            age: 30,
            score: 95.5,
            status: Status::Active,
            verified: true,
        }
    }
}

pub fn tool() -> Tool {
    define_tool("test_elicitation_sep1034_defaults", run).description("Ask with defaults")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    Ok(format!(
        "Elicitation completed: {}",
        report(cx.elicit::<Form>("details", "Check your details").await?)
    ))
}
