//! `chapplin import openapi`: what it writes, what it refuses, and importing again.

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, snapshot};

const DEPOT: &str = include_str!("../fixtures/openapi/depot.yaml");
const AWKWARD: &str = include_str!("../fixtures/openapi/awkward.yaml");

fn project() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.run(&["new", ".", "--name", "demo", "--ui", "none", "--no-git"]).succeeded();
    sandbox
}

fn import(sandbox: &Sandbox, document: &str, flags: &[&str]) -> Outcome {
    let file = if document.starts_with('{') { "api.json" } else { "api.yaml" };
    sandbox.write(file, document);
    sandbox.run(&[&["import", "openapi", file, "--name", "depot"], flags].concat())
}

fn document(paths: impl IntoIterator<Item = (String, Value)>, schemas: Value) -> String {
    let paths = Value::Object(paths.into_iter().collect());
    let servers = json!([{ "url": "https://depot.example" }]);
    json!({ "openapi": "3.1.0", "servers": servers, "paths": paths, "components": { "schemas": schemas } }).to_string()
}

#[test]
fn the_tools_are_ordinary_files() {
    let sandbox = project();
    let outcome = import(&sandbox, DEPOT, &[]).succeeded();
    let files = sandbox.list("tools/depot").into_iter().filter(|it| it.ends_with(".rs"));
    snapshot("import_depot", format!("{}\n{}", summary(&outcome), sandbox.show(files)));
    assert!(sandbox.read("Cargo.toml").contains(r#"features = ["api"]"#));
    assert!(sandbox.path(".chapplin/runtime/src/api/mod.rs").exists());
    sandbox.run(&["gen", "--check", "--deny-warnings"]).succeeded();

    let other = project();
    import(&other, &format!("\u{feff}{}", DEPOT.replace('\n', "\r\n")), &[]).succeeded();
    assert_eq!(other.show(other.list("tools")), sandbox.show(sandbox.list("tools")));
}

/// Without `gen`'s line, which counts the runtime's files.
fn summary(outcome: &Outcome) -> String {
    outcome.stderr.split_inclusive('\n').filter(|it| !it.contains("Generated")).collect()
}

#[test]
fn awkward_names_and_texts_stay_names_and_texts() {
    let sandbox = project();
    let outcome = import(&sandbox, AWKWARD, &[]).succeeded();
    let shown = sandbox.show(["tools/depot/post_type.rs", "tools/depot/client.rs"]);
    let files = sandbox.list("tools/depot").join("\n");
    snapshot("import_awkward", format!("{}\n{files}\n{shown}", summary(&outcome)));
    sandbox.run(&["gen", "--check", "--deny-warnings"]).succeeded();
}

#[test]
fn importing_again_updates_only_what_the_user_has_not_edited() {
    let sandbox = project();
    import(&sandbox, DEPOT, &[]).succeeded();
    let edit = |file: &str, change: fn(String) -> String| {
        let path = format!("tools/depot/{file}.rs");
        sandbox.write(&path, change(sandbox.read(&path)));
    };
    edit("list_parcels", |text| text + "// Mine.\n");
    edit("file_claim", |text| text.replace("File claim", "File  claim"));
    // Neither layout nor line ends are an edit.
    edit("create_parcel", |text| text.replace(")\n        .", ").").replace('\n', "\r\n"));
    let mine = sandbox.show(["tools/depot/list_parcels.rs", "tools/depot/file_claim.rs"]);

    let newer = (DEPOT.replace("List parcels", "List all parcels"))
        .replace("weightKg", "weightGrams")
        .replace("operationId: fileClaim", "operationId: makeClaim")
        .replace("operationId: addPhoto", "operationId: addPicture");
    snapshot("import_again", summary(&import(&sandbox, &newer, &[]).succeeded()));
    assert_eq!(sandbox.show(["tools/depot/list_parcels.rs", "tools/depot/file_claim.rs"]), mine);
    assert!(sandbox.read("tools/depot/create_parcel.rs").contains("weight_grams"));
    assert!(!sandbox.path("tools/depot/add_photo.rs").exists());
}

#[test]
fn a_file_that_no_import_wrote_is_never_replaced() {
    let sandbox = project();
    sandbox.write("tools/depot/pay.rs", "// Mine.\n");
    for _ in 0..2 {
        let outcome = import(&sandbox, DEPOT, &[]).succeeded();
        assert!(outcome.stderr.contains("pay.rs: no import wrote it"), "{outcome}");
        assert_eq!(sandbox.read("tools/depot/pay.rs"), "// Mine.\n");
    }
}

#[test]
fn a_large_document_needs_a_selection_and_selections_add_up() {
    let operation = |index: usize| match index % 2 {
        0 => json!({ "get": { "operationId": format!("get{index}"), "tags": ["Even"] } }),
        _ => json!({ "get": { "operationId": format!("get{index}") } }),
    };
    let large = document((0..41).map(|it| (format!("/v1/odds/{it}"), operation(it))), json!({}));
    let sandbox = project();
    let refused = [&[][..], &["--tag", "nope"], &["--only", "gett3"]]
        .map(|it| import(&sandbox, &large, it).to_string());
    snapshot("import_selection", refused.join("\n"));
    assert!(!sandbox.path("tools/depot").exists());

    let count = |flags: &[&str]| {
        import(&sandbox, &large, flags).succeeded();
        sandbox.list("tools/depot").iter().filter(|it| it.contains("/get")).count()
    };
    assert_eq!(count(&["--only", "get1", "--only", "GET /v1/odds/3"]), 2);
    assert_eq!(count(&["--tag", "even"]), 23);
    assert_eq!(count(&[]), 23);
    assert_eq!(count(&["--all", "--except", "get1"]), 40);
}

#[test]
fn a_broken_document_gets_a_located_error_and_changes_nothing() {
    let sandbox = project();
    let state = || sandbox.show(sandbox.list(".").iter().filter(|it| !it.starts_with("api.")));
    let before = state();
    let broken = [
        "{\n  \"openapi\": \"3.1.0\",\n  \"paths\": {,}\n}".to_owned(),
        "openapi: 3.1.0\npaths:\n  /é: [\n".to_owned(),
        "name: not it\n".to_owned(),
        "openapi: 4.0.0\n".to_owned(),
        "openapi: 3.1.0\npaths: {}\n".to_owned(),
        "# é\nopenapi: 3.1.0\npaths:\n  /a:\n    get:\n      parameters:\n        - in: query\n"
            .to_owned(),
        "openapi: 3.1.0\npaths:\n  /a:\n    $ref: '#/paths/~1a'\n".to_owned(),
        DEPOT.replace("    Named:", "    Renamed:"),
        format!("{{\"openapi\":\"3.1.0\",\"a\":{}", "[".repeat(100_000)),
    ];
    let outcomes = broken.map(|document| import(&sandbox, &document, &[]).to_string());
    snapshot("import_broken", outcomes.join("\n"));
    assert_eq!(state(), before);

    sandbox.write(
        "tools/mine.rs",
        sandbox.read("tools/greet.rs").replace("\"greet\"", "\"depot_pay\""),
    );
    let before = state();
    let outcome = import(&sandbox, DEPOT, &[]);
    assert!(outcome.code == 1 && outcome.stderr.contains("`depot_pay`"), "{outcome}");
    assert_eq!(state(), before);
}

#[test]
fn schemas_that_multiply_are_cut_short() {
    let reference = |level: usize| json!({ "$ref": format!("#/components/schemas/Level{level}") });
    let level = |it: usize| json!({ "properties": { "a": reference(it + 1), "b": reference(it + 1), "c": reference(it + 1) } });
    let mut schemas: serde_json::Map<_, _> =
        (0..500).map(|it| (format!("Level{it}"), level(it))).collect();
    schemas.insert("Level500".into(), json!({ "type": "string" }));
    let post = json!({ "post": { "requestBody": { "content": { "application/json": { "schema": reference(0) } } } } });
    let sandbox = project();
    import(&sandbox, &document([("/a".to_owned(), post)], schemas.into()), &[]).succeeded();
    assert!(sandbox.list("tools/depot/types").len() <= 8);
}

#[test]
fn credentials_that_the_document_never_uses_get_a_warning() {
    let careless = DEPOT
        .replace("      operationId:", "      x-id:")
        .replace("security: [{", "x-security: [{");
    let sandbox = project();
    assert!(import(&sandbox, &careless, &[]).stderr.contains("--always-authenticate"));
    assert!(!sandbox.read("tools/depot/get_parcels.rs").contains("request.auth"));
    import(&sandbox, &careless, &["--always-authenticate"]).succeeded();
    import(&sandbox, &careless, &[]).succeeded();
    assert!(sandbox.read("tools/depot/get_parcels.rs").contains("request.auth(&[BEARER])"));
}

#[test]
fn a_scheme_that_is_not_defined_is_guessed_with_a_warning() {
    let get = json!({ "get": { "security": [{ "key": [] }] } });
    let sandbox = project();
    let outcome = import(&sandbox, &document([("/a".to_owned(), get)], json!({})), &[]).succeeded();
    assert!(outcome.stderr.contains(r#"does not define the security scheme "key""#), "{outcome}");
    assert!(sandbox.read("tools/depot/get_a.rs").contains("request.auth(&[BEARER])"));
}

#[test]
fn an_import_can_have_a_crate_of_its_own() {
    let sandbox = project();
    let manifest = sandbox.read("Cargo.toml");
    assert_eq!(import(&sandbox, DEPOT, &["--crate", "--tag", "nope"]).code, 1);
    assert!(!sandbox.path("crates").exists() && sandbox.read("Cargo.toml") == manifest);

    import(&sandbox, DEPOT, &["--crate"]).succeeded();
    assert!(sandbox.read("crates/depot/Cargo.toml").contains(r#"features = ["api"]"#));
    assert!(sandbox.path(".chapplin/runtime/src/api/mod.rs").exists());
    // The next import finds it there.
    import(&sandbox, &DEPOT.replace("List parcels", "List them"), &[]).succeeded();
    assert!(sandbox.read("crates/depot/tools/depot/list_parcels.rs").contains("List them"));
    sandbox.run(&["gen", "--check", "--deny-warnings"]).succeeded();
}
