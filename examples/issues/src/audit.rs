//! The audit trail: a row for each call, also for one that is refused.

use chapplin::Result;
use chapplin::pipeline::{Call, Next, Outcome, outcome_name};

use crate::database::Database;

/// A call that cannot be recorded is not made.
pub async fn audit(call: Call, next: Next) -> Result<Outcome> {
    let database = call.cx().state::<Database>()?.clone();
    // The name is the caller's text, of any length.
    let name: String = call.name().chars().take(200).collect();
    let values = (crate::author(call.cx()), call.method().as_str(), name);
    let sql = "INSERT INTO audit (caller, method, name, outcome) VALUES (?, ?, ?, 'started')";
    let row = database
        .run(move |db| Ok(db.prepare(sql)?.insert(values)?))
        .await?;

    let outcome = next.run(call).await;

    let values = (outcome_name(&outcome), row);
    let sql = "UPDATE audit SET outcome = ? WHERE id = ?";
    if let Err(error) = database.run(move |db| Ok(db.execute(sql, values)?)).await {
        chapplin::tracing::error!("cannot record how a call ended: {error}");
    }
    outcome
}
