//! Connections to PostgreSQL: the URL, TLS, the pool, and the tables that they need.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Manager, Object, Pool};
use tokio::sync::OnceCell;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::store::StoreError;
use crate::store::backend::Result;

/// The version of the tables below. A change to them raises it, and upgrades older stores in
/// `prepare_tables`.
const FORMAT: i32 = 1;
const TABLES: &str = r#"
    CREATE TABLE chapplin_format (version integer NOT NULL);
    INSERT INTO chapplin_format VALUES (1);
    CREATE TABLE chapplin_records (
        server text COLLATE "C" NOT NULL,
        key text COLLATE "C" NOT NULL,
        version bigint NOT NULL,
        expires timestamptz NOT NULL,
        holder text COLLATE "C",
        value text NOT NULL,
        PRIMARY KEY (server, key)
    );
    CREATE INDEX chapplin_records_expires ON chapplin_records (expires);
    CREATE INDEX chapplin_records_held ON chapplin_records (server, holder) WHERE holder IS NOT NULL;"#;

/// The advisory lock under which the tables are made: "chapplin" in ASCII.
const SETUP_LOCK: i64 = i64::from_be_bytes(*b"chapplin");
const POOL_SIZE: usize = 8;
/// How long to wait for a connection, and then for an answer.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Database {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// The name of the MCP server, which is the first parameter of every statement.
    pub server: String,
    pool: Pool,
    prepared: OnceCell<()>,
}

impl Database {
    pub fn new(url: &str, server: &str) -> Result<Self> {
        // Certificates are always verified, so `require` already means what `verify-full` does.
        let url = url.replace("sslmode=verify-full", "sslmode=require");
        let mut config: Config = url.parse().map_err(|error| {
            StoreError::unusable(format_args!("the store's URL is wrong: {}", root_cause(&error)))
        })?;
        if config.get_application_name().is_none() {
            config.application_name(server);
        }
        let tls = tls().map_err(StoreError::unusable)?;
        let pool = Pool::builder(Manager::new(config.clone(), tls.clone())).max_size(POOL_SIZE);
        let pool = pool.build().map_err(StoreError::unusable)?;
        Ok(Self { config, tls, server: server.to_owned(), pool, prepared: OnceCell::new() })
    }

    /// Runs one statement. `$1` is the server's name, and `parameters` are those after it.
    pub async fn query(&self, sql: &str, parameters: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
        let mut client =
            in_time(async { self.pool.get().await.map_err(|error| failed(&error)) }).await?;
        let parameters = [&[&self.server as &(dyn ToSql + Sync)], parameters].concat();
        let rows = in_time(async {
            self.prepared.get_or_try_init(|| prepare_tables(&mut client)).await?;
            Ok(client.query(&client.prepare_cached(sql).await?, &parameters).await?)
        });
        let rows = rows.await;
        if rows.is_err() {
            // The connection may be dead without knowing it, as after a failover.
            drop(Object::take(client));
        }
        rows
    }
}

pub(super) async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let late =
        |_| StoreError::unavailable(format_args!("PostgreSQL did not answer in {TIMEOUT:?}"));
    tokio::time::timeout(TIMEOUT, work).await.map_err(late)?
}

/// Creates the tables if there are none, and checks their format.
async fn prepare_tables(client: &mut Client) -> Result<()> {
    let transaction = client.transaction().await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&SETUP_LOCK]).await?;
    // A query of the catalog sees tables that were made while this waited for the lock.
    let find = "SELECT FROM pg_tables WHERE tablename = 'chapplin_format' AND schemaname = ANY (current_schemas(false))";
    if transaction.query(find, &[]).await?.is_empty() {
        transaction.batch_execute(TABLES).await?;
    }
    let format =
        transaction.query_one("SELECT version FROM chapplin_format", &[]).await?.try_get(0)?;
    if format != FORMAT {
        return Err(StoreError::newer_format(format, FORMAT));
    }
    Ok(transaction.commit().await?)
}

/// Trusts the public authorities, and the system's or those of `SSL_CERT_FILE`.
fn tls() -> std::result::Result<MakeRustlsConnect, rustls::Error> {
    let mut roots = rustls::RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(
        deprecated,
        reason = "ring has no post-quantum algorithms, but needs only a C compiler"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?;
    Ok(MakeRustlsConnect::new(config.with_root_certificates(roots).with_no_client_auth()))
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        failed(&error)
    }
}

fn failed(error: &dyn std::error::Error) -> StoreError {
    let reason = root_cause(error);
    let help = if reason.contains("certificate") {
        " (name its authority in SSL_CERT_FILE, or on a trusted network add `sslmode=disable`)"
    } else {
        ""
    };
    StoreError::unavailable(format_args!("PostgreSQL: {reason}{help}"))
}

/// The innermost cause. The outer ones only say "db error" and the like.
fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(error.source(), |cause| cause.source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
