//! What only a state in PostgreSQL does.

mod cluster;
mod faults;
mod leases;
mod proxy;
mod simulation;
mod tables;

use std::thread;
use std::time::{Duration, Instant};

use cdl_store::postgres::{Database, Place};
use cdl_store::{Log, Store};

use self::cluster::Cluster;
use crate::suite::Subject;

/// A state on a server of its own.
pub(crate) struct Served<const IS_POOLED: bool> {
    place: Place,
    _cluster: Cluster,
}

impl<const IS_POOLED: bool> Subject for Served<IS_POOLED> {
    fn new() -> Self {
        let _cluster = Cluster::start();
        let place = match IS_POOLED {
            true => orders(&_cluster.start_pooler()),
            false => orders(&_cluster.url()),
        };
        Served { place, _cluster }
    }

    fn store(&self) -> Store {
        self.place.store().unwrap()
    }

    fn log(&self) -> Log {
        self.place.log().unwrap()
    }
}

/// As a new worker sees it.
fn orders(url: &str) -> Place {
    Database::new(url).unwrap().place("Orders")
}

fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed().as_secs() < 90, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
