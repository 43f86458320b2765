//! `retention_days`: an erasure of whatever is finished and has not changed for that long.
//!
//! It walks each source's lists from the oldest entry, so it also reaches what was stored before it was switched on.

use std::time::Duration;

use albumhook_core::{Notification, NotificationKey, Time};

use super::side_by_side;
use crate::{
    Result, Service,
    ports::{Expect, Index, Key, Range},
    store::{
        layout::{self, List, Named},
        persistently,
        records::RetentionCursor,
    },
};

/// What is undelivered, or has changed since it arrived, stays at the old end of a list. It is looked at this often.
const SECOND_LOOK: Duration = Duration::from_secs(3600);

impl Service {
    /// Erases what has expired, until `stop_at`.
    pub(super) async fn retain(&self, stop_at: Time) -> Result<()> {
        let config = self.config().await?;
        let mut walks = Vec::new();
        for source in config.sources.values() {
            let Some(retention) = source.policy.retention else { continue };
            let lists = [List::Albums, List::Messages, List::Notifications, List::Waiting];
            walks.extend(lists.map(|list| self.walk(&source.name, list, self.now() - retention, stop_at)));
        }
        side_by_side(walks).await.map(drop)
    }

    async fn walk(&self, source: &str, list: List, until: Time, stop_at: Time) -> Result<()> {
        let (key, now) = (layout::retention(source, list), self.now());
        let saved = self.store.get::<RetentionCursor>(key.clone()).await?.value();
        let going_on = saved.clone().filter(|cursor| now < cursor.restart_at);
        let mut cursor = going_on.unwrap_or(RetentionCursor { position: String::new(), restart_at: Time::NEVER });
        while self.now() < stop_at {
            let range = Range::prefix("", "", 25).above(&cursor.position).below(&until.sortable());
            let page = self.store.list(Index::List, list.partitions(source).collect(), &range).await?;
            for (position, key) in page.found {
                if let Err(error) = persistently(|| self.expire(key.clone(), until)).await {
                    tracing::error!(source, %error, "something could not be expired");
                }
                cursor.position = position;
            }
            let Some(last) = page.more_after else {
                cursor.restart_at = cursor.restart_at.min(now + SECOND_LOOK);
                break;
            };
            cursor.position = last;
        }
        if saved.as_ref() == Some(&cursor) {
            Ok(())
        } else {
            self.store.save(key, &cursor, Expect::Anything, None).await.map(drop)
        }
    }

    async fn expire(&self, key: Key, until: Time) -> Result<()> {
        match layout::named(&key) {
            Some(Named::Album(album)) => {
                let Some(current) = self.current(album).await? else { return Ok(()) };
                let state = &current.record.album;
                let busy = state.is_collecting() || state.pending_files().next().is_some() || !current.marks.is_empty();
                if busy || until < state.changed_at {
                    return Ok(());
                }
                let notifications = self.store.all::<Notification>(layout::revisions_of(album)).await?;
                if notifications.iter().any(|(_, notification)| notification.state.is_undelivered()) {
                    return Ok(());
                }
                // A message that has moved lives as long as its album does.
                self.commit_erasure(album, &current, state.moved_to.is_none()).await
            }
            Some(Named::Notification(NotificationKey::Event(_))) => {
                let event = self.store.get::<Notification>(key.clone()).await?.value();
                if event.is_some_and(|event| !event.state.is_undelivered()) { self.bury(key).await } else { Ok(()) }
            }
            Some(Named::Message(_)) => self.clear_if_older(key, until).await,
            _ => Ok(()),
        }
    }
}
