use serde_json::{Value, json};

use super::{Catalog, EditorTool};

fn tools(entries: Value) -> Vec<EditorTool> {
    let catalog = Catalog::read(&json!({ "Tools": entries }), false);
    catalog.unwrap().tools
}

fn with_parameters(schema: Value) -> EditorTool {
    tools(json!([{ "name": "tool", "parameterSchema": schema }])).remove(0)
}

#[test]
fn each_type_maps_and_keeps_only_a_default_that_fits() {
    let object = json!({ "type": "object", "properties": {} });
    for (parameter, expected) in [
        (
            json!({ "Type": "Int", "Description": "How many", "DefaultValue": 5, "Enum": null }),
            json!({ "type": "number", "description": "How many", "default": 5 }),
        ),
        (
            json!({ "Type": "bool", "DefaultValue": false, "Enum": [] }),
            json!({ "type": "boolean", "default": false }),
        ),
        (
            json!({ "Type": "string", "DefaultValue": 1, "Enum": ["EditMode", "PlayMode"] }),
            json!({ "type": "string", "enum": ["EditMode", "PlayMode"] }),
        ),
        (
            json!({ "Type": "string", "DefaultValue": "all", "Enum": ["all", "exact"] }),
            json!({ "type": "string", "enum": ["all", "exact"], "default": "all" }),
        ),
        (
            json!({ "Type": "array", "DefaultValue": null }),
            json!({ "anyOf": [{ "type": "array", "items": {} }, object] }),
        ),
        (
            json!({ "Type": "array", "DefaultValue": [1] }),
            json!({ "type": "array", "items": { "type": "number" }, "default": [1] }),
        ),
        (
            json!({ "Type": "string", "DefaultValue": null }),
            json!({ "anyOf": [{ "type": "string" }, object] }),
        ),
        (
            json!({ "Type": "object" }),
            json!({ "type": "object", "properties": {} }),
        ),
        (
            json!({ "Type": "Vector3", "DefaultValue": { "x": 0 } }),
            json!({ "type": "object", "properties": {}, "default": { "x": 0 } }),
        ),
    ] {
        let tool = with_parameters(json!({ "Properties": { "P": parameter } }));
        assert_eq!(tool.schema["properties"]["P"], expected);
    }
}

#[test]
fn no_parameters_is_an_object_with_no_properties() {
    for schema in [json!(null), json!({ "Properties": null, "Required": [] })] {
        let expected = json!({ "type": "object", "properties": {} });
        assert_eq!(with_parameters(schema).schema, expected);
    }
}

#[test]
fn a_renamed_parameter_is_required_and_sent_under_the_right_names() {
    let declared = json!({ "Properties": { "Größe": {} }, "Required": ["Größe", "Gone"] });
    let tool = with_parameters(declared);
    assert_eq!(tool.schema["required"], json!(["Gr__e"]));
    let arguments = serde_json::from_value(json!({ "Gr__e": "L", "Other": 1 })).unwrap();
    assert_eq!(tool.params(arguments), json!({ "Größe": "L", "Other": 1 }));
}

#[test]
fn tool_names_become_safe_and_distinct() {
    let long = "x".repeat(70);
    let wanted = ["get-logs", "a b", "a/b", "unity_status", "", &long, &long];
    let tools = tools(wanted.map(|name| json!({ "name": name })).into());
    let names: Vec<_> = tools.iter().map(|tool| &tool.name).collect();
    assert_eq!(
        names[..5],
        ["get-logs", "a_b", "a_b_2", "unity_status_3", "_4"]
    );
    assert_eq!(names[5..], [&long[..64], &format!("{}_5", &long[..62])]);
    assert!(tools.iter().map(|tool| &tool.method).eq(wanted));
}

#[test]
fn development_tools_are_listed_only_when_asked_for() {
    let reply = json!({ "Tools": [{ "name": "ping", "displayDevelopmentOnly": true }] });
    let count = |asked| Catalog::read(&reply, asked).unwrap().tools.len();
    assert_eq!((count(false), count(true)), (0, 1));
}

#[test]
fn a_bad_entry_costs_only_itself() {
    let reply = json!({ "Tools": [7, { "name": "bad", "description": 7 }, { "name": "good" }] });
    let catalog = Catalog::read(&reply, false).unwrap();
    assert_eq!((catalog.tools.len(), catalog.skipped.len()), (1, 2));
    assert!(catalog.skipped[1].starts_with(r#""bad": invalid type"#));
    assert_eq!(Catalog::read(&json!({ "Tools": null }), false), None);
}
