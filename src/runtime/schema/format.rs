//! String formats: how to say each in words, and a value that has it.

use serde_json::Value;

use crate::Object;

pub(super) struct Format {
    name: &'static str,
    words: &'static str,
    pub example: &'static str,
}

const FORMATS: [Format; 13] = {
    const fn format(name: &'static str, words: &'static str, example: &'static str) -> Format {
        Format { name, words, example }
    }
    [
        format("date", "a date", "2030-01-31"),
        format("date-time", "a date and time with an offset", "2030-01-31T09:30:00Z"),
        format("duration", "a duration", "P2DT3H"),
        format("email", "an email address", "ada@example.com"),
        format("ip", "", "192.0.2.1"),
        format("ipv4", "", "192.0.2.1"),
        format("ipv6", "", "::1"),
        format("partial-date-time", "a date and time with no offset", "2030-01-31T09:30:00"),
        format("partial-time", "a time with no offset", "09:30:00"),
        format("time", "a time with an offset", "09:30:00Z"),
        format("uri", "a URL", "https://example.com/page"),
        format("uuid", "a UUID", "123e4567-e89b-42d3-a456-426614174000"),
        format(
            "zoned-date-time",
            "a date and time in a zone",
            "2030-01-31T09:30:00+01:00[Europe/Oslo]",
        ),
    ]
};

impl Format {
    pub fn of(schema: &Object) -> Option<&'static Self> {
        let name = schema.get("format").and_then(Value::as_str)?;
        FORMATS.iter().find(|format| format.name == name)
    }

    /// Such as "a date, such as 2030-01-31". The errors of IP addresses name their form already.
    pub fn expectation(&self) -> Option<String> {
        (!self.words.is_empty()).then(|| format!("{}, such as {}", self.words, self.example))
    }

    /// The sentence to publish in place of a format that schemars made up.
    pub fn sentence(&self) -> Option<String> {
        match self.name {
            "ip" => Some("An IPv4 or IPv6 address.".into()),
            "partial-date-time" | "partial-time" | "zoned-date-time" => {
                Some(format!("A{}.", &self.expectation()?[1..]))
            }
            _ => None,
        }
    }
}
