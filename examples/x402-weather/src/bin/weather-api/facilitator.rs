//! The client for the facilitator, which checks payments and puts them on the chain.
//!
//! The one in `x402-axum` follows redirects, and its errors, which buyers read, hold its URL.

use std::time::Duration;

use chapplin::tracing::{info, warn};
use reqwest::{Client, StatusCode, Url};
use serde_json::Value;
use x402_types::facilitator::Facilitator;
use x402_types::proto::{
    SettleRequest, SettleResponse, SupportedResponse, VerifyRequest, VerifyResponse,
};
use x402_weather::http::{self, NoAnswer, read_body};

#[derive(Clone)]
pub struct Remote {
    http: Client,
    base: Url,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the facilitator {0}")]
    NoAnswer(#[from] NoAnswer),
    #[error("the facilitator answered {0} with no verdict")]
    NoVerdict(StatusCode),
}

impl Remote {
    pub fn new(base: Url, timeout: Duration) -> reqwest::Result<Self> {
        let http = http::client(&base, timeout)?;
        Ok(Self { http, base })
    }

    /// Gives the answer's JSON, whose field `verdict` says yes or no.
    async fn post(&self, route: &str, body: &VerifyRequest, verdict: &str) -> Result<Value, Fault> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{route}", self.base.path()));
        let sent = self.http.post(url).json(body).send().await;
        let mut response = sent.map_err(NoAnswer::from)?;
        let body = read_body(&mut response).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        // Facilitators differ in the status of a no. A yes counts only with a 2xx.
        match answer[verdict].as_bool() {
            Some(yes) if !yes || response.status().is_success() => Ok(answer),
            _ => Err(Fault::NoVerdict(response.status())),
        }
    }
}

impl Facilitator for Remote {
    type Error = Fault;

    async fn verify(&self, request: &VerifyRequest) -> Result<VerifyResponse, Fault> {
        let answer = self.post("verify", request, "isValid").await;
        let answer = answer.inspect_err(|fault| warn!("a payment was not verified: {fault}"))?;
        Ok(VerifyResponse(answer))
    }

    async fn settle(&self, request: &SettleRequest) -> Result<SettleResponse, Fault> {
        let answer = self.post("settle", request, "success").await;
        let answer = answer.inspect_err(|fault| warn!("a settlement's end is unknown: {fault}"))?;
        info!("settlement: {answer}");
        Ok(SettleResponse(answer))
    }

    /// The middleware asks this on every request, paid or not, and an `exact` price on an EVM
    /// chain makes no use of it. Not asking keeps the 402 quick while the facilitator is away.
    async fn supported(&self) -> Result<SupportedResponse, Fault> {
        Ok(SupportedResponse::default())
    }
}
