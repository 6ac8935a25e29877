//! A handler that uses stdout and stdin, and starts a child that inherits stdout.

use std::io::{Read, Write};
use std::process::Command;

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("noise", run).description("Print, and count the bytes on stdin")
}

async fn run(_: (), _cx: Ctx) -> Result<usize> {
    print!("noise from the handler");
    std::io::stdout().flush()?;
    // This program prints its help to stdout.
    Command::new(std::env::current_exe()?)
        .arg("--help")
        .status()?;
    Ok(std::io::stdin().read_to_end(&mut Vec::new())?)
}
