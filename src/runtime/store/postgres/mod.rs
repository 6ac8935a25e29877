//! The store in PostgreSQL. Each operation is one statement, and all times are the database's own, so
//! the replicas' clocks need not agree.

mod bus;
mod connect;

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;

use self::bus::Notifications;
use self::connect::Database;
use super::backend::{Backend, Bus, Condition, Result, Write};
use super::{Count, Held, Record, Version};

/// How many expired records one statement deletes, so that none runs into the timeout.
const SWEEP_BATCH: i64 = 5000;

pub(super) struct Postgres {
    database: Arc<Database>,
    notifications: OnceLock<Notifications>,
}

impl Postgres {
    pub fn open(url: &str, server: &str) -> Result<Self> {
        Ok(Self { database: Arc::new(Database::new(url, server)?), notifications: OnceLock::new() })
    }
}

impl Backend for Postgres {
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Record<String>>>> {
        Box::pin(get(&self.database, key))
    }

    fn write(&self, record: Write) -> BoxFuture<'_, Result<bool>> {
        Box::pin(write(&self.database, record))
    }

    fn take<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>>> {
        let sql = "DELETE FROM chapplin_records
                   WHERE server = $1 AND key = $2 AND expires > now() RETURNING value";
        Box::pin(
            async move { Ok(self.database.query(sql, &[&key]).await?.pop().map(|row| row.get(0))) },
        )
    }

    fn count<'a>(&'a self, key: &'a str, window: i64) -> BoxFuture<'a, Result<Count>> {
        // A counter that loses its last hits in a crash does no harm, so its commit waits for no disk.
        let sql = "INSERT INTO chapplin_records AS r
                   VALUES ($1, $2, 1, now() + $3::bigint * interval '1 ms', NULL, '1')
                   ON CONFLICT (server, key) DO UPDATE SET version = r.version + 1,
                       value = CASE WHEN r.expires > now() THEN (r.value::bigint + 1)::text ELSE '1' END,
                       expires = CASE WHEN r.expires > now() THEN r.expires ELSE excluded.expires END
                   RETURNING value::bigint, (extract(epoch FROM expires - clock_timestamp()) * 1000)::bigint,
                       set_config('synchronous_commit', 'off', true)";
        Box::pin(async move {
            let rows = self.database.query(sql, &[&key, &window]).await?;
            Ok(Count::new(rows[0].get(0), rows[0].get(1)))
        })
    }

    fn held<'a>(&'a self, holder: &'a str) -> BoxFuture<'a, Result<Vec<Held>>> {
        let sql = "SELECT r.key, r.version, h.key IS NULL FROM chapplin_records r
                   LEFT JOIN chapplin_records h ON h.server = $1 AND h.key = r.holder AND h.expires > now()
                   WHERE r.server = $1 AND r.holder IS NOT NULL AND r.expires > now()
                       AND (r.holder = $2 OR h.key IS NULL)";
        Box::pin(async move {
            let rows = self.database.query(sql, &[&holder]).await?.into_iter();
            Ok(rows
                .map(|row| Held {
                    key: row.get(0),
                    version: Version(row.get(1)),
                    orphaned: row.get(2),
                })
                .collect())
        })
    }

    fn sweep(&self) -> BoxFuture<'_, Result<()>> {
        let sql = "DELETE FROM chapplin_records WHERE server = $1 AND key IN (
                       SELECT key FROM chapplin_records WHERE server = $1 AND expires <= now()
                       LIMIT $2 FOR UPDATE SKIP LOCKED
                   ) RETURNING 1";
        Box::pin(async move {
            while self.database.query(sql, &[&SWEEP_BATCH]).await?.len() as i64 == SWEEP_BATCH {}
            Ok(())
        })
    }

    fn bus(&self) -> Option<&dyn Bus> {
        Some(self.notifications.get_or_init(|| Notifications::start(&self.database)))
    }
}

async fn get(database: &Database, key: &str) -> Result<Option<Record<String>>> {
    let sql = "SELECT value, version FROM chapplin_records
               WHERE server = $1 AND key = $2 AND expires > now()";
    let row = database.query(sql, &[&key]).await?.pop();
    Ok(row.map(|row| Record { value: row.get(0), version: Version(row.get(1)) }))
}

async fn write(database: &Database, write: Write) -> Result<bool> {
    let Write { key, condition, value, version, ttl, holder } = write;
    let upsert = "INSERT INTO chapplin_records AS r
                  VALUES ($1, $2, $3, now() + $4::bigint * interval '1 ms', $5, $6)
                  ON CONFLICT (server, key) DO UPDATE
                  SET version = $3, expires = excluded.expires, holder = $5, value = $6
                  WHERE $7::bigint = 1 OR r.expires <= now() RETURNING 1";
    let update = "UPDATE chapplin_records
                  SET version = $3, expires = now() + $4::bigint * interval '1 ms', holder = $5, value = $6
                  WHERE server = $1 AND key = $2 AND version = $7 AND expires > now() RETURNING 1";
    let (sql, operand) = match condition {
        Condition::Always => (upsert, 1),
        Condition::Absent => (upsert, 0),
        Condition::Unchanged(expected) => (update, expected.0),
    };
    let rows = database.query(sql, &[&key, &version.0, &ttl, &holder, &value, &operand]).await?;
    Ok(!rows.is_empty())
}
