//! The back-off between restarts of a server that keeps crashing.

use std::time::{Duration, Instant};

use crate::dev::Problem;
use crate::dev::server::Crash;

/// The longest wait between two starts. A server that runs for longer than this resets the back-off.
const MAX_BACKOFF: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub struct Crashes {
    count: u32,
    /// From when a request may restart the server. `None` unless a crash has left no server.
    pub restart_at: Option<Instant>,
    /// The last lines of the last server that crashed since the last build.
    pub output: Option<String>,
}

impl Crashes {
    /// `serving` tells whether an earlier server still takes the requests.
    pub fn record(&mut self, mut crash: Crash, serving: bool, now: Instant) -> Problem {
        let help = if serving {
            "if it needs a port or a lock that the last server holds, set `exclusive = true` \
             under `[dev]` in `chapplin.toml`"
                .to_owned()
        } else {
            let backoff = MAX_BACKOFF.min(Duration::from_secs((1 << self.count.min(6)) / 2));
            self.count += 1;
            self.restart_at = Some(now + backoff);
            match backoff.as_secs() {
                0 => "the next request starts it again".to_owned(),
                seconds => format!("after {seconds} s, the next request starts it again"),
            }
        };
        crash.diagnostic.help.get_or_insert(help);
        self.output = Some(crash.output);
        Problem::from(&crash.diagnostic)
    }

    pub fn ran_for(&mut self, uptime: Duration) {
        if uptime > MAX_BACKOFF {
            self.count = 0;
        }
    }

    /// A new build starts with a clean record.
    pub fn forget(&mut self) {
        (self.count, self.output) = (0, None);
    }
}
