//! Stand-ins for the optional parts that `chapplin gen` left out of a project's copy, because no Rust
//! file names them. Only `gen` decides `cfg(without)`, so any other build has every part.

/// Nothing implements this. A function that requires it fails only where it is called.
#[diagnostic::on_unimplemented(
    message = "this project's copy of the runtime lacks this: run `chapplin gen`",
    label = "`gen` copies an optional part once a Rust file names it"
)]
#[allow(dead_code, reason = "a copy with every part has no stand-ins")]
pub trait InThisCopy {}

/// Declares public functions whose only job is that error.
#[allow(unused_macros, reason = "a copy with every part has no stand-ins")]
macro_rules! needs_gen {
    ($($owner:ty { $($name:ident$(<$generic:ident>)?($($parameter:tt)*) -> $output:ty;)* })*) => {$(
        impl $owner {$(
            /// Run `chapplin gen` to add this to the project's copy of the runtime.
            pub fn $name$(<$generic>)?($($parameter)*) -> $output where for<'a> &'a Self: InThisCopy {
                unreachable!()
            }
        )*}
    )*};
}

#[cfg(without = "tasks")]
needs_gen! {
    crate::Tool { long_running(self) -> Self; task_only(self) -> Self; asks_first(self) -> Self; }
    crate::Ctx { task_id(&self) -> Option<&str>; start_task(&self) -> std::future::Ready<crate::Result<()>>; }
}

/// Run `chapplin gen` to add this to the project's copy of the runtime.
#[cfg(without = "questions")]
pub struct Sampling;

/// Run `chapplin gen` to add this to the project's copy of the runtime.
#[cfg(without = "questions")]
pub struct Sampled;

#[cfg(without = "questions")]
type Asked<T> = std::future::Ready<crate::Result<T>>;

#[cfg(without = "questions")]
needs_gen! {
    crate::Ctx {
        elicit<T>(&self, _: &str, _: &str) -> Asked<crate::Answer<T>>;
        elicit_with_schema<T>(&self, _: &str, _: &str, _: T) -> Asked<crate::Answer<T>>;
        elicit_url(&self, _: &str, _: &str, _: &str) -> Asked<crate::Answer<()>>;
        confirm(&self, _: &str, _: &str) -> Asked<bool>;
        sample<T>(&self, _: &str, _: T) -> Asked<Sampled>;
        roots(&self, _: &str) -> Asked<Vec<crate::Root>>;
    }
    Sampling { new<T>(_: T) -> Self; }
    Sampled { text(&self) -> String; }
}

#[cfg(without = "store")]
needs_gen! {
    crate::Ctx { store(&self) -> &store::Store; }
}

/// Run `chapplin gen` to add this to the project's copy of the runtime.
#[cfg(without = "rate_limit")]
pub struct RateLimit;

#[cfg(without = "rate_limit")]
needs_gen! {
    RateLimit {
        new(_: u32, _: std::time::Duration) -> Self;
        per_second(_: u32) -> Self; per_minute(_: u32) -> Self; per_hour(_: u32) -> Self;
    }
}

#[cfg(without = "search")]
needs_gen! {
    crate::Server { search_tools(self) -> Self; }
}

/// Run `chapplin gen` to add this to the project's copy of the runtime.
#[cfg(without = "api_keys")]
pub struct ApiKeys;

#[cfg(without = "api_keys")]
needs_gen! {
    ApiKeys { new() -> Self; from_env(_: &str) -> Result<Self, crate::ServerError>; }
}

#[cfg(without = "api_keys")]
impl crate::Verifier for ApiKeys {
    async fn verify(&self, _: crate::Credentials) -> Result<crate::Identity, crate::Refusal> {
        Err(crate::Refusal::unauthorized("this server has no API keys"))
    }
}

/// No tool is long-running, so no task exists.
#[cfg(without = "tasks")]
pub(crate) mod tasks {
    use std::convert::Infallible;

    use crate::{Error, Identity, Options, Result};

    pub(crate) struct Tasks;

    impl Tasks {
        pub fn new(_: crate::store::Store, _: &Options) -> Self {
            Self
        }

        pub async fn get(&self, _: Option<&Identity>, _: &str) -> Result<Infallible> {
            Err(Error::not_found("no task has this id: it may have expired").code("unknown_task"))
        }

        pub async fn answer<T>(&self, caller: Option<&Identity>, id: &str, _: T) -> Result<()> {
            self.get(caller, id).await.map(drop)
        }

        pub async fn cancel(&self, caller: Option<&Identity>, id: &str) -> Result<Infallible> {
            self.get(caller, id).await
        }
    }

    /// Never made.
    pub(crate) struct TaskLink {
        pub is_rerun: bool,
        pub stop: tokio_util::sync::CancellationToken,
    }

    impl TaskLink {
        pub fn is_detached(&self) -> bool {
            false
        }
    }
}

/// Nothing keeps records, so there is only `--store` to refuse.
#[cfg(without = "store")]
#[deprecated = "this project's copy of the runtime lacks the store: run `chapplin gen`"]
pub mod store {
    #[derive(Clone, Default)]
    pub struct Store;

    pub(crate) type StoreError = String;

    impl Store {
        pub(crate) fn memory() -> Self {
            Self
        }

        pub(crate) fn folder(_: &std::path::Path) -> Self {
            Self
        }

        pub(crate) fn open(url: &str, _: &str) -> Result<Self, StoreError> {
            let feature = match url.split_once(':') {
                Some(("sqlite", _)) => "sqlite",
                Some(("postgres" | "postgresql", _)) => "postgres",
                _ => return Err("the store must be `sqlite:PATH` or `postgres://…`".into()),
            };
            Err(format!(
                "this server was built without the {feature} store: add `features = [\"{feature}\"]` \
                 to the `chapplin` dependency in Cargo.toml"
            ))
        }
    }
}
