//! What the seller's answer says. All of it is the seller's word, and is read with that in mind.

use alloy_primitives::TxHash;
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use x402_types::util::Base64Bytes;
use x402_weather::http::{NoAnswer, read_body};

use super::wallet::Invoice;

/// How much of a seller's error message reaches the model.
const MAX_REASON: usize = 300;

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

    /// The transaction that settled our payment.
    pub fn transaction(&self) -> Option<TxHash> {
        let receipt: Value = self.header("payment-response")?;
        let hash = receipt["transaction"].as_str()?.parse().ok();
        hash.filter(|_| receipt["success"] == true)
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
