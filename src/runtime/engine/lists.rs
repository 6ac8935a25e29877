//! The four lists, in a stable order and in pages.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
};

use super::{Answered, Engine, Request};
use crate::call::Caller;

impl Engine {
    pub async fn list_tools(
        self: &Arc<Self>,
        caller: Caller,
        cursor: Option<String>,
    ) -> Answered<ListToolsResult> {
        if let Some(prepare) = &self.before_tools_list {
            self.run_plain(caller, Request::new("tools/list", ""), prepare).await?;
        }
        let (tools, next_cursor) = self.page(self.handle.read().tools.values().cloned(), cursor)?;
        let tools = tools.iter().map(|tool| tool.listing()).collect();
        Ok(ListToolsResult { next_cursor, ..ListToolsResult::with_all_items(tools) })
    }

    pub fn list_prompts(&self, cursor: Option<String>) -> Answered<ListPromptsResult> {
        let definitions = self.handle.read();
        let (prompts, next_cursor) = self.page(definitions.prompts.values(), cursor)?;
        let prompts = prompts.iter().map(|prompt| prompt.listing.clone()).collect();
        Ok(ListPromptsResult { next_cursor, ..ListPromptsResult::with_all_items(prompts) })
    }

    pub fn list_templates(&self, cursor: Option<String>) -> Answered<ListResourceTemplatesResult> {
        let definitions = self.handle.read();
        let templates = definitions.resources.values().filter(|entry| entry.template.is_some());
        let (templates, next_cursor) = self.page(templates, cursor)?;
        let templates = templates.iter().map(|entry| entry.template_listing()).collect();
        Ok(ListResourceTemplatesResult {
            next_cursor,
            ..ListResourceTemplatesResult::with_all_items(templates)
        })
    }

    /// Views come first, so that a template with many instances cannot push them off the first page.
    pub async fn list_resources(
        self: &Arc<Self>,
        caller: Caller,
        cursor: Option<String>,
    ) -> Answered<ListResourcesResult> {
        let views: Vec<_> =
            self.handle.read().tools.values().filter_map(|tool| tool.view.clone()).collect();
        let mut entries: Vec<_> = self.handle.read().resources.values().cloned().collect();
        entries.sort_by_key(|entry| entry.template.is_some());
        let all = self.run_plain(caller, Request::new("resources/list", ""), async |cx| {
            let mut all: Vec<_> = views.iter().map(|view| view.listing()).collect();
            for entry in &entries {
                all.extend(entry.listings(&cx).await?);
            }
            Ok(all)
        });
        let (resources, next_cursor) = self.page(all.await?.into_iter(), cursor)?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    /// A cursor is an offset, so any replica can go on from it.
    fn page<T>(
        &self,
        all: impl Iterator<Item = T>,
        cursor: Option<String>,
    ) -> Answered<(Vec<T>, Option<String>)> {
        let invalid = |_| ErrorData::invalid_params("unknown cursor: list again without one", None);
        let start: usize = cursor
            .filter(|cursor| !cursor.is_empty())
            .map_or(Ok(0), |c| c.parse())
            .map_err(invalid)?;
        let mut rest = all.skip(start);
        let page: Vec<_> = rest.by_ref().take(self.page_size).collect();
        let next = rest.next().map(|_| (start + page.len()).to_string());
        Ok((page, next))
    }
}
