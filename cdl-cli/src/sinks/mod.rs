//! The sinks that `--to` names, and delivering to them between snapshots.

mod targets;

pub(crate) use cdl_eval::outbox::STANDARD_OUTPUT;
use cdl_runtime::live::{self, Timing};
use cdl_runtime::{Delivery, Entry, ErrorKind, Location, Sink, SinkError, Store};

pub(crate) use self::targets::{Names, open, targets};
use crate::failure::{Failure, Result};
use crate::output::Printer;
use crate::progress::Progress;
use crate::report::Report;
use crate::state;

impl Sink for Printer {
    fn address(&self) -> String {
        STANDARD_OUTPUT.into()
    }

    fn send(&mut self, events: &[Entry<'_>]) -> Result<(), SinkError> {
        Ok(self.print(events.iter().copied())?)
    }

    fn is_worth_waiting_for(&self) -> bool {
        false
    }
}

/// A run's sinks. One that fails is reported and left alone until the next run.
pub(crate) struct Deliveries<'a> {
    state: &'a Location,
    /// Each with its position when the run began.
    working: Vec<(Delivery, u64)>,
    any_failed: bool,
    /// Where a closed pipe began. What its reader saw after that, nobody knows.
    unseen_after: Option<u64>,
}

impl<'a> Deliveries<'a> {
    pub(crate) fn attach(
        store: &Store,
        state: &'a Location,
        sinks: Vec<Box<dyn Sink>>,
    ) -> Result<Self> {
        let attach = |sink| {
            let delivery = state::report(state, store.delivery(sink))?;
            let start = delivery.position();
            Ok((delivery, start))
        };
        let working = sinks.into_iter().map(attach).collect::<Result<_>>()?;
        Ok(Deliveries {
            state,
            working,
            any_failed: false,
            unseen_after: None,
        })
    }

    /// Sends all that waits. Only trouble with the state is an error.
    pub(crate) fn catch_up(&mut self) -> Result {
        for (mut delivery, start) in std::mem::take(&mut self.working) {
            let sending =
                (delivery.address() != STANDARD_OUTPUT).then(|| Progress::spinner("delivering"));
            let finished = live::deliver(&mut delivery, Timing::default());
            drop(sending);
            match finished {
                Ok(_) => self.working.push((delivery, start)),
                Err(error) if error.kind() == ErrorKind::ClosedPipe => {
                    self.unseen_after = Some(start)
                }
                Err(error) if error.sink().is_some() => {
                    state::failed(Some(self.state), &error);
                    self.any_failed = true;
                }
                Err(error) => return Err(state::failed(Some(self.state), &error)),
            }
        }
        Ok(())
    }

    /// Says how to see what a closed pipe missed, and fails if any sink did.
    pub(crate) fn end(self, is_dry_run: bool) -> Result {
        if let Some(after) = self.unseen_after.filter(|_| !is_dry_run) {
            report_closed_pipe(self.state, after);
        }
        if self.any_failed {
            Err(Failure::Reported)
        } else {
            Ok(())
        }
    }
}

pub(crate) fn report_closed_pipe(state: &Location, after: u64) {
    let command = state::command("events", state, &["--after", &after.to_string()]);
    Report::warning("the output was closed before every event was printed")
        .hint(Some(&format!("see them with: {command}")))
        .print();
}
