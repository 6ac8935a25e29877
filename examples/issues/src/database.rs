//! The SQLite file that all teams share. SQLite blocks, so every query runs on tokio's blocking threads.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use chapplin::Result;
use rusqlite::{Connection, TransactionBehavior};

/// A database has run as many of these as its `user_version` says.
const MIGRATIONS: [&str; 2] = [include_str!("schema.sql"), include_str!("teams.sql")];

/// Handlers, middleware and the app's own routes share one of these. It is cheap to clone.
#[derive(Clone)]
pub struct Database(Arc<Mutex<Connection>>);

impl Database {
    /// `:memory:` makes a database that ends with the process.
    pub fn open(path: impl AsRef<Path>) -> rusqlite::Result<Self> {
        let mut db = Connection::open(path)?;
        db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")?;
        let upgrade = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let version: u32 = upgrade.query_row("PRAGMA user_version", (), |row| row.get(0))?;
        for (reached, sql) in (1..).zip(MIGRATIONS).skip(version as usize) {
            upgrade.execute_batch(sql)?;
            upgrade.pragma_update(None, "user_version", reached)?;
        }
        upgrade.commit()?;
        Ok(Self(Arc::new(Mutex::new(db))))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let db = self.0.clone();
        let work = move || work(&db.lock().unwrap_or_else(PoisonError::into_inner));
        tokio::task::spawn_blocking(work).await?
    }
}
