//! The table port on SQLite.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread::{self, JoinHandle},
};

use albumhook_core::Time;
use albumhook_service::{
    Error, Result,
    ports::{Clock, Commit, Expect, Index, Item, Key, Page, Range, Table, Write},
};
use async_trait::async_trait;
use rusqlite::{Connection, Row, config::DbConfig};
use tokio::sync::oneshot;

use super::{
    clock::SteadyClock,
    condition::{Condition, Inspection},
    rows::{decode, get, select},
    slots,
    writer::{Job, Writer},
};

/// The layout of the database, kept in its `user_version`.
const FORMAT: u32 = 1;

/// `due` is by time first, so that a commit's entries share a page whatever their shards. A database that has it by
/// shard first answers the same queries.
const SCHEMA: &str = "
    CREATE TABLE items (
        p TEXT NOT NULL, s TEXT NOT NULL, version INTEGER NOT NULL, sweeps INTEGER NOT NULL,
        slot INTEGER NOT NULL, length INTEGER NOT NULL,
        p0 TEXT, s0 TEXT, p1 TEXT, s1 TEXT, p2 TEXT, s2 TEXT,
        PRIMARY KEY (p, s)
    ) WITHOUT ROWID;
    CREATE INDEX due ON items (s0, p0) WHERE p0 IS NOT NULL;
    CREATE INDEX list ON items (p1, s1) WHERE p1 IS NOT NULL;
    CREATE INDEX sublist ON items (p2, s2) WHERE p2 IS NOT NULL;
";

/// The time of the last commit. A release that does not know this table ignores it, so the format stays the same.
const CLOCK_SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS clock (latest INTEGER NOT NULL);
    INSERT INTO clock SELECT 0 WHERE NOT EXISTS (SELECT * FROM clock);
";

const SETTINGS: &str = "
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
    PRAGMA cache_size = -32000; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000;
";

/// A database file.
pub struct SqliteTable {
    path: PathBuf,
    condition: Condition,
    clock: Arc<dyn Clock>,
    readers: Mutex<Vec<Connection>>,
    /// None for a database that is closed, or was damaged from the start.
    threads: Mutex<Option<Threads>>,
}

struct Threads {
    jobs: mpsc::Sender<Job>,
    writer: JoinHandle<()>,
    inspection: Inspection,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Readies a database in this format for writing, and returns the time of its last commit.
fn prepare(connection: &Connection, format: u32) -> rusqlite::Result<Time> {
    connection.execute_batch(SETTINGS)?;
    if format == 0 {
        connection
            .execute_batch(&format!("BEGIN; {SCHEMA} {} PRAGMA user_version = {FORMAT}; COMMIT;", slots::SCHEMA))?;
    }
    connection.execute_batch(CLOCK_SCHEMA)?;
    connection.query_row("SELECT latest FROM clock", [], |row| row.get(0).map(Time))
}

impl SqliteTable {
    /// Opens the database at `path`, or makes it. A damaged one opens too, and then fails every call.
    pub fn open(path: &Path) -> Result<Self> {
        let (condition, readers, threads) = Default::default();
        let mut table =
            Self { path: path.into(), clock: Arc::new(SteadyClock::after(Time(0))), condition, readers, threads };
        match table.start() {
            Err(error) if table.condition.check().is_ok() => Err(error),
            _ => Ok(table),
        }
    }

    fn start(&mut self) -> Result<()> {
        let failed = |error| self.condition.failed(&error);
        let connection = Connection::open(&self.path).map_err(failed)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(failed)?;
        let format: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
        if format > FORMAT {
            return Err(Error::NewerFormat(format));
        }
        let latest = prepare(&connection, format).map_err(failed)?;
        let inspection = self.condition.inspect(&self.path).map_err(failed)?;
        self.clock = Arc::new(SteadyClock::after(latest));
        let writer = Writer { connection, condition: self.condition.clone(), clock: self.clock() };
        let (jobs, waiting) = mpsc::channel();
        *locked(&self.threads) =
            Some(Threads { jobs, writer: thread::spawn(move || writer.run(&waiting)), inspection });
        Ok(())
    }

    /// A clock that never shows a time before the last commit's.
    pub(super) fn clock(&self) -> Arc<dyn Clock> {
        self.clock.clone()
    }

    /// Finishes the commits that are waiting, and leaves the database in one file.
    pub(super) async fn close(&self) {
        let Some(Threads { jobs, writer, inspection }) = locked(&self.threads).take() else { return };
        locked(&self.readers).clear();
        // Only the last connection to close removes the log, so the writer's goes last.
        let close = move || {
            inspection.stop();
            drop(jobs);
            writer.join()
        };
        let _ = tokio::task::spawn_blocking(close).await;
    }

    /// A read takes microseconds and never waits for the writer, so it runs on the caller's thread.
    fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.condition.check()?;
        let failed = |error| self.condition.failed(&error);
        let idle = locked(&self.readers).pop();
        let connection = idle.map_or_else(|| Connection::open(&self.path), Ok).map_err(failed)?;
        let result = read(&connection);
        if locked(&self.threads).is_some() {
            locked(&self.readers).push(connection);
        }
        result.map_err(failed)
    }

    fn page<T>(
        &self,
        sql: &str,
        range: &Range,
        decode: fn(&Row<'_>) -> rusqlite::Result<T>,
        position: fn(&T) -> &str,
    ) -> Result<Page<T>> {
        let found = self.read(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            // Rows come in index order, so stopping early needs no LIMIT.
            let rows = statement.query_map([&range.partition, &range.from, &range.to], decode)?;
            rows.take(range.limit).collect::<rusqlite::Result<Vec<_>>>()
        })?;
        let more_after = found.last().filter(|_| found.len() == range.limit).map(|last| position(last).into());
        Ok(Page { found, more_after })
    }
}

#[async_trait]
impl Table for SqliteTable {
    async fn get(&self, keys: &[Key]) -> Result<Vec<Option<Item>>> {
        self.read(|connection| keys.iter().map(|key| get(connection, key)).collect())
    }

    async fn query(&self, range: &Range) -> Result<Page<Item>> {
        let sql = match range.descending {
            true => select!("WHERE p = ? AND s BETWEEN ? AND ? ORDER BY s DESC"),
            false => select!("WHERE p = ? AND s BETWEEN ? AND ? ORDER BY s"),
        };
        self.page(sql, range, decode, |item| &item.key.sort)
    }

    async fn list(&self, index: Index, range: &Range) -> Result<Page<(String, Key)>> {
        let (n, order) = (index as usize, if range.descending { "DESC" } else { "ASC" });
        let sql = format!("SELECT s{n}, p, s FROM items WHERE p{n} = ? AND s{n} BETWEEN ? AND ? ORDER BY s{n} {order}");
        let decode = |row: &Row<'_>| Ok((row.get(0)?, Key { partition: row.get(1)?, sort: row.get(2)? }));
        self.page(&sql, range, decode, |(position, _): &(String, Key)| position)
    }

    async fn commit(&self, writes: Vec<Write>) -> Result<Commit> {
        self.condition.check()?;
        let (reply, answer) = oneshot::channel();
        let stopped = || Error::Unavailable("the database", "its writer has stopped".into());
        locked(&self.threads).as_ref().ok_or_else(stopped)?.jobs.send(Job { writes, reply }).map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
    }

    fn bills_by_size(&self) -> bool {
        false
    }

    fn health(&self) -> Result<()> {
        self.condition.check()
    }

    async fn remove(&self, keys: &[Key]) -> Result<()> {
        self.commit(keys.iter().map(|key| Write::Delete(key.clone(), Expect::Anything)).collect()).await.map(drop)
    }
}
