//! An album's step: read the clock, the album and its marks; decide; commit under the album's version.
//!
//! Reading in that order, consistently, it sees every member that was acknowledged before `now`, however late
//! their hints are. Of two workers that decide the same revision, one loses the commit and reads again.

use std::time::Duration;

use albumhook_core::{
    About, Album, AlbumKey, File, FileKey, Folded, Mark, Notification, NotificationKey, Outcome, Revision, State, Time,
    config::{Policy, Source},
};

use super::{LONGEST_PAUSE, order, side_by_side};
use crate::{
    Cause, Metric, Result, Service, Work,
    hint::{AT_ONCE, Hints},
    ports::{Expect, Key, Write},
    store::{
        self, Found, GRACE, Record, layout, persistently,
        records::{AlbumRecord, Ticket},
    },
};

/// While nothing is decided, marks and finished files pile up to this many before the album is written. So a usual
/// album is not written once for each member, and a large one is not read whole for each hint.
const UNWRITTEN: usize = 16;
/// While an album only waits for files, one pending file is enough to go on waiting. They are read in strides.
const FILE_STRIDE: usize = 8;
/// The longest that a timer's step waits for a deadline that has moved.
const LINGER: Duration = Duration::from_millis(500);
/// The most files of one album that a sweep hints.
const SWEPT_FILES: usize = 1000;

/// Whether a file's outcome could move the album on. While members are awaited, the timer's step reads the files.
pub(super) fn listens_for_files(album: &Album) -> bool {
    !album.is_collecting() || album.awaits_files()
}

/// An album as it is stored, and with its marks taken in.
pub(crate) struct Current {
    pub stored: Option<Record<AlbumRecord>>,
    pub record: AlbumRecord,
    pub marks: Vec<Key>,
    overflow: Vec<Mark>,
}

impl Current {
    pub fn new(stored: Option<Record<AlbumRecord>>, mut marks: Vec<(Key, Mark)>) -> Option<Self> {
        marks.sort_by_key(|(_, mark)| mark.at);
        let first = || marks.first().map(|(_, mark)| AlbumRecord::new(mark));
        let mut record = stored.as_ref().map(|stored| stored.value.clone()).or_else(first)?;
        let mut overflow = Vec::new();
        for (_, mark) in &marks {
            if let Folded::Overflow(mark) = record.album.fold(mark) {
                overflow.push(*mark);
            }
        }
        Some(Self { stored, record, marks: marks.into_iter().map(|(key, _)| key).collect(), overflow })
    }

    pub fn expect(&self) -> Expect {
        self.stored.as_ref().map_or(Expect::Absent, Record::unchanged)
    }

    fn before(&self) -> Option<&AlbumRecord> {
        self.stored.as_ref().map(|stored| &stored.value)
    }
}

/// Whether a step must look at its album once more.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Again {
    No,
    After(Duration),
    /// It has just begun to listen for files. One that finished between our read and our commit sent no hint.
    ForFiles,
}

/// What a look at an album's files found.
#[derive(Default)]
struct Files {
    finished: usize,
    /// Those still pending, each with the time from which it may be tried, and whether a worker has it.
    pending: Vec<(FileKey, Time, bool)>,
}

impl Service {
    pub(crate) async fn aggregate(&self, key: AlbumKey, cause: Cause) -> Result<()> {
        let mut again = persistently(|| self.try_aggregate(key, cause, !self.ports.queue.is_exact())).await?;
        if let Again::After(wait) = again {
            tokio::time::sleep(wait + Duration::from_millis(1)).await;
            again = persistently(|| self.try_aggregate(key, cause, false)).await?;
        }
        if again == Again::ForFiles {
            persistently(|| self.try_aggregate(key, Cause::Change, false)).await?;
        }
        Ok(())
    }

    async fn try_aggregate(&self, key: AlbumKey, cause: Cause, may_linger: bool) -> Result<Again> {
        let now = self.now();
        let found = self.store.get::<AlbumRecord>(layout::album(key)).await?;
        let marks = self.store.all::<Mark>(layout::marks_of(key)).await?;
        if matches!(found, Found::Erased) {
            return self.erase_late_members(key, marks).await.map(|()| Again::No);
        }
        let Some(mut current) = Current::new(found.live(), marks) else { return Ok(Again::No) };
        let name = current.record.album.scope.source.clone();
        let config = self.settings.knowing(&name, |_| true, now).await?;
        let source = config.source_or_remains(&name);

        let swept = cause == Cause::Sweep;
        // A burst of members moves the deadline a little past the timer. Sitting that out is sooner and cheaper than
        // another timer, which SQS would round up to a second.
        let remaining = current.record.album.deadline(&source.policy).unwrap_or(now).since(now);
        if matches!(cause, Cause::Timer(_)) && may_linger && (Duration::from_micros(1)..=LINGER).contains(&remaining) {
            return Ok(Again::After(remaining));
        }
        let files = self.read_files(&mut current.record.album, &source.policy, swept, now).await?;
        let revision = current.record.album.advance(&source.policy, now);
        let mut hints = self.plan(key, &mut current.record, &source, cause, now);

        // Until its first revision, a small album leaves its marks where they are. They are due and they hold its place
        // in line, so it needs no due time or ticket of its own, and no transaction.
        let album = &current.record.album;
        let is_small = current.overflow.is_empty() && current.marks.len() + files.finished < UNWRITTEN;
        let keeps_marks = is_small
            && album.revision == 0
            && album.is_collecting()
            && !swept
            && !current.marks.is_empty()
            && current.before().is_none_or(|before| !before.stuck);
        let held_due = current.stored.as_ref().and_then(|stored| stored.due);
        if keeps_marks {
            current.record.in_line &= current.before().is_some_and(|before| before.in_line);
        }

        let (before, after) = (current.before(), &current.record);
        let phase = |record: &AlbumRecord| {
            let album = &record.album;
            (record.timer, record.in_line, record.stuck, album.is_collecting(), album.awaits_files(), album.revision)
        };
        let is_covered = keeps_marks || held_due.is_some() || !after.album.is_collecting();
        let unchanged = before == Some(after) && current.overflow.is_empty();
        let can_wait = is_small && after.album.is_collecting() && before.map(phase) == Some(phase(after));
        if !swept && hints.is_empty() && is_covered && (unchanged || can_wait) {
            // If the album has its marks already, a step stopped before it removed them.
            let done_with = if unchanged && !keeps_marks { current.marks } else { Vec::new() };
            return self.store.remove(done_with).await.map(|()| Again::No);
        }

        let began_listening = listens_for_files(&after.album)
            && after.album.pending_files().next().is_some()
            && before.is_none_or(|before| !listens_for_files(&before.album) || before.stuck);
        let due = if keeps_marks {
            held_due
        } else {
            album_due(&after.album, held_due, &source.policy, swept.then_some(&files), now)
        };
        if swept {
            let idle = files.pending.iter().filter(|(.., leased)| !leased).take(SWEPT_FILES);
            hints.extend(idle.map(|(file, at, _)| (Work::File(*file), *at)));
        }
        hints.extend(self.commit_album(key, &current, revision, &source, due, now).await?);
        self.hint(&name, hints).await;
        self.pass_on_overflow(&name, &current.overflow).await?;
        // Apart from the commit, since there may be more marks than a transaction holds.
        self.store.remove(if keeps_marks { Vec::new() } else { current.marks }).await?;
        Ok(if began_listening { Again::ForFiles } else { Again::No })
    }

    /// Takes in the outcomes of the album's files, as far as they can matter now.
    async fn read_files(&self, album: &mut Album, policy: &Policy, swept: bool, now: Time) -> Result<Files> {
        let mut files = Files::default();
        if album.awaits_members(policy, now) && !swept {
            return Ok(files);
        }
        let wait_is_over = policy.file_wait.is_zero() || album.awaits_files() && album.deadline(policy) <= Some(now);
        let read_all = swept || wait_is_over || !album.is_collecting();
        let pending: Vec<_> = album.pending_files().map(|(id, file)| (id.to_owned(), file)).collect();
        for stride in pending.chunks(if read_all { usize::MAX } else { FILE_STRIDE }) {
            let keys: Vec<_> = stride.iter().map(|(_, file)| layout::file(*file)).collect();
            for ((id, key), found) in stride.iter().zip(self.store.get_all::<File>(&keys).await?) {
                match found.value() {
                    Some(file) if album.observe(id, key.id, &file) => files.finished += 1,
                    Some(File { outcome: Outcome::Pending, attempts, .. }) => {
                        let at = attempts.free_at(self.leases_void_before);
                        files.pending.push((*key, at, attempts.leased_at.is_some() && now < at));
                    }
                    _ => files.pending.push((*key, AT_ONCE, false)),
                }
            }
            if !files.pending.is_empty() {
                break;
            }
        }
        Ok(files)
    }

    /// Brings the aggregator's notes up to date, and returns the timer to set, if one is needed.
    ///
    /// An album has one timer. A member that only moves the deadline later sets none: the timer sets the next one.
    fn plan(&self, key: AlbumKey, record: &mut AlbumRecord, source: &Source, cause: Cause, now: Time) -> Hints {
        record.stuck = false;
        record.in_line = record.album.owes_ready() && source.notifies(record.album.is_outbound());
        let deadline = record.album.deadline(&source.policy);
        let running = record.timer.filter(|at| now < *at && cause != Cause::Timer(*at) && cause != Cause::Sweep);
        if running.is_some() && deadline >= running {
            return Hints::new();
        }
        record.timer = deadline;
        Vec::from_iter(deadline.map(|at| (Work::Album(key, Cause::Timer(at)), at)))
    }

    /// Commits the album, with its new revision and its tickets, and returns the hints that follow.
    async fn commit_album(
        &self,
        key: AlbumKey,
        current: &Current,
        revision: Option<Revision>,
        source: &Source,
        due: Option<Time>,
        now: Time,
    ) -> Result<Hints> {
        let mut writes = vec![self.store.put(layout::album(key), &current.record, current.expect(), due).await?];
        let mut hints = Hints::new();
        let (was_in_line, mut in_line) =
            (current.before().is_some_and(|before| before.in_line), current.record.in_line);
        let notification = revision.map(|revision| {
            let (id, state) = (NotificationKey::Revision(key, revision.number), revision.first_state(source));
            (id, Notification::new(&source.name, About::Revision(revision), state, now))
        });
        if let Some((id, notification)) = &notification {
            let pending = notification.state == State::Pending;
            let due = pending.then(|| now + GRACE);
            writes.push(self.store.put(layout::notification(*id), notification, Expect::Absent, due).await?);
            if pending {
                hints.push((Work::Notification(*id), AT_ONCE));
                match notification.revision().and_then(|revision| revision.place) {
                    // The album's ticket passes to its `ready`.
                    Some(_) => in_line = true,
                    None => writes.extend(self.put_ticket(order::ticket(*id, notification)).await?),
                }
            }
        }
        let place = current.record.album.place;
        let ticket = place.map(|place| layout::line_ticket(key, place));
        match (was_in_line, in_line) {
            (false, true) => writes.extend(self.put_ticket(ticket).await?),
            (true, false) => writes.extend(ticket.map(|ticket| Write::Delete(ticket, Expect::Anything))),
            _ => {}
        }
        self.store.commit(writes).await?;

        if let Some((id, notification)) = &notification
            && let Some(revision) = notification.revision()
        {
            self.count(Metric::Revisions);
            tracing::info!(
                source = source.name, album = %key, notification = %id, r#type = revision.type_name(),
                settled_by = ?revision.settled_by, members = revision.message_ids.len(),
                state = notification.state.name(), "decided",
            );
        }
        if let Some(place) = place.filter(|_| was_in_line && !in_line) {
            hints.extend(self.next_in_line(key, place).await?);
        }
        Ok(hints)
    }

    pub(super) async fn put_ticket(&self, key: Option<Key>) -> Result<Option<Write>> {
        let Some(key) = key else { return Ok(None) };
        self.store.put(key, &Ticket, Expect::Anything, None).await.map(Some)
    }

    async fn pass_on_overflow(&self, source: &str, marks: &[Mark]) -> Result<()> {
        let store = |mark| async move { self.store.commit(vec![self.put_mark(mark).await?]).await };
        side_by_side(marks.iter().map(store).collect()).await?;
        self.hint(source, marks.iter().map(|mark| (Work::Album(mark.album(), Cause::Change), AT_ONCE)).collect()).await;
        Ok(())
    }
}

/// An album stays due while it owes a revision or has a pending file, so its files need no due times of their own.
fn album_due(album: &Album, held: Option<Time>, policy: &Policy, swept: Option<&Files>, now: Time) -> Option<Time> {
    let Some(files) = swept else {
        let deadline = if album.pending_files().next().is_some() { Some(now) } else { album.deadline(policy) };
        return deadline.map(|deadline| store::due(held, deadline, now));
    };
    // A file that is overdue may only be in a backlog, so the wait before it is hinted again doubles.
    let pause = now.since(album.changed_at).clamp(Duration::ZERO, LONGEST_PAUSE);
    let files = files.pending.iter().map(|(_, at, _)| if now < *at { *at } else { now + pause });
    files.chain(album.deadline(policy)).min().map(|at| at.max(now) + GRACE)
}
