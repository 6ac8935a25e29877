//! Stops a plain `cargo build` when `chapplin gen` is due.

mod check {
    include!(".chapplin/check.rs");
}

fn main() {
    check::run();
}
