//! The front server. It owns the port that clients know, and outlives every server behind it.

#[path = "../../runtime/serve/http/allowed.rs"]
mod allowed;
mod api;
mod assets;
mod execute;
mod guard;
mod hosts;
mod mcp;
mod message;
mod routes;
mod sessions;
mod sign_in;
mod streams;
mod views;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::{any, get, post};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use super::state::Shared;
use super::{Event, Options};
use crate::bundle::development::DevelopmentBundler;
use crate::diagnostic::Diagnostic;
use guard::Guard;
pub use guard::SIGN_IN_ROUTES;

const DEFAULT_PORT: u16 = 5173;
/// How many ports after the default are tried.
const SPARE_PORTS: u16 = 100;

pub struct Listeners {
    main: TcpListener,
    /// Views run on an origin of their own, which is this port.
    sandbox: TcpListener,
}

/// What every handler has.
struct Front {
    shared: Arc<Shared>,
    guard: Guard,
    sessions: sessions::Sessions,
    /// The routes that the server shares with `dev`, and that the user has been warned of.
    shared_routes: Mutex<BTreeSet<String>>,
    bundler: Mutex<DevelopmentBundler>,
    mcp_url: String,
    sandbox_url: String,
}

impl Listeners {
    pub async fn bind(options: &Options) -> Result<Self> {
        let host = options.host.trim_matches(['[', ']']);
        let host = if host == "localhost" { "127.0.0.1" } else { host };
        let taken = |bound: &io::Result<_>| {
            bound.as_ref().is_err_and(|it| it.kind() == ErrorKind::AddrInUse)
        };
        let mut port = options.port.unwrap_or(DEFAULT_PORT);
        let mut main = TcpListener::bind((host, port)).await;
        while options.port.is_none() && taken(&main) && port < DEFAULT_PORT + SPARE_PORTS {
            port += 1;
            main = TcpListener::bind((host, port)).await;
        }
        let main = main.map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => Diagnostic::error(format!("port {port} is in use"))
                .help("stop the program that has it, or choose another with `--port`"),
            _ => Diagnostic::error(format!("cannot listen on `{host}`, port {port}: {error}"))
                .help(
                    "`--host` takes an address of this machine, and `--port` one that you may use",
                ),
        })?;
        let sandbox = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        Ok(Self { main, sandbox: sandbox.context("cannot listen on a second port, for views")? })
    }

    /// The origin by which this machine reaches the front.
    pub fn url(&self) -> Result<String> {
        Ok(format!("http://{}", self.address()?))
    }

    fn address(&self) -> Result<SocketAddr> {
        let bound = self.main.local_addr()?;
        let ip = match bound.ip() {
            IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        Ok(SocketAddr::new(ip, bound.port()))
    }

    /// Serves in the background. Returns `options` with the bound address among the allowed hosts.
    pub fn serve(
        self,
        mut options: Options,
        shared: &Arc<Shared>,
        scratch: &Path,
    ) -> Result<Options> {
        let bound = self.main.local_addr()?;
        let (ip, address) = (self.address()?.ip(), self.address()?.to_string());
        if !ip.is_loopback() {
            (options.allow_hosts).extend(address.rsplit_once(':').map(|(host, _)| host.to_owned()));
        }
        let front = Arc::new(Front {
            shared: Arc::clone(shared),
            guard: Guard::new(&options, ip)?,
            sessions: sessions::Sessions::default(),
            shared_routes: Mutex::default(),
            bundler: Mutex::new(DevelopmentBundler::new(scratch)),
            mcp_url: format!("http://{address}/mcp"),
            sandbox_url: format!("http://{}/devtools/sandbox.html", self.sandbox.local_addr()?),
        });
        let whole_scripts = DefaultBodyLimit::max(mcp::BODY_LIMIT);
        let main = Router::new()
            .route("/", get(assets::page))
            .route("/devtools/{*path}", get(assets::page_file))
            .route("/devtools/api/build", post(views::build))
            .route("/devtools/api/exception", post(views::exception).layer(whole_scripts))
            .route("/iframe/tools/{*name}", get(api::view))
            .route("/api/hosts", get(hosts::hosts))
            .merge(sign_in::routes())
            .route("/api/files", get(api::files))
            .route("/api/server/status", get(api::status))
            .route("/api/events", get(api::events))
            .route("/api/tools/{*rest}", post(execute::execute))
            .route("/mcp", any(mcp::mcp))
            .route("/mcp/", any(mcp::mcp))
            .method_not_allowed_fallback(routes::other_method)
            .fallback(routes::proxy)
            .with_state(Arc::clone(&front))
            .layer(from_fn_with_state(Arc::clone(&front), guard::main));
        let sandbox = Router::new()
            .route("/devtools/{*path}", get(assets::sandbox_file))
            .layer(from_fn_with_state(front, guard::sandbox));
        for (listener, router) in [(self.main, main), (self.sandbox, sandbox)] {
            let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
            let service = router.into_make_service_with_connect_info::<SocketAddr>();
            tokio::spawn(axum::serve(listener, service).into_future());
        }
        shared.report(Event::Listening {
            url: format!("http://{address}"),
            taken: (options.port.is_none() && bound.port() != DEFAULT_PORT).then_some(DEFAULT_PORT),
            exposed: (!bound.ip().is_loopback()).then(|| bound.to_string()),
            public_url: options.public_url.clone(),
        });
        Ok(options)
    }
}
