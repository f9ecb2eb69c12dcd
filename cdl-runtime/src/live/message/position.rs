//! How far a JetStream stream has been read, and where to go on.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_nats::jetstream::consumer::DeliverPolicy;
use async_nats::jetstream::stream::{RawMessageError, RawMessageErrorKind, Stream};

/// The last message read. A stream that is made anew or restored uses its sequence numbers again,
/// so the broker's time of the message is kept too.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Position {
    pub(super) sequence: u64,
    pub(super) published: SystemTime,
}

impl Position {
    pub(super) fn parse(note: &str) -> Option<Position> {
        let (sequence, nanos) = note.split_once(' ')?;
        let published = UNIX_EPOCH + Duration::from_nanos(nanos.parse().ok()?);
        Some(Position {
            sequence: sequence.parse().ok()?,
            published,
        })
    }

    /// Where to read on in `stream`. `has_moved` says that it was read at another address before.
    pub(super) async fn resume(
        self,
        stream: &Stream,
        has_moved: bool,
    ) -> Result<DeliverPolicy, RawMessageError> {
        let info = stream.cached_info();
        let is_same_stream = match stream.get_raw_message(self.sequence).await {
            Ok(message) => SystemTime::from(message.time) == self.published,
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => {
                !has_moved
                    && SystemTime::from(info.created) <= self.published
                    && info.state.last_sequence >= self.sequence
            }
            Err(error) => return Err(error),
        };
        let (name, next) = (&info.config.name, self.sequence + 1);
        if is_same_stream {
            if info.state.first_sequence > next {
                let last = info.state.first_sequence - 1;
                tracing::warn!(
                    "stream {name} has dropped messages {next} to {last}; any of this topic went unread"
                );
            }
            Ok(DeliverPolicy::ByStartSequence {
                start_sequence: next,
            })
        } else if has_moved {
            Ok(DeliverPolicy::All)
        } else {
            tracing::warn!(
                "stream {name} was made anew or restored; reading all that is newer than the last message"
            );
            Ok(DeliverPolicy::ByStartTime {
                start_time: (self.published + Duration::from_nanos(1)).into(),
            })
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self
            .published
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos();
        write!(f, "{} {nanos}", self.sequence)
    }
}
