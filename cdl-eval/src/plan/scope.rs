//! The compiled form of the root, or of a `children` or `nested` block, and its `map`.

use std::sync::Arc;

use cdl_expr::Value;
use cdl_expr::short::same_bytes;
use cdl_syntax::{Span, Spanned, ast};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use memchr::memmem::Finder;

use super::compile::Compiler;
use super::vocabulary::Vocabulary;
use super::{Append, SourcePath, Use, ValueSource};
use crate::item::names::{fold, same_column};
use crate::item::{Datum, Identity, Item, Style};

#[derive(Debug, Default)]
pub(crate) struct Scope {
    /// 0 for the root, and then the blocks in order.
    pub(crate) number: usize,
    pub(crate) identity: Identity,
    pub(crate) key_span: Option<Span>,
    pub(crate) fields: Fields,
    pub(crate) steps: Vec<Step>,
    /// Where each step stands in the capture.
    pub(crate) step_spans: Vec<Span>,
    /// The name that each mapped slot sets. A name that is set twice has two slots.
    pub(crate) slot_names: Vec<String>,
    /// The last slot of each mapped name.
    pub(crate) mapped: IndexMap<String, usize, RandomState>,
    /// Whether the map can fail, and so must run even where no event needs its value.
    pub(crate) map_can_fail: bool,
    /// What the map, or that of a block inside, may read of the parent's view; `None` is the whole of it.
    pub(crate) map_reads_of_parent: Vec<Option<Slot>>,
    /// By field, where the parent's view has the name, for those that a child may inherit.
    pub(super) inherited: Vec<Option<Slot>>,
    pub(crate) appends: Vec<Append>,
    /// Which of the plan's blocks stand directly in it.
    pub(crate) blocks: Vec<usize>,
    /// The source fields that appends read.
    pub(crate) watched: IndexSet<usize, RandomState>,
    /// Whether a change to any field at all can fire an append.
    pub(crate) watches_all: bool,
    /// Whether anything reads the view as a whole.
    pub(super) is_read_whole: bool,
    pub(crate) uses: Vec<Use>,
    pub(crate) paths: Vec<SourcePath>,
    /// For each mapped slot, whether its value depends on `$context.occurred`.
    pub(super) follows_clock: Vec<bool>,
    /// What each translated slot can hold.
    pub(super) vocabularies: HashMap<usize, Arc<Vocabulary>>,
}

/// Where a view keeps a top-level name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Field(usize),
    Mapped(usize),
}

/// One line of a `map`. Each fills the next mapped slots.
#[derive(Debug)]
pub(crate) enum Step {
    Copy(ValueSource),
    Translate {
        source: ValueSource,
        table: HashMap<String, Value>,
        fallback: Option<Value>,
    },
    Split {
        source: ValueSource,
        separator: Box<Finder<'static>>,
        targets: Vec<SplitTarget>,
    },
}

impl Step {
    /// How many slots it fills.
    pub(super) fn slots(&self) -> usize {
        match self {
            Step::Split { targets, .. } => targets.len(),
            _ => 1,
        }
    }
}

/// For a dotted target, the object that it adds to and the path inside that object.
pub(crate) type SplitTarget = Option<(Slot, Vec<String>)>;

impl Scope {
    /// Where `name` is, after the steps so far.
    pub(super) fn slot(&mut self, name: &str) -> Slot {
        match self.mapped.get(name) {
            Some(&slot) => Slot::Mapped(slot),
            None => Slot::Field(self.fields.add(name)),
        }
    }

    /// Where in the parent's view to go on looking for a name that this one lacks.
    #[inline]
    pub(crate) fn in_parent(&self, slot: Slot) -> Option<Slot> {
        match slot {
            Slot::Field(field) => *self.inherited.get(field)?,
            Slot::Mapped(_) => None,
        }
    }

    /// For each mapped slot, the slot and the path inside it, if its step only copies that.
    pub(super) fn copies(&self) -> impl Iterator<Item = Option<(Slot, &[String])>> {
        self.steps.iter().flat_map(|step| {
            let copied = match step {
                Step::Copy(ValueSource::Read {
                    base:
                        super::Base::Name {
                            of: super::Which::Current,
                            slot,
                            ..
                        },
                    path,
                }) => Some((*slot, &path[..])),
                _ => None,
            };
            std::iter::repeat_n(copied, step.slots())
        })
    }

    /// The step that fills a mapped slot.
    pub(super) fn step_of(&self, slot: usize) -> &Step {
        let mut filled = 0;
        let fills = |step: &&Step| {
            filled += step.slots();
            slot < filled
        };
        self.steps.iter().find(fills).expect("a step made the slot")
    }

    /// Whether anything here can make an item invalid.
    pub(crate) fn can_fail(&self) -> bool {
        self.map_can_fail || self.appends.iter().any(|append| append.can_fail)
    }

    fn define(&mut self, name: &str) {
        self.mapped.insert(name.to_owned(), self.slot_names.len());
        self.slot_names.push(name.to_owned());
    }

    /// The name that an item's member has in the view: a column takes the capture's spelling.
    pub(crate) fn view_name<'a>(&'a self, member: &'a str, style: Style) -> &'a str {
        if !style.names_ignore_case {
            return member;
        }
        let read = self.fields.spelling(member);
        let mapped = || {
            self.mapped
                .keys()
                .map(String::as_str)
                .find(|name| same_column(name, member))
        };
        read.or_else(mapped).unwrap_or(member)
    }
}

/// The top-level source fields that a scope names.
#[derive(Debug, Default)]
pub(crate) struct Fields {
    names: IndexSet<String, RandomState>,
    by_column: HashMap<String, Vec<usize>>,
    /// The fields by their name's length and outer bytes, which settles most members without hashing.
    buckets: Vec<Bucket>,
    /// How many of the last fields are only watched, and never read from the view.
    only_watched: usize,
}

impl Fields {
    pub(super) fn add(&mut self, name: &str) -> usize {
        let (field, is_new) = self.names.insert_full(name.to_owned());
        if is_new {
            self.by_column
                .entry(fold(name).into_owned())
                .or_default()
                .push(field);
            self.buckets.resize(BUCKETS, Bucket::Empty);
            let bucket = &mut self.buckets[bucket_of(name.as_bytes())];
            *bucket = if matches!(bucket, Bucket::Empty) {
                Bucket::One(field as u32)
            } else {
                Bucket::Several
            };
        }
        field
    }

    /// Adds a field that is only watched. No other may be added after it.
    pub(super) fn watch(&mut self, name: &str) -> usize {
        self.only_watched += usize::from(!self.contains(name));
        self.add(name)
    }

    /// How the capture spells a column that it reads from the view.
    fn spelling(&self, column: &str) -> Option<&str> {
        let field = self.by_column.get(&*fold(column))?[0];
        (field + self.only_watched < self.len()).then(|| self.name(field))
    }

    #[inline]
    pub(crate) fn name(&self, field: usize) -> &str {
        &self.names[field]
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(crate) fn names_column(&self, column: &str) -> bool {
        self.spelling(column).is_some()
    }

    pub(crate) fn watches_column(&self, column: &str) -> bool {
        self.by_column.contains_key(&*fold(column))
    }

    /// The field that a member's name spells.
    #[inline(always)]
    fn find(&self, name: &[u8]) -> Option<usize> {
        match *self.buckets.get(bucket_of(name))? {
            Bucket::Empty => None,
            Bucket::One(field) => {
                Some(field as usize).filter(|&field| same_bytes(self.name(field).as_bytes(), name))
            }
            Bucket::Several => self.find_by_hash(name),
        }
    }

    fn find_by_hash(&self, name: &[u8]) -> Option<usize> {
        self.names.get_index_of(str::from_utf8(name).ok()?)
    }

    /// Picks these fields out of an item, in one pass, and leaves `room` for so many more values.
    pub(crate) fn pick<'a>(&self, item: Item<'a>, room: usize) -> Vec<Option<Datum<'a>>> {
        let mut picked = Vec::with_capacity(self.len() + room);
        picked.resize_with(self.len(), || None);
        if item.style.names_ignore_case {
            for (name, node) in item.node.members() {
                for &field in self.by_column.get(&*fold(&name)).into_iter().flatten() {
                    picked[field] = Some(Datum::Source(node));
                }
            }
        } else {
            item.node.each_member(
                #[inline(always)]
                |name, node| {
                    if let Some(field) = self.find(name) {
                        picked[field] = Some(Datum::Source(node));
                    }
                },
            );
        }
        picked
    }
}

#[derive(Debug, Clone, Copy)]
enum Bucket {
    Empty,
    One(u32),
    Several,
}

const BUCKETS: usize = 128;

#[inline]
fn bucket_of(name: &[u8]) -> usize {
    let byte = |byte: Option<&u8>| usize::from(byte.copied().unwrap_or(0));
    (name.len() * 37 + byte(name.first()) * 11 + byte(name.last())) % BUCKETS
}

impl Compiler<'_> {
    pub(super) fn map<'m>(
        &mut self,
        operations: impl Iterator<Item = &'m Spanned<ast::MapOperation>>,
    ) {
        let before = self.fallible;
        self.in_map = true;
        for operation in operations {
            let step = match &operation.value {
                ast::MapOperation::Entry(entry) => self.map_entry(entry),
                ast::MapOperation::Split(split) => self.split(split),
                _ => {
                    self.unknown_form(operation.span, ());
                    continue;
                }
            };
            self.note_vocabulary(&step);
            self.note_clock(&step);
            self.scope.steps.push(step);
            self.scope.step_spans.push(operation.span);
        }
        self.in_map = false;
        self.scope.map_can_fail = self.fallible > before;
    }

    fn map_entry(&mut self, entry: &ast::MapEntry) -> Step {
        let source = self.source(&entry.source, entry.source.span);
        self.scope.define(entry.target.as_str());
        let Some(translations) = &entry.translate else {
            return Step::Copy(source);
        };
        let (mut table, mut fallback) = (HashMap::default(), None);
        for translation in translations {
            let to = self.literal(&translation.to, translation.to.span);
            match self.pattern(&translation.from) {
                super::Pattern::Any => _ = fallback.get_or_insert(to),
                super::Pattern::Text(text) => _ = table.entry(text).or_insert(to),
                super::Pattern::Null => {}
            }
        }
        Step::Translate {
            source,
            table,
            fallback,
        }
    }

    fn split(&mut self, split: &ast::Split) -> Step {
        let source = self.source(&split.source, split.source.span);
        let separator = split.separator.as_str().to_owned();
        if separator.is_empty() {
            let hint = "give the text that stands between the parts, such as `\",\"`";
            self.error(
                "capture.empty_separator",
                split.separator.span,
                "cannot split by nothing",
                hint,
            );
        }
        let mut targets = Vec::new();
        for target in &split.targets {
            let Some(path) = self.target(&target.path) else {
                continue;
            };
            targets.push((path.len() > 1).then(|| (self.scope.slot(&path[0]), path[1..].to_vec())));
            self.scope.define(&path[0]);
        }
        Step::Split {
            source,
            separator: Box::new(Finder::new(&separator).into_owned()),
            targets,
        }
    }
}
