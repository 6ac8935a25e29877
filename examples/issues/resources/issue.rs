//! Each issue as a resource, for a user to attach to a conversation.

use chapplin::pipeline::{Call, Method, Next, Outcome};
use chapplin::prelude::*;

use crate::issue::{self, Status, Summary, Which};
use crate::store::Store;

pub fn resource() -> Resource {
    define_resource("issue", "issue://{number}", read)
        .description("An issue with its comments")
        .mime_type("application/json")
        .list(list)
        .complete("number", complete)
        .around(watch_only_own)
}

/// A subscription runs no handler, so this keeps one team from hearing of another's changes.
async fn watch_only_own(call: Call, next: Next) -> Result<Outcome> {
    if call.method() == Method::Subscribe {
        let number = call.arguments()["number"].as_str().unwrap_or_default();
        let number = number.parse().map_err(Error::invalid)?;
        Store::of(call.cx())?.get(number).await?;
    }
    next.run(call).await
}

async fn read(Which { number }: Which, cx: Ctx) -> Result<Contents> {
    let issue = Store::of(&cx)?.get(number).await?;
    Contents::json(&issue)
}

async fn list(cx: Ctx) -> Result<Vec<ResourceLink>> {
    let link = |issue: Summary| {
        ResourceLink::new(format!("#{}", issue.number), issue::uri(issue.number)).title(issue.title)
    };
    Ok(most_urgent(&cx).await?.into_iter().map(link).collect())
}

async fn complete(typed: Partial, cx: Ctx) -> Result<Vec<String>> {
    let issues = most_urgent(&cx).await?;
    Ok(typed.filter(issues.iter().map(|issue| issue.number.to_string())))
}

async fn most_urgent(cx: &Ctx) -> Result<Vec<Summary>> {
    Store::of(cx)?.search(Status::Open, String::new(), 0).await
}
