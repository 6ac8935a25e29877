//! The application's own routes. They are public, so they show only counts, and no named team's.

use chapplin::axum::extract::State;
use chapplin::axum::http::StatusCode;
use chapplin::axum::routing::get;
use chapplin::axum::{Json, Router};

use crate::issue::Counts;
use crate::store::Store;

pub fn app(store: Store) -> Router {
    Router::new().route("/stats", get(stats)).with_state(store)
}

async fn stats(State(store): State<Store>) -> Result<Json<Counts>, StatusCode> {
    store.counts().await.map(Json).map_err(|error| {
        chapplin::tracing::error!("cannot count the issues: {error}");
        StatusCode::INTERNAL_SERVER_ERROR
    })
}
