//! Keyed questions to the client, through one API in every revision of the protocol.

use rmcp::ErrorData;
use rmcp::model::InputRequest;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::rounds::{ANSWER_TIME, digest};
use super::{Answer, Capabilities, Ctx, Root, Sampled, Sampling, TaskLink};
use crate::budget::Overload;
use crate::schema::{Decoder, Input, InputType};
use crate::{Error, Object, Result};

/// # Questions
///
/// **The handler may run again from the top** with the answer, so ask before you change anything.
/// `key` tells a call's questions apart, and must be the same in each run. Questions that are awaited
/// together, as by `tokio::try_join!`, reach the client together.
///
/// An answer counts only for the question that was shown. If a later run has another text or form under
/// the same key, the client is asked again, so put nothing in a question that changes with each run.
///
/// Asking a client that cannot answer is an error at once.
impl Ctx {
    /// Asks the user to fill in a form: a struct of strings, numbers, booleans, unit enums and lists
    /// of unit enums.
    pub async fn elicit<T: DeserializeOwned + JsonSchema>(
        &self,
        key: &str,
        message: &str,
    ) -> Result<Answer<T>> {
        let answer = self.form(key, message, Input::form(InputType::of::<T>())).await?;
        let decode = |data| T::deserialize(Decoder(data));
        answer.try_map(decode).map_err(|error| Error::invalid(error.about("answer field")))
    }

    /// Asks the user to fill in a form with a written schema, such as one whose choices are found at
    /// run time.
    pub async fn elicit_with_schema(
        &self,
        key: &str,
        message: &str,
        schema: Value,
    ) -> Result<Answer<Value>> {
        self.form(key, message, Input::written_form(schema)).await
    }

    /// Asks the user for a yes or a no. Closing the question is a no.
    ///
    /// For clients that cannot ask, see [`Tool::confirm_by_token`](crate::Tool::confirm_by_token).
    pub async fn confirm(&self, key: &str, message: &str) -> Result<bool> {
        if let Some(confirmations) = &self.0.setup.confirmations
            && !self.can_elicit()
        {
            return confirmations.require(self, key, message).map(|()| true);
        }
        Ok(self.elicit::<()>(key, message).await?.accepted().is_some())
    }

    /// Asks the user to open a page, for what must not pass through the client, such as a password.
    /// Accepting means only that they agreed to open it.
    pub async fn elicit_url(&self, key: &str, message: &str, url: &str) -> Result<Answer<()>> {
        let id = crate::random_token();
        let params = json!({ "mode": "url", "message": message, "url": url, "elicitationId": id });
        self.ask(key, Capabilities::URL, params, |result| read_action(result)?.try_map(|_| Ok(())))
            .await
    }

    /// Asks the client's model for a message. A string will do as the request.
    pub async fn sample(&self, key: &str, request: impl Into<Sampling>) -> Result<Sampled> {
        self.ask(key, Capabilities::SAMPLING, request.into().into_params(), Sampled::read).await
    }

    /// Asks the client for its roots.
    pub async fn roots(&self, key: &str) -> Result<Vec<Root>> {
        let read =
            |result: &Value| Vec::deserialize(&result["roots"]).map_err(|error| error.to_string());
        self.ask(key, Capabilities::ROOTS, json!({}), read).await
    }

    async fn form(
        &self,
        key: &str,
        message: &str,
        form: Result<Input, String>,
    ) -> Result<Answer<Value>> {
        let form =
            form.map_err(|problem| Error::internal(format!("the form `{key}` {problem}")))?;
        let params =
            json!({ "mode": "form", "message": message, "requestedSchema": *form.published });
        let read = |result: &Value| {
            read_action(result)?
                .try_map(|data| form.accept(data).map_err(|error| error.about("field")))
        };
        self.ask(key, Capabilities::FORM, params, read).await
    }

    async fn ask<T>(
        &self,
        key: &str,
        kind: Capabilities,
        params: Value,
        read: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<T> {
        let method = self.method_for(kind)?;
        let question = InputRequest::deserialize(json!({ "method": method, "params": params }));
        let mut question = question.map_err(|_| {
            Error::internal(format!(
                "the protocol cannot carry the question `{key}`: a form holds only strings, numbers, \
                 booleans, unit enums and lists of unit enums, and a sampling message only text, an \
                 image or a sound"
            ))
        })?;

        // Each run makes a new id for a URL question, and the user never sees it.
        let mut shown = params.clone();
        shown.as_object_mut().map(|shown| shown.shift_remove("elicitationId"));
        let digest = digest(shown);
        let unusable =
            |why| Error::msg(format_args!("the client gave no usable answer to `{key}`: {why}"));

        #[cfg(not(without = "tasks"))]
        let task = self.0.setup.task.as_deref();
        #[cfg(not(without = "tasks"))]
        let holds_request = task.and_then(TaskLink::ask_directly);
        #[cfg(not(without = "tasks"))]
        if let (Some(task), None) = (task, &holds_request) {
            let request = json!({ "method": method, "params": params });
            return task
                .ask(key, &digest, request)
                .await
                .and_then(|it| read(&it))
                .map_err(unusable);
        }
        #[cfg(not(without = "tasks"))]
        let read = |answer: &Value| {
            read(answer).inspect(|_| task.iter().for_each(|it| it.remember(key, &digest, answer)))
        };
        if !self.0.caller.modern {
            let open = self.0.shared.budget.questions.take(self.0.caller.account(), 1);
            let _permit = open.map_err(Overload::into_error)?;
            let result =
                tokio::time::timeout(ANSWER_TIME, self.0.caller.link.request(method, params)).await;
            let result = result.unwrap_or_else(|_| Err("no answer came in time".into()));
            return result.and_then(|result| read(&result)).map_err(unusable);
        }
        let Some(rounds) = &self.0.setup.rounds else {
            return Err(Error::internal(
                "only the handler of a tool, a resource or a prompt can ask".into(),
            ));
        };
        let fields = params["requestedSchema"]["properties"].as_object();
        let has_fields = fields.is_some_and(|fields| !fields.is_empty());

        if let Some(offered) = rounds.offered(key, &digest, has_fields) {
            match read(offered) {
                Ok(answer) => {
                    rounds.take(key, digest, offered);
                    return Ok(answer);
                }
                // The user would otherwise see the same form again, and not know why.
                Err(why) if has_fields => {
                    let (mut params, asked) = (params.clone(), params["message"].as_str());
                    let asked = asked.unwrap_or_default();
                    params["message"] =
                        format!("{asked}\n\nThe answer was not accepted: {why}").into();
                    question =
                        serde_json::from_value(json!({ "method": method, "params": params }))?;
                }
                Err(_) => {}
            }
        }
        // The engine ends the call here, and drops the handler. Only a task that it spawned goes on.
        rounds.ask(key, digest, question);
        // The request must still be there to carry the question, after the handler is dropped.
        #[cfg(not(without = "tasks"))]
        std::mem::forget(holds_request);
        self.0.ended.cancelled().await;
        Err(Error::msg(format_args!("the call ended to ask `{key}`")))
    }

    /// Asks a task's question on its behalf. Gives `None` if this client cannot answer that kind.
    #[cfg(not(without = "tasks"))]
    pub(crate) async fn relay(&self, key: &str, request: &Value) -> Result<Option<Value>> {
        let params = &request["params"];
        let kind = match request["method"].as_str() {
            Some("sampling/createMessage") => Capabilities::SAMPLING,
            Some("roots/list") => Capabilities::ROOTS,
            _ if params["mode"] == "url" => Capabilities::URL,
            _ => Capabilities::FORM,
        };
        if !self.0.caller.capabilities().has(kind) {
            return Ok(None);
        }
        self.ask(key, kind, params.clone(), |answer| Ok(Some(answer.clone()))).await
    }

    /// The protocol's method for a kind of question, if the client declared that kind.
    fn method_for(&self, kind: Capabilities) -> Result<&'static str> {
        let (method, what, needed) = match kind {
            Capabilities::FORM => {
                ("elicitation/create", "elicitation", json!({ "elicitation": {} }))
            }
            Capabilities::URL => {
                ("elicitation/create", "URL elicitation", json!({ "elicitation": { "url": {} } }))
            }
            Capabilities::SAMPLING => {
                ("sampling/createMessage", "sampling", json!({ "sampling": {} }))
            }
            _ => ("roots/list", "roots", json!({ "roots": {} })),
        };
        if self.0.caller.capabilities().has(kind) {
            return Ok(method);
        }
        let message =
            format!("this request needs a client that supports {what}, and this one does not");
        if !self.0.caller.modern {
            return Err(Error::msg(message));
        }
        let mut error =
            ErrorData::missing_required_client_capability(serde_json::from_value(needed)?);
        error.message = message.into();
        Err(Error::protocol(error))
    }
}

fn read_action(result: &Value) -> Result<Answer<Object>, String> {
    match (result["action"].as_str(), &result["content"]) {
        (Some("accept"), Value::Object(data)) => Ok(Answer::Accepted(data.clone())),
        (Some("accept"), Value::Null) => Ok(Answer::Accepted(Object::new())),
        (Some("decline"), _) => Ok(Answer::Declined),
        (Some("cancel"), _) => Ok(Answer::Cancelled),
        _ => Err("it is not the result of an elicitation".into()),
    }
}
