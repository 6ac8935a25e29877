//! What the seller's answer says. All of it is the seller's word, and is read with that in mind.

use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use x402_types::util::Base64Bytes;
use x402_weather::http::{NoAnswer, read_body};

use super::ledger::State;
use super::wallet::Invoice;

/// How much of a seller's error message reaches the model.
const MAX_REASON: usize = 300;

/// Parts of the reasons for a failed settlement that rule out a transfer. Others do not: facilitators
/// also report a failure when they lose track of a transaction that they have sent.
const NO_TRANSFER: [&str; 10] = [
    "facilitator_unreachable",
    "insufficient_balance",
    "insufficient_funds",
    "network_mismatch",
    "out_of_gas",
    "recipient_mismatch",
    "_signature",
    "valid_after",
    "valid_before",
    "value_mismatch",
];

pub struct Answer {
    pub status: StatusCode,
    pub body: Vec<u8>,
    headers: HeaderMap,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Result<Self, NoAnswer> {
        let mut response = request.send().await?;
        Ok(Self {
            body: read_body(&mut response).await?,
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
        })
    }

    pub fn invoice(&self) -> Option<Invoice> {
        self.header("payment-required")
    }

    /// What became of the payment that this answers. Anything unclear is `Unknown`.
    pub fn payment_state(&self) -> State {
        let receipt: Option<Value> = self.header("payment-response");
        if let Some(receipt) = receipt.as_ref().filter(|it| it["success"] == true) {
            let hash = receipt["transaction"]
                .as_str()
                .and_then(|it| it.parse().ok());
            return hash.map_or(State::Unknown, |transaction| State::Paid { transaction });
        }
        let reason = self.reason();
        let rules_out_transfer = NO_TRANSFER.iter().any(|part| reason.contains(part));
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let is_declined = match self.status {
            _ if receipt.is_some() => rules_out_transfer,
            // A new invoice means that verification failed, which comes before any settlement.
            // But a used nonce means that this very payment has been collected.
            StatusCode::PAYMENT_REQUIRED if self.invoice().is_some_and(|it| it.error.is_some()) => {
                !reason.contains("nonce")
            }
            StatusCode::PAYMENT_REQUIRED => rules_out_transfer,
            // Sellers do not settle after an error of their own. A proxy's error says nothing of that.
            StatusCode::SERVICE_UNAVAILABLE => body["statusCode"] == 503,
            status => status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT,
        };
        if is_declined {
            State::Declined
        } else {
            State::Unknown
        }
    }

    /// Why the request failed. Each x402 library has its own place for that.
    pub fn reason(&self) -> String {
        if self.status.is_redirection() {
            return "redirects are not followed; check X402_SERVER_URL".into();
        }
        let receipt: Value = self.header("payment-response").unwrap_or_default();
        let invoice: Value = self.header("payment-required").unwrap_or_default();
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let places = [
            &receipt["errorReason"],
            &invoice["error"],
            &body["details"],
            &body["message"],
            &body["error"],
        ];
        let reason = places.into_iter().find_map(Value::as_str);
        let letters = reason.unwrap_or("no reason given").chars();
        let letters = letters.map(|c| if c.is_control() { ' ' } else { c });
        letters.take(MAX_REASON).collect()
    }

    /// An x402 header is JSON in base64.
    fn header<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let encoded = Base64Bytes::from(self.headers.get(name)?.as_bytes());
        serde_json::from_slice(&encoded.decode().ok()?).ok()
    }
}
