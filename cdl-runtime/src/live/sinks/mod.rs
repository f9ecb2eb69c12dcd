//! Sinks on the network.

#[cfg(feature = "http")]
pub(super) mod http;
#[cfg(feature = "nats")]
pub(super) mod nats;

use tokio::runtime::{Builder, Runtime};

use super::Error;
use crate::{Entry, SinkError};

/// The media type of a CloudEvent in structured mode.
const CLOUDEVENT: &str = "application/cloudevents+json; charset=utf-8";

fn wrong_address(cause: impl std::fmt::Display) -> Error {
    Error::new("sink.address", format!("wrong sink address: {cause}"))
}

fn cloudevent(event: &Entry<'_>) -> Vec<u8> {
    let mut body = Vec::new();
    event.write_cloudevent(&mut body);
    body
}

/// A runtime of a sink's own, so that it works with or without a host's. Its one worker keeps the
/// connection alive between events. It starts with the first event.
#[derive(Default)]
struct Driver(Option<Runtime>);

impl Driver {
    fn block_on(
        &mut self,
        work: impl Future<Output = Result<(), SinkError>>,
    ) -> Result<(), SinkError> {
        let runtime = match &self.0 {
            Some(runtime) => runtime,
            None => {
                let built = Builder::new_multi_thread()
                    .worker_threads(1)
                    .enable_all()
                    .build();
                self.0.insert(built.map_err(SinkError::failed)?)
            }
        };
        runtime.block_on(work)
    }
}

/// A runtime's own `drop` panics inside another runtime.
impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
