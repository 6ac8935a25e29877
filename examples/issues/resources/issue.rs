//! Each issue as a resource, for a user to attach to a conversation.

use chapplin::prelude::*;

use crate::issue::{self, Status, Summary, Which};
use crate::store::Store;

pub fn resource() -> Resource {
    define_resource("issue", "issue://{number}", read)
        .description("An issue with its comments")
        .mime_type("application/json")
        .list(list)
        .complete("number", complete)
}

async fn read(Which { number }: Which, cx: Ctx) -> Result<Contents> {
    let issue = cx.state::<Store>()?.get(number).await?;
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
    let store = cx.state::<Store>()?;
    store.search(Status::Open, String::new(), 0).await
}
