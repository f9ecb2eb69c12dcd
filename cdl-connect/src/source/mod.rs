//! The kinds of source that a capture can name, each in a module of its own.

#[cfg(feature = "http")]
mod api;
#[cfg(feature = "command")]
mod command;
mod environment;
mod events;
mod file;
mod folder;
mod git;
mod message;
#[cfg(any(feature = "command", feature = "http", feature = "postgres"))]
mod spool;
#[cfg(any(feature = "command", feature = "postgres"))]
mod spooled;
#[cfg(feature = "postgres")]
mod sql;
#[cfg(feature = "webhook")]
mod webhook;

use cdl_eval::{Context, Plan, check_settings};
use cdl_syntax::{Diagnostic, ast};

#[cfg(feature = "http")]
pub use self::api::draft_api;
pub use self::environment::{credentials_of, supply_credentials, supply_env, supply_env_of_files};
pub use self::file::{Activity, NamedFile, SteadyFile};
pub use self::git::{GIT_NOTE, GitVersion};
#[cfg(feature = "webhook")]
pub use self::webhook::socket_address;
#[cfg(feature = "webhook")]
pub use crate::net::listen::ports::{Door, Port, Ports};
// Only for `cdl-runtime`, since the version of `axum` is no part of our API.
#[cfg(feature = "webhook")]
#[doc(hidden)]
pub use crate::net::listen::server::serve as serve_http;
use crate::seam::{Connector, Source};
use crate::settings::{refusal, source_of};
use crate::{Error, Options, Settings};

/// Every kind of source in this build.
pub const CONNECTORS: &[Connector] = &[
    file::CONNECTOR,
    #[cfg(feature = "http")]
    api::CONNECTOR,
    #[cfg(feature = "webhook")]
    webhook::CONNECTOR,
    message::CONNECTOR,
    events::CONNECTOR,
    #[cfg(feature = "postgres")]
    sql::CONNECTOR,
    #[cfg(feature = "command")]
    command::CONNECTOR,
];

/// The connector for the word after `source`.
pub fn connector(kind: &str) -> Option<&'static Connector> {
    CONNECTORS.iter().find(|connector| connector.kind == kind)
}

/// Checks the settings of the plan's source, and binds any port. Nothing is read yet.
pub fn open(plan: &Plan, context: &Context, options: &Options) -> Result<Source, Error> {
    let source = source_of(plan)?;
    let mut unknown = plan
        .warnings()
        .iter()
        .filter(|it| it.code() == "capture.unknown_source");
    if let Some(fault) = unknown.next().or(check_names(source).first()) {
        return Err(refusal(fault));
    }
    let Some(connector) = connector(source.kind.as_str()) else {
        return Err(Settings::as_written(source, &[]).not_built());
    };
    let settings = Settings::of(plan, context, connector.settings)?;
    if options.shard.is_some() && !message::is_kafka(&settings) {
        return Err(settings
            .wrong("cannot be split into shards: only a Kafka topic has partitions")
            .with_hint("leave out `shards`, or read from `broker kafka://HOST:PORT`"));
    }
    (connector.open)(&settings, options)
}

/// Compiles a capture, and checks the names of its settings too. There is a plan unless there are
/// errors among the diagnostics.
pub fn compile(capture: &ast::Capture) -> (Option<Plan>, Vec<Diagnostic>) {
    let plan = Plan::compile(capture);
    let of_plan = plan
        .as_ref()
        .map_or_else(|error| error.diagnostics(), Plan::warnings);
    let of_names = capture.source().into_iter().flat_map(check_names);
    let mut found: Vec<_> = of_plan.iter().cloned().chain(of_names).collect();
    found.sort_by_key(|diagnostic| diagnostic.span().start);
    let is_sound = !found.iter().any(Diagnostic::is_error);
    (plan.ok().filter(|_| is_sound), found)
}

/// The settings that this kind of source does not have, which are warnings, and those that it has
/// twice, which are errors. A source of an unknown kind may have any.
pub fn check_names(source: &ast::Source) -> Vec<Diagnostic> {
    let check = |it: &Connector| check_settings(source, it.settings, it.gives_updates);
    connector(source.kind.as_str())
        .map(check)
        .unwrap_or_default()
}

/// The errors for which a live run would refuse the values of the source's settings, whatever
/// `$env` and [`Options`] gave it. Nothing is bound, looked up or connected to.
///
/// A setting that is missing or unknown is not among them, since the capture may be meant for
/// snapshots that are handed to it. A value's line may hold a credential.
///
/// ```
/// use cdl_connect::source::check_source;
/// use cdl_eval::{Plan, parse_capture};
///
/// let plan = Plan::compile(&parse_capture("capture Stock\n  source file\n    poll often")?)?;
/// assert!(check_source(&plan)[0].message().starts_with("wrong `poll` setting"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_source(plan: &Plan) -> Vec<Diagnostic> {
    let known = plan
        .source()
        .and_then(|it| Some((it, connector(it.kind.as_str())?)));
    let Some((source, connector)) = known else {
        return Vec::new();
    };
    let settings = Settings::as_written(source, connector.settings);
    let faults = settings.empty_lines().chain((connector.faults)(&settings));
    faults.filter_map(|fault| fault.diagnostic()).collect()
}
