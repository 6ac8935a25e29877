//! `chapplin dev`: its flags, and its events as lines in the terminal.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;

use super::{call_log, print};
use crate::dev::{self, Event, Options, Progress, Provider};
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// Watch, rebuild and serve, with a page to try everything on
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin dev --open                        and show the dev page
  chapplin dev --tunnel                      give /mcp a public URL, for hosted chats
  chapplin dev --allow-host my.tunnel.test   let a tunnel of your own reach /mcp")]
pub struct Args {
    /// The port of the page and of /mcp; 0 takes any [default: 5173, or the next free one]
    #[arg(long)]
    port: Option<u16>,
    /// Listen on this address, or with no value on all; other machines get /mcp alone [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "0.0.0.0")]
    host: Option<String>,
    /// Serve /mcp under this host name too, such as a tunnel's; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host_name)]
    allow_host: Vec<String>,
    /// Let pages of this origin call /mcp; may be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<String>,
    /// Give /mcp a public URL with this program [default: the one that is installed]
    #[arg(long, value_name = "PROGRAM")]
    tunnel: Option<Option<Provider>>,
    /// Let tunnels and other machines reach this route of the server, such as /hooks/*; may be repeated
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    public_route: Vec<String>,
    /// Open the dev page in a browser
    #[arg(long)]
    open: bool,
}

struct Terminal {
    open: bool,
    spinner: Option<ProgressBar>,
    /// The tenth of a long build that was last printed, where there is no spinner to show it.
    tenth: usize,
}

pub fn run(project: Project, args: Args) -> Result<()> {
    let config = &project.config.dev;
    let list = |flags: Vec<String>, variable: &str, configured: &[String]| {
        let variable = std::env::var(variable).unwrap_or_default();
        let named = variable.split(',').map(str::trim).filter(|it| !it.is_empty());
        [flags, named.map(str::to_owned).collect(), configured.to_vec()].concat()
    };
    let mut public_routes = [args.public_route, config.public_routes.clone()].concat();
    public_routes.iter().try_for_each(|route| check_route(route))?;
    // A project of the first edition may have private routes of its own there.
    if project.config.is_strict() || args.tunnel.is_some() {
        public_routes.push(dev::SIGN_IN_ROUTES.to_owned());
    }
    let options = Options {
        public_routes,
        tunnel: args.tunnel.map(Provider::find).transpose()?,
        public_url: None,
        host: (args.host.or(config.host.clone())).unwrap_or_else(|| "127.0.0.1".into()),
        port: args.port.or(config.port),
        allow_hosts: list(args.allow_host, "CHAPPLIN_ALLOW_HOST", &config.allow_hosts),
        allow_origins: list(args.allow_origin, "CHAPPLIN_ALLOW_ORIGIN", &config.allow_origins),
    };
    let terminal = Mutex::new(Terminal { open: args.open, spinner: None, tenth: 0 });
    dev::run(project, options, move |event| {
        (terminal.lock().unwrap_or_else(PoisonError::into_inner)).show(event);
    })
}

fn check_route(route: &str) -> Result<()> {
    anyhow::ensure!(
        route.starts_with('/')
            && !route.strip_suffix("/*").unwrap_or(route).contains(['*', '?', '{']),
        Diagnostic::error(format!("the public route `{route}` is not valid"))
            .help("write a path, such as `/hooks/github`, or `/hooks/*` for every path below one")
    );
    Ok(())
}

/// A tunnel prints its URL, so that is what people paste.
fn host_name(text: &str) -> Result<String, &'static str> {
    let name = text.split_once("://").map_or(text, |(_, rest)| rest);
    match name.split('/').next().map(str::trim) {
        None | Some("") => Err("expected a host name, such as `my.tunnel.test`"),
        Some(name) => Ok(name.to_owned()),
    }
}

impl Terminal {
    fn show(&mut self, event: Event) {
        match (event, &self.spinner) {
            (Event::Progress(progress), _) => self.progress(progress),
            (event, Some(spinner)) => spinner.suspend(|| self.print(event)),
            (event, None) => self.print(event),
        }
    }

    fn progress(&mut self, progress: Option<Progress>) {
        let Some(Progress { message, done, total }) = progress else {
            if let Some(spinner) = self.spinner.take() {
                spinner.finish_and_clear();
            }
            self.tenth = 0;
            return;
        };
        let spinner = self.spinner.get_or_insert_with(|| print::spinner("Building", ""));
        spinner.set_message(match total {
            0 => message,
            _ => format!("{done}/{total} {message}"),
        });
        let tenth = (done * 10).checked_div(total).unwrap_or(0);
        if spinner.is_hidden() && done + 3 < total && tenth > self.tenth {
            self.tenth = tenth;
            print::status("Building", format_args!("{done}/{total}"));
        }
    }

    fn print(&self, event: Event) {
        match event {
            Event::OpeningTunnel(program) => {
                print::status("Opening", format_args!("a tunnel with {program}"))
            }
            Event::Listening { url, taken, exposed, public_url } => {
                if let Some(port) = taken {
                    print::status("Moved", format_args!("to another port, since {port} is in use"));
                }
                print::status("Page", format_args!("{url}/"));
                print::status("MCP", format_args!("{url}/mcp"));
                if let Some(url) = public_url {
                    print::status("Public", format_args!("{url}/mcp"));
                    print::diagnostic(
                        &Diagnostic::warning("anyone who has the public URL can call your tools")
                            .help("`Server::authenticate` restricts who can"),
                    );
                }
                if let Some(address) = exposed {
                    let warning = format!("other machines can reach `/mcp` at {address}");
                    print::diagnostic(&Diagnostic::warning(warning));
                }
                if self.open && open::that_detached(&url).is_err() {
                    let warning = format!("cannot start a browser: open {url} yourself");
                    print::diagnostic(&Diagnostic::warning(warning));
                }
            }
            Event::Changed(files) => print::status("Changed", some_of(&files)),
            Event::Problems(problems) => {
                for problem in problems {
                    print::line(format_args!("{}\n", problem.styled));
                }
            }
            Event::Failed { errors, serving } => {
                let errors = print::count(errors, "error");
                let rest = if serving { "; the last good build is still served" } else { "" };
                print::line(format_args!("\x1b[1;31m{:>12}\x1b[0m with {errors}{rest}", "Failed"));
            }
            Event::Ready { elapsed } => {
                print::status("Ready", format_args!("in {}", time(elapsed)))
            }
            Event::Bundled { names, elapsed } => {
                print::status("Bundled", format_args!("{} in {}", some_of(&names), time(elapsed)));
            }
            Event::Reused(packages) => print::reused(packages),
            Event::Updated(what) => print::status("Updated", what),
            Event::Output(line) => print::line(call_log::shorten(&line).unwrap_or(line)),
            Event::Progress(_) => {}
        }
    }
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(3) {
        Some((first, rest @ [_, _, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn time(elapsed: Duration) -> String {
    match elapsed.as_millis() {
        milliseconds @ 0..1000 => format!("{milliseconds} ms"),
        _ => format!("{:.1} s", elapsed.as_secs_f64()),
    }
}
