//! Change notifications between replicas.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Engine;
use crate::handle::{Change, List};
use crate::pipeline::{Definition, DefinitionKind};
use crate::store::Message;

const TOPIC: &str = "change";
const LISTS: [List; 3] = [List::Tools, List::Resources, List::Prompts];
const KINDS: [DefinitionKind; 4] =
    [DefinitionKind::Tool, DefinitionKind::Resource, DefinitionKind::Prompt, DefinitionKind::View];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notice {
    /// An index into [`LISTS`], and what changed in it.
    List(usize, Vec<Facts>),
    Updated(String),
}

/// What the other replicas' filters need to decide who may hear of a definition.
#[derive(Serialize, Deserialize)]
struct Facts {
    /// An index into [`KINDS`].
    kind: usize,
    name: String,
    tags: Vec<String>,
    scopes: Vec<String>,
    read_only: bool,
}

impl Engine {
    /// Has this process's changes sent to the other replicas, and theirs announced here.
    pub fn relay_changes(&self) {
        let (store, handle) = (self.shared.store.clone(), self.handle.clone());
        self.shared.store.listen(&self.shared.closing, move |message| {
            let change = match message {
                Message::Gap => Some(Change::Missed),
                Message::Published { topic, body } if topic == TOPIC => {
                    serde_json::from_value(body).ok().and_then(Notice::into_change)
                }
                Message::Published { .. } => None,
            };
            change.into_iter().for_each(|change| handle.announce_here(change));
        });
        self.handle.relay_to(move |change| store.publish(TOPIC, || json!(Notice::of(change))));
    }
}

impl Notice {
    fn of(change: &Change) -> Option<Self> {
        let facts = |it: &Arc<Definition>| {
            let kind = KINDS.iter().position(|kind| *kind == it.kind)?;
            let (name, tags, scopes) = (it.name.clone(), it.tags.clone(), it.scopes.clone());
            Some(Facts { kind, name, tags, scopes, read_only: it.read_only })
        };
        match change {
            Change::List(list, changed) => {
                let list = LISTS.iter().position(|it| it == list)?;
                Some(Self::List(list, changed.iter().map(facts).collect::<Option<_>>()?))
            }
            Change::Updated { uri, .. } => Some(Self::Updated(uri.to_string())),
            Change::Missed => None,
        }
    }

    fn into_change(self) -> Option<Change> {
        let definition = |Facts { kind, name, tags, scopes, read_only }| {
            Some(Arc::new(Definition {
                tags,
                scopes,
                read_only,
                ..Definition::new(*KINDS.get(kind)?, &name)
            }))
        };
        Some(match self {
            Self::List(list, changed) => Change::List(
                *LISTS.get(list)?,
                changed.into_iter().map(definition).collect::<Option<_>>()?,
            ),
            Self::Updated(uri) => Change::updated(uri),
        })
    }
}
