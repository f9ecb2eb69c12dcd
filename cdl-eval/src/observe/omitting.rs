//! `omit`. Each record says what was left out of it, so that a change to the setting is no change
//! to the item.

use std::borrow::Cow;

use cdl_expr::json::Document;

use super::mask::Mask;
use crate::Error;
use crate::compare::{Compared, Comparer, Deadlines, Verdict};
use crate::item::{Item, Omit};
use crate::read::Shape;
use crate::state::extras::Extras;
use crate::state::record::Record;

#[derive(Debug)]
pub(super) struct Omitting {
    paths: Vec<Vec<String>>,
    omit: Omit,
    /// The extras of a record that holds nothing. It is empty if nothing is omitted.
    pub(super) plain_extras: String,
}

/// A record as it compares under the present setting.
pub(super) struct Remembered<'a> {
    stored: Record<'a>,
    /// Its JSON, if it was stored under another setting.
    adjusted: Option<String>,
}

impl Remembered<'_> {
    pub(super) fn record(&self) -> Record<'_> {
        Record {
            json: self.adjusted.as_deref().unwrap_or(self.stored.json),
            ..self.stored
        }
    }
}

/// Parses what [`Omitting::strip`] gave.
pub(super) fn parse(json: &str) -> Result<Document<'_>, Error> {
    let (key, style, extras) = Default::default();
    Record {
        key,
        style,
        extras,
        json,
    }
    .parse()
}

/// Compares an item. A member that is no longer omitted changes nothing, but a timer may read it.
#[inline]
pub(super) fn compare(
    comparer: &mut Comparer<'_>,
    key: &str,
    old: Option<&Remembered<'_>>,
    item: Item<'_>,
) -> Result<Compared, Error> {
    let (verdict, mut notes) = comparer.compare(key, old.map(Remembered::record), item)?;
    if old.is_some_and(|old| old.adjusted.is_some())
        && matches!(verdict, Verdict::Same | Verdict::Touched)
        && comparer.has_timers()
    {
        notes.get_or_insert_default().deadlines = Some(Deadlines {
            is_baseline: true,
            ..comparer.deadlines(Record::of(key, item))?
        });
    }
    Ok((verdict, notes))
}

impl Omitting {
    pub(super) fn new(paths: &[Vec<String>]) -> Self {
        let extras = Extras {
            omitted: paths.to_vec(),
            ..Extras::default()
        };
        Omitting {
            omit: Omit::new(paths),
            plain_extras: extras.encode(),
            paths: extras.omitted,
        }
    }

    /// The item's JSON without the omitted members, if it has any.
    #[inline]
    pub(super) fn strip(&self, item: Item<'_>) -> Option<String> {
        self.omit.strip(item)
    }

    /// What is omitted now leaves the old item. What was omitted then is taken to be as in `new`.
    #[inline]
    pub(super) fn remembered<'r>(
        &self,
        old: Record<'r>,
        new: Option<Item<'_>>,
    ) -> Result<Remembered<'r>, Error> {
        if old.extras == self.plain_extras {
            return Ok(Remembered {
                stored: Record { extras: "", ..old },
                adjusted: None,
            });
        }
        let (then, mut adjusted) = (Extras::decode(old.extras)?.omitted, None);
        if then != self.paths {
            let stripped = self.strip(old.item(&old.parse()?));
            let json = stripped.as_deref().unwrap_or(old.json);
            adjusted = Some(match new {
                Some(new) => {
                    Omit::new(&then).restore(old.item(&Record { json, ..old }.parse()?), new)
                }
                None => json.to_owned(),
            });
        }
        Ok(Remembered {
            stored: old,
            adjusted,
        })
    }

    /// The extras to store with an item. One that was `merged_into` an old record lacks what that did.
    #[inline]
    pub(super) fn extras(
        &self,
        extras: &mut Extras,
        merged_into: Option<Record<'_>>,
    ) -> Result<Cow<'_, str>, Error> {
        let old = merged_into.filter(|old| old.extras != self.plain_extras);
        if old.is_none() && !extras.holds_something() {
            return Ok(self.plain_extras.as_str().into());
        }
        extras.omitted = Extras::decode(old.map_or("", |old| old.extras))?.omitted;
        extras.omitted.extend_from_slice(&self.paths);
        extras.omitted.sort_unstable();
        extras.omitted.dedup();
        Ok(extras.encode().into())
    }

    /// What to hash around in records of this shape.
    pub(super) fn mask(&self, shape: &Shape) -> Mask {
        match shape {
            _ if self.paths.is_empty() => Mask::Nothing,
            Shape::Value => Mask::of_members(self.paths.iter().filter_map(|path| path.last())),
            Shape::Row(header) => Mask::of_columns(header, |name| self.omit.drops_column(name)),
            Shape::Member | Shape::Decoded(_) => Mask::Nothing,
        }
    }
}
