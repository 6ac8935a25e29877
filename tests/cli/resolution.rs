//! Which type a name means, and which TypeScript name it gets. `tests/e2e/types` checks the shapes.

use crate::generated::{generate, tool};
use crate::support::{Sandbox, snapshot};

const DECLARATIONS: &str = ".chapplin/types/tools/a.rs.d.ts";

/// A tool that returns an `Output` with these fields, after these items.
fn returning(fields: &str, items: &str) -> String {
    let tool = tool("a").replace("Result<()>", "Result<Output>");
    format!("{tool}{items}\n#[derive(Serialize)]\nstruct Output {{ {fields} }}\n")
}

/// A struct that can be told by its one key.
fn marked(name: &str, key: &str) -> String {
    format!("#[derive(serde::Serialize)] pub struct {name} {{ {key}: u8 }}\n")
}

#[track_caller]
fn declarations(sandbox: &Sandbox) -> String {
    generate(sandbox);
    sandbox.read(DECLARATIONS)
}

#[test]
fn names_mean_what_they_do_to_rustc() {
    let right = marked("T", "right");
    let wrong = marked("T", "wrong");
    let private = wrong.replace("pub struct", "struct");
    let cases = [
        format!("mod m {{ {wrong} }} use m::*; {right}"),
        format!("mod m {{ {wrong} }} mod n {{ {right} }} use m::*; use n::T;"),
        format!("mod m {{ {private} }} mod n {{ {right} }} use m::*; use n::*;"),
        format!(
            "mod m {{ use super::o::T; pub use super::o::*; }} mod o {{ {wrong} }} mod n {{ {right} }} use m::*; use n::*;"
        ),
        format!(
            "mod m {{ pub use super::n::*; }} mod n {{ pub use super::m::*; pub use super::o::*; }} mod o {{ {right} }} use m::*;"
        ),
        format!("mod m {{ pub mod n {{ {right} }} }} use n::*; use m::*;"),
        format!("mod m {{ pub mod n {{ {right} }} }} use m::{{n::{{self as o}}}}; use o::T;"),
        format!("mod m {{ {right} pub fn U() {{}} }} use self::m::T as U; type T = U;"),
        format!("mod m {{ {} }} use m::*; type T = String;", marked("String", "right")),
        format!("mod uuid {{ {} }} type T = uuid::Uuid;", marked("Uuid", "right")),
        format!(
            "#[cfg(any())] {wrong} #[cfg(feature = \"off\")] {wrong} #[cfg(test)] {wrong} mod m {{ {right} }} use m::*;"
        ),
        format!("mod m {{ {right} pub type Id<X = T> = Box<X>; }} type T = m::Id;"),
        format!(
            "mod m {{ pub mod n {{ pub(in crate::register::tools) use super::super::o::T; }} }} mod o {{ {right} }} use m::n::*;"
        ),
        format!(
            "mod m {{ {wrong} #[derive(serde::Serialize)] pub struct W<T>(T); }} {} type T = m::W<R>;",
            marked("R", "right")
        ),
        format!("use serde::Serialize as Write; {}", right.replace("serde::Serialize", "Write")),
        format!(
            "mod m {{ pub mod n {{ pub mod o {{ {right} }} }} }} use n::*; use o::*; use m::*;"
        ),
        "use crate::model::T;".to_owned(),
        "use crate::tools::helper::*;".to_owned(),
        "use super::super::prompts::shared::T;".to_owned(),
        "use crate::moved::inner::T;".to_owned(),
    ];
    let sandbox = Sandbox::project(&[
        (
            "src/main.rs",
            "#[path = \"../.chapplin/register.rs\"] mod register; use register::*; mod model; #[path = \"x/y.rs\"] mod moved;",
        ),
        ("src/model.rs", "mod rows; pub use rows::*;"),
        ("src/model/rows/mod.rs", &right),
        ("src/x/y.rs", "pub mod inner;"),
        ("src/x/inner.rs", &right),
        ("src/x/y/inner.rs", &wrong),
        ("tools/helper.rs", &right),
        ("prompts/shared.rs", &right),
    ]);
    for items in cases {
        sandbox.write("tools/a.rs", returning("value: T", &items));
        let text = declarations(&sandbox);
        assert!(text.contains("right: number") && !text.contains("wrong"), "{items}\n{text}");
    }
}

#[test]
fn a_binary_sees_its_own_library() {
    let mount = "#[path = \"../.chapplin/register.rs\"] mod register;";
    let sandbox = Sandbox::project(&[
        ("src/main.rs", &format!("{mount} {}", marked("T", "in_binary"))),
        ("src/lib.rs", &format!("// {mount}\n{}", marked("T", "in_library"))),
        ("tools/a.rs", &returning("own: crate::T, other: demo::T", "")),
    ]);
    let text = declarations(&sandbox);
    assert!(text.contains("in_binary") && text.contains("in_library"), "{text}");

    sandbox.write("src/main.rs", marked("T", "in_binary"));
    sandbox.write("src/lib.rs", format!("{mount} {}", marked("T", "in_library")));
    sandbox.write("tools/a.rs", returning("own: crate::T", ""));
    assert!(declarations(&sandbox).contains("in_library"));
}

#[test]
fn path_and_workspace_dependencies_are_read_with_their_features() {
    let manifest = r#"
        [package]
        name = "demo"
        [workspace.dependencies]
        shop-model = { path = "crates/model", features = ["prices"], default-features = false }
        [dependencies]
        shop-model = { workspace = true, features = ["stock"] }
        renamed = { package = "units", path = "crates/units" }
        ids = { package = "uuid", version = "1" }
        [features]
        default = ["audit"]
        audit = ["shop-model/audit"]
        extra = []
    "#;
    let model = r#"
        [package]
        name = "shop-model"
        [dependencies]
        units = { path = "../units", optional = true }
        [features]
        default = ["unwanted"]
        prices = ["dep:units", "units/metric"]
    "#;
    let item = r#"
        pub use units::Weight;
        mod never_needed;
        #[derive(serde::Serialize)]
        pub struct Item {
            #[cfg(feature = "prices")] price: u8,
            #[cfg(all(feature = "stock", feature = "audit"))] stock: u8,
            #[cfg(feature = "unwanted")] unwanted: u8,
            weight: crate::Weight,
        }
    "#;
    let weight = r#"#[derive(serde::Serialize)] pub struct Weight { #[cfg_attr(feature = "metric", serde(rename = "grams"))] ounces: u8 }"#;
    let fields = r#"item: shop_model::Item, weight: renamed::Weight, id: ids::Uuid,
        #[cfg(feature = "audit")] audited: bool, #[cfg(feature = "extra")] extra: bool, #[cfg(debug_assertions)] trace: String"#;
    let sandbox = Sandbox::project(&[
        ("Cargo.toml", manifest),
        ("crates/model/Cargo.toml", model),
        ("crates/model/src/lib.rs", item),
        ("crates/model/src/never_needed.rs", "not Rust, and never parsed"),
        ("crates/units/Cargo.toml", "[package]\nname = \"units\"\n[lib]\npath = \"units.rs\"\n"),
        ("crates/units/units.rs", weight),
        ("tools/a.rs", &returning(fields, "")),
    ]);
    snapshot("types_dependencies", declarations(&sandbox));
}

#[test]
fn the_types_table_covers_the_rest() {
    let table = r#"
        [types]
        "ulid::Ulid" = "string"
        "bson::oid::ObjectId" = "{ $oid: string }"
        "crate::ids::UserId" = "`user-${string}`"
        "crate::tools::a::Money" = "string | number"
        "crate::tools::a::as_text" = "string"
        "geo::Point" = "Record<'x' | 'y', number>"
    "#;
    let items =
        "use bson::ObjectId; use geo::*; use crate::ids::UserId; struct Money; fn as_text() {}";
    let fields = r#"a: ulid::Ulid, b: ObjectId, c: UserId, d: Vec<Money>, #[serde(serialize_with = "as_text")] e: u8, f: Point, g: Record"#;
    let sandbox = Sandbox::project(&[
        ("chapplin.toml", table),
        (
            "src/main.rs",
            "#[path = \"../.chapplin/register.rs\"] mod register; use register::*; mod ids { make_id!(UserId); }",
        ),
        ("tools/a.rs", &returning(fields, &(marked("Record", "id") + items))),
    ]);
    snapshot("types_table", declarations(&sandbox));
}

#[test]
fn types_of_one_name_are_told_apart() {
    let items = format!(
        "{} mod cart {{ {} }} mod old {{ pub mod cart {{ {} }} }} {} {} #[derive(Serialize)] struct Page<T, const N: usize = 2>([T; N]);",
        marked("Item", "own"),
        marked("Item", "in_cart"),
        marked("Item", "in_old_cart"),
        marked("string", "reserved"),
        marked("PageOfU8And3", "written"),
    );
    let fields = "a: cart::Item, b: old::cart::Item, c: Item, d: string, e: Page<Option<Item>>, f: Page<u8, 3>, g: PageOfU8And3";
    snapshot(
        "types_names",
        declarations(&Sandbox::project(&[("tools/a.rs", &returning(fields, &items))])),
    );
}

#[test]
fn handlers_of_every_form_give_their_output() {
    let handlers = [
        "async fn run(_: (), _: Ctx) -> anyhow::Result<T> {}",
        "async fn run(_: (), _: Ctx) -> std::result::Result<Reply<T>, std::io::Error> {}",
        "type Answer<X> = Result<chapplin::Reply<X, ()>>; async fn run(_: (), _: Ctx) -> Answer<T> {}",
        "fn run(_: (), _: Ctx) -> impl Future<Output = Result<std::sync::Arc<T>>> + Send {}",
        "mod m { pub async fn go(_: (), _: chapplin::Ctx) -> chapplin::Result<super::T> {} } use m::go as run;",
    ];
    let sandbox = Sandbox::project(&[]);
    let head = tool("a").split("async fn").next().unwrap().to_owned() + &marked("T", "right");
    let generic =
        head.replace(", run)", ", run::<T>)") + "async fn run<X>(_: (), _: Ctx) -> Result<X> {}";
    for text in handlers.map(|it| format!("{head}{it}")).into_iter().chain([generic]) {
        sandbox.write("tools/a.rs", &text);
        assert!(declarations(&sandbox).contains("output: T;\n  meta: undefined;"), "{text}");
    }
}

#[test]
fn a_written_output_schema_is_never_wrapped() {
    let text = tool("a")
        .replace("Result<()>", "Result<Value>")
        .replace("run).", "run).output_schema(schema()).");
    let text = declarations(&Sandbox::project(&[("tools/a.rs", &text)]));
    assert!(text.contains("output: { [key: string]: unknown };"), "{text}");
}
