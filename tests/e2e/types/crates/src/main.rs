//! Prints one value of every well-known type, after checking that serde reads it back.

use chrono::prelude::*;
use indexmap::{IndexMap, IndexSet};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct All {
    chrono: (DateTime<Utc>, NaiveDate, NaiveTime, NaiveDateTime),
    chrono_names: (Weekday, Month),
    chrono_delta: chrono::TimeDelta,
    #[serde(with = "chrono::serde::ts_seconds")]
    chrono_seconds: DateTime<Utc>,
    #[serde(with = "chrono::serde::ts_milliseconds_option")]
    chrono_none: Option<DateTime<Utc>>,
    time: (
        time::OffsetDateTime,
        time::UtcDateTime,
        time::PrimitiveDateTime,
    ),
    time_parts: (time::Date, time::Time, time::UtcOffset, time::Duration),
    time_names: (time::Weekday, time::Month),
    #[serde(with = "time::serde::rfc3339")]
    time_rfc3339: time::OffsetDateTime,
    #[serde(with = "time::serde::timestamp::option")]
    time_none: Option<time::OffsetDateTime>,
    jiff: (
        jiff::Timestamp,
        jiff::ZonedDateTime,
        jiff::Span,
        jiff::SignedDuration,
    ),
    jiff_civil: (jiff::civil::Date, jiff::civil::Time, jiff::civil::DateTime),
    #[serde(with = "jiff::fmt::serde::timestamp::second::required")]
    jiff_seconds: jiff::Timestamp,
    uuid: uuid::Uuid,
    #[serde(with = "uuid::serde::compact")]
    uuid_bytes: uuid::Uuid,
    url: url::Url,
    map: IndexMap<String, u8>,
    set: IndexSet<u8>,
    decimal: Decimal,
    #[serde(with = "rust_decimal::serde::str_option")]
    decimal_text: Option<Decimal>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (chrono, time) = (DateTime::UNIX_EPOCH, time::OffsetDateTime::UNIX_EPOCH);
    let jiff = "1970-01-01T01:00+01:00[+01:00]".parse::<jiff::ZonedDateTime>()?;
    let all = All {
        chrono: (
            chrono,
            chrono.date_naive(),
            chrono.time(),
            chrono.naive_utc(),
        ),
        chrono_names: (Weekday::Wed, Month::September),
        chrono_delta: chrono::TimeDelta::seconds(1),
        chrono_seconds: chrono,
        chrono_none: None,
        time: (
            time,
            time.to_utc(),
            time::PrimitiveDateTime::new(time.date(), time.time()),
        ),
        time_parts: (
            time.date(),
            time.time(),
            time.offset(),
            time::Duration::SECOND,
        ),
        time_names: (time.weekday(), time.month()),
        time_rfc3339: time,
        time_none: None,
        jiff: (
            jiff.timestamp(),
            jiff.clone(),
            jiff::Span::new(),
            jiff::SignedDuration::ZERO,
        ),
        jiff_civil: (jiff.date(), jiff.time(), jiff.datetime()),
        jiff_seconds: jiff.timestamp(),
        uuid: uuid::Uuid::nil(),
        uuid_bytes: uuid::Uuid::nil(),
        url: "https://example.com/".parse()?,
        map: [("a".to_owned(), 1)].into(),
        set: [1].into(),
        decimal: Decimal::new(15, 1),
        decimal_text: Some(Decimal::ONE),
    };
    let json = serde_json::to_string(&all)?;
    serde_json::from_str::<All>(&json)?;
    println!("{json}");
    Ok(())
}
