//! A tool's schemas, and when they are prepared.

use std::sync::{Arc, LazyLock, OnceLock};

use serde_json::{Value, json};

use super::header_params::HeaderParams;
use super::long::LongRunning;
use super::reply::{OutputType, Travels};
use crate::Object;
use crate::call::TOKEN_ARGUMENT;
use crate::schema::{Checker, Input, InputType, describe_patterns};

/// What a tool's builder says of them.
pub(super) struct Declared {
    pub input_type: InputType,
    pub output_type: OutputType,
    pub input_schema: Option<Value>,
    pub output_schema: Option<Value>,
    pub confirms_by_token: bool,
    pub long: Option<LongRunning>,
}

pub(crate) struct Schemas {
    pub(super) input: Input,
    pub(super) listed_input: Arc<Object>,
    pub(super) output: Option<Arc<Object>>,
    /// Made at the first call whose policy checks outputs.
    output_checker: OnceLock<Option<Checker>>,
    pub travels: Travels,
    pub header_params: HeaderParams,
}

pub(crate) type LazySchemas = LazyLock<Schemas, Box<dyn FnOnce() -> Schemas + Send>>;

impl Declared {
    /// Schemas that can give no error and no warning wait for their first use. Most are such, and
    /// preparing them would be nearly all of a large server's start.
    pub fn check(mut self) -> Result<(LazySchemas, Vec<String>), String> {
        let derived = match self.input_schema.take() {
            Some(written) => return self.now(Input::written(written)?),
            None => self.input_type.derive(),
        };
        let can_wait = derived.is_plain()
            && self.output_schema.is_none()
            && self.long.is_none()
            && !self.confirms_by_token;
        if !can_wait {
            return self.now(derived.prepare()?);
        }
        let later = || {
            let schemas = derived.prepare().and_then(|input| self.prepare(input));
            schemas.expect("a plain input cannot be refused")
        };
        Ok((LazyLock::new(Box::new(later)), Vec::new()))
    }

    fn now(self, input: Input) -> Result<(LazySchemas, Vec<String>), String> {
        let schemas = self.prepare(input)?;
        let warnings = schemas.input.warnings.clone();
        Ok((LazyLock::new(Box::new(|| schemas)), warnings))
    }

    fn prepare(self, input: Input) -> Result<Schemas, String> {
        let mut listed_input = input.published.clone();
        if self.confirms_by_token {
            add_token_argument(Arc::make_mut(&mut listed_input))?;
        }
        let is_derived = self.output_schema.is_none();
        let (travels, mut output) = match self.output_schema {
            None => self.output_type.resolve(),
            Some(Value::Object(schema)) if schema.get("type").is_some_and(|t| t == "object") => {
                (Travels::Object, Some(schema))
            }
            Some(_) => {
                return Err(r#"needs `"type": "object"` at the root of its output schema"#.into());
            }
        };
        output.iter_mut().filter(|_| is_derived).for_each(describe_patterns);
        #[cfg(not(without = "tasks"))]
        if let (Some(_), Some(schema)) = (self.long, &mut output) {
            super::long::allow_still_running(schema)?;
        }
        let (header_params, output) = (HeaderParams::of(&input.published), output.map(Arc::new));
        let output_checker = OnceLock::new();
        Ok(Schemas { input, listed_input, output, output_checker, travels, header_params })
    }
}

impl Schemas {
    pub(super) fn output_checker(&self) -> Option<&Checker> {
        let schema = self.output.as_ref()?;
        self.output_checker.get_or_init(|| Checker::for_output(schema)).as_ref()
    }
}

fn add_token_argument(schema: &mut Object) -> Result<(), String> {
    let description = "Leave this out, unless an earlier call gave a token and the user agreed.";
    let token = json!({ "type": "string", "description": description });
    let properties = schema.entry("properties").or_insert(json!({})).as_object_mut();
    match properties.and_then(|properties| properties.insert(TOKEN_ARGUMENT.into(), token)) {
        Some(_) => {
            Err(format!("confirms by token, so it must rename its argument `{TOKEN_ARGUMENT}`"))
        }
        None => Ok(()),
    }
}
