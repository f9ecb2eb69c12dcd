//! Looking things up in a tree, and overriding a setting.

use std::collections::HashMap;

use super::{
    Append, Capture, Directive, Document, Identity, Key, MapOperation, Scope, Setting, Source,
};
use crate::{Diagnostic, ErrorKind, Spanned};

impl Document {
    /// An error for each capture that has the name of an earlier one. The grammar admits that,
    /// but a host that picks captures by name must not.
    ///
    /// ```
    /// let document = cdl_syntax::parse_document("capture A\ncapture B\ncapture A")?;
    /// assert_eq!(document.repeated_names()[0].span().line, 3);
    /// # Ok::<(), cdl_syntax::ParseError>(())
    /// ```
    pub fn repeated_names(&self) -> Vec<Diagnostic> {
        let mut seen = HashMap::new();
        let names = self.captures.iter().map(|capture| &capture.name);
        names
            .filter_map(|name| {
                let earlier = seen.insert(name.as_str(), name.span)?;
                let message = format!("a second capture named `{}`", name.as_str());
                let error = ErrorKind::Repeated.error(name.span, message);
                Some(
                    error
                        .with_related(earlier, "the other")
                        .with_hint("rename one of them"),
                )
            })
            .collect()
    }
}

impl Capture {
    /// The `source` block.
    pub fn source(&self) -> Option<&Source> {
        self.directives
            .iter()
            .find_map(|directive| match &directive.value {
                Directive::Source(source) => Some(source),
                _ => None,
            })
    }

    /// What the `key` line says.
    pub fn key(&self) -> Option<&Spanned<Identity>> {
        self.key_line().map(|key| &key.identity)
    }

    /// The whole `key` line.
    pub fn key_line(&self) -> Option<&Key> {
        self.directives
            .iter()
            .find_map(|directive| match &directive.value {
                Directive::Key(key) => Some(key),
                _ => None,
            })
    }

    /// The operations of all the top-level `map` blocks, which run as one.
    pub fn map_operations(&self) -> impl Iterator<Item = &Spanned<MapOperation>> {
        self.directives
            .iter()
            .flat_map(|directive| match &directive.value {
                Directive::Map(map) => map.operations.as_slice(),
                _ => &[],
            })
    }

    /// The capture's own `append` blocks, without those under `children` and `nested`.
    pub fn appends(&self) -> impl Iterator<Item = &Append> {
        self.directives
            .iter()
            .filter_map(|directive| match &directive.value {
                Directive::Append(append) => Some(append),
                _ => None,
            })
    }

    /// The `children` and `nested` blocks directly under the capture, as written.
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.directives
            .iter()
            .filter_map(|directive| match &directive.value {
                Directive::Scope(scope) => Some(scope),
                _ => None,
            })
    }

    /// Overrides a source setting, or adds it. A `header` overrides only one with the same header
    /// name. A capture with no `source` block gets `source file`. As in a line, blanks around the
    /// value do not count, but a `delimiter` may be one.
    ///
    /// What is added stands nowhere in the text, so its span is the empty one at the start. With a
    /// setting that no line can hold, the capture neither prints nor compiles.
    ///
    /// ```
    /// let mut capture = cdl_syntax::parse_capture("capture Orders\n  source api\n    poll 5m")?;
    /// capture.set("poll", "10s");
    /// assert_eq!(capture.to_string(), "capture Orders\n  source api\n    poll 10s\n");
    ///
    /// capture.set("route", "/x\n  append Extra");
    /// let error = capture.to_source().unwrap_err();
    /// assert_eq!(error.message(), "the setting `route` holds a line break");
    /// # Ok::<(), cdl_syntax::ParseError>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) {
        let value = &match (name, value.as_bytes()) {
            ("delimiter", b"\t") => "tab".to_owned(),
            ("delimiter", [_]) if value.trim().is_empty() => format!("\"{value}\""),
            _ => value.trim().to_owned(),
        }[..];
        let header_name = |text: &str| text.split_whitespace().next().map(str::to_ascii_lowercase);
        let overridden = |old: &Setting| {
            old.name.as_str() == name
                && (name != "header" || header_name(&old.text) == header_name(value))
        };
        let setting = Setting::new(name, value);
        for directive in &mut self.directives {
            if let Directive::Source(source) = &mut directive.value {
                source.settings.retain(|old| !overridden(old));
                source.settings.push(setting.into());
                return;
            }
        }
        let source = Source::new("file").with(setting);
        self.directives.insert(0, Directive::Source(source).into());
    }
}
