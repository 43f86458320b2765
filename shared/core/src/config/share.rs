//! Splits the configuration, so that each function is given only the secrets that it uses.

use super::Config;
use crate::Platform;

/// A reader of the configuration on AWS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The aggregator and the sweeper, which need no secret.
    Worker,
    /// The downloader, which has the bot tokens.
    Downloader,
    /// The notifier, which has the destinations.
    Notifier,
    /// The API, which has its keys.
    Api,
    /// A route, which has its own sources' verification secrets.
    Route(Platform),
}

impl Role {
    /// Every role, in the order of a push: a route must not accept a source before the workers know it.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Worker, Self::Downloader, Self::Notifier, Self::Api].into_iter().chain(Platform::ALL.map(Self::Route))
    }

    /// Its segment in a parameter's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Downloader => "downloader",
            Self::Notifier => "notifier",
            Self::Api => "api",
            Self::Route(platform) => platform.name(),
        }
    }
}

impl Config {
    /// The part of the configuration that `role` may see.
    pub fn share_of(&self, role: Role) -> Self {
        let mut share = self.clone();
        if role != Role::Api {
            share.api_keys.clear();
        }
        share.sources.retain(|_, source| !matches!(role, Role::Route(platform) if platform != source.kind));
        for source in share.sources.values_mut() {
            source.api_key = None;
            if !matches!(role, Role::Route(_)) {
                source.secrets.clear();
            }
            if role != Role::Downloader || source.kind != Platform::Telegram {
                (source.bot_token, source.api_url) = (None, None);
            }
            if let Some(destination) = source.deliver_to.as_mut().filter(|_| role != Role::Notifier) {
                // The others only ask whether there is a destination, and its URL can hold a credential.
                destination.secrets.clear();
                if let Ok(origin) = destination.url.origin().ascii_serialization().parse() {
                    destination.url = origin;
                }
            }
        }
        share
    }
}
