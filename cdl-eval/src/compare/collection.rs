//! The children of one block, by key. A nested object is a collection that holds at most one.

use std::borrow::Cow;
use std::cell::Cell;
use std::hash::BuildHasher;

use cdl_expr::Value;
use cdl_expr::json::{self, Document, Kind, Node};
use cdl_expr::short::same_bytes;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::{Failure, Frame, Setup, Subject, View};
use crate::item::key::{self, describe};
use crate::item::{Datum, Identity, Item, same_nodes};
use crate::plan::Block;
use crate::plan::settings::OnDuplicate;

/// What a view has at a block's path, in a form that has nodes.
pub(super) enum Holder<'a> {
    Source(Node<'a>),
    /// The JSON of a mapped value.
    Mapped(String),
    Nothing,
}

impl<'a> Holder<'a> {
    #[inline(always)]
    pub(super) fn datum(
        subject: Subject<'_>,
        view: &View<'a>,
        block: &Block,
    ) -> Result<Datum<'a>, Failure> {
        let datum = match block.slot {
            Some(slot) => view.get(slot)?.clone().at(&block.path.rest),
            None if view.has_gaps() => return Err(Failure::InOldItem),
            None => view.whole(),
        };
        // A map can hand every child the same list, so that each level multiplies the work.
        if view.parent.is_some() && !block.is_in_source(view.scope) {
            Frame::of(subject, view).charge(match &datum {
                Datum::Source(node) => Some(node.raw().len()),
                computed => computed.weight(subject.setup.context.limits),
            })?;
        }
        // One object that has the key is a list of one in any format.
        let is_alone = matches!(block.scope.identity, Identity::Itself)
            && view.levels().any(|level| level.item.style.one_is_a_list)
            && !datum.is_list()
            && !datum.is_null();
        Ok(match is_alone {
            true => Value::from(vec![datum.into_value()]).into(),
            false => datum,
        })
    }

    #[inline(always)]
    pub(super) fn of(datum: Datum<'a>) -> Self {
        match datum {
            _ if datum.is_null() => Holder::Nothing,
            Datum::Source(node) => Holder::Source(node),
            mapped => Holder::Mapped(mapped.into_value().to_json()),
        }
    }

    /// `parsed` is room for the document of a mapped value.
    #[inline(always)]
    pub(super) fn node<'h>(&'h self, parsed: &'h mut Option<Document<'h>>) -> Option<Node<'h>> {
        match self {
            Holder::Source(node) => Some(*node),
            Holder::Mapped(text) => Some(
                parsed
                    .insert(json::parse(text, usize::MAX).expect("we wrote it"))
                    .root(),
            ),
            Holder::Nothing => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Collection<'a> {
    /// In order. `None` is a key that stands on two different children.
    pub(super) list: SmallVec<[(Cow<'a, str>, Option<Node<'a>>); FEW]>,
    /// Finds those after the first few.
    further: Option<Places>,
    /// What has no key, and why.
    pub(super) keyless: Vec<(Node<'a>, String)>,
}

/// Up to this many children are quicker to search than to hash.
const FEW: usize = 8;

/// Very many children outgrow the processor's cache, so this is small and is seldom searched.
#[derive(Default)]
struct Places {
    /// Each place with its key's hash, so that the table grows without reading any key.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
    /// The place after the last that was found. Children are mostly asked for in their order.
    next: Cell<usize>,
}

impl Places {
    fn hash(&self, key: &str) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    #[inline(never)]
    fn add(&mut self, key: &str, place: usize) {
        let entry = (place as u32, self.hash(key));
        (self.table).insert_unique(widened(entry.1), entry, |entry| widened(entry.1));
    }
}

/// The table reads both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<'a> Collection<'a> {
    /// Whether each child has a key of its own.
    pub(super) fn is_sound(&self) -> bool {
        self.keyless.is_empty() && self.list.iter().all(|(_, node)| node.is_some())
    }

    #[inline(always)]
    pub(super) fn place(&self, key: &str) -> Option<usize> {
        let mut few = self.list[..self.list.len().min(FEW)].iter();
        let among_few = few.position(|(other, _)| same_bytes(other.as_bytes(), key.as_bytes()));
        among_few.or_else(|| self.further_place(self.further.as_ref()?, key))
    }

    #[inline(never)]
    fn further_place(&self, places: &Places, key: &str) -> Option<usize> {
        let has_key = |place: usize| self.list.get(place).is_some_and(|(other, _)| other == key);
        let mut place = places.next.get();
        if !has_key(place) {
            let hash = places.hash(key);
            let fits = |&(place, other): &(u32, u32)| other == hash && has_key(place as usize);
            place = places.table.find(widened(hash), fits)?.0 as usize;
        }
        places.next.set(place + 1);
        Some(place)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, key: Cow<'a, str>, node: Node<'a>) {
        if self.list.len() >= FEW {
            self.further
                .get_or_insert_default()
                .add(&key, self.list.len());
        }
        self.list.push((key, Some(node)));
    }

    #[inline(always)]
    fn add(&mut self, key: Cow<'a, str>, node: Node<'a>, on_duplicate: OnDuplicate) {
        let Some(place) = self.place(&key) else {
            return self.push(key, node);
        };
        let chosen = &mut self.list[place].1;
        *chosen = match on_duplicate {
            OnDuplicate::First => *chosen,
            OnDuplicate::Last => Some(node),
            OnDuplicate::Invalid => chosen.filter(|&first| same_nodes(first, node)),
        };
    }

    #[cold]
    fn add_keyless(&mut self, node: Node<'a>, number: usize, message: &str) {
        (self.keyless).push((node, format!("child number {}: {message}", number + 1)));
    }

    pub(super) fn fill(
        &mut self,
        identity: &Identity,
        value: Option<Node<'a>>,
        setup: &Setup<'_>,
    ) -> Result<(), Failure> {
        let Some(value) = value else { return Ok(()) };
        let has_key = |node| key::of(identity, Item::json(node), None, "").is_ok();
        let mut add = |node, member, number| {
            setup.context.check_interrupt().map_err(Failure::Fatal)?;
            match key::of(identity, Item::json(node), member, "") {
                Ok(key) => self.add(key, node, setup.reading.on_duplicate),
                Err(message) => self.add_keyless(node, number, &message),
            }
            Ok(())
        };
        let expected = match (identity, value.kind()) {
            (Identity::Single, Kind::Object) => return add(value, None, 0),
            (Identity::Fields(_), Kind::Object) if has_key(value) => {
                return add(value, None, 0);
            }
            (Identity::Member, Kind::Object) => {
                let mut members = value
                    .members()
                    .enumerate()
                    .filter(|(_, (_, node))| node.kind() != Kind::Null);
                return members
                    .try_for_each(|(number, (name, node))| add(node, Some(name), number));
            }
            (Identity::Fields(_) | Identity::Itself, Kind::List) => {
                return value
                    .elements()
                    .enumerate()
                    .try_for_each(|(number, node)| add(node, None, number));
            }
            (Identity::Single | Identity::Member, _) => "an object",
            _ => "a list",
        };
        self.keyless.push((
            value,
            format!("expected {expected}, found {}", describe(value)),
        ));
        Ok(())
    }
}
