//! What JSON may leave out, where a default does not do.

use super::TemplatePart;
use crate::{Diagnostic, Spanned};

/// A template whose parts may be left to the parser.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Template {
    source: Spanned<String>,
    parts: Option<Vec<Spanned<TemplatePart>>>,
}

impl TryFrom<Template> for super::Template {
    type Error = Diagnostic;

    fn try_from(Template { source, parts }: Template) -> Result<Self, Diagnostic> {
        let parts = match parts {
            Some(parts) => parts,
            None => format!("`{source}`").parse::<Self>()?.without_spans().parts,
        };
        Ok(Self { source, parts })
    }
}
