//! A 2026 client's `subscriptions/listen`.
//!
//! rmcp acknowledges the request before it calls the handler. So each transport prepares it here first:
//! a refusal then comes in place of the acknowledgement, and no change after it is missed.

use std::sync::{Arc, Mutex};

use rmcp::service::SubscriptionContext;

use crate::budget::{Overload, Permit};
use crate::call::Caller;
use crate::engine::{Answered, Engine, Listener, Subscriptions};
use crate::{Ctx, lock};

/// It rides in the request's extensions, which must be cloneable.
#[derive(Clone)]
pub(super) struct Listening(Arc<Mutex<Option<Prepared>>>);

struct Prepared {
    listener: Listener,
    cx: Ctx,
    watched: Subscriptions,
    _permits: [Permit; 2],
}

impl Listening {
    /// `cost` is the memory that the open request takes.
    pub async fn prepare(
        engine: &Arc<Engine>,
        caller: Caller,
        uris: &[String],
        cost: usize,
    ) -> Answered<Self> {
        Subscriptions::check_count(uris.len())?;
        let permit = engine.shared.budget.open_stream(caller.account(), cost);
        let _permits = permit.map_err(Overload::into_protocol)?;
        let (caller, listener, watched) =
            (Arc::new(caller), engine.listen(), Subscriptions::default());
        for uri in uris {
            engine.subscribe(caller.clone(), uri, &watched).await?;
        }
        let prepared = Prepared { listener, cx: engine.audience(caller), watched, _permits };
        Ok(Self(Arc::new(Mutex::new(Some(prepared)))))
    }

    /// Sends notifications until the server closes.
    pub async fn relay(&self, context: &SubscriptionContext) {
        let Some(mut prepared) = lock(&self.0).take() else { return };
        while let Some(notification) = prepared.listener.next(&prepared.cx, &prepared.watched).await
        {
            // The sink refuses the kinds that the client did not ask for.
            let _ = context.sink().send(notification).await;
        }
    }
}
