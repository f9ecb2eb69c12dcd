use cdl_eval::*;

use crate::feed::*;

fn items(count: usize) -> String {
    list(count, |id| format!(r#"{{"id":{id},"status":"open"}}"#))
}

#[test]
fn a_mass_removal_takes_ten_items_and_more_than_the_share() {
    for (share, known, kept, is_refused) in [
        ("50%", 9, 0, false),
        ("50%", 10, 0, true),
        ("50%", 20, 10, false),
        ("50%", 21, 10, true),
        ("100%", 50, 0, false),
        ("2.5%", 400, 390, false),
        ("2.5%", 400, 389, true),
    ] {
        let mut feed = Feed::new(&format!(
            "  source file\n    max_removed {share}\n  key id\n  append Gone\n    when removed"
        ))
        .after(&items(known));
        let events = if is_refused {
            let error = feed.refused(items(kept));
            assert!(error.can_force() && error.is_refusal());
            assert_says(
                error,
                ErrorKind::MassRemoval,
                &format!(
                    "{} of the {known} known items, which is more than `max_removed` ({share})",
                    known - kept
                ),
            );
            feed.forced(&items(kept))
        } else {
            feed.next(items(kept))
        };
        assert_eq!(events.len(), known - kept);
    }
}

#[test]
fn a_field_that_is_gone_from_every_item_is_refused() {
    let capture = "  key id\n  append Changed\n    when status";
    let renamed = |count| items(count).replace("status", "state");
    let mut feed = Feed::new(capture).after(&items(10));
    assert_says(
        feed.refused(renamed(10)),
        ErrorKind::VanishedField,
        "`status` is gone from all 10 items",
    );
    assert_eq!(feed.forced(&renamed(10)).len(), 10);

    assert_eq!(
        Feed::new(capture).after(&items(9)).next(renamed(9)).len(),
        9
    );
    assert_eq!(
        Feed::new(capture)
            .after(&items(11))
            .next(renamed(11).replacen("state", "status", 1))
            .len(),
        10
    );
    assert_eq!(
        Feed::new(capture)
            .after(&items(10))
            .next(items(10).replace("\"open\"", "null"))
            .len(),
        10
    );
    assert_eq!(
        Feed::new("  key id\n  append Changed")
            .after(&items(10))
            .next(renamed(10))
            .len(),
        10
    );
}

#[test]
fn force_does_not_accept_broken_or_invalid_input() {
    let feed = Feed::new("  key id");
    for content in ["[", "[{}]"] {
        assert!(
            !feed
                .plan
                .observe(
                    &feed.state,
                    Snapshot::new(content).force(true),
                    &feed.context
                )
                .unwrap_err()
                .can_force()
        );
    }
}

#[test]
fn messages_keep_control_characters_out_of_a_terminal() {
    let error = Feed::new("  key id").refused(r#"[{"id":"\u001b[2J"},{"id":"\u001b[2J","a":1}]"#);
    assert_says(error, ErrorKind::InvalidItems, r"item `\u{1b}[2J`");
}
