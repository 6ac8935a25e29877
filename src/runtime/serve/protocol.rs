//! The engine as an rmcp handler. rmcp parses, negotiates versions, checks headers and shapes each
//! result for the client's revision.

#![allow(deprecated, reason = "2025 clients still use what 2026-07-28 deprecates")]

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::model::*;
use rmcp::service::{NotificationContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use serde::Deserialize;

use super::http::Exchange;
use super::listening::Listening;
use super::server_info::ServerInfo;
use super::session::Settings;
use super::stdio::Connection;
use super::{message, older};
use crate::call::{Caller, Link, Retry, Transport};
use crate::engine::{Answered, Engine, Round, ToolAnswer};
use crate::{LogLevel, lock};

type Context = rmcp::service::RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

/// Over HTTP there is one for each request, and over stdio one for the connection.
pub(super) struct Protocol {
    pub engine: Arc<Engine>,
    stdio: Option<Arc<Connection>>,
}

impl Protocol {
    pub fn new(engine: Arc<Engine>, stdio: Option<Arc<Connection>>) -> Self {
        Self { engine, stdio }
    }

    pub fn parties(&self, mut context: Context) -> Answered<(Caller, ServerInfo<'_>)> {
        let modern = is_modern(&context);
        let mut http = context.extensions.remove::<Parts>();
        let exchange = http.as_mut().and_then(|parts| parts.extensions.remove::<Arc<Exchange>>());
        let (transport, identity, link): (_, _, Arc<dyn Link>) = match (exchange, &self.stdio) {
            (Some(exchange), _) => (Transport::Http, exchange.sender.identity.clone(), exchange),
            (None, Some(stdio)) => {
                (Transport::Stdio, stdio.identity.clone(), stdio.attach(&context.peer).clone())
            }
            (None, None) => return Err(no_transport()),
        };
        let (meta, cancel, policy) = (context.meta.0.0, context.ct, self.engine.policy);
        let caller = Caller {
            modern,
            meta,
            request_id: Some(context.id),
            transport,
            policy,
            link,
            http,
            identity,
            cancel,
        };
        let server = ServerInfo(modern.then_some(&self.engine.info.server_info));
        Ok((caller, server))
    }

    /// rmcp checks that the client declares the extension, but not that its revision has it.
    fn task_parties(
        &self,
        context: Context,
    ) -> Answered<(Option<Arc<crate::Identity>>, ServerInfo<'_>)> {
        let (caller, server) = self.parties(context)?;
        caller
            .takes_tasks()
            .then_some((caller.identity, server))
            .ok_or_else(crate::define::needs_tasks)
    }

    fn settings(&self, context: &Context) -> Answered<Arc<Settings>> {
        if let Some(connection) = &self.stdio {
            return Ok(connection.settings.clone());
        }
        exchange(context).ok_or_else(no_transport)?.settings()
    }
}

impl ServerHandler for Protocol {
    fn get_info(&self) -> ServerConfig {
        self.engine.info.clone()
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Context,
    ) -> Answered<CallToolResponse> {
        let retry = Retry { answers: params.input_responses, state: params.request_state };
        let arguments = params.arguments.unwrap_or_default();
        let revision = context.protocol_version();
        let (caller, server) = self.parties(context)?;
        let outcome = (self.engine).call_tool(caller, &params.name, arguments, retry);
        Ok(match outcome.await? {
            #[cfg(not(without = "tasks"))]
            Round::Done(ToolAnswer::Task(task)) => {
                CallToolResponse::Task(server.attach_to(CreateTaskResult::new(from_wire(task)?)))
            }
            Round::Done(ToolAnswer::Result(mut result)) => {
                older::adapt(&mut result.content, revision);
                server.attach_to(result).into()
            }
            Round::InputRequired(questions) => server.attach_to(questions).into(),
        })
    }

    async fn get_task(&self, params: GetTaskParams, context: Context) -> Answered<GetTaskResult> {
        let (identity, server) = self.task_parties(context)?;
        let task = self.engine.tasks.get(identity.as_deref(), &params.task_id).await;
        let task = task.map_err(|error| error.into_protocol(None))?;
        // The reader of a task is a twentieth of the runtime's code.
        #[cfg(without = "tasks")]
        match task {}
        #[cfg(not(without = "tasks"))]
        Ok(server.attach_to(from_wire(task)?))
    }

    async fn update_task(&self, params: UpdateTaskParams, context: Context) -> Answered<()> {
        let (identity, _) = self.task_parties(context)?;
        let answered =
            self.engine.tasks.answer(identity.as_deref(), &params.task_id, &params.input_responses);
        answered.await.map_err(|error| error.into_protocol(None))
    }

    async fn cancel_task(&self, params: CancelTaskParams, context: Context) -> Answered<()> {
        let (identity, _) = self.task_parties(context)?;
        let cancelled = self.engine.tasks.cancel(identity.as_deref(), &params.task_id).await;
        cancelled.map(drop).map_err(|error| error.into_protocol(None))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        context: Context,
    ) -> Answered<GetPromptResponse> {
        let retry = Retry { answers: params.input_responses, state: params.request_state };
        let arguments = params.arguments.unwrap_or_default();
        let revision = context.protocol_version();
        let (caller, server) = self.parties(context)?;
        let outcome = (self.engine).get_prompt(caller, &params.name, arguments, retry);
        Ok(match outcome.await? {
            Round::Done(mut result) => {
                let messages = result.messages.iter_mut();
                older::adapt(messages.map(|message| &mut message.content), revision);
                server.attach_to(result).into()
            }
            Round::InputRequired(questions) => server.attach_to(questions).into(),
        })
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: Context,
    ) -> Answered<ReadResourceResponse> {
        let retry = Retry { answers: params.input_responses, state: params.request_state };
        let (caller, server) = self.parties(context)?;
        let outcome = self.engine.read_resource(caller, &params.uri, retry);
        Ok(match outcome.await? {
            Round::Done(contents) => {
                let contents =
                    contents.into_iter().map(|contents| contents.into_wire(&params.uri, None));
                let result = ReadResourceResult::new(contents.collect());
                server.attach_to(result).into()
            }
            Round::InputRequired(questions) => server.attach_to(questions).into(),
        })
    }

    async fn complete(
        &self,
        params: CompleteRequestParams,
        context: Context,
    ) -> Answered<CompleteResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(Box::pin(self.engine.complete(caller, params)).await?))
    }

    async fn list_tools(&self, page: Page, context: Context) -> Answered<ListToolsResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(self.engine.list_tools(caller, cursor(page)).await?))
    }

    async fn list_resources(&self, page: Page, context: Context) -> Answered<ListResourcesResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(self.engine.list_resources(caller, cursor(page)).await?))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        context: Context,
    ) -> Answered<ListResourceTemplatesResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(self.engine.list_templates(caller, cursor(page)).await?))
    }

    async fn list_prompts(&self, page: Page, context: Context) -> Answered<ListPromptsResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(self.engine.list_prompts(caller, cursor(page)).await?))
    }

    #[cfg(not(without = "skills"))]
    async fn list_skills(&self, page: Page, context: Context) -> Answered<ListSkillsResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(self.engine.list_skills(caller, cursor(page))?))
    }

    #[cfg(not(without = "skills"))]
    async fn get_skill(
        &self,
        params: GetSkillRequestParams,
        context: Context,
    ) -> Answered<GetSkillResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(self.engine.get_skill(caller, &params.uri)?))
    }

    #[cfg(not(without = "skills"))]
    async fn read_resource_directory(
        &self,
        params: ReadResourceDirectoryRequestParams,
        context: Context,
    ) -> Answered<ListResourcesResult> {
        let (caller, server) = self.parties(context)?;
        Ok(server.attach_to(self.engine.read_directory(caller, &params.uri, params.cursor)?))
    }

    async fn set_level(&self, params: SetLevelRequestParams, context: Context) -> Answered<()> {
        *lock(&self.settings(&context)?.log_level) =
            LogLevel::deserialize(serde_json::json!(params.level)).ok();
        #[cfg(feature = "postgres")]
        if let Some(exchange) = exchange(&context) {
            exchange.share_log_level().await;
        }
        Ok(())
    }

    async fn subscribe(&self, params: SubscribeRequestParams, context: Context) -> Answered<()> {
        let (settings, (caller, _)) = (self.settings(&context)?, self.parties(context.clone())?);
        self.engine.subscribe(caller.into(), &params.uri, &settings.subscriptions).await?;
        #[cfg(feature = "postgres")]
        if let Some(exchange) = exchange(&context) {
            exchange.share_subscription(&params.uri).await?;
        }
        Ok(())
    }

    async fn unsubscribe(
        &self,
        params: UnsubscribeRequestParams,
        context: Context,
    ) -> Answered<()> {
        self.settings(&context)?.subscriptions.remove(&params.uri);
        #[cfg(feature = "postgres")]
        if let Some(exchange) = exchange(&context) {
            exchange.share_subscription(&params.uri).await?;
        }
        Ok(())
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Answered<CustomResult> {
        const REMOVED: [&str; 4] =
            ["initialize", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];
        if !(is_modern(&context) && REMOVED.contains(&&*request.method)) {
            message::check_params(&request.method, &request.params.unwrap_or_default())?;
        }
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None))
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
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answered<()> {
        let extensions = &context.request_context().extensions;
        let over_http = extensions.get::<Parts>().and_then(|parts| parts.extensions.get());
        let listening: &Listening = over_http.or(extensions.get()).ok_or_else(no_transport)?;
        let hung_up =
            self.stdio.as_ref().map(|connection| connection.hung_up.clone()).unwrap_or_default();
        tokio::select! {
            () = listening.relay(&context) => {}
            () = hung_up.cancelled() => {}
            () = context.cancelled() => {}
        }
        Ok(())
    }
}

#[cfg(not(without = "tasks"))]
fn from_wire<T: serde::de::DeserializeOwned>(task: serde_json::Value) -> Answered<T> {
    T::deserialize(task).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

fn exchange(context: &Context) -> Option<&Arc<Exchange>> {
    context.extensions.get::<Parts>()?.extensions.get()
}

fn is_modern(context: &Context) -> bool {
    context.meta.protocol_version().is_some_and(|version| !version.has_initialize())
}

fn cursor(page: Page) -> Option<String> {
    page?.cursor
}

fn no_transport() -> ErrorData {
    ErrorData::internal_error("the request came by no known transport", None)
}
