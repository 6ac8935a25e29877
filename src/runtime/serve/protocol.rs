//! The engine as an rmcp handler. rmcp parses, negotiates versions, checks headers and shapes each
//! result for the client's revision.

#![allow(deprecated, reason = "2025 clients still use what 2026-07-28 deprecates")]

use std::sync::{Arc, Mutex};

use axum::http::request::Parts;
use rmcp::model::*;
use rmcp::service::{NotificationContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use serde::Deserialize;

use super::http::Exchange;
use super::older;
use super::sender::Sender;
use super::session::{Settings, check_subscriptions, too_many_sessions};
use super::stdio::Connection;
use crate::call::{Caller, Link, Retry};
use crate::engine::{Answered, Engine, Listener, Outcome};
use crate::{LogLevel, lock};

type Context = rmcp::service::RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

/// Over HTTP there is one for each request, and over stdio one for the connection.
pub(super) struct Protocol {
    engine: Arc<Engine>,
    stdio: Option<Arc<Connection>>,
    /// Listeners that were started before their acknowledgement went out, so that they miss nothing.
    starting: Mutex<Vec<Listener>>,
}

impl Protocol {
    pub fn new(engine: Arc<Engine>, stdio: Option<Arc<Connection>>) -> Self {
        Self { engine, stdio, starting: Mutex::default() }
    }

    fn parties(&self, mut context: Context) -> Answered<(Caller, Sender<'_>)> {
        let modern =
            context.meta.protocol_version().is_some_and(|version| !version.has_initialize());
        let mut http = context.extensions.remove::<Parts>();
        let exchange = http.as_mut().and_then(|parts| parts.extensions.remove::<Arc<Exchange>>());
        let identity = exchange.as_ref().and_then(|exchange| exchange.identity.clone());
        let link: Arc<dyn Link> = match (exchange, &self.stdio) {
            (Some(exchange), _) => exchange,
            (None, Some(connection)) => connection.attach(&context.peer).clone(),
            (None, None) => return Err(no_transport()),
        };
        let caller =
            Caller { modern, meta: context.meta.0.0, link, http, identity, cancel: context.ct };
        let sender = Sender(modern.then_some(&self.engine.info.server_info));
        Ok((caller, sender))
    }

    fn settings(&self, context: &Context) -> Answered<Arc<Settings>> {
        if let Some(connection) = &self.stdio {
            return Ok(connection.settings.clone());
        }
        let parts = context.extensions.get::<Parts>();
        parts
            .and_then(|parts| parts.extensions.get::<Arc<Exchange>>())
            .ok_or_else(no_transport)?
            .settings()
    }
}

impl ServerHandler for Protocol {
    fn get_info(&self) -> ServerConfig {
        self.engine.info.clone()
    }

    /// rmcp asks on every call, only to check `Mcp-Param-*` headers. Most tools have none.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let definitions = self.engine.handle.read();
        definitions.tools.get(name).filter(|tool| tool.mirrors_headers).map(|tool| tool.listing())
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Context,
    ) -> Answered<CallToolResponse> {
        let retry = Retry { answers: params.input_responses, state: params.request_state };
        let arguments = params.arguments.unwrap_or_default();
        let revision = context.protocol_version();
        let (caller, sender) = self.parties(context)?;
        let outcome = (self.engine).call_tool(caller, &params.name, arguments, retry);
        Ok(match outcome.await? {
            Outcome::Done(mut result) => {
                older::adapt(&mut result.content, revision);
                sender.sign(result).into()
            }
            Outcome::Asking(questions) => sender.sign(questions).into(),
        })
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        context: Context,
    ) -> Answered<GetPromptResponse> {
        let retry = Retry { answers: params.input_responses, state: params.request_state };
        let arguments = params.arguments.unwrap_or_default();
        let revision = context.protocol_version();
        let (caller, sender) = self.parties(context)?;
        let outcome = (self.engine).get_prompt(caller, &params.name, arguments, retry);
        Ok(match outcome.await? {
            Outcome::Done(mut result) => {
                let messages = result.messages.iter_mut();
                older::adapt(messages.map(|message| &mut message.content), revision);
                sender.sign(result).into()
            }
            Outcome::Asking(questions) => sender.sign(questions).into(),
        })
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: Context,
    ) -> Answered<ReadResourceResponse> {
        let retry = Retry { answers: params.input_responses, state: params.request_state };
        let (caller, sender) = self.parties(context)?;
        let outcome = self.engine.read_resource(caller, &params.uri, retry);
        Ok(match outcome.await? {
            Outcome::Done(contents) => {
                let contents =
                    contents.into_iter().map(|contents| contents.into_wire(&params.uri, None));
                let result = ReadResourceResult::new(contents.collect());
                sender.sign(result).into()
            }
            Outcome::Asking(questions) => sender.sign(questions).into(),
        })
    }

    async fn complete(
        &self,
        params: CompleteRequestParams,
        context: Context,
    ) -> Answered<CompleteResult> {
        let (caller, sender) = self.parties(context)?;
        Ok(sender.sign(self.engine.complete(caller, params).await?))
    }

    async fn list_tools(&self, page: Page, context: Context) -> Answered<ListToolsResult> {
        let (caller, sender) = self.parties(context)?;
        Ok(sender.sign(self.engine.list_tools(caller, cursor(page)).await?))
    }

    async fn list_resources(&self, page: Page, context: Context) -> Answered<ListResourcesResult> {
        let (caller, sender) = self.parties(context)?;
        Ok(sender.sign(self.engine.list_resources(caller, cursor(page)).await?))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        context: Context,
    ) -> Answered<ListResourceTemplatesResult> {
        let (_, sender) = self.parties(context)?;
        Ok(sender.sign(self.engine.list_templates(cursor(page))?))
    }

    async fn list_prompts(&self, page: Page, context: Context) -> Answered<ListPromptsResult> {
        let (_, sender) = self.parties(context)?;
        Ok(sender.sign(self.engine.list_prompts(cursor(page))?))
    }

    async fn set_level(&self, params: SetLevelRequestParams, context: Context) -> Answered<()> {
        *lock(&self.settings(&context)?.log_level) =
            LogLevel::deserialize(serde_json::json!(params.level)).ok();
        Ok(())
    }

    async fn subscribe(&self, params: SubscribeRequestParams, context: Context) -> Answered<()> {
        self.settings(&context)?.subscribe(params.uri)
    }

    async fn unsubscribe(
        &self,
        params: UnsubscribeRequestParams,
        context: Context,
    ) -> Answered<()> {
        self.settings(&context)?.unsubscribe(&params.uri);
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if let Some(connection) = &self.stdio {
            connection.attach(&context.peer).initialized.notify_one();
        }
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        lock(&self.starting).push(self.engine.listen());
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answered<()> {
        let mut listener = lock(&self.starting).pop().unwrap_or_else(|| self.engine.listen());
        let streams = &self.engine.streams;
        let _place = streams.admit().ok_or_else(|| too_many_sessions(streams.limit))?;
        let subscribed = context.accepted().resource_subscriptions.as_deref().unwrap_or_default();
        check_subscriptions(subscribed.len())?;
        let relay = async {
            while let Some(notice) = listener.next(|| subscribed.to_vec()).await {
                // The sink refuses the kinds of notice that the client did not ask for.
                let _ = context.sink().send(notice).await;
            }
        };
        let hung_up =
            self.stdio.as_ref().map(|connection| connection.hung_up.clone()).unwrap_or_default();
        tokio::select! {
            () = relay => {}
            () = hung_up.cancelled() => {}
            () = context.cancelled() => {}
        }
        Ok(())
    }
}

fn cursor(page: Page) -> Option<String> {
    page?.cursor
}

fn no_transport() -> ErrorData {
    ErrorData::internal_error("the request came by no known transport", None)
}
