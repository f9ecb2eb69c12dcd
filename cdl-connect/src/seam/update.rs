//! Sources that tell of items as they change.

use std::fmt;
use std::io::Read;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::SystemTime;

use cdl_eval::{Arrival, Counts, Headers, Update};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::queue::{Queue, Sender, queue};
use super::{Known, Note, Task};
use crate::Error;
use crate::format::Media;

/// Something that sends updates.
pub trait UpdateSource: Send {
    /// Tells this source from others. It is stored and shown, so it must hold no credential.
    fn address(&self) -> String;

    /// Sends updates to the session's inbox until there are no more, or it is told to stop. All
    /// that it has sent by then is committed.
    fn run(self: Box<Self>, session: Session) -> Task<'static, ()>;

    /// Whether messages can wait unread, as at a broker. Time then passes only with each update's
    /// own [time](Incoming::time), and when the source says that it has [caught up](Inbox::caught_up).
    fn has_backlog(&self) -> bool {
        false
    }

    /// Whether it reads standard input, or [`Session::input`].
    fn reads_input(&self) -> bool {
        false
    }

    /// Where it listens.
    fn local_addr(&self) -> Option<SocketAddr> {
        None
    }
}

/// What an [`UpdateSource`] is run with.
#[non_exhaustive]
pub struct Session {
    /// Where its updates go.
    pub inbox: Inbox,
    /// Cancelled when it should end.
    pub stop: CancellationToken,
    /// How things stood at the start.
    pub known: Known,
    /// What stands in for standard input.
    pub input: Option<Box<dyn Read + Send>>,
}

type OnTrouble = dyn Fn(Option<&Error>) + Send + Sync;

impl Session {
    /// A session, and the queue from which a driver takes its updates.
    #[doc(hidden)]
    pub fn new(
        known: Known,
        stop: CancellationToken,
        on_trouble: impl Fn(Option<&Error>) + Send + Sync + 'static,
    ) -> (Session, Queue) {
        let (sender, queue) = queue();
        let inbox = Inbox {
            sender,
            on_trouble: Arc::new(on_trouble),
        };
        (
            Session {
                inbox,
                stop,
                known,
                input: None,
            },
            queue,
        )
    }
}

/// Takes updates, which commit in order. All that wait together share one commit.
#[derive(Clone)]
pub struct Inbox {
    sender: Sender,
    on_trouble: Arc<OnTrouble>,
}

impl Inbox {
    /// Waits for room, and says whether updates are still taken.
    ///
    /// If this one is refused, it is kept as a bad message. If it cannot be stored, it is tried
    /// again, and holds up the later ones.
    pub async fn send(&self, update: Incoming) -> bool {
        let bytes = update.body.len();
        self.sender.send(Input::Update(update, None), bytes).await
    }

    /// For an update whose sender waits to be told its fate, and can send it again.
    pub async fn request(&self, update: Incoming) -> Receipt {
        let (bytes, (reply, receipt)) = (update.body.len(), oneshot::channel());
        self.sender
            .send(Input::Update(update, Some(reply)), bytes)
            .await;
        receipt.await.unwrap_or(Receipt::NotStored)
    }

    /// Commits a note in turn with the updates, and any word on messages that were dropped unread.
    pub async fn progress(&self, note: Note, gap: Option<String>) -> bool {
        self.sender.send(Input::Progress { note, gap }, 0).await
    }

    /// Says that every update from before `time` has been sent, so that timers may fire up to then.
    /// A source that [has a backlog](UpdateSource::has_backlog) says so at least twice a second
    /// while nothing waits, and before it ends.
    pub async fn caught_up(&self, time: SystemTime) -> bool {
        self.sender.send(Input::CaughtUp(time), 0).await
    }

    /// Shows in the status why nothing comes. `None` says that the source works again.
    pub fn trouble(&self, error: Option<&Error>) {
        (self.on_trouble)(error);
    }
}

/// What waits in a [`Queue`].
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly all are updates")]
pub enum Input {
    /// An update, and where to send its receipt if its sender waits.
    Update(Incoming, Option<oneshot::Sender<Receipt>>),
    /// See [`Inbox::caught_up`].
    CaughtUp(SystemTime),
    /// See [`Inbox::progress`].
    Progress {
        /// What to set or delete.
        note: Note,
        /// Which messages were dropped unread.
        gap: Option<String>,
    },
}

/// What an update does with the items in its body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// See [`Update::replace`].
    Replace,
    /// See [`Update::merge`].
    Merge,
    /// See [`Update::remove`].
    Remove,
    /// Removes the item with the update's key, whatever the body holds.
    RemoveKey,
    /// See [`Update::cloud_event`].
    CloudEvent,
}

/// An update on its way to the state.
#[derive(Debug)]
#[non_exhaustive]
pub struct Incoming {
    /// What it does.
    pub action: Action,
    /// One item, or a list of them.
    pub body: Vec<u8>,
    /// See [`Update::for_key`].
    pub key: Option<String>,
    /// See [`Update::arrival`].
    pub arrival: Arrival,
    /// The time of its events. By default, that of its commit.
    pub time: Option<SystemTime>,
    /// Whether it is part of a baseline, and so gives no events.
    pub is_silent: bool,
    /// What is wrong with it, if its source knows already.
    pub fault: Option<String>,
    /// What lets a later run go on after it, such as its position in a stream.
    pub note: Option<Note>,
    /// Its number among its kind, by which a person finds it.
    pub number: Option<u64>,
    /// See [`Update::headers`].
    pub headers: Headers,
    noun: &'static str,
    pub(crate) media: Media,
}

impl Incoming {
    /// `noun` is what a person would call it, such as "message".
    pub fn new(noun: &'static str, action: Action, body: Vec<u8>) -> Self {
        Incoming {
            action,
            body,
            key: None,
            arrival: Arrival::default(),
            time: None,
            is_silent: false,
            fault: None,
            note: None,
            number: None,
            headers: Headers::default(),
            noun,
            media: Media::default(),
        }
    }

    /// Gives the body's `Content-Type`. Without one it is JSON, or as the capture says.
    pub fn set_content_type(&mut self, content_type: &str) {
        self.media = Media::of(Some(content_type), "");
    }

    /// Its noun and its number.
    pub fn place(&self) -> String {
        self.number.map_or_else(
            || self.noun.to_owned(),
            |number| format!("{} {number}", self.noun),
        )
    }

    /// What a plan reads of it.
    pub fn update(&self) -> Update<'_> {
        let key = self.key.as_deref();
        let update = match self.action {
            Action::Replace => Update::replace(&self.body),
            Action::Merge => Update::merge(&self.body),
            Action::Remove => Update::remove(&self.body),
            Action::CloudEvent => Update::cloud_event(&self.body),
            Action::RemoveKey => Update::remove_key(key.unwrap_or_default()),
        };
        let update = update
            .format(self.media.format.unwrap_or_default())
            .arrival(self.arrival)
            .headers(&self.headers)
            .silent(self.is_silent);
        let update = self
            .media
            .charset
            .as_deref()
            .map_or(update, |label| update.charset(label));
        key.map_or(update, |key| update.for_key(key))
    }
}

/// What became of a [request](Inbox::request).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Receipt {
    /// It is durable, and so are its events.
    Taken {
        /// What happened to the items.
        counts: Counts,
        /// How many events it gave.
        events: u64,
        /// How many invalid items were left as they were.
        held: usize,
    },
    /// It is at fault, and left no trace.
    Refused {
        /// What kind of fault it has.
        kind: cdl_eval::ErrorKind,
        /// The stable name of that.
        code: &'static str,
        /// The cause and the way forward.
        message: String,
    },
    /// It was not stored, through no fault of its own, and should be sent again.
    NotStored,
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("known", &self.known)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").finish_non_exhaustive()
    }
}
