//! The inputs of an expression, when some are too large to convert unless it is needed.

use cdl_expr::ast::Spanned;
use cdl_expr::json::Node;
use cdl_expr::{Bindings, Supplier, Text, Value};

use crate::Error;

pub(super) struct Inputs<'a, F> {
    /// By slot, with null for each that is bulky.
    pub(super) values: Vec<Value>,
    /// In the order of their slots.
    pub(super) bulky: Vec<(usize, Node<'a>)>,
    pub(super) convert: F,
}

impl<'a, F: Fn(Node<'a>) -> Result<Value, Error>> Inputs<'a, F> {
    #[inline]
    pub(super) fn bindings(&self) -> Bindings<'_> {
        match self.bulky.is_empty() {
            true => Bindings::from(&self.values[..]),
            false => Bindings::supplied_by(self),
        }
    }

    fn node(&self, slot: usize) -> Option<Node<'a>> {
        let at = self.bulky.binary_search_by_key(&slot, |(slot, _)| *slot);
        Some(self.bulky[at.ok()?].1)
    }
}

impl<'a, F: Fn(Node<'a>) -> Result<Value, Error>> Supplier for Inputs<'a, F> {
    fn supply(
        &self,
        slot: usize,
        _: &str,
    ) -> Result<Option<Value>, Box<dyn std::error::Error + Send + Sync>> {
        let converted = self.node(slot).map(&self.convert).transpose()?;
        Ok(converted.or_else(|| self.values.get(slot).cloned()))
    }

    fn is_by_slot(&self) -> bool {
        true
    }

    fn list_length(&self, slot: usize, members: &[Spanned<Text>]) -> Option<usize> {
        // Finding a member walks its object, which each of many children may ask for again.
        const MOST_MEMBERS: usize = 256;
        let list = members.iter().try_fold(self.node(slot)?, |node, name| {
            let is_narrow = node.pairs().nth(MOST_MEMBERS).is_none();
            is_narrow.then(|| node.get(&name.kind))?
        });
        list?.list_len()
    }
}
