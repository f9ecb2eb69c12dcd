//! Printing that never gives the text of another program.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use super::Raw;
use super::blame::{blame, check_depth};
use super::respell::Respell;
use crate::ast::{
    Append, Capture, Comment, Directive, Document, Identity, Key, Literal, Map, MapEntry,
    MapOperation, Mapping, Pattern, Qualifier, Scope, Setting, Source, Split, Tag, Template,
    Translation, Trigger, Trivia, Value, When,
};
use crate::parse::scan::comment_start;
use crate::visit::Visit;
use crate::visit_mut::{VisitMut, walk_document};
use crate::{Diagnostic, ParseError, Span};

/// A node that prints and parses on its own.
pub(super) trait Part: Clone + PartialEq + FromStr<Err: Into<ParseError>> {
    fn visit<'a>(&'a self, visitor: &mut impl Visit<'a>);
    fn visit_mut(&mut self, visitor: &mut impl VisitMut);
    fn raw(&self) -> String;
    /// Changes what can only be written with the node's surroundings.
    fn detach(&mut self);
}

/// How a node's text failed to stand for it.
pub(super) enum Failure {
    Refused(ParseError),
    Misread,
}

/// The node's text, if that parses as the node again. Its depth must have been checked.
pub(super) fn read_back<T: Part>(part: &T) -> Result<String, Failure> {
    let mut written = part.clone();
    written.detach();
    written.visit_mut(&mut Respell);
    let text = written.raw();
    let mut read = T::from_str(&text).map_err(|error| Failure::Refused(error.into()))?;
    written.visit_mut(&mut ClearLayout);
    read.visit_mut(&mut ClearLayout);
    if read == written {
        Ok(text)
    } else {
        Err(Failure::Misread)
    }
}

fn to_source(part: &impl Part) -> Result<String, Diagnostic> {
    check_depth(part)?;
    read_back(part).map_err(|failure| blame(part, failure))
}

/// Blank lines and comment lines mean nothing, and the parser may hang them on another node. A
/// comment at the end of a line stays, as one that starts with `//` may stop a capture compiling.
pub(super) struct ClearLayout;

impl VisitMut for ClearLayout {
    fn visit_document(&mut self, document: &mut Document) {
        document.closing.clear();
        walk_document(self, document);
    }

    fn visit_trivia(&mut self, trivia: &mut Trivia) {
        *trivia = Trivia {
            trailing: trivia.trailing.take(),
            ..Trivia::default()
        };
    }

    fn visit_comment(&mut self, comment: &mut Comment) {
        comment.blank_above = false;
    }

    fn visit_value(&mut self, _: &mut Value) {}
}

struct ClearSpans;

impl VisitMut for ClearSpans {
    fn visit_span(&mut self, span: &mut Span) {
        *span = Span::default();
    }
}

macro_rules! parts {
    ($($part:ident => $visit:ident $(, $detach:expr)?;)*) => {$(
        impl Part for $part {
            fn visit<'a>(&'a self, visitor: &mut impl Visit<'a>) {
                visitor.$visit(self);
            }

            fn visit_mut(&mut self, visitor: &mut impl VisitMut) {
                visitor.$visit(self);
            }

            fn raw(&self) -> String {
                Raw(self).to_string()
            }

            fn detach(&mut self) {
                $($detach(self);)?
            }
        }

        impl $part {
            /// The formatted text, which parses as a node that means the same.
            ///
            /// # Errors
            ///
            /// No text stands for this node. That takes one which was built or edited in code.
            pub fn to_source(&self) -> Result<String, Diagnostic> {
                to_source(self)
            }

            /// The same node with default spans, which are left out of its JSON.
            #[must_use]
            pub fn without_spans(mut self) -> Self {
                self.visit_mut(&mut ClearSpans);
                self
            }
        }

        /// What [`to_source`](Self::to_source) gives, or else its error as text that does not parse.
        impl Display for $part {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                display(self.to_source(), f)
            }
        }
    )*};
}

/// A `fmt::Error` would make `to_string` panic. Any one line may pass for an expression or a key,
/// so the stand-in has two.
fn display(source: Result<String, Diagnostic>, f: &mut Formatter<'_>) -> fmt::Result {
    match source {
        Ok(text) => f.pad(&text),
        Err(error) => write!(f, "<invalid tree>\n<{}>", error.message()),
    }
}

parts! {
    Document => visit_document;
    Capture => visit_capture;
    Directive => visit_directive;
    Source => visit_source;
    Setting => visit_setting, lift_comment;
    Key => visit_key, |key: &mut Key| key.trivia = Trivia::default();
    Identity => visit_identity;
    Map => visit_map;
    MapOperation => visit_map_operation;
    MapEntry => visit_map_entry;
    Translation => visit_translation;
    Split => visit_split;
    Append => visit_append;
    Tag => visit_tag, |tag: &mut Tag| tag.trivia = Trivia::default();
    When => visit_when, |when: &mut When| when.trivia = Trivia::default();
    Trigger => visit_trigger;
    Qualifier => visit_qualifier;
    Mapping => visit_mapping;
    Scope => visit_scope;
    Value => visit_value, shield_comment_marks;
    Template => visit_template;
    Pattern => visit_pattern;
    Literal => visit_literal;
    Comment => visit_comment;
}

/// Only the kind of source can let a setting end in a comment.
fn lift_comment(setting: &mut Setting) {
    let trivia = &mut setting.trivia;
    let lifted = trivia.trailing.take().map(|text| Comment {
        text,
        blank_above: false,
    });
    trivia.leading.extend(lifted);
}

/// In `${a // b}` the `//` divides, but without the braces it would start a comment.
fn shield_comment_marks(value: &mut Value) {
    if matches!(value, Value::Expression(text) if comment_start(text).is_some()) {
        *value = value.clone().grouped();
    }
}
