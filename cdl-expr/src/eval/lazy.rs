//! Bindings that are fetched when they are first read.

use std::cell::OnceCell;
use std::fmt;

use crate::ast::{Root, Spanned};
use crate::compiled::{FilterStep, Node, Op, Read, Variable};
use crate::error::{Error, ErrorKind, HostError, Result};
use crate::operations::NULL;
use crate::quote::{printable, quote};
use crate::watch::Watch;
use crate::{Input, Text, Value};

/// What lazy bindings come from. A host writes a closure; the trait is public for `cdl-eval`.
pub trait Supplier {
    /// The value of the input at `slot`, or else that of its root's `name`.
    fn supply(&self, slot: usize, name: &str) -> Result<Option<Value>, HostError>;

    /// Whether it answers for slots, and not for names.
    fn is_by_slot(&self) -> bool {
        false
    }

    /// The length of the list at `members` under an input, if it is known without the value.
    fn list_length(&self, _slot: usize, _members: &[Spanned<Text>]) -> Option<usize> {
        None
    }
}

impl<F: Fn(&str) -> Result<Option<Value>, E>, E: Into<HostError>> Supplier for F {
    fn supply(&self, _: usize, name: &str) -> Result<Option<Value>, HostError> {
        self(name).map_err(Into::into)
    }
}

impl fmt::Debug for dyn Supplier + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Supplier")
    }
}

/// A supplier's answers in one run.
pub(super) struct Lazy<'a> {
    supplier: &'a dyn Supplier,
    inputs: &'a [Input],
    watch: Watch<'a>,
    /// One for each input, then one for each `$` source, which several inputs may share.
    answers: Vec<OnceCell<Result<Option<Value>>>>,
}

impl<'a> Lazy<'a> {
    pub(super) fn new(supplier: &'a dyn Supplier, inputs: &'a [Input], watch: Watch<'a>) -> Self {
        Self {
            supplier,
            inputs,
            watch,
            answers: vec![OnceCell::new(); inputs.len() + Root::SOURCES.len()],
        }
    }

    #[cold]
    pub(super) fn get(&self, slot: usize) -> Option<&Value> {
        let value = self.answer(slot).as_ref().ok()?.as_ref()?;
        match &self.inputs[slot].member {
            Some(member) if !self.supplier.is_by_slot() => Some(value.get(member).unwrap_or(&NULL)),
            _ => Some(value),
        }
    }

    /// Why [`get`](Self::get) gave nothing, unless the name is just not bound.
    pub(super) fn failure(&self, slot: usize) -> Option<Error> {
        self.answer(slot).as_ref().err().cloned()
    }

    /// What the first of `steps` gives, if that is a length which the supplier knows. The box keeps
    /// the caller's frame small.
    #[inline(never)]
    pub(super) fn length(&self, input: &Node, steps: &[FilterStep]) -> Option<Box<Node>> {
        let filter = &steps.first()?.site.filter;
        match &input.op {
            Op::Read(Read {
                variable: Variable::Input(slot),
                members,
            }) if filter.group().is_some() && filter.name() == "length" => {
                let op = Op::Constant(self.supplier.list_length(*slot, members)?.into());
                let span = input.span;
                Some(Box::new(Node { op, span }))
            }
            _ => None,
        }
    }

    fn answer(&self, slot: usize) -> &Result<Option<Value>> {
        let root = &self.inputs[slot].root;
        let shared = match self.supplier.is_by_slot() {
            true => None,
            false => Root::SOURCES.iter().position(|source| source == root),
        };
        self.answers[shared.map_or(slot, |at| self.inputs.len() + at)].get_or_init(|| {
            self.watch.look()?;
            self.supplier.supply(slot, root.as_str()).map_err(|cause| {
                let (name, reason) = (quote(root.as_str()), printable(&cause.to_string()));
                ErrorKind::HostBinding
                    .error(format!("{name} could not be fetched: {reason}"))
                    .caused_by_host(cause)
            })
        })
    }
}
