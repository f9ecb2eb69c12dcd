//! States in PostgreSQL, which any number of workers can share.
//!
//! ```no_run
//! use cdl_eval::{Context, Plan, Snapshot, parse_capture};
//! use cdl_store::postgres::Database;
//!
//! let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
//! let context = Context::at("2026-01-05T10:00:00Z".parse()?);
//!
//! let database = Database::new("postgres://cdl@db.example.com/events")?;
//! let mut store = database.place(plan.name()).store()?;
//! store.apply(&plan, Snapshot::new(r#"[{"id": 7}]"#), &context)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Its calls block, as a file's do, and need no runtime. The tables are a stored format, which
//! `schema.sql` describes: whatever an earlier version wrote must stay readable.

mod claim;
mod connection;
mod database;
mod error;
mod events;
mod items;
mod keys;
mod link;
mod place;
mod reading;
mod rounds;
mod rows;
mod schema;
mod session;
mod shares;
mod worker;
mod writing;

pub use self::claim::Claim;
pub use self::database::Database;
pub use self::place::Place;
