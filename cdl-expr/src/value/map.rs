//! String-keyed maps in insertion order.

use std::fmt;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use wide::u8x16;

use super::{Text, Value};
use crate::short::same_bytes;

/// Up to this many entries, scanning the keys is quicker than hashing one.
const LONGEST_SCAN: usize = 16;

type Entry = (Text, Value);

/// A map from strings to values that keeps insertion order. Equality ignores the order.
///
/// ```
/// use cdl_expr::{Map, Value};
///
/// let mut map = Map::from_iter([("b", 1), ("a", 2)]);
/// map.insert("b", 3);
/// assert_eq!(Value::from(map).to_json(), r#"{"b":3,"a":2}"#);
/// ```
#[derive(Clone, Default)]
pub struct Map {
    entries: Vec<Entry>,
    /// The [`outline`] of each of the first keys, and 0 after the last.
    outlines: [u8; LONGEST_SCAN],
    /// Present once there are more than [`LONGEST_SCAN`] entries.
    index: Option<Box<Index>>,
}

impl Map {
    /// Makes an empty map, without allocating.
    pub const fn new() -> Self {
        Self {
            entries: Vec::new(),
            outlines: [0; LONGEST_SCAN],
            index: None,
        }
    }

    /// Makes an empty map with room for `capacity` entries.
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            entries: Vec::with_capacity(capacity),
            outlines: [0; LONGEST_SCAN],
            index: None,
        }
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The value under `key`.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|at| &self.entries[at].1)
    }

    /// The value under `key`, to change in place.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).map(|at| &mut self.entries[at].1)
    }

    /// Whether there is an entry for `key`, even a null one.
    pub fn contains_key(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    /// Sets a value and returns the one that it replaces. A repeated key keeps its first place.
    #[inline]
    pub fn insert(&mut self, key: impl Into<Text>, value: impl Into<Value>) -> Option<Value> {
        let (key, value) = (key.into(), value.into());
        match self.position(&key) {
            Some(at) => Some(std::mem::replace(&mut self.entries[at].1, value)),
            None => {
                self.push(key, value);
                None
            }
        }
    }

    /// The map under `key`, to change in place. A missing value, or one that is not a map, is
    /// first replaced by an empty map.
    ///
    /// ```
    /// use cdl_expr::{Map, Value};
    ///
    /// let mut event = Map::new();
    /// event.nested_mut("customer").insert("name", "Ada");
    /// event.nested_mut("customer").insert("tier", 2);
    /// assert_eq!(Value::from(event).to_json(), r#"{"customer":{"name":"Ada","tier":2}}"#);
    /// ```
    pub fn nested_mut(&mut self, key: &str) -> &mut Map {
        let at = self
            .position(key)
            .unwrap_or_else(|| self.push(key.into(), Value::Null));
        self.entries[at].1.make_map()
    }

    /// The entries, in insertion order.
    pub fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&Text, &Value)> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    /// The keys, in insertion order.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(key, _)| key.as_str())
    }

    /// The values, in insertion order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(_, value)| value)
    }

    #[inline(always)]
    fn position(&self, key: &str) -> Option<usize> {
        if let Some(index) = &self.index {
            return index.find(key, &self.entries);
        }
        let alike = u8x16::from_array(self.outlines).simd_eq(u8x16::splat(outline(key)));
        let mut candidates = alike.to_bitmask();
        while candidates != 0 {
            let at = candidates.trailing_zeros() as usize;
            if same_bytes(self.entries[at].0.as_bytes(), key.as_bytes()) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
        None
    }

    /// Appends an entry whose key is known to be new, and returns its position.
    #[inline]
    fn push(&mut self, key: Text, value: Value) -> usize {
        if let Some(slot) = self.outlines.get_mut(self.entries.len()) {
            *slot = outline(&key);
        }
        self.entries.push((key, value));
        if self.entries.len() > LONGEST_SCAN {
            let capacity = self.entries.capacity();
            self.index
                .get_or_insert_with(|| Index::with_capacity(capacity))
                .catch_up(&self.entries);
        }
        self.entries.len() - 1
    }
}

/// A byte that tells most keys apart, and is never 0.
#[inline(always)]
fn outline(key: &str) -> u8 {
    let last = key.as_bytes().last().copied().unwrap_or(0);
    last.wrapping_add((key.len() as u8).wrapping_mul(27)) | 0x80
}

/// The positions of a large map's entries, by the hash of their keys.
#[derive(Clone)]
struct Index {
    positions: HashTable<usize>,
    hasher: DefaultHashBuilder,
}

impl Index {
    fn with_capacity(capacity: usize) -> Box<Self> {
        Box::new(Self {
            positions: HashTable::with_capacity(capacity),
            hasher: DefaultHashBuilder::default(),
        })
    }

    fn find(&self, key: &str, entries: &[Entry]) -> Option<usize> {
        self.positions
            .find(self.hasher.hash_one(key), |&at| entries[at].0 == key)
            .copied()
    }

    fn catch_up(&mut self, entries: &[Entry]) {
        let hash = |&at: &usize| self.hasher.hash_one(entries[at].0.as_str());
        for at in self.positions.len()..entries.len() {
            self.positions.insert_unique(hash(&at), at, hash);
        }
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self
                .iter()
                .all(|(key, value)| other.get(key) == Some(value))
    }
}

impl Eq for Map {}

impl<K: Into<Text>, V: Into<Value>> Extend<(K, V)> for Map {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Into<Text>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let entries = entries.into_iter();
        let mut map = Self::with_capacity(entries.size_hint().0);
        map.extend(entries);
        map
    }
}

impl IntoIterator for Map {
    type Item = (Text, Value);
    type IntoIter = std::vec::IntoIter<(Text, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
