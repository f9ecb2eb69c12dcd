//! The piece of source that a report shows.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Origin, Snippet};
use cdl_syntax::Span;

use super::escape;
use crate::source_file::SourceFile;

/// How many bytes to each side of a place are shown, so that a report's cost does not grow with
/// its line or its file.
const REACH: usize = 1000;

/// The place of `span` and its line, underlined; and the same for a second, labelled span.
pub(super) fn draw(
    source: &SourceFile,
    span: Span,
    related: Option<(Span, &str)>,
) -> Vec<Element<'static>> {
    let primary = (span, None);
    match related.map(|(span, label)| (span, Some(label))) {
        None => excerpt(source, &[primary]),
        Some(related) if shown(source, span).contains(&related.0.start) => {
            excerpt(source, &[primary, related])
        }
        Some(related) => [excerpt(source, &[primary]), excerpt(source, &[related])].concat(),
    }
}

/// The bytes that are shown of the line on which `span` starts.
fn shown(source: &SourceFile, span: Span) -> Range<usize> {
    let line = source.line(span.line);
    let within = |offset: usize| {
        source
            .text
            .floor_char_boundary(offset.clamp(line.start, line.end))
    };
    within(span.start.saturating_sub(REACH))..within(span.start + REACH)
}

/// The line of the first mark, with all the marks under it.
fn excerpt(source: &SourceFile, marks: &[(Span, Option<&str>)]) -> Vec<Element<'static>> {
    let (first, _) = marks[0];
    let bytes = shown(source, first);
    // The renderer replaces the ASCII controls, but not those of two bytes.
    let text = source.text[bytes.clone()].replace(|c| matches!(c, '\u{80}'..='\u{9f}'), "¿");
    let inside = |offset: usize| text.floor_char_boundary(offset.saturating_sub(bytes.start));
    let annotations = marks.iter().map(|&(span, label)| {
        let kind = label.map_or(AnnotationKind::Primary, |_| AnnotationKind::Context);
        kind.span(inside(span.start)..inside(span.end))
            .label(label.map(escape))
    });
    let snippet = Snippet::source(text.clone())
        .line_start(first.line)
        .annotations(annotations);
    let name = escape(&source.name);
    if bytes.start == source.line(first.line).start {
        vec![snippet.path(name).into()]
    } else {
        // The renderer would count the column from the cut.
        vec![
            Origin::path(name)
                .line(first.line)
                .char_column(first.column)
                .into(),
            snippet.into(),
        ]
    }
}
