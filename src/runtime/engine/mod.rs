//! Answers requests from the definitions. It knows nothing of transports: HTTP, stdio and the test
//! client all hand it a [`Caller`].

mod lists;
mod notices;
mod run;

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, CompleteRequestParams, CompleteResult, CompletionInfo, ContentBlock,
    GetPromptResult, Reference, RequestStateCodec, ServerConfig,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub(crate) use notices::{Listener, Notice};
pub(crate) use run::{Load, Outcome};

use self::run::Request;
use crate::call::{Caller, Retry};
use crate::define::{Callback, ResourceEntry, ViewEntry};
use crate::{Contents, Error, Handle, Object, Options, Partial};

/// The longest URI that is matched against templates, in bytes.
pub(crate) const MAX_URI_LENGTH: usize = 8192;

pub(crate) type State = HashMap<TypeId, Box<dyn Any + Send + Sync>>;

/// What a request is answered with.
pub(crate) type Answered<T> = Result<T, ErrorData>;

pub(crate) struct Engine {
    pub info: ServerConfig,
    pub handle: Handle,
    pub state: State,
    pub before_tools_list: Option<Callback<()>>,
    pub page_size: usize,
    pub options: Options,
    pub codec: RequestStateCodec,
    pub calls: Load,
    pub streams: Load,
    pub next_call: AtomicU64,
    /// Fires when the server starts to shut down. Streams of notices end; calls go on.
    pub closing: CancellationToken,
}

impl Engine {
    pub async fn call_tool(
        self: &Arc<Self>,
        caller: Caller,
        name: &str,
        arguments: Object,
        retry: Retry,
    ) -> Answered<Outcome<CallToolResult>> {
        let find = || self.handle.read().tools.get(name).cloned();
        let unknown = || {
            let message = format!("no tool is named {}: see tools/list", quote(name));
            Error::protocol(ErrorData::invalid_params(message, None))
        };
        let known = find();
        let timeout = known.as_ref().and_then(|tool| tool.timeout);
        let request =
            Request { timeout, retry: Some(retry), arguments, ..Request::new("tools/call", name) };
        let outcome = self.run(caller, request, async |arguments, cx| {
            if let (None, Some(prepare)) = (&known, &self.before_tools_list) {
                prepare(cx.clone()).await?;
            }
            known.or_else(find).ok_or_else(unknown)?.call(arguments, cx).await
        });
        outcome.await.or_else(|error| {
            let text = ContentBlock::text(error.into_tool_text()?);
            Ok(Outcome::Done(CallToolResult::error(vec![text])))
        })
    }

    pub async fn get_prompt(
        self: &Arc<Self>,
        caller: Caller,
        name: &str,
        arguments: Object,
        retry: Retry,
    ) -> Answered<Outcome<GetPromptResult>> {
        let prompt =
            self.handle.read().prompts.get(name).cloned().ok_or_else(|| no_prompt(name))?;
        let request =
            Request { retry: Some(retry), arguments, ..Request::new("prompts/get", name) };
        let outcome = self.run(caller, request, async |arguments, cx| {
            let messages = prompt.get(arguments, cx).await?;
            let mut result =
                GetPromptResult::new(messages.into_iter().map(|message| message.0).collect());
            result.description = prompt.listing.description.clone();
            Ok(result)
        });
        outcome.await.map_err(|error| error.into_protocol(None))
    }

    pub async fn read_resource(
        self: &Arc<Self>,
        caller: Caller,
        uri: &str,
        retry: Retry,
    ) -> Answered<Outcome<Vec<Contents>>> {
        check_uri(uri)?;
        let request = Request {
            retry: Some(retry),
            resource_uri: Some(uri),
            ..Request::new("resources/read", uri)
        };
        let outcome = self.run(caller, request, async |_, cx| {
            let contents = if let Some(view) = self.find_view(uri) {
                vec![view.read(uri)?]
            } else if let Some((resource, variables)) = self.find_resource(uri) {
                resource.read(uri, variables, cx).await?
            } else {
                Vec::new()
            };
            // The protocol has no empty resource.
            if contents.is_empty() {
                return Err(Error::not_found(format_args!("no resource is at {uri}")));
            }
            Ok(contents)
        });
        outcome.await.map_err(|error| error.into_protocol(Some(uri)))
    }

    fn find_view(&self, uri: &str) -> Option<Arc<ViewEntry>> {
        self.handle.read().find_view(uri)
    }

    fn find_resource(&self, uri: &str) -> Option<(Arc<ResourceEntry>, Object)> {
        self.handle.read().find_resource(uri)
    }

    pub async fn complete(
        self: &Arc<Self>,
        caller: Caller,
        params: CompleteRequestParams,
    ) -> Answered<CompleteResult> {
        let name = params.argument.name;
        let others = params.context.and_then(|context| context.arguments).unwrap_or_default();
        let partial = Partial { value: params.argument.value, others };
        let suggestions =
            self.run_plain(caller, Request::new("completion/complete", &name), async |cx| {
                match &params.r#ref {
                    Reference::Prompt(reference) => {
                        let prompt = self.handle.read().prompts.get(&reference.name).cloned();
                        let prompt =
                            prompt.ok_or_else(|| Error::protocol(no_prompt(&reference.name)))?;
                        prompt.completions.suggest(&prompt.input, &name, partial, cx).await
                    }
                    other => {
                        let uri = other.as_resource_uri().unwrap_or_default();
                        let resource = self.handle.read().uris.get(uri).cloned();
                        let unknown = || {
                            Error::invalid(format_args!(
                                "no resource has the template {}",
                                quote(uri)
                            ))
                        };
                        let resource = resource.ok_or_else(unknown)?;
                        resource.completions.suggest(&resource.input, &name, partial, cx).await
                    }
                }
            });
        let mut values = suggestions.await?;
        let total = values.len();
        values.truncate(CompletionInfo::MAX_VALUES);
        let has_more = values.len() < total;
        let completion = CompletionInfo::with_pagination(values, total.try_into().ok(), has_more);
        completion.map(CompleteResult::new).map_err(|why| ErrorData::internal_error(why, None))
    }
}

pub(crate) fn check_uri(uri: &str) -> Answered<()> {
    if uri.len() > MAX_URI_LENGTH {
        return Err(ErrorData::invalid_params(
            format!("a URI may have at most {MAX_URI_LENGTH} bytes"),
            None,
        ));
    }
    Ok(())
}

fn no_prompt(name: &str) -> ErrorData {
    ErrorData::invalid_params(format!("no prompt is named {}: see prompts/list", quote(name)), None)
}

/// The start of a client's text, in quotes, fit for a message.
pub(crate) fn quote(text: &str) -> Value {
    text.chars().take(200).collect::<String>().into()
}
