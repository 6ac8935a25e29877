//! Change notices, on their way from the handle to each listening client.

use std::collections::VecDeque;

use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, ToolListChangedNotification,
};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio_util::sync::CancellationToken;

use super::Engine;

#[derive(Clone, PartialEq)]
pub(crate) enum Notice {
    Tools,
    Resources,
    Prompts,
    Updated(String),
}

/// One client's place in the stream of notices.
pub(crate) struct Listener {
    notices: Receiver<Notice>,
    due: VecDeque<Notice>,
    closing: CancellationToken,
}

impl Engine {
    pub fn listen(&self) -> Listener {
        Listener {
            notices: self.handle.notices(),
            due: VecDeque::new(),
            closing: self.closing.clone(),
        }
    }
}

impl Listener {
    /// The next notice, or `None` when the server closes. `subscribed` gives the URIs that the client
    /// watches at the time. A burst of equal notices comes as one.
    pub async fn next(
        &mut self,
        subscribed: impl Fn() -> Vec<String>,
    ) -> Option<ServerNotification> {
        while self.due.is_empty() {
            let mut received = self.closing.run_until_cancelled(self.notices.recv()).await?;
            let subscribed = subscribed();
            for waiting in (0..=self.notices.len()).rev() {
                self.note(received, &subscribed)?;
                if waiting == 0 || self.notices.is_empty() {
                    break;
                }
                received = self.notices.recv().await;
            }
        }
        Some(match self.due.pop_front()? {
            Notice::Tools => ToolListChangedNotification::default().into(),
            Notice::Resources => ResourceListChangedNotification::default().into(),
            Notice::Prompts => PromptListChangedNotification::default().into(),
            Notice::Updated(uri) => {
                ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into()
            }
        })
    }

    fn note(&mut self, received: Result<Notice, RecvError>, subscribed: &[String]) -> Option<()> {
        let notices = match received {
            Ok(Notice::Updated(uri)) if !subscribed.contains(&uri) => Vec::new(),
            Ok(notice) => vec![notice],
            // A slow client has missed some, so it is told that anything may have changed.
            Err(RecvError::Lagged(_)) => {
                let updates = subscribed.iter().cloned().map(Notice::Updated);
                [Notice::Tools, Notice::Resources, Notice::Prompts]
                    .into_iter()
                    .chain(updates)
                    .collect()
            }
            Err(RecvError::Closed) => return None,
        };
        for notice in notices {
            if !self.due.contains(&notice) {
                self.due.push_back(notice);
            }
        }
        Some(())
    }
}
