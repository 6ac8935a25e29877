//! Resources, templates, prompts and completion.

use chapplin::View;
use chapplin::prelude::*;

use crate::corpus::Pace;
use crate::support::{idle, refusal, server};

fn fixed(name: &str, uri: &str) -> Resource {
    let name = name.to_owned();
    define_resource(name.clone(), uri, move |(): (), _| {
        std::future::ready(Ok::<_, Error>(Contents::text(&name)))
    })
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Trip {
    /// The number of the trip.
    id: u32,
    pace: Option<Pace>,
    #[serde(default)]
    scenic: bool,
}

async fn read_trip(trip: Trip, _: Ctx) -> Result<Contents> {
    match trip.id {
        0 => Err(Error::not_found("there is no trip 0")),
        1 => Err(Error::msg("the archive is closed")),
        _ => Contents::json(&trip),
    }
}

#[tokio::test]
async fn the_runtime_fills_in_uri_type_and_base64() {
    let read = async |(): (), cx: Ctx| {
        Ok::<_, Error>(vec![
            Contents::blob([0, 255]).meta("of", cx.resource_uri()),
            Contents::text("a").uri("x://all/a").mime_type("text/csv"),
        ])
    };
    let client = server()
        .resource(define_resource("all", "x://all", read).mime_type("image/png"))
        .test_client();
    let contents: Vec<_> =
        client.read_resource("x://all").await.unwrap().iter().map(Contents::to_json).collect();
    let blob = json!({ "uri": "x://all", "mimeType": "image/png", "blob": "AP8=", "_meta": { "of": "x://all" } });
    assert_eq!(
        contents,
        [blob, json!({ "uri": "x://all/a", "mimeType": "text/csv", "text": "a" })]
    );
}

#[tokio::test]
async fn variables_are_parsed_and_a_bad_one_is_not_found() {
    let client = server()
        .resource(define_resource("trip", "trips://{id}{?pace,scenic}", read_trip))
        .test_client();
    let contents = client.read_resource("trips://7?scenic=true&other=1&pace=fast").await.unwrap();
    assert_eq!(contents[0].as_text(), Some(r#"{"id":7,"pace":"fast","scenic":true}"#));
    assert_eq!(contents[0].to_json()["mimeType"], "application/json");

    for (uri, code, message) in [
        (
            "trips://x",
            -32002,
            r#"no resource is at trips://x: invalid variable `id`: expected an integer, got "x""#,
        ),
        ("trips://7/8", -32002, "no resource is at trips://7/8"),
        ("trips://0", -32002, "there is no trip 0"),
        ("trips://1", -32603, "the archive is closed"),
        (&"7".repeat(9000), -32602, "a URI may have at most 8192 bytes"),
    ] {
        let error = client.read_resource(uri).await.unwrap_err();
        assert_eq!((error.code(), error.to_string().as_str()), (Some(code), message));
    }
}

#[tokio::test]
async fn the_most_specific_definition_is_read() {
    let client = server()
        .resource(fixed("any", "x://{+path}"))
        .resource(fixed("note", "x://notes/{id}"))
        .resource(fixed("first", "x://notes/1"))
        .test_client();
    for (uri, name) in [("x://notes/1", "first"), ("x://notes/2", "note"), ("x://notes/2/3", "any")]
    {
        assert_eq!(client.read_resource(uri).await.unwrap()[0].as_text(), Some(name));
    }
}

#[tokio::test]
async fn equivalent_spellings_read_the_same_resource() {
    let client = server()
        .resource(fixed("any", "riverwatch://{+path}"))
        .resource(fixed("levels", "RiverWatch://levels"))
        .resource(fixed("spaced", "x://Docs/my notes/crêpes~"))
        .resource(fixed("encoded", "x://docs/caf%c3%a9"))
        .resource(fixed("home", "https://example.com"))
        .resource(fixed("slash", "x://docs/a%2Fb"))
        .resource(fixed("upper", "x://TWIN"))
        .resource(fixed("lower", "x://twin"))
        .tool(idle("showChart").view(View::embedded("view"), define_app()))
        .test_client();
    for (uri, name) in [
        ("riverwatch://levels", Some("levels")),
        ("RIVERWATCH://LEVELS", Some("levels")),
        ("x://docs/my%20notes/cr%C3%AApes%7E", Some("spaced")),
        ("X://docs/other/.././my%20notes/cr%c3%aape%73~", Some("spaced")),
        ("x://docs/café", Some("encoded")),
        ("https://EXAMPLE.com:443/", Some("home")),
        ("x://docs/a%2fb", Some("slash")),
        ("x://TWIN", Some("upper")),
        ("x://twin", Some("lower")),
        ("UI://showchart/%61pp.html", Some("view")),
        ("x://docs/a/b", None),
        ("x://docs/Café", None),
        ("https://example.com:80/", None),
    ] {
        let contents = client.read_resource(uri).await.ok();
        assert_eq!(contents.as_ref().and_then(|all| all[0].as_text()), name, "{uri}");
    }
}

#[tokio::test]
async fn equivalent_spellings_give_a_template_the_same_variables() {
    let read = async |variables: Value, _| Contents::json(&variables);
    let client = server()
        .resource(define_resource("menu", "Kitchen://menus/crêpes/{dish}{?größe}", read))
        .resource(define_resource("user", "users://{name}", read))
        .test_client();
    for (uri, variables) in [
        ("Kitchen://menus/crêpes/plain", r#"{"dish":"plain"}"#),
        ("kitchen://MENUS/cr%C3%AApes/%70lain", r#"{"dish":"plain"}"#),
        ("kitchen://menus/x/../cr%c3%aapes/a%2Fb 5%", r#"{"dish":"a/b 5%"}"#),
        ("kitchen://menus/crêpes/a?gr%C3%B6%C3%9Fe=%2541", r#"{"dish":"a","größe":"%41"}"#),
        ("USERS://Ada", r#"{"name":"Ada"}"#),
    ] {
        let contents = &client.read_resource(uri).await.unwrap()[0];
        assert_eq!(contents.as_text(), Some(variables));
        assert_eq!(contents.to_json()["uri"], uri, "the client's own spelling comes back");
    }
}

#[tokio::test]
async fn instances_are_listed_after_fixed_resources() {
    let list = async |_| Ok::<_, Error>(vec![ResourceLink::new("seven", "trips://7").size(3)]);
    let trips =
        define_resource("a-trip", "trips://{id}", read_trip).mime_type("text/csv").list(list);
    let listing = server()
        .resource(trips)
        .resource(fixed("z", "x://z"))
        .test_client()
        .listing()
        .await
        .unwrap();
    let instance =
        json!({ "uri": "trips://7", "name": "seven", "mimeType": "text/csv", "size": 3 });
    assert_eq!(listing["resources"], json!([{ "uri": "x://z", "name": "z" }, instance]));
    let template =
        json!({ "uriTemplate": "trips://{id}", "name": "a-trip", "mimeType": "text/csv" });
    assert_eq!(listing["resourceTemplates"], json!([template]));
}

#[tokio::test]
async fn a_list_that_fails_or_panics_costs_only_its_own_instances() {
    let failing = define_resource("a", "a://{id}", read_trip)
        .list(async |_| Err::<Vec<ResourceLink>, _>(Error::msg("the database is down")));
    let panicking = define_resource("b", "b://{id}", read_trip)
        .list(async |_| -> Result<Vec<ResourceLink>> { panic!("a bug") });
    let working = define_resource("c", "c://{id}", read_trip)
        .list(async |_| Ok::<_, Error>(vec![ResourceLink::new("seven", "c://7")]));
    let client = server().resource(failing).resource(panicking).resource(working).test_client();
    let listing = client.listing().await.unwrap();
    assert_eq!(listing["resources"], json!([{ "uri": "c://7", "name": "seven" }]));
}

#[test]
fn a_uri_must_agree_with_its_struct() {
    let trip = |uri| define_resource("t", uri, read_trip);
    let suggest = async |_, _| Ok::<_, Error>(Vec::new());
    for (resource, expected) in [
        (trip("trips://all"), "requires `id`, but `trips://all` has no `{id}`"),
        (trip("trips://{id}/{leg}"), "has `leg` in its URI, but no such field in its input"),
        (trip("trips://{id"), "has a broken URI template: a `{` has no `}`"),
        (
            trip("trips://{id}").complete("di", suggest),
            "completes `di`, which is no field of its input",
        ),
        (fixed("t", "notes"), "needs a URI with a scheme, such as `app://notes`"),
    ] {
        assert_eq!(refusal(server().resource(resource)), format!("the resource `t` {expected}"));
    }
}

fn plan() -> Prompt {
    define_prompt("plan", async |trip: Trip, _| {
        Ok::<_, Error>(vec![PromptMessage::user(json!(trip).to_string())])
    })
}

#[tokio::test]
async fn prompt_arguments_are_listed_and_parsed() {
    let client = server().prompt(plan()).test_client();
    let arguments = &client.listing().await.unwrap()["prompts"][0]["arguments"];
    assert_eq!(
        arguments[0],
        json!({ "name": "id", "description": "The number of the trip.", "required": true })
    );
    assert_eq!(arguments[2], json!({ "name": "scenic", "required": false }));

    let messages = client
        .get_prompt("plan", json!({ "id": "7", "pace": "", "scenic": "true" }))
        .await
        .unwrap();
    assert_eq!(messages[0].as_text(), Some(r#"{"id":7,"pace":null,"scenic":true}"#));

    let error = client.get_prompt("plan", ()).await.unwrap_err();
    assert_eq!(error.code(), Some(-32602));
    assert_eq!(error.to_string(), "invalid argument `id`: missing; expected an integer");
}

#[tokio::test]
async fn enums_complete_by_themselves_and_callbacks_are_capped() {
    let ids =
        async |typed: Partial, _| Ok::<_, Error>(typed.filter((0..500).map(|id| id.to_string())));
    let template = "trips://{id}{?pace}";
    let client = server()
        .prompt(plan().complete("id", ids))
        .resource(define_resource("t", template, read_trip))
        .test_client();

    assert_eq!(client.complete_prompt("plan", "pace", "S").await.unwrap(), ["steady", "slow"]);
    assert_eq!(client.complete_prompt("plan", "scenic", "t").await.unwrap(), ["true"]);
    assert_eq!(client.complete_prompt("plan", "id", "499").await.unwrap(), ["499"]);
    assert_eq!(client.complete_prompt("plan", "id", "").await.unwrap().len(), 100);
    assert_eq!(client.complete_resource(template, "pace", "f").await.unwrap(), ["fast"]);
    assert!(client.complete_resource(template, "id", "").await.unwrap().is_empty());
    assert_eq!(client.complete_prompt("absent", "id", "").await.unwrap_err().code(), Some(-32602));
}
