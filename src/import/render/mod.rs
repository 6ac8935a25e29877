//! The model as Rust files: one for each tool, one for each named schema, and `client.rs`.

mod items;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::model::{Effect, Item, Operand, Step, Tool, Type};
use super::security::Credential;
use items::Items;

/// What `client.rs` says.
pub struct Client<'a> {
    pub title: &'a str,
    pub url_variable: &'a str,
    pub server: Option<&'a str>,
    pub credentials: &'a [Credential<'a>],
}

/// Each file's text, by its path within the API's folder.
pub fn files(client: &Client, tools: &[Tool], all: &[Item]) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    let mut queue = Vec::new();
    for tool in tools {
        let mut items =
            Items::new(all, "Input", tool.input.types().filter_map(Type::item).collect());
        files.insert(format!("{}.rs", tool.module), self::tool(tool, &mut items, all));
        queue.extend(items.shared);
    }
    while let Some(index) = queue.pop() {
        let item = &all[index];
        files
            .entry(format!("types/{}.rs", item.module.as_deref().unwrap_or_default()))
            .or_insert_with(|| {
                let mut items = Items::new(all, &item.name, item.children());
                let body = items.item(item, &item.name, "pub ") + &items.locals("pub ");
                queue.extend(&items.shared);
                let imports = imports(&items, all, "super", Vec::new());
                format!("{}{imports}\n{body}", items::allow_constants(&body))
            });
    }
    files.insert("client.rs".into(), self::client(client, tools));
    files
}

/// The constants of `client.rs` that a tool names.
pub fn credentials(tool: &Tool) -> impl Iterator<Item = &String> {
    tool.steps.iter().flat_map(|it| &it.arguments).flat_map(|it| match it {
        Operand::Credentials(constants) => constants.as_slice(),
        _ => &[],
    })
}

fn client(client: &Client, tools: &[Tool]) -> String {
    let Client { title, url_variable, server, credentials } = *client;
    let mut out =
        format!("//! Where the API is, and its credentials.\n//\n// {}\n\n", text::comment(title));
    let names = if credentials.is_empty() { "Api" } else { "{Api, Auth}" };
    let server = server.map(|it| format!(".server({})", text::literal(it))).unwrap_or_default();
    let _ = write!(
        out,
        "use chapplin::api::{names};\n\n\
         /// `.timeout(…)` and `.max_response_bytes(…)` change the limits on each request.\n\
         pub static API: Api = Api::new(\"{url_variable}\"){server};\n"
    );
    let used: BTreeSet<_> = tools.iter().flat_map(self::credentials).collect();
    for Credential { constant, constructor, name, variables, .. } in credentials {
        let arguments = name.iter().copied().chain(variables.iter().map(String::as_str));
        let arguments = arguments.map(text::literal).collect::<Vec<_>>().join(", ");
        // It is written all the same, since a later import cannot add it to an edited file.
        let allow = if used.contains(constant) { "" } else { "#[allow(dead_code)]\n" };
        let _ = writeln!(
            out,
            "\n{allow}pub const {constant}: Auth = Auth::{constructor}({arguments});"
        );
    }
    out
}

fn tool(tool: &Tool, items: &mut Items, all: &[Item]) -> String {
    let has_input = tool.input.types().next().is_some();
    let mut types = String::new();
    if has_input {
        let input = items.structure(&tool.input, "Input", "", false);
        types = format!("#[derive(Deserialize, JsonSchema)]\n{input}{}\n", items.locals(""));
    }
    items.imports.insert("chapplin::api::Method");
    if tool.steps.iter().flat_map(|it| &it.arguments).any(|it| matches!(it, Operand::Style(_))) {
        items.imports.insert("chapplin::api::Style");
    }
    let (output, reply) = if tool.expects_json {
        items.imports.insert("serde_json::Map");
        ("Reply<Map<String, Value>>", "into_json_reply")
    } else {
        ("Reply", "into_content_reply")
    };
    let constants: BTreeSet<_> = credentials(tool).map(String::as_str).chain(["API"]).collect();
    let imports = imports(items, all, "super::types", vec![import("super::client", constants)]);
    let annotations = match tool.effect {
        Effect::Reads => ".read_only()",
        Effect::Adds => ".destructive(false)",
        Effect::Changes => ".destructive(true)",
        Effect::Replaces => ".destructive(true)\n        .idempotent()",
    };
    let method = match tool.method.as_str() {
        "QUERY" => "Method::from_bytes(b\"QUERY\")?".to_owned(),
        method => format!("Method::{method}"),
    };
    format!(
        "// {route}

{allow}{imports}
{types}pub fn tool() -> Tool {{
    define_tool(\"{name}\", run)
        .title({title})
        .description({description})
        {annotations}
        .open_world(true)
}}

async fn run({input}, _cx: Ctx) -> Result<{output}> {{
    let {mutable}request = API.request({method}, {path});
{steps}    Ok(request.send().await?.{reply}())
}}
",
        route = text::comment(&format!("{} {}", tool.method, tool.path)),
        allow = items::allow_constants(&types),
        name = tool.name,
        title = text::literal(&tool.title),
        description = text::long_literal(&tool.description, "            "),
        input = if has_input { "input: Input" } else { "_: ()" },
        mutable = if tool.steps.is_empty() { "" } else { "mut " },
        path = text::literal(&tool.path),
        steps = tool.steps.iter().map(step).collect::<String>(),
    )
}

fn step(step: &Step) -> String {
    let arguments = step.arguments.iter().map(|argument| match argument {
        Operand::Text(it) => text::literal(it),
        Operand::OptionalText(Some(it)) => format!("Some({})", text::literal(it)),
        Operand::OptionalText(None) => "None".to_owned(),
        Operand::Input(field) => format!("input.{field}"),
        Operand::Style(style) => format!("Style::{style}"),
        Operand::Credentials(constants) => format!("&[{}]", constants.join(", ")),
    });
    format!("    request.{}({});\n", step.method, arguments.collect::<Vec<_>>().join(", "))
}

/// The standard library, other crates, then the project's own modules.
fn imports(items: &Items, all: &[Item], types: &str, mut own: Vec<String>) -> String {
    let mut modules = BTreeMap::<_, BTreeSet<_>>::new();
    for path in items.imports.iter().chain(&["chapplin::prelude::*"]) {
        let (module, name) = path.rsplit_once("::").unwrap_or_default();
        modules.entry(module).or_default().insert(name);
    }
    let lines = modules.into_iter().map(|(module, names)| import(module, names));
    let (standard, external): (Vec<_>, Vec<_>) = lines.partition(|it| it.starts_with("use std::"));
    own.extend(items.shared.iter().map(|it| &all[*it]).map(|Item { name, module, .. }| {
        format!("use {types}::{}::{name};\n", module.as_deref().unwrap_or_default())
    }));
    own.sort();
    let groups = [standard, external, own].map(|lines| lines.concat());
    groups.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
}

fn import(module: &str, names: BTreeSet<&str>) -> String {
    match Vec::from_iter(names).as_slice() {
        [name] => format!("use {module}::{name};\n"),
        names => format!("use {module}::{{{}}};\n", names.join(", ")),
    }
}
