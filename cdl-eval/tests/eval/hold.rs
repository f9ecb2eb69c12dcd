use crate::feed::*;

const HOLDING: &str = "
    source file
      on_invalid hold
    key id
    map
      n = (n | int)
    append Set
      n = n
    append Gone
      when removed";

#[test]
fn a_held_item_keeps_its_old_state_and_is_reported_each_time() {
    let mut feed = Feed::new(HOLDING).after(r#"[{"id":1,"n":"1"},{"id":2,"n":"2"}]"#);
    let bad = r#"[{"id":1,"n":"x"},{"id":2,"n":"3"}]"#;
    assert_eq!(feed.next(bad), [r#"Set 2 {"n":3}"#]);
    assert_eq!(feed.next(bad), NOTHING);
    assert_eq!(feed.held().len(), 1);
    assert_eq!(feed.next(r#"[{"id":1,"n":"1"},{"id":2,"n":"3"}]"#), NOTHING);
    assert_eq!(feed.held(), NOTHING);
}

#[test]
fn neither_of_two_unequal_copies_goes_through() {
    let mut feed = Feed::new(HOLDING).after(r#"[{"id":1,"n":"1"}]"#);
    assert_eq!(
        feed.next(r#"[{"id":1,"n":"2"},{"id":1,"n":"3"},{"id":2,"n":"1"},{"id":2}]"#),
        NOTHING
    );
    assert_eq!((feed.held().len(), feed.state.len()), (2, 1));
}

#[test]
fn a_new_item_with_no_key_stops_removals_and_an_old_one_does_not() {
    let mut feed = Feed::new(HOLDING).after(r#"[{"id":1},{"id":2},{"id":3},{"total":3}]"#);
    assert_eq!(
        feed.next(r#"[{"id":1},{"id":2},{ "total": 3.0 }]"#),
        ["Gone 3 {}"]
    );
    assert_eq!(feed.next(r#"[{"id":1},{"n":"2"}]"#), NOTHING);
    assert_eq!(feed.counts().spared, 1);
    assert_eq!(feed.next(r#"[{"id":1}]"#), ["Gone 2 {}"]);
}

#[test]
fn a_renamed_key_never_removes_everything() {
    let mut feed = Feed::new(HOLDING).after(r#"[{"id":1}]"#);
    for _ in 0..2 {
        assert_eq!(feed.next(r#"[{"ident":1}]"#), NOTHING);
    }
}
