use cdl_eval::*;

use crate::feed::*;

#[test]
fn a_key_is_text() {
    let mut feed = Feed::new("  key id\n  append Added\n    when added").after(r#"[{"id":1}]"#);
    assert_eq!(feed.next(r#"[{"id":"1"}]"#), NOTHING);
    assert_eq!(
        feed.next(r#"[{"id":10e-1},{"id":"01"},{"id":1e200}]"#),
        ["Added 01 {}", "Added 1e200 {}"]
    );
}

#[test]
fn the_key_is_read_before_mapping() {
    assert_eq!(
        Feed::new("  key id\n  map\n    id = other\n  append Seen").next(r#"[{"id":1,"other":2}]"#),
        ["Seen 1 {}"]
    );
}

#[test]
fn the_parts_of_a_composite_key_cannot_run_together() {
    let mut feed = Feed::new("  key a, b.c\n  append Seen");
    assert_eq!(
        feed.next(r#"[{"a":"x/y","b":{"c":"%"}},{"a":"x","b":{"c":"y/%"}}]"#),
        ["Seen x%2Fy/%25 {}", "Seen x/y%2F%25 {}"]
    );
}

#[test]
fn members_are_items_whatever_they_hold() {
    let mut feed = Feed::new("  key $member\n  append Set\n    name = $member\n    to = $\n  append Gone\n    when removed")
        .after(r#"{"USD": 1.10, "SEK": {"rate": 11}, "NOK": 12}"#);
    assert_eq!(
        feed.next(r#"{"USD": 1.1, "DKK": {"rate": 11}, "SEK" : {"rate": 11}, "NOK": null}"#),
        [r#"Set DKK {"name":"DKK","to":{"rate":11}}"#, "Gone NOK {}"]
    );
}

#[test]
fn with_no_key_the_document_is_the_item() {
    let mut feed = Feed::new("  append Changed\n    when status").after(r#"{"status":"up"}"#);
    assert_eq!(feed.next(r#"{"status":"down"}"#), ["Changed Test {}"]);
    assert_says(feed.refused("[{}]"), ErrorKind::Unreadable, "`key id`");
    assert_says(
        feed.refused(r#"{"error":"busy"}"#),
        ErrorKind::VanishedField,
        "error message",
    );
}

#[test]
fn unusable_keys_are_listed_with_their_places() {
    let error = Feed::new("  key id").refused("[\n{},\n{\"id\":\" \"}, {\"id\":true},\n7\n]");
    assert_eq!(
        error.to_string(),
        "4 items are invalid
  line 2, column 1: the key `id` is missing
  line 3, column 1: the key `id` is blank
  line 3, column 13: the key `id` is a bool, not text or a number
  line 4, column 1: it is a number, not an object
help: mend the items or the capture, or set `on_invalid hold` to let the other items through"
    );
    let error = Feed::new("  key id").refused(list(25, |_| "{}".into()));
    assert_eq!(
        (error.message(), error.problems().len()),
        ("25 items are invalid", 10)
    );
}

#[test]
fn equal_copies_count_once_and_unequal_ones_are_refused() {
    let (one, respelt, two) = (
        r#"{"id":1,"a":1}"#,
        r#"{"a":1.0,"id":1}"#,
        r#"{"id":1,"a":2}"#,
    );
    for before in ["", one, two] {
        let mut feed = Feed::new("  key id\n  append Seen").after(&format!("[{before}]"));
        for copies in [[one, two, two], [two, one, one], [one, respelt, two]] {
            assert_says(
                feed.refused(format!("[{}]", copies.join(","))),
                ErrorKind::InvalidItems,
                "item `1`: a different item",
            );
        }
        assert_eq!(
            feed.next(format!("[{one},{respelt},{one}]")).len(),
            usize::from(before != one)
        );
    }
}

#[test]
fn of_copies_on_two_pages_the_later_counts() {
    let (one, two) = (r#"[{"id":1,"a":1}]"#, r#"[{"id":1,"a":2}]"#);
    let mut feed = Feed::new("  key id\n  append Seen\n    a = a").after(one);
    assert_eq!(
        feed.take(Snapshot::new(two).then(Snapshot::new(one))),
        NOTHING
    );
    assert_eq!(
        feed.take(
            Snapshot::new(one)
                .then(Snapshot::new(two))
                .then(Snapshot::new("[]"))
        ),
        [r#"Seen 1 {"a":2}"#]
    );
    let broken = Snapshot::new(one).then(Snapshot::new("[{"));
    assert_says(
        feed.plan
            .observe(&feed.state, broken, &feed.context)
            .unwrap_err(),
        ErrorKind::Unreadable,
        "page 2, line 1",
    );
}

#[test]
fn keys_whose_short_hashes_collide_stay_apart() {
    // Among 160,000 keys, some share the 32 bits that the index holds; this secret gives several.
    let mut feed = Feed::new("  key $");
    feed.context = context().with_secret([1; 16]).with_threads(2);
    feed.next(list(80_000, |id| id.to_string()));
    feed.next(list(160_000, |id| id.to_string()));
    assert_eq!(
        feed.counts().to_string(),
        "160000 items, 80000 added, 0 changed, 0 removed"
    );
}
