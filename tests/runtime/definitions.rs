//! What a server lists, and how that changes while it runs.

use chapplin::prelude::*;
use chapplin::testing::TestClient;

use crate::support::{idle, refusal, server};

async fn names(client: &TestClient) -> Vec<String> {
    let tools = client.listing().await.unwrap()["tools"].take();
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

fn note(name: &str, uri: &str) -> Resource {
    define_resource(name, uri, async |(): (), _| Ok::<_, Error>(Contents::text("")))
}

#[tokio::test]
async fn the_listing_has_all_that_the_builders_set() {
    let tool = idle("erase")
        .title("Erase")
        .description("Erase a note")
        .destructive(true)
        .idempotent()
        .open_world(false)
        .icon(
            Icon::new("https://example.com/a.png").mime_type("image/png").size("48x48").for_dark(),
        )
        .meta("example.com/cost", 2)
        .visibility([Visibility::App]);
    let client = server().title("Notes").instructions("Be brief.").tool(tool).test_client();
    let expected = json!({
        "server": { "name": "test", "title": "Notes" },
        "instructions": "Be brief.",
        "tools": [{
            "name": "erase",
            "title": "Erase",
            "description": "Erase a note",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "title": "Erase", "readOnlyHint": false, "destructiveHint": true, "idempotentHint": true, "openWorldHint": false },
            "icons": [{ "src": "https://example.com/a.png", "mimeType": "image/png", "sizes": ["48x48"], "theme": "dark" }],
            "_meta": { "example.com/cost": 2, "ui": { "visibility": ["app"] } },
        }],
        "resources": [],
        "resourceTemplates": [],
        "prompts": [],
    });
    assert_eq!(client.listing().await.unwrap(), expected);
}

#[tokio::test]
async fn all_clashes_are_reported_at_once() {
    let prompt = || define_prompt("p", async |(): (), _| Ok::<_, Error>(Vec::new()));
    let clashing = || {
        let server = server().tool(idle("t")).tool(idle("t")).prompt(prompt()).prompt(prompt());
        server
            .resource(note("a", "x://1"))
            .resource(note("a", "x://2"))
            .resource(note("b", "x://1"))
    };
    let expected = "two tools are named `t`: rename one\n\
                    two prompts are named `p`: rename one\n\
                    two resources are named `a`: rename one\n\
                    the resources `a` and `b` are both at `x://1`: move one";
    assert_eq!(refusal(clashing()), expected);
    assert_eq!(
        clashing().test_client().call_tool("t", ()).await.unwrap_err().to_string(),
        expected
    );
}

#[tokio::test]
async fn the_handle_adds_replaces_and_removes() {
    let server = server();
    let (handle, client) = (server.handle(), server.test_client());

    handle.add_tool(idle("a")).unwrap();
    handle.add_tool(define_tool("a", async |(): (), _| Ok::<_, Error>("new"))).unwrap();
    assert_eq!(client.call_tool("a", ()).await.unwrap().text(), "new");
    assert_eq!((handle.remove_tool("a"), handle.remove_tool("a")), (true, false));
    assert_eq!(client.notices(), ["tools"; 3]);

    handle.add_resource(note("n", "x://1")).unwrap();
    handle.add_resource(note("n", "x://2")).unwrap();
    assert!(
        client.read_resource("x://1").await.is_err() && client.read_resource("x://2").await.is_ok()
    );
    handle.resource_updated("x://2");
    assert!(handle.remove_resource("n") && client.read_resource("x://2").await.is_err());
    assert_eq!(client.notices(), ["resources", "resources", "x://2", "resources"]);
}

#[tokio::test]
async fn a_group_of_tools_is_replaced_whole_or_not_at_all() {
    let server = server().tool(idle("status"));
    let (handle, client) = (server.handle(), server.test_client());
    let set = |names: &[&str]| handle.set_tools("editor", names.iter().map(|name| idle(name)));

    set(&["b", "a"]).unwrap();
    set(&["a", "b"]).unwrap();
    assert_eq!(client.notices(), ["tools"], "the same list is no change");

    let error = set(&["c", "status"]).unwrap_err().to_string();
    assert_eq!(error, "a tool outside `editor` is already named `status`");
    assert_eq!(names(&client).await, ["a", "b", "status"]);

    set(&["c"]).unwrap();
    assert_eq!(names(&client).await, ["c", "status"]);
    assert_eq!(client.notices(), ["tools"]);
}

#[tokio::test]
async fn a_list_or_an_unknown_name_waits_for_discovery() {
    let discovering = || {
        let discover = async |cx: Ctx| {
            tokio::task::yield_now().await;
            cx.server().add_tool(idle(cx.client_name().unwrap())).unwrap();
        };
        server().before_tools_list(discover).test_client()
    };
    assert_eq!(names(&discovering()).await, ["test-client"]);
    assert!(discovering().call_tool("test-client", ()).await.is_ok());
}
