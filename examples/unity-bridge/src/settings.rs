//! The bridge's own settings, from the environment.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Always on loopback: the editor has no authentication.
    pub address: SocketAddr,
    /// What the editor is told until an MCP client has given its name.
    pub client_name: String,
    pub development_tools: bool,
    /// Between attempts to connect.
    pub poll: Duration,
    /// Between checks of a connected editor and its tools.
    pub heartbeat: Duration,
    /// How long the first `tools/list` waits for the editor.
    pub list_wait: Duration,
    /// How long a call waits for its turn, and then again for its reply.
    pub timeout: Duration,
    /// How long a compilation or a test run waits for its reply instead.
    pub long_timeout: Duration,
    /// How long calls wait for an editor that went away unannounced, and may be reloading.
    pub grace: Duration,
    /// The project's folder, for an editor that does not tell it.
    pub project: PathBuf,
}

impl Settings {
    /// `variable` looks a name up. An empty value counts as none.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let text = |name: &str, default: &str| match variable(name).as_deref().map(str::trim) {
            None | Some("") => default.to_owned(),
            Some(value) => value.to_owned(),
        };
        let seconds = |name: &str, default: &str| {
            let value = text(name, default);
            let seconds = value.parse().ok().filter(|n| (0.01..=86_400.0).contains(n));
            seconds.map(Duration::from_secs_f64).with_context(|| {
                format!("{name} is `{value}`, but must be from 0.01 to 86400 seconds")
            })
        };

        let port = text("UNITY_TCP_PORT", "8700");
        let Ok(port) = port.parse::<NonZeroU16>() else {
            bail!("UNITY_TCP_PORT is `{port}`, but must be the editor's port, from 1 to 65535");
        };
        Ok(Self {
            address: (Ipv4Addr::LOCALHOST, port.get()).into(),
            client_name: text("MCP_CLIENT_NAME", "unity-bridge"),
            development_tools: match text("UNITY_DEV_TOOLS", "0").as_str() {
                "1" | "true" => true,
                "0" | "false" => false,
                other => bail!("UNITY_DEV_TOOLS is `{other}`, but must be 1 or 0"),
            },
            poll: seconds("UNITY_POLL_SECONDS", "1")?,
            heartbeat: seconds("UNITY_HEARTBEAT_SECONDS", "5")?,
            list_wait: seconds("UNITY_LIST_WAIT_SECONDS", "5")?,
            timeout: seconds("UNITY_TIMEOUT_SECONDS", "180")?,
            long_timeout: seconds("UNITY_LONG_TIMEOUT_SECONDS", "1800")?,
            grace: seconds("UNITY_GRACE_SECONDS", "30")?,
            project: text("UNITY_PROJECT_PATH", ".").into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Settings> {
        Settings::read(|wanted| (wanted == name).then(|| value.to_owned()))
    }

    #[test]
    fn the_port_is_8700_unless_another_is_named() {
        let address = |value| with("UNITY_TCP_PORT", value).unwrap().address.to_string();
        assert_eq!(address(""), "127.0.0.1:8700");
        assert_eq!(address(" 8701\r"), "127.0.0.1:8701");
    }

    #[test]
    fn a_bad_value_is_named() {
        for (name, value) in [
            ("UNITY_TCP_PORT", "0"),
            ("UNITY_TCP_PORT", "65536"),
            ("UNITY_TCP_PORT", "example.test:8700"),
            ("UNITY_DEV_TOOLS", "yes"),
            ("UNITY_POLL_SECONDS", "0"),
            ("UNITY_TIMEOUT_SECONDS", "NaN"),
            ("UNITY_TIMEOUT_SECONDS", "1e30"),
        ] {
            let error = with(name, value).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{name} is `{value}`, but")));
        }
    }
}
