//! Taking a call, a read or a prompt to its final result, through elicitations and tasks.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{Client, Event, Interrupted, Object, RpcError, entries, text};

/// A server that still needs input after this many rounds is in a loop.
const MAX_ROUNDS: usize = 100;
const FIRST_POLL_MS: u64 = 50;
const DEFAULT_POLL_MS: u64 = 1000;
const MAX_POLL_MS: u64 = 30_000;

impl Client {
    /// `input_schema` is the tool's, or null for a tool that is not listed.
    pub fn call_tool(
        &mut self,
        name: &str,
        arguments: Object,
        input_schema: &Value,
    ) -> Result<Value> {
        let params = json!({ "name": name, "arguments": arguments });
        let mut result = self.complete("tools/call", params, input_schema)?;
        // Where tasks cannot be had, a chapplin server says "still running" in an ordinary result.
        while let Some(id) = result["_meta"]["chapplin/task"]["taskId"].as_str()
            && name != "cancel_task"
            && !self.is_modern()
        {
            let params = json!({ "name": "wait_for_task", "arguments": { "taskId": id } });
            result = self.complete("tools/call", params, &Value::Null)?;
        }
        Ok(result)
    }

    pub fn read_resource(&mut self, uri: &str) -> Result<Value> {
        self.complete("resources/read", json!({ "uri": uri }), &Value::Null)
    }

    pub fn get_prompt(&mut self, name: &str, arguments: Object) -> Result<Value> {
        self.complete("prompts/get", json!({ "name": name, "arguments": arguments }), &Value::Null)
    }

    fn complete(&mut self, method: &str, mut first: Value, input_schema: &Value) -> Result<Value> {
        first["_meta"] = json!({ "progressToken": self.last_id });
        let mut params = first.clone();
        for _ in 0..MAX_ROUNDS {
            let result = self.exchange(method, params, input_schema, None)?;
            match text(&result["resultType"]) {
                "task" => return self.finish_task(text(&result["taskId"])),
                "input_required" => {}
                _ => return Ok(result),
            }
            params = first.clone();
            params["inputResponses"] = self.answer(entries(&result["inputRequests"]))?.into();
            if let Some(state) = result.get("requestState") {
                params["requestState"] = state.clone();
            }
        }
        bail!("the server still asks for input after {MAX_ROUNDS} rounds")
    }

    fn answer<'a>(
        &mut self,
        requests: impl Iterator<Item = (&'a String, &'a Value)>,
    ) -> Result<Object> {
        let mut responses = Object::new();
        for (key, request) in requests {
            match text(&request["method"]) {
                "elicitation/create" => {
                    responses.insert(key.clone(), self.user.elicit(&request["params"])?)
                }
                method => bail!("the server asks for `{method}`, which this command cannot answer"),
            };
        }
        Ok(responses)
    }

    /// A task that nobody waits for any longer is cancelled.
    fn finish_task(&mut self, id: &str) -> Result<Value> {
        self.poll_task(id).inspect_err(|error| {
            if !error.is::<RpcError>() {
                let params = json!({ "taskId": id });
                let timeout = Some(Duration::from_secs(2));
                let _ = self.exchange("tasks/cancel", params, &Value::Null, timeout);
            }
        })
    }

    fn poll_task(&mut self, id: &str) -> Result<Value> {
        let mut answered = HashSet::new();
        let mut pause = FIRST_POLL_MS;
        loop {
            let mut task = self.request("tasks/get", json!({ "taskId": id }))?;
            match text(&task["status"]) {
                "completed" => return Ok(task["result"].take()),
                "failed" => return Err(RpcError::from(&task["error"]).into()),
                "cancelled" => bail!("the task was cancelled"),
                "working" | "input_required" => {}
                other => bail!("the task has the unknown status `{other}`"),
            }
            if let Some(progress) = task["_meta"].get("chapplin/progress") {
                self.user.progress(progress);
            } else if let Some(message) = task["statusMessage"].as_str() {
                self.user.progress(&json!({ "message": message }));
            }
            // A request may still be listed just after its answer was sent.
            let open =
                entries(&task["inputRequests"]).filter(|(key, _)| answered.insert((*key).clone()));
            let responses = self.answer(open)?;
            if !responses.is_empty() {
                self.request("tasks/update", json!({ "taskId": id, "inputResponses": responses }))?;
                pause = FIRST_POLL_MS;
            }
            self.sleep(Duration::from_millis(pause))?;
            // Polls start fast, so that a short task ends promptly, and slow to the server's interval.
            let interval = task["pollIntervalMs"].as_u64().unwrap_or(DEFAULT_POLL_MS);
            pause = (pause * 2).min(interval.clamp(FIRST_POLL_MS, MAX_POLL_MS));
        }
    }

    fn sleep(&mut self, duration: Duration) -> Result<()> {
        while let Ok(event) = self.events.recv_timeout(duration) {
            match event {
                Event::Interrupted => bail!(Interrupted),
                Event::Closed(None, error) => return Err(error),
                Event::Closed(..) | Event::Message(_) => {}
            }
        }
        Ok(())
    }
}
