//! The tree that is run, checked and searched for references: names resolved, filters found,
//! literal patterns built.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::ast::{Arithmetic, Comparison, Root, Spanned};
use crate::filters::{CallSite, Question};
use crate::source::SourceText;
use crate::watch::Watch;
use crate::{Allowance, Limits, Span, Text, Value};

/// One value that a program reads from its bindings.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// The name or `$` source.
    pub root: Root,
    /// The first member after a `$` source, where it is written out: `a` for `$.a.b` and
    /// `$['a']`. The input is then that member's value. A name and `$member` never have one.
    pub member: Option<Text>,
    /// Where it is first read.
    pub span: Span,
}

pub(crate) struct Compiled<T> {
    pub(crate) body: T,
    /// What each run costs before any data is counted.
    pub(crate) cost: usize,
    pub(crate) inputs: Vec<Input>,
    pub(crate) limits: Limits,
    pub(crate) interrupt: Option<Arc<AtomicBool>>,
    pub(crate) source: Arc<SourceText>,
}

impl<T> Compiled<T> {
    #[inline]
    pub(crate) fn watch<'a>(&'a self, allowance: Option<&'a Allowance>) -> Watch<'a> {
        let flag = self.interrupt.as_deref();
        Watch { allowance, flag }
    }
}

impl<T> fmt::Debug for Compiled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.text.fmt(f)
    }
}

pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) span: Span,
}

impl Node {
    pub(crate) fn constant(&self) -> Option<&Value> {
        if let Op::Constant(value) = &self.op {
            Some(value)
        } else {
            None
        }
    }
}

pub(crate) enum Op {
    Constant(Value),
    Read(Read),
    /// A value and the indexes into it. `.name` is the index `'name'`.
    Access(Box<Node>, Vec<Node>),
    List(Vec<Node>),
    /// Keys, and a value for each.
    Map(Box<[Text]>, Vec<Node>),
    Filter(Box<Node>, Vec<FilterStep>),
    Negate(Box<Node>),
    Not(Box<Node>),
    /// Operands, and the operators between them.
    Arithmetic(Vec<Node>, Box<[Arithmetic]>),
    Compare(Comparison, Box<[Node; 2]>),
    And(Vec<Node>),
    Or(Vec<Node>),
    /// Values, each followed by its condition, and last the value for when none holds.
    Conditional(Vec<Node>),
    /// An interpolated string.
    Text(Box<Block>),
    /// A string of an interpolated tree, whose spans are in its own source.
    Within(Arc<SourceText>, Box<Node>),
}

/// A variable and the members written out after it: the usual operand, so it has a quick path.
pub(crate) struct Read {
    pub(crate) variable: Variable,
    pub(crate) members: Vec<Spanned<Text>>,
}

impl Read {
    /// The span of the variable alone, given that of the whole path.
    pub(crate) fn root_span(&self, whole: Span) -> Span {
        Span {
            end: self
                .members
                .first()
                .map_or(whole.end, |first| first.span.start),
            ..whole
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Variable {
    /// A position among the inputs.
    Input(usize),
    /// The name of an `#each`, or `it`, this many bindings further out than the innermost.
    Local(usize),
}

pub(crate) struct FilterStep {
    pub(crate) site: CallSite,
    pub(crate) arguments: Vec<Node>,
    pub(crate) passing: Passing,
    pub(crate) span: Span,
}

/// How a filter gets its arguments.
pub(crate) enum Passing {
    Constants(Box<[Value]>),
    Computed,
    /// The only argument is evaluated for each item, at this cost before any data is counted.
    EachItem {
        question: Question,
        cost: usize,
    },
}

pub(crate) struct Block {
    pub(crate) statements: Vec<Statement>,
    /// What one pass costs, without its inner blocks and its data.
    pub(crate) cost: usize,
    pub(crate) span: Span,
}

pub(crate) enum Statement {
    Text(Box<str>),
    /// `written` is the expression's text, quoted for a message.
    Output {
        value: Node,
        written: Box<str>,
        null_as_nothing: bool,
    },
    Each {
        list: Node,
        name: Text,
        body: Box<Block>,
    },
    If {
        condition: Node,
        branches: Box<[Block; 2]>,
    },
    Include {
        source: Arc<SourceText>,
        span: Span,
        body: Box<Block>,
    },
}
