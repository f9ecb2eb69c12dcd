//! Spreads jobs over threads, and gives the results as one thread would.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{TrySendError, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::{Error, ErrorKind};

/// Hands a job over. It fails once any job has, so that the producer stops early.
pub(super) type Submit<'a, J> = &'a mut dyn FnMut(J) -> Result<(), Error>;

/// Runs `produce` on this thread, which also works whenever the others are behind. The error is
/// that of the first job that failed, or else the producer's.
pub(super) fn spread<J: Send, R: Send, P>(
    threads: NonZeroUsize,
    work: impl Fn(J) -> Result<R, Error> + Sync,
    produce: impl FnOnce(Submit<'_, J>) -> Result<P, Error>,
) -> Result<(P, Vec<R>), Error> {
    let most_workers = (threads.get() - 1).min(256);
    let (sender, receiver) = sync_channel(most_workers * 4);
    let (receiver, results, failed) = (
        Mutex::new(receiver),
        Mutex::new(Vec::new()),
        AtomicBool::new(false),
    );
    let run = |(number, job): (usize, J)| {
        let result = work(job);
        failed.fetch_or(result.is_err(), Ordering::Relaxed);
        results
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((number, result));
    };
    let drain = || {
        let next = || {
            receiver
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .recv()
                .ok()
        };
        std::iter::from_fn(next).for_each(run);
    };
    let produced = thread::scope(|scope| {
        let mut number = 0;
        let produced = produce(&mut |job| {
            // Small input starts no thread. If one cannot be started, this thread does its share.
            if (1..=most_workers).contains(&number) {
                _ = thread::Builder::new().spawn_scoped(scope, drain);
            }
            if let Err(TrySendError::Full(job) | TrySendError::Disconnected(job)) =
                sender.try_send((number, job))
            {
                run(job);
            }
            number += 1;
            match failed.load(Ordering::Relaxed) {
                true => Err(Error::new(ErrorKind::Io, "stopped by an earlier error")),
                false => Ok(()),
            }
        });
        drop(sender);
        drain();
        produced
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|(number, _)| *number);
    let results = results
        .into_iter()
        .map(|(_, result)| result)
        .collect::<Result<_, _>>()?;
    Ok((produced?, results))
}
