//! How a server is run.

mod flags;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::store::{Store, StoreError};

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
    pub(crate) max_questions: u32,
    pub(crate) max_values: usize,
    max_memory: Option<usize>,
    pub(crate) max_listener_memory: usize,
    pub(crate) session_timeout: Duration,
    pub(crate) max_header: usize,
    pub(crate) max_idle_connections: u32,
    pub(crate) io_timeout: Duration,
    pub(crate) idle_timeout: Duration,
    pub(crate) call_log: bool,
    pub(crate) metrics_port: Option<u16>,
    pub(crate) log: String,
    pub(crate) log_json: bool,
    pub(crate) secret: Option<String>,
    pub(crate) inline_time: Duration,
    pub(crate) task_ttl: Option<Duration>,
    pub(crate) store: Option<String>,
    pub(crate) dev_store: Option<PathBuf>,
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
            max_questions: 512,
            max_values: 100_000,
            max_memory: None,
            max_listener_memory: 96 << 20,
            session_timeout: Duration::from_secs(3600),
            max_header: 32 * 1024,
            max_idle_connections: 2048,
            io_timeout: Duration::from_secs(30),
            idle_timeout: Duration::from_secs(120),
            call_log: true,
            metrics_port: None,
            log: "info".into(),
            log_json: false,
            secret: None,
            inline_time: Duration::from_secs(45),
            task_ttl: None,
            store: None,
            dev_store: None,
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

    /// Sets how many streams of notifications may be open, and how many 2025 sessions may hold
    /// settings. The default is 10,000 of each.
    pub fn max_sessions(self, max_sessions: u32) -> Self {
        Self { max_sessions, ..self }
    }

    /// Sets how many questions to 2025 clients may wait for an answer. The default is 512.
    pub fn max_questions(self, max_questions: u32) -> Self {
        Self { max_questions, ..self }
    }

    /// Sets how many JSON values one request may hold. The default is 100,000.
    pub fn max_values(self, max_values: usize) -> Self {
        Self { max_values, ..self }
    }

    /// Sets how many bytes requests and unread results may take together. The default
    /// is 96 MiB, or more if the largest request would not fit.
    pub fn max_memory(self, bytes: usize) -> Self {
        Self { max_memory: Some(bytes), ..self }
    }

    /// Sets how many bytes open streams and subscriptions may take together. The default is 96 MiB.
    pub fn max_listener_memory(self, max_listener_memory: usize) -> Self {
        Self { max_listener_memory, ..self }
    }

    /// Sets how long a 2025 client's settings and calls are kept once it has gone. The default is an hour.
    pub fn session_timeout(self, session_timeout: Duration) -> Self {
        Self { session_timeout, ..self }
    }

    pub(crate) fn memory_limit(&self) -> usize {
        let largest = Self::request_cost(self.max_body, self.max_values);
        self.max_memory.unwrap_or(largest.saturating_add(largest / 2).max(96 << 20))
    }

    /// About the most memory that a request takes while it is parsed and served. Its text is copied a
    /// few times, and so is each value, which costs far more than the two bytes that it may come in.
    pub(crate) fn request_cost(bytes: usize, values: usize) -> usize {
        bytes.saturating_mul(4).saturating_add(values.saturating_mul(500))
    }

    /// Sets the size of the largest HTTP header section, in bytes. The default is 32 KiB, and the
    /// least 8 KiB.
    pub fn max_header(self, bytes: usize) -> Self {
        Self { max_header: bytes.max(8192), ..self }
    }

    /// Sets how many connections may be open with no request in progress. Past that, the one that has
    /// waited longest is closed. The default is 2,048.
    pub fn max_idle_connections(self, max_idle_connections: u32) -> Self {
        Self { max_idle_connections, ..self }
    }

    /// Sets how long a client may stall while it sends a request or reads a response. The default is
    /// 30 seconds.
    pub fn io_timeout(self, io_timeout: Duration) -> Self {
        Self { io_timeout, ..self }
    }

    /// Sets how long a connection stays open between requests. The default is 120 seconds.
    pub fn idle_timeout(self, idle_timeout: Duration) -> Self {
        Self { idle_timeout, ..self }
    }

    /// Logs one line for each call and each refused request. It is on by default.
    pub fn call_log(self, call_log: bool) -> Self {
        Self { call_log, ..self }
    }

    /// Serves Prometheus metrics at `/metrics` on this port, at the server's address.
    pub fn metrics_port(self, port: u16) -> Self {
        Self { metrics_port: Some(port), ..self }
    }

    /// Sets what is logged, such as `debug` or `info,my_server=trace`. The default is `info`.
    pub fn log(self, filter: impl Into<String>) -> Self {
        Self { log: filter.into(), ..self }
    }

    /// Logs one JSON object a line instead of text.
    pub fn log_json(self, log_json: bool) -> Self {
        Self { log_json, ..self }
    }

    /// Sets how long a client without the tasks extension waits for a long call, before it is told that
    /// the call is still running. The default is 45 seconds.
    pub fn inline_time(self, inline_time: Duration) -> Self {
        Self { inline_time, ..self }
    }

    /// Sets how long an ended task is kept, from a second to ten years. The default is a day, or an hour
    /// in memory.
    pub fn task_ttl(self, ttl: Duration) -> Self {
        let ten_years = Duration::from_secs(3650 * 86_400);
        Self { task_ttl: Some(ttl.clamp(Duration::from_secs(1), ten_years)), ..self }
    }

    /// Keeps tasks, rate limits and sign-in in `sqlite:PATH` or `postgres://…`, and not in memory. Each
    /// needs the Cargo feature of its name.
    pub fn store(self, url: impl Into<String>) -> Self {
        Self { store: Some(url.into()), ..self }
    }

    pub(crate) fn open_store(&self, server_name: &str) -> Result<Store, StoreError> {
        match (&self.store, &self.dev_store) {
            (Some(url), _) => Store::open(url, server_name),
            (None, Some(folder)) => Ok(Store::folder(folder)),
            (None, None) => Ok(Store::memory()),
        }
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
