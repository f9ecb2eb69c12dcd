//! The one description of a walk, from which both visitors are made.
//!
//! Each pattern here names all its fields, so a new field does not build until it is walked.

/// Declares a visitor's trait and its `walk_` functions, all but `walk_template`.
macro_rules! visitor {
    ($(#[$doc:meta])* $visit:ident $(<$life:lifetime>)?, &$($reference:tt)+) => {
        use $crate::ast::*;
        use $crate::{Span, Spanned};

        /// Visits the span of each node that `$nodes` yields, and then the node.
        macro_rules! each {
            ($visitor:ident . $method:ident ($nodes:expr)) => {
                for Spanned { value, span } in $nodes {
                    $visitor.visit_span(span);
                    $visitor.$method(value);
                }
            };
        }

        $crate::walk::declare! {
            $(#[$doc])* $visit [$($life)?] [&$($reference)+]

            visit_document walk_document(v, Document { numbers, captures, closing }: Document) {
                each!(v.visit_exact_numbers(numbers.into_iter()));
                each!(v.visit_capture(captures));
                closing.into_iter().for_each(|comment| v.visit_comment(comment));
            }
            visit_exact_numbers walk_exact_numbers(v, ExactNumbers { trivia }: ExactNumbers) {
                v.visit_trivia(trivia);
            }
            visit_capture walk_capture(v, Capture { numbers, name, directives, trivia }: Capture) {
                each!(v.visit_exact_numbers(numbers.into_iter()));
                v.visit_name(name);
                each!(v.visit_directive(directives));
                v.visit_trivia(trivia);
            }
            visit_directive walk_directive(v, directive: Directive) {
                match directive {
                    Directive::Source(source) => v.visit_source(source),
                    Directive::Key(key) => v.visit_key(key),
                    Directive::Map(map) => v.visit_map(map),
                    Directive::Append(append) => v.visit_append(append),
                    Directive::Scope(scope) => v.visit_scope(scope),
                }
            }
            visit_source walk_source(v, Source { kind, settings, trivia }: Source) {
                v.visit_name(kind);
                each!(v.visit_setting(settings));
                v.visit_trivia(trivia);
            }
            visit_setting walk_setting(v, Setting { name, text, is_joined: _, trivia }: Setting) {
                v.visit_name(name);
                each!(v.visit_verbatim([text]));
                v.visit_trivia(trivia);
            }
            visit_key walk_key(v, Key { identity, is_event_source: _, trivia }: Key) {
                each!(v.visit_identity([identity]));
                v.visit_trivia(trivia);
            }
            visit_identity walk_identity(v, identity: Identity) {
                match identity {
                    Identity::Fields(paths) => each!(v.visit_path(paths)),
                    Identity::Other(text) => v.visit_verbatim(text),
                    Identity::Member | Identity::Itself | Identity::EventSourceId => {}
                }
            }
            visit_map walk_map(v, Map { operations, trivia }: Map) {
                each!(v.visit_map_operation(operations));
                v.visit_trivia(trivia);
            }
            visit_map_operation walk_map_operation(v, operation: MapOperation) {
                match operation {
                    MapOperation::Entry(entry) => v.visit_map_entry(entry),
                    MapOperation::Split(split) => v.visit_split(split),
                }
            }
            visit_map_entry walk_map_entry(v, MapEntry { target, source, translate, trivia }: MapEntry) {
                v.visit_name(target);
                each!(v.visit_value([source]));
                each!(v.visit_translation(translate.into_iter().flatten()));
                v.visit_trivia(trivia);
            }
            visit_translation walk_translation(v, Translation { from, to, trivia }: Translation) {
                each!(v.visit_pattern([from]));
                each!(v.visit_literal([to]));
                v.visit_trivia(trivia);
            }
            visit_split walk_split(v, Split { source, separator, targets, trivia }: Split) {
                each!(v.visit_value([source]));
                each!(v.visit_text([separator]));
                each!(v.visit_split_target(targets));
                v.visit_trivia(trivia);
            }
            visit_split_target walk_split_target(v, SplitTarget { path, trivia }: SplitTarget) {
                each!(v.visit_path([path]));
                v.visit_trivia(trivia);
            }
            visit_append walk_append(v, Append { event, tags, when, mappings, trivia }: Append) {
                v.visit_name(event);
                each!(v.visit_tag(tags));
                each!(v.visit_when(when.into_iter()));
                each!(v.visit_mapping(mappings));
                v.visit_trivia(trivia);
            }
            visit_tag walk_tag(v, Tag { source, trivia }: Tag) {
                each!(v.visit_value([source]));
                v.visit_trivia(trivia);
            }
            visit_when walk_when(v, When { trigger, qualifier, trivia }: When) {
                each!(v.visit_trigger([trigger]));
                each!(v.visit_qualifier(qualifier.into_iter()));
                v.visit_trivia(trivia);
            }
            visit_trigger walk_trigger(v, trigger: Trigger) {
                match trigger {
                    Trigger::Added | Trigger::Removed => {}
                    Trigger::Any(paths) | Trigger::All(paths) => each!(v.visit_path(paths)),
                    Trigger::Transition { path, from, to } => {
                        each!(v.visit_path([path]));
                        each!(v.visit_pattern([from, to]));
                    }
                    Trigger::Guard(guard) | Trigger::Becomes(guard) => v.visit_template(guard),
                }
            }
            visit_qualifier walk_qualifier(v, qualifier: Qualifier) {
                match qualifier {
                    Qualifier::If(template) | Qualifier::At(template) => v.visit_template(template),
                    Qualifier::For(duration) => each!(v.visit_verbatim([duration])),
                }
            }
            visit_mapping walk_mapping(v, Mapping { target, source, trivia }: Mapping) {
                each!(v.visit_path([target]));
                each!(v.visit_value([source]));
                v.visit_trivia(trivia);
            }
            visit_scope walk_scope(v, Scope { path, kind, map, appends, scopes, trivia }: Scope) {
                each!(v.visit_path([path]));
                match kind {
                    ScopeKind::Children(identity) => each!(v.visit_identity([identity])),
                    ScopeKind::Nested => {}
                }
                each!(v.visit_map(map.into_iter()));
                each!(v.visit_append(appends));
                each!(v.visit_scope(scopes));
                v.visit_trivia(trivia);
            }
            visit_value walk_value(v, value: Value) {
                match value {
                    Value::Literal(literal) => v.visit_literal(literal),
                    Value::Path(path) => v.visit_path(path),
                    Value::Previous(names)
                    | Value::Parent(names)
                    | Value::Root(names)
                    | Value::Context(names) => names.into_iter().for_each(|name| v.visit_name(name)),
                    Value::Env(name) => v.visit_name(name),
                    Value::Member | Value::EventSourceId => {}
                    Value::Template(template) => v.visit_template(template),
                    Value::Expression(text) => each!(v.visit_verbatim([text])),
                }
            }
            visit_template_part walk_template_part(v, part: TemplatePart) {
                match part {
                    TemplatePart::Text(text) => v.visit_verbatim(text),
                    TemplatePart::Hole { source: Spanned { span, value: _ }, value } => {
                        v.visit_span(span);
                        v.visit_value(value);
                    }
                }
            }
            visit_pattern walk_pattern(v, pattern: Pattern) {
                match pattern {
                    Pattern::Any => {}
                    Pattern::Literal(literal) => v.visit_literal(literal),
                }
            }
            visit_literal walk_literal(v, literal: Literal) {
                match literal {
                    Literal::Null | Literal::Bool(_) => {}
                    Literal::Number(digits) => v.visit_verbatim(digits),
                    Literal::String(text) => v.visit_text(text),
                }
            }
            visit_path walk_path(v, Path { rooted: _, segments }: Path) {
                segments.into_iter().for_each(|name| v.visit_name(name));
            }
            visit_name walk_name(v, name: Name) {
                each!(v.visit_text([name]));
            }
            visit_trivia walk_trivia(v, Trivia { leading, blank_above: _, trailing, closing }: Trivia) {
                leading.into_iter().for_each(|comment| v.visit_comment(comment));
                each!(v.visit_verbatim(trailing.into_iter()));
                closing.into_iter().for_each(|comment| v.visit_comment(comment));
            }
            visit_comment walk_comment(v, Comment { text, blank_above: _ }: Comment) {
                each!(v.visit_verbatim([text]));
            }
        }

        fn walk_template_parts<$($life,)? V: $visit $(<$life>)? + ?Sized>(
            v: &mut V,
            Template { source: Spanned { span, value: _ }, parts }: &$($reference)+ Template,
        ) {
            v.visit_span(span);
            each!(v.visit_template_part(parts));
        }
    };
}

/// Makes a method and a function of each walk. The lifetime and the reference are passed on in
/// brackets, as a repetition cannot be used inside another of a different length.
macro_rules! declare {
    (
        $(#[$doc:meta])* $visit:ident $life:tt $reference:tt
        $($method:ident $walk:ident($v:ident, $node:ident $({ $($fields:tt)* })?: $type:ident) $body:block)*
    ) => {
        $crate::walk::declare!(@trait $(#[$doc])* $visit $life $reference {
            $($crate::walk::declare!(@method $reference $method $walk $type);)*
            $crate::walk::declare!(@method $reference visit_template walk_template Template);
        });
        $($crate::walk::declare!(
            @function $visit $life $reference $walk($v, $node $({ $($fields)* })?, $type) $body
        );)*
    };
    (@trait $(#[$doc:meta])* $visit:ident [$($life:lifetime)?] [$($reference:tt)+] { $($methods:tt)* }) => {
        $(#[$doc])*
        pub trait $visit $(<$life>)? {
            $($methods)*

            /// Visits a name or a string.
            fn visit_text(&mut self, _text: $($reference)+ Text) {}

            /// Visits verbatim text: a setting's value, an expression, a number, a duration, a
            /// template's plain text, a comment, or a `key` line that is no key.
            #[allow(clippy::ptr_arg, reason = "the mutable visitor may replace it")]
            fn visit_verbatim(&mut self, _text: $($reference)+ String) {}

            /// Visits a span, just before what it is the span of.
            fn visit_span(&mut self, _span: $($reference)+ Span) {}
        }
    };
    (@method [$($reference:tt)+] $method:ident $walk:ident $type:ident) => {
        #[doc = concat!("Visits each [`", stringify!($type), "`]. By default it calls [`", stringify!($walk), "`].")]
        fn $method(&mut self, node: $($reference)+ $type) {
            $walk(self, node);
        }
    };
    (
        @function $visit:ident [$($life:lifetime)?] [$($reference:tt)+]
        $walk:ident($v:ident, $node:pat, $type:ident) $body:block
    ) => {
        #[doc = concat!("Visits what this [`", stringify!($type), "`] holds.")]
        #[allow(clippy::into_iter_on_ref, reason = "it is `iter` or `iter_mut`, by the visitor")]
        pub fn $walk<$($life,)? V: $visit $(<$life>)? + ?Sized>(visitor: &mut V, node: $($reference)+ $type) {
            let ($v, $node) = (visitor, node);
            $body
        }
    };
}

pub(crate) use {declare, visitor};
