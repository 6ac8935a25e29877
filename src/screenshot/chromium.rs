//! A headless Chromium, driven through the DevTools protocol on a pair of pipes. It opens no port,
//! and it exits when the pipes close.

use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::diagnostic::Diagnostic;

const PROGRAMS: [&str; 8] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-gpu",
    "--hide-scrollbars",
    "--use-mock-keychain",
];

/// A browser with one blank page.
pub struct Chromium {
    child: Child,
    commands: Option<ChildStdin>,
    replies: BufReader<ChildStdout>,
    stderr: File,
    session: Option<String>,
    last_id: u64,
    _profile: tempfile::TempDir,
}

/// `CHROMIUM`, else a browser that is installed.
pub fn find() -> Result<PathBuf> {
    ensure!(cfg!(unix), "`--screenshot` does not work on Windows yet; it does under WSL");
    let named = env::var_os("CHROMIUM").filter(|it| !it.is_empty());
    let found = match &named {
        Some(program) => which::which(program).ok(),
        None => PROGRAMS.iter().find_map(|it| which::which(it).ok()),
    };
    let message = match named {
        Some(program) => format!("`CHROMIUM` names `{}`, which is no program", program.display()),
        None => "a screenshot needs Chromium, Chrome or Edge, and none was found".to_owned(),
    };
    let help = "install one of them, or set `CHROMIUM` to its path";
    Ok(found.ok_or_else(|| Diagnostic::error(message).help(help))?)
}

impl Chromium {
    pub fn start(program: &Path) -> Result<Self> {
        let profile = tempfile::Builder::new().prefix("chapplin-browser-").tempdir()?;
        let stderr = tempfile::tempfile()?;
        // Chromium reads from descriptor 3 and writes to 4, which `Command` cannot set.
        let mut child = Command::new("/bin/sh")
            .args(["-c", r#"exec "$@" 3<&0 4>&1 0</dev/null 1>&2"#, "sh"])
            .arg(program)
            .args(FLAGS)
            .args(is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot run `{}`", program.display()))?;
        let mut browser = Self {
            commands: child.stdin.take(),
            replies: BufReader::new(child.stdout.take().context("the browser has no pipe")?),
            child,
            stderr,
            session: None,
            last_id: 0,
            _profile: profile,
        };
        let page = browser.send("Target.createTarget", json!({ "url": "about:blank" }))?;
        let attach = json!({ "targetId": page["targetId"], "flatten": true });
        let attached = browser.send("Target.attachToTarget", attach)?;
        browser.session = attached["sessionId"].as_str().map(str::to_owned);
        Ok(browser)
    }

    /// The value of an expression in the page, or of the promise that it gives.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut reply = self.send("Runtime.evaluate", params)?;
        if let Some(details) = reply.get("exceptionDetails") {
            let text = details["exception"]["description"].as_str().unwrap_or("a script failed");
            bail!("{}", text.lines().next().unwrap_or(text).trim_start_matches("Error: "));
        }
        Ok(reply["result"]["value"].take())
    }

    pub fn send(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = json!(session);
        }
        let pipe = self.commands.as_mut().context("the browser is closed")?;
        if pipe.write_all(format!("{command}\0").as_bytes()).is_ok() {
            for message in self.replies.by_ref().split(0) {
                let mut message: Value = serde_json::from_slice(&message?)?;
                ensure!(
                    message["method"] != "Inspector.targetCrashed",
                    "the browser's page crashed"
                );
                if message["id"] == self.last_id {
                    ensure!(message["error"].is_null(), "`{method}` failed: {}", message["error"]);
                    return Ok(message["result"].take());
                }
            }
        }
        let mut printed = String::new();
        self.stderr.rewind()?;
        self.stderr.read_to_string(&mut printed)?;
        bail!(Diagnostic::error("the browser stopped").note(printed.trim()))
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // A killed browser would leave helpers that go on writing to the profile.
        self.session = None;
        if self.send("Browser.close", json!({})).is_err() {
            let _ = self.child.kill();
        }
        self.commands = None;
        let _ = self.child.wait();
    }
}

/// Chromium refuses to start as root with its sandbox, as in most containers.
fn is_root() -> bool {
    #[cfg(unix)]
    // SAFETY: `geteuid` touches no memory and cannot fail.
    return unsafe { libc::geteuid() } == 0;
    #[cfg(not(unix))]
    false
}
