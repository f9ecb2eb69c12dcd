//! Drawing errors and warnings on standard error.

mod excerpt;
mod secrets;

use std::io::Write;
use std::ops::Range;

use annotate_snippets::{Group, Level, Renderer};
use cdl_syntax::{Diagnostic, Span, printable};

pub(crate) use self::secrets::hide_in_argument;
use crate::failure::{Failure, Result};
use crate::source_file::SourceFile;

/// Prints diagnostics about a capture file, and fails if any is an error.
pub(crate) fn diagnostics(source: &SourceFile, diagnostics: &[Diagnostic]) -> Result {
    let source = &SourceFile::new(&source.name, secrets::hide(&source.text));
    for diagnostic in diagnostics {
        let new = if diagnostic.is_error() {
            Report::error
        } else {
            Report::warning
        };
        let mut report = new(diagnostic.message())
            .code(diagnostic.code())
            .hint(diagnostic.hint());
        // What `--set` adds stands nowhere in the file.
        report.place = Some((source, diagnostic.span())).filter(|(_, span)| span.end > 0);
        report.related = diagnostic.related().filter(|(span, _)| span.end > 0);
        report.print();
    }
    if diagnostics.iter().any(Diagnostic::is_error) {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}

/// Prints what is still to be said of it.
pub(crate) fn failure(failure: &Failure) {
    if let Failure::Invalid(message) | Failure::Usage(message) = failure {
        Report::error(message).print();
    }
}

/// Runs `task` on every input, reporting each failure as it happens, and fails if any did.
pub(crate) fn try_each<T>(
    inputs: impl IntoIterator<Item = T>,
    mut task: impl FnMut(T) -> Result,
) -> Result {
    let mut outcome = Ok(());
    for input in inputs {
        match task(input) {
            Ok(()) => {}
            Err(last @ (Failure::ClosedPipe | Failure::Usage(_))) => return Err(last),
            Err(other) => {
                failure(&other);
                outcome = Err(Failure::Reported);
            }
        }
    }
    outcome
}

/// Prints a line that is neither an error nor a warning.
pub(crate) fn note(text: &str) {
    print(&escape(text));
}

fn print(text: &str) {
    // There is nowhere left to say that standard error is closed.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Any error or warning. All its text is escaped for the terminal.
#[must_use]
pub(crate) struct Report<'a> {
    level: Level<'a>,
    message: &'a str,
    code: Option<&'a str>,
    hint: Option<&'a str>,
    place: Option<(&'a SourceFile, Span)>,
    related: Option<(Span, &'a str)>,
}

impl<'a> Report<'a> {
    pub(crate) fn error(message: &'a str) -> Self {
        Report {
            level: Level::ERROR,
            message,
            code: None,
            hint: None,
            place: None,
            related: None,
        }
    }

    pub(crate) fn warning(message: &'a str) -> Self {
        Report {
            level: Level::WARNING,
            ..Report::error(message)
        }
    }

    pub(crate) fn code(self, code: &'a str) -> Self {
        Report {
            code: Some(code),
            ..self
        }
    }

    pub(crate) fn hint(self, hint: Option<&'a str>) -> Self {
        Report { hint, ..self }
    }

    /// Underlines some bytes of `source`.
    pub(crate) fn at(self, source: &'a SourceFile, bytes: Range<usize>) -> Self {
        Report {
            place: Some((source, source.span(bytes))),
            ..self
        }
    }

    pub(crate) fn print(self) {
        let gap = if self.place.is_some() { "\n" } else { "" };
        print(&(Renderer::styled().render(&[self.into_group()]) + gap));
    }

    fn into_group(self) -> Group<'a> {
        let title = self.level.primary_title(escape(self.message));
        let mut group = Group::with_title(match self.code {
            Some(code) => title.id(code),
            None => title,
        });
        if let Some((source, span)) = self.place {
            group = group.elements(excerpt::draw(source, span, self.related));
        }
        group.elements(self.hint.map(|hint| Level::HELP.message(escape(hint))))
    }
}

/// Spells out the characters that would steer a terminal. Line breaks stay.
pub(crate) fn escape(text: &str) -> String {
    text.split('\n')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
}
