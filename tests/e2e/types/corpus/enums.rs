//! Attributes of enums and their variants. `claims.mjs` explains the comments.

use std::collections::BTreeMap;

use chapplin::prelude::*;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum External {
    #[serde(alias = "stop")]
    NotStarted,
    #[serde(alias = "go")]
    Running {
        step_count: u8,
    },
    #[serde(rename_all = "UPPERCASE")]
    Done {
        exit_code: u8,
    },
    NoFields {},
    NoElements(),
    Hidden(#[serde(skip)] u8),
    #[serde(skip_deserializing)]
    Written,
    #[serde(skip_serializing)]
    Read,
    #[cfg(any())]
    Gone,
}
// External in+ "not_started"
// External in+ "stop"
// External in+ {"go":{"stepCount":1}}
// External in+ {"done":{"EXIT_CODE":1}}
// External in+ {"no_fields":{}}
// External out+ {"no_elements":[]}
// External in+ "hidden"
// External in+ "read"
// External in- "written"
// External in- "gone"
// External in- {"done":{"exitCode":1}}
// External out- "read"
// External out- "stop"

#[derive(Serialize, Deserialize, JsonSchema)]
pub enum Light {
    Off,
    Dimmed(u8),
}
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Unit;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
pub enum Internal {
    Nothing(Unit),
    Map(BTreeMap<String, u8>),
    Light(Light),
    Nested { inner: Box<Internal> },
}
// Internal in+ {"kind":"Nothing"}
// Internal in+ {"kind":"Map","a":1}
// Internal in+ {"kind":"Light","Off":null}
// Internal in+ {"kind":"Nested","inner":{"kind":"Light","Dimmed":1}}
// Internal in- {"kind":"Map","a":true}
// Internal in- {"kind":"Light"}
// Internal in- {"kind":"Other"}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "t", content = "c")]
pub enum Adjacent {
    Maybe(Option<u8>),
    Pair(u8, u8),
    #[serde(untagged)]
    Bare(bool),
}
// Adjacent in+ {"t":"Maybe"}
// Adjacent in+ {"t":"Pair","c":[1,2]}
// Adjacent in+ true
// Adjacent in- {"t":"Pair"}
// Adjacent in- {"t":"Bare","c":true}
// Adjacent out- {"t":"Maybe"}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
pub enum Open {
    Known,
    #[serde(other)]
    Other,
}
// Open in+ {"kind":"anything"}
// Open in- {}
// Open out- {"kind":"anything"}

fn as_text<S: serde::Serializer>(a: &u8, b: &u8, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&format_args!("{a}x{b}"))
}
#[derive(Serialize, Deserialize, JsonSchema)]
pub enum With {
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    Size(u8, u8),
}
// With in+ {"Size":[1,2]}
// With out- {"Size":[1,2]}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Json {
    Null,
    Number(f64),
    List(Vec<Json>),
    Object(BTreeMap<String, Json>),
}
// Json in+ {"a":[1,null,{"b":[]}]}
// Json in- {"a":["text"]}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Node {
    id: u8,
    #[serde(flatten)]
    kind: NodeKind,
}
#[derive(Serialize, Deserialize, JsonSchema)]
pub enum NodeKind {
    Leaf,
    Children(Vec<Node>),
}
// Node in+ {"id":1,"Children":[{"id":2,"Leaf":null}]}
// Node in- {"id":1,"Children":[{"id":2}]}

#[derive(Serialize, Deserialize, JsonSchema)]
pub enum Never {}
pub type NoValue = Option<Never>;
// NoValue in+ null
// NoValue in- "a"
