//! The shapes of JSON values: what Rust types are lowered to, and what TypeScript is printed from.

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Shape {
    #[default]
    Unknown,
    Null,
    Boolean,
    Number,
    String,
    /// A string that holds a number.
    Numeral,
    Literal(String),
    /// TypeScript from the `[types]` table.
    Custom(String),
    Array(Box<Shape>),
    /// The elements, and how many of them must be there.
    Tuple(Vec<Shape>, usize),
    Object(Vec<Property>),
    /// Key and value.
    Map(Box<Shape>, Box<Shape>),
    /// Without alternatives, no value has this shape.
    Union(Vec<Alternative>),
    /// One object that has the members of every part.
    Merged(Vec<Shape>),
    /// An index into the model's named types.
    Named(usize),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Property {
    pub name: String,
    pub docs: String,
    pub optional: bool,
    pub shape: Shape,
    pub origin: Origin,
}

/// Where a key comes from, for warnings. It is no part of the shape, so all origins are equal.
#[derive(Debug, Clone, Copy, Eq)]
pub enum Origin {
    /// An index into the field names that were read.
    Field(usize),
    Alias,
    Other,
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::hash::Hash for Origin {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Alternative {
    pub docs: String,
    pub shape: Shape,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    /// What serde reads.
    Input,
    /// What serde writes.
    Output,
}

/// A struct, an enum or an alias, with its type arguments filled in, in one direction.
#[derive(Debug, Clone)]
pub struct NamedType {
    pub name: String,
    /// Whether the name is made up of a generic type's and those of its arguments.
    pub is_generic: bool,
    /// Its ancestor modules, the innermost first, which distinguish it from another type of its name.
    pub modules: Vec<String>,
    /// The file that defines it, if that is not left to a module inside the file.
    pub file: Option<String>,
    /// The same for both directions of one Rust type.
    pub identity: usize,
    pub direction: Direction,
    pub docs: String,
    pub shape: Shape,
}

/// What a definition takes and gives.
#[derive(Debug, Clone, Default)]
pub struct Signature {
    /// A tool's input, a resource's URI variables or a prompt's arguments.
    pub input: Shape,
    /// A tool's `structuredContent`, if it has any.
    pub output: Option<Shape>,
    pub meta: Option<Shape>,
}

impl Property {
    pub fn required(name: &str, shape: Shape) -> Self {
        let origin = Origin::Other;
        Self { name: name.to_owned(), docs: String::new(), optional: false, shape, origin }
    }

    /// A key that must not be there.
    pub fn absent(name: &str) -> Self {
        Self { optional: true, ..Self::required(name, Shape::NEVER) }
    }
}

impl Shape {
    pub const NEVER: Self = Self::Union(Vec::new());
    pub const EMPTY: Self = Self::Object(Vec::new());

    pub fn object<'a>(properties: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Object(
            properties.into_iter().map(|(name, shape)| Property::required(name, shape)).collect(),
        )
    }

    pub fn tuple(elements: Vec<Self>) -> Self {
        let required = elements.len();
        Self::Tuple(elements, required)
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    pub fn literals<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self::any_of(texts.into_iter().map(|text| Self::Literal(text.to_owned())))
    }

    pub fn or_null(self) -> Self {
        Self::any_of([self, Self::Null])
    }

    pub fn any_of(shapes: impl IntoIterator<Item = Self>) -> Self {
        Self::union(shapes.into_iter().map(|shape| Alternative { docs: String::new(), shape }))
    }

    /// A union with no union inside it and no alternative twice.
    pub fn union(alternatives: impl IntoIterator<Item = Alternative>) -> Self {
        let mut all: Vec<Alternative> = Vec::new();
        for Alternative { docs, shape } in alternatives {
            match shape {
                Self::Unknown => return Self::Unknown,
                Self::Union(mut inner) => {
                    if let Some(first) = inner.first_mut().filter(|_| !docs.is_empty()) {
                        first.docs = docs;
                    }
                    all.extend(inner);
                }
                shape => all.push(Alternative { docs, shape }),
            }
        }
        let mut seen = std::collections::HashSet::new();
        let is_new: Vec<_> = all.iter().map(|it| seen.insert(&it.shape)).collect();
        let mut is_new = is_new.into_iter();
        all.retain(|_| is_new.next() == Some(true));
        match all.len() {
            1 => all.remove(0).shape,
            _ => Self::Union(all),
        }
    }

    /// The shapes directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Array(element) => vec![element],
            Self::Tuple(shapes, _) | Self::Merged(shapes) => shapes.iter().collect(),
            Self::Object(properties) => properties.iter().map(|it| &it.shape).collect(),
            Self::Map(key, value) => vec![key, value],
            Self::Union(alternatives) => alternatives.iter().map(|it| &it.shape).collect(),
            _ => Vec::new(),
        }
    }

    /// This shape with each one directly inside it replaced.
    pub fn with_children(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Array(element) => Self::Array(Box::new(change(element))),
            Self::Tuple(shapes, required) => {
                Self::Tuple(shapes.iter().map(change).collect(), *required)
            }
            Self::Merged(shapes) => Self::Merged(shapes.iter().map(change).collect()),
            Self::Object(properties) => Self::Object(
                (properties.iter())
                    .map(|it| Property {
                        name: it.name.clone(),
                        docs: it.docs.clone(),
                        optional: it.optional,
                        shape: change(&it.shape),
                        origin: it.origin,
                    })
                    .collect(),
            ),
            Self::Map(key, value) => Self::map(change(key), change(value)),
            Self::Union(alternatives) => Self::union(
                alternatives
                    .iter()
                    .map(|it| Alternative { docs: it.docs.clone(), shape: change(&it.shape) }),
            ),
            other => other.clone(),
        }
    }

    /// The shapes that a value may have, through unions and names.
    pub fn leaves<'a>(&'a self, types: &'a [NamedType]) -> Vec<&'a Self> {
        let (mut leaves, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let mut stack = vec![self];
        while let Some(shape) = stack.pop() {
            match shape {
                Self::Named(id) => stack.extend(seen.insert(*id).then(|| &types[*id].shape)),
                Self::Union(_) => stack.extend(shape.children().into_iter().rev()),
                leaf => leaves.push(leaf),
            }
        }
        leaves
    }
}

/// `word` with its first letter in upper case.
pub fn capitalized(word: &str) -> String {
    let mut characters = word.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).collect()
}
