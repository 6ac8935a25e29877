//! A plain tool: typed input, typed output.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The city's name.
    #[schemars(length(min = 1, max = 100), example = &"Lisbon")]
    city: String,
    /// The scale of the temperature.
    #[serde(default)]
    unit: Unit,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unit {
    #[default]
    Celsius,
    Fahrenheit,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    city: String,
    temperature: f64,
    unit: Unit,
    condition: Condition,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Condition {
    Sunny,
    Cloudy,
    Rainy,
}

pub fn tool() -> Tool {
    define_tool("get_weather", get_weather)
        .title("Weather")
        .description("Give made-up weather for a city, worked out from its name")
        .read_only()
}

async fn get_weather(Input { city, unit }: Input, _cx: Ctx) -> Result<Output> {
    let seed: usize = city.to_lowercase().bytes().map(usize::from).sum();
    let celsius = (seed % 31) as f64;
    let temperature = match unit {
        Unit::Celsius => celsius,
        Unit::Fahrenheit => (celsius * 1.8 + 32.0).round(),
    };
    let condition = [Condition::Sunny, Condition::Cloudy, Condition::Rainy][seed % 3];
    Ok(Output {
        city,
        temperature,
        unit,
        condition,
    })
}
