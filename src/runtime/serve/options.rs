//! How a server is run: its flags, and the variables that stand for them.

use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use crate::ServerError;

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

/// Each flag's name, the name of its value (none for a switch), and its help.
const FLAGS: [(&str, &str, &str); 12] = [
    (
        "stdio",
        "",
        "Serve one client on stdin and stdout instead of HTTP",
    ),
    ("host", "ADDRESS", "The address to listen on"),
    (
        "port",
        "PORT",
        "The port to listen on; 0 takes a free one (also PORT)",
    ),
    (
        "allow-host",
        "NAME",
        "Accept this Host, or *.example.com, or *; may be repeated",
    ),
    (
        "allow-origin",
        "ORIGIN",
        "Accept this Origin, with CORS; may be repeated",
    ),
    (
        "call-timeout",
        "SECONDS",
        "Stop a call that takes longer; 0 means never",
    ),
    (
        "shutdown-timeout",
        "SECONDS",
        "How long running calls may take after a signal",
    ),
    ("max-body", "BYTES", "The size of the largest request"),
    ("max-calls", "COUNT", "How many calls may run at once"),
    (
        "max-sessions",
        "COUNT",
        "How many clients may listen for changes at once",
    ),
    (
        "log",
        "FILTER",
        "What to log, such as debug or info,my_server=trace",
    ),
    ("log-format", "FORMAT", "text or json"),
];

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
        Self {
            host: host.into(),
            ..self
        }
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
        Self {
            call_timeout: Some(timeout).filter(|timeout| !timeout.is_zero()),
            ..self
        }
    }

    /// Sets how long running calls may take after a signal. The default is 30 seconds.
    pub fn shutdown_timeout(self, shutdown_timeout: Duration) -> Self {
        Self {
            shutdown_timeout,
            ..self
        }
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
        Self {
            max_sessions,
            ..self
        }
    }

    /// Sets what is logged, such as `debug` or `info,my_server=trace`. The default is `info`.
    pub fn log(self, filter: impl Into<String>) -> Self {
        Self {
            log: filter.into(),
            ..self
        }
    }

    /// Logs one JSON object a line instead of text.
    pub fn log_json(self, log_json: bool) -> Self {
        Self { log_json, ..self }
    }

    /// Sets the key, of 32 bytes or more, that signs the state of a 2026 client's questions. Replicas
    /// must share it. By default each process makes its own.
    pub fn secret(self, secret: impl Into<String>) -> Self {
        Self {
            secret: Some(secret.into()),
            ..self
        }
    }

    /// Applies `PORT`, `RUST_LOG` and, over those, the `CHAPPLIN_*` variables. Empty ones are ignored.
    pub fn read_env(mut self) -> Result<Self, ServerError> {
        let read = |name: &str| {
            let value = std::env::var_os(name)?;
            Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
        };
        for (flag, ..) in FLAGS {
            let own = format!("CHAPPLIN_{}", flag.replace('-', "_").to_uppercase());
            let common = match flag {
                "port" => Some("PORT"),
                "log" => Some("RUST_LOG"),
                _ => None,
            };
            let mut names = [own.as_str()].into_iter().chain(common);
            if let Some((name, value)) = names.find_map(|name| Some((name, read(name)?))) {
                self = self
                    .set(flag, &value)
                    .map_err(|rule| ServerError::new(wrong(name, &value, rule)))?;
            }
        }
        self.secret = read("CHAPPLIN_SECRET").or(self.secret);
        self.ready_file = std::env::var_os("CHAPPLIN_READY_FILE")
            .filter(|file| !file.is_empty())
            .map(Into::into);
        self.supervised = read("CHAPPLIN_SUPERVISED").is_some_and(|value| value == "1");
        // `chapplin dev` speaks HTTP, whatever the project's default is.
        self.stdio &= !self.supervised;
        Ok(self)
    }

    /// Applies the command line. For `--help` it prints and exits with 0, and for a mistake with 2.
    pub fn read_args(self) -> Self {
        let mut args = std::env::args_os().map(|arg| arg.to_string_lossy().into_owned());
        let program = args.next().unwrap_or_default();
        let args: Vec<_> = args.collect();
        if args.iter().any(|arg| arg == "--help" || arg == "-h") {
            print_help(&program);
            std::process::exit(0);
        }
        self.parse(args).unwrap_or_else(|mistake| {
            eprintln!("error: {mistake}\nSee `{program} --help`.");
            std::process::exit(2)
        })
    }

    fn parse(mut self, args: Vec<String>) -> Result<Self, String> {
        let mut args = args.into_iter();
        while let Some(arg) = args.next() {
            let (name, attached) = arg
                .split_once('=')
                .map_or((&*arg, None), |(n, v)| (n, Some(v)));
            let known = FLAGS
                .iter()
                .find(|(flag, ..)| name.strip_prefix("--") == Some(flag));
            let (flag, value_name, _) =
                known.ok_or_else(|| format!("unknown argument `{name}`"))?;
            let value = match attached {
                Some(value) => value.to_owned(),
                None if value_name.is_empty() => "1".to_owned(),
                None => args
                    .next()
                    .ok_or_else(|| format!("{name} needs a value: {name} {value_name}"))?,
            };
            self = self
                .set(flag, &value)
                .map_err(|rule| wrong(name, &value, rule))?;
        }
        Ok(self)
    }

    /// The error says what the value should be.
    fn set(self, flag: &str, value: &str) -> Result<Self, &'static str> {
        let count = || {
            value
                .parse()
                .map(NonZeroU32::get)
                .map_err(|_| "a whole number above 0")
        };
        let seconds = || {
            value
                .parse()
                .ok()
                .and_then(|s| Duration::try_from_secs_f64(s).ok())
                .ok_or("a number of seconds")
        };
        let items = value
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty());
        Ok(match (flag, value) {
            ("stdio", "1" | "true") => self.stdio(true),
            ("stdio", "0" | "false") => self.stdio(false),
            ("stdio", _) => return Err("1 or 0"),
            ("host", _) => self.host(value),
            ("port", _) => self.port(value.parse().map_err(|_| "a port from 0 to 65535")?),
            ("allow-host", _) => items.fold(self, Self::allow_host),
            ("allow-origin", _) => items.fold(self, Self::allow_origin),
            ("call-timeout", _) => self.call_timeout(seconds()?),
            ("shutdown-timeout", _) => self.shutdown_timeout(seconds()?),
            ("max-body", _) => self.max_body(count()? as usize),
            ("max-calls", _) => self.max_calls(count()?),
            ("max-sessions", _) => self.max_sessions(count()?),
            ("log", _) => self.log(value),
            (_, "text" | "json") => self.log_json(value == "json"),
            _ => return Err("text or json"),
        })
    }
}

// The secret stays out of logs.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Options");
        fields
            .field("stdio", &self.stdio)
            .field("host", &self.host)
            .field("port", &self.port);
        fields.finish_non_exhaustive()
    }
}

fn wrong(name: &str, value: &str, rule: &str) -> String {
    format!("{name} is `{value}`, but must be {rule}")
}

fn print_help(program: &str) {
    let mut text = format!("An MCP server.\n\nUsage: {program} [OPTIONS]\n\nOptions:\n");
    for (flag, value, help) in FLAGS {
        text += &format!("  {:<28}{help}\n", format!("--{flag} {value}"));
    }
    text += "\nEach has a variable, such as CHAPPLIN_ALLOW_HOST. Replicas share CHAPPLIN_SECRET.\n";
    // The reader may be `head`, and gone.
    let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
}
