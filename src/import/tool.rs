//! From an operation to a tool: its arguments, and the steps that make a request of them.

use serde_json::Value;

use super::body::{self, Body, Format};
use super::document::{Document, Problem, scalar_text, text};
use super::model::{Effect, Field, Operand, OtherKeys, Rules, Step, Struct, Tool, Type};
use super::names::{self, Scope};
use super::operation::{self, Operation, Parameter};
use super::schema::{Property, Schema};
use super::security::Security;
use super::types::Types;
use crate::codegen::{MAX_HOST_NAME, capitalized};

/// Some hosts refuse a tool with a longer description.
const MAX_DESCRIPTION: usize = 1024;
const MAX_TITLE: usize = 60;
/// The client sets these itself.
const OWN_HEADERS: [&str; 4] = ["accept", "content-length", "content-type", "host"];
/// Some APIs change things on a GET.
const CHANGING_VERBS: [&str; 9] = [
    "cancel",
    "delete",
    "disable",
    "logout",
    "remove",
    "reset",
    "revoke",
    "uninstall",
    "unsubscribe",
];
const ADDING_VERBS: [&str; 7] = ["add", "create", "find", "get", "list", "query", "search"];

type Built<'a, T = ()> = Result<T, Problem<'a>>;

struct Builder<'a, 'b> {
    document: &'a Document,
    operation: &'b Operation<'a>,
    types: &'b mut Types<'a>,
    input: Struct,
    steps: Vec<Step>,
    keys: Scope,
    identifiers: Scope,
}

pub fn build<'a>(
    document: &'a Document,
    operation: &Operation<'a>,
    (module, name): (&str, String),
    types: &mut Types<'a>,
    security: &mut Security<'a>,
) -> Built<'a, Tool> {
    let parameters = operation.parameters(document)?;
    let body = Body::of(document, operation, &parameters)?;
    let mut offers = security.offers(operation)?;
    // Some documents tell operations on one path apart by a fragment, which is never sent.
    let path = operation.path.split('#').next().unwrap_or_default();
    let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
    let (input, steps, keys, identifiers) = Default::default();
    let mut builder = Builder { document, operation, types, input, steps, keys, identifiers };

    let own_server =
        operation.server().filter(|it| Some(it) != operation::server(document).as_ref());
    if let Some(url) = own_server.filter(|it| operation::is_absolute(it)) {
        builder.step("server", [Operand::Text(url)]);
    }
    builder.path_variables(&parameters)?;
    if let Some(body) = body.as_ref().filter(|it| it.media_type != body::JSON) {
        builder.step("content_type", [Operand::Text(body.media_type.into())]);
    }
    let has_scheme = !offers.is_empty();
    for parameter in parameters.iter().filter(|it| !matches!(it.location, "path" | "body")) {
        let is_own = OWN_HEADERS.iter().any(|name| parameter.is(name, "header"));
        let is_ignored = has_scheme && parameter.is("authorization", "header");
        if is_own || is_ignored || security.covers(&offers, parameter) {
            continue;
        }
        match security.for_parameter(parameter) {
            None => builder.parameter(parameter)?,
            Some(_) if has_scheme && !parameter.is_required() => {}
            Some(credential) if offers.is_empty() => offers.push(vec![credential]),
            Some(credential) => offers.iter_mut().for_each(|it| it.push(credential)),
        }
    }
    if let Some(body) = &body {
        builder.body(body, parameters.iter().any(|it| it.location == "formData"))?;
    }
    let reply_types = operation.reply_types(document);
    let json = reply_types.iter().find(|it| body::is_json(it) || **it == "*/*");
    if !reply_types.iter().any(|it| it.starts_with(body::JSON) || it.contains('*'))
        && let Some(media_type) = json.or(reply_types.first())
    {
        let accepted = format!("{media_type}, */*;q=0.8");
        builder.step("header", [Operand::Text("Accept".into()), Operand::Text(accepted)]);
    }
    for offer in offers {
        let constants = offer.iter().map(|it| security.credentials[*it].constant.clone());
        builder.step("auth", [Operand::Credentials(constants.collect())]);
    }

    let Builder { mut input, steps, types, .. } = builder;
    types.lighten(input.fields.iter_mut().map(|it| &mut it.ty).collect());
    let summary = text(&operation.value["summary"]);
    let title = summary.filter(|it| it.len() <= MAX_TITLE && !it.contains('\n'));
    let from_name = capitalized(module.replace('_', " ").trim());
    Ok(Tool {
        module: module.to_owned(),
        name,
        title: title.map_or(from_name.as_str(), |it| it.trim_end_matches('.')).to_owned(),
        description: description(operation, &from_name),
        method: operation.method.to_ascii_uppercase(),
        effect: effect(operation.method, module),
        expects_json: json.is_some() || reply_types.is_empty(),
        path,
        input,
        steps,
    })
}

impl<'a> Builder<'a, '_> {
    /// Goes by the template, since documents leave variables out and declare ones that are not there.
    fn path_variables(&mut self, parameters: &[Parameter<'a>]) -> Built<'a> {
        let template = self.operation.path.split('#').next().unwrap_or_default();
        let mut seen = Vec::new();
        for (name, _) in template.split('{').skip(1).filter_map(|it| it.split_once('}')) {
            if !seen.contains(&name) {
                seen.push(name);
                let undeclared = Parameter { name, location: "path", value: &Value::Null };
                self.parameter(
                    parameters.iter().find(|it| it.is(name, "path")).unwrap_or(&undeclared),
                )?;
            }
        }
        Ok(())
    }

    fn parameter(&mut self, parameter: &Parameter<'a>) -> Built<'a> {
        let Parameter { name, location, value } = *parameter;
        let method = match location {
            "path" | "query" | "header" | "cookie" => location,
            "formData" => "field",
            "querystring" => {
                return Err(Problem::Unsupported("it has a `querystring` parameter".into()));
            }
            _ => {
                let rule = "`in` must be `path`, `query`, `header` or `cookie`";
                return Err(Problem::Invalid(&value["in"], rule.into()));
            }
        };
        let schemas = vec![parameter.schema()];
        let schema = Schema::of(self.document, &schemas)?;
        let property =
            Property { name, schemas, is_required: parameter.is_required(), is_choice: false };
        // `readOnly` is for properties, but a parameter may share the schema of one.
        let field = self.types.field(&property)?;
        let mut field = field.unwrap_or_else(|| string_field(name, property.is_required, ""));
        (field.is_nullable, field.publishes_null) = (false, false);
        if let Some(own) = text(&value["description"]).filter(|it| !field.description.contains(it))
        {
            field.description = sentences([own, &field.description]);
        }
        if field.ty == Type::Any && location == "path" {
            field.ty = Type::String;
        }
        if location == "formData" && schema.is_binary() {
            self.file(field, None);
            return Ok(());
        }
        // A header with a default, such as a version, is often needed although it is optional.
        let default = schema.get("default");
        if location == "header" && (text(default).is_some() || default.is_number()) {
            self.step(method, [Operand::Text(name.into()), Operand::Text(scalar_text(default))]);
            field.is_required = false;
        }
        let is_scalar = matches!(schema.types()[..], ["string" | "integer" | "number" | "boolean"]);
        let style = parameter.style(self.document.version);
        // The default styles write a scalar in the same way.
        let style = style.filter(|it| !is_scalar || *it == "Json" || location == "path");
        let argument = self.argument(field, location);
        self.styled(method, name, argument, style);
        Ok(())
    }

    fn body(&mut self, body: &Body<'a>, has_form_parameters: bool) -> Built<'a> {
        let schema = Schema::of(self.document, &[body.schema])?;
        let whole = |note: String| {
            let description = sentences(body.description.into_iter().chain([note.as_str()]));
            string_field("body", body.is_required, &description)
        };
        match body.format {
            _ if has_form_parameters && body.schema.is_null() => {}
            Format::Binary => {
                let argument = self.argument(whole("The bytes, in base64.".into()), "request");
                self.step("binary_body", [argument]);
            }
            Format::Text => {
                let field = whole(format!("Sent as `{}`.", body.media_type));
                let argument = self.argument(field, "request");
                self.step("body", [argument]);
            }
            _ if schema.has_properties() => self.body_fields(body, &schema)?,
            _ => {
                let (schemas, is_required) = (vec![body.schema], body.is_required);
                let property = Property { name: "body", schemas, is_required, is_choice: false };
                let Some(mut field) = self.types.field(&property)? else { return Ok(()) };
                (field.is_nullable, field.publishes_null) = (false, false);
                field.description =
                    sentences(body.description.into_iter().chain([&*field.description]));
                if field.ty == Type::Any && body.format != Format::Json {
                    field.ty = Type::Object;
                }
                let argument = self.argument(field, "request");
                self.step("body", [argument]);
            }
        }
        Ok(())
    }

    fn body_fields(&mut self, body: &Body<'a>, schema: &Schema<'a>) -> Built<'a> {
        let mut is_never_empty = false;
        for property in schema.properties(self.document)? {
            let Some(mut field) = self.types.field(&property)? else { continue };
            if field.is_required && !body.is_required {
                field.is_required = false;
                let note = "Required whenever the request has a body.";
                field.description = sentences([&*field.description, note]);
            }
            is_never_empty |= field.is_required;
            field.is_nullable &= body.format == Format::Json;
            let is_update = matches!(self.operation.method, "put" | "patch");
            field.publishes_null = field.is_nullable && (is_update || field.is_required);
            let own = Schema::of(self.document, &property.schemas)?;
            let is_file =
                own.is_binary() || Schema::of(self.document, &own.all("items"))?.is_binary();
            if is_file && body.format == Format::Multipart {
                self.file(field, body.media_type_of(property.name));
                continue;
            }
            let method = if field.is_nullable { "nullable_field" } else { "field" };
            let argument = self.argument(field, "body");
            self.styled(method, property.name, argument, body.style_of(property.name));
        }
        if let kept @ OtherKeys::Kept(_) = self.types.other_keys(schema, "other value")? {
            self.input.other_keys = kept;
            self.step("body", [Operand::Input(other_keys_identifier(&self.input))]);
        } else if body.is_required && !is_never_empty {
            self.step("require_body", []);
        }
        Ok(())
    }

    /// A file is its contents, and never a path on the server.
    fn file(&mut self, field: Field, media_type: Option<&str>) {
        let name = field.key.clone();
        let is_list = matches!(field.ty, Type::List(_));
        let description = sentences([&*field.description, "A file's contents, in base64."]);
        let mut contents = string_field(&name, field.is_required, &description);
        let mut file_name = string_field(&format!("{name}_filename"), false, "");
        file_name.description = format!("The name of the file in `{}`.", names::argument(&name));
        if is_list {
            (contents.ty, file_name.ty) =
                (Type::List(Type::String.into()), Type::List(Type::String.into()));
        }
        let (contents, file_name) =
            (self.argument(contents, "body"), self.argument(file_name, "body"));
        let media_type = Operand::OptionalText(media_type.map(str::to_owned));
        self.step("file", [Operand::Text(name), contents, file_name, media_type]);
    }

    /// Names a field of the input. Where two share a name, the later starts with its location.
    fn argument(&mut self, mut field: Field, location: &str) -> Operand {
        let key = names::argument(&field.key);
        let location = if location == "formData" { "body" } else { location };
        field.key = self.keys.claim(&[&key, &format!("{location}_{key}")], "_", MAX_HOST_NAME);
        let identifier = self.identifiers.claim(&[&names::snake(&field.key, "field")], "_", 80);
        self.input.fields.push(Field { identifier: identifier.clone(), ..field });
        Operand::Input(identifier)
    }

    fn styled(&mut self, method: &str, name: &str, value: Operand, style: Option<&'static str>) {
        let name = Operand::Text(name.into());
        match style {
            Some(style) => self.step(&format!("{method}_as"), [name, value, Operand::Style(style)]),
            None => self.step(method, [name, value]),
        }
    }

    fn step(&mut self, method: &str, arguments: impl Into<Vec<Operand>>) {
        self.steps.push(Step { method: method.to_owned(), arguments: arguments.into() });
    }
}

/// The field that holds a struct's other keys.
pub fn other_keys_identifier(owner: &Struct) -> String {
    let mut scope = Scope::default();
    owner.fields.iter().for_each(|it| _ = scope.insert(&it.identifier));
    scope.claim(&["other", "other_keys"], "_", 80)
}

/// Joins texts, and ends each but the last with a full stop.
pub fn sentences<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    texts.into_iter().filter(|it| !it.is_empty()).fold(String::new(), |all, text| match &all {
        _ if all.is_empty() => text.to_owned(),
        _ if all.ends_with(['.', '!', '?', '。']) => format!("{all} {text}"),
        _ => format!("{all}. {text}"),
    })
}

fn string_field(key: &str, is_required: bool, description: &str) -> Field {
    Field {
        identifier: String::new(),
        key: key.to_owned(),
        description: description.to_owned(),
        ty: Type::String,
        is_required,
        is_nullable: false,
        publishes_null: false,
        rules: Rules::default(),
        item_rules: Rules::default(),
    }
}

fn description(operation: &Operation, from_name: &str) -> String {
    let details = text(&operation.value["description"]);
    let is_repeated =
        |it: &&str| details.is_some_and(|all| all.starts_with(it.trim_end_matches('.')));
    let summary = text(&operation.value["summary"]).filter(|it| !is_repeated(it));
    let fallback = format!("{from_name} ({})", operation.route());
    let fallback = Some(fallback.as_str()).filter(|_| summary.or(details).is_none());
    let warning = (operation.value["deprecated"] == true).then_some("Deprecated.");
    let mut all = sentences([warning, summary, details, fallback].into_iter().flatten());
    if all.len() > MAX_DESCRIPTION {
        all.truncate(all.floor_char_boundary(MAX_DESCRIPTION - '…'.len_utf8()));
        all.truncate(all.rfind(char::is_whitespace).unwrap_or(all.len()));
        all.push('…');
    }
    all
}

fn effect(method: &str, module: &str) -> Effect {
    let has = |verbs: &[&str]| module.split('_').any(|word| verbs.contains(&word));
    match method {
        "put" | "delete" => Effect::Replaces,
        _ if has(&CHANGING_VERBS)
            && !module.starts_with("get_")
            && !module.starts_with("list_") =>
        {
            Effect::Changes
        }
        "get" | "head" | "options" | "trace" | "query" => Effect::Reads,
        "post" if has(&ADDING_VERBS) => Effect::Adds,
        _ => Effect::Changes,
    }
}
