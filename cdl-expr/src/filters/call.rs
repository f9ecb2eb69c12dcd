//! One call of a filter.

use std::any::Any;

use cdl_regex::Regex;

use super::{Definition, Filter};
use crate::error::{Error, ErrorKind, Result};
use crate::kinds::Kinds;
use crate::limits::{Budget, SLOT};
use crate::quote::quote;
use crate::{Value, type_errors};

/// What every call at one place in an expression has in common.
pub(crate) struct CallSite {
    pub(crate) filter: Filter,
    /// The first argument, if it is a literal regular expression.
    pub(crate) regex: Option<Box<Regex>>,
    /// How many nodes are open around the call.
    pub(crate) nesting: usize,
}

/// A filter's input and arguments.
///
/// Their types are checked, and strings and numbers charged for, before the filter's own code
/// runs. So the accessors need no error for a value of another type.
pub(crate) struct Call<'a, 'b> {
    pub(crate) site: &'a CallSite,
    pub(crate) input: &'a Value,
    pub(crate) arguments: &'a [Value],
    pub(crate) data: Option<&'a dyn Any>,
    pub(crate) budget: &'a mut Budget<'b>,
}

impl<'a> Call<'a, '_> {
    #[inline]
    pub(crate) fn run(&mut self) -> Result<Value> {
        self.budget.charge_scalar(self.input)?;
        if !Kinds::of(self.input).meets(self.site.filter.input()) {
            return match self.input {
                Value::Null => Ok(Value::Null),
                other => Err(self.wrong_type("its input", self.site.filter.input(), other)),
            };
        }
        for (argument, parameter) in self.arguments.iter().zip(self.site.filter.parameters()) {
            self.budget.charge_scalar(argument)?;
            if !Kinds::of(argument).meets(parameter.kinds) {
                return Err(self.wrong_type(&parameter.role(), parameter.kinds, argument));
            }
        }
        match &self.site.filter.0 {
            Definition::Builtin { builtin, .. } => (builtin.run)(self),
            Definition::Host(host) => host.run(self),
        }
    }

    #[inline]
    pub(super) fn text(&self) -> &'a str {
        self.input.as_str().unwrap_or_default()
    }

    #[inline]
    pub(super) fn text_argument(&self, position: usize) -> &'a str {
        self.arguments[position].as_str().unwrap_or_default()
    }

    /// An int argument, if it is given. One that is too large counts as the largest int.
    pub(super) fn int_argument(&self, position: usize) -> Option<i64> {
        let number = self.arguments.get(position)?.as_number()?;
        Some(number.as_i64().unwrap_or_else(|| {
            if *number < 0.into() {
                i64::MIN
            } else {
                i64::MAX
            }
        }))
    }

    /// The input's items, charged as if each were copied.
    pub(super) fn items(&mut self) -> Result<&'a [Value]> {
        let items = self.input.as_list().unwrap_or_default();
        self.budget.charge_each(items.len(), SLOT).map(|()| items)
    }

    /// A list of strings, each charged before it is made.
    pub(super) fn strings<'t>(
        &mut self,
        parts: impl Iterator<Item = Result<&'t str>>,
    ) -> Result<Value> {
        // Twice, for a list that grows as it goes is copied once more at the end.
        let list: Result<Vec<_>> = parts
            .map(|part| {
                let part = part?;
                self.budget.charge(2 * SLOT + part.len())?;
                Ok(part.into())
            })
            .collect();
        list.map(Value::from)
    }

    #[cold]
    pub(super) fn wrong_type(&self, role: &str, wanted: Kinds, found: &Value) -> Error {
        type_errors::filter(self.site.filter.name(), role, wanted, Kinds::of(found))
    }

    /// The error for an input of the right type that cannot become `target`.
    #[cold]
    pub(super) fn cannot_convert(&self, target: &str) -> Error {
        let shown = self
            .input
            .as_str()
            .map_or_else(|| quote(&self.input.to_json()), quote);
        ErrorKind::Value.error(format!(
            "`{}` cannot turn {shown} into {target}",
            self.site.filter.name()
        ))
    }
}
