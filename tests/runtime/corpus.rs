//! Input types that cover what serde and schemars can express.

use std::collections::{BTreeMap, BTreeSet};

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
    #[derive(Default)]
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
        ("Value", echo::<Value>(), true),
        ("Map", echo::<BTreeMap<String, u8>>(), true),
        ("Operation", echo::<Operation>(), false),
        ("External", echo::<External>(), false),
        ("Adjacent", echo::<Adjacent>(), false),
        ("Flattened", echo::<Flattened>(), false),
    ]
}
