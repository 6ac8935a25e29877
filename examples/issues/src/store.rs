//! The database. SQLite blocks, so every query runs on tokio's blocking threads.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use chapplin::{Error, Result};
use rusqlite::{Connection, OptionalExtension, Row};

use crate::issue::{Comment, Counts, Issue, Priority, Status, Summary};

/// The most issues that one search gives.
pub const PAGE: u32 = 50;

const SUMMARY: &str = "number, title, closed, priority, author, created,
    (SELECT count(*) FROM comment WHERE comment.issue = number) AS comment_count";

/// Handlers and the app's own routes share one of these. It is cheap to clone.
#[derive(Clone)]
pub struct Store(Arc<Mutex<Connection>>);

impl Store {
    /// `:memory:` makes a database that ends with the process.
    pub fn open(path: impl AsRef<Path>) -> rusqlite::Result<Self> {
        let db = Connection::open(path)?;
        db.execute_batch(include_str!("schema.sql"))?;
        Ok(Self(Arc::new(Mutex::new(db))))
    }

    pub async fn counts(&self) -> Result<Counts> {
        let sql =
            "SELECT count(*) FILTER (WHERE NOT closed), count(*) FILTER (WHERE closed) FROM issue";
        self.run(|db| {
            let (open, closed) = db.query_row(sql, (), |row| row.try_into())?;
            Ok(Counts { open, closed })
        })
        .await
    }

    /// Up to [`PAGE`] issues that hold `text`, the most urgent and then the newest first.
    pub async fn search(&self, status: Status, text: String, skip: u32) -> Result<Vec<Summary>> {
        let sql = format!(
            "SELECT {SUMMARY} FROM issue
             WHERE closed = ? AND instr(lower(title || char(10) || body), lower(?))
             ORDER BY priority DESC, number DESC LIMIT {PAGE} OFFSET ?"
        );
        self.run(move |db| {
            let mut query = db.prepare(&sql)?;
            let rows = query.query_map((status == Status::Closed, text, skip), summary)?;
            Ok(rows.collect::<rusqlite::Result<_>>()?)
        })
        .await
    }

    pub async fn get(&self, number: u32) -> Result<Issue> {
        self.run(move |db| read(db, number)).await
    }

    pub async fn create(
        &self,
        title: String,
        body: String,
        priority: Priority,
        author: String,
    ) -> Result<Issue> {
        let sql = "INSERT INTO issue (title, body, priority, author) VALUES (?, ?, ?, ?) RETURNING number";
        self.run(move |db| {
            let values = (title, body, rank(priority), author);
            read(db, db.query_row(sql, values, |row| row.get(0))?)
        })
        .await
    }

    /// What is `None` stays as it is.
    pub async fn update(
        &self,
        number: u32,
        status: Option<Status>,
        priority: Option<Priority>,
    ) -> Result<Issue> {
        let sql = "UPDATE issue SET closed = coalesce(?, closed), priority = coalesce(?, priority)
                   WHERE number = ?";
        self.run(move |db| {
            let closed = status.map(|status| status == Status::Closed);
            db.execute(sql, (closed, priority.map(rank), number))?;
            read(db, number)
        })
        .await
    }

    pub async fn comment(&self, number: u32, text: String, author: String) -> Result<Issue> {
        let sql = "INSERT INTO comment (issue, text, author) SELECT number, ?, ? FROM issue WHERE number = ?";
        self.run(move |db| {
            db.execute(sql, (text, author, number))?;
            read(db, number)
        })
        .await
    }

    pub async fn delete(&self, number: u32) -> Result<()> {
        let sql = "DELETE FROM issue WHERE number = ?";
        self.run(move |db| match db.execute(sql, [number])? {
            0 => Err(no_issue(number)),
            _ => Ok(()),
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let db = self.0.clone();
        let work = move || work(&db.lock().unwrap_or_else(PoisonError::into_inner));
        tokio::task::spawn_blocking(work).await?
    }
}

fn read(db: &Connection, number: u32) -> Result<Issue> {
    let sql = format!("SELECT {SUMMARY}, body FROM issue WHERE number = ?");
    let found = db.query_row(&sql, [number], |row| Ok((summary(row)?, row.get("body")?)));
    let (summary, body) = found.optional()?.ok_or_else(|| no_issue(number))?;
    let mut query = db.prepare("SELECT * FROM comment WHERE issue = ? ORDER BY id")?;
    let comments = query.query_map([number], |row| {
        Ok(Comment {
            id: row.get("id")?,
            author: row.get("author")?,
            created: row.get("created")?,
            text: row.get("text")?,
        })
    })?;
    Ok(Issue {
        summary,
        body,
        comments: comments.collect::<rusqlite::Result<_>>()?,
    })
}

fn summary(row: &Row) -> rusqlite::Result<Summary> {
    Ok(Summary {
        number: row.get("number")?,
        title: row.get("title")?,
        status: match row.get("closed")? {
            true => Status::Closed,
            false => Status::Open,
        },
        priority: match row.get::<_, i8>("priority")? {
            ..0 => Priority::Low,
            0 => Priority::Normal,
            1.. => Priority::High,
        },
        author: row.get("author")?,
        created: row.get("created")?,
        comment_count: row.get("comment_count")?,
    })
}

fn rank(priority: Priority) -> i8 {
    match priority {
        Priority::Low => -1,
        Priority::Normal => 0,
        Priority::High => 1,
    }
}

fn no_issue(number: u32) -> Error {
    Error::not_found(format!("there is no issue #{number}: see list_issues"))
}
