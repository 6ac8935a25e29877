//! The text of JSON-RPC messages: what both transports check and repair before rmcp reads it, and what
//! they change in what it writes.

use std::fmt;

use rmcp::ErrorData;
use rmcp::model::*;
use schemars::JsonSchema;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::budget::{Account, Hold, Overload, Permit};
use crate::engine::{Answered, Engine};

/// The deepest nesting that serde_json reads.
const MAX_DEPTH: usize = 127;
/// A message up to this size is not charged to the budget, since their number is limited.
pub(super) const UNCHARGED: usize = 16 * 1024;

/// Gives the number of values in `text`, or refuses it before parsing would take the memory.
///
/// Each half of a surrogate pair that stands alone becomes U+FFFD: JavaScript makes them when it cuts a
/// string in the middle of an emoji.
pub(super) fn inspect(text: &mut [u8], max_values: usize) -> Answered<usize> {
    let (mut values, mut depth, mut in_string, mut at) = (1, 0_usize, false, 0);
    while let Some(&byte) = text.get(at) {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => match (code_unit(&text[at..]), text.get(at + 6..).and_then(code_unit))
            {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 11,
                (Some(0xd800..0xe000), _) => text[at..at + 6].copy_from_slice(br"\ufffd"),
                _ => at += 1,
            },
            (false, b'[' | b'{') => (values, depth) = (values + 1, depth + 1),
            (false, b']' | b'}') => {
                depth = depth.saturating_sub(1);
                // An empty list or object has no first value.
                values -= usize::from(matches!(text[..at].trim_ascii_end(), [.., b'[' | b'{']));
            }
            (false, b',') => values += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(invalid(format!(
                "the message is nested more than {MAX_DEPTH} levels deep"
            )));
        }
        at += 1;
    }
    if values > max_values {
        return Err(invalid(format!(
            "the message has {values} values, over the limit of {max_values} (--max-values)"
        )));
    }
    Ok(values)
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(br"\u")?.get(..4).filter(|it| it[0] != b'+')?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Parses a message. Go clients and others send `null` for a parameter that they leave out.
pub(super) fn parse(text: &[u8]) -> Answered<Value> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let mut message = match serde_json::from_slice(text) {
        Ok(Value::Object(message)) => message,
        Ok(Value::Array(_)) => {
            return Err(invalid("batches are not served: send one message at a time"));
        }
        Ok(_) => return Err(invalid("a message must be a JSON object")),
        Err(error) => return Err(ErrorData::parse_error(format!("Parse error: {error}"), None)),
    };
    message.retain(|key, value| key != "params" || !(value.is_null() || is_empty_list(value)));
    if let Some(Value::Object(params)) = message.get_mut("params") {
        params.retain(|key, value| {
            match key.as_str() {
                "arguments" | "_meta" => repair_object(value),
                "capabilities" if value.is_null() => *value = Value::Object(Default::default()),
                "capabilities" => {
                    repair_object(value);
                    let each = value.as_object_mut().into_iter().flat_map(|it| it.values_mut());
                    each.filter(|it| is_empty_list(it)).for_each(repair_object);
                }
                _ => {}
            }
            !value.is_null()
        });
    }
    if !["method", "result", "error"].iter().any(|key| message.contains_key(*key)) {
        return Err(invalid("a message needs a method, a result or an error"));
    }
    Ok(message.into())
}

/// PHP and Lua write an empty object as `[]`, and some bridges pass on a model's arguments as text.
/// The budget has not counted the values in that text, so it must be small.
fn repair_object(value: &mut Value) {
    let object = match value.as_str() {
        Some("") => Some(Default::default()),
        Some(text) if text.len() <= UNCHARGED => serde_json::from_str(text).ok(),
        _ => is_empty_list(value).then(Default::default),
    };
    if let Some(object) = object {
        *value = Value::Object(object);
    }
}

fn is_empty_list(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
}

/// The result in a client's answer to one of our questions, or the reason that it has none.
pub(super) fn into_answer(mut message: Value) -> Result<Value, String> {
    let error = message["error"]["message"].as_str().unwrap_or("an error").to_owned();
    message.get_mut("result").map(Value::take).ok_or(error)
}

/// Refuses an `initialize` that rmcp cannot read.
pub(super) fn check_initialize(message: &Value) -> Answered<()> {
    match ClientJsonRpcMessage::deserialize(message) {
        Ok(ClientJsonRpcMessage::Request(JsonRpcRequest {
            request: ClientRequest::InitializeRequest(_),
            ..
        })) => Ok(()),
        _ => check_params("initialize", &message["params"]),
    }
}

/// Names the parameter that is wrong. rmcp takes a known method with such a one for an unknown method.
pub(super) fn check_params(method: &str, params: &Value) -> Answered<()> {
    #[allow(deprecated, reason = "2025 clients still set a log level")]
    let schema = match method {
        "initialize" => InitializeRequestParams::json_schema,
        "prompts/get" => GetPromptRequestParams::json_schema,
        "resources/read" | "resources/subscribe" | "resources/unsubscribe" => {
            ReadResourceRequestParams::json_schema
        }
        "completion/complete" => CompleteRequestParams::json_schema,
        "logging/setLevel" => SetLevelRequestParams::json_schema,
        "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" => {
            PaginatedRequestParams::json_schema
        }
        _ => return Ok(()),
    };
    let empty = Value::Object(Default::default());
    crate::schema::check(if params.is_null() { &empty } else { params }, schema).map_err(|error| {
        let problem = error.about("parameter");
        let problem = &problem[..problem.floor_char_boundary(300)];
        ErrorData::invalid_params(format!("{method}: {problem}"), None)
    })
}

pub(super) fn invalid(message: impl Into<String>) -> ErrorData {
    ErrorData::invalid_request(message.into(), None)
}

/// What can be told of a message that may be damaged, too deep or too large.
#[derive(Default)]
pub(super) struct Envelope {
    pub id: Option<RequestId>,
    /// Whether it has a result or an error, and so must not be answered.
    pub is_answer: bool,
}

impl Envelope {
    pub fn read<'de>(text: impl serde_json::de::Read<'de>) -> Self {
        let mut envelope = Self::default();
        // What was read before an error still holds.
        let _ = serde_json::Deserializer::new(text).deserialize_map(&mut envelope);
        envelope
    }

    pub fn of(text: &[u8]) -> Self {
        Self::read(serde_json::de::SliceRead::new(text))
    }
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        #[derive(Deserialize)]
        #[serde(field_identifier, rename_all = "lowercase")]
        enum Key {
            Id,
            Result,
            Error,
            #[serde(other)]
            Other,
        }
        while let Some(key) = map.next_key()? {
            self.is_answer |= matches!(key, Key::Result | Key::Error);
            match key {
                Key::Id => self.id = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// A message on its way out. It counts against the budget until the client has read it.
pub(super) struct Outgoing(Vec<u8>, #[expect(dead_code, reason = "held")] Option<Permit>);

impl Outgoing {
    /// If there is no room, gives the error to send in place of a response.
    pub fn new(text: Vec<u8>, engine: &Engine, account: Account) -> Result<Self, ErrorData> {
        let text = escape_separators(text);
        let permit = charge_result(text.len(), engine, account).map_err(Overload::into_protocol)?;
        Ok(Self(text, permit))
    }
}

pub(super) fn charge_result(
    bytes: usize,
    engine: &Engine,
    account: Account,
) -> Result<Option<Permit>, Overload> {
    if bytes <= UNCHARGED {
        return Ok(None);
    }
    let mut permit = engine.shared.budget.memory.open(account);
    permit.grow_to(bytes, Hold::Result).map(|()| Some(permit)).map_err(|overload| {
        let message = format!("the call ran, but its result was dropped: {}", overload.message);
        Overload { message, ..overload }
    })
}

impl AsRef<[u8]> for Outgoing {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// JSON allows U+0085, U+2028 and U+2029 in a string, but some clients take them for the end of a line.
pub(super) fn escape_separators(mut text: Vec<u8>) -> Vec<u8> {
    if !text.is_ascii()
        && let Ok(it) = str::from_utf8(&text)
        && ["\u{85}", "\u{2028}", "\u{2029}"].iter().any(|separator| it.contains(separator))
    {
        let it = it.replace('\u{85}', r"\u0085").replace('\u{2028}', r"\u2028");
        text = it.replace('\u{2029}', r"\u2029").into_bytes();
    }
    if text.len() > UNCHARGED {
        text.shrink_to_fit();
    }
    text
}
