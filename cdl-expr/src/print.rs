//! Syntax trees as canonical text.
//!
//! The printer works from a list, so no depth of tree can overflow the stack. A node that no text
//! stands for prints as [`INVALID`], which no parser takes, so the text is never another program.

use std::fmt::{self, Display, Formatter, Write};

use crate::ast::{
    Expr, ExprKind, FilterCall, Literal, MapEntry, Part, PartKind, Precedence, Root, Spanned, Step,
};
use crate::flaws::{self, Flaw};
use crate::tokens::{KEYWORDS, is_name};

pub(crate) const INVALID: &str = "<invalid>";
/// An opening brace that cannot become half of a tag.
const BRACE: &str = "{{ '{' }}";

/// Something that is yet to be printed.
#[derive(Clone, Copy)]
pub(crate) enum Piece<'a> {
    Plain(&'a str),
    Quoted(&'a str),
    Invalid(Flaw),
    Literal(&'a Literal),
    Root(&'a Root),
    Expr(&'a ExprKind),
    Entry(&'a MapEntry),
    Step(&'a Step),
    Call(&'a FilterCall),
    /// A part, and whether nothing follows it.
    Part(&'a PartKind, bool),
    /// All the parts of a template.
    Template(&'a [Part]),
}

impl Piece<'_> {
    /// Prints it. With `stop_at_flaw`, the text ends at the first invalid node, whose flaw is given.
    pub(crate) fn print(
        self,
        out: &mut impl Write,
        stop_at_flaw: bool,
    ) -> Result<Option<Flaw>, fmt::Error> {
        let mut pending = Pieces(vec![self]);
        while let Some(piece) = pending.0.pop() {
            let first = pending.0.len();
            match piece {
                Self::Plain(text) => out.write_str(text)?,
                Self::Quoted(text) => string_literal(out, text)?,
                Self::Invalid(flaw) => {
                    out.write_str(INVALID)?;
                    if stop_at_flaw {
                        return Ok(Some(flaw));
                    }
                }
                Self::Literal(literal) => match (flaws::of_literal(literal), literal) {
                    (Some(flaw), _) => pending.add([Self::Invalid(flaw)]),
                    (_, Literal::Null) => out.write_str("null")?,
                    (_, Literal::Bool(truth)) => write!(out, "{truth}")?,
                    (_, Literal::Int(int)) => write!(out, "{int}")?,
                    (_, Literal::Float(float)) => write!(out, "{float}")?,
                    (_, Literal::String(text)) => string_literal(out, text)?,
                    (_, Literal::Duration(duration)) => write!(out, "{duration}")?,
                },
                Self::Root(root) => pending.root(root),
                Self::Expr(kind) => pending.expression(kind),
                Self::Entry(MapEntry { key, value }) => {
                    pending.add([name_or_string(&key.kind), Self::Plain(": "), expr(value)]);
                }
                Self::Step(Step::Member(name)) => {
                    pending.add([Self::Plain("."), name_or_string(name)]);
                }
                Self::Step(Step::Index(index)) => pending.bracketed("[", [expr(index)], "]"),
                Self::Call(call) => pending.call(call),
                Self::Part(kind, is_last) => pending.part(kind, is_last),
                Self::Template(parts) => pending.parts(parts, true),
            }
            pending.0[first..].reverse();
        }
        Ok(None)
    }
}

fn expr(expression: &Expr) -> Piece<'_> {
    Piece::Expr(&expression.kind)
}

pub(crate) fn name_or_string(text: &str) -> Piece<'_> {
    if is_name(text) {
        Piece::Plain(text)
    } else {
        Piece::Quoted(text)
    }
}

/// Each method adds the pieces of one node, in the order of the text.
struct Pieces<'a>(Vec<Piece<'a>>);

impl<'a> Pieces<'a> {
    fn add(&mut self, pieces: impl IntoIterator<Item = Piece<'a>>) {
        self.0.extend(pieces);
    }

    fn plain(&mut self, text: &'a str) {
        self.0.push(Piece::Plain(text));
    }

    /// Adds `text`, unless it has a flaw.
    fn checked(&mut self, text: &'a str, flaw: Option<Flaw>) {
        self.0.push(flaw.map_or(Piece::Plain(text), Piece::Invalid));
    }

    fn bracketed(
        &mut self,
        open: &'a str,
        items: impl IntoIterator<Item = Piece<'a>>,
        close: &'a str,
    ) {
        self.plain(open);
        for (at, item) in items.into_iter().enumerate() {
            self.add([Piece::Plain(if at == 0 { "" } else { ", " }), item]);
        }
        self.plain(close);
    }

    /// Adds `before` and an operand, in parentheses unless it binds tighter than `outer`.
    fn operand(&mut self, before: &'a str, operand: &'a Expr, outer: Precedence) {
        self.plain(before);
        if operand.kind.precedence() > outer {
            self.add([expr(operand)]);
        } else {
            self.bracketed("(", [expr(operand)], ")");
        }
    }

    fn infix(&mut self, operator: &'a str, right: &'a Expr, outer: Precedence) {
        self.add([" ", operator].map(Piece::Plain));
        self.operand(" ", right, outer);
    }

    fn chain(&mut self, operands: &'a [Expr], separator: &'a str, outer: Precedence) {
        for (at, operand) in operands.iter().enumerate() {
            self.operand(if at == 0 { "" } else { separator }, operand, outer);
        }
    }

    fn root(&mut self, root: &'a Root) {
        if KEYWORDS.contains(&root.as_str()) {
            self.plain("@");
        }
        self.checked(root.as_str(), flaws::of_root(root));
    }

    fn call(&mut self, FilterCall { name, arguments }: &'a FilterCall) {
        self.plain(" | ");
        self.checked(&name.kind, flaws::of_filter_name(&name.kind));
        if !arguments.is_empty() {
            self.bracketed("(", arguments.iter().map(expr), ")");
        }
    }

    fn expression(&mut self, kind: &'a ExprKind) {
        if let Some(flaw) = flaws::of_chain(kind) {
            return self.add([Piece::Invalid(flaw)]);
        }
        let own = kind.precedence();
        match kind {
            ExprKind::Literal(literal) => self.add([Piece::Literal(literal)]),
            ExprKind::Binding(root) => self.root(root),
            ExprKind::List(items) => self.bracketed("[", items.iter().map(expr), "]"),
            ExprKind::Map(entries) => self.bracketed("{", entries.iter().map(Piece::Entry), "}"),
            ExprKind::Access { base, steps } => {
                self.operand("", base, own);
                self.add(steps.iter().map(|step| Piece::Step(&step.kind)));
            }
            ExprKind::Filtered { input, filters } => {
                self.operand("", input, own);
                self.add(filters.iter().map(|call| Piece::Call(&call.kind)));
            }
            // Prefix operators stack without parentheses.
            ExprKind::Negate(inner) => self.operand("-", inner, Precedence::Multiplicative),
            ExprKind::Not(inner) => self.operand("not ", inner, Precedence::Multiplicative),
            ExprKind::Arithmetic { first, rest } => {
                self.operand("", first, own);
                for term in rest {
                    self.infix(term.operator.as_str(), &term.operand, own);
                }
            }
            ExprKind::Compare {
                left,
                operator,
                right,
            } => {
                self.operand("", left, own);
                self.infix(operator.as_str(), right, own);
            }
            ExprKind::And(operands) => self.chain(operands, " and ", own),
            ExprKind::Or(operands) => self.chain(operands, " or ", own),
            ExprKind::Conditional {
                branches,
                otherwise,
            } => {
                for (at, branch) in branches.iter().enumerate() {
                    self.operand(if at == 0 { "" } else { " else " }, &branch.value, own);
                    self.infix("if", &branch.condition, own);
                }
                self.infix("else", otherwise, own);
            }
        }
    }

    fn parts(&mut self, parts: &'a [Part], ends_the_text: bool) {
        let is_last = |at| ends_the_text && at + 1 == parts.len();
        let numbered = parts.iter().enumerate();
        self.add(numbered.map(|(at, part)| Piece::Part(&part.kind, is_last(at))));
    }

    fn part(&mut self, kind: &'a PartKind, is_last: bool) {
        match kind {
            PartKind::Text(text) => self.text(text, is_last),
            PartKind::Output(expression) => self.bracketed("{{ ", [expr(expression)], " }}"),
            PartKind::Each { list, name, body } => {
                self.bracketed("{{#each ", [expr(list)], " as ");
                self.checked(name, flaws::of_each_name(name));
                self.plain("}}");
                self.parts(body, false);
                self.plain("{{/each}}");
            }
            PartKind::If {
                condition,
                then,
                otherwise,
            } => {
                self.bracketed("{{#if ", [expr(condition)], "}}");
                self.parts(then, false);
                self.plain(if otherwise.is_empty() { "" } else { "{{else}}" });
                self.parts(otherwise, false);
                self.plain("{{/if}}");
            }
            PartKind::Include(path) => match flaws::of_include(path) {
                // After a `>`, the mark would be a path.
                Some(flaw) => self.bracketed("{{ ", [Piece::Invalid(flaw)], " }}"),
                None => self.bracketed("{{> ", [Piece::Plain(path)], "}}"),
            },
        }
    }

    /// Adds text so that it stays text: a brace that would open a tag is printed by one.
    fn text(&mut self, text: &'a str, is_last: bool) {
        let (mut written, mut from) = (0, 0);
        while let Some(start) = text[from..].find('{').map(|at| from + at) {
            from = text.len() - text[start..].trim_start_matches('{').len();
            if from - start > 1 || from == text.len() && !is_last {
                self.plain(&text[written..start]);
                self.add((start..from).map(|_| Piece::Plain(BRACE)));
                written = from;
            }
        }
        self.plain(&text[written..]);
    }
}

impl ExprKind {
    fn precedence(&self) -> Precedence {
        match self {
            Self::Literal(_) | Self::Binding(_) | Self::List(_) | Self::Map(_) => {
                Precedence::Primary
            }
            Self::Access { .. } => Precedence::Postfix,
            Self::Filtered { .. } => Precedence::Filtered,
            Self::Negate(_) | Self::Not(_) => Precedence::Unary,
            Self::Arithmetic { rest, .. } => rest
                .first()
                .map_or(Precedence::Additive, |term| term.operator.precedence()),
            Self::Compare { operator, .. } => operator.precedence(),
            Self::And(_) => Precedence::And,
            Self::Or(_) => Precedence::Or,
            Self::Conditional { .. } => Precedence::Conditional,
        }
    }
}

impl Display for Piece<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.print(f, false).map(drop)
    }
}

macro_rules! display_as_piece {
    ($($(#[$doc:meta])* $node:ty => $piece:expr,)*) => {$(
        $(#[$doc])*
        impl Display for $node {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                $piece(self).fmt(f)
            }
        }
    )*};
}

display_as_piece! {
    ExprKind => Piece::Expr,
    Literal => Piece::Literal,
    Root => Piece::Root,
    MapEntry => Piece::Entry,
    Step => Piece::Step,
    /// Prints the `|` too.
    FilterCall => Piece::Call,
    PartKind => |kind| Piece::Part(kind, true),
}

impl<T: Display> Display for Spanned<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)
    }
}

impl fmt::Debug for ExprKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

pub(crate) fn string_literal(out: &mut impl Write, text: &str) -> fmt::Result {
    out.write_char('\'')?;
    for (at, character) in text.char_indices() {
        match character {
            '\\' | '\'' | '\n' | '\r' | '\t' => write!(out, "{}", character.escape_default()),
            // A guard refuses `${` inside a string.
            _ if character.is_control() || text[at..].starts_with("${") => {
                write!(out, "{}", character.escape_unicode())
            }
            _ => out.write_char(character),
        }?;
    }
    out.write_char('\'')
}
