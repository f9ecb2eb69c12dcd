//! A path's segments as text.

use cdl_syntax::ast;

pub(super) fn names(segments: &[ast::Name]) -> Vec<String> {
    segments
        .iter()
        .map(|segment| segment.as_str().to_owned())
        .collect()
}
