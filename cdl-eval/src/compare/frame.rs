//! Evaluates sources against a view.

use cdl_expr::json::Node;
use cdl_expr::{Bindings, Program, Value};
use cdl_syntax::{Span, printable};

use super::bulky::Inputs;
use super::{Age, Setup, View, Work};
use crate::error::quote;
use crate::item::{Datum, set_path};
use crate::plan::{Base, Expression, ValueSource, Which};
use crate::problem::Flaw;
use crate::{Error, ErrorKind};

/// The root item that is being compared.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Subject<'f> {
    pub(crate) setup: &'f Setup<'f>,
    pub(crate) work: &'f Work,
    pub(crate) key: &'f str,
    pub(crate) headers: Option<&'f crate::Headers>,
}

#[derive(Debug)]
pub(crate) enum Failure {
    /// The remembered item is to blame. It cannot be mended, so it must not block.
    InOldItem,
    /// The item, or the child in hand, is invalid.
    Invalid(Flaw),
    /// The whole item is past a limit.
    OverLimit(Flaw),
    /// No item is to blame, and the observation ends.
    Fatal(Error),
}

impl Failure {
    /// Says where in the capture it was, unless a narrower place is known.
    pub(super) fn at(self, span: Span) -> Self {
        match self {
            Failure::Invalid(flaw) => Failure::Invalid(flaw.at(span)),
            Failure::OverLimit(flaw) => Failure::OverLimit(flaw.at(span)),
            other => other,
        }
    }

    /// Says where in the item it was.
    pub(super) fn within(self, place: impl FnOnce() -> String) -> Self {
        match self {
            Failure::Invalid(flaw) => Failure::Invalid(flaw.after(&(place() + ": "))),
            Failure::OverLimit(flaw) => Failure::OverLimit(flaw.after(&(place() + ": "))),
            other => other,
        }
    }
}

/// All that a source can read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Frame<'f, 'a> {
    pub(super) subject: Subject<'f>,
    pub(super) view: &'f View<'a>,
    pub(super) previous: Option<&'f View<'a>>,
    pub(super) parent: Option<&'f View<'a>>,
    /// The root item, where it is not the one that `view` is built on.
    pub(super) root: Option<&'f View<'a>>,
    /// The mappings so far. They are there only in an event, where a failed value reads as null.
    pub(super) properties: Option<&'f [Datum<'a>]>,
}

impl<'f, 'a> Frame<'f, 'a> {
    /// The frame of a view on its own, as its map sees it.
    pub(crate) fn of(subject: Subject<'f>, view: &'f View<'a>) -> Self {
        Frame {
            subject,
            view,
            previous: None,
            parent: view.parent,
            root: None,
            properties: None,
        }
    }

    #[inline(always)]
    pub(crate) fn value(&self, source: &ValueSource) -> Result<Datum<'a>, Failure> {
        match self.at_hand(source) {
            Some(datum) => Ok(datum.clone()),
            None => self.evaluate(source),
        }
    }

    /// What most sources are: a bare name, whose value a view has and which costs no work.
    #[inline(always)]
    fn at_hand(&self, source: &ValueSource) -> Option<&'f Datum<'a>> {
        let ValueSource::Read {
            base: Base::Name { of, slot, inherits },
            path,
        } = source
        else {
            return None;
        };
        let view = self.which(*of).filter(|_| path.is_empty())?;
        let (view, slot) = if *inherits {
            view.holder_of(*slot)
        } else {
            (view, *slot)
        };
        view.slot(slot).filter(|datum| !datum.has_weight())
    }

    fn evaluate(&self, source: &ValueSource) -> Result<Datum<'a>, Failure> {
        let datum = match source {
            ValueSource::Read { base, path } => self.base(base)?.at(path),
            ValueSource::Template(parts) => self.template(parts)?,
            ValueSource::Expression(expression) => {
                Datum::from(self.run(expression, |program, bindings| program.evaluate(bindings))?)
            }
        };
        match datum.weight(self.subject.setup.context.limits) {
            Some(0) => {}
            weight => self.charge(weight)?,
        }
        Ok(datum)
    }

    pub(crate) fn test(&self, guard: &Expression) -> Result<bool, Failure> {
        self.run(guard, |program, bindings| program.test(bindings))
    }

    fn template(&self, parts: &[ValueSource]) -> Result<Datum<'a>, Failure> {
        let mut text = String::new();
        for part in parts {
            let part = self.value(part)?;
            let part = part.text().unwrap_or_default();
            let fits = text.len() + part.len() <= self.subject.setup.context.limits.item_bytes();
            self.charge(fits.then_some(part.len()))?;
            text.push_str(&part);
        }
        Ok(Value::from(text).into())
    }

    pub(super) fn run<T>(
        &self,
        expression: &Expression,
        run: impl Fn(&Program, Bindings<'_>) -> Result<T, cdl_expr::Error>,
    ) -> Result<T, Failure> {
        let attempt = |frame: &Self| {
            let inputs = frame.inputs(expression)?;
            let bindings =
                (inputs.bindings()).with_allowance(self.subject.work.allowance(self.view.age));
            let data = frame.subject.setup.context.filter_data.as_deref();
            match run(
                &expression.program,
                data.map_or(bindings, |data| bindings.with_data(data)),
            ) {
                // Only an interrupt fails the conversion of a bulky input.
                Err(error)
                    if matches!(
                        error.kind(),
                        cdl_expr::ErrorKind::Interrupted | cdl_expr::ErrorKind::HostBinding
                    ) =>
                {
                    Err(Failure::Fatal(Error::interrupted()))
                }
                Err(error) if error.is_host_failure() => Err(self.host_failure(expression, error)),
                result => Ok(result),
            }
        };
        attempt(self)?.map_err(|error| {
            let span = expression.text.subspan(error.span().range());
            // Its message might quote a credential.
            if expression.reads_header() {
                let (line, code) = (span.line, error.code());
                let message = format!("line {line} of the capture fails with `{code}`; a header that is missing is null");
                let flaw = if error.kind().is_limit() { Flaw::limit } else { Flaw::data };
                return Failure::Invalid(flaw(message).at(span));
            }
            let hint = error
                .hint()
                .map(|hint| format!("; {hint}"))
                .unwrap_or_default();
            let message = printable(&format!(
                "line {} of the capture fails: {}{hint}",
                span.line,
                error.message()
            ));
            if error.kind() == cdl_expr::ErrorKind::FlowLimit {
                return self.over_limit(Flaw::limit(format!("it is past a limit: {message}")).at(span));
            }
            // If it works with the new item in the old one's place, the old one is to blame.
            let without_old = Frame {
                previous: Some(self.view),
                ..*self
            };
            match self.previous.map(|_| attempt(&without_old)) {
                Some(Err(fatal @ Failure::Fatal(_))) => fatal,
                Some(Ok(Ok(_))) => self.subject.work.blame_old_item(),
                _ if self.view.age == Age::Old => self.subject.work.blame_old_item(),
                _ => Failure::Invalid(Flaw::data(message).at(span)),
            }
        })
    }

    fn host_failure(&self, expression: &Expression, error: cdl_expr::Error) -> Failure {
        let span = expression.text.subspan(error.span().range());
        let message = format!(
            "line {} of the capture fails for item {}",
            span.line,
            quote(self.subject.key)
        );
        let error = Error::caused(ErrorKind::HostFilter, &message, error.into()).due_to(span);
        Failure::Fatal(
            error
                .with_hint("nothing was taken; observe the same input again once the filter works"),
        )
    }

    /// Counts the making or walking of a value as work. `None` is a value that is too large.
    pub(super) fn charge(&self, units: Option<usize>) -> Result<(), Failure> {
        let message = match units {
            Some(units) if self.subject.work.charge(self.view.age, units) => return Ok(()),
            Some(_) => "the values that the capture builds for it are past the limit on work",
            None => "the capture builds a value that is past the limit on size or depth",
        };
        Err(self.over_limit(Flaw::limit(message)))
    }

    fn over_limit(&self, flaw: Flaw) -> Failure {
        self.subject.work.note_over_limit();
        match self.view.age {
            Age::Old => self.subject.work.blame_old_item(),
            Age::New => Failure::OverLimit(flaw),
        }
    }

    #[inline]
    fn inputs(
        &self,
        expression: &Expression,
    ) -> Result<Inputs<'a, impl Fn(Node<'a>) -> Result<Value, Error>>, Failure> {
        let (mut values, mut bulky) = (Vec::with_capacity(expression.inputs.len()), Vec::new());
        for base in &expression.inputs {
            values.push(match self.base(base)? {
                Datum::Source(node) if node.is_bulky() => {
                    bulky.push((values.len(), node));
                    Value::Null
                }
                Datum::Source(node) => self.convert(node).map_err(Failure::Fatal)?,
                other => other.into_value(),
            });
        }
        let convert = |node| self.convert(node);
        Ok(Inputs {
            values,
            bulky,
            convert,
        })
    }

    /// What an expression gets.
    pub(super) fn input(&self, base: &Base) -> Result<Value, Failure> {
        Ok(match self.base(base)? {
            Datum::Source(node) => self.convert(node).map_err(Failure::Fatal)?,
            other => other.into_value(),
        })
    }

    /// A large field is converted once, however many children read it.
    #[inline]
    fn convert(&self, node: Node<'_>) -> Result<Value, Error> {
        const LARGE: usize = 512;
        if node.raw_bytes().len() < LARGE {
            return Ok(node.to_value());
        }
        let context = self.subject.setup.context;
        let views = [Some(self.view), self.previous, self.parent, self.root];
        let mut views = views.into_iter().flatten().flat_map(View::levels);
        match views.find(|view| view.owns(node)) {
            Some(view) => view.converted(node, context),
            None => node.to_value_until(&mut || context.check_interrupt()),
        }
    }

    #[inline]
    fn base(&self, base: &Base) -> Result<Datum<'a>, Failure> {
        let Subject { setup, key, .. } = self.subject;
        Ok(Datum::from(match base {
            Base::Name { of, slot, inherits } => {
                let Some(view) = self.which(*of) else {
                    return Ok(Datum::Null);
                };
                let (view, slot) = if *inherits {
                    view.holder_of(*slot)
                } else {
                    (view, *slot)
                };
                return match view.get(slot) {
                    Err(_) if self.properties.is_some() => Ok(Datum::Null),
                    found => found.cloned(),
                };
            }
            Base::Whole(of) => {
                return match self.which(*of) {
                    Some(view) if self.properties.is_none() && view.has_gaps() => {
                        Err(Failure::InOldItem)
                    }
                    view => Ok(view.map_or(Datum::Null, View::whole)),
                };
            }
            Base::Property(mappings) => {
                let (mut value, properties) = (Value::Null, self.properties.unwrap_or_default());
                for (mapping, path) in mappings {
                    set_path(&mut value, path, properties[*mapping].clone().into_value());
                }
                value
            }
            Base::Constant(value) => value.clone(),
            Base::Member { up } => self.view.levels().nth(*up).map(|view| view.member).into(),
            Base::Key => key.into(),
            Base::SourceId => setup.source_id.as_deref().into(),
            Base::Occurred => setup.context.occurred.into(),
            Base::Header(name) => self.subject.headers.and_then(|it| it.get(name)).into(),
            Base::Host(number) => setup.host_values[*number].clone(),
        }))
    }

    #[inline]
    fn which(&self, which: Which) -> Option<&'f View<'a>> {
        match which {
            Which::Current => Some(self.view),
            Which::Previous => self.previous,
            Which::Parent => self.parent,
            Which::Root => self.root.or_else(|| self.view.levels().last()),
        }
    }
}

/// Puts `fallback` in place of a failure that an old item caused.
#[inline(always)]
pub(super) fn forgive<T>(result: Result<T, Failure>, fallback: T) -> Result<T, Failure> {
    match result {
        Err(Failure::InOldItem) => Ok(fallback),
        result => result,
    }
}
