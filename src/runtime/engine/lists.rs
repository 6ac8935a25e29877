//! The four lists, in a stable order and in pages.

use rmcp::ErrorData;
use rmcp::model::{
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
};

use super::{Answered, Engine};
use crate::call::Caller;
use crate::panic::catch_panic;

impl Engine {
    pub async fn list_tools(
        &self,
        caller: Caller,
        cursor: Option<String>,
    ) -> Answered<ListToolsResult> {
        self.started().await;
        let cx = self.context(caller.into());
        if let Some(prepare) = &self.before_tools_list {
            let prepared =
                self.run_callback(&cx, "tools/list", async { prepare(cx.clone()).await });
            prepared.await.map_err(|error| error.into_protocol(None))?;
        }
        let all: Vec<_> = self.handle.read().tools.values().cloned().collect();
        let shown = all.iter().filter(|tool| self.shows(&tool.definition, &cx));
        #[cfg(not(without = "search"))]
        let shown =
            shown.filter(|it| !self.has_search || it.definition.has_tag(super::search::PINNED));
        let (entries, next_cursor) = self.page(shown, cursor)?;
        let tools = entries.iter().map(|tool| tool.listing()).collect();
        #[cfg(feature = "oauth")]
        let tools = self.with_security_schemes(&cx, &entries, tools);
        Ok(ListToolsResult { next_cursor, ..ListToolsResult::with_all_items(tools) })
    }

    pub async fn list_prompts(
        &self,
        caller: Caller,
        cursor: Option<String>,
    ) -> Answered<ListPromptsResult> {
        self.started().await;
        let cx = self.context(caller.into());
        let all: Vec<_> = self.handle.read().prompts.values().cloned().collect();
        let shown = all.iter().filter(|prompt| self.shows(&prompt.definition, &cx));
        let (prompts, next_cursor) = self.page(shown, cursor)?;
        let prompts = prompts.iter().map(|prompt| prompt.listing.clone()).collect();
        Ok(ListPromptsResult { next_cursor, ..ListPromptsResult::with_all_items(prompts) })
    }

    pub async fn list_templates(
        &self,
        caller: Caller,
        cursor: Option<String>,
    ) -> Answered<ListResourceTemplatesResult> {
        self.started().await;
        let cx = self.context(caller.into());
        let all: Vec<_> = self.handle.read().resources.values().cloned().collect();
        let shown =
            all.iter().filter(|it| it.template.is_some() && self.shows(&it.definition, &cx));
        let (templates, next_cursor) = self.page(shown, cursor)?;
        let templates = templates.iter().map(|entry| entry.template_listing()).collect();
        Ok(ListResourceTemplatesResult {
            next_cursor,
            ..ListResourceTemplatesResult::with_all_items(templates)
        })
    }

    /// Views come first, so that a template with many instances cannot push them off the first page.
    pub async fn list_resources(
        &self,
        caller: Caller,
        cursor: Option<String>,
    ) -> Answered<ListResourcesResult> {
        self.started().await;
        let cx = self.context(caller.into());
        let mut tools: Vec<_> = self.handle.read().tools.values().cloned().collect();
        tools.retain(|tool| tool.view.is_some() && self.shows(&tool.definition, &cx));
        let mut entries: Vec<_> = self.handle.read().resources.values().cloned().collect();
        entries.retain(|entry| self.shows(&entry.definition, &cx));
        entries.sort_by_key(|entry| entry.template.is_some());
        let all = self.run_callback(&cx, "resources/list", async {
            let mut all: Vec<_> =
                tools.iter().flat_map(|it| &it.view).map(|it| it.listing()).collect();
            for entry in &entries {
                // One failing callback must not take the views and the other resources with it.
                match catch_panic(entry.listings(&cx)).await {
                    Ok(listings) => all.extend(listings),
                    Err(error) => tracing::error!("cannot list `{}`: {error}", entry.listing.name),
                }
            }
            Ok(all)
        });
        let all = all.await.map_err(|error| error.into_protocol(None))?;
        let (resources, next_cursor) = self.page(all.into_iter(), cursor)?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    /// A cursor is an offset, so any replica can go on from it.
    pub(super) fn page<T>(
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
