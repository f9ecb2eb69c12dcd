#![doc = include_str!("../README.md")]

mod authoring;
mod compare;
mod context;
mod error;
mod event;
mod explanation;
mod format;
mod guard;
mod headers;
mod input;
mod item;
mod items;
mod needs;
mod observation;
mod observe;
pub mod outbox;
mod plan;
mod problem;
mod read;
mod state;
mod typed;
mod wanted;

pub use authoring::{Draft, Sample};
pub use cdl_expr::{ConversionError, Environment, Map, Number, Text, Value};
pub use cdl_syntax::{Capture, Diagnostic, ParseError, Severity, Span, ast, parse_capture};
pub use cdl_time::{Duration, Timestamp};
// Whatever else a signature leads to is in these.
pub use context::{Context, Limits, env_references};
pub use error::{Error, ErrorKind, Place, StateError};
pub use event::Event;
pub use explanation::{Change, Explanation, ItemFate, Reason};
pub use format::Format;
pub use headers::Headers;
pub use input::{Arrival, Snapshot, Update};
pub use items::{Decoder, Items, RawItem};
pub use needs::{ItemId, Needs};
pub use observation::{Counts, Observation, Stamps};
pub use observe::{Batch, Staged, Staging};
pub use plan::settings::{
    MAX_BYTES, SETTINGS, SOURCE_KINDS, Secret, SettingInfo, check_settings, parse_size,
};
pub use plan::{CompileError, FROM_SETTING, Plan};
pub use problem::{Problem, ProblemKind};
pub use read::{Skim, Watermark};
pub use state::{Delta, ItemWrite, MemoryState, PartialState, Removal, State, Summary};
pub use wanted::{BadInput, Wanted};
pub use {cdl_expr, cdl_syntax, cdl_time};
