//! Walking an expression or a template.
//!
//! ```
//! use cdl_expr::Template;
//! use cdl_expr::ast::FilterCall;
//! use cdl_expr::visit::{Visit, walk_filter_call, walk_parts};
//!
//! struct Filters<'ast>(Vec<&'ast str>);
//!
//! impl<'ast> Visit<'ast> for Filters<'ast> {
//!     fn visit_filter_call(&mut self, call: &'ast FilterCall) {
//!         self.0.push(&call.name.kind);
//!         walk_filter_call(self, call);
//!     }
//! }
//!
//! let template = Template::parse("{{#if tags | any(it | matches('^a'))}}{{ id | upper }}{{/if}}")?;
//! let mut filters = Filters(Vec::new());
//! walk_parts(&mut filters, template.ast());
//! assert_eq!(filters.0, ["any", "matches", "upper"]);
//! # Ok::<(), cdl_expr::Error>(())
//! ```
//!
//! A walk recurses, as dropping a tree does. The parser bounds a tree's depth; if you build one from
//! other people's input, bound it yourself.

use crate::ast::{Expr, ExprKind, FilterCall, Literal, MapEntry, Part, PartKind, Root, Step};

/// Looks at the nodes of a tree. Each method walks on into its node unless you override it;
/// call the `walk_` function of the same name to do both.
pub trait Visit<'ast> {
    /// A text, a tag or a block.
    fn visit_part(&mut self, part: &'ast Part) {
        walk_part(self, part);
    }

    /// An expression, at any depth.
    fn visit_expr(&mut self, expr: &'ast Expr) {
        walk_expr(self, expr);
    }

    /// `key: value`
    fn visit_map_entry(&mut self, map_entry: &'ast MapEntry) {
        walk_map_entry(self, map_entry);
    }

    /// `.name` or `[index]`
    fn visit_step(&mut self, step: &'ast Step) {
        walk_step(self, step);
    }

    /// `| name(arguments)`
    fn visit_filter_call(&mut self, filter_call: &'ast FilterCall) {
        walk_filter_call(self, filter_call);
    }

    /// A literal.
    fn visit_literal(&mut self, _literal: &'ast Literal) {}

    /// A name or a `$` source that is read. `it` and the names of `#each` are among them.
    fn visit_root(&mut self, _root: &'ast Root) {}
}

/// Visits each part of a template or a block.
pub fn walk_parts<'ast, V: Visit<'ast> + ?Sized>(visitor: &mut V, parts: &'ast [Part]) {
    for part in parts {
        visitor.visit_part(part);
    }
}

/// Visits a part's expression, and then its inner parts.
pub fn walk_part<'ast, V: Visit<'ast> + ?Sized>(visitor: &mut V, part: &'ast Part) {
    match &part.kind {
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
pub fn walk_expr<'ast, V: Visit<'ast> + ?Sized>(visitor: &mut V, expr: &'ast Expr) {
    match &expr.kind {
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
            visitor.visit_expr(base);
            for step in steps {
                visitor.visit_step(&step.kind);
            }
        }
        ExprKind::Filtered { input, filters } => {
            visitor.visit_expr(input);
            for call in filters {
                visitor.visit_filter_call(&call.kind);
            }
        }
        ExprKind::Negate(operand) | ExprKind::Not(operand) => visitor.visit_expr(operand),
        ExprKind::Arithmetic { first, rest } => {
            visitor.visit_expr(first);
            for term in rest {
                visitor.visit_expr(&term.operand);
            }
        }
        ExprKind::Compare { left, right, .. } => {
            visitor.visit_expr(left);
            visitor.visit_expr(right);
        }
        ExprKind::Conditional {
            branches,
            otherwise,
        } => {
            for branch in branches {
                visitor.visit_expr(&branch.value);
                visitor.visit_expr(&branch.condition);
            }
            visitor.visit_expr(otherwise);
        }
    }
}

/// Visits an entry's value.
pub fn walk_map_entry<'ast, V: Visit<'ast> + ?Sized>(visitor: &mut V, map_entry: &'ast MapEntry) {
    visitor.visit_expr(&map_entry.value);
}

/// Visits a step's index, if it has one.
pub fn walk_step<'ast, V: Visit<'ast> + ?Sized>(visitor: &mut V, step: &'ast Step) {
    match step {
        Step::Member(_) => {}
        Step::Index(index) => visitor.visit_expr(index),
    }
}

/// Visits a call's arguments.
pub fn walk_filter_call<'ast, V: Visit<'ast> + ?Sized>(
    visitor: &mut V,
    filter_call: &'ast FilterCall,
) {
    for argument in &filter_call.arguments {
        visitor.visit_expr(argument);
    }
}
