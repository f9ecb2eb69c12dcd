//! A state that is out of reach for a while.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use cdl_runtime::live::{Timing, deliver};
use cdl_store::backend::{Backend, Lease, Memory, Reader, Writer};
use cdl_store::{Error, ErrorKind, Store};

use crate::support::{Receiver, apply};

#[derive(Debug)]
struct Flaky {
    inner: Box<dyn Backend>,
    reads_to_fail: Arc<AtomicU32>,
}

impl Backend for Flaky {
    fn connect(&self) -> Result<Box<dyn Backend>, Error> {
        Ok(Box::new(Flaky {
            inner: self.inner.connect()?,
            reads_to_fail: Arc::clone(&self.reads_to_fail),
        }))
    }

    fn read(&self) -> Result<Box<dyn Reader + '_>, Error> {
        if self.reads_to_fail.load(Relaxed) == 0 {
            return self.inner.read();
        }
        self.reads_to_fail.fetch_sub(1, Relaxed);
        Err(Error::new(ErrorKind::Storage, "it is down", "wait"))
    }

    fn write(&self) -> Result<Box<dyn Writer + '_>, Error> {
        self.inner.write()
    }

    fn lease(&self) -> Option<Arc<dyn Lease>> {
        self.inner.lease()
    }
}

#[test]
fn delivery_goes_on_as_soon_as_the_state_is_back() {
    let reads_to_fail = Arc::default();
    let mut store = Store::new(Flaky {
        inner: Box::new(Memory::default()),
        reads_to_fail: Arc::clone(&reads_to_fail),
    });
    apply(&mut store, 2, 1);
    let receiver = Receiver::default();
    let mut delivery = store.delivery(Box::new(receiver.clone())).unwrap();
    reads_to_fail.store(4, Relaxed);
    let (mut timing, hour) = (Timing::default(), Duration::from_secs(3600));
    (timing.first_backoff, timing.max_backoff) = (hour, 2 * hour);
    let (end, ended) = mpsc::channel();
    thread::spawn(move || end.send(deliver(&mut delivery, timing)));
    ended.recv_timeout(hour / 60).unwrap().unwrap();
    assert_eq!(receiver.got(), [1, 2]);
}
