//! The short way for a well-formed `tools/call` or `tools/list`.
//!
//! For each request, rmcp's transport sets up a connection with its tasks and channels, and tries the
//! message against every kind that there is. That costs more than a call itself. Here the request goes
//! straight to rmcp's dispatcher, which still checks `_meta` and shapes the result for the revision.
//!
//! Nothing is refused here: a request that is at all unusual takes the transport, which says what is wrong.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientRequest, ErrorCode,
    InitializeRequestParams, JsonRpcVersion2_0, ListToolsRequest, ListToolsRequestMethod,
    PaginatedRequestParams, ProtocolVersion, RequestId, RequestMetaObject, ServerJsonRpcMessage,
};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer, Service};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, MapAccess, Visitor};
use tracing::Instrument;

use super::accept::{BOTH, JSON};
use super::{VERSION_HEADER, sessions};
use crate::engine::Engine;
use crate::serve::protocol::Protocol;
use crate::serve::stdio::closed_peer;

/// The revisions whose rules for headers [`Direct::recognize`] was written for.
const REVISIONS: [ProtocolVersion; 3] =
    [ProtocolVersion::V_2025_06_18, ProtocolVersion::V_2025_11_25, ProtocolVersion::V_2026_07_28];

static METHOD_HEADER: HeaderName = HeaderName::from_static("mcp-method");
static NAME_HEADER: HeaderName = HeaderName::from_static("mcp-name");

pub(super) struct Direct {
    engine: Arc<Engine>,
    protocol: Arc<Protocol>,
    /// For each of [`REVISIONS`].
    peers: [OnceLock<Peer<RoleServer>>; REVISIONS.len()],
}

/// A request that rmcp's transport would have let through.
pub(super) struct FastPathRequest {
    pub id: RequestId,
    pub request: ClientRequest,
    meta: RequestMetaObject,
    /// An index into [`REVISIONS`].
    revision: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message<M, P> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: M,
    id: RequestId,
    params: P,
}

impl Direct {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self {
            protocol: Arc::new(Protocol::new(engine.clone(), None)),
            engine,
            peers: Default::default(),
        }
    }

    pub fn recognize(&self, headers: &HeaderMap, body: &[u8]) -> Option<FastPathRequest> {
        let only = |name: &HeaderName| {
            let mut values = headers.get_all(name).iter();
            let first = values.next()?.to_str().ok();
            first.filter(|_| values.next().is_none())
        };
        let version = only(&VERSION_HEADER)?;
        let revision = REVISIONS.iter().position(|it| it.as_str() == version)?;
        let is_plain = only(&header::ACCEPT)? == BOTH
            && only(&header::CONTENT_TYPE)? == JSON
            && headers.get_all(&sessions::HEADER).iter().nth(1).is_none();
        if !is_plain {
            return None;
        }

        let (id, request, meta) = read(body)?;
        let current = &REVISIONS[revision];
        let agrees = if current.has_initialize() {
            meta.protocol_version().is_none()
        } else {
            meta.protocol_version()? == *current
                && meta.missing_required_keys(current).is_empty()
                && only(&METHOD_HEADER)? == request.method()
                && match &request {
                    ClientRequest::CallToolRequest(CallToolRequest { params, .. }) => {
                        // The prefix `=?` marks an encoded name: leave those to rmcp's transport.
                        only(&NAME_HEADER).filter(|name| !name.starts_with("=?"))? == params.name
                    }
                    _ => true,
                }
        };
        agrees.then_some(FastPathRequest { id, request, meta, revision })
    }

    /// Starts the work. Dropping the future cancels the handler.
    pub fn answer(
        &self,
        fast: FastPathRequest,
        parts: Parts,
    ) -> impl Future<Output = Response> + use<> {
        let mut context = RequestContext::new(fast.id.clone(), self.peer(fast.revision));
        context.meta = fast.meta;
        context.extensions.insert(parts);
        let modern = !REVISIONS[fast.revision].has_initialize();
        let (protocol, id, request) = (self.protocol.clone(), fast.id, fast.request);
        let cancel = context.ct.clone().drop_guard();
        let work = async move {
            let (status, message) = match Protocol::handle_request(&protocol, request, context)
                .await
            {
                Ok(result) => (StatusCode::OK, ServerJsonRpcMessage::response(result, id)),
                Err(error) => {
                    (status_of(error.code, modern), ServerJsonRpcMessage::error(error, Some(id)))
                }
            };
            // Written as rmcp writes it: another writer would compile all its messages once more.
            let body = serde_json::to_vec(&message).ok()?;
            let kind = [(header::CONTENT_TYPE, HeaderValue::from_static(JSON))];
            Some((status, kind, Body::from(body)).into_response())
        };
        // In a task of its own, a handler neither waits for a slow reader nor holds up its own events.
        // The future has some kilobytes, and the box spares copying them at each step of the spawn.
        let task = tokio::spawn(Box::pin(work).in_current_span());
        async move {
            let response = task.await.ok().flatten();
            cancel.disarm();
            response.unwrap_or_else(|| StatusCode::INTERNAL_SERVER_ERROR.into_response())
        }
    }

    /// The dispatcher asks a peer only for its revision. A handler reaches its client through the
    /// [`Exchange`](super::Exchange), so one peer, closed from the start, serves all.
    fn peer(&self, revision: usize) -> Peer<RoleServer> {
        let closed = || {
            let mut client = InitializeRequestParams::default();
            client.protocol_version = REVISIONS[revision].clone();
            closed_peer(self.engine.clone(), client)
        };
        self.peers[revision].get_or_init(closed).clone()
    }
}

fn read(body: &[u8]) -> Option<(RequestId, ClientRequest, RequestMetaObject)> {
    type Call = Message<CallToolRequestMethod, Named<CallToolRequestParams>>;
    type List = Message<ListToolsRequestMethod, Named<PaginatedRequestParams>>;

    if let Ok(Named::<Call>(Message { id, params, .. })) = serde_json::from_slice(body) {
        let Named(mut params) = params;
        let meta = params.meta.take().unwrap_or_default();
        return Some((id, CallToolRequest::new(params).into(), meta));
    }
    let Named::<List>(Message { id, params, .. }) = serde_json::from_slice(body).ok()?;
    let Named(mut params) = params;
    let meta = params.meta.take().unwrap_or_default();
    Some((id, ListToolsRequest::with_param(params).into(), meta))
}

/// From 2026-07-28 on, some errors have an HTTP status of their own.
fn status_of(code: ErrorCode, modern: bool) -> StatusCode {
    match code {
        _ if !modern => StatusCode::OK,
        ErrorCode::UNSUPPORTED_PROTOCOL_VERSION
        | ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY
        | ErrorCode::HEADER_MISMATCH => StatusCode::BAD_REQUEST,
        ErrorCode::METHOD_NOT_FOUND => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    }
}

/// A struct that came as an object. By itself, serde takes an array of the fields as well.
struct Named<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}
