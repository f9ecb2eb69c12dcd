//! Runs a capture as WebAssembly, for `run.mjs`.
//!
//! To export a function takes `unsafe`. A program's `main` and its memory are exported anyway, so
//! the two sides leave each other bytes in a mailbox, which JavaScript finds by its label.

use std::error::Error;
use std::sync::Mutex;

use cdl_eval::{Context, MemoryState, Plan, Snapshot, parse_capture};

const LABEL: &[u8] = b"<mailbox>";

/// The label, and then the secret or zeros. The answer replaces both, and ends at the first zero.
static MAILBOX: Mutex<[u8; 4096]> = {
    let mut bytes = [0; 4096];
    bytes.split_at_mut(LABEL.len()).0.copy_from_slice(LABEL);
    Mutex::new(bytes)
};

fn main() {
    let mut mailbox = MAILBOX.lock().expect("there is one thread");
    let secret = mailbox[LABEL.len()..].first_chunk().copied();
    let secret = secret.filter(|secret| *secret != [0; 16]);
    let answer = run(secret).unwrap_or_else(|error| error.to_string());
    mailbox.fill(0);
    mailbox[..answer.len()].copy_from_slice(answer.as_bytes());
}

/// The events of two snapshots, a line for each, and then the state's head.
fn run(secret: Option<[u8; 16]>) -> Result<String, Box<dyn Error>> {
    let capture = include_str!("../../examples/orders/capture.cdl");
    let plan = Plan::compile(&parse_capture(capture)?)?;
    // The target has no threads, which must make no difference.
    let mut context = Context::at("2026-01-06T10:00:00Z".parse()?).with_threads(2);
    if let Some(secret) = secret {
        context = context.with_secret(secret);
    }
    let mut state = MemoryState::new();
    let monday = Snapshot::new(include_str!("../../examples/orders/monday.json"));
    state.apply(plan.observe(&state, monday.baseline(true), &context)?.delta)?;
    let tuesday = Snapshot::new(include_str!("../../examples/orders/tuesday.json"));
    let seen = plan.observe(&state, tuesday, &context)?;
    let mut lines: Vec<_> = seen.events.iter().map(ToString::to_string).collect();
    lines.push(seen.delta.head().to_owned());
    Ok(lines.join("\n"))
}
