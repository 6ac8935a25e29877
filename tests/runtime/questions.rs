//! Questions to the client, and the test client's answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use chapplin::prelude::*;

use crate::corpus::{Pace, Plain};
use crate::support::{client, server};

#[derive(Debug, Deserialize, JsonSchema)]
struct Booking {
    #[schemars(range(min = 1))]
    seats: u8,
    pace: Option<Pace>,
    #[serde(default)]
    stops: Vec<Pace>,
    host: Option<std::net::Ipv4Addr>,
}

async fn book((): (), cx: Ctx) -> Result<String> {
    let Some(booking) = cx.elicit::<Booking>("booking", "Book a trip").await?.accepted() else {
        return Ok("not booked".into());
    };
    let sure = cx.confirm("sure", &format!("Book {} seats?", booking.seats)).await?;
    Ok(format!("{sure} {:?} {:?} {:?}", booking.pace, booking.stops, booking.host))
}

#[tokio::test]
async fn forms_are_typed_and_asked_in_turn() {
    let client = client(define_tool("book", book));
    let booking = client.answer("booking", json!({ "seats": 2, "stops": ["fast"] }));

    let result = booking.answer("sure", true).call_tool("book", ()).await.unwrap();
    assert_eq!(result.text(), "true None [Fast] None");
    assert_eq!(result.question("sure").unwrap()["message"], "Book 2 seats?");
    let form = &result.question("booking").unwrap()["requestedSchema"];
    assert_eq!(form["required"], json!(["seats"]));
    assert_eq!(form["properties"]["pace"]["enum"], json!(["steady", "slow", "fast"]));

    assert!(
        booking.decline("sure").call_tool("book", ()).await.unwrap().text().starts_with("false")
    );
    assert_eq!(client.decline("booking").call_tool("book", ()).await.unwrap().text(), "not booked");
}

#[tokio::test]
async fn a_missing_or_unfit_answer_fails_the_test_clearly() {
    let client = client(define_tool("book", book));
    let error = client.call_tool("book", ()).await.unwrap_err().to_string();
    assert!(
        error.starts_with(
            r#"the handler asks `booking`, so call it on `client.answer("booking", …)`"#
        )
    );

    let error =
        client.answer("booking", json!({ "seats": 0 })).call_tool("book", ()).await.unwrap_err();
    assert!(error.to_string().starts_with(r#"the answer {"seats":0} does not fit `booking`"#));
}

#[tokio::test]
async fn a_client_that_cannot_answer_gets_an_error_at_once() {
    let error = client(define_tool("book", book))
        .without_questions()
        .call_tool("book", ())
        .await
        .unwrap_err();
    assert_eq!(error.code(), Some(-32021));
    assert!(error.to_string().contains("needs a client that supports elicitation"));
}

#[tokio::test]
async fn joined_questions_take_one_round_and_nothing_runs_past_an_open_one() {
    type Counts = Arc<[AtomicU8; 2]>;
    async fn ask((): (), cx: Ctx) -> Result<String> {
        let [started, finished] = &**cx.state::<Counts>()?;
        started.fetch_add(1, Ordering::SeqCst);
        // Even a handler that ignores errors does not get past its questions.
        let (poem, roots) = tokio::join!(cx.sample("poem", "Write a poem"), cx.roots("roots"));
        finished.fetch_add(1, Ordering::SeqCst);
        Ok(format!("{} in {}", poem?.text(), roots?[0].uri))
    }
    let counts = Counts::default();
    let client = server().state(counts.clone()).tool(define_tool("ask", ask)).test_client();
    let client = client.answer("poem", "Roses").answer("roots", vec!["file:///notes"]);
    assert_eq!(client.call_tool("ask", ()).await.unwrap().text(), "Roses in file:///notes");
    assert_eq!(counts.each_ref().map(|count| count.load(Ordering::SeqCst)), [2, 1]);
}

#[tokio::test]
async fn resources_can_ask_and_a_nested_form_is_the_servers_fault() {
    let read = async |(): (), cx: Ctx| {
        Ok::<_, Error>(Contents::text(cx.confirm("show", "Show?").await?.to_string()))
    };
    let nested = async |(): (), cx: Ctx| cx.elicit::<Plain>("plain", "Fill in").await.map(drop);
    let client = server()
        .resource(define_resource("r", "x://r", read))
        .tool(define_tool("nested", nested))
        .test_client();

    assert_eq!(
        client.answer("show", true).read_resource("x://r").await.unwrap()[0].as_text(),
        Some("true")
    );
    let text = client.call_tool("nested", ()).await.unwrap().text();
    assert!(text.starts_with("the protocol cannot carry the question `plain`"), "{text}");
}
