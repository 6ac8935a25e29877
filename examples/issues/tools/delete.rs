//! Deleting, once the user has said yes.

use chapplin::prelude::*;

use crate::error::TrackerError;
use crate::issue::{self, Which};
use crate::store::Store;

#[derive(Serialize, JsonSchema)]
struct Output {
    /// False if the user chose to keep the issue.
    deleted: bool,
}

pub fn tool() -> Tool {
    define_tool("delete_issue", delete)
        .description("Delete an issue and its comments for good. The user is asked first")
        .destructive(true)
        .scopes([crate::WRITE])
}

async fn delete(Which { number }: Which, cx: Ctx) -> Result<Output> {
    let store = Store::of(&cx)?;
    let title = store.get(number).await?.summary.title;
    if !cx.can_elicit() {
        return Err(TrackerError::CannotConfirm.into());
    }
    // The handler may run again from the top with the answer, so up to here it has only read.
    let question = format!("Delete #{number}, “{title}”? This cannot be undone.");
    let deleted = cx.confirm("delete", &question).await?;
    if deleted {
        store.delete(number).await?;
        cx.server().resource_updated(issue::uri(number));
        cx.server().resources_changed();
    }
    Ok(Output { deleted })
}
