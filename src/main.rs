//! The `chapplin` command. `docs/architecture.md` has the map.

mod assets;
mod bundle;
mod check;
mod cli;
mod client;
#[path = "gen/mod.rs"]
mod codegen;
mod dev;
mod diagnostic;
mod files;
mod hosts;
mod import;
mod login;
mod pack;
mod project;
mod scaffold;
mod screenshot;

/// A syntax tree is many small blocks. With the system's allocator, getting and freeing them took
/// about half of a scan.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    #[cfg(unix)]
    if let Some(code) = dev::linker_stand_in() {
        return code;
    }
    cli::main()
}
