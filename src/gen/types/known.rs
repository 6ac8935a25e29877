//! How the types of the standard library and of well-known crates are serialized.

use std::collections::{BTreeSet, HashMap};

use crate::codegen::shape::{Direction, Shape};

pub enum Known {
    Plain(Shape),
    /// Serialized as its first type argument is.
    Wrapper,
    Option,
    List,
    Map,
    /// Built from the shapes of its first and its last type argument.
    Generic(fn(Shape, Shape) -> Shape),
}

/// The features of each crate.
pub type Features = HashMap<String, BTreeSet<String>>;

const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";
const MONTHS: &str =
    "January February March April May June July August September October November December";

/// Crates export a type under several paths, so only the crate and the name count.
pub fn lookup(path: &str, direction: Direction, features: &Features) -> Option<Known> {
    let (package, name) = (path.split(':').next()?, path.rsplit(':').next()?);
    let has = |feature| features.get(package).is_some_and(|it| it.contains(feature));
    let reads = direction == Direction::Input;
    let numbers = |count| Shape::tuple(vec![Shape::Number; count]);
    let shape = match (package, name) {
        ("std", _) => return standard(path, name),
        ("chapplin", "Nullable") => return Some(Known::Option),
        ("indexmap", "IndexMap") => return Some(Known::Map),
        ("indexmap", "IndexSet") => return Some(Known::List),
        ("serde_json" | "chapplin", "Value")
        | ("serde_json", "RawValue")
        | ("serde", "IgnoredAny") => Shape::Unknown,
        ("serde_json", "Map") => Shape::map(Shape::String, Shape::Unknown),
        ("serde_json", "Number") | ("time", "Timestamp") => Shape::Number,
        ("url", "Url")
        | ("uuid", "Uuid" | "NonNilUuid" | "Hyphenated" | "Simple" | "Urn" | "Braced")
        | ("chrono", "DateTime" | "NaiveDate" | "NaiveDateTime" | "NaiveTime")
        | (
            "jiff",
            "Timestamp" | "Zoned" | "ZonedDateTime" | "Span" | "SignedDuration" | "Date"
            | "DateTime" | "Time" | "ISOWeekDate",
        ) => Shape::String,
        // Reading takes long and short names, in any case.
        ("chrono", "Weekday" | "Month") if reads => Shape::String,
        ("chrono", "Weekday") => Shape::literals(WEEKDAYS.split(' ').map(|day| &day[..3])),
        ("chrono", "Month") => Shape::literals(MONTHS.split(' ')),
        ("chrono", "TimeDelta" | "Duration") => numbers(2),
        ("rust_decimal", "Decimal") => match (reads, has("serde-float"), has("serde-str")) {
            (true, false, true) | (false, false, _) => Shape::String,
            (true, true, true) | (false, true, _) => Shape::Number,
            (true, _, false) => Shape::any_of([Shape::String, Shape::Number]),
        },
        ("time", _) => {
            let (compact, readable) = match name {
                "Date" | "Duration" | "SignedDuration" => (numbers(2), Shape::String),
                "UtcOffset" => (numbers(3), Shape::String),
                "Time" => (numbers(4), Shape::String),
                "PrimitiveDateTime" | "PlainDateTime" | "UtcDateTime" => {
                    (numbers(6), Shape::String)
                }
                "OffsetDateTime" => (numbers(9), Shape::String),
                "Weekday" => (Shape::Number, Shape::literals(WEEKDAYS.split(' '))),
                "Month" => (Shape::Number, Shape::literals(MONTHS.split(' '))),
                _ => return None,
            };
            match (has("serde-human-readable"), reads) {
                (true, true) => Shape::any_of([readable, compact]),
                (true, false) => readable,
                (false, _) => compact,
            }
        }
        _ => return None,
    };
    Some(Known::Plain(shape))
}

fn standard(path: &str, name: &str) -> Option<Known> {
    let pair = |first, second| Shape::object([(first, Shape::Number), (second, Shape::Number)]);
    Some(Known::Plain(match name {
        "bool" | "AtomicBool" => Shape::Boolean,
        "char" | "str" | "String" | "Path" | "PathBuf" | "Arguments" => Shape::String,
        "IpAddr" | "Ipv4Addr" | "Ipv6Addr" | "SocketAddr" | "SocketAddrV4" | "SocketAddrV6" => {
            Shape::String
        }
        "AtomicPtr" => return None,
        _ if path.starts_with("std::primitive::")
            || name.starts_with("NonZero")
            || name.starts_with("Atomic") =>
        {
            Shape::Number
        }
        "PhantomData" => Shape::Null,
        "CStr" | "CString" => Shape::Array(Box::new(Shape::Number)),
        "OsStr" | "OsString" => Shape::any_of(
            ["Unix", "Windows"]
                .map(|key| Shape::object([(key, Shape::Array(Box::new(Shape::Number)))])),
        ),
        "Duration" => pair("secs", "nanos"),
        "SystemTime" => pair("secs_since_epoch", "nanos_since_epoch"),
        _ => return standard_generic(path, name),
    }))
}

fn standard_generic(path: &str, name: &str) -> Option<Known> {
    Some(match name {
        "Box" | "Rc" | "Arc" | "Cow" | "Cell" | "RefCell" | "Mutex" | "RwLock" | "Reverse"
        | "Wrapping" | "Saturating" => Known::Wrapper,
        "Option" | "Weak" => Known::Option,
        "Vec" | "VecDeque" | "LinkedList" | "BinaryHeap" | "HashSet" | "BTreeSet" => Known::List,
        "HashMap" | "BTreeMap" => Known::Map,
        "Range" | "RangeInclusive" => {
            Known::Generic(|start, end| Shape::object([("start", start), ("end", end)]))
        }
        "RangeFrom" => Known::Generic(|start, _| Shape::object([("start", start)])),
        "RangeTo" => Known::Generic(|end, _| Shape::object([("end", end)])),
        "Bound" => Known::Generic(|first, last| {
            let unbounded = Shape::literals(["Unbounded"]);
            Shape::any_of([
                unbounded,
                Shape::object([("Included", first)]),
                Shape::object([("Excluded", last)]),
            ])
        }),
        "Result" if path == "std::result::Result" => Known::Generic(|ok, error| {
            Shape::any_of([Shape::object([("Ok", ok)]), Shape::object([("Err", error)])])
        }),
        _ => return None,
    })
}

/// What a well-known module or function for `#[serde(with)]` reads or writes.
pub fn serializer(path: &str) -> Option<Shape> {
    let segments: Vec<_> =
        path.split("::").filter(|it| !matches!(*it, "serialize" | "deserialize")).collect();
    let shape = match segments[..] {
        ["chrono", .., "serde", name] if name.starts_with("ts_") => Shape::Number,
        ["time", "serde", "rfc3339" | "rfc2822" | "iso8601", ..] => Shape::String,
        ["time", "serde", "timestamp", ..] => Shape::Number,
        ["jiff", "fmt", "serde", "timestamp", ..] => Shape::Number,
        ["jiff", "fmt", "serde", "duration" | "unsigned_duration" | "span", "friendly", ..] => {
            Shape::String
        }
        ["jiff", "fmt", "serde", "tz", ..] => Shape::String,
        ["uuid", "serde", "simple" | "braced" | "urn" | "hyphenated"] => Shape::String,
        ["uuid", "serde", "compact"] => Shape::tuple(vec![Shape::Number; 16]),
        ["rust_decimal", "serde", "str" | "str_option"] => Shape::String,
        [
            "rust_decimal",
            "serde",
            "float" | "float_option" | "arbitrary_precision" | "arbitrary_precision_option",
        ] => Shape::Number,
        _ => return None,
    };
    let last = segments.last()?;
    Some(if last.ends_with("option") || *last == "optional" { shape.or_null() } else { shape })
}
