//! What is sent for an event, where the receiver wants a shape of its own.

use std::fmt;

use cdl_eval::outbox::{Entry, Form, SinkError};
use cdl_expr::{Environment, ErrorKind, Program, Schema, Type, Value};

/// A value whose strings may hold `{{ }}` tags over an event's members: `seq`, `id`, `capture`,
/// `shard`, `type`, `key`, `occurred`, `tags` and `data`. It is sent as JSON, so data stays data.
///
/// A string that is exactly one tag keeps that value's type. In any other, null prints as nothing.
///
/// ```
/// use cdl_connect::Body;
/// use cdl_eval::Value;
///
/// assert!(Body::new(&Value::from_json(r#"{"text": "{{ key }} owes {{ data.amount }}"}"#)?).is_ok());
/// let error = Body::new(&Value::from("{{ kye }}")).unwrap_err();
/// assert_eq!(error.hint(), Some("did you mean `key`?"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Body(Program);

impl Body {
    /// Compiles it, and checks its names and types against those of an event.
    pub fn new(tree: &Value) -> Result<Body, cdl_expr::Error> {
        let event = Schema::new("Event")
            .field("seq", Type::Int)
            .field("id", Type::String)
            .field("capture", Type::String)
            .field("shard", Type::Int)
            .field("type", Type::String)
            .field("key", Type::String)
            .field("occurred", Type::Timestamp)
            .field("tags", Type::List(Type::Json.into()))
            .field("data", Type::Json);
        let environment = Environment::new().with_null_as_nothing();
        let program = environment.compile_tree(tree)?;
        program.check(&event).map_err(|errors| errors[0].clone())?;
        Ok(Body(program))
    }

    fn write(&self, event: &Entry<'_>, out: &mut Vec<u8>) -> Result<(), SinkError> {
        let inputs = self.0.inputs().iter();
        let inputs = inputs.map(|input| member(event, input.root.as_str()));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let body = (self.0.evaluate(&inputs[..])).map_err(|error| {
            SinkError::rejected(format!("its body cannot be made: {}", without_data(&error)))
        })?;
        out.extend_from_slice(body.to_json().as_bytes());
        Ok(())
    }
}

fn member(event: &Entry<'_>, name: &str) -> Result<Value, SinkError> {
    let json = |text| {
        Value::from_json(text)
            .map_err(|_| SinkError::rejected(format!("its `{name}` is too deep for a body")))
    };
    Ok(match name {
        "seq" => Value::from(event.seq().cast_signed()),
        "id" => event.id().map_or(Value::Null, |id| id.to_string().into()),
        "capture" => event.capture().into(),
        "shard" => Value::from(i64::from(event.shard().unwrap_or(0))),
        "type" => event.name().into(),
        "key" => event.key().into(),
        "occurred" => Value::Timestamp(event.occurred()),
        "tags" => json(event.tags_json())?,
        _ => json(event.data_json())?,
    })
}

/// A sink's failure is stored and shown, and only a type error is sure to quote no value.
pub(super) fn without_data(error: &cdl_expr::Error) -> String {
    let cause = match error.kind() {
        ErrorKind::Type => error.message(),
        _ => error.code(),
    };
    format!("{cause} at {}", error.location())
}

/// Leaves out the text, which may hold a credential.
impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}

/// How a sink writes an event: as its body, or else in its form.
#[derive(Debug, Clone)]
pub(super) struct Shape {
    pub(super) form: Form,
    pub(super) body: Option<Body>,
}

impl Shape {
    pub(super) fn of(form: Form) -> Shape {
        Shape { form, body: None }
    }

    /// Appends a line, or nothing if the event is rejected.
    #[inline]
    pub(super) fn write_line(&self, event: &Entry<'_>, out: &mut Vec<u8>) -> Result<(), SinkError> {
        match &self.body {
            Some(body) => body.write(event, out).map(|()| out.push(b'\n'))?,
            None => self.form.write_line(event, out),
        }
        Ok(())
    }

    /// The JSON of each event up to one that is rejected, and that rejection.
    #[cfg(any(feature = "http", feature = "kafka", feature = "nats"))]
    pub(super) fn messages(&self, events: &[Entry<'_>]) -> (Vec<Vec<u8>>, Result<(), SinkError>) {
        let mut messages = Vec::with_capacity(events.len());
        let ending = events.iter().try_for_each(|event| {
            let mut line = Vec::new();
            (self.write_line(event, &mut line)).map_err(|error| error.after(messages.len()))?;
            line.pop();
            messages.push(line);
            Ok(())
        });
        (messages, ending)
    }
}
