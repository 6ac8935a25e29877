//! From schemas to Rust types. Only requests have types: replies are passed through.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::document::{Document, Problem, entries, scalar_text, text};
use super::model::{Constant, Field, Item, ItemKind, OtherKeys, Rules, Struct, Type, Weight};
use super::names::{self, Scope};
use super::rules;
use super::schema::{Identity, Property, Schema};

/// Published schemas are inline, so shared types multiply. Past these, the largest parts of a type
/// become plain JSON, which the API still checks.
const MAX_SIZE: usize = 600;
const MAX_DEPTH: usize = 8;
/// Schemas within schemas that are read at all.
const MAX_NESTING: usize = 48;
const MAX_VARIANTS: usize = 300;
const MAX_NAME: usize = 80;

pub struct Types<'a> {
    document: &'a Document,
    pub items: Vec<Item>,
    components: HashMap<Identity, Component<'a>>,
    known: HashMap<Identity, Type>,
    in_progress: HashSet<Identity>,
}

struct Component<'a> {
    name: String,
    module: String,
    description: Option<&'a str>,
}

type Lowered<'a, T> = Result<T, Problem<'a>>;

impl<'a> Types<'a> {
    pub fn new(document: &'a Document) -> Self {
        let root = &document.root;
        let (mut types, mut modules) = (Scope::of_types(), Scope::of_modules());
        let mut components = HashMap::new();
        let mut named: Vec<_> =
            entries(&root["components"]["schemas"]).chain(entries(&root["definitions"])).collect();
        // A type is named for the schema that defines it, and not for an alias.
        named.sort_by_key(|(_, value)| value.get("$ref").is_some());
        for (key, value) in named {
            let Ok(schema) = Schema::of(document, &[value]) else { continue };
            components.entry(schema.identity()).or_insert_with(|| {
                let name = names::camel(key, "Schema");
                let name = types.claim(&[&name, &format!("Api{name}")], "", MAX_NAME);
                let module = modules.claim(&[&names::snake(&name, "schema")], "_", MAX_NAME);
                Component { name, module, description: schema.description() }
            });
        }
        components.remove(&Identity::new());
        let (known, in_progress) = Default::default();
        Self { document, items: Vec::new(), components, known, in_progress }
    }

    /// A field that is still to be named. `None` if only replies have the property.
    pub fn field(&mut self, property: &Property<'a>) -> Lowered<'a, Option<Field>> {
        let mut schema = Schema::default();
        match property.schemas[..] {
            [_, _, ..] if property.is_choice => schema.branches.clone_from(&property.schemas),
            _ => schema = Schema::of(self.document, &property.schemas)?,
        }
        if schema.get("readOnly") == true {
            return Ok(None);
        }
        let ty = self.lower(&schema, property.name)?;
        let is_nullable = schema.is_nullable();
        let mut notes = Vec::new();
        let mut rules = rules::of(&schema, &ty, &mut notes);
        let constants = self.constants(&schema)?;
        if ty.item().is_none() && !constants.is_empty() && constants.len() <= MAX_VARIANTS {
            let values = constants.iter().map(|it| it.value.clone());
            rules
                .keywords
                .push(("enum", values.chain(is_nullable.then_some(Value::Null)).collect()));
            if constants.iter().any(|it| it.description.is_some()) {
                notes.push(rules::list("One of", &constants));
            }
        }
        let mut item_rules = Rules::default();
        if let Type::List(item) = &ty {
            let schema = Schema::of(self.document, &schema.all("items"))?;
            item_rules = rules::of(&schema, item, &mut Vec::new());
            let constants = self.constants(&schema)?;
            if item.item().is_none() && (1..=MAX_VARIANTS).contains(&constants.len()) {
                notes.push(rules::list("Each is one of", &constants));
            }
        }
        if schema.get("deprecated") == true {
            notes.push("Deprecated.".into());
        }
        if matches!(schema.get("default"), Value::Bool(_) | Value::Number(_))
            || text(schema.get("default")).is_some()
        {
            notes.push(format!("The default is `{}`.", scalar_text(schema.get("default"))));
        }
        // A shared type's own description is published with it.
        let of_type = ty.item().map(|index| self.items[index].description.as_str());
        let own = schema.description().filter(|it| Some(*it) != of_type);
        Ok(Some(Field {
            identifier: String::new(),
            key: property.name.to_owned(),
            description: super::tool::sentences(
                own.into_iter().chain(notes.iter().map(|it| &**it)),
            ),
            ty,
            is_required: property.is_required,
            is_nullable,
            publishes_null: is_nullable && property.is_required,
            rules,
            item_rules,
        }))
    }

    pub fn other_keys(&mut self, schema: &Schema<'a>, name: &str) -> Lowered<'a, OtherKeys> {
        let values = schema.get("additionalProperties");
        Ok(match values {
            _ if schema.is_open() => OtherKeys::Kept(self.element(&[values], name)?),
            Value::Bool(false) => OtherKeys::Refused,
            _ => OtherKeys::Ignored,
        })
    }

    /// Makes plain JSON of the heaviest of these types, until they are light enough together.
    pub fn lighten(&self, mut types: Vec<&mut Type>) -> Weight {
        let weigh = |ty: &Type| ty.item().map_or(Weight::default(), |it| self.items[it].weight);
        types.sort_by_key(|ty| std::cmp::Reverse(weigh(ty).size));
        let mut size = types.iter().map(|ty| 1 + weigh(ty).size).sum::<usize>();
        let mut depth = 0;
        for ty in types {
            let weight = weigh(ty);
            if weight.depth >= MAX_DEPTH || size > MAX_SIZE && weight.depth > 0 {
                size -= weight.size;
                *ty = self.loosened(ty);
            } else {
                depth = depth.max(weight.depth);
            }
        }
        Weight { size, depth: depth + 1 }
    }

    /// serde takes the first variant of a union that fits, so no struct within one may drop a key.
    pub fn keep_keys_within_unions(&mut self) {
        let unions = self.items.iter().filter(|it| matches!(it.kind, ItemKind::Union(_)));
        let mut queue: Vec<_> = unions.flat_map(Item::children).collect();
        let mut seen = HashSet::new();
        while let Some(index) = queue.pop() {
            if seen.insert(index) {
                queue.extend(self.items[index].children());
                if let ItemKind::Struct(it) = &mut self.items[index].kind
                    && it.other_keys == OtherKeys::Ignored
                {
                    it.other_keys = OtherKeys::Kept(Type::Any);
                }
            }
        }
    }

    fn lower(&mut self, schema: &Schema<'a>, name: &str) -> Lowered<'a, Type> {
        let identity = schema.identity();
        if identity.is_empty() {
            return self.lower_anew(schema, name);
        }
        if let Some(ty) = self.known.get(&identity) {
            return Ok(ty.clone());
        }
        // A type that contains itself would need `$ref`, which several hosts cannot follow.
        if self.in_progress.len() == MAX_NESTING || !self.in_progress.insert(identity.clone()) {
            return Ok(if schema.types() == ["object"] { Type::Object } else { Type::Any });
        }
        let ty = self.lower_anew(schema, name);
        self.in_progress.remove(&identity);
        self.known.insert(identity, ty.clone()?);
        ty
    }

    fn lower_anew(&mut self, schema: &Schema<'a>, name: &str) -> Lowered<'a, Type> {
        let types = schema.types();
        let constants = self.constants(schema)?;
        let all = |test: fn(&Value) -> bool| constants.iter().all(|it| test(&it.value));
        if !constants.is_empty() {
            return Ok(if types == ["string"] || types.is_empty() && all(Value::is_string) {
                match constants.len() <= MAX_VARIANTS {
                    true => self.add(schema, name, ItemKind::Strings(constants), Weight::default()),
                    false => Type::String,
                }
            } else {
                let tests = [
                    (Value::is_i64 as fn(&Value) -> bool, Type::Integer),
                    (Value::is_number, Type::Number),
                    (Value::is_boolean, Type::Boolean),
                    (Value::is_string, Type::String),
                ];
                tests.into_iter().find(|(test, _)| all(*test)).map_or(Type::Any, |(_, ty)| ty)
            });
        }
        let mut variants = Vec::new();
        if !schema.has_properties() {
            for branch in &schema.branches {
                let title = text(&branch["title"]).unwrap_or(name);
                variants.push(self.lower(&Schema::of(self.document, &[branch])?, title)?);
            }
        }
        if variants.is_empty() || variants.contains(&Type::Any) {
            variants.clear();
            for kind in types {
                variants.push(self.of_kind(kind, schema, name)?);
            }
        }
        Ok(self.union(variants, schema, name))
    }

    fn of_kind(&mut self, kind: &str, schema: &Schema<'a>, name: &str) -> Lowered<'a, Type> {
        Ok(match kind {
            "boolean" => Type::Boolean,
            "integer" => Type::Integer,
            "number" => Type::Number,
            "string" | "file" => Type::String,
            "array" if schema.get("prefixItems").is_array() => Type::List(Type::Any.into()),
            "array" => {
                Type::List(self.element(&schema.all("items"), &format!("{name} item"))?.into())
            }
            "object" if schema.has_properties() => {
                let mut fields = Vec::new();
                let mut scope = Scope::default();
                for property in schema.properties(self.document)? {
                    let Some(field) = self.field(&property)? else { continue };
                    let identifier = names::snake(property.name, "field");
                    let identifier = scope.claim(&[&identifier], "_", MAX_NAME);
                    fields.push(Field { identifier, ..field });
                }
                let mut other_keys = self.other_keys(schema, &format!("{name} value"))?;
                let mut types: Vec<_> = fields.iter_mut().map(|it| &mut it.ty).collect();
                if let OtherKeys::Kept(ty) = &mut other_keys {
                    types.push(ty);
                }
                let weight = self.lighten(types);
                self.add(schema, name, ItemKind::Struct(Struct { fields, other_keys }), weight)
            }
            "object" => match self.other_keys(schema, &format!("{name} value"))? {
                OtherKeys::Kept(values) if values != Type::Any => Type::Map(values.into()),
                _ => Type::Object,
            },
            _ => Type::Any,
        })
    }

    /// The type of a list's items or a map's values.
    fn element(&mut self, schemas: &[&'a Value], name: &str) -> Lowered<'a, Type> {
        let schema = Schema::of(self.document, schemas)?;
        Ok(match self.lower(&schema, name)? {
            ty if schema.is_nullable() && ty != Type::Any => Type::Optional(ty.into()),
            ty => ty,
        })
    }

    fn union(&mut self, mut all: Vec<Type>, schema: &Schema<'a>, name: &str) -> Type {
        let weight = self.lighten(all.iter_mut().collect());
        // An integer must be tried first, or it would be read as a float and lose digits.
        all.sort_by_key(|ty| *ty == Type::Number);
        let mut variants = Vec::new();
        for ty in all {
            if !variants.contains(&ty) {
                variants.push(ty);
            }
        }
        match variants.len() {
            _ if variants.contains(&Type::Any) => Type::Any,
            0 => Type::Any,
            1 => variants.remove(0),
            _ => self.add(schema, name, ItemKind::Union(variants), weight),
        }
    }

    /// The values of its `enum`, or of a union of nothing but constants.
    fn constants(&self, schema: &Schema<'a>) -> Lowered<'a, Vec<Constant>> {
        let mut described = Vec::new();
        for branch in &schema.branches {
            let branch = Schema::of(self.document, &[branch])?;
            let values = branch.constants();
            if values.is_empty() {
                described.clear();
                break;
            }
            let words = branch.description().or(text(branch.get("title")));
            described.extend(values.iter().map(|it| (*it, words.filter(|_| values.len() == 1))));
        }
        let mut values = schema.constants();
        if values.is_empty() {
            values.extend(described.iter().map(|(value, _)| *value));
        }
        let is_text = schema.types() == ["string"];
        let mut seen = HashSet::new();
        let constants = values.into_iter().map(|value| {
            let words = described.iter().find(|(it, _)| *it == value).and_then(|(_, words)| *words);
            let value = if is_text { scalar_text(value).into() } else { value.clone() };
            Constant { value, description: words.map(str::to_owned) }
        });
        Ok(constants.filter(|it| seen.insert(it.value.to_string())).collect())
    }

    fn loosened(&self, ty: &Type) -> Type {
        match ty {
            Type::List(inner) => Type::List(self.loosened(inner).into()),
            Type::Map(_) | Type::Object => Type::Object,
            Type::Named(index) => match &self.items[*index].kind {
                ItemKind::Struct(_) => Type::Object,
                ItemKind::Union(all) if all.iter().all(|it| self.loosened(it) == Type::Object) => {
                    Type::Object
                }
                _ => Type::Any,
            },
            _ => Type::Any,
        }
    }

    fn add(&mut self, schema: &Schema<'a>, name: &str, kind: ItemKind, weight: Weight) -> Type {
        // With several types, one schema gives an item for each, and one more for their union.
        let is_whole = schema.types().len() <= 1 || matches!(kind, ItemKind::Union(_));
        let component = is_whole.then(|| self.components.remove(&schema.identity())).flatten();
        self.items.push(match component {
            Some(Component { name, module, description }) => {
                let description = description.unwrap_or_default().to_owned();
                Item { name, module: Some(module), description, kind, weight }
            }
            None => {
                let name = names::camel(name, "Field");
                Item { name, module: None, description: String::new(), kind, weight }
            }
        });
        Type::Named(self.items.len() - 1)
    }
}
