//! The few types and numbers of the Language Server Protocol that the server uses.

use serde::{Deserialize, Serialize};

pub(super) const SYNC_WHOLE_TEXT: u8 = 1;

pub(super) mod severity {
    pub(crate) const ERROR: u8 = 1;
    pub(crate) const WARNING: u8 = 2;
}

pub(super) mod completion_kind {
    pub(crate) const FUNCTION: u8 = 3;
    pub(crate) const VARIABLE: u8 = 6;
    pub(crate) const PROPERTY: u8 = 10;
    pub(crate) const KEYWORD: u8 = 14;
    pub(crate) const ENUM_MEMBER: u8 = 20;
}

pub(super) mod symbol_kind {
    pub(crate) const MODULE: u8 = 2;
    pub(crate) const PROPERTY: u8 = 7;
    pub(crate) const FUNCTION: u8 = 12;
    pub(crate) const ARRAY: u8 = 18;
    pub(crate) const OBJECT: u8 = 19;
    pub(crate) const KEY: u8 = 20;
    pub(crate) const EVENT: u8 = 24;
}

/// The parameters of every `textDocument/…` message; each has some of them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params {
    pub(super) text_document: TextDocument,
    #[serde(default)]
    pub(super) position: Position,
    #[serde(default)]
    pub(super) content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub(super) struct TextDocument {
    pub(super) uri: String,
    pub(super) version: Option<i32>,
    pub(super) text: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Change {
    pub(super) text: String,
}

/// A line, and UTF-16 units into it, both counted from 0.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) character: usize,
}
