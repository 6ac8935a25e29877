//! The API's flag and variables.

use std::ffi::OsString;
use std::time::Duration;

use alloy_primitives::Address;
use anyhow::{Context, Result, bail};
use reqwest::Url;
use x402_weather::env::{BASE_URL, Env, Format, SECONDS};

pub const USAGE: &str = "usage: weather-api [--port PORT]

Listens on 127.0.0.1, by default on port 4021. Port 0 takes a free one.
Needs the variables SERVER_WALLET_ADDRESS and FACILITATOR_URL.";

const PORT: u16 = 4021;
const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Settings {
    pub pay_to: Address,
    pub facilitator: Url,
    pub timeout: Duration,
    /// Where buyers reach us, if that is through a proxy.
    pub public_url: Option<Url>,
}

/// Money sent to a mistyped address is gone, so mixed case must be a valid EIP-55 checksum.
const ADDRESS: Format<Address> = Format {
    expected: "a wallet's address: 0x and 40 hexadecimal digits, in lower case or with a valid checksum",
    parse: |text| {
        let address: Address = text.parse().ok()?;
        let checksummed = address.to_checksum(None);
        let is_sound = text == checksummed || text == checksummed.to_lowercase();
        (is_sound && !address.is_zero()).then_some(address)
    },
};

impl Settings {
    pub fn read(env: &Env) -> Result<Self> {
        let timeout = env.optional("FACILITATOR_TIMEOUT_SECONDS", SECONDS)?;
        Ok(Self {
            pay_to: env.required("SERVER_WALLET_ADDRESS", ADDRESS)?,
            facilitator: env.required("FACILITATOR_URL", BASE_URL)?,
            timeout: timeout.unwrap_or(TIMEOUT),
            public_url: env.optional("PUBLIC_URL", BASE_URL)?,
        })
    }
}

/// The port that the arguments name, or `None` if they ask for help.
pub fn port(arguments: impl Iterator<Item = OsString>) -> Result<Option<u16>> {
    let arguments: Vec<_> = arguments
        .map(|a| a.to_string_lossy().into_owned())
        .collect();
    let words: Vec<_> = arguments.iter().flat_map(|a| a.splitn(2, '=')).collect();
    match words[..] {
        [] => Ok(Some(PORT)),
        ["-h" | "--help"] => Ok(None),
        ["--port", port] => {
            let port = port.parse().ok();
            Ok(Some(port.context("--port must be from 0 to 65535")?))
        }
        _ => bail!("the only flag is --port, with a number\n\n{USAGE}"),
    }
}
