//! A yes holds only for what was shown.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use chapplin::prelude::*;
use chapplin::testing::TestClient;
use chapplin::{Identity, Server};

use crate::http::{router, rpc, verify};
use crate::support::server;

async fn pay(_: Value, cx: Ctx) -> Result<String> {
    let price = cx.state::<Arc<AtomicU32>>()?.load(Ordering::Relaxed);
    let agreed = cx.confirm("sure", &format!("Pay ${price}?")).await?;
    Ok(format!("{agreed} ${price} {}", cx.idempotency_key()))
}

fn shop() -> (Server, Arc<AtomicU32>) {
    let price = Arc::new(AtomicU32::new(5));
    let tool = define_tool("pay", pay).confirm_by_token();
    (server().authenticate(verify).state(price.clone()).tool(tool), price)
}

fn yes_to(question: &Value) -> Value {
    let answers = json!({ "sure": { "action": "accept", "content": {} } });
    json!({ "name": "pay", "requestState": question["requestState"], "inputResponses": answers })
}

#[tokio::test]
async fn a_changed_question_is_asked_again_and_a_repeat_has_the_same_key() {
    let (server, price) = shop();
    let router = router(server);
    let call = async |params| rpc(&router, "a", "tools/call", params).await.body["result"].take();
    let message = |result: &Value| result["inputRequests"]["sure"]["params"]["message"].clone();

    let unasked = call(yes_to(&Value::Null)).await;
    assert_eq!(message(&unasked), "Pay $5?", "a yes to no question does not count");
    price.store(5000, Ordering::Relaxed);
    let changed = call(yes_to(&unasked)).await;
    assert_eq!(message(&changed), "Pay $5000?");

    let paid = call(yes_to(&changed)).await["content"].take();
    assert!(paid[0]["text"].as_str().unwrap().starts_with("true $5000 "));
    assert_eq!(call(yes_to(&changed)).await["content"], paid);
    let another = call(json!({ "name": "pay" })).await;
    assert_ne!(call(yes_to(&another)).await["content"], paid);
}

#[tokio::test]
async fn a_token_confirms_one_call_of_one_caller() {
    async fn call(client: &TestClient, item: u8, token: &Value) -> Result<String, Value> {
        let arguments = json!({ "item": item, "confirmationToken": token });
        let result = client.call_tool("pay", arguments).await.unwrap();
        match result.error_code() {
            Some("confirmation_required") => {
                assert!(result.text().contains("Pay $"));
                Err(result.error_data().unwrap()["confirmationToken"].clone())
            }
            _ => Ok(result.output().unwrap()),
        }
    }
    let (server, price) = shop();
    let client = server.test_client().without_questions();
    let [ada, bo] = ["ada", "bo"].map(|name| client.identity(Identity::new(name)));
    let token = call(&ada, 1, &Value::Null).await.unwrap_err();
    let paid = call(&ada, 1, &token).await.unwrap();
    assert!(paid.starts_with("true $5 "));
    assert_eq!(call(&ada, 1, &token).await.unwrap(), paid);

    assert!(call(&ada, 2, &token).await.is_err());
    assert!(call(&bo, 1, &token).await.is_err());
    assert!(call(&ada, 1, &json!("forged")).await.is_err());
    price.store(5000, Ordering::Relaxed);
    assert!(call(&ada, 1, &token).await.is_err());
}

#[tokio::test]
async fn a_token_does_not_spare_a_client_that_can_ask() {
    let client = shop().0.test_client().identity(Identity::new("ada"));
    let refusal = client.without_questions().call_tool("pay", ()).await.unwrap();
    let with_token = client.decline("sure");
    let result = with_token.call_tool("pay", refusal.error_data().unwrap()).await.unwrap();
    assert!(result.text().starts_with("false"));
}
