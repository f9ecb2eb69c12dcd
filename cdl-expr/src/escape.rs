//! A value's text, made safe for the document around it.

use crate::error::Result;
use crate::kinds::Kinds;
use crate::limits::{Budget, SLOT};
use crate::short::needs_json_escape;
use crate::value::{append, write_json_escaped};
use crate::watch::Watch;
use crate::{Value, type_errors};

/// The longest escape, `&quot;` or `\u001f`, in bytes.
const LONGEST_ESCAPE: usize = 6;

/// How a template escapes the values that it prints. There is no default: the caller knows what
/// the text is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Escape {
    /// Values print as they are.
    None,
    /// `& < > " '` become entities, for HTML or XML text and quoted attributes.
    Html,
    /// `"`, `\` and control characters are escaped, for the inside of a JSON string.
    Json,
}

impl Escape {
    /// At least the length of `text` once escaped, and exactly its own if nothing changes.
    #[inline(always)]
    pub(crate) fn size(self, text: &str, watch: Watch<'_>) -> Result<usize> {
        let mut escapes = 0;
        match self {
            Self::None => {}
            Self::Html => watch.read(text, |piece| {
                escapes += piece.bytes().filter(|&byte| entity(byte).is_some()).count();
            })?,
            Self::Json => watch.read(text, |piece| {
                escapes += piece
                    .bytes()
                    .filter(|&byte| needs_json_escape(byte))
                    .count();
            })?,
        }
        Ok(text.len() + escapes * (LONGEST_ESCAPE - 1))
    }

    #[inline]
    fn write(self, text: &str, out: &mut String) {
        match self {
            Self::None => out.push_str(text),
            Self::Json => write_json_escaped(text, out),
            Self::Html => {
                let mut written = 0;
                for (at, entity) in text
                    .bytes()
                    .enumerate()
                    .filter_map(|(at, byte)| Some((at, entity(byte)?)))
                {
                    out.push_str(&text[written..at]);
                    out.push_str(entity);
                    written = at + 1;
                }
                out.push_str(&text[written..]);
            }
        }
    }
}

#[inline]
fn entity(byte: u8) -> Option<&'static str> {
    match byte {
        b'&' => Some("&amp;"),
        b'<' => Some("&lt;"),
        b'>' => Some("&gt;"),
        b'"' => Some("&quot;"),
        b'\'' => Some("&#39;"),
        _ => None,
    }
}

/// Appends a value's text. `subject` names the value, should it have none.
#[inline(always)]
pub(crate) fn write_scalar(
    value: &Value,
    subject: &str,
    escape: Escape,
    budget: &mut Budget<'_>,
    out: &mut String,
) -> Result<()> {
    // Only a string can hold a character that needs an escape.
    match value {
        Value::String(text) => {
            let text = text.as_str();
            let size = escape.size(text, budget.watch)?;
            budget.charge(size)?;
            if size == text.len() {
                budget.watch.read(text, |piece| out.push_str(piece))?;
            } else {
                budget.watch.read(text, |piece| escape.write(piece, out))?;
            }
        }
        Value::Number(number) => budget
            .charge(SLOT + number.written_len())
            .map(|()| number.write(out))?,
        Value::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
        Value::Timestamp(timestamp) => budget.charge(SLOT).map(|()| append(timestamp, out))?,
        Value::Duration(duration) => budget.charge(SLOT).map(|()| append(duration, out))?,
        Value::Null | Value::List(_) | Value::Map(_) => {
            return Err(type_errors::unprintable(
                &format!("{subject} is"),
                Kinds::of(value),
            ));
        }
    }
    Ok(())
}
