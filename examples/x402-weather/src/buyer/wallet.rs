//! The one place that signs, and every rule about what may be signed.

use alloy_primitives::{B256, U256};
use alloy_signer_local::PrivateKeySigner;
use chapplin::tracing::info;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tokio::task::spawn_blocking;
use x402_chain_eip155::V2Eip155ExactClient;
use x402_chain_eip155::v2_eip155_exact::types::PaymentRequirements;
use x402_types::proto::{OriginalJson, PaymentRequired, v2};
use x402_types::scheme::client::X402SchemeClient;
use x402_types::util::Base64Bytes;
use x402_weather::usdc::{self, Usdc};

use super::ledger::{Denial, Entry, Ledger, State};

/// How long a signed payment may stay good. The seller chooses, and usually asks for 300.
const MAX_VALID_SECONDS: u64 = 600;

/// The `PAYMENT-REQUIRED` header. Each offer is kept as it came, because we must send it back.
pub type Invoice = v2::PaymentRequired<OriginalJson>;

pub struct Wallet {
    signer: V2Eip155ExactClient<PrivateKeySigner>,
    max_price: Usdc,
    ledger: Ledger,
}

pub struct Payment {
    pub entry: Entry,
    /// The value of the `PAYMENT-SIGNATURE` header.
    pub header: String,
}

/// Why no payment was sent.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the seller made no x402 v2 offer of an exact price")]
    NoOffer,
    #[error("the seller does not take USDC on Base Sepolia by a transfer authorization")]
    OtherMoney,
    #[error("the seller wants a payment that stays good for over {MAX_VALID_SECONDS} seconds")]
    TooLong,
    #[error("the price is {price}, over the cap of {cap} a call (X402_MAX_PRICE)")]
    OverCap { price: Usdc, cap: Usdc },
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error("the payment could not be signed")]
    Signing,
}

impl Wallet {
    pub fn new(key: PrivateKeySigner, max_price: Usdc, ledger: Ledger) -> Self {
        Self {
            signer: V2Eip155ExactClient::new(key),
            max_price,
            ledger,
        }
    }

    /// Signs the cheapest offer that the rules allow, and records it in the ledger.
    pub async fn pay(&self, mut invoice: Invoice) -> Result<Payment, Refusal> {
        let (price, offer) = cheapest(std::mem::take(&mut invoice.accepts))?;
        let cap = self.max_price;
        if price > cap {
            return Err(Refusal::OverCap { price, cap });
        }

        // The signer sees no offer but the one that was checked.
        invoice.accepts = vec![offer];
        let candidate = self.signer.accept(&PaymentRequired::V2(invoice)).pop();
        let candidate = candidate.ok_or(Refusal::NoOffer)?;

        // The signature leaves this function only if the ledger has taken it.
        let header = candidate.sign().await.map_err(|_| Refusal::Signing)?;
        let entry = Entry {
            at: Timestamp::now(),
            nonce: nonce(&header).ok_or(Refusal::Signing)?,
            to: candidate.pay_to.parse().map_err(|_| Refusal::NoOffer)?,
            amount: price.0,
            state: State::Unknown,
        };
        let (ledger, reserved) = (self.ledger.clone(), entry.clone());
        let left = spawn_blocking(move || ledger.reserve(&reserved)).await;
        let left = left.map_err(|_| Refusal::Signing)??;
        info!(%price, to = %entry.to, nonce = %entry.nonce, budget_left = %left, "signed a payment");
        Ok(Payment { entry, header })
    }
}

fn nonce(header: &str) -> Option<B256> {
    let json = Base64Bytes::from(header.as_bytes()).decode().ok()?;
    let payment: Value = serde_json::from_slice(&json).ok()?;
    B256::deserialize(&payment["payload"]["authorization"]["nonce"]).ok()
}

/// If no offer will do, the reason is the first one's.
fn cheapest(offers: Vec<OriginalJson>) -> Result<(Usdc, OriginalJson), Refusal> {
    let mut refusal = None;
    let allowed = offers.into_iter().filter_map(|offer| match price(&offer) {
        Ok(price) => Some((price, offer)),
        Err(reason) => {
            refusal.get_or_insert(reason);
            None
        }
    });
    let best = allowed.min_by_key(|(price, _)| *price);
    best.ok_or(refusal.unwrap_or(Refusal::NoOffer))
}

/// An amount means nothing until the chain and the asset are known to be ours.
fn price(offer: &OriginalJson) -> Result<Usdc, Refusal> {
    let terms = PaymentRequirements::try_from(offer).map_err(|_| Refusal::NoOffer)?;
    let token = usdc::token();
    if terms.network != token.chain_reference.as_chain_id()
        || terms.asset.0 != token.address
        || terms.extra != token.transfer_method
    {
        return Err(Refusal::OtherMoney);
    }
    if terms.max_timeout_seconds > MAX_VALID_SECONDS {
        return Err(Refusal::TooLong);
    }
    let amount: U256 = terms.amount.into();
    amount.try_into().map(Usdc).map_err(|_| Refusal::NoOffer)
}
