//! Formatting source text.

use crate::parse::read_embedded;
use crate::print::Raw;
use crate::{Document, ErrorKind, ParseError, Span, parse_document, parse_embedded};

/// Formats a file of captures: two spaces to a level, single spaces between words, event mappings
/// and translations aligned, tags above `when` and mappings under it.
///
/// Comments, single blank lines, a byte order mark and the kind of line end are kept, and
/// formatting the result changes nothing.
///
/// # Errors
///
/// Every syntax error in the text.
///
/// ```
/// let formatted = cdl_syntax::format_document("capture   Orders # ours\n      key id")?;
/// assert_eq!(formatted, "capture Orders # ours\n  key id\n");
/// # Ok::<(), cdl_syntax::ParseError>(())
/// ```
pub fn format_document(source: &str) -> Result<String, ParseError> {
    let document = parse_document(source)?;
    let mark = if source.starts_with('\u{feff}') {
        "\u{feff}"
    } else {
        ""
    };
    let formatted = format!("{mark}{}", Raw(&document)).replace('\n', line_end(source));
    checked(formatted, &document, parse_document)
}

/// Formats the captures in a `.play` file as [`format_document`] does, each at its own
/// indentation. Every other byte stays as it is.
///
/// # Errors
///
/// Every syntax error in the captures.
///
/// ```
/// let play = "slice   Translate Sync\n    capture Orders\n          key   id\n";
/// let formatted = cdl_syntax::format_embedded(play)?;
/// assert_eq!(formatted, "slice   Translate Sync\n    capture Orders\n      key id\n");
/// # Ok::<(), cdl_syntax::ParseError>(())
/// ```
pub fn format_embedded(source: &str) -> Result<String, ParseError> {
    let (parsed, regions) = read_embedded(source);
    let document = parsed.into_result()?;
    let line_end = line_end(source);
    let mut formatted = String::with_capacity(source.len());
    let mut copied = 0;
    for (capture, region) in document.captures.iter().zip(regions) {
        let margin = &source[region.start..capture.span.start];
        let printed = Raw(&capture.value).to_string();
        let lines: Vec<String> = printed
            .lines()
            .map(|line| {
                if line.is_empty() {
                    String::new()
                } else {
                    format!("{margin}{line}")
                }
            })
            .collect();
        formatted.push_str(&source[copied..region.start]);
        formatted.push_str(&lines.join(line_end));
        copied = region.end;
    }
    formatted.push_str(&source[copied..]);
    checked(formatted, &document, parse_embedded)
}

fn line_end(source: &str) -> &'static str {
    match source.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// The result replaces someone's file, so it must be shown to mean the same.
fn checked(
    formatted: String,
    original: &Document,
    parse: fn(&str) -> Result<Document, ParseError>,
) -> Result<String, ParseError> {
    if parse(&formatted).as_ref() == Ok(original) {
        return Ok(formatted);
    }
    let error = ErrorKind::Format
        .error(
            Span::default(),
            "formatting would change what this file means",
        )
        .with_hint("this is a fault in the formatter; the file can be used as it is");
    Err(error.into())
}
