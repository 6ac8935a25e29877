//! A struct or an enum as serde sees it in one direction, with all its attributes applied.

pub enum Container {
    /// `from`, `try_from` or `into`.
    Converted(Box<syn::Type>),
    Transparent(Box<Field>),
    Struct {
        fields: Fields,
        /// The key and the value that `tag` adds.
        tag: Option<(String, String)>,
    },
    /// Without the variants that are skipped.
    Enum(Vec<Variant>),
}

pub struct Variant {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    pub docs: String,
    pub tagging: Tagging,
    /// Whether it stands for every tag that is not known.
    pub is_other: bool,
    pub custom: Custom,
    pub fields: Fields,
}

pub enum Tagging {
    External,
    Internal { tag: String },
    Adjacent { tag: String, content: String },
    None,
}

/// Without the fields that are skipped.
pub enum Fields {
    Unit,
    Newtype(Box<Field>),
    Tuple(Vec<Field>),
    Named(Vec<Field>),
}

pub struct Field {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    /// Of its name, or of the `rename` that gives it one.
    pub span: proc_macro2::Span,
    pub docs: String,
    pub ty: syn::Type,
    pub custom: Custom,
    pub is_flattened: bool,
    /// Whether it may be missing whatever its type.
    pub is_optional: bool,
    /// Whether `None` is left out rather than written as `null`.
    pub skips_none: bool,
}

pub struct Custom {
    /// The function that takes serde's place.
    pub function: Option<syn::Path>,
    /// The type that `#[schemars(with)]` declares.
    pub declared: Option<syn::Type>,
    /// The function that `#[schemars(schema_with)]` names.
    pub schema_function: Option<syn::Path>,
    /// Whether the schema of the input is that of the Rust type, whatever `function` reads.
    pub publishes_own_type: bool,
}
