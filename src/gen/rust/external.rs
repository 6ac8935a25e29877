//! The names that glob imports and the prelude provide from crates whose source is not parsed.

use std::collections::HashSet;
use std::sync::LazyLock;

const PRIMITIVES: &str =
    "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

const RUNTIME: &str = "App Contents Ctx Deserialize Error JsonSchema Prompt PromptMessage Reply Resource \
    Result Serialize Tool Value define_app define_prompt define_resource define_tool";
const CHRONO: &str =
    "DateTime FixedOffset Local Month NaiveDate NaiveDateTime NaiveTime Utc Weekday";

/// Modules, each with those of its names that matter to the scan.
const MODULES: &[(&str, &str)] = &[
    ("chapplin", RUNTIME),
    ("chapplin::prelude", RUNTIME),
    ("anyhow", "Result"),
    ("chrono", CHRONO),
    ("chrono", "Duration TimeDelta"),
    ("chrono::prelude", CHRONO),
    ("indexmap", "IndexMap IndexSet"),
    ("jiff", "SignedDuration Span Timestamp Zoned ZonedDateTime civil"),
    ("jiff::civil", "Date DateTime ISOWeekDate Time"),
    ("rust_decimal", "Decimal"),
    ("rust_decimal::prelude", "Decimal"),
    ("serde", "Deserialize Serialize"),
    ("serde_json", "Map Number Value"),
    ("std", "borrow boxed cell cmp collections marker net num ops path rc sync time"),
    ("std::borrow", "Cow"),
    ("std::cell", "Cell RefCell"),
    ("std::cmp", "Reverse"),
    ("std::collections", "BTreeMap BTreeSet BinaryHeap HashMap HashSet LinkedList VecDeque"),
    ("std::marker", "PhantomData"),
    ("std::net", "IpAddr Ipv4Addr Ipv6Addr SocketAddr SocketAddrV4 SocketAddrV6"),
    ("std::num", "Saturating Wrapping"),
    ("std::ops", "Bound Range RangeFrom RangeInclusive RangeTo"),
    ("std::path", "Path PathBuf"),
    ("std::primitive", PRIMITIVES),
    ("std::rc", "Rc Weak"),
    ("std::sync", "Arc Mutex RwLock Weak"),
    ("std::time", "Duration SystemTime"),
    (
        "time",
        "Date Duration Month OffsetDateTime PrimitiveDateTime Time UtcDateTime UtcOffset Weekday",
    ),
    ("time", "PlainDateTime SignedDuration Timestamp"),
    ("url", "Url"),
    ("uuid", "Uuid"),
];

static NAMES: LazyLock<HashSet<(&str, &str)>> = LazyLock::new(|| {
    let pairs = |&(module, names): &(&'static str, &'static str)| {
        names.split(' ').map(move |name| (module, name))
    };
    MODULES.iter().flat_map(pairs).collect()
});

pub fn exports(module: &str, name: &str) -> bool {
    match module {
        "std::num" if name.starts_with("NonZero") => true,
        "std::sync::atomic" => name.starts_with("Atomic"),
        _ => NAMES.contains(&(module, name)),
    }
}

/// The full path of a type that needs no import.
pub fn prelude(name: &str) -> Option<String> {
    let module = match name {
        "Box" => "boxed",
        "Option" => "option",
        "Result" => "result",
        "String" => "string",
        "Vec" => "vec",
        _ if NAMES.contains(&("std::primitive", name)) => "primitive",
        _ => return None,
    };
    Some(["std", module, name].join("::"))
}
