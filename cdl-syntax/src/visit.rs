//! Walking a tree.
//!
//! Override the methods for the nodes that you want. Call the `walk_` function of the same name to
//! go on into a node, or leave it out to pass over what the node holds.
//!
//! ```
//! use cdl_syntax::ast::Append;
//! use cdl_syntax::visit::Visit;
//!
//! struct Events<'a>(Vec<&'a str>);
//!
//! impl<'a> Visit<'a> for Events<'a> {
//!     fn visit_append(&mut self, append: &'a Append) {
//!         self.0.push(append.event.as_str());
//!     }
//! }
//!
//! let text = "capture Orders\n  append Placed\n  nested buyer\n    append Moved";
//! let capture = cdl_syntax::parse_capture(text)?;
//! let mut events = Events(Vec::new());
//! events.visit_capture(&capture);
//! assert_eq!(events.0, ["Placed", "Moved"]);
//! # Ok::<(), cdl_syntax::ParseError>(())
//! ```
//!
//! An expression or a guard is verbatim text in this tree. To walk inside one, parse it with `cdl-expr`.

crate::walk::visitor! {
    /// Looks at each node of a tree. By default each method walks on into its node.
    Visit<'ast>, &'ast
}

/// Visits the parts of a template.
pub fn walk_template<'ast, V: Visit<'ast> + ?Sized>(visitor: &mut V, template: &'ast Template) {
    walk_template_parts(visitor, template);
}
