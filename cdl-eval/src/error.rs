//! Why a snapshot or an update was not taken.

use std::fmt;

use cdl_syntax::printable;

/// The kinds of [`Error`]. Each has a stable [code](Error::code).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is empty, cut short, not in its format, or has no items where they should be.
    Unreadable,
    /// An item is too large or nests too deep.
    Limit,
    /// Some items are invalid; see [`Error::problems`].
    InvalidItems,
    /// The last row of a CSV file seems cut short.
    CutRow,
    /// The snapshot would remove more than `max_removed` of the known items.
    MassRemoval,
    /// A field or column that the capture names is gone from every item.
    VanishedField,
    /// A CSV column now spells its dates or numbers another way.
    RespeltColumn,
    /// An update merges into an item that is not known.
    UnknownItem,
    /// The input's reader failed.
    Io,
    /// The capture reads a `$context` or `$env` value that the host did not supply.
    MissingValue,
    /// A source setting that comes from `$env` has a wrong value.
    Setting,
    /// The state belongs to another capture, or to another key.
    OtherCapture,
    /// The state failed, is damaged, or has a newer format.
    State,
    /// The delta was made from an older generation of the state.
    StaleDelta,
    /// A [`Draft`](crate::Draft) found nothing that tells the items apart.
    NoKey,
}

/// Why a snapshot or an update was not taken. There were no events and the state is as it was.
///
/// `Display` gives the cause, the place, the first invalid items and the way forward.
///
/// ```
/// # use cdl_eval::*;
/// let plan = Plan::compile(&parse_capture("capture Orders\n  key id")?)?;
/// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
/// let error = plan.observe(&MemoryState::new(), Snapshot::new(r#"[{"id": 1},"#), &context).unwrap_err();
/// assert_eq!(error.code(), "snapshot.unreadable");
/// assert_eq!(error.place().unwrap().column, 12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    place: Option<Place>,
    problems: Vec<Problem>,
    source: Option<StateError>,
}

/// A failure of a host's own [`State`](crate::State).
pub type StateError = Box<dyn std::error::Error + Send + Sync>;

/// How many invalid items an error lists.
const LISTED_PROBLEMS: usize = 10;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Error(Box::new(Details {
            kind,
            message,
            hint: None,
            place: None,
            problems: Vec::new(),
            source: None,
        }))
    }

    pub(crate) fn unreadable(message: impl Into<String>, place: Place) -> Self {
        Error::new(ErrorKind::Unreadable, message).at(place)
    }

    pub(crate) fn invalid_items(mut problems: Vec<Problem>) -> Self {
        let message = match problems.len() {
            1 => "1 item is invalid".to_owned(),
            count => format!("{count} items are invalid"),
        };
        problems.truncate(LISTED_PROBLEMS);
        let mut error = Error::new(ErrorKind::InvalidItems, message).with_hint(
            "mend the items or the capture, or set `on_invalid hold` to let the other items through",
        );
        error.0.problems = problems;
        error
    }

    pub(crate) fn state(source: StateError) -> Self {
        Error::caused(ErrorKind::State, "cannot read the state", source)
    }

    pub(crate) fn damaged_state(what: &str) -> Self {
        Error::new(ErrorKind::State, format!("the state is damaged: {what}"))
            .with_hint("restore it from a backup, or start a new state from a baseline")
    }

    pub(crate) fn caused(kind: ErrorKind, message: &str, source: StateError) -> Self {
        let mut error = Error::new(kind, format!("{message}: {source}"));
        error.0.source = Some(source);
        error
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The stable name of the kind, such as `snapshot.mass_removal`.
    pub fn code(&self) -> &'static str {
        match self.0.kind {
            ErrorKind::Unreadable => "snapshot.unreadable",
            ErrorKind::NoKey => "snapshot.no_key",
            ErrorKind::Limit => "flow.limit",
            ErrorKind::InvalidItems => "snapshot.invalid_item",
            ErrorKind::CutRow => "snapshot.cut_row",
            ErrorKind::MassRemoval => "snapshot.mass_removal",
            ErrorKind::VanishedField => "snapshot.vanished_field",
            ErrorKind::RespeltColumn => "snapshot.respelt_column",
            ErrorKind::UnknownItem => "update.unknown_item",
            ErrorKind::Io => "snapshot.io",
            ErrorKind::MissingValue => "context.missing",
            ErrorKind::Setting => "context.setting",
            ErrorKind::OtherCapture => "state.other_capture",
            ErrorKind::State => "state.unreadable",
            ErrorKind::StaleDelta => "state.stale_delta",
        }
    }

    /// Whether the input is at fault, so that the next one may well be taken. Otherwise the
    /// trouble is in the state or the context, and will meet every input.
    pub fn is_refusal(&self) -> bool {
        use ErrorKind::*;
        !matches!(
            self.0.kind,
            MissingValue | Setting | OtherCapture | State | StaleDelta
        )
    }

    /// Whether [`Snapshot::force`](crate::Snapshot::force) overrides this refusal.
    pub fn can_force(&self) -> bool {
        use ErrorKind::*;
        matches!(
            self.0.kind,
            CutRow | MassRemoval | VanishedField | RespeltColumn
        )
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The way forward.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Where in the input the trouble is, if it has one place.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// The first ten invalid items.
    pub fn problems(&self) -> &[Problem] {
        &self.0.problems
    }

    /// The error that the host's state or reader gave, to downcast. The message already quotes it.
    pub fn cause(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        self.0.source.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place() {
            write!(f, "{place}: ")?;
        }
        f.write_str(self.message())?;
        for problem in self.problems() {
            write!(f, "\n  {problem}")?;
        }
        self.hint()
            .map_or(Ok(()), |hint| write!(f, "\nhelp: {hint}"))
    }
}

impl std::error::Error for Error {}

/// A position in a snapshot or an update.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Place {
    /// The page, from 1.
    pub page: u32,
    /// The line, from 1.
    pub line: u64,
    /// The column, from 1, in bytes of UTF-8.
    pub column: u64,
}

impl Place {
    /// The place after `text`, which starts here.
    pub(crate) fn after(self, text: &[u8]) -> Place {
        match memchr::memchr_iter(b'\n', text).count() as u64 {
            0 => Place {
                column: self.column + text.len() as u64,
                ..self
            },
            lines => {
                let last = memchr::memrchr(b'\n', text).unwrap_or_default();
                Place {
                    line: self.line + lines,
                    column: (text.len() - last) as u64,
                    ..self
                }
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.page > 1 {
            write!(f, "page {}, ", self.page)?;
        }
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// What is wrong with one item.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Where the item starts.
    pub place: Place,
    /// The item's key, if it has a usable one.
    pub key: Option<String>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.place)?;
        if let Some(key) = &self.key {
            write!(f, "item {}: ", quote(key))?;
        }
        f.write_str(&self.message)
    }
}

/// Users' text as a message shows it: in backticks, short, and safe on a terminal.
pub(crate) fn quote(text: &str) -> String {
    const SHOWN: usize = 80;
    let shown: String = text.chars().take(SHOWN).collect();
    let more = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{more}`", printable(&shown))
}
