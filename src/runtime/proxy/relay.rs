//! One caller's request to an upstream, with its progress, logs and questions.
//!
//! A question to a 2026 caller drops the handler, and the answer comes in a new request. Meanwhile the
//! upstream's side of the call is suspended here, under the call's idempotency key. If the answer goes
//! to another replica, that one starts the call again and gives the same answers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::connection::{self, Connection, Exchange, Failure};
use super::{Proxy, Status};
use crate::budget::Permit;
use crate::call::ANSWER_TIME;
use crate::{Ctx, Error, LogLevel, Result, lock};

/// How long a call waits for an upstream that is down to come back.
const RECONNECT_WAIT: Duration = Duration::from_secs(10);
const MAX_QUESTIONS: u32 = 100;

/// The guard stops the timer that would end the call.
pub(super) type Suspended = HashMap<String, (Asking, Permit, DropGuard)>;

/// A call whose upstream waits for answers.
pub(super) struct Asking {
    /// How many questions, or rounds of them, came before.
    number: u32,
    /// A 2025 upstream's request, or a 2026 upstream's `input_required` result.
    question: Value,
    /// A 2025 upstream's call, which is still in progress.
    exchange: Option<Exchange>,
}

/// Suspends the call if its handler is dropped to ask.
struct SuspendOnDrop<'a> {
    proxy: &'a Arc<Proxy>,
    cx: &'a Ctx,
    asking: Option<Asking>,
}

pub(super) struct Request {
    pub method: &'static str,
    pub params: Value,
    /// The `Mcp-Param-*` headers.
    pub headers: Vec<(String, String)>,
}

impl Proxy {
    /// Gives the upstream's result.
    pub(super) async fn relay(self: &Arc<Self>, mut request: Request, cx: &Ctx) -> Result<Value> {
        let _permit = self.calls.try_acquire().map_err(|_| self.not_done("is busy"))?;
        let is_repeat = cx.0.setup.rounds.as_ref().is_some_and(|it| it.round() > 0);
        let suspended = is_repeat.then(|| lock(&self.suspended).remove(cx.idempotency_key()));
        let mut asking = suspended.flatten().map(|(asking, ..)| asking);
        loop {
            let number = asking.as_ref().map_or(0, |it| it.number + 1);
            if number > MAX_QUESTIONS {
                return Err(Error::msg(format_args!(
                    "the upstream `{}` keeps asking",
                    self.prefix.0
                )));
            }
            let continued = match asking {
                Some(asking) => self.answer(asking, &mut request, cx).await?,
                None => None,
            };
            let mut exchange = match continued {
                Some(exchange) => exchange,
                None => self.send(&mut request, cx).await?,
            };
            let message = wait(&mut exchange, cx).await.map_err(|it| self.error(it, &request))?;
            if message.get("method").is_some() {
                asking = Some(Asking { number, question: message, exchange: Some(exchange) });
                continue;
            }
            let result = connection::outcome(message).map_err(|it| self.error(it, &request))?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            asking = Some(Asking { number, question: result, exchange: None });
        }
    }

    async fn send(&self, request: &mut Request, cx: &Ctx) -> Result<Exchange> {
        let mut is_last_try = false;
        loop {
            let connection = self.connection().await?;
            let mut params = request.params.clone();
            if let Some(meta) = meta(cx, connection.is_modern()) {
                params["_meta"] = meta;
            }
            match connection
                .start(request.method, params, &request.headers, Some(cx.caller_key()))
                .await
            {
                Err(Failure::NotSent(_)) if !is_last_try => is_last_try = true,
                sent => return sent.map_err(|failure| self.error(failure, request)),
            }
        }
    }

    /// The connection, if there is one or the next try gives one.
    async fn connection(&self) -> Result<Arc<Connection>> {
        let usable = |status: &Status| match status {
            Status::Up(it) if !it.router.lost.is_cancelled() => Some(it.clone()),
            _ => None,
        };
        let mut status = self.status.subscribe();
        let mut current = status.borrow_and_update().clone();
        if let Some(connection) = usable(&current) {
            return Ok(connection);
        }
        let reconnected = async {
            loop {
                // A connection that was just lost is first reported as down, and only then tried again.
                let is_tried = !matches!(current, Status::Up(_));
                self.wanted.notify_one();
                status.changed().await.ok()?;
                current = status.borrow_and_update().clone();
                if is_tried || usable(&current).is_some() {
                    return usable(&current);
                }
            }
        };
        let connection = tokio::time::timeout(RECONNECT_WAIT, reconnected).await;
        connection.ok().flatten().ok_or_else(|| self.not_done("is not available"))
    }

    /// Asks the caller. A 2025 upstream is sent the answer, and its call goes on. For a 2026 one, the
    /// answers are put in the request, to be sent again.
    async fn answer(
        self: &Arc<Self>,
        asking: Asking,
        request: &mut Request,
        cx: &Ctx,
    ) -> Result<Option<Exchange>> {
        let (number, question, is_in_progress) =
            (asking.number, asking.question.clone(), asking.exchange.is_some());
        let mut guard = SuspendOnDrop { proxy: self, cx, asking: Some(asking) };
        if is_in_progress {
            let answer = ask(cx, &format!("question-{number}"), &question).await;
            let exchange = guard.asking.take().and_then(|it| it.exchange);
            let response = match answer {
                Ok(result) => json!({ "id": question["id"], "result": result }),
                Err(error) => {
                    json!({ "id": question["id"], "error": { "code": -32600, "message": error.to_string() } })
                }
            };
            if let Some(exchange) = &exchange {
                exchange.connection.tell(response).await.map_err(|it| self.error(it, request))?;
            }
            return Ok(exchange);
        }
        let questions = question["inputRequests"].as_object().into_iter().flatten();
        let answers = try_join_all(questions.map(|(key, question)| async move {
            // A question that comes again must reach the caller again.
            let own_key = if number == 0 { key.clone() } else { format!("{key}-{number}") };
            Ok::<_, Error>((key.clone(), ask(cx, &own_key, question).await?))
        }));
        let answers = answers.await;
        guard.asking = None;
        request.params["inputResponses"] = Value::Object(answers?.into_iter().collect());
        if let Some(params) = request.params.as_object_mut() {
            params.shift_remove("requestState");
            params.extend(
                question.get("requestState").map(|it| ("requestState".to_owned(), it.clone())),
            );
        }
        Ok(None)
    }

    /// Why a connection failed goes to the log alone, since it may tell of the network behind us.
    fn error(&self, failure: Failure, request: &Request) -> Error {
        let name = &self.prefix.0;
        if let Failure::Rpc(error) = &failure {
            return match (error["code"].as_i64(), request.method) {
                (Some(-32002 | -32602), "resources/read") => Error::not_found(failure),
                (Some(-32602), _) => Error::invalid(failure),
                _ => Error::msg(failure),
            };
        }
        tracing::warn!("a request to the upstream `{name}` failed: {failure}");
        match failure {
            Failure::NotSent(_) => self.not_done("is not available"),
            Failure::Status(status) => {
                Error::msg(format_args!("the upstream `{name}` answered with HTTP {status}"))
            }
            _ => Error::msg(format_args!(
                "the upstream `{name}` broke off; the call may be partly done"
            )),
        }
    }

    fn not_done(&self, why: &str) -> Error {
        let name = &self.prefix.0;
        Error::msg(format_args!(
            "the upstream `{name}` {why}, and nothing was done: try again later"
        ))
    }
}

impl Drop for SuspendOnDrop<'_> {
    fn drop(&mut self) {
        let call = &self.cx.0;
        if let (Some(asking), Some(_)) = (self.asking.take(), &call.setup.rounds)
            && let Ok(permit) = call.shared.budget.questions.take(call.caller.account(), 1)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (proxy, key) = (Arc::downgrade(self.proxy), self.cx.idempotency_key().to_owned());
            let resumed = CancellationToken::new();
            lock(&self.proxy.suspended)
                .insert(key.clone(), (asking, permit, resumed.clone().drop_guard()));
            runtime.spawn(resumed.run_until_cancelled_owned(async move {
                tokio::time::sleep(ANSWER_TIME).await;
                proxy.upgrade().map(|proxy| lock(&proxy.suspended).remove(&key));
            }));
        }
    }
}

async fn ask(cx: &Ctx, key: &str, question: &Value) -> Result<Value> {
    let method = question["method"].as_str().unwrap_or_default();
    let params = question["params"].as_object().cloned().unwrap_or_default();
    let answer = cx.relay(key, &json!({ "method": method, "params": params })).await?;
    answer.ok_or_else(|| {
        Error::msg(format_args!(
            "this needs a client that answers `{method}`, and this one does not"
        ))
    })
}

/// Passes on progress and logs, until a question or the response comes.
async fn wait(exchange: &mut Exchange, cx: &Ctx) -> Result<Value, Failure> {
    loop {
        let mut message = exchange.next().await?;
        let params = &message["params"];
        match message["method"].as_str() {
            None | Some("elicitation/create" | "sampling/createMessage") => return Ok(message),
            Some("notifications/progress") => {
                let (done, text) = (params["progress"].as_f64(), params["message"].as_str());
                cx.progress(
                    done.unwrap_or(f64::NAN),
                    params["total"].as_f64(),
                    text.unwrap_or_default(),
                )
                .await;
            }
            Some("notifications/message") if params.is_object() => {
                let level = LogLevel::deserialize(&params["level"]).unwrap_or(LogLevel::Info);
                cx.log(level, message["params"]["data"].take()).await;
            }
            Some(_) => exchange.connection.router.leave_unclaimed(message),
        }
    }
}

/// Of the caller's `_meta`, only what the call needs goes upstream.
fn meta(cx: &Ctx, is_modern: bool) -> Option<Value> {
    let passed = ["progressToken", "traceparent", "tracestate"].into_iter();
    let mut meta: crate::Object =
        passed.filter_map(|key| Some((key.into(), cx.meta().get(key)?.clone()))).collect();
    if is_modern {
        let declared = connection::capabilities(
            cx.can_elicit(),
            cx.can_elicit_url(),
            cx.can_sample(),
            cx.can_list_roots(),
        );
        meta.insert("io.modelcontextprotocol/clientCapabilities".into(), declared);
        let level = cx.0.caller.log_level();
        meta.extend(level.map(|it| ("io.modelcontextprotocol/logLevel".into(), json!(it))));
    }
    (!meta.is_empty()).then(|| meta.into())
}
