//! The sure timer: finds what is overdue, and does or hints it.

use std::{collections::BTreeMap, time::Duration};

use albumhook_core::{AlbumKey, Mark, Notification, NotificationKey, State, Time};

use super::{LONGEST_PAUSE, aggregate::Current, side_by_side};
use crate::{
    Cause, Error, Metric, Result, Service, Work,
    hint::AT_ONCE,
    ports::{Commit, Expect, Index, Item, Key, Range, Write},
    store::{
        Found, codec, due_of,
        layout::{self, Named},
        persistently,
        records::{AlbumRecord, Batch, Bulk, Erasure},
    },
};

/// The most items that one sweep takes up, and the time after which it takes up no more.
const CAP: usize = 4000;
const BUDGET: Duration = Duration::from_secs(40);
/// An album whose step has failed in this many sweeps, over about 45 minutes, is stuck.
const ALBUM_SWEEPS: u32 = 6;
/// Hinted work may only be in a backlog, so it is given about a day.
const HINTED_SWEEPS: u32 = 100;

/// How long an item is put off by the sweep that finds it with this count: a minute, doubling.
fn pause(sweeps: u32) -> Duration {
    Duration::from_secs(60 << sweeps.min(4)).min(LONGEST_PAUSE)
}

impl Service {
    /// Takes up overdue work, oldest first, and then erases what has outlived its retention.
    pub async fn sweep(&self) -> Result<()> {
        let now = self.now();
        let (mut range, mut taken, mut oldest) = (Range::prefix("", "", 250).below(&now.sortable()), 0, Duration::ZERO);
        let mut result = Ok(());
        while taken < CAP && self.now() < now + BUDGET {
            let page = self.store.list(Index::Due, layout::due_partitions().collect(), &range).await?;
            taken += page.found.len();
            let groups = grouped(page.found).into_iter().map(|(named, keys)| self.take_up(named, keys, now));
            for (overdue, outcome) in side_by_side(groups.map(|group| async { Ok(group.await) }).collect()).await? {
                (oldest, result) = (oldest.max(overdue), result.and(outcome));
            }
            let Some(last) = page.more_after else { break };
            range = range.after(&last);
        }
        self.ports.meter.record(Metric::OldestDueSeconds, oldest.as_secs());
        result.and(self.retain(now + BUDGET).await)
    }

    /// After a start of `serve`, whose hints died with the last process: sets again every timer of the next hour.
    pub async fn resume(&self) -> Result<()> {
        let mut range = Range::prefix("", "", 250).below(&(self.now() + Duration::from_secs(3600)).sortable());
        loop {
            let page = self.store.list(Index::Due, layout::due_partitions().collect(), &range).await?;
            let resume = |(named, keys): (Named, Vec<Key>)| async move {
                let items = self.store.table.get(&keys[..1]).await?;
                self.act(named, items.into_iter().flatten().next()).await
            };
            if let Err(error) = side_by_side(grouped(page.found).into_iter().map(resume).collect()).await {
                tracing::error!(%error, "some work could not be resumed; the sweeper will find it");
            }
            let Some(last) = page.more_after else { return Ok(()) };
            range = range.after(&last);
        }
    }

    /// How long the oldest unfinished work has been overdue, going by the front of the due index.
    pub async fn overdue(&self) -> Result<Duration> {
        let now = self.now();
        let range = Range::prefix("", "", 100).below(&(now + LONGEST_PAUSE).sortable());
        let page = self.store.list(Index::Due, layout::due_partitions().collect(), &range).await?;
        let keys: Vec<_> = grouped(page.found).into_values().flatten().collect();
        let items = if keys.is_empty() { Vec::new() } else { self.store.table.get(&keys).await? };
        Ok(items.iter().flatten().map(|item| overdue_for(item, now)).max().unwrap_or_default())
    }

    /// Returns how long the work has been overdue, and how taking it up went.
    async fn take_up(&self, named: Named, keys: Vec<Key>, now: Time) -> (Duration, Result<()>) {
        let mut overdue = Duration::ZERO;
        let outcome = async {
            // The index lags, so the table has the last word.
            let items = self.store.table.get(&keys).await?.into_iter().flatten();
            let items: Vec<_> = items.filter(|item| due_of(item).is_some_and(|due| due <= now)).collect();
            let Some(worst) = items.iter().max_by_key(|item| item.sweeps).cloned() else { return Ok(()) };
            overdue = items.iter().map(|item| overdue_for(item, now)).max().unwrap_or_default();
            // Put off first. Then work that crashes us is counted, and does not stand at the front of the next sweep.
            for item in items {
                let due = now + pause(item.sweeps);
                self.set_due(Item { sweeps: item.sweeps + 1, ..item }, Some(due)).await?;
            }
            match named {
                Named::Album(album) if worst.sweeps >= ALBUM_SWEEPS => persistently(|| self.give_up_album(album)).await,
                _ => self.act(named, Some(worst)).await,
            }
        };
        let outcome = outcome.await.inspect_err(|error| tracing::error!(%error, "overdue work could not be taken up"));
        (overdue, outcome)
    }

    async fn act(&self, named: Named, item: Option<Item>) -> Result<()> {
        if let Named::Album(album) = named {
            return self.aggregate(album, Cause::Sweep).await;
        }
        let Some(item) = item else { return Ok(()) };
        if codec::is_erased(&item.body) {
            return self.finish_burial(item.key).await;
        }
        let exhausted = item.sweeps >= HINTED_SWEEPS;
        let hint = match named {
            Named::Notification(key) => match self.store.open::<Notification>(Some(item)).await?.live() {
                Some(record) if exhausted => {
                    return self.give_up_notification(key, record.unchanged(), record.value).await;
                }
                Some(record) => {
                    let at = record.value.round.free_at(self.leases_void_before);
                    // One that is not free yet is hinted now as well, so that the notifier moves its due time.
                    self.hint(
                        &record.value.source,
                        Vec::from_iter((at > self.now()).then_some((Work::Notification(key), AT_ONCE))),
                    )
                    .await;
                    Some((record.value.source, Work::Notification(key), at))
                }
                None => None,
            },
            Named::Batch(key) => match self.store.open::<Batch>(Some(item)).await.map(Found::value) {
                Ok(Some(batch)) if exhausted => return self.give_up_batch(key, &batch).await,
                // Its object is gone: giving it up stopped just short of the end.
                Err(Error::Conflict) if exhausted => return self.store.remove(vec![layout::batch(key)]).await,
                batch => batch?.map(|batch| (batch.source, Work::Batch(key, 0), AT_ONCE)),
            },
            // Somebody asked for these, so they are never given up. The age of the oldest due work shows them.
            Named::Erasure(key) => {
                let job = self.store.open::<Erasure>(Some(item)).await?.value();
                job.map(|job| (job.source, Work::Erasure(key), job.again_at.unwrap_or(AT_ONCE)))
            }
            Named::Bulk(key) => {
                self.store.open::<Bulk>(Some(item)).await?.value().map(|job| (job.source, Work::Bulk(key), AT_ONCE))
            }
            _ => None,
        };
        if let Some((source, work, at)) = hint {
            self.hint(&source, vec![(work, at)]).await;
        }
        Ok(())
    }

    /// Takes an album out of the due index and out of line, until `retry-files` or a new member takes it up.
    async fn give_up_album(&self, key: AlbumKey) -> Result<()> {
        let stored = self.store.get::<AlbumRecord>(layout::album(key)).await?;
        if matches!(stored, Found::Erased) {
            return self.aggregate(key, Cause::Sweep).await;
        }
        let marks = self.store.items(layout::marks_of(key), usize::MAX).await?;
        // The marks are not taken in, since that may be what fails.
        let (expect, mut record) = match Current::new(stored.live(), Vec::new()) {
            Some(current) => (current.expect(), current.record),
            None => match self.store.open::<Mark>(marks.first().cloned()).await?.value() {
                Some(mark) => (Expect::Absent, AlbumRecord::new(&mark)),
                None => return Ok(()),
            },
        };
        let place = record.album.place.filter(|_| record.in_line);
        (record.stuck, record.in_line, record.timer) = (true, false, None);
        let mut writes = vec![self.store.put(layout::album(key), &record, expect, None).await?];
        writes.extend(place.map(|place| Write::Delete(layout::line_ticket(key, place), Expect::Anything)));
        self.store.commit(writes).await?;
        for mark in marks.into_iter().filter(|mark| mark.sweeps > 0) {
            self.set_due(mark, None).await?;
        }
        let source = &record.album.scope.source;
        tracing::error!(source, album = %key, "stuck: its step failed in every sweep; retry its files to take it up");
        self.count(Metric::Stuck);
        if let Some(place) = place {
            self.hint(source, self.next_in_line(key, place).await?).await;
        }
        Ok(())
    }

    async fn give_up_notification(
        &self,
        key: NotificationKey,
        expect: Expect,
        mut notification: Notification,
    ) -> Result<()> {
        notification.state = State::Dead;
        notification.record(Some("no worker took it up for a day".into()), self.now());
        self.settle_notification(key, &notification, expect, None).await
    }

    /// Sets the due time of an item, if it still has this version, and clears its count of sweeps.
    pub(super) async fn reschedule(&self, key: Key, version: u64, due: Time) -> Result<()> {
        match self.store.item(key).await?.filter(|item| item.version == version) {
            Some(item) => self.set_due(Item { sweeps: 0, ..item }, Some(due)).await,
            None => Ok(()),
        }
    }

    /// The version stays as it is, so a worker that holds a lease can still commit. If one has, it set its own due time.
    async fn set_due(&self, mut item: Item, due: Option<Time>) -> Result<()> {
        item.entries[Index::Due as usize] = due.map(|due| layout::due_entry(&item.key, due));
        let expect = Expect::Version(item.version);
        match self.store.table.commit(vec![Write::Put(item, expect)]).await {
            Ok(Commit::Done | Commit::Refused(..)) | Err(Error::Conflict) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// Index entries by what they are about, so that an album with many marks gets one step.
fn grouped(entries: Vec<(String, Key)>) -> BTreeMap<Named, Vec<Key>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (_, key) in entries {
        let named = match layout::named(&key) {
            Some(Named::Mark(album)) => Named::Album(album),
            Some(named) => named,
            None => continue,
        };
        // While an entry moves, the index may show it in both places.
        let keys = groups.entry(named).or_default();
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    groups
}

/// The time since an item first became due, adding back what sweeps have put it off by.
fn overdue_for(item: &Item, now: Time) -> Duration {
    let put_off: Duration = (0..item.sweeps).map(pause).sum();
    due_of(item).map_or(Duration::ZERO, |due| now.since(due - put_off))
}
