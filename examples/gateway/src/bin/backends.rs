//! What the gateway stands in front of: the API of `library.yaml`, and an MCP server for notes.

use chapplin::axum::Json;
use chapplin::axum::extract::{Path, RawQuery};
use chapplin::axum::http::StatusCode;
use chapplin::axum::routing::{get, post};
use chapplin::prelude::*;
use chapplin::{Server, ServerState};
use tokio::sync::Mutex;

type Books = Mutex<Vec<Book>>;
type Notes = Mutex<Vec<String>>;
type Refusal = (StatusCode, &'static str);

const NO_SUCH_BOOK: Refusal = (StatusCode::NOT_FOUND, "there is no such book");

#[derive(Clone, Serialize)]
struct Book {
    id: u32,
    title: &'static str,
    reader: Option<String>,
}

#[derive(Deserialize)]
struct Loan {
    reader: String,
}

#[derive(Deserialize, JsonSchema)]
struct Note {
    text: String,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let titles = ["Middlemarch", "Moby-Dick", "The Tale of Genji"];
    let books = (1..).zip(titles).map(|(id, title)| Book {
        id,
        title,
        reader: None,
    });
    let server = Server::new("notes", env!("CARGO_PKG_VERSION"))
        .state(Books::new(books.collect()))
        .state(Notes::default())
        .route("/books", get(list_books))
        .route("/books/{id}/loan", post(lend).delete(take_back))
        .tool(
            define_tool("add", add_note)
                .description("Add a note")
                .destructive(false),
        )
        .tool(
            define_tool("list", list_notes)
                .description("List all notes")
                .read_only(),
        );
    Ok(server.run().await?)
}

async fn list_books(books: ServerState<Books>, RawQuery(query): RawQuery) -> Json<Vec<Book>> {
    let only_available = query.as_deref() == Some("available=true");
    let mut books = books.lock().await.clone();
    books.retain(|book| !only_available || book.reader.is_none());
    Json(books)
}

async fn lend(
    books: ServerState<Books>,
    Path(id): Path<u32>,
    Json(loan): Json<Loan>,
) -> Result<Json<Book>, Refusal> {
    let mut books = books.lock().await;
    let book = books
        .iter_mut()
        .find(|book| book.id == id)
        .ok_or(NO_SUCH_BOOK)?;
    if book.reader.is_some() {
        return Err((StatusCode::CONFLICT, "this book is already lent"));
    }
    book.reader = Some(loan.reader);
    Ok(Json(book.clone()))
}

async fn take_back(books: ServerState<Books>, Path(id): Path<u32>) -> Result<StatusCode, Refusal> {
    let mut books = books.lock().await;
    books
        .iter_mut()
        .find(|book| book.id == id)
        .ok_or(NO_SUCH_BOOK)?
        .reader = None;
    Ok(StatusCode::NO_CONTENT)
}

async fn add_note(note: Note, cx: Ctx) -> Result<&'static str> {
    cx.state::<Notes>()?.lock().await.push(note.text);
    Ok("Noted.")
}

async fn list_notes(_: (), cx: Ctx) -> Result<Vec<String>> {
    Ok(cx.state::<Notes>()?.lock().await.clone())
}
