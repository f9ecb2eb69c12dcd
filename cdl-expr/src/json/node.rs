//! Walking a text that has been read.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;

use super::string;
use crate::{Map, Number, Value};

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

/// Valid JSON text, with the position of every value in it.
#[derive(Debug, Clone)]
pub struct Document<'a> {
    pub(super) text: &'a str,
    pub(super) tokens: Vec<Token>,
}

impl Document<'_> {
    /// The outermost value.
    #[inline]
    pub fn root(&self) -> Node<'_> {
        Node {
            document: self,
            token: &self.tokens[0],
        }
    }
}

/// One value in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    token: &'a Token,
}

impl<'a> Node<'a> {
    /// What kind of value this is.
    #[inline]
    pub fn kind(self) -> Kind {
        self.token.kind
    }

    /// The value's JSON text as it was written, with any quotes and inner whitespace.
    #[inline]
    pub fn raw(self) -> &'a str {
        &self.document.text[self.token.start as usize..self.token.end as usize]
    }

    /// The same as bytes, which are quicker to compare.
    #[inline]
    pub fn raw_bytes(self) -> &'a [u8] {
        &self.document.text.as_bytes()[self.token.start as usize..self.token.end as usize]
    }

    /// A string's text, borrowed unless it holds an escape.
    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        (self.kind() == Kind::String).then(|| self.string())
    }

    /// A list's elements. Any other value has none.
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let (document, tokens, mut at) = self.contents(Kind::List);
        std::iter::from_fn(move || {
            let token = tokens.get(at)?;
            at = token.next as usize;
            Some(Node { document, token })
        })
    }

    /// An object's members as written, repeated names included. Any other value has none.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Node<'a>)> + Clone {
        self.pairs().map(|(name, value)| (name.string(), value))
    }

    /// Like [`members`](Self::members), but each name is a string that has not been decoded.
    #[inline]
    pub fn pairs(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> + Clone {
        let (document, tokens, mut at) = self.contents(Kind::Object);
        std::iter::from_fn(move || {
            let [name, value] = tokens.get(at..)?.first_chunk()?;
            at = value.next as usize;
            Some((
                Node {
                    document,
                    token: name,
                },
                Node {
                    document,
                    token: value,
                },
            ))
        })
    }

    /// An object's member. This walks all the members.
    #[inline]
    pub fn get(self, name: &str) -> Option<Node<'a>> {
        let found = self
            .pairs()
            .filter(|(candidate, _)| candidate.spells(name))
            .last();
        found.map(|(_, value)| value)
    }

    /// Builds the value.
    pub fn to_value(self) -> Value {
        let Ok(value) = self.to_value_until(&mut || Ok::<(), Infallible>(()));
        value
    }

    /// Builds the value, unless `go_on`, which is asked before each part, gives an error.
    pub fn to_value_until<E>(self, go_on: &mut impl FnMut() -> Result<(), E>) -> Result<Value, E> {
        go_on()?;
        Ok(match self.kind() {
            Kind::Null => Value::Null,
            Kind::Bool => Value::from(self.raw() == "true"),
            Kind::Number => Value::from(
                self.raw()
                    .parse::<Number>()
                    .expect("the reader has checked it"),
            ),
            Kind::String => Value::from(&*self.string()),
            Kind::List => {
                let mut items = Vec::new();
                for element in self.elements() {
                    items.push(element.to_value_until(go_on)?);
                }
                Value::from(items)
            }
            Kind::Object => {
                let mut map = Map::with_capacity(self.pairs().count());
                for (name, value) in self.members() {
                    map.insert(&*name, value.to_value_until(go_on)?);
                }
                Value::from(map)
            }
        })
    }

    #[inline]
    fn spells(self, text: &str) -> bool {
        let Token {
            escaped,
            start,
            end,
            ..
        } = *self.token;
        (escaped || (end - start) as usize == text.len() + 2) && self.string() == text
    }

    #[inline]
    fn string(self) -> Cow<'a, str> {
        let inside =
            &self.document.text[self.token.start as usize + 1..self.token.end as usize - 1];
        if self.token.escaped {
            Cow::Owned(string::unescape(inside))
        } else {
            Cow::Borrowed(inside)
        }
    }

    /// The tokens up to this value's end, and the first one inside it, if it is a `container`.
    #[inline]
    fn contents(self, container: Kind) -> (&'a Document<'a>, &'a [Token], usize) {
        let Node { document, token } = self;
        let own = (std::ptr::from_ref(token).addr() - document.tokens.as_ptr().addr())
            / size_of::<Token>();
        let end = if token.kind == container {
            token.next as usize
        } else {
            0
        };
        (document, &document.tokens[..end], own + 1)
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.raw())
    }
}
