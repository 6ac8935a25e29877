//! Tests that drive the `chapplin` binary and look at what a user would see. They need no Node.

mod add;
mod config;
mod copies;
mod crates;
mod damaged_source;
mod diagnostics;
mod discovery;
mod docs;
mod generated;
mod hosts;
mod import;
mod init;
mod install;
mod layers;
mod new;
mod output;
mod output_rule;
mod resolution;
mod scan_limits;
mod skills;
mod state;
mod support;
mod usage;
