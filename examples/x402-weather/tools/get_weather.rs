//! The one tool. Each call spends money, so it is marked neither read-only nor idempotent.

use chapplin::prelude::*;
use x402_weather::usdc::Usdc;

use crate::buyer::{Buyer, Cost, Failure, Purchase};

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The city's name in English.
    #[schemars(length(min = 1, max = 100), pattern(r"\S"), example = &"Tokyo")]
    city: String,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    weather: Weather,
    /// What this answer cost, in dollars of USDC, such as `$0.001`.
    price: String,
    /// The hash of the payment's transaction on Base Sepolia, if the seller gave one.
    transaction: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Weather {
    city: String,
    condition: String,
    temperature_celsius: f64,
    humidity_percent: f64,
}

pub fn tool() -> Tool {
    define_tool("get_weather", get_weather)
        .title("Get the weather")
        .description(
            "Get the weather in a city. The server buys each answer from a paid API with its own \
             wallet, so do not repeat a call without need.",
        )
        .destructive(false)
        .open_world(true)
}

async fn get_weather(Input { city }: Input, cx: Ctx) -> Result<Reply<Output>> {
    let buyer = cx.state::<Buyer>()?;
    let Purchase { goods, cost } = buyer.get("weather", &[("city", city.trim())]).await;
    let weather: Weather =
        goods.map_err(|failure| Error::msg(format!("{}\n{cost}", explain(failure))))?;

    let text = format!(
        "{}: {}, {} °C, {}% humidity.\n{cost}",
        weather.city, weather.condition, weather.temperature_celsius, weather.humidity_percent
    );
    let (price, transaction) = match cost {
        Cost::Paid(price, hash) => (price, Some(hash.to_string())),
        Cost::Unknown(price) => (price, None),
        Cost::Nothing | Cost::Declined => (Usdc(0), None),
    };
    let output = Output {
        weather,
        price: price.to_string(),
        transaction,
    };
    Ok(Reply::new(output).text(text))
}

fn explain(failure: Failure) -> String {
    match failure {
        Failure::Connection(cause) => {
            format!("Connection error: the weather could not be fetched, because the API {cause}")
        }
        Failure::Payment(reason) => format!("Payment failed: {reason}"),
        Failure::Unconfirmed(reason) => format!("Payment not confirmed: {reason}"),
        Failure::Api(status, reason) => format!("The weather API answered {status}: {reason}"),
    }
}
