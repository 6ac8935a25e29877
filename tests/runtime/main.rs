//! The library, through its public API.

mod arguments;
mod auth;
mod confirmations;
mod corpus;
mod definitions;
mod direct;
mod errors;
mod filters;
mod generate;
mod http;
mod keywords;
mod leniency;
mod middleware;
mod outputs;
mod patterns;
mod properties;
mod questions;
mod rate_limits;
mod resources;
mod schemas;
mod search;
mod support;
mod tasks;
mod views;
