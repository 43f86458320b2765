//! The spool's objects. Each holds one [`Parsed`] call, encoded like an item's body.

use albumhook_core::{Digest, spool::Label};

use super::{
    Store,
    codec::{self, Body},
    layout,
    records::Parsed,
};
use crate::{Error, Result};

impl Store {
    pub fn has_spool(&self) -> bool {
        self.blobs.can_list()
    }

    pub async fn spool(&self, call: &Parsed) -> Result<()> {
        let json = serde_json::to_vec(call).map_err(|_| Error::Corrupt(layout::SPOOL.into()))?;
        let label = Label { received_at: call.received_at, digest: Digest::of([&json]), bytes: json.len() };
        self.put_object(&layout::folder(&layout::spooled(label)), codec::json(&json, &*self.table)).await
    }

    /// The oldest calls, or those that follow `after`.
    pub async fn spool_labels(&self, after: Option<Label>) -> Result<Vec<Label>> {
        let after = after.map(|label| layout::spooled(label).sort).unwrap_or_default();
        let names = self.blobs.list(layout::SPOOL, &after).await?;
        Ok(names.iter().filter_map(|name| name.strip_prefix(layout::CONTENT)?.parse().ok()).collect())
    }

    /// `None` if another worker has taken it in.
    pub async fn spooled(&self, label: Label) -> Result<Option<Parsed>> {
        let key = layout::spooled(label);
        let Some(body) = self.blobs.get(&layout::folder(&key)).await? else { return Ok(None) };
        let Body::Json(json) = codec::open(&key, &body)? else { return Err(codec::corrupt(&key)) };
        serde_json::from_slice(&json).map_err(|_| codec::corrupt(&key))
    }

    pub async fn unspool(&self, label: Label) -> Result<()> {
        self.blobs.delete(&layout::folder(&layout::spooled(label))).await
    }
}
