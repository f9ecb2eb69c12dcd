//! The settings that read an item before it is compared: `ignore`, `deleted_when` and `version`.

use cdl_expr::Dialect;
use cdl_syntax::{Span, Spanned, ast};

use super::compile::Compiler;
use super::settings::SettingInfo;
use super::settings::rules::{DELETED_WHEN, IGNORE, VERSION};
use super::{Base, Expression, Scope, ValueSource, Which, settings};

/// Each reads the source item and then, in an update, the envelope around it.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) item: Scope,
    pub(crate) envelope: Scope,
    pub(crate) ignore: Option<Expression>,
    /// The text of `ignore`, by which an edit is noticed.
    pub(crate) ignore_text: String,
    /// How many of the item's first uses are those of `ignore`.
    pub(super) ignore_uses: usize,
    /// Which of the root's paths `ignore` reads in a snapshot.
    pub(crate) ignore_paths: Vec<usize>,
    pub(crate) deleted_when: Option<Expression>,
    pub(crate) version: Option<ValueSource>,
}

impl Rules {
    pub(crate) fn is_empty(&self) -> bool {
        self.ignore.is_none() && self.deleted_when.is_none() && self.version.is_none()
    }

    /// A guard on the envelope or a header is about deliveries, and says nothing of a snapshot's items.
    pub(crate) fn ignore_in_snapshots(&self) -> Option<&Expression> {
        self.ignore
            .as_ref()
            .filter(|guard| !reads_envelope(guard) && !guard.reads_header())
    }
}

fn reads_envelope(guard: &Expression) -> bool {
    let is_envelope = |input: &Base| {
        matches!(
            input,
            Base::Name {
                of: Which::Parent,
                ..
            } | Base::Whole(Which::Parent)
        )
    };
    guard.inputs.iter().any(is_envelope)
}

impl Compiler<'_> {
    pub(super) fn rules(&mut self, source: Option<&ast::Source>) -> Rules {
        let find = |setting: SettingInfo| settings::find(source, &setting);
        // As in a map, there is no `$previous`.
        (self.in_map, self.in_rules) = (true, true);
        let (item, (ignore, ignore_uses, deleted_when, version)) = self.nested(|compiler| {
            let guard = |compiler: &mut Self, setting: SettingInfo, example| {
                compiler.guard_setting(setting.name, find(setting)?, example)
            };
            (
                guard(compiler, IGNORE, "id == \"Total\""),
                compiler.scope.uses.len(),
                guard(compiler, DELETED_WHEN, "action == \"deleted\""),
                find(VERSION).and_then(|text| compiler.version(text)),
            )
        });
        (self.in_map, self.in_rules) = (false, false);
        let is_polled = source.is_some_and(|source| matches!(source.kind.as_str(), "file" | "api"));
        if let Some(text) =
            find(IGNORE).filter(|_| is_polled && ignore.as_ref().is_some_and(reads_envelope))
        {
            let hint = "a snapshot is streamed, so here `ignore` can read only the item";
            self.invalid_setting(text.span, "only an update has an `$envelope`", hint);
        }
        let has_no_headers = source.is_some_and(|source| {
            source.kind.as_str() != "webhook"
                && settings::SOURCE_KINDS.contains(&source.kind.as_str())
        });
        for (setting, guard) in [(IGNORE, &ignore), (DELETED_WHEN, &deleted_when)] {
            let reads_header = guard.as_ref().is_some_and(Expression::reads_header);
            if let Some(text) = find(setting).filter(|_| has_no_headers && reads_header) {
                let hint = "read a field of the item instead";
                self.invalid_setting(text.span, "only a webhook's delivery has a `$header`", hint);
            }
        }
        Rules {
            item,
            envelope: std::mem::take(&mut self.scope),
            ignore,
            ignore_text: find(IGNORE)
                .map(|text| text.value.clone())
                .unwrap_or_default(),
            ignore_uses,
            ignore_paths: Vec::new(),
            deleted_when,
            version,
        }
    }

    fn guard_setting(
        &mut self,
        name: &str,
        text: &Spanned<String>,
        example: &str,
    ) -> Option<Expression> {
        let Some(guard) = text
            .strip_prefix('`')
            .and_then(|rest| rest.strip_suffix('`'))
        else {
            let hint = format!("write, for example, {name} `{example}`");
            self.invalid_setting(
                text.span,
                &format!("`{name}` takes a guard in backticks"),
                &hint,
            );
            return None;
        };
        self.expression(
            &Spanned::new(guard.to_owned(), text.subspan(1..text.len() - 1)),
            Dialect::CaptureGuard,
        )
    }

    fn version(&mut self, text: &Spanned<String>) -> Option<ValueSource> {
        let source = match text.strip_prefix("$envelope.") {
            Some(rest) => format!("$.{rest}")
                .parse()
                .map(|path: ast::Path| ast::Value::Parent(path.segments)),
            None => text.parse().map(ast::Value::Path),
        };
        if source.is_err() {
            let hint = "write, for example, `version updated_at`, `version $envelope.created` or `version $.\"last-modified\"`";
            self.invalid_setting(text.span, "`version` takes a path", hint);
        }
        Some(self.source(&source.ok()?, text.span))
    }

    pub(super) fn invalid_setting(&mut self, span: Span, message: &str, hint: &str) {
        self.error("capture.invalid_setting", span, message, hint);
    }
}
