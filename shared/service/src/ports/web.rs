use async_trait::async_trait;
use bytes::Bytes;

use super::Chunks;

/// Who chose a URL, which decides where it may lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The operator. It is called as it is, and a redirect is the answer.
    Operator,
    /// A payload, under `allow_private_file_urls`. Redirects are followed.
    Lenient,
    /// A payload. It and each redirect must be HTTPS, to a public address.
    Guarded,
}

/// An HTTP request. It has no `Debug`, because its URL and headers hold credentials.
pub struct Call {
    /// Where to.
    pub url: String,
    /// Who chose that.
    pub trust: Trust,
    /// Its headers.
    pub headers: Vec<(&'static str, String)>,
    /// JSON to POST; `None` for a GET.
    pub json: Option<Vec<u8>>,
}

/// The start of an HTTP response.
pub struct Reply {
    /// Its status.
    pub status: u16,
    /// Its `Retry-After` header.
    pub retry_after: Option<String>,
    /// Its `Content-Length`.
    pub length: Option<u64>,
    /// Its body.
    pub chunks: Chunks<'static, WebError>,
}

impl Reply {
    /// A reply whose body is at hand.
    pub fn whole(status: u16, body: impl Into<Bytes>) -> Self {
        let chunks = Box::pin(futures_util::stream::iter([Ok(body.into())]));
        Self { status, retry_after: None, length: None, chunks }
    }
}

/// Why there was no reply. It never holds the URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebError {
    /// The address guard refused.
    #[error("the URL is not HTTPS, or does not lead to a public address")]
    Blocked,
    /// The kind of failure.
    #[error("{0}")]
    Failed(&'static str),
}

/// Makes HTTP requests. The caller sets the deadlines.
#[async_trait]
pub trait Web: Send + Sync {
    /// Sends a request, and returns when the reply's headers have come.
    async fn call(&self, call: Call) -> Result<Reply, WebError>;
}
