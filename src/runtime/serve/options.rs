//! How a server is run.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// How to serve. Each setting has a flag and a `CHAPPLIN_*` variable.
///
/// [`Server::run`](crate::Server::run) uses `Options::default().read_env()?.read_args()`. To change a
/// default and keep the flags, set it before those two and call [`Server::serve`](crate::Server::serve).
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) stdio: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) allowed_hosts: Vec<String>,
    pub(crate) allowed_origins: Vec<String>,
    pub(crate) call_timeout: Option<Duration>,
    pub(crate) shutdown_timeout: Duration,
    pub(crate) max_body: usize,
    pub(crate) max_calls: u32,
    pub(crate) max_sessions: u32,
    pub(crate) log: String,
    pub(crate) log_json: bool,
    pub(crate) secret: Option<String>,
    pub(crate) ready_file: Option<PathBuf>,
    pub(crate) supervised: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stdio: false,
            host: "127.0.0.1".into(),
            port: 3000,
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            call_timeout: None,
            shutdown_timeout: Duration::from_secs(30),
            max_body: 4 * 1024 * 1024,
            max_calls: 1024,
            max_sessions: 10_000,
            log: "info".into(),
            log_json: false,
            secret: None,
            ready_file: None,
            supervised: false,
        }
    }
}

impl Options {
    /// Serves one client on stdin and stdout instead of HTTP.
    pub fn stdio(self, stdio: bool) -> Self {
        Self { stdio, ..self }
    }

    /// Sets the address to listen on. The default is `127.0.0.1`.
    pub fn host(self, host: impl Into<String>) -> Self {
        Self { host: host.into(), ..self }
    }

    /// Sets the port. The default is 3000, and 0 takes a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Accepts a `Host` beside the loopback names: `name`, `name:port`, `*.example.com` or `*`.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.allowed_hosts.push(host.into());
        self
    }

    /// Accepts an `Origin` beside the server's own, and answers it with CORS headers:
    /// `https://example.com`, `https://*.example.com`, `http://localhost:*` or `*`.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.allowed_origins.push(origin.into());
        self
    }

    /// Stops a call that takes longer. By default none is stopped.
    pub fn call_timeout(self, timeout: Duration) -> Self {
        Self { call_timeout: Some(timeout).filter(|timeout| !timeout.is_zero()), ..self }
    }

    /// Sets how long running calls may take after a signal. The default is 30 seconds.
    pub fn shutdown_timeout(self, shutdown_timeout: Duration) -> Self {
        Self { shutdown_timeout, ..self }
    }

    /// Sets the size of the largest HTTP request, in bytes. The default is 4 MiB.
    pub fn max_body(self, max_body: usize) -> Self {
        Self { max_body, ..self }
    }

    /// Sets how many calls may run at once. The default is 1,024.
    pub fn max_calls(self, max_calls: u32) -> Self {
        Self { max_calls, ..self }
    }

    /// Sets how many streams of notices may be open, and how many 2025 sessions may hold settings. The
    /// default is 10,000 of each.
    pub fn max_sessions(self, max_sessions: u32) -> Self {
        Self { max_sessions, ..self }
    }

    /// Sets what is logged, such as `debug` or `info,my_server=trace`. The default is `info`.
    pub fn log(self, filter: impl Into<String>) -> Self {
        Self { log: filter.into(), ..self }
    }

    /// Logs one JSON object a line instead of text.
    pub fn log_json(self, log_json: bool) -> Self {
        Self { log_json, ..self }
    }

    /// Sets the key, of 32 bytes or more, that signs the state of a 2026 client's questions. Replicas
    /// must share it. By default each process makes its own.
    pub fn secret(self, secret: impl Into<String>) -> Self {
        Self { secret: Some(secret.into()), ..self }
    }
}

// The secret stays out of logs.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Options");
        fields.field("stdio", &self.stdio).field("host", &self.host).field("port", &self.port);
        fields.finish_non_exhaustive()
    }
}
