//! A [`MemoryState`] as bytes. The layout is stored, and `docs/state.md` describes it.

use cdl_expr::json;
use foldhash::HashSet;
use twox_hash::XxHash3_128;

use super::MemoryState;
use super::head::Head;
use super::record::{Record, unreadable};
use crate::{Error, ErrorKind, Limits};

const MAGIC: &[u8; 8] = b"CDLSTATE";
const VERSION: u64 = 1;
/// No state has counted this far, and one that had could not go on counting.
const MOST_COUNTED: u64 = 1 << 55;

impl MemoryState {
    /// The whole state, in a form that every later version opens. It holds the source's items, so
    /// protect it as you do the source.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// # let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
    /// # let context = Context::at(Timestamp::UNIX_EPOCH);
    /// let mut state = MemoryState::new();
    /// state.apply(plan.observe(&state, Snapshot::new(r#"[{"id": 1}]"#), &context)?.delta)?;
    ///
    /// let bytes = state.to_bytes();
    /// assert_eq!(MemoryState::from_bytes(&bytes)?.len(), 1);
    /// assert_eq!(MemoryState::from_bytes(&bytes[..99]).unwrap_err().kind(), ErrorKind::State);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Out(MAGIC.to_vec());
        out.number(VERSION);
        out.bytes(self.head.as_deref().unwrap_or_default());
        out.number(self.records.len() as u64);
        for (id, record) in self.records.iter() {
            out.number(id);
            out.bytes(&record[..]);
        }
        out.number(self.index.len() as u64);
        self.index.iter().for_each(|block| out.bytes(block));
        let mut versions: Vec<_> = self.versions.iter().collect();
        versions.sort_unstable();
        out.number(versions.len() as u64);
        for (key, text) in versions {
            out.bytes(key);
            out.bytes(text);
        }
        sealed(out.0)
    }

    /// Opens what [`to_bytes`](Self::to_bytes) gave. Anything else, such as a file that is cut short,
    /// is an [`ErrorKind::State`], and never a smaller state.
    pub fn from_bytes(bytes: &[u8]) -> Result<MemoryState, Error> {
        MemoryState::from_bytes_with(bytes, Limits::default())
    }

    /// The same for a host that has raised [`Limits::max_depth`].
    pub fn from_bytes_with(bytes: &[u8], limits: Limits) -> Result<MemoryState, Error> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            return Err(Error::new(ErrorKind::State, "this is not a saved state")
                .with_hint("give `from_bytes` exactly what `MemoryState::to_bytes` gave"));
        };
        let (rest, _) = (rest.split_last_chunk::<16>())
            .filter(|(_, sum)| **sum == checksum(&bytes[..bytes.len() - sum.len()]))
            .ok_or_else(|| Error::damaged_state("its checksum is wrong"))?;
        let mut input = Input(rest);
        if let Some(version) = input.number().filter(|&version| version != VERSION) {
            let message = format!("the saved state has version {version}, and not {VERSION}");
            return Err(Error::new(ErrorKind::State, message).with_hint("upgrade CDL"));
        }
        let state = (input.state()).ok_or_else(|| Error::damaged_state("its layout is wrong"))?;
        state.validate(limits)?;
        Ok(state)
    }

    /// Anyone can work out a checksum, so this checks what observing takes on trust.
    fn validate(&self, limits: Limits) -> Result<(), Error> {
        let is_whole = match self.head.as_deref().map(Head::decode).transpose()? {
            Some(head) => {
                let last_id = self.records.iter().next_back();
                head.items == self.records.len() as u64
                    && last_id.is_none_or(|(id, _)| id < head.next_id)
                    && head.next_id.max(head.generation).max(head.amended) < MOST_COUNTED
            }
            None => self.records.is_empty() && self.index.is_empty() && self.versions.is_empty(),
        };
        if !is_whole {
            return Err(Error::damaged_state("its head does not describe its items"));
        }
        let mut keys = HashSet::default();
        for (_, record) in self.records.iter() {
            let record = Record::decode(record)?;
            json::parse(record.json, limits.max_depth).map_err(|_| {
                unreadable().with_hint(
                    "if it was made with a higher `max_depth`, open it with `from_bytes_with`",
                )
            })?;
            if !keys.insert(record.key) {
                return Err(Error::damaged_state("two of its items have one key"));
            }
        }
        Ok(())
    }
}

fn checksum(bytes: &[u8]) -> [u8; 16] {
    XxHash3_128::oneshot(bytes).to_le_bytes()
}

fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(checksum(&bytes));
    bytes
}

struct Out(Vec<u8>);

impl Out {
    fn number(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.number(bytes.as_ref().len() as u64);
        self.0.extend_from_slice(bytes.as_ref());
    }
}

/// Nothing is reserved on the word of a count.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn number(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..length)
    }

    fn text(&mut self) -> Option<String> {
        str::from_utf8(self.bytes()?).ok().map(str::to_owned)
    }

    fn list<T, C: FromIterator<T>>(&mut self, one: impl Fn(&mut Self) -> Option<T>) -> Option<C> {
        (0..self.number()?).map(|_| one(self)).collect()
    }

    fn state(mut self) -> Option<MemoryState> {
        let state = MemoryState {
            head: Some(self.text()?).filter(|head| !head.is_empty()),
            records: self.list(|it| Some((it.number()?, it.bytes()?.into())))?,
            index: self.list(|it| Some(it.bytes()?.to_vec()))?,
            versions: self.list(|it| Some((it.text()?, it.text()?)))?,
            ..MemoryState::default()
        };
        self.0.is_empty().then_some(state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Plan, Snapshot, Update, parse_capture};

    const CAPTURE: &str = include_str!("../../tests/saved/capture.cdl");
    const SAVED: &[u8] = include_bytes!("../../tests/saved/version-1.bin");

    fn unsealed() -> Vec<u8> {
        SAVED[..SAVED.len() - 16].to_vec()
    }

    #[test]
    fn a_later_version_asks_for_an_upgrade() {
        let mut bytes = unsealed();
        bytes[MAGIC.len()] = 2;
        let error = MemoryState::from_bytes(&sealed(bytes)).unwrap_err();
        assert_eq!(error.hint(), Some("upgrade CDL"));
    }

    #[test]
    fn forged_bytes_are_refused_or_give_a_state_that_can_be_used() {
        let plan = Plan::compile(&parse_capture(CAPTURE).unwrap()).unwrap();
        let context = Context::at("2026-02-01T00:00:00Z".parse().unwrap());
        let item = r#"[{"id": 1, "v": 9, "paid": true}, {"id": 9, "v": 1, "paid": false}]"#;
        let (mut opened, mut refused) = (0, 0);
        for (at, byte) in (0..unsealed().len()).flat_map(|at| [0, b'9', 255].map(|it| (at, it))) {
            let mut bytes = unsealed();
            bytes[at] = byte;
            let Ok(state) = MemoryState::from_bytes(&sealed(bytes)) else {
                refused += 1;
                continue;
            };
            opened += 1;
            let observed = [
                plan.observe(&state, Snapshot::new(item).force(true), &context),
                plan.observe_update(&state, Update::replace(item), &context),
                plan.pass_time(&state, &context),
            ];
            for seen in observed.into_iter().flatten() {
                state.clone().apply(seen.delta).unwrap();
            }
        }
        assert!(opened > 100 && refused > 100, "{opened} and {refused}");
    }
}
