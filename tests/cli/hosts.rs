//! Custom deserializers, and the names and keys that hosts refuse.

use crate::generated::{generate, tool};
use crate::support::{Sandbox, snapshot};

fn taking(name: &str, items: &str) -> String {
    tool(name).replace("_: ()", "_: Input") + items
}

fn returning(name: &str, items: &str) -> String {
    tool(name).replace("Result<()>", "Result<Output>") + items
}

fn warnings(sandbox: &Sandbox) -> String {
    let stderr = sandbox.run(&["gen", "--no-bundle"]).succeeded().stderr;
    stderr.split_once("   Generated").unwrap().0.to_owned()
}

#[test]
fn a_custom_deserializer_gets_the_type_that_the_schema_publishes() {
    let items = r#"
#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(default, deserialize_with = "trimmed")]
    title: Option<String>,
    #[serde(deserialize_with = "lenient::deserialize")]
    copies: u32,
    #[serde(default, deserialize_with = "present")]
    due: Option<Option<String>>,
    #[serde(deserialize_with = "hex")]
    #[schemars(schema_with = "as_text")]
    key: Vec<u8>,
    #[schemars(schema_with = "as_text")]
    id: Option<ulid::Ulid>,
    window: Window,
    slug: Slug,
    size: Size,
    tags: Tags,
}

fn as_text(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<String>()
}

#[derive(JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[schemars(rename_all = "camelCase")]
struct Window {
    first_day: u8,
    #[schemars(default, with = "String")]
    last_day: u8,
}

#[derive(JsonSchema)]
struct Slug(String);

struct Size(u8);
impl JsonSchema for Size {
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": ["small", "large",], })
    }
}

struct Tags(String);
impl JsonSchema for Tags {
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<String>::json_schema(generator)
    }
}
"#;
    let sandbox = Sandbox::project(&[("tools/a.rs", &taking("a", items))]);
    generate(&sandbox);
    snapshot("types_of_custom_deserializers", sandbox.read(".chapplin/types/tools/a.rs.d.ts"));
}

#[test]
fn one_cause_gives_one_warning_whose_hint_fits_the_field() {
    let items = r#"
#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(serialize_with = "as_text")]
    first: Option<u32>,
    #[serde(serialize_with = "as_text")]
    second: Option<u32>,
    #[serde(serialize_with = "as_point")]
    #[schemars(schema_with = "point_schema")]
    point: u64,
    id: ulid::Ulid,
    parent: Option<ulid::Ulid>,
}
"#;
    let sandbox = Sandbox::project(&[("tools/a.rs", &returning("a", items))]);
    snapshot("warning_one_cause", warnings(&sandbox));
}

#[test]
fn refused_names_and_clashing_keys_are_warnings_from_edition_2() {
    let odata = r#"
#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(alias = "$skip")]
    skip: u8,
    nested: Paging,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    #[serde(rename = "$top")]
    top: Option<u8>,
}
"#;
    let printer = r#"
#[derive(Serialize, JsonSchema)]
struct Output {
    duplex: bool,
    state: u8,
    #[serde(flatten)]
    extras: Option<Extras>,
    #[serde(flatten)]
    job: Job,
}

#[derive(Serialize, JsonSchema)]
struct Extras {
    duplex: Option<bool>,
}

// Variants may share a key, as only one is ever there.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "state")]
enum Job {
    Queued { pages: u8 },
    Done { pages: u8 },
}
"#;
    let sandbox = Sandbox::project(&[
        ("tools/dotted.rs", &tool("garden.water")),
        ("tools/fits.rs", &tool(&"a".repeat(64))),
        ("tools/long.rs", &tool(&"a".repeat(65))),
        ("tools/odata.rs", &taking("odata", odata)),
        ("tools/printer.rs", &returning("printer", printer)),
    ]);
    generate(&sandbox);
    sandbox.write("chapplin.toml", "edition = 2\n");
    snapshot("warning_hosts_refuse", warnings(&sandbox));
}
