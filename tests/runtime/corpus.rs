//! Input types that cover what serde and schemars can express.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::{NonZeroI32, NonZeroU8, NonZeroU64};
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use chapplin::prelude::*;
use chapplin::testing::TestClient;

use crate::support::echo;

macro_rules! types {
    ($($item:item)*) => {$( #[derive(Debug, Deserialize, Serialize, JsonSchema)] $item )*};
}

types! {
    pub struct Window {
        from: u8,
        to: u8,
    }

    /// How fast to go.
    #[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "lowercase")]
    pub enum Pace {
        /// Take
        /// your time.
        #[default]
        Slow,
        Steady,
        /// Hurry.
        Fast,
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub enum Day {
        Mon,
        Tue,
    }

    pub struct Plain {
        window: Window,
        note: String,
        labels: Option<Vec<String>>,
        /// The pace of the trip.
        pace: Option<Pace>,
        #[serde(default)]
        exact: bool,
        #[serde(default)]
        extra: Value,
        format: Option<String>,
    }

    pub struct Numbers {
        small: i8,
        count: u32,
        offset: i32,
        size: usize,
        big: i64,
        ratio: f32,
        positive: std::num::NonZeroU16,
        id: u64,
        serial: NonZeroU64,
        step: NonZeroI32,
        vast: i128,
        total: u128,
        #[schemars(range(min = -5, max = 1000))]
        overstated: u8,
    }

    #[serde(deny_unknown_fields)]
    pub struct Bounded {
        #[schemars(range(min = 1, max = 10))]
        stars: Option<u8>,
        #[schemars(length(min = 2, max = 4))]
        code: Option<String>,
        #[schemars(length(max = 2), inner(range(min = 0.5)))]
        weights: Option<Vec<f64>>,
        windows: Option<Vec<Window>>,
    }

    pub struct Collections {
        pair: (u8, String),
        triple: [bool; 3],
        holes: Vec<Option<u8>>,
        set: BTreeSet<u8>,
        by_name: BTreeMap<String, Window>,
        by_day: BTreeMap<Day, u8>,
        initial: char,
    }

    #[serde(tag = "op", rename_all = "lowercase")]
    pub enum Operation {
        /// Adds a number.
        Add { n: u8, note: Option<String> },
        Rename { n: String },
        Clear,
    }

    pub enum External {
        Nothing,
        One(u8),
        Two(u8, u8),
        Named { pace: Pace },
    }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent {
        Stop,
        Look(Window),
    }

    #[serde(untagged)]
    pub enum Untagged {
        Number(u16),
        Text(String),
        Window(Window),
        Many(Vec<Untagged>),
    }

    pub struct Unions {
        operation: Option<Operation>,
        external: Option<External>,
        adjacent: Option<Adjacent>,
        untagged: Option<Untagged>,
    }

    pub struct Flattened {
        id: u8,
        #[serde(flatten)]
        window: Window,
        #[serde(flatten)]
        operation: Operation,
    }

    pub struct Keys {
        by_pace: BTreeMap<Pace, u8>,
        by_byte: BTreeMap<u8, bool>,
        by_offset: Option<HashMap<i16, BTreeMap<Pace, bool>>>,
        by_id: Vec<(bool, BTreeMap<u64, bool>)>,
        by_rank: BTreeMap<NonZeroU8, bool>,
        by_flag: BTreeMap<bool, u8>,
        by_letter: BTreeMap<char, u8>,
        by_wrapper: BTreeMap<Id, u8>,
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Id(i64);

    pub struct Standard {
        wait: Duration,
        since: SystemTime,
        v4: Ipv4Addr,
        v6: Ipv6Addr,
        path: PathBuf,
        span: Range<u8>,
        outcome: std::result::Result<u8, String>,
        twice: Option<Option<u8>>,
        nothing: (),
        empty: [u8; 0],
        #[schemars(regex(pattern = r"^[A-ZÉ][a-zé]{1,3}$"))]
        name: String,
        #[schemars(contains(pattern = "a.b+c"))]
        text: String,
    }

    /// Two variants that only the type of a field tells apart.
    #[serde(untagged)]
    pub enum Alike {
        Flag { n: u8, more: bool },
        Count { n: u8, more: u8 },
    }

    #[serde(tag = "kind")]
    pub enum Plan {
        Timed { host: Ipv4Addr, paces: BTreeMap<Pace, u8> },
        Framed(Window),
    }

    pub struct Page {
        limit: Option<u8>,
        #[serde(flatten)]
        window: Option<Window>,
    }

    pub struct Layers {
        id: u8,
        #[serde(flatten)]
        page: Page,
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }

    pub struct Open {
        #[serde(flatten)]
        external: External,
        #[serde(flatten)]
        adjacent: Option<Adjacent>,
    }

    pub struct Nested {
        alike: Vec<Alike>,
        plan: Plan,
        layers: Layers,
        flattened: Flattened,
        open: Option<Open>,
        more: Vec<Branch>,
    }

    pub struct Branch {
        paces: BTreeMap<Pace, u8>,
        more: Option<Box<Branch>>,
    }

    pub struct Renamed {
        #[serde(alias = "address", alias = "server")]
        host: IpAddr,
        #[serde(alias = "max")]
        #[schemars(range(max = 10))]
        limit: Option<u8>,
        #[serde(default)]
        fallbacks: Vec<Renamed>,
    }

    pub struct Tree {
        name: String,
        #[serde(default)]
        children: Vec<Tree>,
        next: Option<Box<Tree>>,
    }
}

/// A tool for each type, and whether its published schema says all that the type demands. A merged
/// root union cannot.
pub fn all() -> Vec<(&'static str, TestClient, bool)> {
    vec![
        ("Plain", echo::<Plain>(), true),
        ("Numbers", echo::<Numbers>(), true),
        ("Bounded", echo::<Bounded>(), true),
        ("Collections", echo::<Collections>(), true),
        ("Unions", echo::<Unions>(), true),
        ("Tree", echo::<Tree>(), true),
        ("Keys", echo::<Keys>(), true),
        ("Standard", echo::<Standard>(), true),
        ("Nested", echo::<Nested>(), true),
        ("Layers", echo::<Layers>(), true),
        ("Value", echo::<Value>(), true),
        ("Map", echo::<BTreeMap<String, u8>>(), true),
        ("Operation", echo::<Operation>(), false),
        ("External", echo::<External>(), false),
        ("Adjacent", echo::<Adjacent>(), false),
        ("Flattened", echo::<Flattened>(), false),
    ]
}
