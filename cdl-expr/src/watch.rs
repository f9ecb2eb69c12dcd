//! Looking at the interrupt flags, also inside work that was paid for in one go.
//!
//! The budget looks whenever a stretch of it runs out. A filter that pays first and then works
//! through a long text or list does so by these helpers, which cost nothing for a short one.

use std::cmp::Ordering;
use std::sync::atomic::{self, AtomicBool};

use crate::error::{ErrorKind, Result};
use crate::{Allowance, Value};

/// The bytes, and the items, between two looks: about a millisecond at most.
const PIECE: usize = 1 << 16;
const RUN: usize = 1 << 10;

/// What can stop one run or compilation from outside.
#[derive(Clone, Copy, Default)]
pub(crate) struct Watch<'a> {
    pub(crate) allowance: Option<&'a Allowance>,
    /// The environment's flag.
    pub(crate) flag: Option<&'a AtomicBool>,
}

impl Watch<'_> {
    #[inline]
    pub(crate) fn is_interrupted(self) -> bool {
        self.allowance.is_some_and(Allowance::is_interrupted)
            || (self.flag).is_some_and(|flag| flag.load(atomic::Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn look(self) -> Result<()> {
        if self.is_interrupted() {
            return Err(ErrorKind::Interrupted.error("the work was interrupted"));
        }
        Ok(())
    }

    /// Whether `text` has more than one of the [`pieces`](Self::pieces).
    #[inline]
    pub(crate) fn is_long(text: &str) -> bool {
        text.len() > PIECE
    }

    /// The text in pieces, with a look before each.
    pub(crate) fn pieces(self, text: &str) -> impl DoubleEndedIterator<Item = Result<&str>> {
        let edge = |number: usize| text.floor_char_boundary(number.saturating_mul(PIECE));
        (0..text.len().div_ceil(PIECE))
            .map(move |number| self.look().map(|()| &text[edge(number)..edge(number + 1)]))
    }

    /// Calls `take` with all of the text, in one piece if it is short.
    #[inline(always)]
    pub(crate) fn read(self, text: &str, mut take: impl FnMut(&str)) -> Result<()> {
        if Self::is_long(text) {
            return self.read_long(text, take);
        }
        take(text);
        Ok(())
    }

    #[inline(never)]
    fn read_long(self, text: &str, mut take: impl FnMut(&str)) -> Result<()> {
        self.pieces(text).try_for_each(|piece| piece.map(&mut take))
    }

    /// The items, with a look after every so many.
    #[inline]
    pub(crate) fn each<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = Result<T>> {
        items
            .enumerate()
            .map(move |(at, item)| match (at + 1) % RUN {
                0 => self.look().map(|()| item),
                _ => Ok(item),
            })
    }

    /// A list of copies.
    #[inline]
    pub(crate) fn list<'v>(self, items: impl Iterator<Item = &'v Value>) -> Result<Value> {
        if items.size_hint().1.is_some_and(|most| most <= RUN) {
            return Ok(items.cloned().collect());
        }
        self.each(items.cloned()).collect()
    }

    /// Where `part` first stands in `text`.
    #[inline]
    pub(crate) fn find(self, text: &str, part: &str) -> Result<Option<usize>> {
        // Windows overlap by the part's length, so a step of at least that keeps the time linear.
        let step = PIECE.max(part.len());
        let mut start = 0;
        while text.len() - start > step + part.len() {
            let end = text.ceil_char_boundary(start + step + part.len());
            if let Some(at) = text[start..end].find(part) {
                return Ok(Some(start + at));
            }
            start = text.floor_char_boundary(start + step);
            self.look()?;
        }
        Ok(text[start..].find(part).map(|at| start + at))
    }

    /// What `text.split(separator)` gives.
    pub(crate) fn split<'t>(
        self,
        text: &'t str,
        separator: &str,
    ) -> impl Iterator<Item = Result<&'t str>> {
        let (mut rest, mut is_first) = (Some(text), true);
        let parts = std::iter::from_fn(move || {
            let text = rest.take()?;
            let found = match separator {
                "" if std::mem::take(&mut is_first) => Ok(Some(0)),
                "" => Ok(text.chars().next().map(char::len_utf8)),
                _ => self.find(text, separator),
            };
            Some(found.map(|found| {
                rest = found.map(|at| &text[at + separator.len()..]);
                &text[..found.unwrap_or(text.len())]
            }))
        });
        let mut unseen = 0;
        parts.map(move |part| {
            let part = part?;
            unseen += part.len() + separator.len() + PIECE / RUN;
            if unseen > PIECE {
                unseen = 0;
                self.look()?;
            }
            Ok(part)
        })
    }

    /// A stable sort. The library's cannot stop midway, so it gets short runs, which are merged.
    pub(crate) fn sort<T>(
        self,
        mut items: Vec<T>,
        order: &impl Fn(&T, &T) -> Ordering,
    ) -> Result<Vec<T>> {
        if items.len() <= RUN {
            items.sort_by(order);
            return Ok(items);
        }
        self.look()?;
        let length = items.len();
        let right = items.split_off(length / 2);
        let mut left = self.sort(items, order)?.into_iter().peekable();
        let mut right = self.sort(right, order)?.into_iter().peekable();
        let merged = std::iter::from_fn(|| match (left.peek(), right.peek()) {
            (Some(first), Some(second)) if order(first, second).is_le() => left.next(),
            (_, Some(_)) => right.next(),
            (_, None) => left.next(),
        });
        let mut sorted = Vec::with_capacity(length);
        for item in self.each(merged) {
            sorted.push(item?);
        }
        Ok(sorted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_found_across_any_edge() {
        for before in PIECE - 8..PIECE + 16 {
            let text = format!("{}é€ab{}", "x".repeat(before), "€".repeat(PIECE));
            for part in ["é€a", "b€", "€a", "ba", ""] {
                assert_eq!(Watch::default().find(&text, part).unwrap(), text.find(part));
            }
        }
    }

    #[test]
    fn split_agrees_with_the_library() {
        for text in ["", "a", "aé", ",a,,b,", "aaa"] {
            for separator in ["", ",", "aa", "é"] {
                let parts: Result<Vec<_>> = Watch::default().split(text, separator).collect();
                assert_eq!(parts.unwrap(), text.split(separator).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn a_long_sort_is_stable() {
        let mut pairs: Vec<_> = (0..5 * RUN + 3).map(|at| (at * 7919 % 13, at)).collect();
        let sorted = Watch::default().sort(pairs.clone(), &|a, b| a.0.cmp(&b.0));
        pairs.sort_unstable();
        assert_eq!(sorted.unwrap(), pairs);
    }

    #[test]
    fn a_sort_stops_soon_after_the_flag_is_set() {
        let (flag, compared) = (AtomicBool::new(false), std::cell::Cell::new(0));
        let watch = Watch {
            allowance: None,
            flag: Some(&flag),
        };
        let order = |a: &usize, b: &usize| {
            compared.set(compared.get() + 1);
            flag.store(true, atomic::Ordering::Relaxed);
            a.cmp(b)
        };
        let items = (0..1_000_000).map(|at| at * 7919 % 10_007).collect();
        assert!(watch.sort(items, &order).is_err());
        assert!(compared.get() < 40 * RUN);
    }
}
