//! The library, through its public API.

mod arguments;
mod auth;
mod corpus;
mod definitions;
mod direct;
mod generate;
mod http;
mod keywords;
mod leniency;
mod outputs;
mod patterns;
mod properties;
mod questions;
mod resources;
mod schemas;
mod support;
mod tasks;
mod views;
