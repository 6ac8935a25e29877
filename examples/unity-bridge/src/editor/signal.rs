//! What the editor says unasked, in either of its two dialects.

use serde_json::Value;

use super::status::{Project, State};

#[derive(Debug, PartialEq)]
pub enum Signal {
    /// The editor is listening, perhaps again. It may say what it has open.
    Ready(Option<Project>),
    ToolsChanged,
    /// The connection is about to close, which leaves the editor in this state.
    Leaving(State),
}

impl Signal {
    /// Reads a notification on the request channel, as released editors send them.
    pub fn from_notification(method: &str, params: &Value) -> Option<Self> {
        Some(match (method, params["reason"].as_str()) {
            ("notifications/tools/list_changed", _) => Self::ToolsChanged,
            ("notifications/server/shutdown", Some("DomainReload")) => {
                Self::Leaving(State::Reloading)
            }
            ("notifications/server/shutdown", Some("EditorQuit")) => Self::Leaving(State::ShutDown),
            _ => return None,
        })
    }

    /// Reads a line of the push channel. What a payload does not use may be absent, null or empty.
    pub fn from_push(push: &Value) -> Option<Self> {
        let project = || {
            let info = &push["payload"]["clientInfo"];
            let text = |key: &str| info[key].as_str().filter(|text| !text.is_empty());
            Some(Project {
                unity_version: text("unityVersion")?.to_owned(),
                path: text("projectPath")?.to_owned(),
            })
        };
        Some(match push["type"].as_str()? {
            "CONNECTION_ESTABLISHED" | "DOMAIN_RELOAD_RECOVERED" => Self::Ready(project()),
            "TOOLS_CHANGED" => Self::ToolsChanged,
            "DOMAIN_RELOAD" => Self::Leaving(State::Reloading),
            "USER_DISCONNECT" => Self::Leaving(State::Disconnected),
            "UNITY_SHUTDOWN" => Self::Leaving(State::ShutDown),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_payload_may_be_absent_null_or_empty() {
        let empty = json!({ "clientInfo": { "unityVersion": "", "projectPath": "" } });
        for payload in [json!(null), json!({}), json!({ "clientInfo": null }), empty] {
            let push = json!({ "type": "DOMAIN_RELOAD_RECOVERED", "payload": payload });
            assert_eq!(Signal::from_push(&push), Some(Signal::Ready(None)));
        }
    }

    #[test]
    fn what_a_later_editor_may_add_is_passed_over() {
        assert_eq!(Signal::from_push(&json!({ "type": "PLAY_MODE" })), None);
        assert_eq!(Signal::from_notification("other", &Value::Null), None);
    }
}
