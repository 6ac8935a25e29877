//! A running server as the front sees it: where to send requests, and how many are under way.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, Request, Response, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{Client, Error};
use hyper_util::rt::TokioExecutor;
use tokio::sync::watch;

/// Headers that describe one connection, and so stop at a proxy.
const HOP_BY_HOP: [&str; 7] =
    ["connection", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"];

pub struct Upstream {
    pub generation: u64,
    address: SocketAddr,
    client: Client<HttpConnector, Body>,
    /// Each receiver is a lease.
    leases: watch::Sender<()>,
}

/// Keeps a server running, up to its deadline, while a request needs it.
pub struct Lease {
    pub upstream: Arc<Upstream>,
    _held: watch::Receiver<()>,
}

impl Upstream {
    pub fn new(address: SocketAddr, generation: u64) -> Arc<Self> {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        // Well below any server's own idle limit, so that no call meets a connection as it closes.
        let client = Client::builder(TokioExecutor::new())
            .pool_idle_timeout(Duration::from_secs(2))
            .build(connector);
        Arc::new(Self { generation, address, client, leases: watch::Sender::new(()) })
    }

    pub fn lease(self: &Arc<Self>) -> Lease {
        Lease { upstream: Arc::clone(self), _held: self.leases.subscribe() }
    }

    pub async fn idle(&self) {
        self.leases.closed().await;
    }

    /// The client's `Host` goes along, so the URLs that the server builds name the front.
    pub async fn send(&self, mut request: Request<Body>) -> Result<Response<Body>, Error> {
        let path = request.uri().path_and_query().map_or("/", |it| it.as_str());
        // An empty URI is refused by the client, as a request that cannot be sent.
        *request.uri_mut() =
            Uri::try_from(format!("http://{}{path}", self.address)).unwrap_or_default();
        *request.version_mut() = Default::default();
        strip(request.headers_mut());
        let mut response = self.client.request(request).await?;
        strip(response.headers_mut());
        Ok(response.map(Body::new))
    }
}

fn strip(headers: &mut HeaderMap) {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
}
