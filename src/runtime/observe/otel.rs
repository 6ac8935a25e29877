//! A span for each call, named by OpenTelemetry's conventions for MCP, and its export over OTLP.

use std::sync::OnceLock;
use std::time::Duration;

use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::{Status, TraceContextExt, TracerProvider};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Instrument;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{LevelFilter, Targets, filter_fn};

use super::LogLayer;
use crate::pipeline::{Call, Method, Next, Outcome};
use crate::{Ctx, Result, ServerError};

/// The JSON-RPC errors that are the client's fault, and so no failure of the server's span.
const CLIENT_ERRORS: [i32; 5] = [-32700, -32600, -32601, -32602, -32002];

static PROVIDER: OnceLock<SdkTracerProvider> = OnceLock::new();

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Nothing is exported until a variable says where to, or asks for the default address.
pub(super) fn is_on() -> bool {
    let endpoint =
        variable("OTEL_EXPORTER_OTLP_ENDPOINT").or(variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"));
    let exporters = variable("OTEL_TRACES_EXPORTER");
    !variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
        && exporters.map_or(endpoint.is_some(), |names| names.contains("otlp"))
}

pub(super) fn layer(server_name: &str) -> Result<Option<LogLayer>, ServerError> {
    if !is_on() {
        return Ok(None);
    }
    let protocol =
        variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL").or(variable("OTEL_EXPORTER_OTLP_PROTOCOL"));
    if let Some(protocol) = protocol.filter(|it| it != "http/protobuf") {
        return Err(ServerError::new(format!(
            "cannot export traces by `{protocol}`: set OTEL_EXPORTER_OTLP_PROTOCOL to `http/protobuf`, \
             and the endpoint to the collector's HTTP port, usually 4318"
        )));
    }
    #[allow(deprecated, reason = "ring builds quickly, but has no post-quantum key exchange")]
    // This fails if the program has chosen a provider itself, which is then used.
    let _ = rustls::crypto::ring::default_provider().install_default();
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build();
    let exporter =
        exporter.map_err(|error| ServerError::new(format!("cannot export traces: {error}")))?;
    let mut resource = Resource::builder();
    let attributes = variable("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default();
    if variable("OTEL_SERVICE_NAME").is_none() && !attributes.contains("service.name") {
        resource = resource.with_service_name(server_name.to_owned());
    }
    let provider =
        SdkTracerProvider::builder().with_resource(resource.build()).with_batch_exporter(exporter);
    let tracer = PROVIDER.get_or_init(|| provider.build()).tracer("chapplin");

    // Handlers' own spans and events are exported too. The log's span `call` would repeat ours.
    let quiet =
        ["rmcp", "opentelemetry", "chapplin::calls"].map(|target| (target, LevelFilter::OFF));
    let targets = Targets::new().with_default(LevelFilter::INFO).with_targets(quiet);
    let filter = filter_fn(move |it| {
        targets.would_enable(it.target(), it.level())
            && !(it.is_span() && it.target() == "chapplin::engine::run")
    });
    let layer =
        tracing_opentelemetry::layer().with_tracer(tracer).with_location(false).with_threads(false);
    let layer =
        layer.with_target(false).with_tracked_inactivity(false).with_error_events_to_status(false);
    Ok(Some(layer.with_filter(filter.with_max_level_hint(LevelFilter::INFO)).boxed()))
}

pub(super) fn flush(limit: Duration) {
    if let Some(Err(error)) = PROVIDER.get().map(|provider| provider.shutdown_with_timeout(limit)) {
        tracing::warn!("some spans were not exported: {error}");
    }
}

pub(super) async fn trace(call: Call, next: Next) -> Result<Outcome> {
    let (cx, method) = (call.cx(), call.method());
    let named = |kind| call.definition().filter(|_| method == kind).map(|it| it.name());
    let (tool, prompt) = (named(Method::CallTool), named(Method::GetPrompt));
    let header = |name| cx.headers().get(name).and_then(|value| value.to_str().ok());
    let version =
        cx.meta().get("io.modelcontextprotocol/protocolVersion").and_then(|it| it.as_str());
    let span = tracing::info_span!(
        target: "chapplin::otel",
        "mcp",
        otel.name = format!("{} {}", method.as_str(), tool.or(prompt).unwrap_or_default()).trim_end(),
        otel.kind = "server",
        mcp.method.name = method.as_str(),
        mcp.resource.uri = cx.resource_uri(),
        mcp.protocol.version = version.or(header("mcp-protocol-version")),
        mcp.session.id = header("mcp-session-id"),
        gen_ai.operation.name = (method == Method::CallTool).then_some("execute_tool"),
        gen_ai.tool.name = tool,
        gen_ai.prompt.name = prompt,
        jsonrpc.request.id = cx.request_id(),
        network.transport = if cx.uri().is_some() { "tcp" } else { "pipe" },
        client.address = cx.address().map(tracing::field::display),
    );
    // The trace in `_meta` is that of the MCP call. One in the headers may span many calls, or none.
    let contexts = [true, false].map(|in_meta| {
        TraceContextPropagator::new()
            .extract_with_context(&Default::default(), &Carrier(cx, in_meta))
    });
    let mut contexts = contexts.into_iter().filter(|it| it.span().span_context().is_valid());
    let _ = span.set_parent(contexts.next().unwrap_or_default());
    contexts.for_each(|http| span.add_link(http.span().span_context().clone()));

    let uri = cx.resource_uri().map(str::to_owned);
    let outcome = next.run(call).instrument(span.clone()).await;
    let code = match &outcome {
        Ok(Outcome::Tool(result)) if result.is_error == Some(true) => None,
        Ok(_) => return outcome,
        Err(error) if method == Method::CallTool => {
            error.clone().into_tool_result().err().map(|it| it.code.0)
        }
        Err(error) => Some(error.clone().into_protocol(uri.as_deref()).code.0),
    };
    code.inspect(|code| span.set_attribute("rpc.response.status_code", code.to_string()));
    if !code.is_some_and(|code| CLIENT_ERRORS.contains(&code)) {
        span.set_attribute("error.type", code.map_or("tool_error".to_owned(), |it| it.to_string()));
        span.set_status(Status::error(crate::pipeline::outcome_name(&outcome)));
    }
    outcome
}

/// A request's `_meta`, or else its headers.
struct Carrier<'a>(&'a Ctx, bool);

impl Extractor for Carrier<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        match self.1 {
            true => self.0.meta().get(key)?.as_str(),
            false => self.0.headers().get(key)?.to_str().ok(),
        }
    }

    fn keys(&self) -> Vec<&str> {
        vec!["traceparent", "tracestate"]
    }
}
