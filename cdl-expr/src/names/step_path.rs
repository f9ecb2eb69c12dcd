//! Paths that name one occurrence of a step.

use std::fmt;
use std::str::FromStr;

use nom::character::complete::digit1;

use super::parse_whole;
use crate::Text;
use crate::error::{Error, Result};
use crate::parse::Cursor;

/// A path such as `orders[2].(body).notify`.
///
/// ```
/// let path: cdl_expr::StepPath = "orders[2].(body).notify".parse()?;
/// let [orders, body, _] = path.segments() else { panic!() };
/// assert_eq!((orders.name(), orders.occurrence()), ("orders", Some(2)));
/// assert!(body.is_reserved());
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct StepPath(Vec<StepSegment>);

/// One segment of a [`StepPath`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct StepSegment {
    name: Text,
    reserved: bool,
    occurrence: Option<u64>,
}

impl StepPath {
    /// The segments: at least one.
    pub fn segments(&self) -> &[StepSegment] {
        &self.0
    }
}

impl StepSegment {
    /// The name, without parentheses.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the name is in parentheses, and so not an author's.
    pub fn is_reserved(&self) -> bool {
        self.reserved
    }

    /// The index in brackets.
    pub fn occurrence(&self) -> Option<u64> {
        self.occurrence
    }
}

impl Cursor<'_> {
    fn step_segment(&mut self) -> Result<StepSegment> {
        let reserved = self.eat("(");
        let name = if reserved {
            self.lower_name()?
        } else {
            self.any_name()?
        };
        if reserved {
            self.symbol(")")?;
        }
        let occurrence = self.eat("[").then(|| self.occurrence()).transpose()?;
        Ok(StepSegment {
            name: name.into(),
            reserved,
            occurrence,
        })
    }

    /// Reads an index and the `]` after it.
    fn occurrence(&mut self) -> Result<u64> {
        let start = self.offset();
        let digits = self
            .take_text(digit1)
            .ok_or_else(|| self.expected("a digit"))?;
        let error = |problem| self.error(start..self.offset(), problem);
        if digits.len() > 1 && digits.starts_with('0') {
            return Err(error("an index has no leading zero"));
        }
        let index = digits
            .parse()
            .map_err(|_| error("this index does not fit 64 bits"))?;
        self.symbol("]").map(|()| index)
    }
}

impl FromStr for StepPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_whole(
            text,
            "a step path looks like `orders[2].(body).notify`",
            |cursor| {
                let mut segments = vec![cursor.step_segment()?];
                while cursor.eat(".") {
                    segments.push(cursor.step_segment()?);
                }
                Ok(Self(segments))
            },
        )
    }
}

impl fmt::Display for StepPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, segment) in self.0.iter().enumerate() {
            write!(f, "{}{segment}", if at == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}

impl fmt::Display for StepSegment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.reserved {
            write!(f, "({})", self.name)
        } else {
            f.write_str(&self.name)
        }?;
        self.occurrence
            .map_or(Ok(()), |index| write!(f, "[{index}]"))
    }
}
