//! The MCP server's settings.

use std::path::PathBuf;
use std::time::Duration;

use alloy_signer_local::PrivateKeySigner;
use anyhow::Context;
use reqwest::Url;
use x402_weather::env::{BASE_URL, Env, Format, SECONDS};
use x402_weather::usdc::Usdc;

use crate::buyer::Limits;

/// It has no `Debug`, because it holds the key.
pub struct Settings {
    pub key: PrivateKeySigner,
    pub api: Url,
    pub max_price: Usdc,
    pub limits: Limits,
    pub ledger: PathBuf,
    pub timeout: Duration,
}

const KEY: Format<PrivateKeySigner> = Format {
    expected: "a private key of 64 hexadecimal digits, with or without 0x",
    parse: |text| text.parse().ok(),
};

const DOLLARS: Format<Usdc> = Format {
    expected: "an amount of dollars such as 0.01, with at most 6 decimals",
    parse: Usdc::parse,
};

const PATH: Format<PathBuf> = Format {
    expected: "the path of a file",
    parse: |text| Some(text.into()),
};

const MAX_PRICE: Usdc = Usdc(10_000); // $0.01
const BUDGET: Usdc = Usdc(1_000_000); // $1
const MAX_DECLINED: Usdc = Usdc(1_000_000); // $1
/// Longer than the seller waits for its facilitator twice, so that we hear how a payment ended.
const TIMEOUT: Duration = Duration::from_secs(50);

impl Settings {
    pub fn read(env: &Env) -> anyhow::Result<Self> {
        let timeout = env.optional("X402_TIMEOUT_SECONDS", SECONDS)?;
        let max_price = env.optional("X402_MAX_PRICE", DOLLARS)?;
        let key = env.required("CLIENT_PRIVATE_KEY", KEY)?;
        let ledger = env.optional("X402_LEDGER", PATH)?.or_else(|| {
            let file = format!("x402-weather/{}.jsonl", key.address());
            Some(dirs::data_dir()?.join(file))
        });
        Ok(Self {
            key,
            api: env.required("X402_SERVER_URL", BASE_URL)?,
            max_price: max_price.unwrap_or(MAX_PRICE),
            limits: Limits {
                budget: env.optional("X402_BUDGET", DOLLARS)?.unwrap_or(BUDGET),
                declined: env
                    .optional("X402_MAX_DECLINED", DOLLARS)?
                    .unwrap_or(MAX_DECLINED),
            },
            ledger: ledger.context("X402_LEDGER is not set, and this user has no data folder")?,
            timeout: timeout.unwrap_or(TIMEOUT),
        })
    }
}
