//! What the tracker keeps. Schemas and the views' types both come from here.

use chapplin::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Open,
    Closed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
}

/// As much of an issue as a list shows.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Summary {
    pub number: u32,
    pub title: String,
    pub status: Status,
    pub priority: Priority,
    pub author: String,
    /// A time in UTC, as RFC 3339.
    pub created: String,
    pub comment_count: u32,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Issue {
    #[serde(flatten)]
    pub summary: Summary,
    pub body: String,
    pub comments: Vec<Comment>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Comment {
    pub id: u32,
    pub author: String,
    /// A time in UTC, as RFC 3339.
    pub created: String,
    pub text: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Counts {
    pub open: u32,
    pub closed: u32,
}

/// The arguments, or the URI variables, that name one issue.
#[derive(Deserialize, JsonSchema)]
pub struct Which {
    /// The issue's number.
    #[schemars(example = 1)]
    pub number: u32,
}

/// The address of an issue as a resource.
pub fn uri(number: u32) -> String {
    format!("issue://{number}")
}
