//! The routes behind the real middleware, with a facilitator that approves and counts.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use alloy_primitives::Address;
use reqwest::{Client, Method};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use x402_types::facilitator::Facilitator;
use x402_types::proto::{
    SettleRequest, SettleResponse, SupportedResponse, VerifyRequest, VerifyResponse,
};
use x402_types::util::Base64Bytes;

use crate::routes;
use crate::weather::{Samples, Source, Weather};

#[derive(Default)]
struct Till {
    settled: AtomicUsize,
}

impl Facilitator for Till {
    type Error = Infallible;

    async fn verify(&self, _: &VerifyRequest) -> Result<VerifyResponse, Infallible> {
        Ok(VerifyResponse(json!({ "isValid": true, "payer": "0x" })))
    }

    async fn settle(&self, _: &SettleRequest) -> Result<SettleResponse, Infallible> {
        self.settled.fetch_add(1, SeqCst);
        Ok(SettleResponse(json!({ "success": true })))
    }

    async fn supported(&self) -> Result<SupportedResponse, Infallible> {
        Ok(SupportedResponse::default())
    }
}

struct Broken;

impl Source for Broken {
    async fn look_up(&self, _: &str) -> anyhow::Result<Option<Weather>> {
        anyhow::bail!("a detail that no buyer should read")
    }
}

/// Sends one paid request. Gives its status, its body, and how many payments were settled.
async fn buy(source: impl Source, method: Method, path: &str) -> (u16, Value, usize) {
    let till = Arc::new(Till::default());
    let app = routes::app(
        Arc::new(source),
        till.clone(),
        Address::repeat_byte(1),
        None,
    );
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());

    let client = Client::builder().no_proxy().build().unwrap();
    let unpaid = client.get(format!("{base}/weather")).send().await.unwrap();
    assert_eq!(unpaid.status(), 402);
    let invoice = Base64Bytes::from(unpaid.headers()["payment-required"].as_bytes());
    let invoice: Value = serde_json::from_slice(&invoice.decode().unwrap()).unwrap();

    let payment = json!({ "x402Version": 2, "accepted": invoice["accepts"][0], "payload": {} });
    let payment = Base64Bytes::encode(payment.to_string()).to_string();
    let request = client.request(method, format!("{base}{path}"));
    let paid = request.header("payment-signature", payment).send().await;
    let paid = paid.unwrap();
    let status = paid.status().as_u16();
    let body = paid.json().await.unwrap_or_default();
    (status, body, till.settled.load(SeqCst))
}

fn free_error(status: u16, message: &str) -> (u16, Value, usize) {
    let body = json!({ "statusCode": status, "message": message });
    (status, body, 0)
}

#[tokio::test]
async fn a_city_is_found_in_any_case() {
    let weather = Samples.look_up("SINGAPORE").await.unwrap().unwrap();
    assert_eq!(weather.city, "Singapore");
    assert_eq!(Samples.look_up("Atlantis").await.unwrap(), None);
}

#[tokio::test]
async fn the_weather_is_charged_once() {
    let tokyo = json!({
        "city": "Tokyo", "condition": "sunny", "temperatureCelsius": 22.0, "humidityPercent": 45,
    });
    let answer = buy(Samples, Method::GET, "/weather?city=Tokyo").await;
    assert_eq!(answer, (200, tokyo, 1));
}

#[tokio::test]
async fn errors_share_one_body_and_are_free() {
    let cases = [
        ("", 400, "city parameter is required"),
        ("?city=+", 400, "city parameter is required"),
        ("?city=a&city=b", 400, "city parameter must be given once"),
        ("?city=Oz", 404, "Weather data not found for city: Oz"),
        ("/Tokyo", 404, "No such route"),
    ];
    for (rest, status, message) in cases {
        let answer = buy(Samples, Method::GET, &format!("/weather{rest}")).await;
        assert_eq!(answer, free_error(status, message));
    }
    assert_eq!(
        buy(Broken, Method::GET, "/weather?city=Tokyo").await,
        free_error(503, "Weather service temporarily unavailable")
    );
}

#[tokio::test]
async fn other_methods_are_free() {
    let post = buy(Samples, Method::POST, "/weather?city=Tokyo").await;
    assert_eq!(post, free_error(405, "Only GET is allowed"));
    let head = buy(Samples, Method::HEAD, "/weather?city=Tokyo").await;
    assert_eq!(head, (405, Value::Null, 0));
}
