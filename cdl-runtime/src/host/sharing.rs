//! A capture that several workers have. One at a time holds its lease, and polls, reads the broker,
//! fires the timers and delivers. All of them take a webhook's requests.

use std::sync::Arc;
use std::time::Duration;

use cdl_connect::seam::{Session, Source, Task, UpdateSource};
use tokio::time::sleep;

use super::Fault;
use super::run::Run;
use super::supervisor::open_source;
use crate::ErrorKind;
use crate::live::{self, Service};
use crate::postgres::Place;

/// The wait before asking again for a state that was lost with the database.
const PAUSE: Duration = Duration::from_millis(500);

impl Run {
    pub(super) async fn share(&self, place: Place, mut service: Service) -> Result<(), Fault> {
        // Each turn opens its own.
        let sinks: Vec<String> = service.take_sinks().iter().map(|it| it.address()).collect();
        let opened = place.clone();
        // What would fail for any holder shows on every worker, and not only in turns.
        let (mut service, store) = (self.hosting.pool.run(move || {
            let mut store = opened.guest_store()?;
            service.check(&mut store)?;
            Ok::<_, live::Error>((service, store))
        }))
        .await?;
        if service.local_addr().is_none() {
            drop(service);
            return self.hold_in_turns(&place, &sinks, None).await;
        }
        let address = service.address();
        service.hosting.is_guest = true;
        // Either one's end stops the other, and neither is cut short.
        let (taken, held) = tokio::join!(
            async {
                let _stops = self.stop.drop_guard_ref();
                service.run(store, self.stop.cancelled()).await
            },
            async {
                let _stops = self.stop.drop_guard_ref();
                self.hold_in_turns(&place, &sinks, Some(&address)).await
            },
        );
        taken?;
        held
    }

    async fn hold_in_turns(
        &self,
        place: &Place,
        sinks: &[String],
        webhook: Option<&str>,
    ) -> Result<(), Fault> {
        while !self.stop.is_cancelled() {
            self.meter.stand_by(sinks.to_vec());
            match self.hold_once(place, webhook).await {
                Err(Ended::Interrupted(fault)) => {
                    tracing::warn!(code = fault.code(), "it is left to any worker: {fault}");
                    self.stop.run_until_cancelled(sleep(PAUSE)).await;
                }
                Err(Ended::Failed(fault)) => return Err(fault),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    async fn hold_once(&self, place: &Place, webhook: Option<&str>) -> Result<(), Ended> {
        let place = place.clone();
        let claim = self.hosting.pool.run(move || place.claim()).await?;
        let held = async {
            let Some(Some(store)) = self.stop.run_until_cancelled(claim.granted()).await else {
                return Ok(());
            };
            let service = self.service(webhook).await.map_err(Ended::Failed)?;
            let stop = async {
                if self
                    .stop
                    .run_until_cancelled(claim.recalled())
                    .await
                    .is_some()
                {
                    tracing::info!("it goes to another worker");
                }
            };
            Ok(self.hold(service, store, stop).await?)
        };
        let held = held.await;
        claim.release().await;
        held
    }

    async fn service(&self, webhook: Option<&str>) -> Result<Service, Fault> {
        let it = &self.capture;
        let mut service = match webhook {
            None => open_source(it).await?,
            Some(address) => {
                let source = Source::Updates(Box::new(Silent(address.to_owned())));
                Service::with_source(
                    it.plan.clone(),
                    it.context.clone(),
                    it.options.clone(),
                    source,
                )
            }
        };
        service.hosting = self.hosting.clone();
        let open_sinks = Arc::clone(&it.open_sinks);
        let sinks = self.hosting.pool.run(move || open_sinks()).await?;
        Ok(sinks.into_iter().fold(service, Service::sink))
    }
}

enum Ended {
    /// Through no fault of the capture's, so that its next holder may do better.
    Interrupted(Fault),
    Failed(Fault),
}

impl From<live::Error> for Ended {
    fn from(error: live::Error) -> Self {
        match error.runtime().map(crate::Error::kind) {
            Some(ErrorKind::LeaseLost | ErrorKind::InDoubt | ErrorKind::Storage) => {
                Ended::Interrupted(error.into())
            }
            _ => Ended::Failed(error.into()),
        }
    }
}

impl From<crate::Error> for Ended {
    fn from(error: crate::Error) -> Self {
        live::Error::from(error).into()
    }
}

/// A webhook as the holder of its lease sees it. Its requests come through the workers' own
/// services, this worker's among them.
struct Silent(String);

impl UpdateSource for Silent {
    fn address(&self) -> String {
        self.0.clone()
    }

    fn run(self: Box<Self>, session: Session) -> Task<'static, ()> {
        Box::pin(async move {
            session.stop.cancelled().await;
            Ok(())
        })
    }
}
