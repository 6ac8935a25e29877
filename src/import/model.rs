//! What is to be written: tools, and the Rust types of their arguments.

use serde_json::Value;

pub struct Tool {
    /// The file's stem.
    pub module: String,
    pub name: String,
    pub title: String,
    pub description: String,
    /// In upper case.
    pub method: String,
    pub path: String,
    pub effect: Effect,
    pub input: Struct,
    /// How the request is put together, in order.
    pub steps: Vec<Step>,
    pub expects_json: bool,
}

/// A guess at the annotations.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Adds,
    Changes,
    /// Changes, and a repeat changes nothing more.
    Replaces,
}

/// A call of a method of `chapplin::api::Request`.
pub struct Step {
    pub method: String,
    pub arguments: Vec<Operand>,
}

pub enum Operand {
    Text(String),
    OptionalText(Option<String>),
    /// A field of the input.
    Input(String),
    /// A variant of `chapplin::api::Style`.
    Style(&'static str),
    /// Constants of `client.rs`.
    Credentials(Vec<String>),
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Any,
    Boolean,
    Integer,
    Number,
    String,
    /// Any object.
    Object,
    List(Box<Type>),
    Map(Box<Type>),
    Optional(Box<Type>),
    /// An index into the items.
    Named(usize),
}

/// A struct or an enum.
pub struct Item {
    /// The name of a shared item. That of any other is a wish, settled in each file that has it.
    pub name: String,
    /// The file in `types/` of an item that the document names.
    pub module: Option<String>,
    pub description: String,
    pub kind: ItemKind,
    pub weight: Weight,
}

pub enum ItemKind {
    Struct(Struct),
    Strings(Vec<Constant>),
    Union(Vec<Type>),
}

#[derive(Default)]
pub struct Struct {
    pub fields: Vec<Field>,
    pub other_keys: OtherKeys,
}

#[derive(Clone, Default, PartialEq)]
pub enum OtherKeys {
    #[default]
    Ignored,
    Refused,
    Kept(Type),
}

pub struct Field {
    pub identifier: String,
    /// Its key in the arguments.
    pub key: String,
    pub description: String,
    pub ty: Type,
    pub is_required: bool,
    /// Whether null is sent on, apart from absence.
    pub is_nullable: bool,
    pub publishes_null: bool,
    pub rules: Rules,
    pub item_rules: Rules,
}

/// What a schema asks beyond the type.
#[derive(Clone, Default)]
pub struct Rules {
    pub range: [Option<serde_json::Number>; 2],
    pub length: [Option<u64>; 2],
    pub pattern: Option<String>,
    /// Keywords that schemars has no attribute for.
    pub keywords: Vec<(&'static str, Value)>,
}

#[derive(Clone)]
pub struct Constant {
    pub value: Value,
    pub description: Option<String>,
}

/// How large a type is once all that it names is written inline, as in a published schema.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub size: usize,
    pub depth: usize,
}

impl Type {
    /// The item at the bottom of any lists, maps and options.
    pub fn item(&self) -> Option<usize> {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Optional(inner) => inner.item(),
            Self::Named(index) => Some(*index),
            _ => None,
        }
    }
}

impl Struct {
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        let others = match &self.other_keys {
            OtherKeys::Kept(ty) => Some(ty),
            _ => None,
        };
        self.fields.iter().map(|field| &field.ty).chain(others)
    }
}

impl Item {
    /// The items that it names itself.
    pub fn children(&self) -> Vec<usize> {
        match &self.kind {
            ItemKind::Struct(it) => it.types().filter_map(Type::item).collect(),
            ItemKind::Strings(_) => Vec::new(),
            ItemKind::Union(variants) => variants.iter().filter_map(Type::item).collect(),
        }
    }
}
