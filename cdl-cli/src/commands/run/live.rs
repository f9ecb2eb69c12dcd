//! `cdl run CAPTURE` with no snapshot: the capture's own source, until it ends or a signal comes.

use std::io;
use std::path::PathBuf;

use cdl_runtime::live::{Error, Options, Service, SourceErrorKind, Totals, runtime};
use cdl_runtime::{Context, ErrorKind, Location, Plan, Store, counted};
use cdl_syntax::Diagnostic;

use super::Args;
use crate::capture_file::CaptureFile;
use crate::failure::{Failure, Result, cannot_start};
use crate::logging::LogFlags;
use crate::observing::assignment;
use crate::report::{self, Report};
use crate::{flag_hints, signals, sinks, state};

#[derive(clap::Args)]
#[command(next_help_heading = "Running the capture's own source")]
#[command(mut_arg("log", |flag| flag.conflicts_with("snapshots")))]
#[command(mut_arg("log_format", |flag| flag.conflicts_with("snapshots")))]
pub(super) struct LiveFlags {
    /// Poll once, or read the messages that the broker holds now, and exit
    #[arg(long, conflicts_with = "snapshots")]
    once: bool,
    /// The base URL of the service that `api NAME` names; may be repeated
    #[arg(long, value_name = "NAME=URL", conflicts_with = "snapshots")]
    pub(super) api: Vec<String>,
    #[command(flatten)]
    log: LogFlags,
}

pub(super) fn run(
    args: &Args,
    file: &CaptureFile,
    plan: &Plan,
    context: &Context,
    state: &Location,
) -> Result {
    let failed = |error| failed(file, state, &error);
    let options = options(args)?;
    let supplied = cdl_connect::source::supply_env_of_files(
        plan,
        context.clone(),
        &options,
        crate::observing::variable,
    );
    let mut service = Service::new(plan.clone(), supplied, options).map_err(failed)?;
    let (store, sinks) = args.open(plan, context, state, service.path())?;
    for sink in sinks {
        service = service.sink(sink);
    }
    let printed_before = state::report(state, printed(&store))?;
    args.live.log.start();
    let served = serve(service, store).map_err(cannot_start)?;
    match served {
        Ok(Some(Totals {
            refused: refused @ 1..,
            ..
        })) => {
            let command = state::command("status", state, &["--bad-messages"]);
            let hint = (!args.dry_run).then(|| format!("see them with: {command}"));
            Report::error(&format!(
                "the input had {}",
                counted(refused, "bad message")
            ))
            .hint(hint.as_deref())
            .print();
            Err(Failure::Reported)
        }
        Ok(_) => Ok(()),
        Err(error)
            if error
                .runtime()
                .is_some_and(|error| error.kind() == ErrorKind::ClosedPipe) =>
        {
            if !args.dry_run {
                sinks::report_closed_pipe(state, printed_before);
            }
            Ok(())
        }
        Err(error) => Err(failed(error)),
    }
}

fn options(args: &Args) -> Result<Options> {
    let mut options = args.options();
    // Clap would quote a wrong value, and this one may hold a password.
    let apis = args
        .live
        .api
        .iter()
        .map(|text| assignment(text))
        .collect::<Result<_, _>>();
    options.apis = apis.map_err(|_| Failure::Usage("--api takes NAME=URL".into()))?;
    if !args.flags.overrides("path") {
        options.folder = args.file.parent().map(PathBuf::from).unwrap_or_default();
    }
    options.allow_commands = true;
    options.once = args.live.once;
    Ok(options)
}

/// The last event that standard output has had.
fn printed(store: &Store) -> Result<u64, cdl_runtime::Error> {
    let status = store.log()?.status()?;
    let output = status
        .sinks
        .iter()
        .find(|sink| sink.address == sinks::STANDARD_OUTPUT);
    Ok(output.map_or(status.pruned_seq, |sink| sink.position))
}

/// Gives the totals of a run that ended by itself, and none of one that a signal stopped.
fn serve(service: Service, store: Store) -> io::Result<Result<Option<Totals>, Error>> {
    runtime()?.block_on(async {
        let (signal, mut was_stopped) = (signals::stop()?, false);
        let stop = async {
            signal.await;
            was_stopped = true;
        };
        let result = service.run(store, stop).await;
        Ok(result.map(|totals| (!was_stopped).then_some(totals)))
    })
}

pub(super) fn failed(file: &CaptureFile, state: &Location, error: &Error) -> Failure {
    let (message, hint) = match (error.of_source(), error.runtime()) {
        (Some(cause), _) => {
            let hint = flag_hints::of_source(cause);
            if cause.kind() == SourceErrorKind::NoBaseline {
                return Failure::Usage(format!(
                    "{}; {}",
                    cause.message(),
                    hint.unwrap_or_default()
                ));
            }
            if let Some(diagnostic) = cause.diagnostic() {
                let diagnostic = hint.into_iter().fold(diagnostic, Diagnostic::with_hint);
                report::diagnostics(&file.source, &[diagnostic]).ok();
                return Failure::Reported;
            }
            (cause.message().to_owned(), hint)
        }
        (_, Some(cause)) => match cause.eval().filter(|error| error.is_refusal()) {
            Some(refusal) => (refused(refusal), flag_hints::of_eval(refusal)),
            None => return state::failed(Some(state), cause),
        },
        _ => (error.message().to_owned(), None),
    };
    Report::error(&message)
        .code(error.code())
        .hint(hint.as_deref())
        .print();
    Failure::Reported
}

fn refused(refusal: &cdl_eval::Error) -> String {
    let place = refusal
        .place()
        .map(|place| format!("{place}: "))
        .unwrap_or_default();
    let head = format!("refused the snapshot: {place}{}", refusal.message());
    refusal
        .problems()
        .iter()
        .fold(head, |text, problem| format!("{text}\n  {problem}"))
}
