//! Editing a tree while walking it. It works as [`visit`](crate::visit) does.
//!
//! ```
//! use cdl_syntax::ast::Path;
//! use cdl_syntax::visit_mut::VisitMut;
//!
//! struct Rename;
//!
//! impl VisitMut for Rename {
//!     fn visit_path(&mut self, path: &mut Path) {
//!         if let Some(first) = path.segments.first_mut().filter(|it| it.as_str() == "client") {
//!             first.text = "buyer".into();
//!         }
//!     }
//! }
//!
//! let mut mapping = "note = `Hi ${client.name}`".parse()?;
//! Rename.visit_mapping(&mut mapping);
//! assert_eq!(mapping.to_source()?, "note = `Hi ${buyer.name}`\n");
//! # Ok::<(), cdl_syntax::ParseError>(())
//! ```

crate::walk::visitor! {
    /// May change each node of a tree. By default each method walks on into its node.
    VisitMut, &mut
}

/// Visits the parts of a template, and writes its `source` anew if they changed.
pub fn walk_template<V: VisitMut + ?Sized>(visitor: &mut V, template: &mut Template) {
    let before = template.parts.clone();
    walk_template_parts(visitor, template);
    if template.parts != before {
        template.rewrite();
    }
}
