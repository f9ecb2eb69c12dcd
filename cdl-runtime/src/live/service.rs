//! A capture's source, its state and its sinks, running together.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Thread;

use cdl_connect::seam::Source;
use cdl_eval::{Context, Plan};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::delivering::DeliveryThreads;
use super::driver::Driver;
use super::hosting::{Hosting, News};
use super::{Error, Options, Totals};
use crate::{Sink, Store};

/// Runs a capture's own source: what `cdl run CAPTURE` does.
///
/// ```
/// use cdl_eval::{Context, Plan, parse_capture};
/// use cdl_runtime::live::{Options, Service};
/// use cdl_runtime::{Form, Store, StreamSink};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let state_file = folder.path().join("orders.db");
/// let plan = Plan::compile(&parse_capture(
///     "capture Orders\n  source message\n    broker -\n  key id\n  append OrderPlaced\n    when added",
/// )?)?;
/// let context = Context::at(std::time::SystemTime::now().try_into()?);
///
/// let totals = Service::new(plan, context, Options::default())?
///     .input(&b"{\"id\": 1}\n{\"id\": 2}\n"[..])
///     .sink(Box::new(StreamSink::stdout(Form::Json)))
///     .run(Store::open(state_file)?, std::future::pending())
///     .await?;
/// assert_eq!(totals.events, 2);
/// # Ok(())
/// # }
/// ```
pub struct Service {
    plan: Plan,
    context: Context,
    options: Options,
    source: Source,
    input: Option<Box<dyn Read + Send>>,
    sinks: Vec<Box<dyn Sink>>,
    pub(crate) hosting: Hosting,
}

impl Service {
    /// Checks the source's settings, and binds a webhook's port. Nothing is read yet.
    ///
    /// `context` supplies `$env` and `$context`. Its time is replaced by that of each input.
    pub fn new(plan: Plan, context: Context, options: Options) -> Result<Service, Error> {
        let source = cdl_connect::source::open(&plan, &context, &options)?;
        Ok(Service::with_source(plan, context, options, source))
    }

    /// Runs a host's own source, whatever the capture's `source` block names. Its
    /// [`Settings`](super::Settings) can come from that block.
    pub fn with_source(plan: Plan, context: Context, options: Options, source: Source) -> Service {
        Service {
            plan,
            context,
            options,
            source,
            input: None,
            sinks: Vec::new(),
            hosting: Hosting::default(),
        }
    }

    /// Adds a sink. It is called on a thread of its own, so it may block for as long as it needs.
    #[must_use]
    pub fn sink(mut self, sink: Box<dyn Sink>) -> Self {
        self.sinks.push(sink);
        self
    }

    /// Makes `broker -` read this in place of standard input. Other sources ignore it.
    #[must_use]
    pub fn input(mut self, reader: impl Read + Send + 'static) -> Self {
        self.input = Some(Box::new(reader));
        self
    }

    /// Whether the source reads standard input, or what [stands in](Self::input) for it.
    pub fn reads_input(&self) -> bool {
        matches!(&self.source, Source::Updates(source) if source.reads_input())
    }

    /// The file that a `file` source reads.
    pub fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::Snapshots(source) => source.path(),
            Source::Updates(_) => None,
        }
    }

    /// Where a webhook listens: the way to learn the port after `listen 127.0.0.1:0`.
    pub fn local_addr(&self) -> Option<std::net::SocketAddr> {
        match &self.source {
            Source::Snapshots(_) => None,
            Source::Updates(source) => source.local_addr(),
        }
    }

    /// Captures and delivers until `stop` completes or the source ends.
    ///
    /// A stop gives the input in hand a moment, and then the sinks. What was not evaluated by then
    /// is left to its source, and what the sinks still lack goes out on the next run. Dropping the
    /// future is as safe, but does not wait.
    ///
    /// A source or a sink that fails is logged and tried again, and shows in the state's
    /// [`Status`](crate::Status). Only a run that ends by itself ([`Options::once`], or the end of
    /// the input) returns such a failure. A damaged state ends any run, as does a lease that
    /// is lost or a commit that stays in doubt.
    pub async fn run(
        mut self,
        store: Store,
        stop: impl Future<Output = ()>,
    ) -> Result<Totals, Error> {
        let stopping = CancellationToken::new();
        let _stop_on_drop = stopping.drop_guard_ref();
        let interrupt = Interrupt::default();
        self.context = self.context.with_interrupt(Arc::clone(&interrupt.0));
        // The rest of the grace is for telling the senders.
        let patience = self.options.timing.stop_grace.mul_f64(0.8);
        let mut work = pin!(self.work(store, &stopping));
        tokio::select! {
            result = &mut work => return result,
            () = stop => stopping.cancel(),
        }
        tracing::info!("stopping");
        if let Ok(result) = timeout(patience, &mut work).await {
            return result;
        }
        drop(interrupt);
        work.await
    }

    async fn work(self, store: Store, stop: &CancellationToken) -> Result<Totals, Error> {
        let Service {
            plan,
            context,
            options,
            source,
            input,
            sinks,
            hosting,
        } = self;
        let (force, timing, stopping) = (options.force, options.timing, stop.clone());
        let mut driver = Driver::new(plan, context, store, Some(source.address()), options);
        driver.hosting = hosting.clone();
        let start = driver.with(move |committer| {
            committer.check(force)?;
            let addresses = sinks.iter().map(|sink| sink.address()).collect();
            let deliveries = sinks.into_iter().map(|sink| committer.store.delivery(sink));
            let deliveries = deliveries.collect::<Result<_, _>>()?;
            let run = committer.store.begin_live_run()?;
            if !hosting.is_guest {
                hosting.tell(News::Began(addresses));
            }
            let delivering = DeliveryThreads::start(deliveries, timing, stopping, &hosting);
            committer.on_events = delivering.threads();
            let threads = delivering.threads();
            (committer.store).on_events_of_others(move || threads.iter().for_each(Thread::unpark));
            Ok::<_, Error>((run, delivering))
        });
        let (run, delivering) = start.await?;
        driver.health.begin(run);
        let captured = match source {
            Source::Snapshots(mut source) => driver.keep_polling(&mut *source, stop).await,
            Source::Updates(source) => driver.receive(source, input, stop).await,
        };
        let delivered = delivering.finish().await;
        let ending = captured.and(delivered.map_err(Error::from));
        driver.health.end(ending.as_ref().err());
        ending?;
        Ok(driver.with(|committer| committer.totals).await)
    }
}

/// For a worker that shares its captures with others.
#[cfg(feature = "host")]
impl Service {
    /// Finds what would keep it from starting on this state.
    pub(crate) fn check(&self, store: &mut Store) -> Result<(), Error> {
        let address = Some(self.source.address()).filter(|_| !self.options.force);
        super::driver::check(store, &self.plan, &self.context, address.as_deref())
    }

    pub(crate) fn address(&self) -> String {
        self.source.address()
    }

    pub(crate) fn take_sinks(&mut self) -> Vec<Box<dyn Sink>> {
        std::mem::take(&mut self.sinks)
    }
}

/// Stops whatever is being evaluated when it is dropped.
#[derive(Default)]
struct Interrupt(Arc<AtomicBool>);

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service")
            .field("capture", &self.plan.name())
            .field("source", &self.source.address())
            .finish_non_exhaustive()
    }
}
