//! The API's bodies, as they travel.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

use crate::weather::Weather;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    city: String,
    condition: String,
    temperature_celsius: f64,
    humidity_percent: u8,
}

impl From<Weather> for Report {
    fn from(weather: Weather) -> Self {
        Self {
            city: weather.city,
            condition: weather.condition,
            temperature_celsius: weather.celsius,
            humidity_percent: weather.humidity,
        }
    }
}

/// Every error but the 402, whose form is the protocol's.
#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("city parameter is required")]
    NoCity,
    #[error("city parameter must be given once")]
    TwoCities,
    #[error("Weather data not found for city: {0}")]
    UnknownCity(String),
    #[error("Weather service temporarily unavailable")]
    Unavailable,
    #[error("No such route")]
    NoRoute,
    #[error("Only GET is allowed")]
    OtherMethod,
    #[error("This Host or Origin is not allowed: behind a proxy, set PUBLIC_URL")]
    ForeignHost,
    #[error("{0}")]
    OutcomeUnknown(String),
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = match self {
            Self::NoCity | Self::TwoCities => StatusCode::BAD_REQUEST,
            Self::UnknownCity(_) | Self::NoRoute => StatusCode::NOT_FOUND,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Self::OtherMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::ForeignHost => StatusCode::FORBIDDEN,
            Self::OutcomeUnknown(_) => StatusCode::BAD_GATEWAY,
        };
        let body = json!({ "statusCode": status.as_u16(), "message": self.to_string() });
        (status, Json(body)).into_response()
    }
}
