//! Printing lines, blocks and comments.

use std::fmt::{self, Display, Formatter};

use super::Raw;
use crate::Spanned;
use crate::ast::{
    Append, Capture, Comment, Directive, Document, ExactNumbers, Map, MapEntry, MapOperation,
    Mapping, Scope, ScopeKind, Setting, Source, Split, Translation, Trivia,
};

/// A left side that is wider than this does not push its neighbours out.
const WIDEST_ALIGNED: usize = 32;

macro_rules! blocks {
    ($($node:ty => $method:ident,)*) => {$(
        impl Display for Raw<'_, $node> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Printer { f, depth: 0 }.$method(self.0)
            }
        }
    )*};
}

blocks! {
    Document => document,
    Capture => lone_capture,
    Directive => directive,
    Source => source,
    Setting => setting,
    Map => map,
    MapOperation => operation,
    MapEntry => entry,
    Translation => translation,
    Split => split,
    Append => append,
    Mapping => mapping,
    Scope => scope,
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    depth: usize,
}

/// A line of the form `left sign right`.
struct Row<'a> {
    left: String,
    right: String,
    trivia: &'a Trivia,
}

impl<'a> Row<'a> {
    fn of_mapping(mapping: &'a Mapping) -> Self {
        Row {
            left: mapping.target.to_string(),
            right: Raw(&mapping.source.value).to_string(),
            trivia: &mapping.trivia,
        }
    }

    fn of_translation(translation: &'a Translation) -> Self {
        Row {
            left: Raw(&translation.from.value).to_string(),
            right: Raw(&translation.to.value).to_string(),
            trivia: &translation.trivia,
        }
    }
}

impl Printer<'_, '_> {
    fn document(&mut self, document: &Document) -> fmt::Result {
        self.numbers(document.numbers.as_deref())?;
        let mut captures = document.captures.iter();
        captures.try_for_each(|capture| self.capture(capture))?;
        self.comments(&document.closing)
    }

    fn lone_capture(&mut self, capture: &Capture) -> fmt::Result {
        self.numbers(capture.numbers.as_deref())?;
        self.capture(capture)
    }

    fn numbers(&mut self, line: Option<&ExactNumbers>) -> fmt::Result {
        line.map_or(Ok(()), |line| self.leaf("numbers exact", &line.trivia))
    }

    fn capture(&mut self, capture: &Capture) -> fmt::Result {
        self.block(
            format_args!("capture {}", capture.name),
            &capture.trivia,
            |printer| {
                capture
                    .directives
                    .iter()
                    .try_for_each(|directive| printer.directive(directive))
            },
        )
    }

    fn directive(&mut self, directive: &Directive) -> fmt::Result {
        match directive {
            Directive::Source(source) => self.source(source),
            Directive::Key(key) => self.line_value("key", &Raw(key).to_string(), &key.trivia),
            Directive::Map(map) => self.map(map),
            Directive::Append(append) => self.append(append),
            Directive::Scope(scope) => self.scope(scope),
        }
    }

    fn source(&mut self, source: &Source) -> fmt::Result {
        self.block(
            format_args!("source {}", source.kind),
            &source.trivia,
            |printer| {
                let mut settings = source.settings.iter();
                settings.try_for_each(|setting| printer.setting(setting))
            },
        )
    }

    fn setting(&mut self, setting: &Setting) -> fmt::Result {
        let Setting {
            name, text, trivia, ..
        } = setting;
        if setting.is_joined {
            self.leaf(format_args!("{name}{text}"), trivia)
        } else {
            self.line_value(name, text, trivia)
        }
    }

    fn line_value(&mut self, word: impl Display, text: &str, trivia: &Trivia) -> fmt::Result {
        let space = if text.is_empty() { "" } else { " " };
        self.leaf(format_args!("{word}{space}{text}"), trivia)
    }

    fn map(&mut self, map: &Map) -> fmt::Result {
        self.block("map", &map.trivia, |printer| {
            map.operations
                .iter()
                .try_for_each(|operation| printer.operation(operation))
        })
    }

    fn operation(&mut self, operation: &MapOperation) -> fmt::Result {
        match operation {
            MapOperation::Entry(entry) => self.entry(entry),
            MapOperation::Split(split) => self.split(split),
        }
    }

    fn entry(&mut self, entry: &MapEntry) -> fmt::Result {
        let MapEntry {
            target,
            source,
            translate,
            trivia,
        } = entry;
        let root = if target.prints_as_name() { "" } else { "$." };
        let word = if translate.is_some() {
            " translate"
        } else {
            ""
        };
        self.block(
            format_args!("{root}{target} = {}{word}", Raw(&source.value)),
            trivia,
            |printer| {
                let rows = translate.iter().flatten();
                printer.aligned("=>", rows.map(|row| Row::of_translation(row)))
            },
        )
    }

    fn split(&mut self, split: &Split) -> fmt::Result {
        let Split {
            source,
            separator,
            targets,
            trivia,
        } = split;
        self.block(
            format_args!("split {} by {separator}", Raw(&source.value)),
            trivia,
            |printer| {
                targets
                    .iter()
                    .try_for_each(|target| printer.leaf(&target.path, &target.trivia))
            },
        )
    }

    fn append(&mut self, append: &Append) -> fmt::Result {
        self.block(
            format_args!("append {}", append.event),
            &append.trivia,
            |printer| {
                for tag in &append.tags {
                    printer.leaf(format_args!("tag {}", Raw(&tag.value)), &tag.trivia)?;
                }
                let mappings = |printer: &mut Self| printer.mappings(&append.mappings);
                match &append.when {
                    Some(when) => printer.block(
                        format_args!("when {}", Raw(&when.value)),
                        &when.trivia,
                        mappings,
                    ),
                    None => mappings(printer),
                }
            },
        )
    }

    fn mappings(&mut self, mappings: &[Spanned<Mapping>]) -> fmt::Result {
        self.aligned("=", mappings.iter().map(|row| Row::of_mapping(row)))
    }

    fn mapping(&mut self, mapping: &Mapping) -> fmt::Result {
        self.aligned("=", [Row::of_mapping(mapping)].into_iter())
    }

    fn translation(&mut self, translation: &Translation) -> fmt::Result {
        self.aligned("=>", [Row::of_translation(translation)].into_iter())
    }

    fn scope(&mut self, scope: &Scope) -> fmt::Result {
        let header = match &scope.kind {
            ScopeKind::Children(identity) => {
                format!(
                    "children {} identified by {}",
                    scope.path,
                    Raw(&identity.value)
                )
            }
            ScopeKind::Nested => format!("nested {}", scope.path),
        };
        self.block(header, &scope.trivia, |printer| {
            scope.map.iter().try_for_each(|map| printer.map(map))?;
            scope
                .appends
                .iter()
                .try_for_each(|append| printer.append(append))?;
            scope
                .scopes
                .iter()
                .try_for_each(|inner| printer.scope(inner))
        })
    }

    /// Prints rows with their signs in one column, starting afresh after a blank line.
    fn aligned<'r>(&mut self, sign: &str, rows: impl Iterator<Item = Row<'r>>) -> fmt::Result {
        let rows: Vec<Row<'_>> = rows.collect();
        let adjoins = |Trivia {
                           blank_above,
                           leading,
                           ..
                       }: &Trivia| {
            !blank_above && leading.iter().all(|comment| !comment.blank_above)
        };
        for group in rows.chunk_by(|_, next| adjoins(next.trivia)) {
            let widths = group.iter().map(|row| row.left.chars().count());
            let width = widths
                .filter(|&width| width <= WIDEST_ALIGNED)
                .max()
                .unwrap_or(0);
            for Row {
                left,
                right,
                trivia,
            } in group
            {
                self.leaf(format_args!("{left:width$} {sign} {right}"), trivia)?;
            }
        }
        Ok(())
    }

    fn leaf(&mut self, code: impl Display, trivia: &Trivia) -> fmt::Result {
        self.block(code, trivia, |_| Ok(()))
    }

    fn block(
        &mut self,
        header: impl Display,
        trivia: &Trivia,
        body: impl FnOnce(&mut Self) -> fmt::Result,
    ) -> fmt::Result {
        self.comments(&trivia.leading)?;
        match &trivia.trailing {
            Some(comment) => self.line(format_args!("{header} {comment}"), trivia.blank_above)?,
            None => self.line(header, trivia.blank_above)?,
        }
        self.depth += 1;
        body(self)?;
        self.comments(&trivia.closing)?;
        self.depth -= 1;
        Ok(())
    }

    fn comments(&mut self, comments: &[Comment]) -> fmt::Result {
        comments
            .iter()
            .try_for_each(|comment| self.line(&comment.text, comment.blank_above))
    }

    fn line(&mut self, text: impl Display, blank_above: bool) -> fmt::Result {
        if blank_above {
            writeln!(self.f)?;
        }
        writeln!(self.f, "{:indent$}{text}", "", indent = 2 * self.depth)
    }
}
