//! What a tool returns, and the rule for how it travels.

use std::any::TypeId;

use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::schema::{self, SchemaFn};
use crate::{Content, Error, Object, Result};

/// A tool's output together with content of its own, or with data for the view alone.
///
/// `Reply::new(())` is content alone.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply<Output = (), Meta = ()> {
    output: Output,
    content: Vec<Content>,
    meta: Option<Meta>,
}

impl<Output, Meta> Reply<Output, Meta> {
    /// A reply with this output.
    pub fn new(output: Output) -> Self {
        Self { output, content: Vec::new(), meta: None }
    }

    /// Adds text. A reply with content of its own does not repeat its output as JSON text.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.content(Content::text(text))
    }

    /// Adds a block: an image, a sound, an embedded resource or a [`ResourceLink`](crate::ResourceLink).
    pub fn content(mut self, content: impl Into<Content>) -> Self {
        self.content.push(content.into());
        self
    }

    /// Sets the result's `_meta`, which the view gets and the model does not. It must be a struct or
    /// a map.
    pub fn meta(mut self, meta: Meta) -> Self {
        self.meta = Some(meta);
        self
    }
}

/// What a tool may return: a [`Reply`], or any type that is `Serialize` and `JsonSchema`.
///
/// | Output | Travels as |
/// | --- | --- |
/// | A struct or a map | `structuredContent` |
/// | `String`, `&'static str` | Text |
/// | `()` | Nothing |
/// | Anything else | `structuredContent`, as `{"result": …}` |
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    note = "add `#[derive(Serialize, JsonSchema)]` to the output type"
)]
pub trait ToolOutput: Sized + 'static {
    #[doc(hidden)]
    const TYPE: OutputType;
    #[doc(hidden)]
    fn erase(self) -> Result<RawReply>;
}

impl<T: Serialize + JsonSchema + 'static> ToolOutput for T {
    const TYPE: OutputType = OutputType(TypeId::of::<T>(), T::json_schema);

    #[inline(always)]
    fn erase(self) -> Result<RawReply> {
        RawReply::new(schema::to_value(&self), Vec::new(), None)
    }
}

impl<T: Serialize + JsonSchema + 'static, M: Serialize + 'static> ToolOutput for Reply<T, M> {
    const TYPE: OutputType = OutputType(TypeId::of::<T>(), T::json_schema);

    #[inline(always)]
    fn erase(self) -> Result<RawReply> {
        let output = schema::to_value(&self.output);
        let meta = schema::to_value(&self.meta);
        RawReply::new(output, self.content, Some(meta))
    }
}

/// A result that another call made, to pass on as it is.
pub(crate) struct Verbatim(pub CallToolResult);

impl ToolOutput for Verbatim {
    const TYPE: OutputType = <()>::TYPE;

    fn erase(self) -> Result<RawReply> {
        Ok(RawReply { verbatim: Some(Box::new(self.0)), ..().erase()? })
    }
}

impl<O: ToolOutput> super::Erase<RawReply> for O {
    #[inline(always)]
    fn into_erased(self) -> Result<RawReply> {
        self.erase()
    }
}

/// What is known of an output type once it is erased.
#[derive(Clone, Copy, Debug)]
pub struct OutputType(TypeId, SchemaFn);

/// How an output travels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Travels {
    Object,
    Wrapped,
    Text,
    Nothing,
}

impl OutputType {
    /// Applies the rule, and gives the schema to publish.
    pub(super) fn resolve(self) -> (Travels, Option<Object>) {
        let Self(id, schema) = self;
        if id == TypeId::of::<()>() {
            (Travels::Nothing, None)
        } else if id == TypeId::of::<String>() || id == TypeId::of::<&'static str>() {
            (Travels::Text, None)
        } else {
            let (schema, wrapped) = schema::output(schema);
            (if wrapped { Travels::Wrapped } else { Travels::Object }, Some(schema))
        }
    }
}

/// A reply without its types.
#[derive(Debug)]
pub struct RawReply {
    output: Value,
    content: Vec<Content>,
    meta: Option<Object>,
    verbatim: Option<Box<CallToolResult>>,
}

impl RawReply {
    fn new(
        output: serde_json::Result<Value>,
        content: Vec<Content>,
        meta: Option<serde_json::Result<Value>>,
    ) -> Result<Self> {
        let meta = match meta.transpose()? {
            None | Some(Value::Null) => None,
            Some(Value::Object(meta)) => Some(meta),
            Some(_) => {
                let rule = "a reply's meta must be a struct or a map, because `_meta` is an object";
                return Err(Error::internal(rule.into()));
            }
        };
        Ok(Self { output: output?, content, meta, verbatim: None })
    }

    pub(super) fn into_result(self, travels: Travels) -> Result<CallToolResult> {
        if let Some(result) = self.verbatim {
            return Ok(*result);
        }
        let mut content: Vec<_> = self.content.into_iter().map(|block| block.0).collect();
        let structured = match (travels, self.output) {
            (Travels::Text, Value::String(text)) => {
                content.insert(0, ContentBlock::text(text));
                None
            }
            (Travels::Text | Travels::Nothing, _) => None,
            (Travels::Object, output) => Some(output),
            (Travels::Wrapped, output) => {
                Some(Value::Object(Object::from_iter([("result".to_owned(), output)])))
            }
        };
        if let Some(structured) = &structured
            && content.is_empty()
        {
            content.push(ContentBlock::text(serde_json::to_string(structured)?));
        }
        let mut result = CallToolResult::success(content).with_meta(self.meta.map(Into::into));
        result.structured_content = structured;
        Ok(result)
    }
}
