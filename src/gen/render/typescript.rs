//! Printing shapes as TypeScript. Every text from the user's source is escaped here.

use std::collections::HashMap;

use crate::codegen::shape::{Alternative, Property, Shape};

/// A type that is wider than this, or has comments, takes several lines.
const LINE: usize = 72;
const INDENT: &str = "  ";

pub struct Printer<'a> {
    /// The TypeScript name of each named type.
    pub names: &'a HashMap<usize, String>,
}

impl Printer<'_> {
    /// `export type Name = …;`
    pub fn declaration(&self, name: &str, docs: &str, shape: &Shape) -> String {
        let body = match shape {
            Shape::Object(properties) if !properties.is_empty() => {
                format!(" {}", self.object(properties, "", true))
            }
            _ => self.after_colon(shape, ""),
        };
        format!("{}export type {name} ={body};", comment(docs, ""))
    }

    /// A type with the space or the line break that goes before it.
    pub fn after_colon(&self, shape: &Shape, indent: &str) -> String {
        let Shape::Union(alternatives) = shape else {
            return format!(" {}", self.shape(shape, indent));
        };
        let inner = format!("{indent}{INDENT}");
        let deeper = format!("{inner}{INDENT}");
        let texts: Vec<_> =
            alternatives.iter().map(|it| self.operand(&it.shape, &deeper)).collect();
        let line = texts.join(" | ");
        if alternatives.is_empty() {
            " never".to_owned()
        } else if fits(&line) && alternatives.iter().all(|it| it.docs.is_empty()) {
            format!(" {line}")
        } else {
            let line = |(it, text): (&Alternative, _)| {
                format!("\n{}{inner}| {text}", comment(&it.docs, &inner))
            };
            alternatives.iter().zip(texts).map(line).collect()
        }
    }

    fn shape(&self, shape: &Shape, indent: &str) -> String {
        let join = |shapes: Vec<&Shape>, separator| {
            shapes.iter().map(|it| self.operand(it, indent)).collect::<Vec<_>>().join(separator)
        };
        match shape {
            Shape::Unknown => "unknown".into(),
            Shape::Null => "null".into(),
            Shape::Boolean => "boolean".into(),
            Shape::Number => "number".into(),
            Shape::String => "string".into(),
            Shape::Numeral => "`${number}`".into(),
            Shape::Literal(text) => quote(text),
            Shape::Custom(text) => text.clone(),
            Shape::Named(id) => self.names[id].clone(),
            Shape::Array(element) => format!("{}[]", self.atom(element, indent)),
            Shape::Tuple(elements, required) => {
                let element = |(index, it)| match index < *required {
                    true => self.shape(it, indent),
                    false => format!("{}?", self.atom(it, indent)),
                };
                format!(
                    "[{}]",
                    elements.iter().enumerate().map(element).collect::<Vec<_>>().join(", ")
                )
            }
            // `{}` would take any value but null.
            Shape::Object(properties) if properties.is_empty() => "{ [key: string]: never }".into(),
            Shape::Object(properties) => self.object(properties, indent, false),
            // Not `Record`, which cannot be recursive and is a likely name for a struct.
            Shape::Map(key, value) => {
                let (keys, value) = (self.shape(key, indent), self.shape(value, indent));
                match **key {
                    // Strings and arrays have number keys too, but they also have a length.
                    Shape::Number => format!("{{ [key: number]: {value}; length?: never }}"),
                    Shape::String | Shape::Numeral => format!("{{ [key: {keys}]: {value} }}"),
                    _ => format!("{{ [key in {keys}]?: {value} }}"),
                }
            }
            Shape::Union(alternatives) if alternatives.is_empty() => "never".into(),
            Shape::Union(_) => join(shape.children(), " | "),
            Shape::Merged(_) => join(shape.children(), " & "),
        }
    }

    /// A type, in parentheses if it needs them beside `|` or `&`.
    fn operand(&self, shape: &Shape, indent: &str) -> String {
        match shape {
            Shape::Merged(_) => self.shape(shape, indent),
            _ => self.atom(shape, indent),
        }
    }

    /// A type, in parentheses if it needs them before `[]` or `?`.
    fn atom(&self, shape: &Shape, indent: &str) -> String {
        let text = self.shape(shape, indent);
        let is_compound = match shape {
            Shape::Union(alternatives) => !alternatives.is_empty(),
            Shape::Merged(_) => true,
            Shape::Custom(text) => !is_identifier(text),
            _ => false,
        };
        if is_compound { format!("({text})") } else { text }
    }

    fn object(&self, properties: &[Property], indent: &str, spread: bool) -> String {
        let inner = format!("{indent}{INDENT}");
        let member = |it: &Property| {
            let mark = if it.optional { "?" } else { "" };
            format!("{}{mark}:{}", key(&it.name), self.after_colon(&it.shape, &inner))
        };
        let members: Vec<_> = properties.iter().map(member).collect();
        if !spread && properties.iter().all(|it| it.docs.is_empty()) {
            let line = format!("{{ {} }}", members.join("; "));
            if fits(&line) {
                return line;
            }
        }
        let line = |(it, member): (&Property, _)| {
            format!("{}{inner}{member};\n", comment(&it.docs, &inner))
        };
        format!("{{\n{}{indent}}}", properties.iter().zip(members).map(line).collect::<String>())
    }
}

fn fits(line: &str) -> bool {
    line.len() <= LINE && !line.contains('\n')
}

/// JSDoc that ends in a line break, or nothing.
pub fn comment(docs: &str, indent: &str) -> String {
    if docs.is_empty() {
        return String::new();
    }
    // TypeScript obeys `@ts-` directives in comments too.
    let docs = docs.replace("*/", "*\\/").replace("@ts-", "@\u{200d}ts-");
    let lines: Vec<_> = docs.split(['\n', '\r', '\u{2028}', '\u{2029}']).collect();
    if let [line] = lines[..] {
        return format!("{indent}/** {line} */\n");
    }
    let line = |line: &&str| format!("{}\n", format!("{indent} * {line}").trim_end());
    format!("{indent}/**\n{}{indent} */\n", lines.iter().map(line).collect::<String>())
}

pub fn quote(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

pub fn key(name: &str) -> String {
    if is_identifier(name) { name.to_owned() } else { quote(name) }
}

fn is_identifier(text: &str) -> bool {
    let fits = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '$';
    text.starts_with(|it: char| !it.is_ascii_digit()) && text.chars().all(fits)
}

/// The type of a resource's URIs: a literal, or a template with `string` for each variable.
pub fn uri(template: &str) -> String {
    let escape = |text: &str| {
        let quoted = quote(text);
        quoted[1..quoted.len() - 1].replace('`', "\\`").replace('$', "\\$")
    };
    let mut parts = Vec::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('{')
        && let Some((_, after)) = after.split_once('}')
    {
        // Of two placeholders side by side, TypeScript gives the first one character.
        if parts.is_empty() || !before.is_empty() {
            parts.push(escape(before));
        }
        rest = after;
    }
    if parts.is_empty() {
        return quote(template);
    }
    parts.push(escape(rest));
    format!("`{}`", parts.join("${string}"))
}
