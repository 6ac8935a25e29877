//! ChatGPT reads `securitySchemes` on a listed tool itself, where rmcp's `Tool` has no field for it.

use axum::body::to_bytes;
use axum::response::Response;
use futures::future::BoxFuture;
use serde_json::Value;

use super::accept::JSON;
use crate::engine::public::SECURITY_SCHEMES;

/// Copies each tool's schemes out of its `_meta`, in the answer to a `tools/list`.
pub(super) fn lift(answer: BoxFuture<'static, Response>) -> BoxFuture<'static, Response> {
    Box::pin(async move {
        let (head, body) = answer.await.into_parts();
        if head.headers.get("content-type").is_none_or(|kind| kind != JSON) {
            return Response::from_parts(head, body);
        }
        let text = to_bytes(body, usize::MAX).await.unwrap_or_default();
        Response::from_parts(head, lifted(&text).map_or(text, Into::into).into())
    })
}

fn lifted(text: &[u8]) -> Option<String> {
    let text = str::from_utf8(text).ok().filter(|text| text.contains(SECURITY_SCHEMES))?;
    let mut message: Value = serde_json::from_str(text).ok()?;
    for tool in message.pointer_mut("/result/tools")?.as_array_mut()? {
        if let Some(schemes) = tool.get("_meta").and_then(|it| it.get(SECURITY_SCHEMES)).cloned() {
            tool[SECURITY_SCHEMES] = schemes;
        }
    }
    Some(message.to_string())
}
