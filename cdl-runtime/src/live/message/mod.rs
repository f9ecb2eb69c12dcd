//! `source message`: each message is an update, and a bad one never stops the rest.

#[cfg(feature = "nats")]
pub(super) mod jetstream;
pub(super) mod lines;
#[cfg(feature = "nats")]
mod position;

use std::fmt::Display;
use std::sync::Arc;
use std::time::SystemTime;

use cdl_eval::Update;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::backoff::Backoff;
use super::queue::{Queued, Receiver};
use super::recorder::{Books, Recorder};
use super::{Error, Options};

/// The note that holds how far a broker's stream has been read.
const POSITION_NOTE: &str = "source.position";

trait Message: Send + Sync + 'static {
    fn body(&self) -> &[u8];

    fn time(&self) -> SystemTime;

    /// Where a person finds it.
    fn place(&self) -> impl Display;

    /// What is wrong with it, if its reader knows already.
    fn fault(&self) -> Option<String> {
        None
    }

    /// What lets a later run go on after it.
    fn position(&self) -> Option<String> {
        None
    }
}

/// Commits messages in order until they end. After a stop, it commits those that were read.
async fn commit_all<M: Message>(
    mut queue: Receiver<M>,
    recorder: &Recorder,
    options: &Options,
    stop: &CancellationToken,
) -> Result<(), Error> {
    loop {
        let next = match stop.run_until_cancelled(queue.batch()).await {
            Some(next) => next,
            None => {
                queue.close();
                queue.batch().await
            }
        };
        let Some(batch) = next else { return Ok(()) };
        commit_with_retries(batch.into(), recorder, options, stop).await?;
    }
}

/// A full disk holds the stream up, and loses none of it.
async fn commit_with_retries<M: Message>(
    batch: Arc<[Queued<M>]>,
    recorder: &Recorder,
    options: &Options,
    stop: &CancellationToken,
) -> Result<(), crate::Error> {
    let mut backoff = Backoff::new(options.timing);
    loop {
        let batch = Arc::clone(&batch);
        match recorder.with(move |books| commit(books, &batch)).await {
            Err(error) if !options.once && !stop.is_cancelled() => {
                let wait = backoff.next(None);
                tracing::error!(code = error.code(), "{error}\ntrying again in {wait:.1?}");
                stop.run_until_cancelled(sleep(wait)).await;
            }
            result => return result,
        }
    }
}

fn commit<M: Message>(books: &mut Books, batch: &[Queued<M>]) -> Result<(), crate::Error> {
    let clock = books.clock;
    let mut context = books.context(SystemTime::now());
    books.commit(|transaction, plan, totals| {
        for Queued {
            update: message, ..
        } in batch
        {
            let time = clock.at(message.time());
            context = context.with_time(time);
            let fault = match message.fault() {
                Some(fault) => Some(fault),
                None => match transaction.update(plan, Update::replace(message.body()), &context) {
                    Ok(outcome) => {
                        totals.taken += 1;
                        totals.events += outcome.events;
                        outcome.held.first().map(ToString::to_string)
                    }
                    Err(error) if error.is_refusal() => Some(error.to_string()),
                    Err(error) => return Err(error),
                },
            };
            if let Some(fault) = fault {
                let place = message.place().to_string();
                tracing::warn!("{place} is bad, and is kept in the state file: {fault}");
                transaction.keep_bad_message(time, &place, &fault, message.body());
                totals.refused += 1;
            }
        }
        if let Some(position) = batch.last().and_then(|last| last.update.position()) {
            transaction.set_note(POSITION_NOTE, Some(&position));
        }
        Ok(())
    })?;
    tracing::debug!(messages = batch.len(), "committed");
    Ok(())
}
