//! The structs and enums of one file, and the imports that they need.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use heck::{ToLowerCamelCase, ToSnakeCase};

use super::text;
use crate::import::document::scalar_text;
use crate::import::model::{Constant, Field, Item, ItemKind, OtherKeys, Rules, Struct, Type};
use crate::import::names::{self, Scope};
use crate::import::tool::other_keys_identifier;

const INDENT: &str = "    ";
const MAX_NAME: usize = 80;
/// About where clippy finds a type too complex.
const MAX_GENERICS: usize = 4;

pub struct Items<'a> {
    all: &'a [Item],
    /// What each item is called in this file.
    names: BTreeMap<usize, String>,
    /// The items that are written in this file, each after the one that first names it.
    local: Vec<usize>,
    /// The items that have files of their own.
    pub shared: Vec<usize>,
    /// Paths of other crates' names.
    pub imports: BTreeSet<&'static str>,
}

impl<'a> Items<'a> {
    /// For a file whose first type is called `owner`, and names the items `children`.
    pub fn new(all: &'a [Item], owner: &str, children: Vec<usize>) -> Self {
        let mut reached: Vec<(usize, &str)> = Vec::new();
        let mut queue: Vec<_> = children.into_iter().rev().map(|it| (it, owner)).collect();
        while let Some((index, parent)) = queue.pop() {
            if reached.iter().all(|(it, _)| *it != index) {
                reached.push((index, parent));
                let item = &all[index];
                if item.module.is_none() {
                    queue.extend(item.children().into_iter().rev().map(|it| (it, &*item.name)));
                }
            }
        }
        let (shared, local): (Vec<_>, Vec<_>) =
            reached.into_iter().partition(|(it, _)| all[*it].module.is_some());
        let mut scope = Scope::of_types();
        scope.insert(owner);
        let mut names = BTreeMap::new();
        for (index, _) in &shared {
            scope.insert(&all[*index].name);
            names.insert(*index, all[*index].name.clone());
        }
        for (index, parent) in &local {
            let name = &all[*index].name;
            let qualified = names::camel(&format!("{parent} {name}"), "Field");
            let wanted = if name == parent { vec![&**name] } else { vec![&**name, &qualified] };
            names.insert(*index, scope.claim(&wanted, "", MAX_NAME));
        }
        let indices = |all: Vec<(usize, &str)>| all.into_iter().map(|(index, _)| index).collect();
        Self {
            all,
            names,
            local: indices(local),
            shared: indices(shared),
            imports: BTreeSet::new(),
        }
    }

    /// Every local item, each after an empty line.
    pub fn locals(&mut self, visibility: &str) -> String {
        let all = self.all;
        let local: Vec<_> =
            self.local.iter().map(|it| (&all[*it], self.names[it].clone())).collect();
        local.iter().fold(String::new(), |text, (item, name)| {
            text + "\n" + &self.item(item, name, visibility)
        })
    }

    pub fn item(&mut self, item: &Item, name: &str, visibility: &str) -> String {
        let description = text::description(&item.description, "");
        let derive = "#[derive(Deserialize, Serialize, JsonSchema)]\n";
        let body = match &item.kind {
            ItemKind::Struct(it) => self.structure(it, name, visibility, true),
            ItemKind::Strings(constants) => strings(constants, name, visibility),
            ItemKind::Union(variants) => self.union(variants, name, visibility),
        };
        // A derive's own attributes come after it.
        match description.starts_with('#') {
            true => format!("{derive}{description}{body}"),
            false => format!("{description}{derive}{body}"),
        }
    }

    /// With `is_sent`, the struct is serialized as it is into a request.
    pub fn structure(
        &mut self,
        it: &Struct,
        name: &str,
        visibility: &str,
        is_sent: bool,
    ) -> String {
        let is_camel = it.fields.iter().any(|field| field.key != field.identifier)
            && it.fields.iter().all(|field| field.key == field.identifier.to_lower_camel_case());
        let mut options = Vec::from_iter(is_camel.then(|| "rename_all = \"camelCase\"".to_owned()));
        options.extend((it.other_keys == OtherKeys::Refused).then(|| "deny_unknown_fields".into()));
        let mut out = attribute("", "serde", &options);
        let _ = writeln!(out, "{visibility}struct {name} {{");
        for field in &it.fields {
            out += &self.field(field, visibility, is_sent, is_camel);
        }
        if let OtherKeys::Kept(values) = &it.other_keys {
            let map =
                if *values == Type::Any { Type::Object } else { Type::Map(values.clone().into()) };
            let (identifier, ty) = (other_keys_identifier(it), self.ty(&map));
            let _ =
                writeln!(out, "{INDENT}#[serde(flatten)]\n{INDENT}{visibility}{identifier}: {ty},");
        }
        out + "}\n"
    }

    fn field(&mut self, field: &Field, visibility: &str, is_sent: bool, is_camel: bool) -> String {
        let mut ty = self.ty(&field.ty);
        let mut serde = Vec::new();
        if field.key != field.identifier && !is_camel {
            serde.push(format!("rename = {}", text::literal(&field.key)));
        }
        let skip = |test: &str| is_sent.then(|| format!("skip_serializing_if = \"{test}\""));
        if field.is_nullable {
            self.imports.insert("chapplin::api::Nullable");
            ty = format!("Nullable<{ty}>");
            if !field.is_required {
                serde.push("default".into());
                serde.extend(skip("Nullable::is_absent"));
            }
        } else if !field.is_required {
            ty = format!("Option<{ty}>");
            serde.extend(skip("Option::is_none"));
        }
        let mut schemars = validators(&field.rules);
        let inner = validators(&field.item_rules);
        if !inner.is_empty() {
            schemars.push(format!("inner({})", inner.join(", ")));
        }
        let keywords = field.rules.keywords.iter();
        let mut keywords: Vec<_> =
            keywords.map(|(key, it)| format!("\"{key}\" = {}", text::json(it))).collect();
        keywords.extend(field.publishes_null.then(|| "\"x-nullable\" = true".into()));
        if !keywords.is_empty() {
            schemars.push(format!("extend({})", keywords.join(", ")));
        }
        let is_complex = ty.matches('<').count() > MAX_GENERICS;
        let allowed = Vec::from_iter(is_complex.then(|| "clippy::type_complexity".to_owned()));
        text::description(&field.description, INDENT)
            + &attribute(INDENT, "serde", &serde)
            + &attribute(INDENT, "schemars", &schemars)
            + &attribute(INDENT, "allow", &allowed)
            + &format!("{INDENT}{visibility}{}: {ty},\n", field.identifier)
    }

    fn union(&mut self, variants: &[Type], name: &str, visibility: &str) -> String {
        let mut scope = Scope::default();
        let (mut labels, mut body) = (Vec::new(), String::new());
        for variant in variants {
            let mut ty = self.ty(variant);
            let label = match variant {
                Type::Named(index) => {
                    let label = ty.clone();
                    // Otherwise every value is as large as the largest struct.
                    if matches!(self.all[*index].kind, ItemKind::Struct(_)) {
                        ty = format!("Box<{ty}>");
                    }
                    label
                }
                Type::Boolean => "Boolean".into(),
                Type::Integer => "Integer".into(),
                Type::Number => "Number".into(),
                Type::String => "Text".into(),
                Type::List(_) => "List".into(),
                _ => "Object".into(),
            };
            let label = scope.claim(&[&label], "", MAX_NAME);
            let _ = writeln!(body, "{INDENT}{label}({ty}),");
            labels.push(label);
        }
        let allow = allow_variant_names(name, &labels);
        format!("#[serde(untagged)]\n{allow}{visibility}enum {name} {{\n{body}}}\n")
    }

    fn ty(&mut self, ty: &Type) -> String {
        match ty {
            Type::Any => "Value".into(),
            Type::Boolean => "bool".into(),
            Type::Integer => "i64".into(),
            Type::Number => "f64".into(),
            Type::String => "String".into(),
            Type::Object => {
                self.imports.insert("serde_json::Map");
                "Map<String, Value>".into()
            }
            Type::List(item) => format!("Vec<{}>", self.ty(item)),
            Type::Map(values) => {
                self.imports.insert("std::collections::BTreeMap");
                format!("BTreeMap<String, {}>", self.ty(values))
            }
            Type::Optional(inner) => format!("Option<{}>", self.ty(inner)),
            Type::Named(index) => self.names[index].clone(),
        }
    }
}

fn strings(constants: &[Constant], name: &str, visibility: &str) -> String {
    let mut scope = Scope::default();
    let values: Vec<_> = constants.iter().map(|it| scalar_text(&it.value)).collect();
    let label = |value: &String| {
        // A sign often is all that tells two orders of sorting apart.
        let words = value.strip_prefix('-').map_or(value.clone(), |it| format!("minus {it}"));
        scope.claim(&[&names::camel(&words, "Value")], "", MAX_NAME)
    };
    let labels: Vec<_> = values.iter().map(label).collect();
    let is_snake =
        labels.iter().zip(&values).all(|(label, value)| serde_snake_case(label) == *value);
    let mut out =
        String::from(if is_snake { "#[serde(rename_all = \"snake_case\")]\n" } else { "" });
    let _ = writeln!(out, "{}{visibility}enum {name} {{", allow_variant_names(name, &labels));
    for ((label, value), constant) in labels.iter().zip(&values).zip(constants) {
        let words = constant.description.as_deref().filter(|it| !it.eq_ignore_ascii_case(value));
        out += &text::description(words.unwrap_or_default(), INDENT);
        if !is_snake && label != value {
            let _ = writeln!(out, "{INDENT}#[serde(rename = {})]", text::literal(value));
        }
        let _ = writeln!(out, "{INDENT}{label},");
    }
    out + "}\n"
}

/// clippy objects to variants that repeat a word, but these names are the API's.
fn allow_variant_names(name: &str, labels: &[String]) -> &'static str {
    let words =
        |label: &String| serde_snake_case(label).split('_').map(str::to_owned).collect::<Vec<_>>();
    let is_shared = |end: fn(&[String]) -> Option<&String>| {
        let stem =
            |label| end(&words(label)).map(|it| it.trim_end_matches(char::is_numeric).to_owned());
        labels.windows(2).all(|pair| stem(&pair[0]) == stem(&pair[1]))
    };
    let repeats = is_shared(<[String]>::first)
        || is_shared(<[String]>::last)
        || labels.iter().any(|it| it.starts_with(name) || it.ends_with(name));
    if labels.len() >= 3 && repeats { "#[allow(clippy::enum_variant_names)]\n" } else { "" }
}

/// clippy refuses a number such as 3.14, but a bound is the API's. The attribute is the file's, since
/// one on a type does not reach what is derived for it.
pub fn allow_constants(items: &str) -> &'static str {
    use std::f64::consts::*;
    let of_pi = [PI, TAU, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, FRAC_PI_8];
    let inverses = [FRAC_1_PI, FRAC_2_PI, FRAC_2_SQRT_PI, FRAC_1_SQRT_2];
    let others = [E, SQRT_2, LN_2, LN_10, LOG2_E, LOG2_10, LOG10_E, LOG10_2];
    let constants = [&of_pi[..], &inverses, &others].concat();
    let is_constant = |number: &str| {
        let decimals = number.split_once('.').map_or(0, |(_, it)| it.len().min(20));
        let begins = |it: &f64| it.to_string().starts_with(number);
        let rounds = |it: &f64| format!("{it:.decimals$}") == number;
        decimals >= 2 && constants.iter().any(|it| begins(it) || rounds(it))
    };
    let found = items.split(|it: char| !it.is_ascii_digit() && it != '.').any(is_constant);
    if found { "#![allow(clippy::approx_constant)]\n\n" } else { "" }
}

fn validators(rules: &Rules) -> Vec<String> {
    let bounds = |name: &str, [least, most]: [Option<String>; 2]| {
        let sides = [least.map(|it| format!("min = {it}")), most.map(|it| format!("max = {it}"))];
        let sides: Vec<_> = sides.into_iter().flatten().collect();
        (!sides.is_empty()).then(|| format!("{name}({})", sides.join(", ")))
    };
    let all = [
        bounds("range", rules.range.each_ref().map(|it| it.as_ref().map(text::number))),
        bounds("length", rules.length.map(|it| it.map(|it| it.to_string()))),
        rules.pattern.as_ref().map(|it| format!("pattern({})", text::pattern(it))),
    ];
    all.into_iter().flatten().collect()
}

fn attribute(indent: &str, name: &str, options: &[String]) -> String {
    if options.is_empty() {
        String::new()
    } else {
        format!("{indent}#[{name}({})]\n", options.join(", "))
    }
}

/// serde starts a word at every capital, where heck keeps a run of them together.
fn serde_snake_case(variant: &str) -> String {
    let spaced =
        variant.chars().flat_map(|it| it.is_uppercase().then_some(' ').into_iter().chain([it]));
    spaced.collect::<String>().to_snake_case()
}
