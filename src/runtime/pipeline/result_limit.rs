//! A limit on the size of what a tool gives the model.

use super::{Call, Middleware, Next, Outcome};
use crate::{Error, Result};

/// Middleware that fails a tool's call when its text or its `structuredContent` is too large, and tells
/// the model to ask for less. Images, sounds and `_meta` do not count.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ResultLimit {
    bytes: usize,
    only_warn: bool,
}

impl ResultLimit {
    /// Allows this many bytes. Hosts cut a result short at about 25,000 tokens, or 100,000 bytes.
    pub fn bytes(bytes: usize) -> Self {
        Self { bytes, only_warn: false }
    }

    /// Logs a warning, and sends the result all the same.
    pub fn only_warn(self) -> Self {
        Self { only_warn: true, ..self }
    }
}

impl Middleware for ResultLimit {
    async fn handle(&self, call: Call, next: Next) -> Result<Outcome> {
        let outcome = next.run(call).await?;
        let Outcome::Tool(result) = &outcome else {
            return Ok(outcome);
        };
        // A host shows the model one or the other.
        let text = result.content.iter().filter_map(|it| Some(it.as_text()?.text.len())).sum();
        let size = outcome.output().map_or(0, |output| output.to_string().len()).max(text);
        let limit = self.bytes;
        if size > limit && self.only_warn {
            tracing::warn!(
                "the result has {size} bytes, and hosts may cut it short at about {limit}: return \
                 pages, or put what only a view needs in `Reply::meta`"
            );
        } else if size > limit {
            let message = format!(
                "the tool ran, but its result of {size} bytes is over the limit of {limit}: ask for less"
            );
            return Err(Error::msg(message).code("result_too_large"));
        }
        Ok(outcome)
    }
}
