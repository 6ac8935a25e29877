//! This program under the name `cc`, first on rustc's `PATH`. It shows each call to `dev`, and then
//! becomes the real `cc`, unless `dev` has already done the work.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::{env, net};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use crate::dev::compile::shortcut::invocation::Invocation;
use crate::dev::scratch::Scratch;

const PROGRAM: &str = "cc";
/// Names the folder that has the stand-in and the socket.
const FOLDER: &str = "CHAPPLIN_LINKER_FOLDER";
const SOCKET: &str = "socket";
/// The only answer. A socket that closes without it means "go ahead".
const DONE: &[u8] = b"done";

/// A call of `cc`, as it would be with no stand-in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub arguments: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
}

impl Call {
    pub fn command(&self) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(&self.arguments).current_dir(&self.folder);
        command.env_clear().envs(self.variables.iter().cloned());
        command
    }

    fn current(own_folder: &Path) -> Result<Self> {
        let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| name != FOLDER).collect();
        for (_, path) in variables.iter_mut().filter(|(name, _)| name == "PATH") {
            *path = env::join_paths(env::split_paths(path).filter(|it| it != own_folder))?;
        }
        let arguments = env::args_os().skip(1).collect();
        Ok(Self { arguments, variables, folder: env::current_dir()? })
    }

    fn is_done(&self, socket: &Path) -> io::Result<bool> {
        let mut stream = std::os::unix::net::UnixStream::connect(socket)?;
        stream.write_all(&serde_json::to_vec(self)?)?;
        stream.shutdown(net::Shutdown::Write)?;
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer)?;
        Ok(answer == DONE)
    }
}

/// The whole program, if it was started as the stand-in.
pub fn main() -> Option<ExitCode> {
    let own_folder = PathBuf::from(env::var_os(FOLDER)?);
    Path::new(&env::args_os().next()?).file_name().filter(|it| *it == PROGRAM)?;
    let error = match Call::current(&own_folder) {
        Ok(call) if call.is_done(&own_folder.join(SOCKET)).unwrap_or(false) => {
            return Some(ExitCode::SUCCESS);
        }
        Ok(call) => call.command().exec().into(),
        Err(error) => error,
    };
    eprintln!("cannot run `{PROGRAM}`: {error}");
    Some(ExitCode::FAILURE)
}

/// The side of `dev`.
pub struct StandIn {
    /// They make rustc find it.
    pub variables: Vec<(&'static str, OsString)>,
    listener: UnixListener,
    _folder: Scratch,
}

/// A stand-in that waits. Dropping this lets it go ahead.
pub struct Request {
    pub call: Call,
    stream: UnixStream,
}

impl StandIn {
    pub fn new(rustc: &Invocation) -> Result<Self> {
        let folder = Scratch::new()?;
        // Unlike its path, this stays the running program when another version is installed.
        let program = format!("/proc/{}/exe", process::id());
        std::os::unix::fs::symlink(program, folder.path.join(PROGRAM))?;
        let path = rustc.variable("PATH").map(OsString::from).or_else(|| env::var_os("PATH"));
        let rest: Vec<_> = env::split_paths(&path.context("no PATH")?).collect();
        let path = env::join_paths([&folder.path].into_iter().chain(&rest))?;
        Ok(Self {
            variables: vec![("PATH", path), (FOLDER, folder.path.clone().into())],
            listener: UnixListener::bind(folder.path.join(SOCKET))?,
            _folder: folder,
        })
    }

    pub async fn next(&self) -> io::Result<Request> {
        loop {
            let (mut stream, _) = self.listener.accept().await?;
            let mut sent = Vec::new();
            stream.read_to_end(&mut sent).await?;
            // One that was killed with an earlier build has sent only a part.
            if let Ok(call) = serde_json::from_slice(&sent) {
                return Ok(Request { call, stream });
            }
        }
    }
}

impl Request {
    /// Has it exit as a linker that has succeeded.
    pub async fn done(mut self) {
        // It may have been killed with an earlier build.
        let _ = self.stream.write_all(DONE).await;
    }
}
