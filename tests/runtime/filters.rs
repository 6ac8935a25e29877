//! What a filter hides cannot be told from what does not exist.

use chapplin::prelude::*;
use chapplin::{Identity, Server, View};

use crate::http::{router, rpc, verify};
use crate::support::{idle, server};

#[derive(Deserialize, JsonSchema)]
struct Which {
    id: String,
}

async fn read(Which { id }: Which, _: Ctx) -> Result<Contents> {
    Ok(Contents::text(id))
}

async fn prompt(Which { id }: Which, _: Ctx) -> Result<Vec<PromptMessage>> {
    Ok(vec![PromptMessage::user(id)])
}

async fn suggest(_: Partial, _: Ctx) -> Result<Vec<String>> {
    Ok(vec!["7".into()])
}

/// Only the caller `a` sees what is tagged.
fn public() -> Server {
    let is_admin = |cx: &Ctx| cx.identity().is_some_and(|it| it.subject() == "a");
    let server = server().authenticate(verify).tool(idle("open"));
    server.filter(move |definition, cx| !definition.has_tag("admin") || is_admin(cx))
}

fn with_secrets() -> Server {
    let links = async |_| Ok::<_, Error>(vec![ResourceLink::new("seven", "secret://7")]);
    let resource = define_resource("secret", "secret://{id}", read).list(links);
    public()
        .tool(idle("purge").view(View::embedded("<p>Purged"), define_app()).tag("admin"))
        .tool(idle("scoped").scopes(["root"]).tag("admin"))
        .resource(resource.complete("id", suggest).tag("admin"))
        .prompt(define_prompt("plot", prompt).complete("id", suggest).tag("admin"))
}

#[tokio::test]
async fn every_answer_is_that_of_a_server_without_the_hidden_definitions() {
    let (hiding, lacking) = (router(with_secrets()), router(public()));
    let resources = rpc(&hiding, "a", "resources/list", json!({})).await.body;
    let view = &resources["result"]["resources"][0]["uri"];
    assert!(view.as_str().unwrap().starts_with("ui://"));
    let argument = json!({ "name": "id", "value": "" });
    let complete = |reference| json!({ "ref": reference, "argument": argument });
    for (method, params) in [
        ("tools/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("prompts/list", json!({})),
        ("tools/call", json!({ "name": "purge" })),
        ("tools/call", json!({ "name": "purge", "requestState": "forged" })),
        ("tools/call", json!({ "name": "scoped" })),
        ("resources/read", json!({ "uri": "secret://7" })),
        ("resources/read", json!({ "uri": view })),
        ("prompts/get", json!({ "name": "plot" })),
        ("completion/complete", complete(json!({ "type": "ref/prompt", "name": "plot" }))),
        (
            "completion/complete",
            complete(json!({ "type": "ref/resource", "uri": "secret://{id}" })),
        ),
    ] {
        let answer = async |router, key| {
            let reply = rpc(router, key, method, params.clone()).await;
            (reply.status, reply.headers, reply.body)
        };
        let hidden = answer(&hiding, "b").await;
        assert_eq!(hidden, answer(&lacking, "b").await, "{method} {params}");
        let shown = answer(&hiding, "a").await;
        assert!(hidden != shown || params.get("requestState").is_some(), "{method} {params}");
        assert_ne!(shown.2["result"]["cacheScope"], "public", "{method}");
    }
}

#[tokio::test]
async fn changes_to_hidden_definitions_are_not_announced() {
    for (name, expected) in [("a", vec!["tools", "secret://7"]), ("b", vec![])] {
        let server = with_secrets();
        let handle = server.handle();
        let client = server.test_client().identity(Identity::new(name));
        client.subscribe("secret://7").await.unwrap();
        handle.add_tool(idle("wipe").tag("admin")).unwrap();
        handle.resource_updated("secret://7");
        assert_eq!(client.notifications().await.unwrap(), expected);
    }
}

#[tokio::test]
async fn a_filter_that_panics_hides() {
    let server = server().tool(idle("open")).filter(|_, _| panic!("on purpose"));
    assert_eq!(server.test_client().listing().await.unwrap()["tools"], json!([]));
}

#[tokio::test]
async fn resources_and_prompts_have_scopes() {
    let resource = define_resource("secret", "secret://{id}", read).complete("id", suggest);
    let client = server()
        .resource(resource.scopes(["root"]))
        .prompt(define_prompt("plot", prompt).scopes(["root"]))
        .test_client();
    for (scope, status) in [("root", None), ("other", Some(403))] {
        let client = client.identity(Identity::new("ada").with_scopes([scope]));
        let errors = [
            client.read_resource("secret://7").await.err(),
            client.subscribe("secret://7").await.err(),
            client.complete_resource("secret://{id}", "id", "").await.err(),
            client.get_prompt("plot", json!({ "id": "7" })).await.err(),
        ];
        assert_eq!(errors.map(|error| error.map(|it| it.status().unwrap())), [status; 4]);
    }
}

#[tokio::test]
async fn one_failing_list_leaves_the_others() {
    let broken = async |_| Err::<Vec<ResourceLink>, _>(Error::msg("down"));
    let server = with_secrets().resource(define_resource("b", "b://{id}", read).list(broken));
    let listing = server.test_client().identity(Identity::new("a")).listing().await.unwrap();
    assert_eq!(listing["resources"][1]["uri"], "secret://7");
}
