//! Filters that turn one type into another.

use super::numbers::{Rounding, to_int};
use super::{Builtin, Call, Parameter, ResultType};
use crate::error::{Error, Result};
use crate::escape::write_scalar;
use crate::kinds::Kinds;
use crate::limits::STEP;
use crate::parse::{is_signed_float, is_signed_int};
use crate::value::{Decimal, write_json_escaped};
use crate::watch::Watch;
use crate::{Duration, Escape, Map, Number, Value, json};

/// Two bytes of JSON, `0,`, make a token and a value.
const COST_PER_JSON_BYTE: usize = 20;

pub(super) const FILTERS: &[Builtin] = &[
    Builtin {
        name: "default",
        input: Kinds::ANY,
        parameters: &[Parameter::required("fallback", Kinds::ANY)],
        gives: ResultType::Default,
        description: "The input, or `fallback` if the input is null. Nothing else is replaced.",
        examples: &[
            ("null | default('none')", Ok(r#""none""#)),
            ("'' | default('none')", Ok(r#""""#)),
            ("{}.count | default(0)", Ok("0")),
        ],
        run: |call| {
            Ok(if call.input.is_null() {
                &call.arguments[0]
            } else {
                call.input
            }
            .clone())
        },
    },
    Builtin {
        name: "int",
        input: Kinds::STRING.or(Kinds::NUMBER),
        parameters: &[],
        gives: ResultType::Kinds(Kinds::INT),
        description: "An int, from a number cut toward zero or from text. The text is digits with an optional `-`: no \
                      spaces, `+`, leading zeros or fraction.",
        examples: &[
            ("'-42' | int", Ok("-42")),
            ("(-2.9) | int", Ok("-2")),
            ("'007' | int", Err("expression.value")),
            ("'1.0' | int", Err("expression.value")),
        ],
        run: int,
    },
    Builtin {
        name: "float",
        input: Kinds::STRING.or(Kinds::NUMBER),
        parameters: &[],
        gives: ResultType::Kinds(Kinds::FLOAT),
        description: "The nearest float to a number, or to text that is a number literal with an optional `-`.",
        examples: &[
            ("'-1.5e3' | float", Ok("-1500.0")),
            ("'19.90' | float", Ok("19.90")),
            ("2 | float", Ok("2.0")),
            ("'.5' | float", Err("expression.value")),
        ],
        run: float,
    },
    Builtin {
        name: "string",
        input: Kinds::SCALAR,
        parameters: &[],
        gives: ResultType::Kinds(Kinds::STRING),
        description: "The text that a template prints for the value. For a list or a map, use `to_json`.",
        examples: &[
            ("2.0 | string", Ok(r#""2.0""#)),
            ("90m | string", Ok(r#""1h30m""#)),
            ("[1] | string", Err("expression.type")),
        ],
        run: |call| {
            let mut text = String::new();
            write_scalar(
                call.input,
                "the input",
                Escape::None,
                call.budget,
                &mut text,
            )
            .map(|()| text.into())
        },
    },
    Builtin {
        name: "bool",
        input: Kinds::STRING.or(Kinds::BOOL),
        parameters: &[],
        gives: ResultType::Kinds(Kinds::BOOL),
        description: "A bool, from exactly the text `true` or `false`. For anything else, write a comparison.",
        examples: &[
            ("'true' | bool", Ok("true")),
            ("'yes' | bool", Err("expression.value")),
            ("1 | bool", Err("expression.type")),
        ],
        run: |call| match call.input {
            Value::String(text) => text.parse().map(Value::Bool).map_err(|_| {
                call.cannot_convert("a bool").with_hint(
                    "only `true` and `false` are read; compare other text, as in `x == 'yes'`",
                )
            }),
            other => Ok(other.clone()),
        },
    },
    Builtin {
        name: "timestamp",
        input: Kinds::STRING.or(Kinds::TIMESTAMP),
        parameters: &[],
        gives: ResultType::Kinds(Kinds::TIMESTAMP),
        description: "A timestamp, from RFC 3339 text with an offset. For other forms, use `parse_time`.",
        examples: &[
            (
                "'2026-03-01T10:00:00.5+02:00' | timestamp",
                Ok(r#""2026-03-01T08:00:00.500Z""#),
            ),
            ("'2026-03-01' | timestamp", Err("expression.value")),
        ],
        run: |call| match call.input {
            Value::String(text) => text
                .parse()
                .map(Value::Timestamp)
                .map_err(|error| unreadable_time(call, "a timestamp", &error)),
            other => Ok(other.clone()),
        },
    },
    Builtin {
        name: "duration",
        input: Kinds::STRING.or(Kinds::DURATION),
        parameters: &[],
        gives: ResultType::Kinds(Kinds::DURATION),
        description: "A duration, from text that is a duration literal with an optional `-`.",
        examples: &[
            ("'-90m' | duration", Ok(r#""-1h30m""#)),
            ("'1.5h' | duration", Err("expression.value")),
        ],
        run: |call| match call.input {
            Value::String(text) => Duration::parse_signed(text)
                .map(Value::Duration)
                .map_err(|error| unreadable_time(call, "a duration", &error)),
            other => Ok(other.clone()),
        },
    },
    Builtin {
        name: "to_json",
        input: Kinds::ANY,
        parameters: &[],
        gives: ResultType::Kinds(Kinds::STRING),
        description: "The value as compact JSON text, null included.",
        examples: &[
            ("{a: [1, 2h]} | to_json", Ok(r#""{\"a\":[1,\"2h\"]}""#)),
            ("null | to_json", Ok(r#""null""#)),
        ],
        run: |call| {
            call.budget
                .charge_value_by(call.input, 0, |text, watch| Escape::Json.size(text, watch))?;
            let mut json = String::new();
            write_json(call.input, &mut json, call.budget.watch).map(|()| json.into())
        },
    },
    Builtin {
        name: "from_json",
        input: Kinds::STRING,
        parameters: &[],
        gives: ResultType::Kinds(Kinds::ANY),
        description: "The value that JSON text holds. Numbers keep their digits.",
        examples: &[
            (
                r#"'{"price": 19.90}' | from_json"#,
                Ok(r#"{"price":19.90}"#),
            ),
            ("'{' | from_json", Err("expression.value")),
        ],
        run: from_json,
    },
];

fn int(call: &mut Call<'_, '_>) -> Result<Value> {
    let Value::String(text) = call.input else {
        return to_int(call, Rounding::TowardZero);
    };
    call.budget.charge_each(text.len(), STEP)?;
    if !is_signed_int(text) {
        let hint = "it reads digits with an optional `-`; for a fraction, leading zeros or grouping, use `parse_number`";
        return Err(call.cannot_convert("an int").with_hint(hint));
    }
    text.parse::<i64>()
        .map(Value::from)
        .map_err(|_| call.cannot_convert("a 64-bit int"))
}

fn float(call: &mut Call<'_, '_>) -> Result<Value> {
    // Digits cost as much in a text as they do in a number.
    call.budget.charge_each(call.text().len(), STEP)?;
    let float = match call.input {
        Value::String(text) if !is_signed_float(text) => {
            return Err(call
                .cannot_convert("a float")
                .with_hint("it reads text such as `-1.5e3`; for other marks, use `parse_number`"));
        }
        Value::String(text) => Decimal::read(text),
        number => number.as_number().and_then(Number::to_decimal),
    };
    float
        .map(|decimal| Number::from_decimal(decimal).into())
        .ok_or_else(|| call.cannot_convert("a float"))
}

fn unreadable_time(call: &Call<'_, '_>, target: &str, error: &cdl_time::ParseError) -> Error {
    call.cannot_convert(&format!("{target}: {}", error.message()))
        .with_optional_hint(error.hint())
}

fn from_json(call: &mut Call<'_, '_>) -> Result<Value> {
    call.budget
        .charge_each(call.text().len(), COST_PER_JSON_BYTE)?;
    match json::parse(call.text(), call.budget.limits.max_depth) {
        Ok(document) => (document.root()).to_value_until(&mut || call.budget.watch.look()),
        Err(error) if error.code() == call.budget.kind.code() => {
            Err(call.budget.kind.error(error.message()))
        }
        Err(error) => Err(call.cannot_convert(&format!("a value: {}", error.message()))),
    }
}

/// [`Value::write_json`], which can be stopped.
fn write_json(value: &Value, out: &mut String, watch: Watch<'_>) -> Result<()> {
    watch.look()?;
    match value {
        Value::String(text) => write_string(text, out, watch),
        Value::List(items) => write_list(items, out, watch),
        Value::Map(map) => write_map(map, out, watch),
        scalar => {
            scalar.write_json(out);
            Ok(())
        }
    }
}

fn write_string(text: &str, out: &mut String, watch: Watch<'_>) -> Result<()> {
    out.push('"');
    watch.read(text, |piece| write_json_escaped(piece, out))?;
    out.push('"');
    Ok(())
}

fn write_list(items: &[Value], out: &mut String, watch: Watch<'_>) -> Result<()> {
    out.push('[');
    for (at, item) in items.iter().enumerate() {
        out.extend((at > 0).then_some(','));
        write_json(item, out, watch)?;
    }
    out.push(']');
    Ok(())
}

fn write_map(map: &Map, out: &mut String, watch: Watch<'_>) -> Result<()> {
    out.push('{');
    for (at, (key, member)) in map.iter().enumerate() {
        out.extend((at > 0).then_some(','));
        write_string(key, out, watch)?;
        out.push(':');
        write_json(member, out, watch)?;
    }
    out.push('}');
    Ok(())
}
