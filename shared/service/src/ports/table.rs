use async_trait::async_trait;
use bytes::Bytes;

use crate::Result;

/// Where an item is. Both parts are made of lower-case letters and digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// The items of one partition can be read in order, consistently.
    pub partition: String,
    /// Its place in the partition.
    pub sort: String,
}

/// A sparse index. It may lag behind the table without bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Index {
    /// Unfinished work, by the time when it is overdue.
    Due,
    /// What a source holds, by age.
    List,
    /// Albums by conversation, and notifications by state.
    Sublist,
}

impl Index {
    /// Every index, in the order of [`Item::entries`].
    pub const ALL: [Self; 3] = [Self::Due, Self::List, Self::Sublist];
}

/// An item's place in an index. No two items have the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// The index's partition.
    pub partition: String,
    /// Its place in that.
    pub position: String,
}

/// What the table stores. The adapter does not look inside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Where it is.
    pub key: Key,
    /// What [`Expect::Version`] is compared with.
    pub version: u64,
    /// How many sweeps have found it overdue since a worker last wrote it.
    pub sweeps: u32,
    /// Its content, of at most 350 kB.
    pub body: Bytes,
    /// Its place in each [`Index`].
    pub entries: [Option<Entry>; 3],
}

/// A condition on the item that a write replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    /// None.
    Anything,
    /// There is no such item.
    Absent,
    /// It has this version.
    Version(u64),
}

impl Expect {
    /// Whether an item of this version, or none, meets the condition.
    pub fn holds(self, version: Option<u64>) -> bool {
        match self {
            Self::Anything => true,
            Self::Absent => version.is_none(),
            Self::Version(expected) => version == Some(expected),
        }
    }
}

/// One part of a commit.
#[derive(Clone, Debug)]
pub enum Write {
    /// Stores an item in place of what was there.
    Put(Item, Expect),
    /// Removes an item.
    Delete(Key, Expect),
}

impl Write {
    /// The item that it touches, and its condition.
    pub fn target(&self) -> (&Key, Expect) {
        match self {
            Self::Put(item, expect) => (&item.key, *expect),
            Self::Delete(key, expect) => (key, *expect),
        }
    }
}

/// How a commit ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Commit {
    /// Everything was written, durably.
    Done,
    /// Nothing was written, because the condition of the write at this position failed. The item is what was there.
    Refused(usize, Option<Box<Item>>),
}

/// A stretch of sort keys or positions, both ends included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    /// The partition.
    pub partition: String,
    /// The least.
    pub from: String,
    /// The greatest.
    pub to: String,
    /// Whether to begin with the greatest.
    pub descending: bool,
    /// The most to return.
    pub limit: usize,
}

impl Range {
    /// Everything that starts with `prefix`, ascending.
    pub fn prefix(partition: impl ToString, prefix: &str, limit: usize) -> Self {
        // No key is empty, and DynamoDB refuses an empty bound.
        let (from, to) = (if prefix.is_empty() { "!" } else { prefix }.into(), format!("{prefix}~"));
        Self { partition: partition.to_string(), from, to, descending: false, limit }
    }

    /// The part of this range that is greater than `key`.
    pub fn above(self, key: &str) -> Self {
        Self { from: self.from.max(format!("{key}!")), ..self }
    }

    /// The part of this range that is less than `key`.
    pub fn below(self, key: &str) -> Self {
        let mut before = key.to_owned();
        let last = before.pop().map_or(b'!', |last| (last as u8).saturating_sub(1));
        Self { to: self.to.min(format!("{before}{}~", char::from(last))), ..self }
    }

    /// What is left of this range after a page that ended at `last`.
    pub fn after(self, last: &str) -> Self {
        if self.descending { self.below(last) } else { self.above(last) }
    }

    /// Whether nothing can be in it. Adapters are never given such a range.
    pub fn is_empty(&self) -> bool {
        self.from > self.to
    }
}

/// Part of a range. It may be short, or even empty, and still have more after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page<T> {
    /// What was found.
    pub found: Vec<T>,
    /// The last sort key or position that was looked at, if there may be more.
    pub more_after: Option<String>,
}

/// The one table. Reads by key and by partition are consistent, though a query is no snapshot.
#[async_trait]
pub trait Table: Send + Sync {
    /// The item at each of `keys`, which are distinct.
    async fn get(&self, keys: &[Key]) -> Result<Vec<Option<Item>>>;

    /// Items of one partition, by sort key.
    async fn query(&self, range: &Range) -> Result<Page<Item>>;

    /// Positions in an index, each with the key of its item.
    async fn list(&self, index: Index, range: &Range) -> Result<Page<(String, Key)>>;

    /// Makes all of these writes or none. There are at most 100, each to another item.
    /// [`crate::Error::Conflict`] means that it met another commit, and says nothing of the conditions.
    async fn commit(&self, writes: Vec<Write>) -> Result<Commit>;

    /// Removes any number of distinct items, one by one and on no condition.
    async fn remove(&self, keys: &[Key]) -> Result<()>;

    /// Whether a write is billed by its size, so that a body is better compressed well than quickly.
    fn bills_by_size(&self) -> bool {
        true
    }

    /// An error if it is known, with no call, that the table cannot be used.
    fn health(&self) -> Result<()> {
        Ok(())
    }
}
