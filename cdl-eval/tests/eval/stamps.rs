//! The offer to omit what changes in every item.

use cdl_eval::*;

use crate::feed::*;

fn items(count: usize, item: impl Fn(usize) -> String) -> String {
    list(count, |id| format!(r#"{{"id":{id},{}}}"#, item(id)))
}

fn offered(feed: &mut Feed, snapshot: String) -> Vec<String> {
    feed.next(snapshot);
    let stamps = feed.last.as_ref().unwrap().stamps.clone();
    stamps.map(|it| it.paths).unwrap_or_default()
}

#[test]
fn a_stamp_is_offered_once() {
    let poll = |at: u32| items(100, |_| format!(r#""n":1,"fetched-at":{at}"#));
    let mut feed = Feed::new("  key id\n  append A\n    when n").after(&poll(1));
    assert_eq!(offered(&mut feed, poll(2)), [r#"$."fetched-at""#]);
    let stamps = feed.last.take().unwrap().stamps.unwrap();
    assert_eq!(
        stamps.to_string(),
        r#"`$."fetched-at"` changed in nearly every item, and the capture does not read it"#
    );
    assert!(
        stamps
            .hint()
            .starts_with(r#"write `omit $."fetched-at"` under `source`"#)
    );
    assert_eq!(offered(&mut feed, poll(3)), NOTHING);
}

#[test]
fn it_takes_many_items_and_one_member_in_nearly_all() {
    for (count, changed, wanted) in [(19, 19, 0), (20, 20, 1), (100, 89, 0), (100, 90, 1)] {
        let poll = |at: u32| {
            items(count, |id| {
                format!(r#""at":{}"#, at * u32::from(id < changed))
            })
        };
        let mut feed = Feed::new("  key id").after(&poll(1));
        assert_eq!(
            offered(&mut feed, poll(2)).len(),
            wanted,
            "{changed} of {count}"
        );
    }
    let poll = |at: u32| items(100, |id| format!(r#""f{}":{at}"#, id % 2));
    assert_eq!(
        offered(&mut Feed::new("  key id").after(&poll(1)), poll(2)),
        NOTHING
    );
}

#[test]
fn what_the_capture_reads_in_any_way_is_not_offered() {
    let poll = |at: u32| {
        items(30, |_| {
            format!(r#""at":{at},"by":{{"at":{at},"n":1}},"lines":[{{"n":1,"at":{at}}}]"#)
        })
    };
    let lines = "  children lines identified by n\n    append A\n     ";
    for (rest, wanted) in [
        ("  append A", "at by.at lines.at"),
        ("  append A\n    x = $.at\n    y = $.by.n", "by.at lines.at"),
        ("  append A\n    x = $.by\n    y = $.lines", "at"),
        ("  append A\n    x = $", ""),
        ("  map\n    b = by\n  nested b\n    append A", "at lines.at"),
        ("  nested by\n    append A\n      x = $", "at lines.at"),
        (
            "  children by identified by $member\n    append A",
            "at lines.at",
        ),
        (&format!("{lines} x = $.n"), "at by.at lines.at"),
        (&format!("{lines} x = $.at"), "by.at"),
        (&format!("{lines} x = $parent"), ""),
    ] {
        let mut feed = Feed::new(&format!("  key id\n{rest}")).after(&poll(1));
        assert_eq!(offered(&mut feed, poll(2)).join(" "), wanted, "{rest}");
    }
    let mut feed = Feed::new("  source file\n    version at\n  key id").after(&poll(1));
    assert_eq!(offered(&mut feed, poll(2)), ["by.at", "lines.at"]);
}

#[test]
fn a_column_is_read_in_any_letter_case_and_a_new_format_is_no_stamp() {
    let poll = |at: u32| {
        (0..30).fold("id,AT,Seen\n".to_owned(), |csv, id| {
            csv + &format!("{id},{at},{at}\n")
        })
    };
    let mut feed = Feed::csv("  key id\n  append A\n    when at").after(&poll(1));
    assert_eq!(offered(&mut feed, poll(2)), ["Seen"]);

    let mut feed = Feed::new("  key id").after(&items(30, |_| r#""AT":1,"Seen":1"#.into()));
    feed.format = Format::Csv;
    assert_eq!(offered(&mut feed, poll(1)), NOTHING);
}

#[test]
fn a_capture_that_omits_already_is_not_told_to_repeat_the_setting() {
    let poll = |at: u32| items(30, |_| format!(r#""at":{at},"seen":{at}"#));
    let mut feed = Feed::new("  source file\n    omit at\n  key id").after(&poll(1));
    assert_eq!(offered(&mut feed, poll(2)), ["seen"]);
    let hint = feed.last.unwrap().stamps.unwrap().hint();
    assert!(hint.starts_with("add `seen` to `omit`"), "{hint}");
}
