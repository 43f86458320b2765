use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;

use crate::Result;

/// How long a file's URL lasts.
pub const URL_LIFETIME: Duration = Duration::from_secs(3600);

/// A stream of bytes.
pub type Chunks<'a, E = crate::Error> = BoxStream<'a, Result<Bytes, E>>;

/// An object to store.
pub struct Upload<'a> {
    /// Its key: letters, digits, `-` and `/`, made from our own ids.
    pub key: &'a str,
    /// Its type, if it is safe to show in a browser.
    pub media_type: Option<&'a str>,
    /// Its bytes. An error in the stream ends the upload, and leaves nothing behind.
    pub chunks: Chunks<'a>,
}

/// The `Content-Type` and `Content-Disposition` with which an object is served.
pub fn disposition(media_type: Option<&str>) -> (&str, &'static str) {
    media_type.map_or(("application/octet-stream", "attachment"), |media_type| (media_type, "inline"))
}

/// Holds files, and content too large for an item.
#[async_trait]
pub trait Blobs: Send + Sync {
    /// Stores an object durably, whole or not at all, in bounded memory.
    async fn put(&self, upload: Upload<'_>) -> Result<()>;

    /// Reads a whole object.
    async fn get(&self, key: &str) -> Result<Option<Bytes>>;

    /// Removes an object, if it is there.
    async fn delete(&self, key: &str) -> Result<()>;

    /// Removes every object under `folder`, which has no slash at its end.
    async fn clear(&self, folder: &str) -> Result<()>;

    /// A URL that serves the object with no other credential, for [`URL_LIFETIME`].
    async fn url(&self, key: &str, media_type: Option<&str>) -> Result<String>;

    /// The bucket's name, where there is one.
    fn bucket(&self) -> Option<&str>;
}
