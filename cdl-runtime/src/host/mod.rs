//! Many captures in one process: what `cdl serve` does.
//!
//! ```
//! use cdl_runtime::host::{Capture, Roster, Host};
//! use cdl_runtime::live::Options;
//! use cdl_runtime::{Context, Form, Plan, StreamSink, parse_capture};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let state = folder.path().join("orders.db");
//! let plan = Plan::compile(&parse_capture(
//!     "capture Orders\n  source webhook\n    path /orders\n  key id\n  append Placed",
//! )?)?;
//! let context = Context::at(std::time::SystemTime::now().try_into()?);
//! let orders = Capture::new("orders.cdl", plan, context, Options::default(), state)
//!     .sinks(|| Ok(vec![Box::new(StreamSink::stdout(Form::Json))]));
//!
//! let mut roster = Roster::default();
//! roster.captures.push(orders);
//! roster.listen = Some("127.0.0.1:0".parse()?);
//!
//! let mut host = Host::default();
//! host.deploy(roster).await?;
//! assert!(host.monitor().report().metrics().contains(r#"cdl_healthy{capture="Orders"} 1"#));
//! host.stop().await;
//! # Ok(())
//! # }
//! ```

mod admin;
mod concerns;
mod configured;
mod fleet;
mod meter;
mod metrics;
mod page;
mod report;
mod roster;
mod run;
mod sharing;
mod supervisor;

pub use self::admin::Admin;
pub use self::concerns::Concern;
pub use self::fleet::Host;
pub use self::report::{CaptureReport, Monitor, Report};
pub use self::roster::{Broken, Capture, Fault, Roster};
