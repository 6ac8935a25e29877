//! A request's body: JSON, a form, a multipart form, text or bytes.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use reqwest::multipart::{Form, Part};
use serde_json::Value;

use super::encode::{self, Style};
use crate::{Error, Object, Result};

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

#[derive(Default)]
pub(super) struct Body {
    /// JSON, if none was set.
    pub media_type: Option<String>,
    /// Whether a body with no fields is sent.
    pub required: bool,
    /// The whole body, where it is not made of fields.
    pub whole: Option<Whole>,
    pub fields: Vec<Field>,
    pub files: Vec<(String, Part)>,
}

pub(super) enum Whole {
    Value(Value),
    Bytes(Vec<u8>),
}

pub(super) struct Field {
    pub name: String,
    pub value: Value,
    pub style: Option<Style>,
}

impl Body {
    pub fn add_file(
        &mut self,
        name: &str,
        base64: &str,
        file: Option<&str>,
        media_type: Option<&str>,
    ) -> Result<()> {
        let file = file.unwrap_or(name);
        let guess = mime_guess::from_path(file).first_or_octet_stream();
        let part = Part::bytes(decode(name, base64)?).file_name(file.to_owned());
        self.files.push((name.to_owned(), part.mime_str(media_type.unwrap_or(guess.as_ref()))?));
        Ok(())
    }

    pub fn attach_to(mut self, request: RequestBuilder) -> Result<RequestBuilder> {
        let is_empty = self.whole.is_none() && self.fields.is_empty() && self.files.is_empty();
        if is_empty && !self.required {
            return Ok(request);
        }
        let media_type = self.media_type.take().unwrap_or_else(|| "application/json".to_owned());
        let essence = essence(&media_type);
        let bytes = match self.whole.take() {
            Some(Whole::Bytes(bytes)) => bytes,
            Some(Whole::Value(Value::Object(object))) => {
                let fields =
                    object.into_iter().map(|(name, value)| Field { name, value, style: None });
                self.fields.extend(fields);
                return Self { media_type: Some(media_type), required: true, ..self }
                    .attach_to(request);
            }
            Some(Whole::Value(value)) if is_json(&essence) => value.to_string().into(),
            Some(Whole::Value(value)) => encode::text(&value).into(),
            None if essence == MULTIPART => return Ok(request.multipart(self.into_multipart()?)),
            None if essence == FORM => self.into_form().into(),
            None => {
                let fields = self.fields.into_iter().map(|field| (field.name, field.value));
                serde_json::to_vec(&fields.collect::<Object>())?
            }
        };
        Ok(request.header(CONTENT_TYPE, media_type).body(bytes))
    }

    fn into_form(self) -> String {
        let pairs = self.fields.iter().flat_map(|Field { name, value, style }| {
            // With no style, OpenAPI gives an object the content type JSON.
            let default = if value.is_object() { Style::Json } else { Style::FormExploded };
            encode::pairs(name, value, style.unwrap_or(default), encode::percent)
        });
        encode::join(pairs.collect(), "&")
    }

    fn into_multipart(self) -> Result<Form> {
        // Servers read a name such as `files[0]` only as it is.
        let mut form = Form::new().percent_encode_noop();
        let quoted =
            |name: &str| name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        let json = |value: &Value| Part::text(value.to_string()).mime_str("application/json");
        for Field { name, value, style } in self.fields {
            match (style, value) {
                (_, Value::Null) => {}
                (Some(Style::Json), value) => form = form.part(quoted(&name), json(&value)?),
                (Some(style), value) => {
                    for (name, text) in encode::pairs(&name, &value, style, str::to_owned) {
                        form = form.text(quoted(&name), text);
                    }
                }
                (None, value) => {
                    for item in each(&value) {
                        let part = match item {
                            Value::Object(_) | Value::Array(_) => json(item)?,
                            scalar => Part::text(encode::text(scalar)),
                        };
                        form = form.part(quoted(&name), part);
                    }
                }
            }
        }
        Ok(self.files.into_iter().fold(form, |form, (name, part)| form.part(quoted(&name), part)))
    }
}

/// A list's items, or any other value alone.
pub(super) fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn decode(name: &str, base64: &str) -> Result<Vec<u8>> {
    let unwrapped: String = base64.split_ascii_whitespace().collect();
    BASE64.decode(unwrapped).map_err(|error| {
        Error::invalid(format_args!("`{name}` must be the file's contents in base64: {error}"))
    })
}

/// A media type without its parameters, in lower case.
pub(super) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub(super) fn is_json(essence: &str) -> bool {
    essence.ends_with("/json") || essence.ends_with("+json")
}
