//! Live sources and sinks, against real sockets.

mod api;
mod api_faults;
mod api_oauth;
mod api_paging;
mod api_since;
mod baseline;
mod file;
mod filters;
mod health;
#[cfg(feature = "host")]
mod host;
mod jetstream;
mod jetstream_faults;
mod lines;
mod loopback;
mod lost_state;
mod nats_sink;
mod rig;
mod settings;
mod shaped_sinks;
mod shifting;
mod sinks;
mod tenants;
mod timers;
mod webhook;
mod webhook_senders;
