//! The syntax trees of expressions, interpolations and templates, as plain data.
//!
//! Chains such as `a + b + c` are flat, so a tree is only as deep as its text nests. Parentheses
//! leave no node; they widen the span of what they hold. `==` ignores spans, and `Display` prints
//! text that parses back to an equal tree. Each part parses from its own text, too.
//!
//! [`visit`](crate::visit) and [`visit_mut`](crate::visit_mut) walk a tree, and
//! [`Expression::from_ast`](crate::Expression::from_ast) makes one ready to compile. A tree never
//! prints as another program: a node that no text stands for, such as a name with a space in it,
//! prints as `<invalid>`, which does not parse.
//!
//! ```
//! use cdl_expr::Expression;
//! use cdl_expr::ast::{Comparison, ExprKind};
//!
//! let expression = Expression::parse("(total)>=100")?;
//! let ExprKind::Compare { operator, left, .. } = &expression.ast().kind else { panic!() };
//! assert_eq!((*operator, left.span.range()), (Comparison::GreaterOrEqual, 0..7));
//! assert_eq!(expression.to_string(), "total >= 100");
//! # Ok::<(), cdl_expr::Error>(())
//! ```

use std::sync::Arc;

use crate::{Duration, Number, Span, Text};

/// A piece of syntax and where it was written. `==` ignores the span.
#[derive(Debug, Clone)]
pub struct Spanned<T> {
    /// What was written.
    pub kind: T,
    /// Where it was written.
    pub span: Span,
}

/// A node that was not written anywhere.
impl<T> From<T> for Spanned<T> {
    fn from(kind: T) -> Self {
        let span = Span::default();
        Self { kind, span }
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

/// An expression.
pub type Expr = Spanned<ExprKind>;

/// The forms of an expression. Single operands are shared, so that cloning a deep tree takes
/// little stack. For the same reason, `Debug` shows the canonical text.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum ExprKind {
    /// `null`, `true`, `12`, `1.5`, `'text'` or `1h30m`.
    Literal(Literal),
    /// A name, or in the capture dialect a `$` source.
    Binding(Root),
    /// `[a, b]`
    List(Vec<Expr>),
    /// `{name: a, 'any key': b}`, with distinct keys.
    Map(Vec<MapEntry>),
    /// `base.name[index]`
    Access {
        /// What is read from.
        base: Arc<Expr>,
        /// One or more members and indexes.
        steps: Vec<Spanned<Step>>,
    },
    /// `input | first | second(argument)`
    Filtered {
        /// What goes into the first filter.
        input: Arc<Expr>,
        /// One or more filters.
        filters: Vec<Spanned<FilterCall>>,
    },
    /// `-operand`
    Negate(Arc<Expr>),
    /// `not operand`
    Not(Arc<Expr>),
    /// `a + b - c` or `a * b / c`, from left to right.
    Arithmetic {
        /// The first operand.
        first: Arc<Expr>,
        /// One or more further operands, whose operators all have one precedence.
        rest: Vec<Term>,
    },
    /// `left < right`
    Compare {
        /// The left operand.
        left: Arc<Expr>,
        /// The comparison.
        operator: Comparison,
        /// The right operand.
        right: Arc<Expr>,
    },
    /// `a and b and c`, with two or more operands.
    And(Vec<Expr>),
    /// `a or b or c`, with two or more operands.
    Or(Vec<Expr>),
    /// `a if p else b if q else otherwise`
    Conditional {
        /// One or more branches, in the order of testing.
        branches: Vec<Branch>,
        /// The value when no condition holds.
        otherwise: Arc<Expr>,
    },
}

/// A literal value. None is negative, since a minus is always negation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Literal {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// `12`
    Int(i64),
    /// `1.5` or `1e9`, with its digits as written; always within the range of floats.
    Float(Number),
    /// `'text'` or `"text"`, with its escapes decoded.
    String(Text),
    /// `1h30m`
    Duration(Duration),
}

/// The name of the item in hand, in the argument of a filter such as `map`.
pub(crate) const IT: &str = "it";

/// Where a path starts. All but [`Name`](Self::Name) belong to the capture dialect.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Root {
    /// A bare name.
    Name(Text),
    /// `$`
    Item,
    /// `$previous`
    Previous,
    /// `$parent`
    Parent,
    /// `$root`
    Root,
    /// `$envelope`
    Envelope,
    /// `$header`
    Header,
    /// `$eventSourceId`
    EventSourceId,
    /// `$member`
    Member,
    /// `$context`
    Context,
    /// `$env`
    Env,
}

impl Root {
    pub(crate) const SOURCES: [Self; 10] = [
        Self::Item,
        Self::Previous,
        Self::Parent,
        Self::Root,
        Self::Envelope,
        Self::Header,
        Self::EventSourceId,
        Self::Member,
        Self::Context,
        Self::Env,
    ];

    /// The name, or the source with its `$`.
    #[inline]
    pub fn as_str(&self) -> &str {
        match self {
            Self::Name(name) => name,
            Self::Item => "$",
            Self::Previous => "$previous",
            Self::Parent => "$parent",
            Self::Root => "$root",
            Self::Envelope => "$envelope",
            Self::Header => "$header",
            Self::EventSourceId => "$eventSourceId",
            Self::Member => "$member",
            Self::Context => "$context",
            Self::Env => "$env",
        }
    }
}

/// `key: value` in a map literal.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MapEntry {
    /// The key, with its escapes decoded.
    pub key: Spanned<Text>,
    /// The value.
    pub value: Expr,
}

impl MapEntry {
    /// `key: value`
    pub fn new(key: impl Into<Text>, value: Expr) -> Self {
        let key = key.into().into();
        Self { key, value }
    }
}

/// One step into a value.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// `.name`
    Member(Text),
    /// `[index]`
    Index(Expr),
}

/// `name(arguments)` after a `|`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FilterCall {
    /// `name` or `namespace.name`.
    pub name: Spanned<Text>,
    /// The arguments; none if there are no parentheses.
    pub arguments: Vec<Expr>,
}

impl FilterCall {
    /// `| name(arguments)`
    pub fn new(name: impl Into<Text>, arguments: Vec<Expr>) -> Self {
        let name = name.into().into();
        Self { name, arguments }
    }
}

/// An operator and its right operand.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// The operator.
    pub operator: Arithmetic,
    /// Its right operand.
    pub operand: Expr,
}

impl Term {
    /// `operator operand`
    pub fn new(operator: Arithmetic, operand: Expr) -> Self {
        Self { operator, operand }
    }
}

/// `value if condition`
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Branch {
    /// The value when the condition holds.
    pub value: Expr,
    /// The condition.
    pub condition: Expr,
}

impl Branch {
    /// `value if condition`
    pub fn new(value: Expr, condition: Expr) -> Self {
        Self { value, condition }
    }
}

/// An arithmetic operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arithmetic {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `//`
    FloorDivide,
    /// `%`
    Remainder,
}

impl Arithmetic {
    /// The operator as it is written.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Remainder => "%",
        }
    }

    pub(crate) fn precedence(self) -> Precedence {
        match self {
            Self::Add | Self::Subtract => Precedence::Additive,
            _ => Precedence::Multiplicative,
        }
    }
}

/// An operator that compares two values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `in`
    In,
    /// `not in`
    NotIn,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

impl Comparison {
    /// The operator as it is written.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::In => "in",
            Self::NotIn => "not in",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    pub(crate) fn precedence(self) -> Precedence {
        match self {
            Self::Equal | Self::NotEqual | Self::In | Self::NotIn => Precedence::Equality,
            _ => Precedence::Relational,
        }
    }
}

/// How tightly a form binds, loosest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Conditional,
    Or,
    And,
    Equality,
    Relational,
    Additive,
    Multiplicative,
    Unary,
    Filtered,
    Postfix,
    Primary,
}

/// A piece of a template or an interpolation. A block's span is that of its opening tag.
pub type Part = Spanned<PartKind>;

/// The forms of a template's parts. An interpolation holds only the first two.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum PartKind {
    /// Text, byte for byte.
    Text(Text),
    /// `{{ expression }}`
    Output(Expr),
    /// `{{#each list as name}} body {{/each}}`
    #[non_exhaustive]
    Each {
        /// The list to walk.
        list: Expr,
        /// The name of each item inside the body.
        name: Text,
        /// What is rendered for each item.
        body: Vec<Part>,
    },
    /// `{{#if condition}} then {{else}} otherwise {{/if}}`
    #[non_exhaustive]
    If {
        /// The condition.
        condition: Expr,
        /// What is rendered when it holds.
        then: Vec<Part>,
        /// What is rendered when it does not; empty if there is no `else`.
        otherwise: Vec<Part>,
    },
    /// `{{> path }}`
    Include(Text),
}

impl PartKind {
    /// `{{#each list as name}} body {{/each}}`
    pub fn each(list: Expr, name: impl Into<Text>, body: Vec<Part>) -> Self {
        let name = name.into();
        Self::Each { list, name, body }
    }

    /// `{{#if condition}} then {{else}} otherwise {{/if}}`
    pub fn if_else(condition: Expr, then: Vec<Part>, otherwise: Vec<Part>) -> Self {
        Self::If {
            condition,
            then,
            otherwise,
        }
    }
}
