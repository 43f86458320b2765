//! `retention_days`: an erasure of whatever is finished and has not changed for that long.
//!
//! It walks each source's lists from the oldest entry, so it also reaches what was stored before it was switched on,
//! and costs no write until something expires.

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

    /// Undelivered work stays at the old end of a list. The cursor keeps it from using up every sweep.
    async fn walk(&self, source: &str, list: List, until: Time, stop_at: Time) -> Result<()> {
        let key = layout::retention(source, list);
        let saved = self.store.get::<RetentionCursor>(key.clone()).await?.value().map(|cursor| cursor.0);
        let mut cursor = saved.clone();
        while self.now() < stop_at {
            let range = Range::prefix("", "", 25).above(cursor.as_deref().unwrap_or_default()).below(&until.sortable());
            let page = self.store.list(Index::List, list.partitions(source).collect(), &range).await?;
            for (_, key) in page.found {
                if let Err(error) = persistently(|| self.expire(key.clone(), until)).await {
                    tracing::error!(source, %error, "something could not be expired");
                }
            }
            cursor = page.more_after;
            if cursor.is_none() {
                break;
            }
        }
        match cursor {
            _ if cursor == saved => Ok(()),
            Some(cursor) => self.store.save(key, &RetentionCursor(cursor), Expect::Anything, None).await.map(drop),
            None => self.store.remove(vec![key]).await,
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
