//! How long a live run waits.

use std::time::Duration;

/// The waits and time limits of a live run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The wait after a first failure, which doubles with each further one: 1 second.
    pub first_backoff: Duration,
    /// Where the doubling ends: 1 minute.
    pub max_backoff: Duration,
    /// The longest that a `Retry-After` is obeyed: 1 hour.
    pub max_retry_after: Duration,
    /// The longest between two reads that are not conditional, since a 304 may be wrong: 1 hour.
    pub max_validator_age: Duration,
    /// The time for all the pages of one read, or for a file to come to rest: 30 minutes.
    pub read_timeout: Duration,
    /// How long a file must have been left alone, and the pause before a further read: 1 second.
    pub settle: Duration,
    /// The time for a webhook request's head, and again for its body: 30 seconds.
    pub request_timeout: Duration,
    /// How long a stop waits for the input in hand, and again for the sinks: 5 seconds.
    pub stop_grace: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Timing {
            first_backoff: Duration::from_secs(1),
            max_backoff: Duration::from_secs(60),
            max_retry_after: Duration::from_secs(60 * 60),
            max_validator_age: Duration::from_secs(60 * 60),
            read_timeout: Duration::from_secs(30 * 60),
            settle: Duration::from_secs(1),
            request_timeout: Duration::from_secs(30),
            stop_grace: Duration::from_secs(5),
        }
    }
}
