//! Two copies of an item agree in most of their bytes, and the same bytes give the same tokens.
//! That holds for a value only if the byte after it is the same too.

use super::node::{Contents, Document, Kind, Node, Token};
use super::tape::{self, Tape};
use super::{Error, reader, scan};
use crate::short::shared_length;

impl<'a> Node<'a> {
    /// The same as [`parse`](super::parse) with no limit on depth. Where `text` is this object with
    /// other values in some members, it reads only those.
    #[doc(hidden)]
    pub fn parse_alike(self, text: &str) -> Result<Document<'_>, Error> {
        match self.tokens_of_alike(text.as_bytes()) {
            Some(tokens) => Ok(Document {
                text,
                tokens,
                long: Box::default(),
            }),
            None => super::parse(text, usize::MAX),
        }
    }

    /// Each round copies the tokens of the members that the two texts share from where they stand,
    /// and of the next one's name. It then reads that one's value from `text`.
    fn tokens_of_alike(self, text: &[u8]) -> Option<Tape> {
        let (tokens, mut copied) = (&*self.document.tokens, self.position.number());
        let object = tokens.get(copied).filter(|it| it.kind == Kind::Object)?;
        if text.len() >= scan::LARGE {
            return None;
        }
        let own = &self.document.text.as_bytes()[..object.end as usize];
        let mut tape = Tape(tape::room_for(text.len()));
        let mut members = self.contents(Kind::Object);
        // `tape` has all of `text` before `theirs`, which stands for our bytes before `ours` and
        // our tokens before `copied`.
        let (mut ours, mut theirs) = (object.start as usize, 0);
        loop {
            let shared_end = ours + shared_length(&own[ours..], &text[theirs..]);
            members.skip_before(shared_end, Kind::Object);
            let is_done = members.next == members.end;
            let end = members.next + usize::from(!is_done);
            let shift = theirs.wrapping_sub(ours) as u32;
            let renumber = tape.len().wrapping_sub(copied) as u32;
            tape.0.extend(tokens[copied..end].iter().map(|token| Token {
                start: token.start.wrapping_add(shift),
                end: token.end.wrapping_add(shift),
                next: token.next.wrapping_add(renumber),
                ..*token
            }));
            if is_done {
                (tape.0[0].end, tape.0[0].next) = (text.len() as u32, tape.len() as u32);
                return (own[ours..].len() == text[theirs..].len() && shared_end == own.len())
                    .then_some(tape);
            }
            let value = Some(tokens[end]).filter(|value| value.start as usize <= shared_end)?;
            let start = value.start.wrapping_add(shift) as usize;
            theirs = reader::read_value::<true>(text, start, usize::MAX, &mut tape.0).ok()?;
            (ours, copied) = (value.end as usize, value.next as usize);
            members.next = copied;
        }
    }

    /// The [`elements`](Self::elements) of two lists, less some first ones that are spelt alike.
    #[doc(hidden)]
    #[inline]
    pub fn elements_apart(self, other: Self) -> [impl Iterator<Item = Node<'a>>; 2] {
        let walk = |mut contents: Contents<'a>| std::iter::from_fn(move || contents.element());
        let (ours, theirs) = self.contents_apart(other, Kind::List);
        [walk(ours), walk(theirs)]
    }

    /// The same for the [`pairs`](Self::pairs) of two objects.
    #[doc(hidden)]
    #[inline]
    pub fn pairs_apart(self, other: Self) -> [impl Iterator<Item = (Node<'a>, Node<'a>)>; 2] {
        let walk = |mut contents: Contents<'a>| std::iter::from_fn(move || contents.pair());
        let (ours, theirs) = self.contents_apart(other, Kind::Object);
        [walk(ours), walk(theirs)]
    }

    #[inline(always)]
    fn contents_apart(self, other: Self, container: Kind) -> (Contents<'a>, Contents<'a>) {
        let (mut ours, mut theirs) = (self.contents(container), other.contents(container));
        if !other.document.tokens.is_empty() {
            let (first, shared) = (
                ours.next,
                shared_length(self.raw_bytes(), other.raw_bytes()),
            );
            ours.skip_before(self.range().start + shared, container);
            theirs.next += ours.next - first;
        }
        (ours, theirs)
    }
}

impl Contents<'_> {
    /// Passes over the elements or members that end before an offset, if they have tokens.
    #[inline(always)]
    fn skip_before(&mut self, offset: usize, container: Kind) {
        let own = self.document.tokens.get(..self.end).unwrap_or_default();
        while let Some(value) = own.get(self.next + usize::from(container == Kind::Object))
            && (value.end as usize) < offset
        {
            self.next = value.next as usize;
        }
    }
}
