//! Saying which part of a tree cannot be written, and why.

use super::checked::{ClearLayout, Failure, Part, read_back};
use crate::ast::{
    Append, Capture, Comment, Directive, Identity, Literal, MapOperation, Mapping, Qualifier,
    Scope, Setting, Tag, Template, Translation, Trigger, Value, When,
};
use crate::parse::{
    MAX_SCOPE_DEPTH, MAX_TEMPLATE_DEPTH, quote, scopes_too_deep, templates_too_deep,
};
use crate::visit::{self, Visit};
use crate::{Diagnostic, ErrorKind, Span};

const PARSE_IT: &str = "make it with `str::parse`, which gives only what can be written";

/// Refuses a tree that is deeper than the parser's limits, without going deeper than they.
pub(super) fn check_depth(part: &impl Part) -> Result<(), Diagnostic> {
    let mut depth = Depth::default();
    part.visit(&mut depth);
    depth.error.map_or(Ok(()), Err)
}

#[derive(Default)]
struct Depth {
    scopes: usize,
    templates: usize,
    error: Option<Diagnostic>,
}

impl<'a> Visit<'a> for Depth {
    fn visit_scope(&mut self, scope: &'a Scope) {
        if self.scopes == MAX_SCOPE_DEPTH {
            self.error
                .get_or_insert_with(|| scopes_too_deep(scope.path.span));
            return;
        }
        self.scopes += 1;
        visit::walk_scope(self, scope);
        self.scopes -= 1;
    }

    fn visit_template(&mut self, template: &'a Template) {
        if self.templates == MAX_TEMPLATE_DEPTH {
            self.error
                .get_or_insert_with(|| templates_too_deep(template.source.span));
            return;
        }
        self.templates += 1;
        visit::walk_template(self, template);
        self.templates -= 1;
    }
}

/// The error for the first and innermost part of `whole` that does not read back on its own.
pub(super) fn blame(whole: &impl Part, failure: Failure) -> Diagnostic {
    let mut search = Search::default();
    whole.visit(&mut search);
    let of_whole = || explain(whole, failure, "this tree", Span::default(), PARSE_IT);
    search.error.unwrap_or_else(of_whole)
}

#[derive(Default)]
struct Search {
    /// That of the node about to be visited.
    span: Span,
    error: Option<Diagnostic>,
}

impl Search {
    /// Tries what `part` holds, and then `part`.
    fn try_part<'a, T: Part>(
        &mut self,
        part: &'a T,
        walk: impl FnOnce(&mut Self, &'a T),
        describe: impl FnOnce() -> String,
        hint: &str,
    ) {
        let span = self.span;
        walk(self, part);
        if self.error.is_none()
            && let Err(failure) = read_back(part)
        {
            self.error = Some(explain(part, failure, &describe(), span, hint));
        }
    }
}

macro_rules! suspects {
    ($($method:ident($part:ty), $walk:expr, $noun:literal, $hint:expr;)*) => {$(
        fn $method(&mut self, part: &'a $part) {
            self.try_part(part, $walk, || format!("{} {}", $noun, first_line(part)), $hint);
        }
    )*};
}

impl<'a> Visit<'a> for Search {
    suspects! {
        visit_capture(Capture), visit::walk_capture, "the block", PARSE_IT;
        visit_directive(Directive), visit::walk_directive, "the directive",
            "a `key` line and a setting run to their end, so a comment goes above them";
        visit_identity(Identity), visit::walk_identity, "the key",
            "a key has one or more paths, and each names a field";
        visit_map_operation(MapOperation), visit::walk_map_operation, "the line", PARSE_IT;
        visit_translation(Translation), visit::walk_translation, "the line", PARSE_IT;
        visit_append(Append), visit::walk_append, "the block", PARSE_IT;
        visit_tag(Tag), visit::walk_tag, "the tag", "a tag is text, so make a constant with `Value::string`";
        visit_when(When), visit::walk_when, "the trigger", PARSE_IT;
        visit_trigger(Trigger), visit::walk_trigger, "the trigger",
            "`Trigger::Any` takes one path or more, and `Trigger::All` two or more";
        visit_qualifier(Qualifier), visit::walk_qualifier, "the qualifier", PARSE_IT;
        visit_mapping(Mapping), visit::walk_mapping, "the mapping",
            "put an expression that holds `#` or `//` in parentheses, and start a comment with one of them";
        visit_scope(Scope), visit::walk_scope, "the block", PARSE_IT;
        visit_value(Value), visit::walk_value, "the value", PARSE_IT;
        // Inside a hole a value has other rules than on its own.
        visit_template(Template), |_, _| {}, "the template",
            "its `source` and `parts` must agree, and plain text holds no backtick or `${`; \
             make it with `str::parse` or `Template::from_parts`";
        visit_literal(Literal), visit::walk_literal, "the literal", "a number is digits, such as `-1.5`";
    }

    /// Its value may be a credential, so only the name is quoted.
    fn visit_setting(&mut self, setting: &'a Setting) {
        let describe = || format!("the setting {}", quote(setting.name.as_str()));
        let hint = "a setting is a name of letters, digits and `_`, and a value with no space at either end";
        self.try_part(setting, visit::walk_setting, describe, hint);
    }

    fn visit_comment(&mut self, comment: &'a Comment) {
        self.span = comment.text.span;
        self.try_part(
            comment,
            |_, _| {},
            || "a comment".to_owned(),
            "make it with `Comment::new`",
        );
    }

    fn visit_span(&mut self, span: &'a Span) {
        self.span = *span;
    }
}

fn first_line(part: &impl Part) -> String {
    let mut part = part.clone();
    part.visit_mut(&mut ClearLayout);
    quote(part.raw().lines().next().unwrap_or_default())
}

fn explain(part: &impl Part, failure: Failure, what: &str, span: Span, hint: &str) -> Diagnostic {
    let mut line_break = LineBreak(false);
    part.visit(&mut line_break);
    match failure {
        // The parser would speak of the second line, which was never meant as one.
        _ if line_break.0 => ErrorKind::Tree
            .error(span, format!("{what} holds a line break"))
            .with_hint("keep it to one line"),
        Failure::Refused(error) => {
            let message = format!("{what} would not parse: {}", error.message());
            Diagnostic::error(error.code(), span, message).with_hint(error.hint().unwrap_or(hint))
        }
        Failure::Misread => ErrorKind::Tree
            .error(span, format!("{what} would be read as something else"))
            .with_hint(hint),
    }
}

struct LineBreak(bool);

impl<'a> Visit<'a> for LineBreak {
    fn visit_verbatim(&mut self, text: &'a String) {
        self.0 |= text.contains('\n');
    }
}
