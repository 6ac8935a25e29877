//! The values that [`Server::state`](crate::Server::state) shares, found by their types.

use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;

use crate::{Error, Result};

/// All of a server's state, for a readiness check or a shutdown hook. It is cheap to clone.
#[derive(Clone, Default)]
pub struct States(Arc<HashMap<TypeId, Entry>>);

/// A value, and the name of its type.
type Entry = (Arc<dyn Any + Send + Sync>, &'static str);

impl States {
    pub(crate) fn insert<T: Send + Sync + 'static>(&mut self, value: T) {
        Arc::make_mut(&mut self.0).insert(TypeId::of::<T>(), (Arc::new(value), type_name::<T>()));
    }

    /// The value of type `T`.
    pub fn get<T: Send + Sync + 'static>(&self) -> Result<&T> {
        let value = self.0.get(&TypeId::of::<T>()).and_then(|(value, _)| value.downcast_ref());
        value.ok_or_else(|| Error::internal(self.missing(type_name::<T>())))
    }

    /// Whether some value's type is called `name`, whatever the modules and type parameters.
    pub(crate) fn has_type_named(&self, name: &str) -> bool {
        self.0.values().any(|(_, full)| base_name(full) == base_name(name))
    }

    /// Says that there is no state of the type `wanted`, and names one that wraps it.
    pub(crate) fn missing(&self, wanted: &str) -> String {
        let wraps =
            |full: &&str| full.split(['<', '>', ':', ',']).any(|it| it == base_name(wanted));
        let advice = match self.0.values().map(|(_, full)| *full).filter(wraps).min() {
            Some(similar) => format!("it has `{similar}`, and the types must be the same"),
            None => "give it one with `Server::state`".to_owned(),
        };
        format!("the server has no state of type `{wanted}`: {advice}")
    }
}

fn base_name(type_name: &str) -> &str {
    let path = type_name.split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}

impl fmt::Debug for States {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.values().map(|(_, name)| name)).finish()
    }
}

/// An axum extractor that gives a [route](crate::Server::route) the server's state of type `T`.
#[derive(Debug)]
pub struct ServerState<T>(pub Arc<T>);

impl<T> Deref for ServerState<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Send + Sync + 'static, S: Sync> FromRequestParts<S> for ServerState<T> {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        let states = parts.extensions.get::<States>().cloned().unwrap_or_default();
        let value = states.0.get(&TypeId::of::<T>());
        value.and_then(|(value, _)| value.clone().downcast().ok()).map(Self).ok_or_else(|| {
            tracing::error!("{}", states.missing(type_name::<T>()));
            StatusCode::INTERNAL_SERVER_ERROR
        })
    }
}
