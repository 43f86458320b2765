//! The queue port on three standard SQS queues.

use std::time::Duration;

use albumhook_service::{Error, Hint, Lane, Result, ports::Queue};
use async_trait::async_trait;
use aws_sdk_sqs::{Client, types::SendMessageBatchRequestEntry};
use aws_types::SdkConfig;
use futures_util::{StreamExt, stream};

use crate::sdk::{pause, pauses, unavailable};

const NAME: &str = "SQS";
const LANES: [Lane; 3] = [Lane::Aggregator, Lane::Downloader, Lane::Notifier];

/// The queues of `template.yaml`.
pub struct Queues {
    client: Client,
    urls: [String; 3],
}

impl Queues {
    /// The queues at these URLs: the aggregator's, the downloader's and the notifier's.
    pub fn new(config: &SdkConfig, urls: [String; 3]) -> Self {
        Self { client: Client::new(config), urls }
    }

    /// A batch can fail entry by entry under a 200, so those entries are sent again.
    async fn send_batch(&self, url: &str, mut entries: Vec<SendMessageBatchRequestEntry>) -> Result<()> {
        for length in pauses().take(3) {
            pause(length).await;
            let call = self.client.send_message_batch().queue_url(url).set_entries(Some(entries.clone()));
            let reply = call.send().await.map_err(unavailable(NAME))?;
            entries.retain(|entry| reply.failed().iter().any(|failed| failed.id() == entry.id()));
            if entries.is_empty() {
                return Ok(());
            }
        }
        Err(Error::Unavailable(NAME, format!("it refused {} of a batch", entries.len())))
    }
}

fn entry(id: usize, hint: &Hint, delay: Duration) -> Option<SendMessageBatchRequestEntry> {
    // A delay is whole seconds, and a hint that came early would have to be sent again.
    let seconds = delay.as_micros().div_ceil(1_000_000).min(900) as i32;
    let entry =
        SendMessageBatchRequestEntry::builder().id(id.to_string()).message_body(serde_json::to_string(hint).ok()?);
    // On a standard queue, a group makes delivery fair between sources. It does not order them.
    entry.delay_seconds(seconds).message_group_id(&hint.source).build().ok()
}

#[async_trait]
impl Queue for Queues {
    async fn send(&self, hints: Vec<(Hint, Duration)>) -> Result<()> {
        let mut batches = Vec::new();
        for (lane, url) in LANES.into_iter().zip(&self.urls) {
            let ours = hints.iter().enumerate().filter(|(_, (hint, _))| hint.work.lane() == lane);
            let entries: Vec<_> = ours.filter_map(|(id, (hint, delay))| entry(id, hint, *delay)).collect();
            batches.extend(entries.chunks(10).map(|entries| self.send_batch(url, entries.to_vec())));
        }
        stream::iter(batches).buffer_unordered(16).collect::<Vec<_>>().await.into_iter().collect()
    }
}
