//! The configuration in force, kept fresh.

use std::{sync::Arc, time::Duration};

use albumhook_core::{Time, config::Config};
use async_trait::async_trait;
use tokio::sync::Mutex;

use crate::{Error, Result};

/// However many requests fail their check, the configuration is read at most this often.
const SHORTEST_GAP: Duration = Duration::from_secs(1);

/// Where the configuration comes from.
#[async_trait]
pub trait Loader: Send + Sync {
    /// Reads it as it is now.
    async fn load(&self) -> Result<Config>;
}

#[async_trait]
impl Loader for Config {
    async fn load(&self) -> Result<Config> {
        Ok(self.clone())
    }
}

/// A cache in front of a [`Loader`], which keeps the last good copy when a read fails.
pub struct Settings {
    loader: Box<dyn Loader>,
    lifetime: Duration,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    good: Option<Arc<Config>>,
    /// When the last read began, and why it failed if it did.
    last: Option<(Time, Option<Error>)>,
}

impl Settings {
    /// Settings that are read again when they are older than `lifetime`.
    pub fn new(loader: impl Loader + 'static, lifetime: Duration) -> Self {
        Self { loader: Box::new(loader), lifetime, cache: Mutex::default() }
    }

    pub(crate) async fn current(&self, now: Time) -> Result<Arc<Config>> {
        let mut cache = self.cache.lock().await;
        let lifetime = if cache.good.is_some() { self.lifetime } else { SHORTEST_GAP };
        self.read(&mut cache, lifetime, now).await.or_else(|error| cache.good.clone().ok_or(error))
    }

    /// For when the cached copy refuses something: a copy from the last second, or an error. Refusing on an old copy
    /// would answer 401 to a new secret, and UnifyPort never retries that.
    pub(crate) async fn fresh(&self, now: Time) -> Result<Arc<Config>> {
        self.read(&mut *self.cache.lock().await, SHORTEST_GAP, now).await
    }

    /// The configuration, read afresh if the cached copy lacks this source or `wanted` of it.
    pub(crate) async fn knowing(
        &self,
        source: &str,
        wanted: impl Fn(&albumhook_core::config::Source) -> bool,
        now: Time,
    ) -> Result<Arc<Config>> {
        let config = self.current(now).await?;
        if config.sources.get(source).is_some_and(wanted) { Ok(config) } else { self.fresh(now).await }
    }

    async fn read(&self, cache: &mut Cache, lifetime: Duration, now: Time) -> Result<Arc<Config>> {
        // A clock that has been set back must not keep an old copy alive.
        if cache.last.as_ref().is_none_or(|(at, _)| !(*at - lifetime..*at + lifetime).contains(&now)) {
            let error = self.loader.load().await.map(|config| cache.good = Some(Arc::new(config))).err();
            if let Some(error) = &error {
                tracing::error!(%error, "the configuration could not be read");
            }
            cache.last = Some((now, error));
        }
        match (&cache.last, &cache.good) {
            (Some((_, None)), Some(config)) => Ok(config.clone()),
            (last, _) => Err(last.clone().and_then(|(_, error)| error).unwrap_or(Error::Conflict)),
        }
    }
}
