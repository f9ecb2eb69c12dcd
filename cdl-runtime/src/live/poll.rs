//! Polling a source of snapshots, with a second read before doubtful removals.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cdl_eval::{Context, ErrorKind, Observation, Snapshot};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::recorder::{Books, Recorder};
use super::settings::Settings;
use super::{Error, Options};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);

/// The note that holds a validator, after the generation of the state that it vouches for.
const VALIDATOR_NOTE: &str = "source.validator";

/// Something that gives a snapshot when asked.
pub(super) trait Feed {
    type Reading: Reading;

    /// Reads the whole source, or gives `None` if it is still as `validator` describes it.
    async fn read(&self, validator: Option<&str>) -> Result<Option<Self::Reading>, Failure>;
}

/// One read of a feed.
pub(super) trait Reading: Send + Sync + 'static {
    fn snapshot(&self) -> Snapshot<'_>;

    /// Whether items may have shifted out of sight while it was read.
    fn is_paged(&self) -> bool {
        false
    }

    /// What lets the feed tell next time that nothing has changed.
    fn validator(&self) -> Option<&str> {
        None
    }
}

/// A poll that took no snapshot.
pub(super) struct Failure {
    pub(super) error: Error,
    /// How long the source asked to be left alone.
    pub(super) retry_after: Option<Duration>,
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Failure {
            error: error.into(),
            retry_after: None,
        }
    }
}

pub(super) struct Poller<F> {
    pub(super) feed: F,
    interval: Duration,
}

/// How one poll's snapshot is to be taken.
#[derive(Clone, Copy)]
struct Terms {
    started: SystemTime,
    force: bool,
    baseline: bool,
}

impl<F: Feed> Poller<F> {
    pub(super) fn new(feed: F, settings: &Settings) -> Result<Self, Error> {
        Ok(Poller {
            feed,
            interval: settings.duration("poll")?.unwrap_or(DEFAULT_INTERVAL),
        })
    }

    pub(super) async fn run(
        &self,
        recorder: &Recorder,
        options: &Options,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let mut force = options.force;
        while !stop.is_cancelled() {
            let began = Instant::now();
            let terms = Terms {
                started: SystemTime::now(),
                force,
                baseline: options.baseline,
            };
            force = false;
            // What a stop interrupts here is only waiting: `Recorder` finishes a commit.
            let polled = stop
                .run_until_cancelled(self.poll(recorder, terms, options.timing.settle))
                .await;
            let mut asked = Duration::ZERO;
            if let Some(Err(Failure { error, retry_after })) = polled {
                let error = recorder
                    .with(move |books| record_failure(books, terms, error))
                    .await;
                if options.once {
                    return Err(error);
                }
                tracing::warn!(code = error.code(), "the poll failed: {error}");
                asked = retry_after
                    .unwrap_or_default()
                    .min(options.timing.max_retry_after);
            }
            if options.once {
                break;
            }
            stop.run_until_cancelled(sleep(
                self.interval.saturating_sub(began.elapsed()).max(asked),
            ))
            .await;
        }
        // Waits for an interrupted commit, so that its events are delivered.
        recorder.with(|_| Ok(())).await
    }

    async fn poll(
        &self,
        recorder: &Recorder,
        terms: Terms,
        settle: Duration,
    ) -> Result<(), Failure> {
        let validator = recorder.with(|books| stored_validator(books)).await?;
        let Some(first) = self.feed.read(validator.as_deref()).await?.map(Arc::new) else {
            return Ok(recorder
                .with(move |books| record_unchanged(books, terms))
                .await?);
        };
        let alone = Arc::clone(&first);
        if recorder
            .with(move |books| take_unless_doubtful(books, &*alone, terms))
            .await?
        {
            return Ok(());
        }
        tracing::debug!("items are missing; reading again before removing them");
        sleep(settle).await;
        let second = self
            .feed
            .read(None)
            .await?
            .expect("only a validator can spare a read");
        let take_both = move |books: &mut Books| {
            let (observed, context) =
                observe(books, first.snapshot().then(second.snapshot()), terms);
            accept(books, observed?, &context, None)
        };
        Ok(recorder.with(take_both).await?)
    }
}

fn observe(
    books: &mut Books,
    snapshot: Snapshot<'_>,
    terms: Terms,
) -> (Result<Observation, crate::Error>, Context) {
    let context = books.context(terms.started);
    let snapshot = snapshot.force(terms.force).baseline(terms.baseline);
    (
        books.store.observe(&books.plan, snapshot, &context),
        context,
    )
}

/// Says whether the reading was taken. It is not if its removals need a second read.
fn take_unless_doubtful(
    books: &mut Books,
    reading: &impl Reading,
    terms: Terms,
) -> Result<bool, crate::Error> {
    let (observed, context) = observe(books, reading.snapshot(), terms);
    let is_doubtful = match &observed {
        Ok(Observation { counts, .. }) => {
            counts.removed > 0 && (reading.is_paged() || counts.items == counts.added)
        }
        Err(error) => error
            .eval()
            .is_some_and(|error| error.kind() == ErrorKind::MassRemoval),
    };
    if !is_doubtful {
        accept(books, observed?, &context, reading.validator())?;
    }
    Ok(!is_doubtful)
}

fn accept(
    books: &mut Books,
    observation: Observation,
    context: &Context,
    validator: Option<&str>,
) -> Result<(), crate::Error> {
    let generation = cdl_eval::Summary::from_head(observation.delta.head())?.generation;
    // Held items are not in the state, so the same answer must be read again.
    let validator = validator.filter(|_| observation.held.is_empty());
    let outcome = books.commit(|transaction, _, totals| {
        let outcome = transaction.accept(observation, context.occurred())?;
        transaction.set_note(
            VALIDATOR_NOTE,
            validator
                .map(|text| format!("{generation} {text}"))
                .as_deref(),
        );
        totals.taken += 1;
        totals.events += outcome.events;
        Ok(outcome)
    })?;
    if let Some(first) = outcome.held.first() {
        tracing::warn!(
            held = outcome.held.len(),
            "invalid items keep their old state; the first is at {first}"
        );
    }
    let noun = if outcome.events == 1 {
        "event"
    } else {
        "events"
    };
    tracing::info!("{}, {} {noun}", outcome.counts, outcome.events);
    Ok(())
}

/// The validator, unless something else has changed the state since it was stored.
fn stored_validator(books: &Books) -> Result<Option<String>, crate::Error> {
    let (Some(note), Some(summary)) = (books.store.note(VALIDATOR_NOTE)?, books.store.summary()?)
    else {
        return Ok(None);
    };
    Ok(note
        .strip_prefix(&format!("{} ", summary.generation))
        .map(str::to_owned))
}

fn record_unchanged(books: &mut Books, terms: Terms) -> Result<(), crate::Error> {
    let at = books.context(terms.started).occurred();
    books.commit(|transaction, _, _| {
        transaction.record_unchanged(at);
        Ok(())
    })?;
    tracing::info!("not modified");
    Ok(())
}

fn record_failure(books: &mut Books, terms: Terms, error: Error) -> Error {
    let at = books.context(terms.started).occurred();
    books.totals.refused += 1;
    let recorded = books.commit(|transaction, _, _| {
        transaction.record_refusal(at, error.code(), &error.to_string());
        Ok(())
    });
    if let Err(unrecorded) = recorded {
        tracing::error!("{unrecorded}");
    }
    error
}
