//! What the service stores, beside the types of `albumhook_core`, and which lists each thing is in.

use albumhook_core::{
    Album, AlbumKey, ConversationKey, File, Kept, Mark, Message, MessageKey, Notification, Place, Platform, State,
    Time, Unusable,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::layout::{self, List};
use crate::ports::{Entry, Key};

/// Something that can be an item's body.
pub trait Storable: Serialize + DeserializeOwned {
    /// Its places in the list and sublist indexes.
    fn listed(&self, _key: &Key) -> [Option<Entry>; 2] {
        [None, None]
    }
}

/// An album, and the aggregator's notes on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlbumRecord {
    pub album: Album,
    /// When the one timer that is on its way fires.
    pub timer: Option<Time>,
    /// Whether it holds a ticket in its conversation's line for a `ready` that is not decided yet.
    pub in_line: bool,
    /// Whether the sweeper has given up on it.
    pub stuck: bool,
}

impl AlbumRecord {
    pub fn new(mark: &Mark) -> Self {
        Self { album: Album::new(mark), timer: None, in_line: false, stuck: false }
    }
}

/// A message, and what leads from it to the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MessageRecord {
    pub source: String,
    /// The album that it names.
    pub album: Option<AlbumKey>,
    pub message: Message,
}

/// A body with too many changes to store before the reply.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub source: String,
    pub platform: Platform,
    pub bot_id: String,
    pub received_at: Time,
    pub body: Kept,
}

#[derive(Serialize, Deserialize)]
pub struct Quarantined {
    pub source: String,
    pub reason: Unusable,
    pub received_at: Time,
    pub body_base64: String,
}

/// Says that all that a conversation had received by this time is erased.
#[derive(Serialize, Deserialize)]
pub struct ErasedUntil(pub Time);

/// An erasure that is under way. It holds only hashes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Erasure {
    pub source: String,
    pub target: Target,
    /// Where the current pass has got to.
    pub cursor: Option<String>,
    /// Set when the first pass is over: when the second may begin.
    pub again_at: Option<Time>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Target {
    Album { album: AlbumKey, place: Option<Place>, messages: Vec<MessageKey> },
    Conversation { conversation: ConversationKey, until: Time },
}

/// A bulk send that is still lining up its notifications.
#[derive(Serialize, Deserialize)]
pub struct Bulk {
    pub source: String,
    pub state: State,
    pub asked_at: Time,
    /// The position in the list after which it goes on.
    pub cursor: String,
}

/// How far retention has got in a list.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RetentionCursor {
    pub position: String,
    /// When it begins again from the oldest entry.
    pub restart_at: Time,
}

/// A place in line. Its key says everything.
#[derive(Serialize, Deserialize)]
pub struct Ticket;

impl Storable for AlbumRecord {
    fn listed(&self, key: &Key) -> [Option<Entry>; 2] {
        let Album { scope, album_id, created_at, .. } = &self.album;
        let lone = album_id.is_none();
        let by_conversation =
            layout::placed(key, *created_at, |_| layout::conversation_list(scope.conversation(), lone));
        [Some(List::of_albums(lone).entry(&scope.source, key, *created_at)), Some(by_conversation)]
    }
}

impl Storable for MessageRecord {
    fn listed(&self, key: &Key) -> [Option<Entry>; 2] {
        let waits = !self.message.is_whole() && self.message.edited;
        [waits.then(|| List::Waiting.entry(&self.source, key, self.message.received_at)), None]
    }
}

impl Storable for Notification {
    fn listed(&self, key: &Key) -> [Option<Entry>; 2] {
        let lists = [List::Notifications, List::NotificationsIn(self.state)];
        lists.map(|list| Some(list.entry(&self.source, key, self.created_at)))
    }
}

impl Storable for Quarantined {
    fn listed(&self, key: &Key) -> [Option<Entry>; 2] {
        [Some(List::Quarantine.entry(&self.source, key, self.received_at)), None]
    }
}

impl Storable for Batch {}
impl Storable for Bulk {}
impl Storable for ErasedUntil {}
impl Storable for Erasure {}
impl Storable for File {}
impl Storable for Mark {}
impl Storable for RetentionCursor {}
impl Storable for Ticket {}
