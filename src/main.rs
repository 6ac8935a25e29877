//! The `chapplin` command. `docs/architecture.md` has the map.

mod assets;
mod bundle;
mod cli;
#[path = "gen/mod.rs"]
mod codegen;
mod dev;
mod diagnostic;
mod files;
mod project;
mod scaffold;

fn main() -> std::process::ExitCode {
    cli::main()
}
