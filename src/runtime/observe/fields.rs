//! A call's span is formatted for every call, logged or not. The usual formatter takes a twentieth of a
//! quick call for that, so plain fields are written here, to the same text.

use std::fmt::{self, Write};

use tracing::field::{Field, Visit};
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::fmt::format::{DefaultFields, FormatFields, Writer};

pub(super) struct Fields;

impl<'w> FormatFields<'w> for Fields {
    fn format_fields<R: RecordFields>(&self, mut writer: Writer<'w>, fields: R) -> fmt::Result {
        let mut plain = Plain((!writer.has_ansi_escapes()).then(|| String::with_capacity(96)));
        fields.record(&mut plain);
        match plain.0 {
            Some(text) => writer.write_str(text.trim_start()),
            None => DefaultFields::new().format_fields(writer, fields),
        }
    }
}

/// `None` once a field is not a call's, or needs escaping.
struct Plain(Option<String>);

impl Visit for Plain {
    fn record_str(&mut self, field: &Field, value: &str) {
        let is_plain = matches!(field.name(), "method" | "definition" | "subject")
            && value.bytes().all(|it| it.is_ascii_graphic() && it != b'"' && it != b'\\');
        match &mut self.0 {
            Some(text) if is_plain => text.extend([" ", field.name(), "=\"", value, "\""]),
            text => *text = None,
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        match &mut self.0 {
            Some(text) if field.name() == "id" => _ = write!(text, " id={value:?}"),
            text => *text = None,
        }
    }
}

#[cfg(test)]
mod tests {
    use tracing_subscriber::fmt::FormattedFields;
    use tracing_subscriber::prelude::*;
    use tracing_subscriber::registry::{LookupSpan, Registry};

    use super::*;

    #[test]
    fn the_text_is_that_of_the_usual_formatter() {
        let usual = tracing_subscriber::fmt::layer().with_ansi(false);
        let ours = tracing_subscriber::fmt::layer().with_ansi(false).fmt_fields(Fields);
        let _guard = tracing_subscriber::registry().with(usual).with(ours).set_default();
        for subject in [None, Some("a/b'c"), Some("a \"b\"\n"), Some("\\"), Some("é\u{1b}")] {
            let span = tracing::info_span!("call", id = %7, method = "tools/call", subject);
            span.with_subscriber(|(id, dispatch)| {
                let span = dispatch.downcast_ref::<Registry>().unwrap().span(id).unwrap();
                let texts = span.extensions();
                let usual = texts.get::<FormattedFields<DefaultFields>>().unwrap();
                assert_eq!(texts.get::<FormattedFields<Fields>>().unwrap().fields, usual.fields);
            })
            .unwrap();
        }
    }
}
