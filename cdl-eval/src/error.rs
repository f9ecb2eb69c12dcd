//! Why a snapshot or an update was not taken.

use std::fmt;

pub(crate) use cdl_expr::quote;

use cdl_syntax::Span;

use crate::{Needs, Problem};

/// The kinds of [`Error`]. Each has a stable [code](Error::code).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is empty, cut short, not in its format, or has no items where they should be.
    Unreadable,
    /// An item is too large or nests too deep, ten items are past a limit, or the observation is
    /// past a [cap](crate::Limits).
    Limit,
    /// Some items are invalid; see [`Error::problems`].
    InvalidItems,
    /// The snapshot seems to be only a part of the source.
    Partial,
    /// A page reports errors beside its items.
    SourceErrors,
    /// A quoted cell holds the rows of items that the snapshot would remove.
    SwallowedRows,
    /// A new last row seems to be a sum of the others.
    TotalRow,
    /// The snapshot is dated before the last one.
    OutOfOrder,
    /// The last row of a CSV or NDJSON file seems cut short.
    CutRow,
    /// The snapshot would remove more than `max_removed` of the known items.
    MassRemoval,
    /// A field or column that the capture names is gone from the items that had it.
    VanishedField,
    /// A CSV column now spells its dates or numbers another way.
    RespeltColumn,
    /// An update merges into an item that is not known.
    UnknownItem,
    /// The input's reader failed.
    Io,
    /// The capture reads a `$context` or `$env` value that the host did not supply.
    MissingValue,
    /// The capture reads a [credential](crate::Context::with_credential) where it could be seen.
    Credential,
    /// A source setting that comes from `$env` has a wrong value.
    Setting,
    /// One of the host's own filters failed.
    HostFilter,
    /// The host [interrupted](crate::Context::with_interrupt) the observation.
    Interrupted,
    /// The state belongs to another capture, or to another key.
    OtherCapture,
    /// The state failed, is damaged, or has a newer format.
    State,
    /// The delta was made from an older generation of the state, or from a copy that has diverged.
    StaleDelta,
    /// A [`Draft`](crate::Draft) found nothing that tells the items apart.
    NoKey,
    /// A [`PartialState`](crate::PartialState) lacks something; see [`Error::needs`].
    NotFetched,
    /// An event does not fit the type that it was to be [decoded](crate::Event::decode) into.
    Decode,
}

impl ErrorKind {
    /// The refusals that `accept` can name: input that is valid, but more likely broken than true.
    pub(crate) const DOUBTS: [ErrorKind; 8] = {
        use ErrorKind::*;
        [
            Partial,
            CutRow,
            MassRemoval,
            VanishedField,
            RespeltColumn,
            TotalRow,
            OutOfOrder,
            SourceErrors,
        ]
    };

    /// What `accept` calls it.
    pub(crate) fn short_name(self) -> &'static str {
        self.code().trim_start_matches("snapshot.")
    }

    /// The doubt that has this code, if [forcing](crate::Snapshot::force) a snapshot overrides it.
    pub fn forceable(code: &str) -> Option<ErrorKind> {
        let mut doubts = ErrorKind::DOUBTS.into_iter();
        doubts.find(|kind| kind.code() == code && kind.can_force())
    }

    /// An error page comes and goes, so forcing one snapshot must not let it in by chance.
    pub(crate) fn can_force(self) -> bool {
        self == ErrorKind::SwallowedRows
            || self != ErrorKind::SourceErrors && ErrorKind::DOUBTS.contains(&self)
    }

    fn code(self) -> &'static str {
        match self {
            ErrorKind::Unreadable | ErrorKind::SwallowedRows => "snapshot.unreadable",
            ErrorKind::NoKey => "snapshot.no_key",
            ErrorKind::Limit => "flow.limit",
            ErrorKind::InvalidItems => "snapshot.invalid_item",
            ErrorKind::Partial => "snapshot.partial",
            ErrorKind::SourceErrors => "snapshot.errors",
            ErrorKind::TotalRow => "snapshot.total_row",
            ErrorKind::OutOfOrder => "snapshot.out_of_order",
            ErrorKind::HostFilter => "filter.failed",
            ErrorKind::Interrupted => "flow.interrupted",
            ErrorKind::CutRow => "snapshot.cut_row",
            ErrorKind::MassRemoval => "snapshot.mass_removal",
            ErrorKind::VanishedField => "snapshot.vanished_field",
            ErrorKind::RespeltColumn => "snapshot.respelt_column",
            ErrorKind::UnknownItem => "update.unknown_item",
            ErrorKind::Io => "snapshot.io",
            ErrorKind::MissingValue => "context.missing",
            ErrorKind::Credential => "context.credential",
            ErrorKind::Setting => "context.setting",
            ErrorKind::OtherCapture => "state.other_capture",
            ErrorKind::State => "state.unreadable",
            ErrorKind::StaleDelta => "state.stale_delta",
            ErrorKind::NotFetched => "state.not_fetched",
            ErrorKind::Decode => "event.decode",
        }
    }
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
    in_capture: Option<Span>,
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
            in_capture: None,
            problems: Vec::new(),
            source: None,
        }))
    }

    pub(crate) fn unreadable(message: impl Into<String>, place: Place) -> Self {
        Error::new(ErrorKind::Unreadable, message).at(place)
    }

    pub(crate) fn invalid_items(count: usize, problems: Vec<Problem>) -> Self {
        let message = match count {
            1 => "1 item is invalid".to_owned(),
            count => format!("{count} items are invalid"),
        };
        Error::new(ErrorKind::InvalidItems, message).listing(problems).with_hint(
            "mend the items or the capture, or set `on_invalid hold` to let the other items through",
        )
    }

    pub(crate) fn listing(mut self, mut problems: Vec<Problem>) -> Self {
        problems.truncate(LISTED_PROBLEMS);
        self.0.problems = problems;
        self
    }

    pub(crate) fn stale() -> Self {
        Error::new(
            ErrorKind::StaleDelta,
            "the state has changed since it was read",
        )
        .with_hint("drop the delta and its events, and observe again")
    }

    pub(crate) fn interrupted() -> Self {
        Error::new(ErrorKind::Interrupted, "the observation was interrupted")
    }

    pub(crate) fn past_cap(name: &str, cap: u64, units: &str) -> Self {
        let message = format!("the observation is past its cap of {cap} {units}");
        Error::new(ErrorKind::Limit, message).with_hint(format!(
            "make the capture do less, or send less at once; a host can raise `Limits::{name}`"
        ))
    }

    /// A failure of a state or a staging, unless it is the stop that we put in front of them.
    pub(crate) fn of_storage(message: &str, source: StateError) -> Self {
        let is_stop = |it: &Error| matches!(it.kind(), ErrorKind::Interrupted | ErrorKind::Limit);
        match source.downcast::<Error>() {
            Ok(error) if is_stop(&error) => *error,
            Ok(error) => Error::caused(ErrorKind::State, message, error),
            Err(source) => Error::caused(ErrorKind::State, message, source),
        }
    }

    pub(crate) fn state(source: StateError) -> Self {
        match source.is::<Needs>() {
            true => Error::caused(ErrorKind::NotFetched, "cannot read the state", source)
                .with_hint("fetch what `Error::needs` gives, and observe again"),
            false => Error::of_storage("cannot read the state", source),
        }
    }

    /// Where a part of the state was not fetched, adds the keys that would be asked for next.
    pub(crate) fn also_needing(mut self, keys: impl FnOnce() -> Vec<String>) -> Self {
        if let Some(needs) = (self.0.source.as_mut()).and_then(|it| it.downcast_mut::<Needs>()) {
            let more = Needs {
                keys: keys(),
                ..Needs::default()
            };
            *needs = Needs::from_iter([std::mem::take(needs), more]);
        }
        self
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

    pub(crate) fn due_to(mut self, in_capture: impl Into<Option<Span>>) -> Self {
        self.0.in_capture = in_capture.into();
        self
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The stable name of the kind, such as `snapshot.mass_removal`.
    pub fn code(&self) -> &'static str {
        self.0.kind.code()
    }

    /// Whether the input is at fault, so that the next one may well be taken. Otherwise the
    /// trouble is in the state, the context or the host, and the same input should be tried again.
    pub fn is_refusal(&self) -> bool {
        use ErrorKind::*;
        !matches!(
            self.0.kind,
            MissingValue
                | Credential
                | Setting
                | HostFilter
                | Interrupted
                | OtherCapture
                | State
                | StaleDelta
                | NotFetched
                | Decode
        )
    }

    /// Whether [`Snapshot::force`](crate::Snapshot::force) overrides this refusal.
    pub fn can_force(&self) -> bool {
        self.0.kind.can_force()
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

    /// The part of the capture that failed, such as the call of a host's filter. Each of the
    /// [`problems`](Self::problems) has its own.
    pub fn in_capture(&self) -> Option<Span> {
        self.0.in_capture
    }

    /// The first ten invalid items.
    pub fn problems(&self) -> &[Problem] {
        &self.0.problems
    }

    /// What a [`PartialState`](crate::PartialState) lacked, if that is the trouble.
    pub fn needs(&self) -> Option<&Needs> {
        self.0.source.as_ref()?.downcast_ref()
    }

    /// The error that the host's state, reader or filter gave, to downcast. The message already quotes it.
    pub fn cause(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        let source = self.0.source.as_deref()?;
        let of_filter = source.downcast_ref().and_then(cdl_expr::Error::cause);
        of_filter.or(Some(source))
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

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause().map(|cause| cause as _)
    }
}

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
    pub(crate) fn start_of(page: u32) -> Place {
        Place {
            page,
            line: 1,
            column: 1,
        }
    }

    /// The place after `text`, which starts here.
    pub(crate) fn after(self, text: &[u8]) -> Place {
        // Searching is quicker than counting, and compact JSON has nothing to count.
        match memchr::memrchr(b'\n', text) {
            None => Place {
                column: self.column + text.len() as u64,
                ..self
            },
            Some(last) => Place {
                line: self.line + memchr::memchr_iter(b'\n', text).count() as u64,
                column: (text.len() - last) as u64,
                ..self
            },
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
