//! A state as bytes.

use cdl_eval::*;

use crate::feed::{Feed, NOTHING};

/// What [`history`] left, as the first version of `to_bytes` wrote it. Never write it again.
const VERSION_1: &[u8] = include_bytes!("../saved/version-1.bin");
const ONE_AND_TWO: &str = r#"[{"id":1,"v":1,"paid":false},{"id":2,"v":1,"paid":true}]"#;

fn feed(state: MemoryState) -> Feed {
    let capture = parse_capture(include_str!("../saved/capture.cdl")).unwrap();
    Feed {
        plan: Plan::compile(&capture).unwrap(),
        state,
        ..Feed::new("  key id")
    }
}

/// Leaves a timer on 1, 3 missing, and only a version of 4.
fn history() -> MemoryState {
    let mut feed = feed(MemoryState::new());
    feed.next(ONE_AND_TWO.replace(']', r#",{"id":3,"v":1,"paid":true}]"#));
    feed.update(Update::replace(r#"{"id":4,"v":4,"paid":true}"#));
    feed.update(Update::remove(r#"{"id":4,"v":5}"#));
    assert_eq!(feed.next(ONE_AND_TWO), NOTHING);
    feed.state
}

fn assert_goes_on(state: MemoryState) -> Counts {
    let mut feed = feed(state);
    let late = Update::replace(r#"{"id":4,"v":4,"paid":true}"#);
    assert_eq!((feed.update(late).len(), feed.counts().stale), (0, 1));
    feed.context = Context::at("2026-01-08T00:00:00Z".parse().unwrap());
    assert_eq!(feed.next(ONE_AND_TWO), ["Gone 3 {}", "Unpaid 1 {}"]);
    feed.counts()
}

#[test]
fn a_state_comes_back_whole() {
    let bytes = history().to_bytes();
    let state = MemoryState::from_bytes(&bytes).unwrap();
    assert_eq!(state.to_bytes(), bytes);
    assert_eq!(assert_goes_on(state).parsed, 0);
    let empty = MemoryState::from_bytes(&MemoryState::new().to_bytes()).unwrap();
    assert_eq!(empty.head().unwrap(), None);
}

#[test]
fn the_first_version_still_opens() {
    assert_goes_on(MemoryState::from_bytes(VERSION_1).unwrap());
}

#[test]
fn every_cut_and_every_changed_byte_is_noticed() {
    let kind = |bytes: &[u8]| MemoryState::from_bytes(bytes).unwrap_err().kind();
    for at in 0..VERSION_1.len() {
        let mut changed = VERSION_1.to_vec();
        changed[at] ^= 1;
        assert_eq!(
            [kind(&VERSION_1[..at]), kind(&changed)],
            [ErrorKind::State; 2]
        );
    }
    assert_eq!(kind(&[VERSION_1, b"\n"].concat()), ErrorKind::State);
}

#[test]
fn deep_items_open_only_under_limits_that_allow_them() {
    let item = |depth| {
        format!(
            r#"[{{"id":1,"a":{}{}}}]"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    let at_the_limit = Feed::new("  key id").after(&item(127));
    MemoryState::from_bytes(&at_the_limit.state.to_bytes()).unwrap();

    let (mut feed, mut limits) = (Feed::new("  key id"), Limits::default());
    limits.max_depth = 140;
    feed.context = feed.context.with_limits(limits);
    let bytes = feed.after(&item(135)).state.to_bytes();
    assert!(MemoryState::from_bytes(&bytes).is_err());
    assert_eq!(
        MemoryState::from_bytes_with(&bytes, limits).unwrap().len(),
        1
    );
}
