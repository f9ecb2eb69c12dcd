//! A sorted map from keys to short values, in blocks.
//!
//! Each block names the key at which the next one starts. So a checksum vouches for the absence of
//! a key as well as for its presence, and damage cannot make a known item look new.

use rusqlite::Connection;

use super::bytes::{
    Reader, missing_row, put_bytes, put_compressed, put_number, runs, seal, unseal,
};
use super::error::Error;

/// A block is split at twice this size, and deleted when it is empty.
const BLOCK_BYTES: usize = 1 << 10;

#[derive(Debug)]
pub(super) struct Directory {
    name: &'static str,
    select: &'static str,
    replace: &'static str,
    delete: &'static str,
}

macro_rules! directory {
    ($name:literal) => {
        Directory {
            name: $name,
            select: concat!(
                "SELECT id, body FROM ",
                $name,
                " WHERE id <= ? ORDER BY id DESC LIMIT 1"
            ),
            replace: concat!(
                "INSERT INTO ",
                $name,
                " VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
            ),
            delete: concat!("DELETE FROM ", $name, " WHERE id = ?"),
        }
    };
}

/// Each known item's id.
pub(super) const KEYS: Directory = directory!("keys");
/// The version of each item that has had one.
pub(super) const VERSIONS: Directory = directory!("versions");

type Pair<'a> = (&'a [u8], &'a [u8]);

#[derive(Debug)]
pub(super) struct KeyBlock {
    start: Vec<u8>,
    /// Where the next block starts; empty in the last.
    end: Vec<u8>,
    pairs: Vec<u8>,
}

impl KeyBlock {
    fn ends_after(&self, key: &[u8]) -> bool {
        self.end.is_empty() || key < &self.end[..]
    }

    fn covers(&self, key: &[u8]) -> bool {
        &self.start[..] <= key && self.ends_after(key)
    }

    fn pairs(&self) -> Result<Vec<Pair<'_>>, Error> {
        let (mut reader, mut pairs) = (Reader(&self.pairs), Vec::with_capacity(128));
        while !reader.is_empty() {
            pairs.push((reader.bytes()?, reader.bytes()?));
        }
        Ok(pairs)
    }
}

impl Directory {
    pub(super) fn create(&self, db: &Connection) -> Result<(), Error> {
        self.put(db, &[], &[], &[])
    }

    /// What `decode` makes of the value of each of `keys`. A block is read once.
    ///
    /// `last` keeps a block for the next call in the same transaction, since keys often come in order.
    pub(super) fn get_all<T>(
        &self,
        db: &Connection,
        keys: &[&str],
        last: &mut Option<KeyBlock>,
        decode: impl Fn(&[u8]) -> Result<T, Error>,
    ) -> Result<Vec<Option<T>>, Error> {
        let mut values: Vec<Option<T>> = keys.iter().map(|_| None).collect();
        let mut sorted: Vec<_> = keys
            .iter()
            .map(|key| key.as_bytes())
            .zip(&mut values)
            .collect();
        sorted.sort_unstable_by_key(|&(key, _)| key);
        let mut left = &mut sorted[..];
        while let Some(&(first, _)) = left.first() {
            let block = match last.take().filter(|block| block.covers(first)) {
                Some(block) => last.insert(block),
                None => last.insert(self.block_of(db, first)?),
            };
            let count = left.partition_point(|(key, _)| block.ends_after(key));
            let (own, later) = left.split_at_mut(count);
            let pairs = block.pairs()?;
            for (key, value) in own {
                let found = pairs.binary_search_by_key(key, |&(stored, _)| stored);
                **value = found.ok().map(|at| decode(pairs[at].1)).transpose()?;
            }
            left = later;
        }
        Ok(values)
    }

    /// Sets and deletes values. `changes` is sorted, and names each key once.
    pub(super) fn apply(
        &self,
        db: &Connection,
        mut changes: &[(&str, Option<impl AsRef<[u8]>>)],
    ) -> Result<(), Error> {
        while let Some((first, _)) = changes.first() {
            let block = self.block_of(db, first.as_bytes())?;
            let count = changes.partition_point(|(key, _)| block.ends_after(key.as_bytes()));
            let (own, later) = changes.split_at(count);
            self.rewrite(db, &block, &merge(block.pairs()?, own))?;
            changes = later;
        }
        Ok(())
    }

    /// Calls `each` with every key and its value.
    pub(super) fn scan(
        &self,
        db: &Connection,
        mut each: impl FnMut(&[u8], &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut block = self.block_of(db, &[])?;
        loop {
            (block.pairs()?.into_iter()).try_for_each(|(key, value)| each(key, value))?;
            if block.end.is_empty() {
                return Ok(());
            }
            block = self.block_of(db, &block.end)?;
        }
    }

    fn block_of(&self, db: &Connection, key: &[u8]) -> Result<KeyBlock, Error> {
        let missing = || missing_row(self.name);
        let mut select = db.prepare_cached(self.select)?;
        let mut rows = select.query([key])?;
        let row = rows.next()?.ok_or_else(missing)?;
        let start: Vec<u8> = row.get(0)?;
        let mut body = unseal(self.name, &start, row.get_ref(1)?.as_blob()?)?;
        let mut block = KeyBlock {
            start,
            end: body.bytes()?.to_vec(),
            pairs: Vec::new(),
        };
        body.decompress(&mut block.pairs)?;
        block.covers(key).then_some(block).ok_or_else(missing)
    }

    fn rewrite(&self, db: &Connection, old: &KeyBlock, pairs: &[Pair<'_>]) -> Result<(), Error> {
        if pairs.is_empty() && !old.start.is_empty() {
            return self.give_range_away(db, old);
        }
        let weigh = |(key, value): &Pair<'_>| key.len() + value.len() + 2;
        let size: usize = pairs.iter().map(weigh).sum();
        let parts = runs(pairs, size.div_ceil((size / BLOCK_BYTES).max(1)), weigh);
        let mut end = &old.end[..];
        for part in parts.iter().skip(1).rev() {
            self.put(db, part[0].0, end, part)?;
            end = part[0].0;
        }
        self.put(db, &old.start, end, parts.first().unwrap_or(&pairs))
    }

    /// Deletes an empty block, whose range goes to the block before it.
    fn give_range_away(&self, db: &Connection, empty: &KeyBlock) -> Result<(), Error> {
        db.prepare_cached(self.delete)?.execute([&empty.start])?;
        let start: Vec<u8> = db
            .prepare_cached(self.select)?
            .query_row([&empty.start], |row| row.get(0))?;
        let before = self.block_of(db, &start)?;
        if before.end != empty.start {
            return Err(missing_row(self.name));
        }
        self.put(db, &start, &empty.end, &before.pairs()?)
    }

    fn put(
        &self,
        db: &Connection,
        start: &[u8],
        end: &[u8],
        pairs: &[Pair<'_>],
    ) -> Result<(), Error> {
        let mut bytes = Vec::with_capacity(BLOCK_BYTES * 2);
        for (key, value) in pairs {
            put_bytes(&mut bytes, key);
            put_bytes(&mut bytes, value);
        }
        let mut body = Vec::new();
        put_bytes(&mut body, end);
        put_compressed(&mut body, &bytes);
        db.prepare_cached(self.replace)?
            .execute((start, seal(start, body)))?;
        Ok(())
    }
}

fn merge<'a>(old: Vec<Pair<'a>>, changes: &'a [(&str, Option<impl AsRef<[u8]>>)]) -> Vec<Pair<'a>> {
    let mut merged = Vec::with_capacity(old.len() + changes.len());
    let mut old = &old[..];
    for (key, value) in changes {
        let key = key.as_bytes();
        let found = old.binary_search_by_key(&key, |&(stored, _)| stored);
        let (Ok(before) | Err(before)) = found;
        merged.extend_from_slice(&old[..before]);
        merged.extend(value.as_ref().map(|value| (key, value.as_ref())));
        old = &old[before + usize::from(found.is_ok())..];
    }
    merged.extend_from_slice(old);
    merged
}

/// An item's id as [`KEYS`] holds it.
pub(super) fn encode_id(id: u64) -> Vec<u8> {
    let mut value = Vec::new();
    put_number(&mut value, id);
    value
}

pub(super) fn decode_id(value: &[u8]) -> Result<u64, Error> {
    Reader(value).number()
}
