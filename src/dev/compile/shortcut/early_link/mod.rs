//! Linking the server while rustc still compiles the server's crate.
//!
//! After an edit in a library, rustc must run for the server's crate too, but it nearly always ends
//! with the object files that it made last time. So the last link starts again at once, and reads the
//! new library. Its executable is used only if rustc then asks for that very link, with the same
//! bytes in every object file. Otherwise the linker runs as usual.

mod link;
pub mod stand_in;

use std::convert::Infallible;
use std::fs;
use std::path::Path;
use std::pin::pin;

use anyhow::Result;
use futures::future::maybe_done;

use self::link::Link;
use self::stand_in::{Request, StandIn};
use super::invocation::Invocation;
use super::rustc::{Outcome, Rustc};
use super::stamp::Stamp;
use crate::project::cargo::Package;

pub struct EarlyLink {
    stand_in: StandIn,
    /// What rustc last asked for.
    last: Option<Link>,
    /// Cleared when the linker fails or prints. Only rustc can report that, so it links again.
    is_quiet: bool,
}

impl EarlyLink {
    /// `None` if the project has chosen a linker, since we cannot know what else that one does.
    pub fn new(server: &Invocation) -> Option<Self> {
        if server.codegen_option("linker").is_some() {
            return None;
        }
        Some(Self { stand_in: StandIn::new(server).ok()?, last: None, is_quiet: true })
    }

    /// For a build that changes the server's own object files.
    pub fn forget(&mut self) {
        self.last = None;
    }

    /// Compiles and links the server's crate, as [`Rustc::run`] does.
    pub async fn compile(&mut self, server: &Rustc, package: &Package) -> Result<Outcome> {
        if !self.is_quiet {
            return server.run(package, &[]).await;
        }
        let variables = self.stand_in.variables.clone();
        let outcome = {
            // In this order, a stopped build kills rustc before a waiting stand-in can go ahead.
            let serving = pin!(self.serve(&server.output));
            let compiling = pin!(server.run(package, &variables));
            tokio::select! {
                biased;
                Err(error) = serving => Err(error),
                outcome = compiling => outcome,
            }
        };
        // If rustc's own link failed too, a later edit will mend that.
        self.is_quiet |= outcome.is_err();
        outcome
    }

    /// Runs for as long as rustc does.
    async fn serve(&mut self, output: &Path) -> Result<Infallible> {
        if let Some(guess) = self.last.clone() {
            self.try_guess(&guess, output).await?;
        }
        loop {
            self.next_link(output).await?;
        }
    }

    /// Runs `guess`, and gives its executable to rustc if that is the link it asks for.
    async fn try_guess(&mut self, guess: &Link, output: &Path) -> Result<()> {
        let Some(inputs) = Stamp::of(&guess.inputs()) else { return Ok(()) };
        let folder = output.with_added_extension("early");
        let mut linking = pin!(maybe_done(guess.run(&folder)));
        let request = {
            let mut asked = pin!(self.next_link(output));
            tokio::select! {
                () = &mut linking => asked.await?,
                request = &mut asked => request?,
            }
        };
        // A macro in the server's crate may have written a native library meanwhile.
        if self.last.as_ref() != Some(guess) || Stamp::of(&guess.inputs()) != Some(inputs) {
            return Ok(());
        }
        (&mut linking).await;
        match linking.take_output() {
            Some(Ok(executable)) => {
                fs::rename(executable, output)?;
                request.done().await;
            }
            _ => self.is_quiet = false,
        }
        Ok(())
    }

    /// Waits for rustc to call the linker. Other calls of `cc`, as by a macro, just go ahead.
    async fn next_link(&mut self, output: &Path) -> Result<Request> {
        loop {
            let request = self.stand_in.next().await?;
            if request.call.arguments.iter().any(|it| it == output) {
                self.last = Link::of(&request.call, output);
                return Ok(request);
            }
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn is_for_the_default_linker_alone() {
        let link = |line| EarlyLink::new(&Invocation::parse(line).unwrap());
        assert!(link("rustc main.rs").is_some());
        assert!(link("rustc main.rs -C linker=./sign-after-linking").is_none());
    }
}
