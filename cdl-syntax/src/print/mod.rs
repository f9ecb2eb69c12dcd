//! Tree to text.
//!
//! [`blocks`] and [`values`] write a tree as it stands, which is right for what the parser made. Any
//! other tree goes through [`checked`]: [`respell`] picks spellings that will not be misread, and the
//! text is given out only if it parses as that tree again. Where it does not, [`blame`] says why.

mod blame;
mod blocks;
mod checked;
mod respell;
mod values;

pub(crate) use respell::hole_source;

/// Displays a node as it stands, with no check.
pub(crate) struct Raw<'a, T>(pub(crate) &'a T);
