//! How a call and a connection fail, in words for the model that reads them.

use std::time::Duration;

use serde_json::Value;

use super::frame::{FrameError, MAX_BODY};

/// Each says whether the editor may have run the call, and what to do next.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("The call was not sent. {0}")]
    NotSent(String),
    #[error(
        "The call was not sent. It has {0} bytes, and the editor takes at most {MAX_BODY}: \
         send less at a time."
    )]
    TooLarge(usize),
    #[error(
        "The outcome is unknown: the call was sent, but its reply was lost. It will not be sent \
         again, so check its effect before you repeat it. {0}"
    )]
    Lost(String),
    #[error(
        "The editor's security settings block this tool. Reason: {0}. The user can allow it in \
         Unity, under Window > uLoopMCP > Security Settings."
    )]
    Blocked(String),
    #[error("The editor reported an error: {0}")]
    Failed(String),
}

impl CallError {
    /// Reads a JSON-RPC error. The editor gives all of them one code, so `data.type` tells the kind.
    pub(super) fn from_editor(error: &Value) -> Self {
        let data = &error["data"];
        let message = error["message"].as_str().unwrap_or("no message");
        let detail = data["reason"].as_str().or(data["message"].as_str());
        match detail {
            _ if data["type"] == "security_blocked" => {
                Self::Blocked(detail.unwrap_or(message).trim_end_matches('.').to_owned())
            }
            Some(detail) if detail != message => Self::Failed(format!("{message}: {detail}")),
            _ => Self::Failed(message.to_owned()),
        }
    }
}

/// Why a connection is of no more use.
#[derive(Debug, thiserror::Error)]
pub(super) enum Broken {
    #[error("The editor closed the connection.")]
    Closed,
    #[error("The editor sent {0}.")]
    Frame(FrameError),
    #[error("The editor sent a message that is not JSON: {0}.")]
    Json(#[from] serde_json::Error),
    #[error("The editor did not answer within {0:?} ({1}).")]
    Silent(Duration, &'static str),
}

impl From<FrameError> for Broken {
    fn from(error: FrameError) -> Self {
        match error {
            FrameError::Io(_) => Self::Closed,
            error => Self::Frame(error),
        }
    }
}
