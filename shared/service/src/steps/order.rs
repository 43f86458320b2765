//! Who goes next. What is owed holds a ticket in its conversation's partition, and loses it in the commit that ends
//! it. So "is anything before me?" is one short query, however old the conversation is.

use std::time::Duration;

use albumhook_core::{
    Album, AlbumKey, Mark, News, Notification, NotificationKey, Place, Revision, RevisionKind, State, Time,
    config::Source,
};

use super::look_again;
use crate::{
    Result, Service, Work,
    hint::{AT_ONCE, Hints},
    ports::{Key, Range},
    store::{
        Found,
        layout::{self, Named},
        records::AlbumRecord,
    },
};

/// A first attempt that has run for longer than this is a hold-up, not a line on the move.
const BRISK: Duration = Duration::from_secs(2);

/// The ticket that a notification holds while it is pending. An event waits for nothing, and has none.
pub(super) fn ticket(key: NotificationKey, notification: &Notification) -> Option<Key> {
    let NotificationKey::Revision(album, number) = key else { return None };
    Some(match notification.revision()?.place {
        Some(place) => layout::line_ticket(album, place),
        None => layout::album_ticket(album, number),
    })
}

/// Whether an album that has the mark of a live message is to have a `ready`, and has no ticket for it yet.
fn is_on_its_way(AlbumRecord { album, stuck, .. }: &AlbumRecord) -> bool {
    !stuck && (album.place.is_none() || album.owes_ready())
}

/// Whether a notification may go.
pub(super) enum Turn {
    Now,
    /// Not yet. Whoever is before it will hint it; this is when it should look for itself.
    Later(Option<Time>),
}

impl Service {
    pub(super) async fn turn(
        &self,
        (key, album): (AlbumKey, &Album),
        notification: &Notification,
        revision: &Revision,
        source: &Source,
        now: Time,
    ) -> Result<Turn> {
        if self.has_earlier_revision(key, album, revision.number).await? {
            return Ok(Turn::Later(None));
        }
        let wait = source.policy.order_wait;
        let Some(place) = revision.place.filter(|_| !wait.is_zero()) else { return Ok(Turn::Now) };
        let until = notification.round.since + wait;
        let before = Range { descending: true, ..layout::line(key.conversation, place) };
        let before = before.below(&layout::line_ticket(key, place).sort);
        let ahead = self.store.first(before.clone()).await?;
        if until <= now {
            // Those who have waited together still go in order: for a moment longer, or in a bulk send for as long as
            // the line moves.
            let limit = if notification.gate.is_some() { Time::NEVER } else { until + BRISK };
            return Ok(match ahead {
                Some(Named::LineTicket(ahead))
                    if now < limit && notification.round.made == 0 && self.is_moving(ahead, wait, now).await? =>
                {
                    Turn::Later(Some(look_again(until, now).min(limit)))
                }
                _ => Turn::Now,
            });
        }
        if ahead.is_none() && self.has_earlier_mark(key, place, source).await? {
            // That album may turn out to owe nothing, and then nobody hints us.
            return Ok(Turn::Later(Some(look_again(notification.round.since, now).min(until))));
        }
        // An album takes its ticket before it drops its marks, so one whose marks we have just missed is in line now.
        Ok(if ahead.is_some() || self.store.first(before).await?.is_some() {
            Turn::Later(Some(until))
        } else {
            Turn::Now
        })
    }

    async fn has_earlier_revision(&self, key: AlbumKey, album: &Album, number: u32) -> Result<bool> {
        if number == 1 {
            return Ok(false);
        }
        let earlier = layout::album_tickets(key).below(&layout::album_ticket(key, number).sort);
        if self.store.first(earlier).await?.is_some() {
            return Ok(true);
        }
        let ready = self.ready_notification(key, album.ready.filter(|ready| *ready < number)).await?;
        Ok(ready.is_some_and(|ready| ready.state == State::Pending))
    }

    /// Whether a live message came before `place`, of an album that the aggregator has not put in line yet.
    async fn has_earlier_mark(&self, key: AlbumKey, place: Place, source: &Source) -> Result<bool> {
        let (mut range, mut last_seen) = (layout::marks_in(key.conversation), key);
        loop {
            let page = self.store.page(&range).await?;
            for item in page.found {
                let Some(mark) = self.store.open::<Mark>(Some(item)).await?.value() else { continue };
                let owed = mark.member.live
                    && matches!(mark.news, News::Changed | News::Overflowed)
                    && source.notifies(mark.member.outbound);
                if !owed || mark.at >= place.at || mark.scope.line() != place.line {
                    continue;
                }
                let album = mark.album();
                if album == key || album == std::mem::replace(&mut last_seen, album) {
                    continue;
                }
                match self.store.get::<AlbumRecord>(layout::album(album)).await? {
                    Found::Absent => return Ok(true),
                    Found::Live(record) if is_on_its_way(&record.value) => return Ok(true),
                    Found::Live(_) | Found::Erased => {}
                }
            }
            let Some(last) = page.more_after else { return Ok(false) };
            range = range.after(&last);
        }
    }

    /// Whether the album just before ours is about to go, or has just gone.
    async fn is_moving(&self, album: AlbumKey, wait: Duration, now: Time) -> Result<bool> {
        // A later revision may be waiting for an earlier one, without bound.
        let Some(first) = self.ready_notification(album, Some(1)).await? else { return Ok(false) };
        let is_ready = first.revision().is_some_and(|revision| revision.kind == RevisionKind::Ready);
        Ok(is_ready
            && first.state == State::Pending
            && match (first.round.made, first.round.leased_at) {
                (0, _) => first.round.since + wait <= now + BRISK || first.gate.is_some(),
                (1, Some(at)) => now < at + BRISK,
                _ => false,
            })
    }

    async fn ready_notification(&self, album: AlbumKey, number: Option<u32>) -> Result<Option<Notification>> {
        let Some(number) = number else { return Ok(None) };
        Ok(self.store.get(layout::notification(NotificationKey::Revision(album, number))).await?.value())
    }

    /// The hint for the `ready` that stands behind this album in its conversation's line.
    pub(super) async fn next_in_line(&self, album: AlbumKey, place: Place) -> Result<Hints> {
        let behind = layout::line(album.conversation, place).above(&layout::line_ticket(album, place).sort);
        match self.store.first(behind).await? {
            Some(Named::LineTicket(next)) => self.ready_of(next).await,
            _ => Ok(Hints::new()),
        }
    }

    /// The hints for whatever may have been waiting for this revision.
    pub(super) async fn next_after(&self, album: AlbumKey, revision: &Revision) -> Result<Hints> {
        let mut hints = match revision.place {
            Some(place) => self.next_in_line(album, place).await?,
            None if revision.kind == RevisionKind::Backfilled => self.ready_of(album).await?,
            None => Hints::new(),
        };
        if let Some(Named::AlbumTicket(next)) = self.store.first(layout::album_tickets(album)).await? {
            hints.push((Work::Notification(next), AT_ONCE));
        }
        Ok(hints)
    }

    async fn ready_of(&self, album: AlbumKey) -> Result<Hints> {
        let ready =
            self.store.get::<AlbumRecord>(layout::album(album)).await?.value().and_then(|record| record.album.ready);
        Ok(Vec::from_iter(ready.map(|number| (Work::Notification(NotificationKey::Revision(album, number)), AT_ONCE))))
    }
}
