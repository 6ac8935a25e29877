//! The client for the facilitator, which checks payments and puts them on the chain.
//!
//! The one in `x402-axum` follows redirects, and its errors, which buyers read, hold its URL.

use std::sync::Arc;
use std::time::Duration;

use chapplin::tracing::{Instrument, info, info_span, warn};
use reqwest::{Client, StatusCode, Url};
use serde_json::{Value, json};
use tokio::sync::RwLock;
use tokio::time::timeout;
use x402_types::facilitator::Facilitator;
use x402_types::proto::{
    SettleRequest, SettleResponse, SupportedResponse, VerifyRequest, VerifyResponse,
};
use x402_weather::http::{self, NoAnswer, SETTLEMENT_WAIT, read_body};

/// Starts the text of [`Error::OutcomeUnknown`]. The middleware passes on only an error's text.
pub const OUTCOME_UNKNOWN: &str = "Outcome unknown, the payment may have gone through";

#[derive(Clone)]
pub struct Remote {
    http: Client,
    base: Url,
    timeout: Duration,
    /// Each settlement under way holds this for reading.
    settling: Arc<RwLock<()>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the facilitator {0}")]
    NoAnswer(#[from] NoAnswer),
    #[error("the facilitator answered {0} with no verdict")]
    NoVerdict(StatusCode),
    #[error("the facilitator is still waiting for the transaction")]
    Pending,
    #[error("{OUTCOME_UNKNOWN}: {0}")]
    OutcomeUnknown(Box<Error>),
}

impl Remote {
    pub fn new(base: Url, timeout: Duration) -> reqwest::Result<Self> {
        let http = http::client(&base, timeout)?;
        Ok(Self {
            http,
            base,
            timeout,
            settling: Arc::default(),
        })
    }

    /// Gives the settlements under way one more timeout to end, and so to be logged.
    pub async fn finish(&self) {
        if timeout(self.timeout, self.settling.write()).await.is_err() {
            warn!("stopping while a settlement's outcome is unknown");
        }
    }

    /// Gives the answer's JSON, whose field `verdict` says yes or no.
    async fn post(
        &self,
        route: &str,
        body: &VerifyRequest,
        verdict: &str,
        limit: Duration,
    ) -> Result<Value, Error> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{route}", self.base.path()));
        let sent = self.http.post(url).json(body).timeout(limit).send().await;
        let mut response = sent.map_err(NoAnswer::from)?;
        let body = read_body(&mut response).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        // Facilitators differ in the status of a no. A yes counts only with a 2xx.
        match answer[verdict].as_bool() {
            Some(yes) if !yes || response.status().is_success() => Ok(answer),
            _ => Err(Error::NoVerdict(response.status())),
        }
    }

    async fn settle_and_log(self, request: SettleRequest) -> Result<Value, Error> {
        let _under_way = self.settling.read().await;
        info!("settlement started");
        let limit = self.timeout.max(SETTLEMENT_WAIT);
        let answer = match self.post("settle", &request, "success", limit).await {
            Err(Error::NoAnswer(NoAnswer::Unreachable(_))) => {
                json!({ "success": false, "errorReason": "facilitator_unreachable" })
            }
            answer => {
                answer.inspect_err(|error| warn!("a settlement's outcome is unknown: {error}"))?
            }
        };
        info!("settlement: {answer}");
        match answer["errorReason"] == "settlement_pending" {
            true => Err(Error::Pending),
            false => Ok(answer),
        }
    }
}

impl Facilitator for Remote {
    type Error = Error;

    async fn verify(&self, request: &VerifyRequest) -> Result<VerifyResponse, Error> {
        let answer = self.post("verify", request, "isValid", self.timeout).await;
        let mut answer =
            answer.inspect_err(|error| warn!("a payment was not verified: {error}"))?;
        // The protocol makes `payer` optional. The middleware requires it, and then ignores it.
        if !answer["payer"].is_string() {
            answer["payer"] = json!("");
        }
        Ok(VerifyResponse(answer))
    }

    async fn settle(&self, request: &SettleRequest) -> Result<SettleResponse, Error> {
        let json: Value = serde_json::from_str(request.as_str()).unwrap_or_default();
        let authorization = &json["paymentPayload"]["payload"]["authorization"];
        let span =
            info_span!("payment", from = %authorization["from"], nonce = %authorization["nonce"]);
        // In a task of its own, which outlives a timeout or a buyer's hang-up to log the outcome.
        let settling = tokio::spawn(
            self.clone()
                .settle_and_log(request.clone())
                .instrument(span),
        );
        let answer = match timeout(self.timeout, settling).await {
            Ok(Ok(answer)) => answer,
            _ => Err(NoAnswer::Timeout.into()),
        };
        answer
            .map(SettleResponse)
            .map_err(|error| Error::OutcomeUnknown(error.into()))
    }

    /// The middleware asks this on every request, paid or not, and an `exact` price on an EVM
    /// chain makes no use of it. Not asking keeps the 402 quick while the facilitator is away.
    async fn supported(&self) -> Result<SupportedResponse, Error> {
        Ok(SupportedResponse::default())
    }
}
