//! An ordered set of numbers, kept as a B-tree whose pages are texts among the versions.
//!
//! A state cannot delete a version, so the pages that fall empty form a list and are used again.

use std::collections::hash_map::Entry;
use std::fmt::Write;
use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::State;
use crate::Error;

const MOST_KEYS: usize = 128;
/// A tree that is higher has a circle in it.
const MOST_LEVELS: usize = 32;

type PageNumber = u32;

/// What the head knows of the tree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tree {
    root: Option<PageNumber>,
    /// How many pages have ever been used.
    pages: PageNumber,
    free: Option<PageNumber>,
}

impl Tree {
    /// The keys of all the pages of a small tree, and else that of the root.
    pub(super) fn first_keys(self, prefix: String) -> impl Iterator<Item = String> {
        const FEW: PageNumber = 16;
        let all = 0..if self.pages <= FEW { self.pages } else { 0 };
        (all.chain(self.root)).map(move |number| page_key(&prefix, number))
    }
}

/// A leaf has only keys. In a branch, each key is the least that the child after it may hold.
/// A free page has the next free one as its child.
#[derive(Debug, Default)]
struct Page {
    keys: Vec<u128>,
    children: Vec<PageNumber>,
    has_changed: bool,
}

impl Page {
    /// The steps from key to key, a `;` and the children, each in hex and followed by a space.
    fn encode(&self) -> String {
        let (mut text, mut last) = (String::new(), 0);
        for &key in &self.keys {
            _ = write!(text, "{:x} ", key - std::mem::replace(&mut last, key));
        }
        text.push(';');
        for child in &self.children {
            _ = write!(text, "{child:x} ");
        }
        text
    }

    fn decode(text: &str) -> Option<Page> {
        let ((steps, children), mut last) = (text.split_once(';')?, 0_u128);
        let keys = steps.split_terminator(' ').map(|step| {
            last = last.checked_add(u128::from_str_radix(step, 16).ok()?)?;
            Some(last)
        });
        let children = children.split_terminator(' ');
        let children = children.map(|child| PageNumber::from_str_radix(child, 16).ok());
        let page = Page {
            keys: keys.collect::<Option<_>>()?,
            children: children.collect::<Option<_>>()?,
            has_changed: false,
        };
        (page.children.is_empty() || page.children.len() == page.keys.len() + 1).then_some(page)
    }
}

pub(crate) fn damaged() -> Error {
    Error::damaged_state("it lacks a page of its timers, which are among its versions")
}

pub(super) struct Pages<'a> {
    state: &'a dyn State,
    /// What the keys of its pages start with.
    prefix: String,
    tree: Tree,
    loaded: HashMap<PageNumber, Page>,
}

/// The branches above a leaf, and which child of each leads to it.
type Way = Vec<(PageNumber, usize)>;

impl<'a> Pages<'a> {
    pub(super) fn new(state: &'a dyn State, prefix: String, tree: Tree) -> Self {
        Pages {
            state,
            prefix,
            tree,
            loaded: HashMap::default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tree.root.is_none()
    }

    fn page(&mut self, number: PageNumber) -> Result<&mut Page, Error> {
        Ok(match self.loaded.entry(number) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let key = page_key(&self.prefix, number);
                let text = self.state.version(&key).map_err(Error::state)?;
                entry.insert(text.as_deref().and_then(Page::decode).ok_or_else(damaged)?)
            }
        })
    }

    fn change(&mut self, number: PageNumber) -> Result<&mut Page, Error> {
        let page = self.page(number)?;
        page.has_changed = true;
        Ok(page)
    }

    fn put(&mut self, number: PageNumber, keys: Vec<u128>, children: Vec<PageNumber>) {
        let page = Page {
            keys,
            children,
            has_changed: true,
        };
        self.loaded.insert(number, page);
    }

    fn add(&mut self, keys: Vec<u128>, children: Vec<PageNumber>) -> Result<PageNumber, Error> {
        let number = self.tree.free.unwrap_or(self.tree.pages);
        match self.tree.free {
            Some(free) => self.tree.free = self.page(free)?.children.first().copied(),
            None => self.tree.pages = number.checked_add(1).ok_or_else(damaged)?,
        }
        self.put(number, keys, children);
        Ok(number)
    }

    fn free(&mut self, number: PageNumber) {
        let next = self.tree.free.replace(number);
        self.put(number, Vec::new(), next.into_iter().collect());
    }

    /// The leaf where `key` belongs.
    fn descend(&mut self, mut number: PageNumber, key: u128) -> Result<(Way, PageNumber), Error> {
        let mut way = Way::new();
        while way.len() < MOST_LEVELS {
            let page = self.page(number)?;
            if page.children.is_empty() {
                return Ok((way, number));
            }
            let child = page.keys.partition_point(|&least| least <= key);
            way.push((std::mem::replace(&mut number, page.children[child]), child));
        }
        Err(damaged())
    }

    pub(super) fn insert(&mut self, key: u128) -> Result<(), Error> {
        let Some(root) = self.tree.root else {
            self.tree.root = Some(self.add(vec![key], Vec::new())?);
            return Ok(());
        };
        let (mut way, mut number) = self.descend(root, key)?;
        let mut page = self.change(number)?;
        if let Err(place) = page.keys.binary_search(&key) {
            page.keys.insert(place, key);
        }
        while page.keys.len() >= MOST_KEYS {
            let (mut keys, mut children) = (page.keys.split_off(MOST_KEYS / 2), Vec::new());
            let least = keys[0];
            if !page.children.is_empty() {
                keys.remove(0);
                children = page.children.split_off(MOST_KEYS / 2 + 1);
            }
            page.keys.shrink_to_fit();
            let right = self.add(keys, children)?;
            let Some((parent, child)) = way.pop() else {
                self.tree.root = Some(self.add(vec![least], vec![number, right])?);
                break;
            };
            (number, page) = (parent, self.change(parent)?);
            page.keys.insert(child, least);
            page.children.insert(child + 1, right);
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, key: u128) -> Result<(), Error> {
        let root = self.tree.root.ok_or_else(damaged)?;
        let (mut way, mut number) = self.descend(root, key)?;
        let mut page = self.change(number)?;
        let place = page.keys.binary_search(&key).map_err(|_| damaged())?;
        page.keys.remove(place);
        while page.keys.is_empty() && page.children.is_empty() {
            self.free(number);
            let Some((parent, child)) = way.pop() else {
                self.tree.root = None;
                break;
            };
            (number, page) = (parent, self.change(parent)?);
            page.children.remove(child);
            if !page.keys.is_empty() {
                page.keys.remove(child.saturating_sub(1));
            }
        }
        Ok(())
    }

    /// The first keys in a range, up to `most` of them.
    pub(super) fn range(&mut self, range: Range<u128>, most: usize) -> Result<Vec<u128>, Error> {
        let (mut found, mut next) = (Vec::new(), Some(range.start));
        while let Some((root, from)) = self.tree.root.zip(next)
            && from < range.end
            && found.len() < most
        {
            let (way, leaf) = self.descend(root, from)?;
            let keys = &self.loaded[&leaf].keys;
            let keys = keys[keys.partition_point(|&key| key < from)..].iter();
            let wanted = most - found.len();
            found.extend(keys.take_while(|&&key| key < range.end).take(wanted));
            let mut upwards = way.iter().rev();
            next = upwards.find_map(|(page, child)| self.loaded[page].keys.get(*child).copied());
        }
        Ok(found)
    }

    /// The tree as it is now, and the key and text of each page that changed.
    pub(super) fn finish(self) -> (Tree, impl Iterator<Item = (String, String)> + use<>) {
        let changed = self.loaded.into_iter().filter(|(_, page)| page.has_changed);
        let (mut changed, prefix) = (changed.collect::<Vec<_>>(), self.prefix);
        changed.sort_unstable_by_key(|(number, _)| *number);
        let encode = move |(number, page): (_, Page)| (page_key(&prefix, number), page.encode());
        (self.tree, changed.into_iter().map(encode))
    }
}

fn page_key(prefix: &str, number: PageNumber) -> String {
    format!("{prefix}{number:08x}")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{Delta, MemoryState};

    #[test]
    fn it_is_an_ordered_set_that_uses_its_pages_again() {
        let (mut state, mut tree) = (MemoryState::new(), Tree::default());
        let (mut model, mut seed, mut sizes) = (BTreeSet::new(), 1_u64, Vec::new());
        for round in 0..12_u128 {
            let mut pages = Pages::new(&state, String::new(), tree);
            let stored = pages.range(0..u128::MAX, usize::MAX).unwrap();
            assert!(stored.iter().eq(&model));
            let leaving = stored
                .into_iter()
                .filter(|key| round % 3 == 0 || key % 2 == 0);
            for key in leaving {
                model.remove(&key);
                pages.remove(key).unwrap();
            }
            for _ in 0..12_000 {
                seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let key = round << 100 | u128::from(seed >> 40);
                model.insert(key);
                pages.insert(key).unwrap();
            }
            let some = round << 100 | 1 << 20..round << 100 | 1 << 22;
            let found = pages.range(some.clone(), 1500).unwrap();
            assert!(found.iter().eq(model.range(some).take(1500)));
            let changed;
            (tree, changed) = pages.finish();
            let mut delta = Delta::new(state.head().unwrap(), round.to_string());
            delta.versions.extend(changed);
            state.apply(delta).unwrap();
            sizes.push(tree.pages);
        }
        assert!(sizes[11] < sizes[2] * 5 / 4, "{sizes:?}");
    }
}
