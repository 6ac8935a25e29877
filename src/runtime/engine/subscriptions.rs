//! Subscriptions, and the change notifications on their way to each listening client.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use rmcp::ErrorData;
use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, ToolListChangedNotification,
};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::run::Target;
use super::{Answered, Engine, check_uri, input_required};
use crate::budget::{Account, Overload, Permit};
use crate::call::{Caller, Retry, Setup};
use crate::define::normalize_uri;
use crate::handle::{Change, List};
use crate::pipeline::{DefinitionKind, Method, Outcome};
use crate::{Ctx, Object, lock};

/// How many resources one client may watch.
const MAX_SUBSCRIPTIONS: usize = 256;

/// The resources that one client watches, by their normalized URIs.
#[derive(Default)]
pub(crate) struct Subscriptions(Mutex<HashMap<String, Subscription>>);

struct Subscription {
    /// As the client spelled it.
    uri: String,
    /// The name of the definition whose middleware allowed it.
    allowed_by: Option<String>,
    _memory: Permit,
}

impl Subscriptions {
    pub fn check_count(count: usize) -> Answered<()> {
        if count > MAX_SUBSCRIPTIONS {
            let message =
                format!("a client may subscribe to at most {MAX_SUBSCRIPTIONS} resources");
            return Err(ErrorData::invalid_params(message, None));
        }
        Ok(())
    }

    pub fn add(
        &self,
        uri: &str,
        allowed_by: Option<String>,
        engine: &Engine,
        account: Account,
    ) -> Answered<()> {
        let (mut all, key) = (lock(&self.0), normalize_uri(uri));
        Self::check_count(all.len() + usize::from(!all.contains_key(&key)))?;
        let memory = engine.shared.budget.listeners.take(account, uri.len() + key.len() + 256);
        let _memory = memory.map_err(Overload::into_protocol)?;
        all.insert(key, Subscription { uri: uri.to_owned(), allowed_by, _memory });
        Ok(())
    }

    pub fn remove(&self, uri: &str) {
        lock(&self.0).remove(&normalize_uri(uri));
    }
}

#[cfg(feature = "postgres")]
impl Subscriptions {
    /// Gives `None` if `uri` is not watched.
    pub fn allowed_by(&self, uri: &str) -> Option<Option<String>> {
        lock(&self.0).get(&normalize_uri(uri)).map(|it| it.allowed_by.clone())
    }

    pub fn retain(&self, keep_normalized: impl Fn(&str) -> bool) {
        lock(&self.0).retain(|uri, _| keep_normalized(uri));
    }
}

/// One client's position in the stream of changes.
pub(crate) struct Listener {
    engine: Arc<Engine>,
    changes: Receiver<Change>,
    due: VecDeque<Due>,
}

#[derive(PartialEq)]
enum Due {
    List(List),
    Updated(String),
}

impl Engine {
    /// Any URI can be watched, since a resource may appear there later.
    pub async fn subscribe(
        &self,
        caller: Arc<Caller>,
        uri: &str,
        into: &Subscriptions,
    ) -> Answered<()> {
        check_uri(uri)?;
        self.started_unless(|| self.owner_of(uri).is_some()).await;
        let account = caller.account();
        let setup = Setup { resource_uri: Some(uri.to_owned()), ..Setup::default() };
        let mut request =
            self.request(caller, Method::Subscribe, uri, Object::new(), Retry::default(), setup);
        let target = self.resource_target(&mut request);
        let target = target.unwrap_or_else(|| Target::answering(Ok(Outcome::Subscribed)));
        let allowed_by = target.definition.as_ref().map(|it| it.name().to_owned());
        let outcome =
            self.run(request, target).await.map_err(|error| error.into_protocol(Some(uri)))?;
        if !matches!(outcome, Outcome::Subscribed) {
            input_required::<()>(outcome)?;
        }

        into.add(uri, allowed_by, self, account)
    }

    pub fn listen(self: &Arc<Self>) -> Listener {
        Listener { engine: self.clone(), changes: self.handle.changes(), due: VecDeque::new() }
    }

    /// The context in which filters decide what a listening client hears.
    pub fn audience(&self, caller: Arc<Caller>) -> Ctx {
        let cx = self.context(caller);
        cx.end();
        cx
    }

    pub fn concerns(&self, change: &Change, cx: &Ctx) -> bool {
        match change {
            Change::List(_, changed) => {
                changed.is_empty() || changed.iter().any(|it| self.shows(it, cx))
            }
            Change::Updated { uri, .. } => self.may_hear(uri, cx, |_| true),
            Change::Missed => true,
        }
    }

    /// Asked at each delivery, because definitions and what a filter shows may change.
    fn may_hear(&self, uri: &str, cx: &Ctx, was_allowed_by: impl Fn(&str) -> bool) -> bool {
        self.owner_of(uri).is_none_or(|owner| {
            let is_view = owner.kind() == DefinitionKind::Tool;
            let guards_pass = || {
                cx.require_access(&owner).is_ok()
                    && (owner.layers.is_empty() || was_allowed_by(owner.name()))
            };
            self.shows(&owner, cx) && (is_view || guards_pass())
        })
    }
}

impl Listener {
    /// The next notification, or `None` when the server closes. A burst of equal ones comes as one.
    pub async fn next(&mut self, cx: &Ctx, watched: &Subscriptions) -> Option<ServerNotification> {
        while self.due.is_empty() {
            let closing = &self.engine.shared.closing;
            let mut received = closing.run_until_cancelled(self.changes.recv()).await?;
            for waiting in (0..=self.changes.len()).rev() {
                self.queue(received, cx, watched)?;
                if waiting == 0 || self.changes.is_empty() {
                    break;
                }
                received = self.changes.recv().await;
            }
        }
        Some(match self.due.pop_front()? {
            Due::List(List::Tools) => ToolListChangedNotification::default().into(),
            Due::List(List::Resources) => ResourceListChangedNotification::default().into(),
            Due::List(List::Prompts) => PromptListChangedNotification::default().into(),
            Due::Updated(uri) => {
                ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into()
            }
        })
    }

    fn queue(
        &mut self,
        received: Result<Change, RecvError>,
        cx: &Ctx,
        watched: &Subscriptions,
    ) -> Option<()> {
        let facts = |it: &Subscription| (it.uri.clone(), it.allowed_by.clone());
        let (lists, updates): (_, Vec<_>) = match received {
            Ok(Change::Updated { normal_uri, .. }) => {
                (Vec::new(), lock(&watched.0).get(&*normal_uri).map(facts).into_iter().collect())
            }
            Ok(ref change @ Change::List(list, _)) if self.engine.concerns(change, cx) => {
                (vec![list], Vec::new())
            }
            Ok(Change::List(..)) => return Some(()),
            // A slow client has missed some, so it is told that anything may have changed.
            Ok(Change::Missed) | Err(RecvError::Lagged(_)) => {
                let all = vec![List::Tools, List::Resources, List::Prompts];
                (all, lock(&watched.0).values().map(facts).collect())
            }
            Err(RecvError::Closed) => return None,
        };
        let updates = updates.into_iter().filter(|(uri, allowed_by)| {
            self.engine.may_hear(uri, cx, |name| allowed_by.as_deref() == Some(name))
        });
        for due in lists.into_iter().map(Due::List).chain(updates.map(|(uri, _)| Due::Updated(uri)))
        {
            if !self.due.contains(&due) {
                self.due.push_back(due);
            }
        }
        Some(())
    }
}
