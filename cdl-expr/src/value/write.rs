//! Values as compact JSON.

use std::fmt::{self, Write};

use super::Value;
use crate::short::{is_plain_json, needs_json_escape};

impl Value {
    /// The value as compact JSON. A timestamp or duration is its canonical text.
    pub fn to_json(&self) -> String {
        let mut json = String::new();
        self.write_json(&mut json);
        json
    }

    /// Appends [`to_json`](Self::to_json) to `out`.
    pub fn write_json(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(true) => out.push_str("true"),
            Self::Bool(false) => out.push_str("false"),
            Self::Number(number) => number.write(out),
            Self::String(text) => write_json_string(text, out),
            Self::Timestamp(timestamp) => append(format_args!("\"{timestamp}\""), out),
            Self::Duration(duration) => append(format_args!("\"{duration}\""), out),
            Self::List(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    if at > 0 {
                        out.push(',');
                    }
                    item.write_json(out);
                }
                out.push(']');
            }
            Self::Map(map) => {
                out.push('{');
                for (at, (key, value)) in map.iter().enumerate() {
                    if at > 0 {
                        out.push(',');
                    }
                    write_json_string(key, out);
                    out.push(':');
                    value.write_json(out);
                }
                out.push('}');
            }
        }
    }
}

/// Prints the value as compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_json())
    }
}

/// Appends `text` to `out` as a JSON string, quotes included.
///
/// ```
/// let mut json = String::new();
/// cdl_expr::write_json_string("a \"b\"\n", &mut json);
/// assert_eq!(json, r#""a \"b\"\n""#);
/// ```
#[inline]
pub fn write_json_string(text: &str, out: &mut String) {
    out.reserve(text.len() + 2);
    out.push('"');
    write_json_escaped(text, out);
    out.push('"');
}

/// Appends what stands between the quotes of a JSON string.
pub(crate) fn write_json_escaped(text: &str, out: &mut String) {
    if is_plain_json(text.as_bytes()) {
        return out.push_str(text);
    }
    let mut written = 0;
    for (at, byte) in text
        .bytes()
        .enumerate()
        .filter(|&(_, byte)| needs_json_escape(byte))
    {
        out.push_str(&text[written..at]);
        written = at + 1;
        match byte {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            0x08 => out.push_str("\\b"),
            0x0c => out.push_str("\\f"),
            _ => append(format_args!("\\u{byte:04x}"), out),
        }
    }
    out.push_str(&text[written..]);
}

pub(crate) fn append(text: impl fmt::Display, out: &mut String) {
    write!(out, "{text}").expect("writing to a string cannot fail");
}
