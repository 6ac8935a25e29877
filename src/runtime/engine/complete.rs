//! Completion of a prompt's arguments and a template's variables.

use rmcp::ErrorData;
use rmcp::model::{CompleteRequestParams, CompleteResult, CompletionInfo, Reference};

use super::{Answered, Engine, quote};
use crate::call::Caller;
use crate::{Ctx, Error, Partial, Result};

impl Engine {
    pub async fn complete(
        &self,
        caller: Caller,
        params: CompleteRequestParams,
    ) -> Answered<CompleteResult> {
        let cx = self.context(caller.into());
        let values =
            self.run_callback(&cx, "completion/complete", self.suggest(params, cx.clone()));
        let mut values = values.await.map_err(|error| error.into_protocol(None))?;
        let total = values.len();
        values.truncate(CompletionInfo::MAX_VALUES);
        let has_more = values.len() < total;
        let completion = CompletionInfo::with_pagination(values, total.try_into().ok(), has_more);
        completion.map(CompleteResult::new).map_err(|why| ErrorData::internal_error(why, None))
    }

    async fn suggest(&self, params: CompleteRequestParams, cx: Ctx) -> Result<Vec<String>> {
        let name = params.argument.name;
        let others = params.context.and_then(|context| context.arguments).unwrap_or_default();
        let partial = Partial { value: params.argument.value, others };
        if let Reference::Prompt(reference) = &params.r#ref {
            let prompt =
                self.find_prompt(&reference.name, &cx).map_err(|it| for_guests(&cx, it))?;
            cx.require_access(&prompt.definition)?;
            return prompt.completions.suggest(&prompt.input, &name, partial, cx).await;
        }
        let uri = params.r#ref.as_resource_uri().unwrap_or_default();
        let resource = self.handle.read().uris.get(uri).cloned();
        let resource = resource.filter(|it| self.shows(&it.definition, &cx));
        let missing = || Error::invalid(format!("no resource has the template {}", quote(uri)));
        let resource = resource.ok_or_else(|| for_guests(&cx, missing()))?;
        cx.require_access(&resource.definition)?;
        resource.completions.suggest(&resource.input, &name, partial, cx).await
    }
}

/// A guest is asked to sign in instead, since the name may be known to a user who has.
fn for_guests(_cx: &Ctx, error: Error) -> Error {
    #[cfg(feature = "oauth")]
    let error = _cx.check_guest(None).err().unwrap_or(error);
    error
}
