//! What the buyer (`src/main.rs`) and the seller (`src/bin/weather-api`) share.

pub mod env;
pub mod http;
pub mod usdc;
