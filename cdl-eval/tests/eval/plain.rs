//! The plain path, beside the fast one. The fuzzer includes this file too.
//!
//! The plain path has no index, so it parses every item of every snapshot, from a slice, on one
//! thread. The fast path has its fingerprints, threads, and a reader that gives a few bytes at a time.

use std::borrow::Cow;
use std::io::{self, Read};

use cdl_eval::*;

struct WithoutIndex<'a>(&'a MemoryState);

impl State for WithoutIndex<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        self.0.head()
    }
    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        self.0.read(ids, each)
    }
    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.0.find(key)
    }
    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        self.0.ids()
    }
    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        Ok(Vec::new())
    }
    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        self.0.version(key)
    }
}

struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = out.len().min(self.1);
        self.0.read(&mut out[..length])
    }
}

pub(crate) struct BothPaths {
    plan: Plan,
    context: Context,
    fast: MemoryState,
    plain: MemoryState,
}

impl BothPaths {
    pub(crate) fn new(plan: Plan) -> Self {
        let context = Context::at(Timestamp::UNIX_EPOCH).with_secret([7; 16]);
        BothPaths {
            plan,
            context,
            fast: MemoryState::new(),
            plain: MemoryState::new(),
        }
    }

    /// Gives the fast path's result, having checked that the plain path has the same.
    pub(crate) fn observe(
        &mut self,
        content: &[u8],
        format: Format,
        force: bool,
        read_size: usize,
    ) -> Result<Observation, Error> {
        let trickled = Snapshot::from_reader(Trickle(content, read_size))
            .format(format)
            .force(force);
        let fast = self
            .plan
            .observe(&self.fast, trickled, &self.context.clone().with_threads(3));
        let plain = self.plan.observe(
            &WithoutIndex(&self.plain),
            Snapshot::new(content).format(format).force(force),
            &self.context,
        );
        let outcome = |result: &Result<Observation, Error>| match result {
            Ok(seen) => Ok((
                seen.events.clone(),
                seen.held.clone(),
                seen.counts.to_string(),
                seen.counts.spared,
            )),
            Err(error) => Err(error.to_string()),
        };
        assert_eq!(
            outcome(&fast),
            outcome(&plain),
            "{}",
            String::from_utf8_lossy(content)
        );
        if let (Ok(fast), Ok(plain)) = (&fast, plain) {
            self.fast.apply(fast.delta.clone()).unwrap();
            self.plain.apply(plain.delta).unwrap();
        }
        fast
    }
}
