//! A person's word that the standing refusal is mistaken, left for the run that has the state.

use cdl_time::Timestamp;

use crate::backend::{Acceptance, Captured};
use crate::{Error, ErrorKind, Log, Refusal, Store};

impl Log {
    /// Asks that the next poll be forced, for the code of the standing refusal alone, and gives
    /// that refusal. It is an error if none stands, or if forcing does not override it.
    pub fn accept(&self) -> Result<Refusal, Error> {
        let mut accepted = None;
        self.change_sinks(|delivered, state| {
            let captured = state.captured()?;
            let refusal = accepted.insert(forceable_refusal(&captured)?.clone());
            delivered.acceptance = Some(Acceptance {
                code: refusal.code.clone(),
                after: last_good_at(&captured),
            });
            Ok(())
        })?;
        Ok(accepted.expect("the change was made"))
    }
}

impl Store {
    /// Uses up what [`Log::accept`] asked for, and gives the doubt to pass to
    /// [`Snapshot::force_only`](cdl_eval::Snapshot::force_only).
    pub fn take_acceptance(&mut self) -> Result<Option<cdl_eval::ErrorKind>, Error> {
        let mut doubt = None;
        if self.0.reading(|it| it.delivered())?.acceptance.is_some() {
            self.0.change_sinks(|delivered, state| {
                let captured = state.captured()?;
                doubt = (delivered.acceptance.take())
                    .filter(|it| captured.stands_refused && it.after == last_good_at(&captured))
                    .and_then(|it| cdl_eval::ErrorKind::forceable(&it.code));
                Ok(())
            })?;
        }
        Ok(doubt)
    }
}

fn last_good_at(captured: &Captured) -> Option<Timestamp> {
    captured.last_good.as_ref().map(|good| good.at)
}

fn forceable_refusal(captured: &Captured) -> Result<&Refusal, Error> {
    let standing = captured.last_refusal.as_ref();
    let (message, hint) = match standing.filter(|_| captured.stands_refused) {
        Some(it) if cdl_eval::ErrorKind::forceable(&it.code).is_some() => return Ok(it),
        Some(Refusal { code, .. }) => (
            format!("the standing refusal, {code}, cannot be accepted"),
            "mend the source or the capture; the state's status has the cause",
        ),
        None => (
            "no snapshot stands refused".to_owned(),
            "only a refusal that has happened can be accepted",
        ),
    };
    Err(Error::new(ErrorKind::NothingToAccept, message, hint))
}
