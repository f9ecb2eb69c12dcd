//! A state in the database, as a backend.

use std::sync::{Arc, Mutex};

use super::claim::Tenure;
use super::place::Found;
use super::reading::Reading;
use super::worker::Worker;
use super::writing::Writing;
use crate::Error;
use crate::backend::{Backend, Lease, Reader, Writer};

/// A block of the index, and its number.
pub(super) type IndexBlock = (i64, Arc<[u8]>);

/// It has a connection to the server only during a transaction.
#[derive(Debug)]
pub(super) struct Connection {
    pub(super) found: Found,
    pub(super) tenure: Option<Arc<Tenure>>,
    /// The index as it was last read. A block never changes.
    pub(super) index: Mutex<Vec<IndexBlock>>,
}

impl Connection {
    pub(super) fn new(found: Found, tenure: Option<Arc<Tenure>>) -> Self {
        Connection {
            found,
            tenure,
            index: Mutex::default(),
        }
    }

    pub(super) fn worker(&self) -> &Arc<Worker> {
        &self.found.place.database.0
    }
}

impl Backend for Connection {
    fn connect(&self) -> Result<Box<dyn Backend>, Error> {
        Ok(Box::new(Connection::new(
            self.found.clone(),
            self.tenure.clone(),
        )))
    }

    fn read(&self) -> Result<Box<dyn Reader + '_>, Error> {
        Ok(Box::new(Reading::later(self)))
    }

    fn write(&self) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(Writing::begin(self)?))
    }

    fn lease(&self) -> Option<Arc<dyn Lease>> {
        self.tenure.clone().map(|tenure| tenure as _)
    }

    fn is_remote(&self) -> bool {
        true
    }
}
