//! What the state knows under the keys that an update names, and the delta that changes it.

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::body::Entry;
use crate::compare::{Comparer, Deadlines};
use crate::input::Action;
use crate::item::{Version, text_of};
use crate::observe::time::Timers;
use crate::observe::versions::{self, Stored};
use crate::observe::{Start, one_for_each};
use crate::state::fingerprint::Hasher;
use crate::state::held::Held;
use crate::state::index::{Amendment, amend};
use crate::state::record::{Fetched, Record};
use crate::{Arrival, Delta, Error, ItemId, ItemWrite, Removal};

/// What is known under one key, as the entries so far have left it.
#[derive(Debug)]
pub(super) struct Known {
    id: Option<ItemId>,
    pub(super) record: Option<Box<[u8]>>,
    pub(super) record_changed: bool,
    pub(super) version: Option<Stored>,
    pub(super) version_changed: bool,
    /// What the entries did to its timers, in order. A removal has no deadlines.
    pub(super) deadlines: Vec<Deadlines>,
    /// Whether the last entry that counts was invalid. `None` if none counts.
    pub(super) is_held: Option<bool>,
}

pub(super) struct Touched<'e> {
    pub(super) by_key: IndexMap<&'e str, Known, RandomState>,
    pub(super) contents: Contents<'e>,
}

/// Which contents have been seen at a version, beyond the first.
pub(super) struct Contents<'a> {
    start: &'a Start<'a>,
    hasher: &'a Hasher,
    seen: HashSet<String>,
    new: Vec<String>,
}

impl Contents<'_> {
    pub(super) fn digest(&self, action: Action, record: Record<'_>) -> Result<u64, Error> {
        let value = record.parse()?.root().to_value();
        Ok(self.hasher.digest(&match action {
            Action::Replace => text_of(&value).into_owned(),
            // In a patch, null is not the same as nothing.
            Action::Merge | Action::Overlay => format!("merge {}", value.to_json()),
            Action::Remove => "remove".to_owned(),
        }))
    }

    fn key(&self, key: &str, version: &Version, content: u64) -> String {
        let digest = self
            .hasher
            .fingerprint(format!("{} {content} {key}", version.canonical()).as_bytes());
        self.start.head.side_key(&format!("{digest:032x}"))
    }

    /// Where it would be noted that an entry has been seen, were its version the stored one.
    fn key_of(&self, entry: &Entry) -> Option<String> {
        let version = entry.version.as_ref()?;
        let content = self.digest(entry.action, entry.record()).ok()?;
        Some(self.key(&entry.key, version, content))
    }

    pub(super) fn has_seen(&self, key: &str, stored: &Stored, content: u64) -> bool {
        stored.first_content == Some(content)
            || self.seen.contains(&self.key(key, &stored.version, content))
    }

    pub(super) fn note(&mut self, key: &str, stored: &Stored, content: u64) {
        let key = self.key(key, &stored.version, content);
        self.seen.insert(key.clone());
        self.new.push(key);
    }
}

impl<'e> Touched<'e> {
    /// Asks the state four questions at most, however many entries there are.
    pub(super) fn load(
        start: &'e Start<'e>,
        comparer: &Comparer<'_>,
        entries: &[&'e Entry],
        other_keys: impl Iterator<Item = &'e str>,
        arrival: Arrival,
    ) -> Result<Self, Error> {
        let mut keys: Vec<&str> = entries
            .iter()
            .map(|entry| entry.key.as_str())
            .chain(other_keys)
            .collect();
        if keys.len() > 1 {
            let mut distinct = HashSet::default();
            keys.retain(|&key| distinct.insert(key));
        }
        let has_versions = start.setup.plan.0.rules.version.is_some();
        let mut touched = Touched {
            by_key: IndexMap::default(),
            contents: Contents {
                start,
                hasher: start.head.keys(),
                seen: HashSet::default(),
                new: Vec::new(),
            },
        };
        let ids = one_for_each(&keys, start.state.find_all(&keys)).map_err(|error| {
            let may_repeat = arrival != Arrival::Broker && start.base.is_some();
            let entries = entries.iter().filter(|_| may_repeat);
            error.also_needing(|| {
                entries
                    .filter_map(|it| touched.contents.key_of(it))
                    .collect()
            })
        })?;
        let fetched = Fetched::read(start.state, ids.iter().flatten().copied())?;
        let mut texts =
            versions::fetch(start.state, if has_versions { &keys } else { &[] })?.into_iter();
        for (key, id) in keys.into_iter().zip(ids) {
            start.setup.context.check_interrupt()?;
            let record = id.map(|id| fetched.get(id)).transpose()?;
            let mut version = texts
                .next()
                .map(|text| Stored::latest(comparer, text, record))
                .transpose()?
                .flatten();
            if let (
                Some(Stored {
                    first_content: unknown @ None,
                    ..
                }),
                Some(record),
            ) = (&mut version, record)
            {
                *unknown = Some(touched.contents.digest(Action::Replace, record)?);
            }
            let record = record.map(Record::encode);
            touched.by_key.insert(
                key,
                Known {
                    id,
                    record,
                    record_changed: false,
                    version,
                    version_changed: false,
                    deadlines: Vec::new(),
                    is_held: None,
                },
            );
        }
        if arrival != Arrival::Broker {
            touched.load_contents(entries)?;
        }
        Ok(touched)
    }

    fn load_contents(&mut self, entries: &[&Entry]) -> Result<(), Error> {
        let mut wanted = Vec::new();
        for entry in entries {
            self.contents.start.setup.context.check_interrupt()?;
            if let Some((version, stored)) = entry
                .version
                .as_ref()
                .zip(self.by_key[entry.key.as_str()].version.as_ref())
                && version
                    .compare(&stored.version)
                    .is_some_and(|order| order.is_eq())
            {
                let content = self.contents.digest(entry.action, entry.record())?;
                if stored.first_content != Some(content) {
                    wanted.push(self.contents.key(&entry.key, version, content));
                }
            }
        }
        let keys: Vec<&str> = wanted.iter().map(String::as_str).collect();
        let found = versions::fetch(self.contents.start.state, &keys)?;
        self.contents.seen.extend(
            wanted
                .into_iter()
                .zip(found)
                .filter_map(|(key, found)| found.and(Some(key))),
        );
        Ok(())
    }

    /// `items` is how many are known afterwards.
    pub(super) fn into_delta(self, items: u64, held: Option<Held>) -> Result<Delta, Error> {
        let Contents {
            start, hasher, new, ..
        } = self.contents;
        let (mut head, mut delta) = (
            start.head.clone(),
            Delta::new(start.base.clone(), String::new()),
        );
        head.items = items;
        delta
            .versions
            .extend(new.into_iter().map(|key| (key, "seen".to_owned())));
        let mut digest = 0_u64;
        let (mut timers, mut done) = (Timers::open(start), Vec::new());
        for (key, known) in self.by_key {
            start.setup.context.check_interrupt()?;
            let id = known
                .id
                .or_else(|| known.record.is_some().then(|| head.take_id()));
            if let Some(id) = id.filter(|_| timers.are_used()) {
                for deadlines in &known.deadlines {
                    timers.take(id, deadlines)?;
                    done.push(id);
                }
                if let Some(is_held) = known.is_held {
                    timers.hear_of(id, is_held && known.record.is_some())?;
                }
            }
            let version = known.version.filter(|_| known.version_changed);
            delta
                .versions
                .extend(version.map(|version| (key.to_owned(), version.encode())));
            match (id.filter(|_| known.record_changed), known.record) {
                (None, _) => {}
                (Some(id), Some(record)) => {
                    digest = digest.rotate_left(7) ^ hasher.fingerprint(&record) as u64;
                    delta.writes.push(ItemWrite {
                        id,
                        is_new: known.id.is_none(),
                        record: record[..].into(),
                    });
                }
                (Some(id), None) => delta.removals.push(Removal {
                    id,
                    key: key.to_owned(),
                }),
            }
        }
        timers.read_the_others(done)?;
        delta.versions.extend(timers.agenda.save(&mut head)?);
        let others = delta
            .versions
            .iter()
            .flat_map(|(key, text)| [key, text])
            .chain(delta.removals.iter().map(|removal| &removal.key));
        digest = others.fold(digest, |digest, text| {
            digest.rotate_left(7) ^ hasher.digest(text)
        });

        let has_changed = !(delta.writes.is_empty() && delta.removals.is_empty());
        head.is_blank &= !has_changed;
        if has_changed && head.index.is_some() {
            let written = delta
                .writes
                .iter()
                .map(|write| (write.id, write.key(), false));
            let removed = delta
                .removals
                .iter()
                .map(|removal| (removal.id, removal.key(), true));
            let amendment = |(id, key, is_removal)| Amendment {
                id,
                key_hash: hasher.key_hash(start.setup.identity(), key),
                is_removal,
            };
            delta.index_block = amend(
                &mut head,
                &written.chain(removed).map(amendment).collect::<Vec<_>>(),
            );
            delta.clears_index = delta.index_block.is_none();
        }
        if let Some(held) = held {
            delta.versions.extend(held.save(&mut head));
        } else if !head.keyless.is_empty() {
            delta
                .versions
                .extend(Held::load(&head, start.state)?.save(&mut head));
        }
        delta.head = head.encode_next(digest);
        Ok(delta)
    }
}
