//! What a caller sees of an error, in a debug build and in a release build.

use std::num::ParseIntError;

use chapplin::pipeline::{Call, Next, Outcome};
use chapplin::prelude::*;
use chapplin::{ErrorKind, Policy, Server};

use crate::http::{router, rpc};
use crate::support::server;

const CAUSE: &str = "invalid digit found in string";

async fn parse(_: (), _: Ctx) -> Result<u8> {
    Ok("x".parse()?)
}

fn parser() -> Server {
    server().tool(define_tool("parse", parse))
}

async fn text_on_the_wire(server: Server) -> String {
    let reply = rpc(&router(server), "", "tools/call", json!({ "name": "parse" })).await;
    reply.body["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_debug_build_marks_what_a_release_build_hides() {
    let debug = text_on_the_wire(parser().policy(Policy::DEBUG)).await;
    assert!(debug.starts_with(CAUSE) && debug.contains("A release build hides this"), "{debug}");
    let release = text_on_the_wire(parser().policy(Policy::RELEASE)).await;
    assert!(release.starts_with("internal error (log reference "), "{release}");

    let client = parser().test_client();
    assert_eq!(client.call_tool("parse", ()).await.unwrap().text(), CAUSE);
    let masked = client.masked().call_tool("parse", ()).await.unwrap().text();
    assert!(masked.starts_with("internal error (log reference "), "{masked}");
}

#[tokio::test]
async fn only_an_exposed_type_is_shown() {
    let release = || parser().policy(Policy::RELEASE);
    assert_eq!(text_on_the_wire(release().expose::<ParseIntError>()).await, CAUSE);
    assert!(!text_on_the_wire(release().expose::<std::io::Error>()).await.contains(CAUSE));
}

#[tokio::test]
async fn middleware_sees_the_kind_and_the_type_of_an_exposed_error() {
    async fn recover(call: Call, next: Next) -> Result<Outcome> {
        let error = next.run(call).await.unwrap_err();
        assert_eq!((error.kind(), error.get_code()), (ErrorKind::Invalid, Some("not_a_number")));
        Ok(Outcome::text(error.downcast_ref::<ParseIntError>().unwrap().to_string()))
    }
    let explain = |_: &ParseIntError| Error::invalid("send a number").code("not_a_number");
    assert_eq!(text_on_the_wire(parser().expose_with(explain).around(recover)).await, CAUSE);
}

#[tokio::test]
async fn a_code_and_data_reach_the_model_and_the_view() {
    let error = || Error::invalid("too much").code("too_much").data(json!({ "paid": 5 }));
    let client = server()
        .tool(define_tool("refund", move |(): (), _| async move { Err::<(), _>(error()) }))
        .resource(define_resource("r", "r://a", move |(): (), _| async move {
            Err::<Contents, _>(error())
        }))
        .test_client()
        .masked();
    let result = client.call_tool("refund", ()).await.unwrap();
    let details = json!({ "code": "too_much", "data": { "paid": 5 } });
    assert_eq!(result.text(), format!("too much\n{details}"));
    assert_eq!(result.to_json()["_meta"]["chapplin/error"], details);
    assert_eq!(client.read_resource("r://a").await.unwrap_err().error_code(), Some("too_much"));
}
