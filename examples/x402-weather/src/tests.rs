//! The tool against a seller that each test scripts. No chain is needed to see what gets signed.

use std::sync::{Arc, Mutex};

use alloy_signer_local::PrivateKeySigner;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::get};
use chapplin::testing::TestClient;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use x402_types::util::Base64Bytes;
use x402_weather::{env::Env, usdc};

use crate::settings::Settings;

struct Shop {
    client: TestClient,
    /// Every payment that reached the seller.
    payments: Arc<Mutex<Vec<Value>>>,
    _ledger: tempfile::NamedTempFile,
}

impl Shop {
    /// The seller makes `offers`, and meets a payment with `paid`. The budget is $0.02.
    async fn open(offers: Value, paid: fn() -> Response) -> Self {
        let payments = Arc::new(Mutex::new(Vec::new()));
        let seen = payments.clone();
        let invoice = encode(json!({ "x402Version": 2, "accepts": offers }));
        let weather = move |headers: HeaderMap| async move {
            let Some(header) = headers.get("payment-signature") else {
                let headers = [("payment-required", invoice)];
                return (StatusCode::PAYMENT_REQUIRED, headers).into_response();
            };
            let payment = Base64Bytes::from(header.as_bytes()).decode().unwrap();
            let payment: Value = serde_json::from_slice(&payment).unwrap();
            seen.lock().unwrap().push(payment);
            paid()
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let seller = Router::new().route("/v1/weather", get(weather));
        tokio::spawn(axum::serve(listener, seller).into_future());

        let key = PrivateKeySigner::random().to_bytes().to_string();
        let ledger = tempfile::NamedTempFile::new().unwrap();
        let env = Env::of([
            ("CLIENT_PRIVATE_KEY", key.as_str()),
            ("X402_SERVER_URL", &url),
            ("X402_BUDGET", "0.02"),
            ("X402_LEDGER", ledger.path().to_str().unwrap()),
        ]);
        let server = super::server(Settings::read(&env).unwrap()).unwrap();
        let client = server.test_client();
        Self {
            client,
            payments,
            _ledger: ledger,
        }
    }

    /// The result's text, as `Err` if it has `isError`.
    async fn ask(&self, city: &str) -> Result<String, String> {
        let arguments = json!({ "city": city });
        let result = self.client.call_tool("get_weather", arguments).await;
        match result.unwrap() {
            result if result.is_error() => Err(result.text()),
            result => Ok(result.text()),
        }
    }

    fn signed_amounts(&self) -> Vec<Value> {
        let payments = self.payments.lock().unwrap();
        let amount = |payment: &Value| payment["payload"]["authorization"]["value"].clone();
        payments.iter().map(amount).collect()
    }
}

fn encode(value: Value) -> String {
    Base64Bytes::encode(value.to_string()).to_string()
}

/// A fair offer, but for one field.
fn offer(field: &str, value: Value) -> Value {
    let mut offer = json!({
        "scheme": "exact",
        "network": "eip155:84532",
        "amount": "1000",
        "asset": usdc::token().address.to_string().to_lowercase(),
        "payTo": format!("0x{}", "11".repeat(20)),
        "maxTimeoutSeconds": 300,
        "extra": { "name": "USDC", "version": "2" },
    });
    offer[field] = value;
    offer
}

fn at(amount: &str) -> Value {
    offer("amount", json!(amount))
}

fn receipt() -> [(&'static str, String); 1] {
    let receipt = json!({ "success": true, "transaction": format!("0x{}", "ab".repeat(32)) });
    [("payment-response", encode(receipt))]
}

fn sunny() -> Response {
    let weather = json!({
        "city": "Tokyo", "condition": "sunny", "temperatureCelsius": 22, "humidityPercent": 45,
    });
    (receipt(), Json(weather)).into_response()
}

#[tokio::test]
async fn the_cheapest_allowed_offer_is_paid() {
    let mainnet = offer("network", json!("eip155:8453"));
    let shop = Shop::open(json!([mainnet, at("9000"), at("2000")]), sunny).await;
    let text = shop.ask("Tokyo").await.unwrap();
    assert!(
        text.starts_with("Tokyo: sunny, 22 °C, 45% humidity.\nPaid $0.002 in transaction 0xab")
    );
    assert_eq!(shop.signed_amounts(), ["2000"]);
}

#[tokio::test]
async fn other_terms_are_never_signed() {
    let permit2 = json!({ "name": "USDC", "version": "2", "assetTransferMethod": "permit2" });
    let other_asset = json!(format!("0x{}", "22".repeat(20)));
    let cases = [
        (offer("network", json!("eip155:8453")), "Base Sepolia"),
        (offer("asset", other_asset), "Base Sepolia"),
        (offer("extra", permit2), "transfer authorization"),
        (offer("scheme", json!("upto")), "exact price"),
        (offer("maxTimeoutSeconds", json!(u64::MAX)), "600 seconds"),
        (at("10001"), "$0.010001, over the cap of $0.01"),
        (at("18446744073709551617"), "exact price"),
        (at("-1"), "exact price"),
    ];
    for (offer, reason) in cases {
        let shop = Shop::open(json!([offer]), sunny).await;
        let error = shop.ask("Tokyo").await.unwrap_err();
        assert!(error.starts_with("Payment failed: "), "{error}");
        assert!(error.contains(reason), "{error}");
        assert!(error.ends_with("Nothing was paid."), "{error}");
        assert!(shop.signed_amounts().is_empty());
    }
}

#[tokio::test]
async fn a_seller_that_keeps_asking_gets_one_payment_a_call_and_no_more_than_the_budget() {
    let again = || StatusCode::PAYMENT_REQUIRED.into_response();
    let shop = Shop::open(json!([at("10000")]), again).await;
    for _ in 0..2 {
        let error = shop.ask("Tokyo").await.unwrap_err();
        assert!(error.contains("A payment of $0.01 was sent"), "{error}");
    }
    let error = shop.ask("Tokyo").await.unwrap_err();
    assert!(error.contains("$0.00 is left of the budget"), "{error}");
    assert_eq!(shop.signed_amounts(), ["10000", "10000"]);
}

#[tokio::test]
async fn only_what_may_have_been_paid_counts_against_the_budget() {
    fn status(code: u16) -> StatusCode {
        StatusCode::from_u16(code).unwrap()
    }
    fn unverified(error: &str) -> Response {
        let invoice = encode(json!({ "x402Version": 2, "error": error, "accepts": [] }));
        (status(402), [("payment-required", invoice)]).into_response()
    }
    fn unsettled(reason: &str) -> Response {
        let receipt = encode(json!({ "success": false, "errorReason": reason, "transaction": "" }));
        (status(402), [("payment-response", receipt)]).into_response()
    }
    let cases: [(fn() -> Response, bool); 10] = [
        (|| status(404).into_response(), false),
        (
            || (status(503), Json(json!({ "statusCode": 503 }))).into_response(),
            false,
        ),
        (|| unverified("the facilitator is down"), false),
        (
            || unsettled("invalid_exact_evm_insufficient_balance"),
            false,
        ),
        (|| unverified("invalid_exact_evm_nonce_already_used"), true),
        (|| unsettled("settlement_pending"), true),
        (|| unsettled("invalid_exact_evm_transaction_failed"), true),
        (|| unsettled("fetch failed"), true),
        (|| status(503).into_response(), true),
        (|| status(504).into_response(), true),
    ];
    for (paid, may_be_paid) in cases {
        let shop = Shop::open(json!([at("10000")]), paid).await;
        for _ in 0..2 {
            let error = shop.ask("Tokyo").await.unwrap_err();
            assert_eq!(error.contains("Outcome unknown"), may_be_paid, "{error}");
            assert_eq!(error.contains("Nothing was paid"), !may_be_paid, "{error}");
            assert!(
                !(may_be_paid && error.contains("Payment failed")),
                "{error}"
            );
        }
        let error = shop.ask("Tokyo").await.unwrap_err();
        assert_eq!(error.contains("left of the budget"), may_be_paid, "{error}");
    }
}

#[tokio::test]
async fn money_that_bought_nothing_is_reported() {
    let shop = Shop::open(json!([at("1000")]), || (receipt(), "rain").into_response()).await;
    let error = shop.ask("Tokyo").await.unwrap_err();
    assert!(error.contains("Paid $0.001 in transaction 0xab"), "{error}");
}

#[tokio::test]
async fn a_blank_city_costs_nothing() {
    let shop = Shop::open(json!([at("1000")]), sunny).await;
    for city in ["", " \t"] {
        assert!(shop.ask(city).await.unwrap_err().contains("`city`"));
    }
    assert!(shop.signed_amounts().is_empty());
}
