//! The simulation of a damaged source, on a state in PostgreSQL.

#[allow(unused_imports, reason = "the simulation of time needs more of it")]
#[path = "../../../../cdl-eval/tests/simulation/model/mod.rs"]
mod model;

use cdl_eval::{Context, Plan, Snapshot, Timestamp, Update};
use cdl_store::postgres::{Database, Place};
use cdl_store::{Error, Outcome, Store};

use self::model::{Engine, Refusal, SnapshotInput, Taken, UpdateInput};
use super::cluster::Cluster;
use crate::support::{plan, read};

struct InPostgres {
    place: Place,
    /// It is `None` only during a restart.
    store: Option<Store>,
    plan: Plan,
    context: Context,
    last_seq: u64,
}

impl InPostgres {
    /// The events are those that the log gives back.
    fn outcome(&mut self, taken: Result<Outcome, Error>) -> model::Outcome {
        let events = read(&self.place.log().unwrap(), self.last_seq, |it| {
            cdl_eval::Event::stored(it.occurred(), it.texts()).to_string()
        });
        self.last_seq += events.len() as u64;
        match taken {
            Ok(outcome) => Ok(Taken {
                events,
                held: outcome.held.len(),
                stale: outcome.counts.stale as usize,
                unconfirmed: outcome.counts.unconfirmed as usize,
            }),
            Err(error) => {
                assert!(events.is_empty(), "{error}");
                let (code, message) = (error.code(), error.to_string());
                Err(Refusal { code, message })
            }
        }
    }
}

impl Engine for InPostgres {
    fn snapshot(&mut self, input: &SnapshotInput) -> model::Outcome {
        self.context = self.context.clone().with_time(input.time);
        let store = self.store.as_mut().unwrap();
        let taken = store.apply(&self.plan, input.snapshot(&Snapshot::new), &self.context);
        self.outcome(taken)
    }

    fn update(&mut self, input: &UpdateInput) -> model::Outcome {
        let mut transaction = self.store.as_mut().unwrap().begin();
        (transaction.prepare_for(&self.plan, [input.update()], &self.context)).unwrap();
        let taken = transaction.update(&self.plan, input.update(), &self.context);
        transaction.commit().unwrap();
        self.outcome(taken)
    }

    fn knows(&self, key: &str) -> bool {
        let mut store = self.place.guest_store().unwrap();
        let removal = store
            .begin()
            .update(&self.plan, Update::remove_key(key), &self.context);
        removal.unwrap().counts.removed > 0
    }

    fn restart(&mut self, capture: &str) {
        self.store = None;
        (self.store, self.plan) = (Some(self.place.store().unwrap()), plan(capture));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_input_gives_the_true_events_or_a_refusal() {
    let cluster = Cluster::start();
    let database = Database::new(&cluster.url()).unwrap();
    model::simulate(80, |capture| {
        let place = database.place(&format!("History{}", database.places().unwrap().len()));
        InPostgres {
            store: Some(place.store().unwrap()),
            place,
            plan: plan(capture),
            context: Context::at(Timestamp::UNIX_EPOCH),
            last_seq: 0,
        }
    });
}
