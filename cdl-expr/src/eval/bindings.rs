//! What a host gives one run.

use std::any::Any;

use super::Supplier;
use crate::operations::NULL;
use crate::{Allowance, Input, Map, Value};

/// The values of a program's names, borrowed for one run, and any data for the host's filters.
///
/// | from | a name's value is |
/// | --- | --- |
/// | `&Map` | the member of that name; a `$` source is the member `$`, `$previous` and so on |
/// | `&Value` | the same if it is a map; any other value binds nothing |
/// | `&[Value]` | the item at the name's position in [`Program::inputs`](crate::Program::inputs) |
///
/// The default binds nothing.
///
/// ```
/// use cdl_expr::{Bindings, Expression, Value};
///
/// assert_eq!(Expression::parse("7 // 2")?.evaluate(Bindings::default())?, Value::from(3));
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Bindings<'a> {
    named: Option<&'a Map>,
    slots: &'a [Value],
    pub(super) supplier: Option<&'a dyn Supplier>,
    pub(super) data: Option<&'a dyn Any>,
    pub(super) allowance: Option<&'a Allowance>,
}

impl<'a> Bindings<'a> {
    /// Bindings that `fetch` gives by name. It is asked only for a name that the run comes to
    /// read, and at most once in each run.
    ///
    /// `None` is a name that is not bound. An `Err`, which holds a message or any error type, fails
    /// the run with [`ErrorKind::HostBinding`](crate::ErrorKind::HostBinding).
    ///
    /// ```
    /// use cdl_expr::{Bindings, Expression, Value};
    ///
    /// let fetch = |name: &str| match name {
    ///     "total" => Ok(Some(Value::from(40))),
    ///     "credit" => Err("the bank is not answering"),
    ///     _ => Ok(None),
    /// };
    /// let test = |text| Expression::parse(text)?.compile()?.test(Bindings::lazy(&fetch));
    /// assert!(test("total < 50 or credit > total")?);
    /// assert!(test("total < 10 or credit > total").unwrap_err().is_host_failure());
    /// # Ok::<(), cdl_expr::Error>(())
    /// ```
    pub fn lazy<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
        fetch: &'a impl Fn(&str) -> Result<Option<Value>, E>,
    ) -> Self {
        Self::default().with_lazy(fetch)
    }

    /// Asks `fetch`, as [`lazy`](Self::lazy) does, for the names that are not bound already.
    #[must_use]
    pub fn with_lazy<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
        self,
        fetch: &'a impl Fn(&str) -> Result<Option<Value>, E>,
    ) -> Self {
        Self {
            supplier: Some(fetch),
            ..self
        }
    }

    #[doc(hidden)]
    pub fn supplied_by(supplier: &'a dyn Supplier) -> Self {
        Self {
            supplier: Some(supplier),
            ..Self::default()
        }
    }

    /// Adds the data that a host's filter receives as [`Data`](crate::Data).
    #[must_use]
    pub fn with_data(self, data: &'a dyn Any) -> Self {
        Self {
            data: Some(data),
            ..self
        }
    }

    /// Has the run draw on `allowance`, and heed its interrupt flag.
    #[must_use]
    #[inline]
    pub fn with_allowance(self, allowance: &'a Allowance) -> Self {
        Self {
            allowance: Some(allowance),
            ..self
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, inputs: &[Input], slot: usize) -> Option<&'a Value> {
        let Some(named) = self.named else {
            return self.slots.get(slot);
        };
        let Input { root, member, .. } = &inputs[slot];
        let value = named.get(root.as_str())?;
        Some(
            member
                .as_ref()
                .map_or(value, |member| value.get(member).unwrap_or(&NULL)),
        )
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.named.into_iter().flat_map(Map::keys)
    }
}

impl<'a> From<&'a Map> for Bindings<'a> {
    #[inline]
    fn from(map: &'a Map) -> Self {
        Self {
            named: Some(map),
            ..Self::default()
        }
    }
}

impl<'a> From<&'a Value> for Bindings<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        Self {
            named: value.as_map(),
            ..Self::default()
        }
    }
}

impl<'a> From<&'a [Value]> for Bindings<'a> {
    #[inline]
    fn from(slots: &'a [Value]) -> Self {
        Self {
            slots,
            ..Self::default()
        }
    }
}
