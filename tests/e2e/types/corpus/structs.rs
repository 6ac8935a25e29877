//! Attributes of structs and their fields. `claims.mjs` explains the comments.

use std::collections::BTreeMap;

use chapplin::prelude::*;

#[derive(Serialize, Deserialize, JsonSchema, Default)]
#[serde(
    default,
    rename_all(serialize = "SCREAMING-KEBAB-CASE", deserialize = "camelCase")
)]
pub struct Defaults {
    page_size: u8,
    r#type: String,
    #[serde(rename = "say \"*/\" \\ ${x}\n")]
    /// A comment that tries to end early: */ export {
    /// @ts-expect-error
    odd: bool,
}
// Defaults in+ {}
// Defaults in+ {"pageSize":1,"type":"a","say \"*/\" \\ ${x}\n":true}
// Defaults in- {"pageSize":null}
// Defaults out- {"PAGE-SIZE":1,"TYPE":"a"}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Aliases {
    #[serde(alias = "colour")]
    color: String,
    #[serde(alias = "sz")]
    size: Option<u8>,
}
// Aliases in+ {"color":"red","size":1}
// Aliases in+ {"colour":"red","sz":1}
// Aliases in- {"size":1}
// Aliases in- {"color":"red","colour":"red"}
// Aliases out- {"colour":"red","size":1}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename = "user")]
pub struct Tagged {
    id: u8,
}
// Tagged in+ {"id":1}
// Tagged in+ {"type":"user","id":1}
// Tagged out- {"id":1}
// Tagged out- {"type":"Tagged","id":1}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", deny_unknown_fields)]
pub struct Strict {
    id: u8,
}
// Strict in+ {"id":1}
// Strict in- {"type":"Strict","id":1}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tuple(
    u8,
    #[serde(skip)] bool,
    #[serde(skip_serializing_if = "Option::is_none")] Option<String>,
    #[serde(default)] bool,
);
// Tuple in+ [1,"a",true]
// Tuple in+ [1,null]
// Tuple in- [1]
// Tuple out- [1,null,true]

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Clear<T> {
    inner: T,
    #[serde(skip)]
    seen: bool,
}
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Newtype<T>(T);
type Maybe = Option<u8>;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Missing {
    boxed: Box<Option<u8>>,
    clear: Clear<Option<u8>>,
    alias: Maybe,
    newtype: Newtype<Option<u8>>,
    #[serde(deserialize_with = "Option::deserialize")]
    needed: Option<u8>,
    any: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    twice: Option<Option<u8>>,
}
// Missing in+ {"newtype":null,"needed":null,"any":[]}
// Missing in+ {"boxed":1,"clear":1,"alias":1,"newtype":1,"needed":1,"any":1,"twice":1}
// Missing in- {"needed":null,"any":1}
// Missing in- {"newtype":null,"any":1}
// Missing in- {"newtype":null,"needed":null}
// Missing out- {"newtype":null,"needed":null,"any":[]}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "Vec<u8>")]
pub struct Bytes(String);
impl TryFrom<String> for Bytes {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self(text))
    }
}
impl From<Bytes> for Vec<u8> {
    fn from(bytes: Bytes) -> Self {
        bytes.0.into_bytes()
    }
}
// Bytes in+ "ab"
// Bytes in- [1]
// Bytes out- "ab"

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(from = "Option<u8>")]
pub struct Level(u8);
impl From<Option<u8>> for Level {
    fn from(level: Option<u8>) -> Self {
        Self(level.unwrap_or(3))
    }
}
// Level in+ null
// Level out- null

mod as_text {
    pub fn serialize<S: serde::Serializer>(number: &u8, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(number)
    }
    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
        let text: String = serde::Deserialize::deserialize(from)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}
pub struct Foreign {
    width: u8,
}
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Foreign")]
struct ForeignDef {
    #[serde(rename = "w")]
    width: u8,
}
macro_rules! id {
    ($name:ident) => {
        #[derive(Serialize, Deserialize)]
        struct $name(String);
    };
}
id!(UserId);

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct With {
    #[serde(with = "as_text")]
    #[schemars(with = "String")]
    both: u8,
    #[serde(serialize_with = "as_text::serialize")]
    #[schemars(with = "String")]
    written: u8,
    #[serde(with = "ForeignDef")]
    remote: Foreign,
    #[schemars(with = "String")]
    user: Option<UserId>,
}
// With in+ {"both":"1","written":2,"remote":{"w":3}}
// With in+ {"both":"1","written":2,"remote":{"w":3},"user":"u"}
// With in- {"both":1,"written":2,"remote":{"w":3}}
// With in- {"both":"1","written":"2","remote":{"w":3}}
// With in- {"both":"1","written":2,"remote":{"width":3}}
// With in- {"both":"1","written":2,"remote":{"w":3},"user":1}
// With out- {"both":"1","written":2,"remote":{"w":3},"user":null}

#[cfg_attr(
    all(),
    derive(Serialize, Deserialize),
    cfg_attr(not(test), derive(JsonSchema))
)]
#[cfg_attr(any(), serde(rename_all = "UPPERCASE"))]
pub struct Conditional {
    #[cfg_attr(any(unix, windows), serde(rename = "n"))]
    name: u8,
    #[cfg(test)]
    fixture: u8,
    #[cfg(not(target_os = "none"))]
    hosted: bool,
}
// Conditional in+ {"n":1,"hosted":true}
// Conditional in- {"name":1,"hosted":true}
// Conditional in- {"n":1}
// Conditional out- {"n":1,"hosted":true,"fixture":1}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Range {
    from: u8,
    to: u8,
}
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Flat<T> {
    id: u8,
    #[serde(flatten)]
    rest: T,
}
pub type FlatOption = Flat<Option<Range>>;
// FlatOption in+ {"id":1}
// FlatOption in+ {"id":1,"from":1}
// FlatOption in+ {"id":1,"from":1,"to":2}
// FlatOption out- {"id":1,"from":1}
pub type FlatMap = Flat<BTreeMap<String, String>>;
// FlatMap in+ {"id":1,"a":"x"}
// FlatMap in- {"id":"1"}
// FlatMap in- {"id":1,"a":true}
pub type FlatValue = Flat<Value>;
// FlatValue in+ {"id":1,"a":[null]}
// FlatValue in- {"a":1}
pub type FlatUnit = Flat<()>;
// FlatUnit in+ {"id":1}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tree<T = String> {
    label: T,
    children: Vec<Self>,
    by_name: Option<BTreeMap<String, Tree<T>>>,
}
// Tree in+ {"label":"a","children":[{"label":"b","children":[],"by_name":{"c":{"label":"c","children":[]}}}]}
// Tree in- {"label":"a","children":[{"label":1,"children":[]}]}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Endless(Option<Box<Endless>>);
// Endless in+ null
// Endless out- 1

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Empty {}
// Empty in+ {}
// Empty in- 1
// Empty out- {"a":1}
