//! Tests that drive the `chapplin` binary and look at what a user would see. They need no Node.

mod generated;
mod support;
