//! Changing an expression or a template.
//!
//! ```
//! use cdl_expr::visit_mut::VisitMut;
//! use cdl_expr::{Expression, Root};
//!
//! struct Rename;
//!
//! impl VisitMut for Rename {
//!     fn visit_root(&mut self, root: &mut Root) {
//!         if root.as_str() == "cost" {
//!             *root = Root::Name("price".into());
//!         }
//!     }
//! }
//!
//! let old = Expression::parse("cost * 2 if cost > 0 else 0")?;
//! let new = old.edited(|ast| Rename.visit_expr(ast))?;
//! assert_eq!(new.to_string(), "price * 2 if price > 0 else 0");
//! # Ok::<(), cdl_expr::Error>(())
//! ```

use std::sync::Arc;

use crate::ast::{Expr, ExprKind, FilterCall, Literal, MapEntry, Part, PartKind, Root, Step};

/// Changes the nodes of a tree. Each method walks on into its node unless you override it;
/// call the `walk_` function of the same name to do both.
pub trait VisitMut {
    /// A text, a tag or a block.
    fn visit_part(&mut self, part: &mut Part) {
        walk_part(self, part);
    }

    /// An expression, at any depth.
    fn visit_expr(&mut self, expr: &mut Expr) {
        walk_expr(self, expr);
    }

    /// `key: value`
    fn visit_map_entry(&mut self, map_entry: &mut MapEntry) {
        walk_map_entry(self, map_entry);
    }

    /// `.name` or `[index]`
    fn visit_step(&mut self, step: &mut Step) {
        walk_step(self, step);
    }

    /// `| name(arguments)`
    fn visit_filter_call(&mut self, filter_call: &mut FilterCall) {
        walk_filter_call(self, filter_call);
    }

    /// A literal.
    fn visit_literal(&mut self, _literal: &mut Literal) {}

    /// A name or a `$` source that is read. `it` and the names of `#each` are among them.
    fn visit_root(&mut self, _root: &mut Root) {}
}

/// Visits each part of a template or a block.
pub fn walk_parts<V: VisitMut + ?Sized>(visitor: &mut V, parts: &mut [Part]) {
    for part in parts {
        visitor.visit_part(part);
    }
}

/// Visits a part's expression, and then its inner parts.
pub fn walk_part<V: VisitMut + ?Sized>(visitor: &mut V, part: &mut Part) {
    match &mut part.kind {
        PartKind::Text(_) | PartKind::Include(_) => {}
        PartKind::Output(expression) => visitor.visit_expr(expression),
        PartKind::Each { list, body, .. } => {
            visitor.visit_expr(list);
            walk_parts(visitor, body);
        }
        PartKind::If {
            condition,
            then,
            otherwise,
        } => {
            visitor.visit_expr(condition);
            walk_parts(visitor, then);
            walk_parts(visitor, otherwise);
        }
    }
}

/// Visits what an expression holds, in the order of the text.
pub fn walk_expr<V: VisitMut + ?Sized>(visitor: &mut V, expr: &mut Expr) {
    match &mut expr.kind {
        ExprKind::Literal(literal) => visitor.visit_literal(literal),
        ExprKind::Binding(root) => visitor.visit_root(root),
        ExprKind::List(operands) | ExprKind::And(operands) | ExprKind::Or(operands) => {
            for operand in operands {
                visitor.visit_expr(operand);
            }
        }
        ExprKind::Map(entries) => {
            for entry in entries {
                visitor.visit_map_entry(entry);
            }
        }
        ExprKind::Access { base, steps } => {
            visitor.visit_expr(Arc::make_mut(base));
            for step in steps {
                visitor.visit_step(&mut step.kind);
            }
        }
        ExprKind::Filtered { input, filters } => {
            visitor.visit_expr(Arc::make_mut(input));
            for call in filters {
                visitor.visit_filter_call(&mut call.kind);
            }
        }
        ExprKind::Negate(operand) | ExprKind::Not(operand) => {
            visitor.visit_expr(Arc::make_mut(operand))
        }
        ExprKind::Arithmetic { first, rest } => {
            visitor.visit_expr(Arc::make_mut(first));
            for term in rest {
                visitor.visit_expr(&mut term.operand);
            }
        }
        ExprKind::Compare { left, right, .. } => {
            visitor.visit_expr(Arc::make_mut(left));
            visitor.visit_expr(Arc::make_mut(right));
        }
        ExprKind::Conditional {
            branches,
            otherwise,
        } => {
            for branch in branches {
                visitor.visit_expr(&mut branch.value);
                visitor.visit_expr(&mut branch.condition);
            }
            visitor.visit_expr(Arc::make_mut(otherwise));
        }
    }
}

/// Visits an entry's value.
pub fn walk_map_entry<V: VisitMut + ?Sized>(visitor: &mut V, map_entry: &mut MapEntry) {
    visitor.visit_expr(&mut map_entry.value);
}

/// Visits a step's index, if it has one.
pub fn walk_step<V: VisitMut + ?Sized>(visitor: &mut V, step: &mut Step) {
    match step {
        Step::Member(_) => {}
        Step::Index(index) => visitor.visit_expr(index),
    }
}

/// Visits a call's arguments.
pub fn walk_filter_call<V: VisitMut + ?Sized>(visitor: &mut V, filter_call: &mut FilterCall) {
    for argument in &mut filter_call.arguments {
        visitor.visit_expr(argument);
    }
}
