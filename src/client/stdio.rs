//! The stdio transport: the server is a child process, and each message is a line.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{self, ChildStdout, Command, Stdio};
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use super::{Event, MAX_MESSAGE_BYTES, Transport};

/// How long a server has to exit once its stdin is closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// A server to start, and what to do with each line that it prints and that is no message.
pub struct Local {
    pub command: Command,
    pub on_output: Box<dyn Fn(&str) + Send + Sync>,
}

pub(super) struct Child {
    process: process::Child,
    stderr_relay: JoinHandle<()>,
}

impl Child {
    pub fn spawn(Local { mut command, on_output }: Local, events: Sender<Event>) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.get_program().display().to_string();
        let mut process = command.spawn().with_context(|| format!("cannot run `{program}`"))?;
        let (stdout, stderr) =
            process.stdout.take().zip(process.stderr.take()).context("the server has no pipes")?;
        let on_output = std::sync::Arc::<dyn Fn(&str) + Send + Sync>::from(on_output);
        let on_stdout = on_output.clone();
        thread::spawn(move || {
            let error = read_messages(stdout, &events, &*on_stdout);
            let _ = events.send(Event::Closed(None, error));
        });
        let stderr_relay = thread::spawn(move || {
            lines(stderr).for_each(|line| on_output(String::from_utf8_lossy(&line).trim_end()));
        });
        Ok(Self { process, stderr_relay })
    }
}

impl Transport for Child {
    fn send(&mut self, message: &Value, _headers: Vec<(String, String)>) -> Result<()> {
        // If the server is gone, the end of its stdout reports that.
        if let Some(stdin) = &mut self.process.stdin {
            let _ = stdin.write_all(format!("{message}\n").as_bytes());
        }
        Ok(())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.process.stdin = None;
        // Stderr ends when the server exits, and its last lines may say why a request failed.
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while !self.stderr_relay.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Gives the reason why there are no more.
fn read_messages(
    stdout: ChildStdout,
    events: &Sender<Event>,
    on_output: &dyn Fn(&str),
) -> anyhow::Error {
    for line in lines(stdout) {
        if line.len() as u64 == MAX_MESSAGE_BYTES {
            return anyhow!("the server sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20);
        }
        match serde_json::from_slice::<Value>(&line) {
            Ok(message) if message["jsonrpc"] == "2.0" => {
                drop(events.send(Event::Message(message)))
            }
            _ => on_output(String::from_utf8_lossy(&line).trim_end()),
        }
    }
    anyhow!("the server stopped before it answered")
}

fn lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut pipe = BufReader::new(pipe);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let length = (&mut pipe).take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line).ok()?;
        (length > 0).then_some(line)
    })
}
