//! A tool with a view. The model gets a summary, and `chart.tsx` alone gets every point.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The heading above the chart.
    #[schemars(example = &"Visitors this week")]
    title: Option<String>,
    /// How to draw the points.
    #[serde(default)]
    kind: Kind,
    /// The points to draw, in order.
    #[schemars(length(min = 1, max = 50), example = example_data())]
    data: Vec<Point>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    Bar,
    Line,
    Pie,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Point {
    label: String,
    #[schemars(range(min = -1e15, max = 1e15))]
    value: f64,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    kind: Kind,
    count: usize,
    total: f64,
    /// The label of the largest value.
    highest: String,
}

#[derive(Serialize)]
struct Meta {
    points: Vec<Point>,
}

pub fn tool() -> Tool {
    define_tool("show_chart", show_chart)
        .title("Chart")
        .description("Draw labelled values as a bar, line or pie chart")
        .read_only()
}

pub fn app() -> App {
    // A view has no network but for what is declared here. This one fetches nothing: the domain
    // is there to show the declaration, and the dev page's enforcing of it.
    define_app()
        .connect_domains(["https://api.example.com"])
        .prefers_border(true)
}

async fn show_chart(input: Input, _cx: Ctx) -> Result<Reply<Output, Meta>> {
    let Input { title, kind, data } = input;
    if kind == Kind::Pie
        && let Some(point) = data.iter().find(|point| point.value < 0.0)
    {
        let label = &point.label;
        return Err(Error::invalid(format!(
            "`{label}` is negative, which a pie cannot show; use a bar chart"
        )));
    }
    let highest = data.iter().max_by(|a, b| a.value.total_cmp(&b.value));
    let output = Output {
        kind,
        count: data.len(),
        total: data.iter().map(|point| point.value).sum(),
        highest: highest.map(|point| point.label.clone()).unwrap_or_default(),
    };
    let text = format!(
        "Drew {}; the highest value is {}.",
        title.as_deref().unwrap_or("the chart"),
        output.highest
    );
    Ok(Reply::new(output).text(text).meta(Meta { points: data }))
}

/// Shown to the model in the schema, and the starting value of the dev page's form.
fn example_data() -> Vec<Point> {
    let days = std::iter::zip(["Mon", "Tue", "Wed", "Thu"], [320.0, 480.0, 410.0, 655.0]);
    days.map(|(label, value)| Point {
        label: label.to_owned(),
        value,
    })
    .collect()
}
