//! Two questions that are open at once, and may be answered one at a time.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Form {
    name: String,
    confirm: bool,
}

pub fn tool() -> Tool {
    define_tool("multi_input", run)
        .description("Sign up two guests")
        .long_running()
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let (first, second) = tokio::try_join!(
        cx.elicit::<Form>("first", "Who is the first guest?"),
        cx.elicit::<Form>("second", "Who is the second guest?"),
    )?;
    let forms = first.accepted().into_iter().chain(second.accepted());
    let names: Vec<_> = forms
        .filter(|form| form.confirm)
        .map(|form| form.name)
        .collect();
    Ok(format!("Coming: {}", names.join(", ")))
}
