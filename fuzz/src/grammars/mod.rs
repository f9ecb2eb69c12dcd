//! A generator for each of the grammars. They favour small alphabets, so that parts interact.

mod capture;
mod regex;
mod time;

use crate::Grammar;

/// Starts at `pattern`, or at `case`: a pattern, a line feed and a text.
pub const REGEX: Grammar = Grammar(&[regex::RULES]);

/// Starts at `time`.
pub const TIME: Grammar = Grammar(&[time::RULES]);

/// Starts at `document`.
pub const CAPTURE: Grammar = Grammar(&[capture::RULES]);
