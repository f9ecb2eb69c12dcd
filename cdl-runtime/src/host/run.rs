//! One version of a capture, from its start until it is stopped or fails.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::meter::Meter;
use super::{Capture, Fault};
use crate::live::hosting::Hosting;
use crate::live::{self, Service};
use crate::{Location, Store, Timestamp};

pub(super) struct Run {
    pub(super) capture: Capture,
    pub(super) keep: Option<Duration>,
    pub(super) meter: Arc<Meter>,
    pub(super) hosting: Hosting,
    pub(super) stop: CancellationToken,
}

impl Run {
    pub(super) async fn until_stopped(self, service: Service) -> Result<(), Fault> {
        match self.capture.state.clone() {
            Location::Postgres(place) => self.share(place, service).await,
            state => {
                let store = self.hosting.pool.run(move || state.store()).await?;
                Ok(self.hold(service, store, self.stop.cancelled()).await?)
            }
        }
    }

    /// Does all that is the job of whoever has the state.
    pub(super) async fn hold(
        &self,
        service: Service,
        store: Store,
        stop: impl Future<Output = ()>,
    ) -> Result<(), live::Error> {
        tokio::select! {
            ended = service.run(store.frugal(), stop) => ended.map(drop),
            never = self.keep_pruning() => match never {},
        }
    }

    async fn keep_pruning(&self) -> Infallible {
        let Some(keep) = self.keep else {
            return std::future::pending().await;
        };
        // A new sink holds its events back only once it is attached.
        self.meter.begun().await;
        let pause = (keep / 4).clamp(Duration::from_secs(1), Duration::from_secs(600));
        loop {
            let (state, before) = (
                self.capture.state.clone(),
                SystemTime::now().checked_sub(keep),
            );
            if let Some(before) = before.and_then(|it| Timestamp::try_from(it).ok()) {
                let prune = move || state.log()?.prune(before);
                match self.hosting.pool.run(prune).await {
                    Ok(pruned) => tracing::debug!(events = pruned.events, "pruned"),
                    Err(error) => tracing::warn!(code = error.code(), "cannot prune: {error}"),
                }
            }
            sleep(pause).await;
        }
    }
}
