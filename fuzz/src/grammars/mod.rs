//! A generator for each of the grammars. They favour small alphabets, so that parts interact.

mod capture;
mod expression;
mod regex;
mod time;
mod types;

use crate::Grammar;

/// Starts at `pattern`, or at `case`: a pattern, a line feed and a text.
pub const REGEX: Grammar = Grammar(&[regex::RULES]);

/// Starts at `time`.
pub const TIME: Grammar = Grammar(&[time::RULES]);

/// Starts at `document`.
pub const CAPTURE: Grammar = Grammar(&[capture::RULES]);

/// Starts at `expression` or `template`.
pub const EXPRESSION: Grammar = Grammar(&[expression::RULES, time::RULES]);

/// Starts at `case`: a type, a line feed and JSON; or a name.
pub const TYPES: Grammar = Grammar(&[types::RULES, time::RULES]);
