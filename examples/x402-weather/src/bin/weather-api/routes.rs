//! The routes, and what each costs.

use std::sync::Arc;

use alloy_primitives::Address;
use axum::body::{Body, to_bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::{HOST, ORIGIN};
use axum::middleware::{map_request_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::get};
use chapplin::tracing::error;
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use x402_axum::X402Middleware;
use x402_chain_eip155::V2Eip155Exact;
use x402_types::facilitator::Facilitator;
use x402_weather::http::is_loopback;
use x402_weather::usdc::{self, Usdc};

use crate::facilitator::OUTCOME_UNKNOWN;
use crate::responses::{ApiError, Report};
use crate::weather::Source;

const WEATHER_PRICE: Usdc = Usdc(1_000); // $0.001

#[derive(Deserialize)]
struct Parameters {
    #[serde(default)]
    city: String,
}

pub fn app<S: Source>(
    source: Arc<S>,
    facilitator: impl Facilitator + Clone + Send + Sync + 'static,
    pay_to: Address,
    public_url: Option<Url>,
) -> Router {
    // The order is verify, handle, settle. A 4xx or 5xx is not settled, so a failure is free.
    let mut x402 = X402Middleware::from_facilitator(facilitator).settle_after_execution();
    if let Some(url) = &public_url {
        x402 = x402.with_base_url(url.clone());
    }
    let price = V2Eip155Exact::price_tag(pay_to, usdc::token().amount(WEATHER_PRICE.0));
    let paywall = x402
        .with_price_tag(price)
        .with_description("The weather in one city".into())
        .with_mime_type("application/json".into());

    let refuse = async || ApiError::OtherMethod;
    // axum answers HEAD with the GET handler, which would charge for a body that is never sent.
    let weather = get(weather::<S>)
        .route_layer(paywall)
        .route_layer(map_response(report_unknown_outcome))
        .head(refuse);
    Router::new()
        .route("/", get(health))
        .route("/weather", weather)
        .method_not_allowed_fallback(refuse)
        .fallback(async || ApiError::NoRoute)
        .layer(map_request_with_state(public_url, check_host))
        .with_state(source)
}

async fn health() -> Json<Value> {
    Json(json!({ "status": "ok", "service": "x402server" }))
}

async fn weather<S: Source>(
    State(source): State<Arc<S>>,
    query: Result<Query<Parameters>, QueryRejection>,
) -> Result<Json<Report>, ApiError> {
    let Query(Parameters { city }) = query.map_err(|_| ApiError::TwoCities)?;
    let city = city.trim();
    if city.is_empty() {
        return Err(ApiError::NoCity);
    }
    match source.look_up(city).await {
        Ok(Some(weather)) => Ok(Json(weather.into())),
        Ok(None) => Err(ApiError::UnknownCity(city.into())),
        Err(cause) => {
            error!("the weather source failed: {cause:#}");
            Err(ApiError::Unavailable)
        }
    }
}

/// The middleware answers every error of a settlement with 402 and "Settlement failed", on which a
/// buyer would pay again. Where the money may have moved, this makes it a 502 that says so.
async fn report_unknown_outcome(response: Response) -> Response {
    if response.status() != StatusCode::PAYMENT_REQUIRED {
        return response;
    }
    let (parts, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    match json["details"]
        .as_str()
        .filter(|it| it.starts_with(OUTCOME_UNKNOWN))
    {
        Some(details) => ApiError::OutcomeUnknown(details.into()).into_response(),
        None => Response::from_parts(parts, Body::from(bytes)),
    }
}

/// A web page can reach a server on its reader's machine. This API is for programs.
async fn check_host(
    State(public_url): State<Option<Url>>,
    request: Request,
) -> Result<Request, ApiError> {
    let host = request.headers().get(HOST).and_then(|h| h.to_str().ok());
    let url = host.and_then(|host| Url::parse(&format!("http://{host}")).ok());
    let is_ours = url.is_some_and(|url| {
        is_loopback(&url) || public_url.is_some_and(|public| public.host() == url.host())
    });
    if !is_ours || request.headers().contains_key(ORIGIN) {
        return Err(ApiError::ForeignHost);
    }
    Ok(request)
}
