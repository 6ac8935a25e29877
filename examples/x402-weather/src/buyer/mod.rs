//! A client for a paid API: ask, and on a 402 pay once and ask again.
//!
//! `x402-reqwest` does these steps as middleware, but does not tell its caller whether a payment
//! was signed. Our budget and our errors depend on just that.

mod answer;
mod budget;
mod wallet;

use std::fmt;

use alloy_primitives::TxHash;
use chapplin::tracing::info;
use reqwest::{Client, StatusCode, Url};
use serde::de::DeserializeOwned;
use x402_weather::http::{self, NoAnswer};
use x402_weather::usdc::Usdc;

use crate::settings::Settings;
use answer::Answer;
use wallet::{Refusal, Wallet};

pub struct Buyer {
    http: Client,
    api: Url,
    wallet: Wallet,
}

/// How a request ended, and what it cost. The two are independent: money can be lost on a failure.
pub struct Purchase<T> {
    pub goods: Result<T, Failure>,
    pub cost: Cost,
}

#[derive(Debug)]
pub enum Failure {
    Connection(NoAnswer),
    /// We would not pay, or the seller would not take the payment.
    Payment(String),
    /// The API's own error, such as an unknown city.
    Api(StatusCode, String),
}

#[derive(Clone, Copy)]
pub enum Cost {
    Nothing,
    /// A payment was sent, and no receipt came back.
    Signed(Usdc),
    Paid(Usdc, TxHash),
}

impl Buyer {
    pub fn new(settings: Settings) -> reqwest::Result<Self> {
        Ok(Self {
            http: http::client(&settings.api, settings.timeout)?,
            api: settings.api,
            wallet: Wallet::new(settings.key, settings.max_price, settings.budget),
        })
    }

    /// Gets the JSON at `route`, which is one segment below the API's URL.
    pub async fn get<T: DeserializeOwned>(
        &self,
        route: &str,
        query: &[(&str, &str)],
    ) -> Purchase<T> {
        let mut url = self.api.clone();
        url.set_path(&format!("{}{route}", self.api.path()));
        url.query_pairs_mut().extend_pairs(query);

        let mut cost = Cost::Nothing;
        let goods = self.ask(url, &mut cost).await.and_then(read);
        Purchase { goods, cost }
    }

    async fn ask(&self, url: Url, cost: &mut Cost) -> Result<Answer, Failure> {
        let request = || self.http.get(url.clone());
        let answer = Answer::to(request()).await?;
        if answer.status != StatusCode::PAYMENT_REQUIRED {
            return Ok(answer);
        }

        let invoice = answer.invoice().ok_or(Refusal::NoOffer)?;
        let payment = self.wallet.pay(invoice).await?;
        *cost = Cost::Signed(payment.price);

        // There is no further try: each would need a new payment, and the seller could collect all.
        let answer = Answer::to(request().header("payment-signature", payment.header)).await?;
        if let Some(transaction) = answer.transaction() {
            info!(price = %payment.price, %transaction, "the seller collected the payment");
            *cost = Cost::Paid(payment.price, transaction);
        }
        Ok(answer)
    }
}

fn read<T: DeserializeOwned>(answer: Answer) -> Result<T, Failure> {
    match answer.status {
        StatusCode::PAYMENT_REQUIRED => Err(Failure::Payment(answer.reason())),
        status if status.is_success() => serde_json::from_slice(&answer.body)
            .map_err(|_| Failure::Api(status, "the body is not the JSON that we expect".into())),
        status => Err(Failure::Api(status, answer.reason())),
    }
}

impl From<NoAnswer> for Failure {
    fn from(cause: NoAnswer) -> Self {
        Self::Connection(cause)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Payment(refusal.to_string())
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => write!(f, "Nothing was paid."),
            Self::Signed(price) => write!(
                f,
                "A payment of {price} was sent, and the seller did not report collecting it."
            ),
            Self::Paid(price, hash) => write!(f, "Paid {price} in transaction {hash}."),
        }
    }
}
