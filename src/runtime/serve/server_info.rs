//! The server's name in each result. A 2026 client has no `initialize` to learn it from.

use rmcp::model::{
    CallToolResult, CompleteResult, CreateTaskResult, GetPromptResult, GetSkillResult,
    GetTaskResult, Implementation, InputRequiredResult, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListSkillsResult, ListToolsResult,
    MetaObject, ReadResourceResult,
};
use serde_json::json;

/// The server, or `None` before a client that knows it already.
#[derive(Clone, Copy)]
pub(super) struct ServerInfo<'a>(pub Option<&'a Implementation>);

impl ServerInfo<'_> {
    /// Icons and descriptions are left to `server/discover`.
    pub fn attach_to<T: WithMeta>(self, mut result: T) -> T {
        if let Some(Implementation { name, version, .. }) = self.0 {
            let key = "io.modelcontextprotocol/serverInfo".to_owned();
            let server = json!({ "name": name, "version": version });
            result.meta().get_or_insert_default().insert(key, server);
        }
        result
    }
}

pub(super) trait WithMeta {
    fn meta(&mut self) -> &mut Option<MetaObject>;
}

macro_rules! with_meta {
    ($($result:ty),*) => {$(
        impl WithMeta for $result {
            fn meta(&mut self) -> &mut Option<MetaObject> {
                &mut self.meta
            }
        }
    )*};
}

with_meta!(
    CallToolResult,
    CompleteResult,
    CreateTaskResult,
    GetTaskResult,
    GetPromptResult,
    GetSkillResult,
    InputRequiredResult,
    ListPromptsResult,
    ListResourceTemplatesResult,
    ListResourcesResult,
    ListSkillsResult,
    ListToolsResult,
    ReadResourceResult
);
