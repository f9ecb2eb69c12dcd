//! Taking snapshots, with further reads before doubtful removals.

use std::time::{Duration, SystemTime};

use cdl_connect::seam::{Reading, SnapshotSource};
use cdl_eval::{Counts, ErrorKind, Snapshot, Staged, Summary};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::driver::{Committer, Driver};
use super::hosting::News;
use super::trail::Trail;
use super::{Error, SourceError, clock, validator};
use crate::{Outcome, counted};

/// How often one poll may read the whole source.
const MAX_READS: usize = 6;

/// How one poll's snapshot is to be taken.
#[derive(Clone)]
pub(super) struct Terms {
    pub(super) started: SystemTime,
    force: bool,
    /// The doubt that a person has [accepted](crate::Log::accept).
    accepted: Option<ErrorKind>,
    baseline: bool,
    /// How old a validator may be.
    trust: Duration,
    /// The named files that came before this one.
    pub(super) trail: Option<Trail>,
}

type Reads = Vec<Box<dyn Reading>>;

enum Step {
    Taken(Outcome),
    ReadAgain(Reads),
}

impl Driver {
    /// The terms of a poll that starts now.
    pub(super) fn terms(&self, force: bool, trust: Duration) -> Terms {
        let trust = if force { Duration::ZERO } else { trust };
        Terms {
            started: SystemTime::now(),
            force,
            accepted: None,
            baseline: self.options.baseline,
            trust,
            trail: None,
        }
    }

    /// Polls until `stop`, or once.
    pub(super) async fn keep_polling(
        &self,
        source: &mut dyn SnapshotSource,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let (options, interval) = (&self.options, source.interval());
        // The last poll before a validator is too old must do without it.
        let until_next = if options.once {
            Duration::ZERO
        } else {
            interval
        };
        let trust = options.timing.max_validator_age.saturating_sub(until_next);
        let mut force = options.force;
        let (first_wait, mut period) = self.hosting.stagger.waits(interval);
        stop.run_until_cancelled(sleep(first_wait)).await;
        while !stop.is_cancelled() {
            let (began, mut asked) = (Instant::now(), Duration::ZERO);
            let terms = self.terms(std::mem::take(&mut force), trust);
            // What a stop interrupts here is only waiting: a commit is finished or dropped.
            match stop.run_until_cancelled(self.poll(source, terms)).await {
                Some(Ok(Some(outcome))) => log(&outcome),
                Some(Ok(None)) => tracing::info!("not modified"),
                Some(Err(error)) if options.once || error.ends_run() => return Err(error),
                Some(Err(error)) => {
                    tracing::warn!(code = error.code(), "the poll failed: {error}");
                    let delay = error.of_source().and_then(SourceError::retry_delay);
                    asked = delay
                        .unwrap_or_default()
                        .min(options.timing.max_retry_after);
                }
                None => {}
            }
            if options.once {
                break;
            }
            let wait = period.saturating_sub(began.elapsed()).max(asked);
            period = interval;
            stop.run_until_cancelled(sleep(wait)).await;
        }
        // Waits for an interrupted commit, so that its events are delivered.
        self.with(|_| Ok(())).await
    }

    /// Takes one snapshot, unless the source is unchanged. The status shows how that went.
    pub(super) async fn poll(
        &self,
        source: &mut dyn SnapshotSource,
        terms: Terms,
    ) -> Result<Option<Outcome>, Error> {
        let (started, is_named) = (terms.started, terms.trail.is_some());
        let began = Instant::now();
        let polled = self.read_and_take(source, terms).await;
        self.hosting.tell(News::Polled(began.elapsed()));
        match &polled {
            Ok(_) => self.health.commits_work(),
            // Such trouble ends a run of named files, in plain sight of whoever began it.
            Err(error) if error.ends_run() || (is_named && !error.is_refusal()) => {}
            Err(error) => self.record_failure(started, error).await?,
        }
        polled
    }

    async fn read_and_take(
        &self,
        source: &mut dyn SnapshotSource,
        mut terms: Terms,
    ) -> Result<Option<Outcome>, Error> {
        let (started, trust) = (terms.started, terms.trust);
        let known = self.with(move |committer| {
            let mut known = committer.known()?;
            known.validator = validator::stored(committer, started, trust)?;
            Ok::<_, Error>((known, committer.store.take_acceptance()?))
        });
        let ((mut known, accepted), mut reads) = (known.await?, Reads::new());
        if accepted.is_some() {
            tracing::info!("this poll is forced for the refusal that was accepted");
            (terms.accepted, known.validator) = (accepted, None);
        }
        loop {
            let Some(read) = source.read(&known).await? else {
                self.with(move |committer| record_unchanged(committer, started))
                    .await?;
                return Ok(None);
            };
            reads.push(read);
            known.validator = None;
            let terms = terms.clone();
            match self
                .with(|committer| take_unless_doubtful(committer, reads, terms))
                .await?
            {
                Step::Taken(outcome) => return Ok(Some(outcome)),
                Step::ReadAgain(so_far) => reads = so_far,
            }
            tracing::debug!("items are missing; reading again");
            sleep(self.options.timing.settle).await;
        }
    }

    /// Shows a failed poll in the status, even on a full disk. Only what ends the run is an error.
    async fn record_failure(&self, started: SystemTime, error: &Error) -> Result<(), Error> {
        let (code, message) = (error.code(), error.to_string());
        self.hosting.tell(News::Refused(code));
        let record = move |committer: &mut Committer| {
            let at = committer.clock.at(started);
            committer.totals.refused += 1;
            committer.commit(|transaction, _, _| {
                transaction.record_refusal(at, code, &message);
                Ok(())
            })
        };
        match self.with(record).await.map_err(Error::from) {
            Ok(()) => self.health.commits_work(),
            Err(fatal) if fatal.ends_run() => return Err(fatal),
            Err(unrecorded) => {
                tracing::error!("{unrecorded}");
                self.health.commits_fail(&unrecorded);
            }
        }
        Ok(())
    }
}

/// The reads are not taken while one more may find what is missing.
fn take_unless_doubtful(
    committer: &mut Committer,
    mut reads: Reads,
    terms: Terms,
) -> Result<Step, Error> {
    let staged = stage(committer, &mut reads, &terms)?;
    let (is_first, is_paged) = (reads.len() == 1, reads.iter().any(|read| read.is_paged()));
    let is_doubtful = match &staged {
        Ok(Staged { counts, .. }) => {
            let loses_all = counts.items == counts.added;
            counts.unconfirmed > 0 || (is_first && counts.removed > 0 && (is_paged || loses_all))
        }
        Err(error) => match error.eval().map(cdl_eval::Error::kind) {
            Some(ErrorKind::MassRemoval) => is_first,
            Some(ErrorKind::Partial) => is_paged,
            _ => false,
        },
    };
    if is_doubtful && reads.len() < MAX_READS && !reads.iter().any(|read| read.is_final()) {
        return Ok(Step::ReadAgain(reads));
    }
    Ok(Step::Taken(accept(committer, staged?, reads, terms)?))
}

/// Compares all the reads as one snapshot, and again for as long as the last of them grows.
fn stage(
    committer: &mut Committer,
    reads: &mut Reads,
    terms: &Terms,
) -> Result<Result<Staged<'static>, crate::Error>, SourceError> {
    let context = committer.context(terms.started);
    loop {
        let snapshots = reads.iter_mut().map(|read| read.snapshot());
        let snapshot = snapshots.reduce(Snapshot::again).expect("there is a read");
        let snapshot = snapshot
            .force(terms.force)
            .force_only(terms.accepted)
            .baseline(terms.baseline)
            .dated(committer.clock.is_fixed());
        let staged = committer.store.stage(&committer.plan, snapshot, &context);
        let seen = match &staged {
            Ok(staged) => Ok(&staged.counts),
            Err(error) => match error.eval() {
                Some(error) => Err(error),
                None => return Ok(staged),
            },
        };
        if !reads
            .last_mut()
            .expect("there is a read")
            .must_start_again(seen)?
        {
            return Ok(staged);
        }
    }
}

fn accept(
    committer: &mut Committer,
    staged: Staged<'static>,
    reads: Reads,
    terms: Terms,
) -> Result<Outcome, crate::Error> {
    let generation = Summary::from_head(staged.head())?.generation;
    // Held items are not in the state, so the same answer must be read again.
    let validator = reads[0]
        .validator()
        .filter(|_| reads.len() == 1 && staged.held.is_empty());
    let validator = validator.map(|it| validator::note(committer, terms.started, generation, it));
    let (notes, mark) = (reads[0].notes(), reads[0].mark());
    // The commit may need the room that their pages take.
    drop(reads);
    let at = committer.clock.at(terms.started);
    committer.commit(|transaction, _, totals| {
        let outcome = transaction.accept_staged(staged, at)?;
        transaction.set_note(cdl_connect::source::GIT_NOTE, None);
        for (name, value) in notes.into_iter().chain([(validator::NOTE, validator)]) {
            transaction.set_note(name, value.as_deref());
        }
        if let Some(trail) = terms.trail {
            trail.save(mark, transaction);
        }
        totals.count(&outcome);
        Ok(outcome)
    })
}

fn record_unchanged(committer: &mut Committer, started: SystemTime) -> Result<(), crate::Error> {
    let context = committer.context(started);
    let next_note = validator::for_next_generation(committer)?;
    committer.commit(|transaction, plan, totals| {
        if clock::pass(transaction, plan, &context, totals)? {
            transaction.set_note(validator::NOTE, next_note.as_deref());
        }
        transaction.record_unchanged(context.occurred());
        Ok(())
    })
}

fn log(outcome: &Outcome) {
    if let Some(first) = outcome.held.first() {
        tracing::warn!(
            held = outcome.held.len(),
            "invalid items keep their old state; the first is at {first}"
        );
    }
    if let Some(stamps) = &outcome.stamps {
        tracing::warn!(code = stamps.code(), "{stamps}; {}", stamps.hint());
    }
    let Counts {
        unconfirmed,
        ignored,
        ..
    } = outcome.counts;
    if unconfirmed > 0 {
        tracing::warn!(
            unconfirmed,
            "missing items are kept until a later poll: the list shifted during all {MAX_READS} reads"
        );
    }
    let events = counted(outcome.events, "event");
    let ignored = Some(ignored).filter(|&count| count > 0);
    tracing::info!(ignored, "{}, {events}", outcome.counts);
}
