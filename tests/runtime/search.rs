//! `Server::search_tools`.

use std::sync::{Arc, Mutex};

use chapplin::Identity;
use chapplin::pipeline::{Call, Next};
use chapplin::prelude::*;
use chapplin::testing::TestClient;

use crate::support::{idle, server};

#[derive(Deserialize, JsonSchema)]
struct Refund {
    order: u32,
}

fn shop() -> chapplin::Server {
    let refund = define_tool("refundOrder", async |Refund { order }, cx: Ctx| {
        Ok::<_, Error>(format!("{order}: {}", cx.confirm("sure", "Refund it?").await?))
    });
    server()
        .tool(refund.description("Pay a customer back"))
        .tool(idle("list_orders").description("List the orders, refunded ones too").tag("pinned"))
        .tool(idle("list_categories").description("商品の分類を一覧する"))
        .tool(idle("purge_orders").tag("secret"))
        .tool(idle("export_orders").scopes(["export"]))
        .tool(idle("page_orders").visibility([Visibility::App]))
        .filter(|definition, _| !definition.has_tag("secret"))
        .search_tools()
}

fn names(list: &Value) -> Vec<&str> {
    list["tools"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

async fn search(client: &TestClient, query: &str) -> Value {
    client.call_tool("search_tools", json!({ "query": query })).await.unwrap().output().unwrap()
}

#[tokio::test]
async fn only_pinned_tools_are_listed_and_the_rest_are_found_by_their_words() {
    let client = shop().test_client().identity(Identity::new("ada"));
    assert_eq!(
        names(&client.listing().await.unwrap()),
        ["call_tool", "list_orders", "search_tools"]
    );
    let found = search(&client, "Refunding an order").await;
    assert_eq!(names(&found), ["refundOrder", "list_orders"]);
    assert_eq!(found["tools"][0]["inputSchema"]["required"], json!(["order"]));
    assert_eq!(names(&search(&client, "category").await), ["list_categories"]);
    assert_eq!(names(&search(&client, "分類").await), ["list_categories"]);
    assert!(names(&search(&client, "purge export page").await).is_empty());

    let exporter = client.identity(Identity::new("bob").with_scopes(["export"]));
    assert_eq!(names(&search(&exporter, "purge export page").await), ["export_orders"]);
}

#[tokio::test]
async fn a_forwarded_call_is_a_call_of_the_real_tool() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    let server = shop().around(move |call: Call, next: Next| {
        record.lock().unwrap().push(call.name().to_owned());
        next.run(call)
    });
    let client = server.test_client().identity(Identity::new("ada")).answer("sure", true);
    let call = async |name: &str, arguments: Value| {
        client.call_tool("call_tool", json!({ "name": name, "arguments": arguments })).await
    };
    assert_eq!(call("refundOrder", json!({ "order": 7 })).await.unwrap().text(), "7: true");
    assert_eq!(*seen.lock().unwrap(), ["refundOrder", "refundOrder"]);
    assert!(call("refundOrder", json!({})).await.unwrap().text().contains("`order`"));
    assert_eq!(call("export_orders", json!({})).await.unwrap_err().status(), Some(403));
    for name in ["purge_orders", "page_orders", "call_tool", "nothing"] {
        let result = call(name, Value::Null).await.unwrap();
        assert_eq!(result.text(), format!("no tool is named \"{name}\": see `search_tools`"));
    }
}
