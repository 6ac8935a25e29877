//! A server's verifier, together with the settings that the server runs under.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use axum::http::{HeaderMap, Uri};
use axum::{Extension, Router};
use futures::future::BoxFuture;

use super::{Credentials, Identity, Refusal, Verifier};
use crate::ServerError;
use crate::store::Store;

/// The settings of the server that a verifier guards. See [`Verifier::start`].
#[derive(Default)]
#[allow(dead_code, reason = "only the verifiers of the feature `oauth` read it")]
pub struct Deployment {
    /// The server's name, as people see it.
    pub(crate) title: String,
    /// Set in a debug build under `chapplin dev`, whose address is not the one that the code names.
    pub(crate) dev: bool,
    /// `CHAPPLIN_SECRET`, unless the process made its own.
    pub(crate) secret: Option<String>,
    pub(crate) store: Store,
    /// Those that its definitions need.
    pub(crate) scopes: BTreeSet<String>,
}

/// Hands the deployment to the verifier with each request, so that a wrapped verifier gets it too.
pub(crate) struct Authenticator {
    verifier: Box<dyn BoxedVerifier>,
    deployment: OnceLock<Arc<Deployment>>,
}

impl Authenticator {
    pub fn new(verifier: impl Verifier) -> Self {
        Self { verifier: Box::new(verifier), deployment: OnceLock::new() }
    }

    /// Starts the verifier, and gives the routes to serve beside `/mcp`.
    pub fn start(&self, deployment: Deployment) -> Result<Router, ServerError> {
        let deployment = self.deployment.get_or_init(|| Arc::new(deployment));
        Ok(self.verifier.launch(deployment)?.layer(Extension(deployment.clone())))
    }

    pub fn check(&self, headers: &HeaderMap, uri: &Uri) -> Verifying<'_> {
        let deployment = self.deployment.get_or_init(Arc::default).clone();
        self.verifier.check(Credentials { headers: headers.clone(), uri: uri.clone(), deployment })
    }
}

type Verifying<'a> = BoxFuture<'a, Result<Identity, Refusal>>;

/// [`Verifier`], in the form that can be boxed.
trait BoxedVerifier: Send + Sync {
    fn launch(&self, deployment: &Deployment) -> Result<Router, ServerError>;
    fn check(&self, credentials: Credentials) -> Verifying<'_>;
}

impl<V: Verifier> BoxedVerifier for V {
    fn launch(&self, deployment: &Deployment) -> Result<Router, ServerError> {
        self.ready()?;
        self.start(deployment)?;
        Ok(self.routes())
    }

    fn check(&self, credentials: Credentials) -> Verifying<'_> {
        Box::pin(self.verify(credentials))
    }
}
