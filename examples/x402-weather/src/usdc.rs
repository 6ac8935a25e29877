//! The one token that this example trades in, and amounts of it.

use std::fmt;

use x402_chain_eip155::KnownNetworkEip155;
use x402_chain_eip155::chain::Eip155TokenDeployment;
use x402_types::networks::USDC;

const DECIMALS: usize = 6;
const DOLLAR: u64 = 10u64.pow(DECIMALS as u32);

/// USDC on Base Sepolia, a test network. This pins the chain and the asset for both programs.
pub fn token() -> Eip155TokenDeployment {
    USDC::base_sepolia()
}

/// An amount in the token's smallest unit, a millionth of a dollar. Money is never a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usdc(pub u64);

impl Usdc {
    /// Reads dollars, such as `0.01` or `$5`. It refuses what it would have to round or guess:
    /// `0,05` is five cents to one reader and five dollars to another.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('$').unwrap_or(text);
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        if !is_number(whole) || !is_number(fraction) || fraction.len() > DECIMALS {
            return None;
        }
        let units = format!("{whole}{fraction:0<DECIMALS$}");
        units.parse().ok().map(Self)
    }
}

impl fmt::Display for Usdc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = format!("{:0DECIMALS$}", self.0 % DOLLAR);
        let fraction = fraction.trim_end_matches('0');
        write!(f, "${}.{fraction:0<2}", self.0 / DOLLAR)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dollars_are_exact() {
        assert_eq!(usize::from(token().decimals), DECIMALS);
        assert_eq!(Usdc::parse("0.001"), Some(Usdc(1_000)));
        assert_eq!(Usdc::parse("$12"), Some(Usdc(12_000_000)));
        assert_eq!(Usdc(1_000).to_string(), "$0.001");
        assert_eq!(Usdc(1_500_000).to_string(), "$1.50");
    }

    #[test]
    fn what_is_printed_reads_back() {
        let spread = (0..10_000u64).map(|n| n.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (n % 64));
        for amount in spread.chain([u64::MAX]).map(Usdc) {
            assert_eq!(Usdc::parse(&amount.to_string()), Some(amount));
        }
    }

    #[test]
    fn nothing_is_rounded_or_guessed() {
        for text in "|.|1.|0,05|-1|+1|1e3|€1|1.2.3|0.0000001|99999999999999".split('|') {
            assert_eq!(Usdc::parse(text), None, "{text}");
        }
    }
}
