//! What parses, but probably does not mean what its author thought.

use crate::ast::{Capture, Identity, Path, Qualifier, Setting, Spelling, Text, Trigger};
use crate::parse::quote;
use crate::parse::scan::comment_start;
use crate::visit::{Visit, walk_identity, walk_trigger};
use crate::{Diagnostic, ErrorKind, Span, Spanned};

/// The warnings about a capture's syntax, in the order of the text: an escape in double quotes,
/// a comment on a line that runs to its end, a value that is joined to its setting's name, and
/// `added` or `removed` in a list of paths.
///
/// ```
/// let capture = cdl_syntax::parse_capture("capture Orders\n  source api\n    poll 5m # often")?;
/// assert_eq!(cdl_syntax::warnings(&capture)[0].code(), "capture.comment_in_value");
/// # Ok::<(), cdl_syntax::ParseError>(())
/// ```
pub fn warnings(capture: &Capture) -> Vec<Diagnostic> {
    let mut warnings = Warnings::default();
    warnings.visit_capture(capture);
    warnings.found.sort_by_key(|warning| warning.span().start);
    warnings.found
}

#[derive(Default)]
struct Warnings {
    /// That of the node about to be visited.
    span: Span,
    found: Vec<Diagnostic>,
}

impl<'a> Visit<'a> for Warnings {
    fn visit_span(&mut self, span: &'a Span) {
        self.span = *span;
    }

    fn visit_setting(&mut self, setting: &'a Setting) {
        self.joined_value(setting);
        self.line_value(&setting.text);
    }

    fn visit_identity(&mut self, identity: &'a Identity) {
        match identity {
            Identity::Other(text) => self.line_value(&Spanned::new(text.clone(), self.span)),
            _ => walk_identity(self, identity),
        }
    }

    fn visit_trigger(&mut self, trigger: &'a Trigger) {
        match trigger {
            // A guard is an expression, whose strings do have escapes.
            Trigger::Guard(_) | Trigger::Becomes(_) => return,
            Trigger::Any(paths) | Trigger::All(paths) if paths.len() > 1 => {
                paths.iter().for_each(|path| self.trigger_word(path));
            }
            _ => {}
        }
        walk_trigger(self, trigger);
    }

    fn visit_qualifier(&mut self, _: &'a Qualifier) {}

    fn visit_text(&mut self, text: &'a Text) {
        if text.spelling != Spelling::DoubleQuoted {
            return;
        }
        let escape = [r"\n", r"\r", r"\t", r"\\"]
            .into_iter()
            .find(|escape| text.text.contains(escape));
        self.found.extend(escape.map(|escape| {
            let message = format!("`{escape}` in double quotes is two characters, not an escape");
            ErrorKind::LiteralBackslash
                .warning(self.span, message)
                .with_hint(format!("single quotes have escapes: `'{escape}'`"))
        }));
    }
}

impl Warnings {
    /// `route/invoices` means what it seems to, but `poll=5m` and `max-removed 5%` do not.
    fn joined_value(&mut self, setting: &Setting) {
        // Only one character is quoted, as the rest may be a credential.
        let first = setting.text.chars().next();
        let Some(first) = first.filter(|&first| setting.is_joined && first != '/') else {
            return;
        };
        let (name, mark) = (quote(setting.name.as_str()), quote(&first.to_string()));
        let message = format!("this sets {name} to a value that starts with {mark}");
        let hint = match first {
            '-' | '.' => format!("a name has no {mark}; join its words with `_`"),
            '=' | ':' => format!("write a space in place of the {mark}"),
            _ => "write a space between the name and the value".to_owned(),
        };
        let span = setting.text.subspan(0..first.len_utf8());
        let warning = ErrorKind::JoinedSetting.warning(span, message);
        self.found.push(warning.with_hint(hint));
    }

    fn line_value(&mut self, text: &Spanned<String>) {
        self.found.extend(comment_start(text).map(|start| {
            let message = "this looks like a comment, but is part of the value";
            ErrorKind::CommentInValue.warning(
                text.subspan(start..text.len()),
                message,
            )
            .with_hint(
                "a setting or `key` runs to the end of its line; put the comment on the line above",
            )
        }));
    }

    /// Without this, `when added or removed` would never fire and never say why.
    fn trigger_word(&mut self, path: &Spanned<Path>) {
        if let [name] = path.segments.as_slice()
            && !path.rooted
            && name.spelling == Spelling::Bare
            && matches!(name.as_str(), "added" | "removed")
        {
            let message = format!("`{name}` is a field here; it is a trigger only when alone");
            let hint =
                format!("give `when {name}` its own `append`, or write `$.{name}` for the field");
            self.found.push(
                ErrorKind::TriggerAsField
                    .warning(path.span, message)
                    .with_hint(hint),
            );
        }
    }
}
