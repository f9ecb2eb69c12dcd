//! We accept the JSON that `serde_json` does, and the fast and the plain path agree on any history.
//!
//! The first byte picks the capture, the format and the size of each read. The rest is snapshots,
//! separated by `~`. In each but the first, `^` stands for the next line of the one before, so that
//! items often repeat. One that starts with `!` is forced.

#![no_main]

use std::sync::LazyLock;

use cdl_eval::{ErrorKind, Format, Plan, parse_capture};

#[path = "../../cdl-eval/tests/eval/plain.rs"]
mod plain;

const APPENDS: &str = "
  map
    split b by \",\"
      b.x
      c
  append Any
    tag $.a
    all = $
    text = `${a}`
  append Grew
    when becomes `a > 1`
  append Gone
    when removed
      was = $previous
  children l identified by k
    map
      m = a
    append Child
      m = m
  nested n
    append Nested
      when a";

const HEADS: [&str; 6] = [
    "key k",
    "key k\n  source file\n    on_invalid hold",
    "key k, j\n  source file\n    items d.e",
    "key $member\n  source file\n    on_invalid hold",
    "key $",
    "",
];

static PLANS: LazyLock<[Plan; 6]> =
    LazyLock::new(|| HEADS.map(|head| compile(&format!("{head}{APPENDS}"))));
static IN_ENVELOPE: LazyLock<Plan> =
    LazyLock::new(|| compile("key k\n  source file\n    items items"));

fn compile(body: &str) -> Plan {
    Plan::compile(&parse_capture(&format!("capture Fuzzed\n  {body}")).unwrap()).unwrap()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, history)) = input.split_first() else {
        return;
    };
    let choice = usize::from(choice);
    let (format, read_size) = (
        [Format::Json, Format::Ndjson, Format::Csv][choice / 6 % 3],
        1 + choice / 18 * 5,
    );
    let mut paths = plain::BothPaths::new(PLANS[choice % 6].clone());
    let mut last = Vec::new();
    for written in history.split(|&byte| byte == b'~').take(8) {
        let unforced = written.strip_prefix(b"!");
        let mut lines = last.split_inclusive(|&byte| byte == b'\n');
        let expand = |byte| {
            if byte == &b'^' {
                lines.next().unwrap_or_default()
            } else {
                std::slice::from_ref(byte)
            }
        };
        let snapshot: Vec<u8> = unforced
            .unwrap_or(written)
            .iter()
            .flat_map(expand)
            .copied()
            .collect();
        if let Ok(seen) = paths.observe(&snapshot, format, unforced.is_some(), read_size) {
            seen.events
                .iter()
                .for_each(|event| _ = (event.data(), event.tags()));
            // A held item without a key puts off removals once, so only then can more follow.
            let again = paths.observe(&snapshot, format, true, read_size).unwrap();
            assert!(again.events.is_empty() || seen.counts.spared > 0);
        }
        if format != Format::Csv {
            agree_with_serde_json(&snapshot, read_size);
        }
        last = snapshot;
    }
});

/// Checks `value` where the reader only walks over it, and where it is part of an item.
fn agree_with_serde_json(value: &[u8], read_size: usize) {
    for (before, after) in [
        (r#"{"x":"#, r#","items":[]}"#),
        (r#"{"items":[{"k":1,"x":"#, "}]}"),
    ] {
        let text = [before.as_bytes(), value, after.as_bytes()].concat();
        let ours = plain::BothPaths::new(IN_ENVELOPE.clone()).observe(
            &text,
            Format::Json,
            false,
            read_size,
        );
        let agree = match (ours, serde_json::from_slice::<serde_json::Value>(&text)) {
            (Err(_), Err(_)) | (Ok(_), Ok(_)) => true,
            // Our numbers have any size, and our depth limit counts from each item.
            (Ok(_), Err(theirs)) => ["out of range", "recursion limit"]
                .iter()
                .any(|cause| theirs.to_string().contains(cause)),
            // Valid JSON may still hold no valid items.
            (Err(ours), Ok(_)) => {
                ours.kind() == ErrorKind::InvalidItems
                    || ["at `items`", "the envelope has"]
                        .iter()
                        .any(|start| ours.message().starts_with(start))
            }
        };
        assert!(agree, "{}", String::from_utf8_lossy(&text));
    }
}
