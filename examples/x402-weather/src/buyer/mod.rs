//! A client for a paid API: ask, and on a 402 pay once and ask again.
//!
//! `x402-reqwest` does these steps as middleware, but does not tell its caller whether a payment
//! was signed. Our budget and our errors depend on just that.

mod answer;
mod ledger;
mod wallet;

use std::fmt;
use std::time::Duration;

use alloy_primitives::TxHash;
use chapplin::tracing::{error, info, warn};
use jiff::Timestamp;
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use x402_weather::http::{self, NoAnswer, SETTLEMENT_WAIT};
use x402_weather::usdc::Usdc;

use crate::settings::Settings;
use answer::Answer;
pub use ledger::Limits;
use ledger::{Entry, Ledger, State};
use wallet::{Payment, Refusal, Wallet};

pub struct Buyer {
    http: Client,
    api: Url,
    wallet: Wallet,
    ledger: Ledger,
    timeout: Duration,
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
    /// The seller gave no goods, though the payment may have gone through.
    Unconfirmed(String),
    /// The API's own error, such as an unknown city.
    Api(StatusCode, String),
}

#[derive(Clone, Copy)]
pub enum Cost {
    Nothing,
    /// A payment was signed, but not collected.
    Declined,
    /// A payment was sent, and may have gone through.
    Unknown(Usdc),
    Paid(Usdc, TxHash),
}

impl Buyer {
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        let ledger = Ledger::open(settings.ledger, settings.limits)?;
        Ok(Self {
            http: http::client(&settings.api, settings.timeout)?,
            api: settings.api,
            wallet: Wallet::new(settings.key, settings.max_price, ledger.clone()),
            ledger,
            timeout: settings.timeout,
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
        let goods = self.ask(url, &mut cost).await;
        let goods = goods.and_then(|answer| read(answer, cost));
        Purchase { goods, cost }
    }

    async fn ask(&self, url: Url, cost: &mut Cost) -> Result<Answer, Failure> {
        let request = || self.http.get(url.clone());
        let answer = Answer::to(request()).await?;
        if answer.status != StatusCode::PAYMENT_REQUIRED {
            return Ok(answer);
        }

        let invoice = answer.invoice().ok_or(Refusal::NoOffer)?;
        let Payment { entry, header } = self.wallet.pay(invoice).await?;
        let price = Usdc(entry.amount);
        *cost = Cost::Unknown(price);

        // There is no further try: each would need a new payment, and the seller could collect all.
        let paid = request().header("payment-signature", header);
        // In a task of its own, which outlives a timeout or a cancellation to record the outcome.
        let sending = tokio::spawn(send(
            paid.timeout(self.timeout.max(SETTLEMENT_WAIT)),
            entry,
            self.ledger.clone(),
        ));
        let Ok(Ok((answer, state))) = timeout(self.timeout, sending).await else {
            return Err(NoAnswer::Timeout.into());
        };
        *cost = match state {
            State::Unknown => Cost::Unknown(price),
            State::Paid { transaction } => Cost::Paid(price, transaction),
            State::Declined => Cost::Declined,
        };
        Ok(answer?)
    }
}

/// Sends a payment, and records what became of it.
async fn send(
    request: RequestBuilder,
    entry: Entry,
    ledger: Ledger,
) -> (Result<Answer, NoAnswer>, State) {
    let answer = Answer::to(request).await;
    let state = match &answer {
        Ok(answer) => answer.payment_state(),
        Err(NoAnswer::Unreachable(_)) => State::Declined,
        Err(_) => State::Unknown,
    };
    let (price, nonce) = (Usdc(entry.amount), entry.nonce);
    match state {
        State::Paid { transaction } => {
            info!(%price, %nonce, %transaction, "the seller collected the payment")
        }
        State::Declined => info!(%price, %nonce, "the seller did not collect the payment"),
        State::Unknown => warn!(%price, %nonce, "the payment's outcome is unknown"),
    }
    let entry = Entry {
        at: Timestamp::now(),
        state,
        ..entry
    };
    if let Ok(Err(cause)) = spawn_blocking(move || ledger.record(&entry)).await {
        error!(%nonce, "cannot record the payment's outcome, so it counts as spent: {cause}");
    }
    (answer, state)
}

fn read<T: DeserializeOwned>(answer: Answer, cost: Cost) -> Result<T, Failure> {
    match answer.status {
        StatusCode::PAYMENT_REQUIRED => Err(match cost {
            Cost::Nothing | Cost::Declined => Failure::Payment(answer.reason()),
            Cost::Unknown(_) => Failure::Unconfirmed(answer.reason()),
            Cost::Paid(..) => Failure::Api(answer.status, answer.reason()),
        }),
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
            Self::Declined => write!(
                f,
                "Nothing was paid: the seller did not collect the payment."
            ),
            Self::Unknown(price) => write!(
                f,
                "A payment of {price} was sent. Outcome unknown: it may have gone through, so it \
                 counts against the budget, and another call would pay again."
            ),
            Self::Paid(price, hash) => write!(f, "Paid {price} in transaction {hash}."),
        }
    }
}
