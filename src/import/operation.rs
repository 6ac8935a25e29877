//! The document's operations, in one form for all three versions.

use serde_json::Value;

use super::document::{Document, Problem, Version, entries, items, scalar_text, text};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

pub struct Operation<'a> {
    pub method: &'static str,
    pub path: &'a str,
    pub value: &'a Value,
    path_item: &'a Value,
}

pub struct Parameter<'a> {
    pub name: &'a str,
    /// `path`, `query`, `header` or `cookie`; in Swagger 2 also `body` or `formData`.
    pub location: &'a str,
    pub value: &'a Value,
}

/// The operations in the document's order, and the paths that cannot be read. Webhooks are none.
pub fn all(document: &Document) -> (Vec<Operation<'_>>, Vec<(&str, Problem<'_>)>) {
    let (mut operations, mut problems) = (Vec::new(), Vec::new());
    let paths = &document.root["paths"];
    if !paths.is_object() && !paths.is_null() {
        problems.push(("paths", Problem::Invalid(paths, "`paths` must be an object".into())));
    }
    for (path, item) in entries(paths).filter(|(key, it)| !key.starts_with("x-") && !it.is_null()) {
        match document.object(item, "a path") {
            Ok(path_item) => operations.extend(entries(path_item).filter_map(|(key, value)| {
                let method = METHODS.into_iter().find(|it| *it == key)?;
                Some(Operation { method, path, value, path_item })
            })),
            Err(problem) => problems.push((path, problem)),
        }
    }
    (operations, problems)
}

/// The base URL of the whole API. It may be relative, and then cannot be used.
pub fn server(document: &Document) -> Option<String> {
    let root = &document.root;
    if document.version != Version::Swagger2 {
        return first_server(root);
    }
    let base = text(&root["basePath"]).unwrap_or_default();
    let Some(host) = text(&root["host"]) else {
        return Some(base.to_owned()).filter(|it| !it.is_empty());
    };
    let has = |scheme| items(&root["schemes"]).iter().any(|it| it == scheme);
    let scheme = if has("http") && !has("https") { "http" } else { "https" };
    Some(format!("{scheme}://{host}/{}", base.trim_start_matches('/')))
}

pub fn is_absolute(url: &str) -> bool {
    (url.starts_with("https://") || url.starts_with("http://")) && !url.contains('{')
}

fn first_server(owner: &Value) -> Option<String> {
    let server = items(&owner["servers"]).first()?;
    let variables = entries(&server["variables"]).filter(|(_, it)| !it["default"].is_null());
    let url = variables.fold(text(&server["url"])?.to_owned(), |url, (name, variable)| {
        url.replace(&format!("{{{name}}}"), &scalar_text(&variable["default"]))
    });
    Some(if url.starts_with("//") { format!("https:{url}") } else { url })
}

impl<'a> Operation<'a> {
    /// `GET /pets/{id}`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method.to_ascii_uppercase(), self.path)
    }

    pub fn id(&self) -> Option<&'a str> {
        text(&self.value["operationId"])
    }

    /// Its tags. Without any, the first word of its path stands in, so that it can be selected.
    pub fn tags(&self) -> Vec<&'a str> {
        let mut tags: Vec<_> = items(&self.value["tags"]).iter().filter_map(text).collect();
        if tags.is_empty() {
            let is_version = |it: &str| it.trim_start_matches('v').starts_with(char::is_numeric);
            let is_word = |it: &&str| !matches!(*it, "" | "api") && !it.contains('{');
            tags.extend(self.path.split('/').filter(is_word).find(|it| !is_version(it)));
        }
        tags
    }

    /// Its own base URL, or its path's.
    pub fn server(&self) -> Option<String> {
        first_server(self.value).or_else(|| first_server(self.path_item))
    }

    /// Those of the path that the operation does not replace, then its own.
    pub fn parameters(&self, document: &'a Document) -> Result<Vec<Parameter<'a>>, Problem<'a>> {
        if !self.value.is_object() {
            return Err(Problem::Invalid(self.value, "an operation must be an object".into()));
        }
        let mut all: Vec<Parameter> = Vec::new();
        for list in [&self.path_item["parameters"], &self.value["parameters"]] {
            if !list.is_array() && !list.is_null() {
                return Err(Problem::Invalid(list, "`parameters` must be a list".into()));
            }
            for value in items(list) {
                let value = document.object(value, "a parameter")?;
                let (Some(name), Some(location)) = (value["name"].as_str(), text(&value["in"]))
                else {
                    return Err(Problem::Invalid(
                        value,
                        "a parameter needs `name` and `in`".into(),
                    ));
                };
                let new = Parameter { name, location, value };
                all.retain(|it| !it.is(name, location));
                all.push(new);
            }
        }
        Ok(all)
    }

    /// The media types of its successful replies.
    pub fn reply_types(&self, document: &'a Document) -> Vec<&'a str> {
        if document.version == Version::Swagger2 {
            return self.inherited(document, "produces").iter().filter_map(text).collect();
        }
        let replies = entries(&self.value["responses"]).filter(|(it, _)| it.starts_with('2'));
        // Replies are passed through, so one that cannot be read costs only this hint.
        let replies = replies.filter_map(|(_, it)| document.object(it, "a response").ok());
        replies.flat_map(|it| entries(&it["content"])).map(|(media_type, _)| media_type).collect()
    }

    /// A list that replaces the document's own, such as `security`.
    pub fn inherited(&self, document: &'a Document, key: &str) -> &'a [Value] {
        items(self.value.get(key).unwrap_or(&document.root[key]))
    }
}

impl<'a> Parameter<'a> {
    pub fn is(&self, name: &str, location: &str) -> bool {
        self.location == location
            && (self.name == name || location == "header" && self.name.eq_ignore_ascii_case(name))
    }

    pub fn is_required(&self) -> bool {
        self.location == "path" || self.value["required"] == true
    }

    /// Swagger 2 has the schema's keywords on the parameter itself.
    pub fn schema(&self) -> &'a Value {
        let of_content = entries(&self.value["content"]).next().map(|(_, media)| &media["schema"]);
        self.value.get("schema").or(of_content).unwrap_or(self.value)
    }

    /// The variant of `chapplin::api::Style`, unless it is the default of the location.
    pub fn style(&self, version: Version) -> Option<&'static str> {
        let is_inline = matches!(self.location, "path" | "header");
        let style = if entries(&self.value["content"]).any(|(it, _)| it.contains("json")) {
            "Json"
        } else if version != Version::Swagger2 {
            style(self.value, if is_inline { "simple" } else { "form" })
        } else {
            match self.value["collectionFormat"].as_str() {
                _ if self.value["type"] != "array" => return None,
                Some("multi") => return None,
                Some("ssv") => "SpaceDelimited",
                Some("tsv") => "TabDelimited",
                Some("pipes") => "PipeDelimited",
                _ if is_inline => "Simple",
                _ => "Form",
            }
        };
        Some(style).filter(|it| *it != if is_inline { "Simple" } else { "FormExploded" })
    }
}

/// Reads `style` and `explode`, of a parameter or of a form's `encoding`.
pub fn style(owner: &Value, default: &str) -> &'static str {
    let style = owner["style"].as_str().unwrap_or(default);
    match (style, owner["explode"].as_bool().unwrap_or(style == "form")) {
        ("simple", false) => "Simple",
        ("simple", true) => "SimpleExploded",
        ("label", false) => "Label",
        ("label", true) => "LabelExploded",
        ("matrix", false) => "Matrix",
        ("matrix", true) => "MatrixExploded",
        ("deepObject", _) => "DeepObject",
        ("spaceDelimited", false) => "SpaceDelimited",
        ("pipeDelimited", false) => "PipeDelimited",
        ("form", false) => "Form",
        _ => "FormExploded",
    }
}
