//! Reading options from flags, and from the variables that stand for them.

use std::num::NonZeroU32;
use std::time::Duration;

use crate::{Options, ServerError};

/// Each flag's name, the name of its value (none for a switch), and its help.
const FLAGS: &[(&str, &str, &str)] = &[
    ("stdio", "", "Serve one client on stdin and stdout instead of HTTP"),
    ("host", "ADDRESS", "The address to listen on"),
    ("port", "PORT", "The port to listen on; 0 takes a free one (also PORT)"),
    ("allow-host", "NAME", "Accept this Host, or *.example.com, or *; may be repeated"),
    ("allow-origin", "ORIGIN", "Accept this Origin, with CORS; may be repeated"),
    ("call-timeout", "SECONDS", "Stop a call that takes longer; 0 means never"),
    ("shutdown-timeout", "SECONDS", "How long running calls may take after a signal"),
    ("max-body", "BYTES", "The size of the largest request"),
    ("max-calls", "COUNT", "How many calls may run at once"),
    ("max-sessions", "COUNT", "How many clients may listen for changes at once"),
    ("max-questions", "COUNT", "How many questions may wait for a 2025 client's answer"),
    ("max-values", "COUNT", "How many JSON values one request may hold"),
    ("max-memory", "BYTES", "How much requests and unread results may take"),
    ("max-listener-memory", "BYTES", "How much open streams and subscriptions may take"),
    ("max-header", "BYTES", "The size of the largest HTTP header section"),
    ("max-idle-connections", "COUNT", "How many connections may be open with no request"),
    ("io-timeout", "SECONDS", "How long a client may stall in sending or reading"),
    ("idle-timeout", "SECONDS", "How long a connection stays open between requests"),
    ("session-timeout", "SECONDS", "How long a 2025 client's settings and calls outlast it"),
    ("inline-seconds", "SECONDS", "How long a long call waits before it says \"still running\""),
    ("task-ttl", "SECONDS", "How long an ended task is kept"),
    ("store", "URL", "Keep tasks and rate limits in sqlite:PATH or postgres://…"),
    ("metrics-port", "PORT", "Serve Prometheus metrics at /metrics on this port"),
    ("no-call-log", "", "Do not log a line for each call"),
    ("log", "FILTER", "What to log, such as debug or info,my_server=trace"),
    ("log-format", "FORMAT", "text or json"),
];

impl Options {
    /// Applies `PORT`, `RUST_LOG` and, over those, the `CHAPPLIN_*` variables. Empty ones are ignored.
    pub fn read_env(mut self) -> Result<Self, ServerError> {
        let read = |name: &str| {
            let value = std::env::var_os(name)?;
            Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
        };
        for &(flag, ..) in FLAGS {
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
        self.ready_file =
            std::env::var_os("CHAPPLIN_READY_FILE").filter(|file| !file.is_empty()).map(Into::into);
        self.supervised = read("CHAPPLIN_SUPERVISED").is_some_and(|value| value == "1");
        self.dev_store =
            std::env::var_os("CHAPPLIN_DEV_STORE").filter(|_| self.supervised).map(Into::into);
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
            let (name, attached) = arg.split_once('=').map_or((&*arg, None), |(n, v)| (n, Some(v)));
            let known = FLAGS.iter().find(|(flag, ..)| name.strip_prefix("--") == Some(flag));
            let (flag, value_name, _) =
                known.ok_or_else(|| format!("unknown argument `{name}`"))?;
            let value = match attached {
                Some(value) => value.to_owned(),
                None if value_name.is_empty() => "1".to_owned(),
                None => args
                    .next()
                    .ok_or_else(|| format!("{name} needs a value: {name} {value_name}"))?,
            };
            self = self.set(flag, &value).map_err(|rule| wrong(name, &value, rule))?;
        }
        Ok(self)
    }

    /// The error says what the value should be.
    fn set(self, flag: &str, value: &str) -> Result<Self, &'static str> {
        let count = || value.parse().map(NonZeroU32::get).map_err(|_| "a whole number above 0");
        let seconds = || {
            value
                .parse()
                .ok()
                .and_then(|s| Duration::try_from_secs_f64(s).ok())
                .ok_or("a number of seconds")
        };
        let some_seconds = || {
            seconds()
                .ok()
                .filter(|s| !s.is_zero() && s.as_secs() < 1 << 30)
                .ok_or("a number of seconds above 0")
        };
        let bytes = || value.parse().map_err(|_| "a number of bytes");
        let port = || value.parse().map_err(|_| "a port from 0 to 65535");
        let switch = || match value {
            "1" | "true" => Ok(true),
            "0" | "false" => Ok(false),
            _ => Err("1 or 0"),
        };
        let items = value.split(',').map(str::trim).filter(|item| !item.is_empty());
        Ok(match (flag, value) {
            ("stdio", _) => self.stdio(switch()?),
            ("host", _) => self.host(value),
            ("port", _) => self.port(port()?),
            ("allow-host", _) => items.fold(self, Self::allow_host),
            ("allow-origin", _) => items.fold(self, Self::allow_origin),
            ("call-timeout", _) => self.call_timeout(seconds()?),
            ("shutdown-timeout", _) => self.shutdown_timeout(seconds()?),
            ("max-body", _) => self.max_body(count()? as usize),
            ("max-calls", _) => self.max_calls(count()?),
            ("max-sessions", _) => self.max_sessions(count()?),
            ("max-questions", _) => self.max_questions(count()?),
            ("max-values", _) => self.max_values(count()? as usize),
            ("max-memory", _) => self.max_memory(bytes()?),
            ("max-listener-memory", _) => self.max_listener_memory(bytes()?),
            ("session-timeout", _) => self.session_timeout(some_seconds()?),
            ("max-header", _) => self.max_header(count()? as usize),
            ("max-idle-connections", _) => self.max_idle_connections(count()?),
            ("io-timeout", _) => self.io_timeout(some_seconds()?),
            ("idle-timeout", _) => self.idle_timeout(some_seconds()?),
            ("inline-seconds", _) => self.inline_time(seconds()?),
            ("task-ttl", _) => self.task_ttl(some_seconds()?),
            ("store", _) => self.store(value),
            ("metrics-port", _) => self.metrics_port(port()?),
            ("no-call-log", _) => self.call_log(!switch()?),
            ("log", _) => self.log(value),
            (_, "text" | "json") => self.log_json(value == "json"),
            _ => return Err("text or json"),
        })
    }
}

fn wrong(name: &str, value: &str, rule: &str) -> String {
    format!("{name} is `{value}`, but must be {rule}")
}

fn print_help(program: &str) {
    let mut text = format!("An MCP server.\n\nUsage: {program} [OPTIONS]\n\nOptions:\n");
    for (flag, value, help) in FLAGS {
        text += &format!("  {:<30}{help}\n", format!("--{flag} {value}"));
    }
    text += "\nEach has a variable, such as CHAPPLIN_ALLOW_HOST. Replicas share CHAPPLIN_SECRET.\n";
    // The reader may be `head`, and gone.
    let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
}
