//! Picking, for each name and string, a spelling that is read rightly where it stands.
//!
//! Nothing here changes what a tree means, or anything at all in a tree that the parser made. A
//! case that is missing here gives an error, never a wrong text.

use super::Raw;
use crate::ast::{
    Append, Capture, Document, Literal, Name, Path, Pattern, Scope, ScopeKind, Setting, Source,
    Spelling, Split, Tag, Template, Text, Translation, Trigger, Value,
};
use crate::parse::tokens::{is_name, is_name_char};
use crate::visit_mut::{self as walk, VisitMut};

const CONSTANTS: &[&str] = &["true", "false", "null"];

pub(super) struct Respell;

/// Respells the value of a `${…}`, and gives its text.
pub(crate) fn hole_source(value: &mut Value) -> String {
    Respell.visit_value(value);
    Raw(&*value).to_string()
}

impl VisitMut for Respell {
    fn visit_document(&mut self, document: &mut Document) {
        // Only the file has the line, and it changes nothing.
        for capture in &mut document.captures {
            let numbers = capture.numbers.take();
            document.numbers = document.numbers.take().or(numbers);
        }
        walk::walk_document(self, document);
    }

    fn visit_capture(&mut self, capture: &mut Capture) {
        unquote(&mut capture.name);
        walk::walk_capture(self, capture);
    }

    fn visit_source(&mut self, source: &mut Source) {
        unquote(&mut source.kind);
        walk::walk_source(self, source);
    }

    fn visit_setting(&mut self, setting: &mut Setting) {
        unquote(&mut setting.name);
        setting.is_joined &= setting.text.starts_with(|c| !is_name_char(c));
    }

    fn visit_append(&mut self, append: &mut Append) {
        unquote(&mut append.event);
        walk::walk_append(self, append);
    }

    fn visit_translation(&mut self, translation: &mut Translation) {
        if let Pattern::Literal(Literal::String(from)) = &mut translation.from.value {
            quote(from);
        }
        walk::walk_translation(self, translation);
    }

    fn visit_split(&mut self, split: &mut Split) {
        quote(&mut split.separator);
        walk::walk_split(self, split);
    }

    fn visit_scope(&mut self, scope: &mut Scope) {
        let is_children = matches!(scope.kind, ScopeKind::Children(_));
        scope.path.rooted |= is_children && scope.path.segments.len() > 1;
        walk::walk_scope(self, scope);
    }

    fn visit_tag(&mut self, tag: &mut Tag) {
        match &mut tag.source.value {
            Value::Literal(Literal::String(text)) => self.visit_text(text),
            // One bare name would be a string.
            Value::Path(path) => {
                path.rooted |= path.segments.len() == 1;
                self.visit_path(path);
            }
            value => self.visit_value(value),
        }
    }

    fn visit_trigger(&mut self, trigger: &mut Trigger) {
        walk::walk_trigger(self, trigger);
        if let Trigger::Any(paths) = trigger
            && let [path] = paths.as_mut_slice()
        {
            escape_word(path, &["added", "removed"]);
        }
    }

    fn visit_value(&mut self, value: &mut Value) {
        match value {
            Value::Literal(Literal::String(text)) => {
                quote(text);
                self.visit_text(text);
            }
            // A bare path may read a property set above, so it must not get a `$.` here.
            Value::Path(path) => {
                let rooted = path.rooted || path.segments.is_empty();
                self.visit_path(path);
                path.rooted = rooted;
                escape_word(path, CONSTANTS);
            }
            _ => walk::walk_value(self, value),
        }
    }

    /// A template is verbatim. To write it anew would hide that its fields disagree.
    fn visit_template(&mut self, _: &mut Template) {}

    fn visit_literal(&mut self, literal: &mut Literal) {
        if let Literal::String(text) = literal
            && text.spelling == Spelling::Bare
            && CONSTANTS.contains(&text.as_str())
        {
            quote(text);
        }
        walk::walk_literal(self, literal);
    }

    fn visit_path(&mut self, path: &mut Path) {
        match path.segments.first_mut() {
            Some(first) if !path.rooted && is_name(first.as_str()) => unquote(first),
            _ => path.rooted = true,
        }
        walk::walk_path(self, path);
    }

    fn visit_text(&mut self, text: &mut Text) {
        if !is_name(&text.text) {
            quote(text);
        }
        if text.text.contains(['"', '\n']) {
            text.spelling = Spelling::SingleQuoted;
        }
    }
}

fn quote(text: &mut Text) {
    if matches!(text.spelling, Spelling::Bare | Spelling::At) {
        *text = Text::quoted(std::mem::take(&mut text.text));
    }
}

fn unquote(name: &mut Name) {
    if is_name(name.as_str()) && name.spelling != Spelling::At {
        name.spelling = Spelling::Bare;
    }
}

/// Puts `@` before a path that is only one of these words.
fn escape_word(path: &mut Path, words: &[&str]) {
    if let [name] = path.segments.as_mut_slice()
        && !path.rooted
        && words.contains(&name.as_str())
    {
        name.spelling = Spelling::At;
    }
}
