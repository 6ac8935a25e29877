//! The store in a SQLite file.
//!
//! One thread owns the connection. It runs all the operations that are waiting in one transaction, so
//! that under load many writes share one sync to disk.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use futures::future::BoxFuture;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};
use tokio::sync::oneshot;

use super::backend::{Backend, Condition, Result, Write, now};
use super::{Count, Held, Record, StoreError, Version};

/// The version of the tables below. A change to them raises it, and upgrades older stores in `connect`.
const FORMAT: i32 = 1;
const TABLES: &str = "
    CREATE TABLE chapplin_format (version INTEGER NOT NULL);
    INSERT INTO chapplin_format VALUES (1);
    CREATE TABLE chapplin_records (
        server TEXT NOT NULL,
        key TEXT NOT NULL,
        version INTEGER NOT NULL,
        expires INTEGER NOT NULL,
        holder TEXT,
        value TEXT NOT NULL,
        PRIMARY KEY (server, key)
    );
    CREATE INDEX chapplin_records_expires ON chapplin_records (expires);
    CREATE INDEX chapplin_records_held ON chapplin_records (server, holder) WHERE holder IS NOT NULL;";

/// How long to wait for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BATCH: usize = 256;

/// An operation. It gives the function that reports its result once the transaction has ended.
type Job = Box<dyn FnOnce(Result<&Connection>, &str) -> Report + Send>;
type Report = Box<dyn FnOnce(Result<()>)>;

pub(super) struct Sqlite(mpsc::Sender<Job>);

impl Sqlite {
    pub fn open(path: &str, server: &str) -> Result<Self> {
        // Other tools write the same path as `sqlite://PATH`.
        let path = PathBuf::from(path.strip_prefix("//").unwrap_or(path));
        if path.file_name().is_none() {
            return Err(StoreError::unusable(
                "the store needs a file's path, as in `sqlite:tasks.db`",
            ));
        }
        let (jobs, queue) = mpsc::channel();
        let server = server.to_owned();
        let thread = std::thread::Builder::new().name("sqlite-store".into());
        thread.spawn(move || work(&path, &server, &queue)).map_err(StoreError::unavailable)?;
        Ok(Self(jobs))
    }

    /// `operation` gets the connection and the server's name.
    fn run<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Connection, &str) -> rusqlite::Result<T> + Send + 'static,
    ) -> BoxFuture<'static, Result<T>> {
        let (reply, replied) = oneshot::channel();
        let _ = self.0.send(Box::new(move |connection, server| {
            let result = connection.and_then(|connection| Ok(operation(connection, server)?));
            Box::new(move |committed| drop(reply.send(committed.and(result))))
        }));
        Box::pin(async { replied.await.map_err(StoreError::unavailable)? })
    }
}

fn work(path: &Path, server: &str, queue: &mpsc::Receiver<Job>) {
    let mut kept = None;
    while let Ok(first) = queue.recv() {
        let mut jobs = std::iter::once(first).chain(queue.try_iter().take(MAX_BATCH));
        let mut reports = Vec::new();
        let committed = kept.take().map_or_else(|| connect(path), Ok).and_then(|mut connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for job in &mut jobs {
                reports.push(job(Ok(&transaction), server));
                // A full disk rolls the transaction back. The jobs after it must not run without one.
                if transaction.is_autocommit() {
                    return Err(StoreError::unavailable(
                        "SQLite could not write: is the disk full?",
                    ));
                }
            }
            transaction.commit()?;
            kept = Some(connection);
            Ok(())
        });
        if let Err(error) = &committed {
            reports.extend(jobs.map(|job| job(Err(error.clone()), server)));
        }
        reports.into_iter().for_each(|report| report(committed.clone()));
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let cannot_open = |error: &dyn std::fmt::Display| {
        StoreError::unusable(format_args!("cannot open the store {}: {error}", path.display()))
    };
    if !path.exists() {
        create_private(path).map_err(|error| cannot_open(&error))?;
    }
    let mut connection = Connection::open(path).map_err(|error| cannot_open(&error))?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    match prepare_tables(&mut connection) {
        Ok(FORMAT) => {}
        Ok(found) => return Err(StoreError::newer_format(found, FORMAT)),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
            return Err(error.into());
        }
        Err(error) => return Err(cannot_open(&error)),
    }
    // Only now that the format is known to be ours, because the journal mode is written to the file.
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
    Ok(connection)
}

/// The file holds callers' arguments and results, so only its owner may read it.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}

/// Creates the tables if there are none, and gives their format.
fn prepare_tables(connection: &mut Connection) -> rusqlite::Result<i32> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if !transaction.table_exists(None, "chapplin_format")? {
        transaction.execute_batch(TABLES)?;
    }
    let format =
        transaction.query_row("SELECT version FROM chapplin_format", [], |row| row.get(0))?;
    transaction.commit().map(|()| format)
}

impl Backend for Sqlite {
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Record<String>>>> {
        let key = key.to_owned();
        self.run(move |db, server| {
            let sql = "SELECT value, version FROM chapplin_records
                       WHERE server = ?1 AND key = ?2 AND expires > ?3";
            let found = db.prepare_cached(sql)?.query_row(params![server, key, now()], |row| {
                Ok(Record { value: row.get(0)?, version: Version(row.get(1)?) })
            });
            found.optional()
        })
    }

    fn write(&self, write: Write) -> BoxFuture<'_, Result<bool>> {
        let Write { key, condition, value, version, ttl, holder } = write;
        self.run(move |db, server| {
            let upsert = "INSERT INTO chapplin_records VALUES (?1, ?2, ?3, ?4 + ?5, ?6, ?7)
                          ON CONFLICT DO UPDATE SET version = ?3, expires = ?4 + ?5, holder = ?6, value = ?7
                          WHERE ?8 OR expires <= ?4";
            let update = "UPDATE chapplin_records SET version = ?3, expires = ?4 + ?5, holder = ?6, value = ?7
                          WHERE server = ?1 AND key = ?2 AND version = ?8 AND expires > ?4";
            let (sql, operand) = match condition {
                Condition::Always => (upsert, 1),
                Condition::Absent => (upsert, 0),
                Condition::Unchanged(expected) => (update, expected.0),
            };
            let values = params![server, key, version.0, now(), ttl, holder, value, operand];
            Ok(db.prepare_cached(sql)?.execute(values)? == 1)
        })
    }

    fn take<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>>> {
        let key = key.to_owned();
        self.run(move |db, server| {
            let sql = "DELETE FROM chapplin_records
                       WHERE server = ?1 AND key = ?2 AND expires > ?3 RETURNING value";
            let mut statement = db.prepare_cached(sql)?;
            statement.query_row(params![server, key, now()], |row| row.get(0)).optional()
        })
    }

    fn count<'a>(&'a self, key: &'a str, window: i64) -> BoxFuture<'a, Result<Count>> {
        let key = key.to_owned();
        self.run(move |db, server| {
            let sql = "INSERT INTO chapplin_records VALUES (?1, ?2, 1, ?3 + ?4, NULL, '1')
                       ON CONFLICT DO UPDATE SET version = version + 1,
                           value = iif(expires > ?3, value + 1, 1),
                           expires = iif(expires > ?3, expires, ?3 + ?4)
                       RETURNING CAST(value AS INTEGER), expires - ?3";
            db.prepare_cached(sql)?.query_row(params![server, key, now(), window], |row| {
                Ok(Count::new(row.get(0)?, row.get(1)?))
            })
        })
    }

    fn held<'a>(&'a self, holder: &'a str) -> BoxFuture<'a, Result<Vec<Held>>> {
        let holder = holder.to_owned();
        self.run(move |db, server| {
            let sql = "SELECT r.key, r.version, h.key IS NULL
                       FROM chapplin_records r INDEXED BY chapplin_records_held
                       LEFT JOIN chapplin_records h ON h.server = ?1 AND h.key = r.holder AND h.expires > ?3
                       WHERE r.server = ?1 AND r.holder IS NOT NULL AND r.expires > ?3
                           AND (r.holder = ?2 OR h.key IS NULL)";
            let mut statement = db.prepare_cached(sql)?;
            let rows = statement.query_map(params![server, holder, now()], |row| {
                Ok(Held { key: row.get(0)?, version: Version(row.get(1)?), orphaned: row.get(2)? })
            });
            rows?.collect()
        })
    }

    fn sweep(&self) -> BoxFuture<'_, Result<()>> {
        self.run(|db, _| {
            db.execute("DELETE FROM chapplin_records WHERE expires <= ?1", [now()]).map(drop)
        })
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::unavailable(format_args!("SQLite: {error}"))
    }
}
