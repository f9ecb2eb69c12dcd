//! Walking a text that has been read.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::scan::LONG;
use super::string;
use super::tape::Tape;
use crate::short::same_bytes;
use crate::{Map, Value, write_json_string};

/// The six kinds of JSON value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// A number.
    Number,
    /// A string.
    String,
    /// A list.
    List,
    /// An object.
    Object,
}

/// A value or a member's name. A container's token stands before those of its contents.
#[derive(Debug, Clone, Copy)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) escaped: bool,
    pub(super) start: u32,
    pub(super) end: u32,
    /// The first token after this value and all that it contains.
    pub(super) next: u32,
}

/// Valid JSON text, ready to be walked.
#[derive(Debug, Clone)]
pub struct Document<'a> {
    pub(super) text: &'a str,
    /// Empty for a large text, which has only the tokens of its long values instead.
    pub(super) tokens: Tape,
    pub(super) long: Box<[Token]>,
}

impl Document<'_> {
    /// The outermost value.
    #[inline]
    pub fn root(&self) -> Node<'_> {
        match self.tokens.is_empty() {
            true => self.node(self.scan(0).expect("valid JSON holds a value")),
            false => self.node(Position(0)),
        }
    }

    #[inline]
    fn node(&self, position: Position) -> Node<'_> {
        Node {
            document: self,
            position,
        }
    }
}

/// A token's number or, in a large text, where a value starts and ends. Being one word, it keeps a
/// node in two registers.
#[derive(Clone, Copy)]
pub(super) struct Position(u64);

impl Position {
    pub(super) fn between(start: usize, end: usize) -> Self {
        Self(start as u64 | (end as u64) << 32)
    }

    /// A large text has no token of any number.
    #[inline(always)]
    pub(super) fn number(self) -> usize {
        self.0 as usize
    }

    /// In a text that has all its tokens, it ends at 0.
    #[inline(always)]
    pub(super) fn range(self) -> Range<usize> {
        self.0 as u32 as usize..(self.0 >> 32) as usize
    }
}

/// One value in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) document: &'a Document<'a>,
    pub(super) position: Position,
}

/// A place among what a list or an object holds.
#[derive(Clone)]
pub(super) struct Contents<'a> {
    pub(super) document: &'a Document<'a>,
    /// Where to go on from, and where to stop: numbers of tokens or, in a large text, offsets.
    pub(super) next: usize,
    pub(super) end: usize,
}

impl<'a> Contents<'a> {
    #[inline(always)]
    pub(super) fn element(&mut self) -> Option<Node<'a>> {
        let (document, at) = (self.document, self.next);
        if at >= self.end {
            return None;
        }
        let Some(token) = document.tokens.get(at) else {
            return self.scanned();
        };
        self.next = token.next as usize;
        Some(document.node(Position(at as u64)))
    }

    #[inline(always)]
    pub(super) fn pair(&mut self) -> Option<(Node<'a>, Node<'a>)> {
        let (document, at) = (self.document, self.next);
        if at >= self.end {
            return None;
        }
        let (Some(_), Some(value)) = (document.tokens.get(at), document.tokens.get(at + 1)) else {
            return Some((self.scanned()?, self.scanned()?));
        };
        self.next = value.next as usize;
        let [name, value] = [at, at + 1].map(|at| document.node(Position(at as u64)));
        Some((name, value))
    }

    #[cold]
    fn each_member(mut self, mut each: impl FnMut(&[u8], Node<'a>)) {
        while let Some((name, value)) = self.pair() {
            each(name.string().as_bytes(), value);
        }
    }

    #[inline(always)]
    fn scanned(&mut self) -> Option<Node<'a>> {
        let position = self.document.scan(self.next)?;
        self.next = position.range().end;
        Some(self.document.node(position))
    }
}

impl<'a> Node<'a> {
    /// What kind of value this is.
    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self.token() {
            Some(token) => token.kind,
            None => self.document.kind_at(self.position),
        }
    }

    /// The value's JSON text as it was written, with any quotes and inner whitespace.
    #[inline(always)]
    pub fn raw(self) -> &'a str {
        &self.document.text[self.range()]
    }

    /// The same as bytes, which are quicker to compare.
    #[inline(always)]
    pub fn raw_bytes(self) -> &'a [u8] {
        &self.document.text.as_bytes()[self.range()]
    }

    /// A string's text, borrowed unless it holds an escape.
    #[inline(always)]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        (self.kind() == Kind::String).then(|| self.string())
    }

    /// The bytes of a string's text, unless it holds an escape. They are the quickest to compare.
    #[inline(always)]
    pub fn plain_bytes(self) -> Option<&'a [u8]> {
        (self.kind() == Kind::String && !self.is_escaped())
            .then(|| &self.document.text.as_bytes()[self.inside()])
    }

    /// A list's elements. Any other value has none.
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let mut contents = self.contents(Kind::List);
        std::iter::from_fn(move || contents.element())
    }

    /// How many elements a list has. A long list in a large text knows it without a walk.
    pub fn list_len(self) -> Option<usize> {
        (self.kind() == Kind::List).then(|| match self.is_bulky() {
            true => self.document.long_token(self.range().start).next as usize,
            false => self.elements().count(),
        })
    }

    /// Whether this is a long value in a large text, where [`to_value`](Self::to_value) may take
    /// many times the memory that reading it did.
    #[inline]
    pub fn is_bulky(self) -> bool {
        self.position.range().len() >= LONG
    }

    /// An object's members as written, repeated names included. Any other value has none.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Node<'a>)> + Clone {
        self.pairs().map(|(name, value)| (name.string(), value))
    }

    /// Like [`members`](Self::members), but each name is a string that has not been decoded.
    #[inline]
    pub fn pairs(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> + Clone {
        let mut contents = self.contents(Kind::Object);
        std::iter::from_fn(move || contents.pair())
    }

    /// An object's members as its value has them: a repeated name keeps its first place, and its
    /// last value.
    pub fn distinct_members(self) -> impl Iterator<Item = (Cow<'a, str>, Node<'a>)> {
        self.members().collect::<IndexMap<_, _>>().into_iter()
    }

    /// An object's member. This walks all the members.
    #[inline]
    pub fn get(self, name: &str) -> Option<Node<'a>> {
        let mut found = None;
        self.each_member(
            #[inline(always)]
            |candidate, value| {
                if same_bytes(candidate, name.as_bytes()) {
                    found = Some(value);
                }
            },
        );
        found
    }

    /// The quickest walk over [`members`](Self::members). Each name is UTF-8.
    #[doc(hidden)]
    #[inline(always)]
    pub fn each_member(self, mut each: impl FnMut(&[u8], Node<'a>)) {
        let Document { text, tokens, .. } = self.document;
        let mut contents = self.contents(Kind::Object);
        let own = tokens.get(..contents.end).unwrap_or_default();
        while let Some([name, value]) = own.get(contents.next..contents.next + 2)
            && !name.escaped
        {
            let inside = name.start as usize + 1..name.end as usize - 1;
            let node = self.document.node(Position(contents.next as u64 + 1));
            each(&text.as_bytes()[inside], node);
            contents.next = value.next as usize;
        }
        if contents.next < contents.end {
            contents.each_member(each);
        }
    }

    /// Appends what [`Value::write_json`] would, without building a long value.
    #[inline]
    pub fn write_json(self, out: &mut String) {
        if matches!(self.kind(), Kind::List | Kind::Object) || self.is_escaped() {
            self.write_respelt(out);
        } else {
            out.push_str(self.raw());
        }
    }

    fn write_respelt(self, out: &mut String) {
        match self.kind() {
            Kind::List if self.is_bulky() => {
                out.push('[');
                for (at, element) in self.elements().enumerate() {
                    out.extend((at > 0).then_some(','));
                    element.write_json(out);
                }
                out.push(']');
            }
            Kind::Object if self.is_bulky() => {
                out.push('{');
                for (at, (name, value)) in self.distinct_members().enumerate() {
                    out.extend((at > 0).then_some(','));
                    write_json_string(&name, out);
                    out.push(':');
                    value.write_json(out);
                }
                out.push('}');
            }
            _ => self.to_value().write_json(out),
        }
    }

    /// Builds the value.
    pub fn to_value(self) -> Value {
        let Ok(value) = self.to_value_until(&mut || Ok::<(), Infallible>(()));
        value
    }

    /// Builds the value, unless `go_on`, which is asked before each part, gives an error.
    #[inline]
    pub fn to_value_until<E>(self, go_on: &mut impl FnMut() -> Result<(), E>) -> Result<Value, E> {
        go_on()?;
        match self.kind() {
            Kind::List if self.is_bulky() => self.to_bulky_list(go_on),
            Kind::List => self.to_list(go_on),
            Kind::Object => self.to_map(go_on),
            _ => Ok(self.to_scalar()),
        }
    }

    #[inline]
    fn to_scalar(self) -> Value {
        match self.kind() {
            Kind::Bool => Value::from(self.raw() == "true"),
            Kind::Number => Value::Number(self.raw().parse().expect("the reader has checked it")),
            Kind::String => Value::from(&*self.string()),
            _ => Value::Null,
        }
    }

    #[inline(never)]
    fn to_list<E>(self, go_on: &mut impl FnMut() -> Result<(), E>) -> Result<Value, E> {
        let (mut items, mut contents) = (Vec::new(), self.contents(Kind::List));
        while let Some(element) = contents.element() {
            items.push(element.to_value_until(go_on)?);
        }
        Ok(items.into())
    }

    /// Builds it in place, since a growing list and its copy would take three times the memory.
    #[cold]
    fn to_bulky_list<E>(self, go_on: &mut impl FnMut() -> Result<(), E>) -> Result<Value, E> {
        let length = self.list_len().unwrap_or(0);
        let mut items: Arc<[Value]> = (0..length).map(|_| Value::Null).collect();
        for (item, element) in Arc::make_mut(&mut items).iter_mut().zip(self.elements()) {
            *item = element.to_value_until(go_on)?;
        }
        Ok(Value::List(items))
    }

    #[inline(never)]
    fn to_map<E>(self, go_on: &mut impl FnMut() -> Result<(), E>) -> Result<Value, E> {
        let mut map = Map::with_capacity(self.pairs().count());
        let mut contents = self.contents(Kind::Object);
        while let Some((name, value)) = contents.pair() {
            map.insert(&*name.string(), value.to_value_until(go_on)?);
        }
        Ok(map.into())
    }

    #[inline(always)]
    fn token(self) -> Option<&'a Token> {
        self.document.tokens.get(self.position.number())
    }

    #[inline(always)]
    pub(super) fn range(self) -> Range<usize> {
        match self.token() {
            Some(token) => token.start as usize..token.end as usize,
            None => {
                cold();
                self.position.range()
            }
        }
    }

    /// What stands between a string's quotes.
    #[inline(always)]
    fn inside(self) -> Range<usize> {
        self.range().start + 1..self.range().end - 1
    }

    #[inline(always)]
    fn is_escaped(self) -> bool {
        match self.token() {
            Some(token) => token.escaped,
            None => self.document.is_escaped_at(self.position),
        }
    }

    #[inline(always)]
    fn string(self) -> Cow<'a, str> {
        let inside = &self.document.text[self.inside()];
        if self.is_escaped() {
            Cow::Owned(string::unescape(inside))
        } else {
            Cow::Borrowed(inside)
        }
    }

    /// What it holds, which is nothing unless it is a `container`.
    #[inline(always)]
    pub(super) fn contents(self, container: Kind) -> Contents<'a> {
        let Node { document, position } = self;
        let (own, end) = match self.token() {
            Some(token) if token.kind == container => (position.number(), token.next as usize),
            None if self.kind() == container => (position.range().start, position.range().end),
            _ => (0, 0),
        };
        let next = own + 1;
        Contents {
            document,
            next,
            end,
        }
    }
}

/// Marks a branch as the rare one.
#[cold]
#[inline]
fn cold() {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.raw())
    }
}
