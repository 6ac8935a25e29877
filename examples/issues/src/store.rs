//! One team's issues. Handlers reach the database only through this, so none can forget the team.

use chapplin::{Ctx, Result};
use rusqlite::{Connection, OptionalExtension, Row};

use crate::database::Database;
use crate::error::TrackerError::NoSuchIssue;
use crate::issue::{Comment, Counts, Issue, Priority, Status, Summary};

/// The most issues that one search gives.
pub const PAGE: u32 = 50;

const SUMMARY: &str = "number, title, closed, priority, author, created,
    (SELECT count(*) FROM comment WHERE comment.issue = number) AS comment_count";

#[derive(Clone)]
pub struct Store {
    database: Database,
    team: String,
}

impl Store {
    /// The caller's issues. A key named `acme/ada` belongs to the team `acme`.
    pub fn of(cx: &Ctx) -> Result<Self> {
        let team = cx.identity().and_then(|who| who.subject().split_once('/'));
        let team = team.map_or("", |(team, _)| team);
        Ok(Self::new(cx.state::<Database>()?, team))
    }

    pub fn new(database: &Database, team: &str) -> Self {
        let (database, team) = (database.clone(), team.to_owned());
        Self { database, team }
    }

    pub async fn counts(&self) -> Result<Counts> {
        let sql = "SELECT count(*) FILTER (WHERE NOT closed), count(*) FILTER (WHERE closed)
                   FROM issue WHERE team = ?";
        self.run(|db, team| {
            let (open, closed) = db.query_row(sql, [team], |row| row.try_into())?;
            Ok(Counts { open, closed })
        })
        .await
    }

    /// Up to [`PAGE`] issues that hold `text`, the most urgent and then the newest first.
    pub async fn search(&self, status: Status, text: String, skip: u32) -> Result<Vec<Summary>> {
        let sql = format!(
            "SELECT {SUMMARY} FROM issue
             WHERE team = ? AND closed = ? AND instr(lower(title || char(10) || body), lower(?))
             ORDER BY priority DESC, number DESC LIMIT {PAGE} OFFSET ?"
        );
        self.run(move |db, team| {
            let mut query = db.prepare(&sql)?;
            let rows = query.query_map((team, status == Status::Closed, text, skip), summary)?;
            Ok(rows.collect::<rusqlite::Result<_>>()?)
        })
        .await
    }

    pub async fn get(&self, number: u32) -> Result<Issue> {
        self.run(move |db, team| read(db, team, number)).await
    }

    pub async fn create(
        &self,
        title: String,
        body: String,
        priority: Priority,
        author: String,
    ) -> Result<Issue> {
        let sql = "INSERT INTO issue (title, body, priority, author, team)
                   VALUES (?, ?, ?, ?, ?) RETURNING number";
        self.run(move |db, team| {
            let values = (title, body, rank(priority), author, team);
            read(db, team, db.query_row(sql, values, |row| row.get(0))?)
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
                   WHERE number = ? AND team = ?";
        self.run(move |db, team| {
            let closed = status.map(|status| status == Status::Closed);
            db.execute(sql, (closed, priority.map(rank), number, team))?;
            read(db, team, number)
        })
        .await
    }

    pub async fn comment(&self, number: u32, text: String, author: String) -> Result<Issue> {
        let sql = "INSERT INTO comment (issue, text, author)
                   SELECT number, ?, ? FROM issue WHERE number = ? AND team = ?";
        self.run(move |db, team| {
            db.execute(sql, (text, author, number, team))?;
            read(db, team, number)
        })
        .await
    }

    pub async fn delete(&self, number: u32) -> Result<()> {
        let sql = "DELETE FROM issue WHERE number = ? AND team = ?";
        self.run(move |db, team| match db.execute(sql, (number, team))? {
            0 => Err(NoSuchIssue(number).into()),
            _ => Ok(()),
        })
        .await
    }

    pub async fn delete_closed(&self) -> Result<Vec<u32>> {
        let sql = "DELETE FROM issue WHERE closed AND team = ? RETURNING number";
        self.run(|db, team| {
            let mut query = db.prepare(sql)?;
            let numbers = query.query_map([team], |row| row.get(0))?;
            Ok(numbers.collect::<rusqlite::Result<_>>()?)
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, &str) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let team = self.team.clone();
        self.database.run(move |db| work(db, &team)).await
    }
}

fn read(db: &Connection, team: &str, number: u32) -> Result<Issue> {
    let sql = format!("SELECT {SUMMARY}, body FROM issue WHERE number = ? AND team = ?");
    let found = db.query_row(&sql, (number, team), |row| {
        Ok((summary(row)?, row.get("body")?))
    });
    let (summary, body) = found.optional()?.ok_or(NoSuchIssue(number))?;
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
