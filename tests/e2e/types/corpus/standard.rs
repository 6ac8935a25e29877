//! The standard library's types, and serde_json's. `claims.mjs` explains the comments.

use std::borrow::Cow;
use std::collections::*;
use std::{cell, cmp, ffi, marker, net, num, ops, path, sync, time};

use chapplin::prelude::*;

pub type Scalars = (
    char,
    i128,
    f32,
    num::NonZeroU8,
    num::NonZero<i8>,
    sync::atomic::AtomicBool,
    marker::PhantomData<u8>,
);
// Scalars in+ ["a",1,1.5,1,-1,true,null]
// Scalars in- ["a","1",1.5,1,-1,true,null]

pub type Texts = (
    Cow<'static, str>,
    Box<str>,
    path::PathBuf,
    net::IpAddr,
    net::SocketAddrV4,
    ffi::CString,
);
// Texts in+ ["a","b","c/d","::1","127.0.0.1:80",[97]]
// Texts in- ["a","b","c/d",[127,0,0,1],"127.0.0.1:80",[97]]

pub type Wrappers = (
    cell::RefCell<u8>,
    sync::Mutex<bool>,
    cmp::Reverse<String>,
    num::Wrapping<u8>,
    Box<[u8]>,
);
// Wrappers in+ [1,true,"a",2,[3]]
// Wrappers in- [1,true,["a"],2,[3]]

const LENGTH: usize = 2;
pub type Lists = (
    HashSet<u8>,
    BTreeSet<u8>,
    LinkedList<u8>,
    BinaryHeap<u8>,
    [bool; LENGTH],
    [u8; 0],
);
// Lists in+ [[1],[2],[3],[4],[true,false],[]]
// Lists in- [[1],[2],[3],[4],[true],[]]

pub type Times = (time::Duration, time::SystemTime);
// Times in+ [{"secs":1,"nanos":2},{"secs_since_epoch":1,"nanos_since_epoch":2}]
// Times in- [1,{"secs_since_epoch":1,"nanos_since_epoch":2}]
pub type Span = time::Duration;
// Span in+ {"secs":1,"nanos":2}

pub type Ranges = (
    ops::Range<u8>,
    ops::RangeInclusive<char>,
    ops::Bound<u8>,
    ops::Bound<u8>,
);
// Ranges in+ [{"start":1,"end":2},{"start":"a","end":"z"},"Unbounded",{"Excluded":1}]
// Ranges in- [{"start":1},{"start":"a","end":"z"},"Unbounded",{"Excluded":1}]

pub type Outcome = std::result::Result<u8, String>;
// Outcome in+ {"Ok":1}
// Outcome in+ {"Err":"a"}
// Outcome in- {"Ok":"a"}

#[derive(Serialize, Deserialize, JsonSchema, PartialEq, Eq, Hash)]
pub struct Id(u8);
#[derive(Serialize, Deserialize, JsonSchema, PartialEq, Eq, Hash)]
pub enum Side {
    Left,
    Right,
}
pub type Keys = (
    HashMap<Id, u8>,
    HashMap<Side, u8>,
    BTreeMap<bool, u8>,
    BTreeMap<i8, u8>,
);
// Keys in+ [{"1":1},{"Left":1},{"true":1},{"-1":1}]
// Keys in- [{"a":1},{},{},{}]
// Keys in- [{},{"Up":1},{},{}]
// Keys in- [{},{},{"yes":1},{}]

pub type Object = serde_json::Map<String, Value>;
// Object in+ {"a":[1]}
// Object in- 1
pub type Any = Value;
// Any in+ {"a":1}
pub type Number = serde_json::Number;
// Number in+ 1.5
// Number in- "1"
