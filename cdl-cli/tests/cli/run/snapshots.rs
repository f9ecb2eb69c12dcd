//! Bad snapshots and edited captures lose nothing and invent nothing.

use super::{CAPTURE, brief, cdl, events, orders, started};
use crate::sandbox::Sandbox;

fn csv(header: &str, paid: usize) -> String {
    let row = |id| format!("{id},{}\n", if id <= paid { "paid" } else { "new" });
    format!("{header}\n{}", (1..=30).map(row).collect::<String>())
}

/// Checks the refusal, what `status` makes of it, and the next good snapshot.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, name: &str, code: &str, cause: &str) {
    let run = cdl(sandbox, &format!("run orders.cdl {name}")).exits(1);
    assert_eq!(run.says(name).says(code).says(cause).stdout, "");
    let status = cdl(sandbox, "status orders.db").exits(1).stdout;
    assert!(status.contains(code) && status.contains(cause), "{status}");
    assert_eq!(events(sandbox, "run orders.cdl 1.json"), ["1 Moved 1"]);
    cdl(sandbox, "status orders.db").exits(0);
}

#[test]
fn a_bad_export_is_refused_and_the_next_is_compared_with_the_last_good_one() {
    let paid = orders(30, 30);
    let (unreadable, vanished) = ("snapshot.unreadable", "snapshot.vanished_field");
    for (name, content, code, cause) in [
        ("empty.json", "", unreadable, "empty"),
        ("empty.csv", "", unreadable, "empty"),
        ("cut.json", &paid[..paid.len() / 2], unreadable, "cut short"),
        (
            "page.json",
            "<!DOCTYPE html><title>502</title>",
            unreadable,
            "HTML",
        ),
        (
            "page.csv",
            "<!DOCTYPE html>\n<title>502</title>\n",
            unreadable,
            "HTML",
        ),
        (
            "error.json",
            r#"{"error": "try later"}"#,
            unreadable,
            "list",
        ),
        ("few.json", &orders(5, 5), "snapshot.mass_removal", "25"),
        ("none.json", "[]", "snapshot.mass_removal", "30"),
        ("renamed.csv", &csv("id,state", 30), vanished, "`status`"),
        (
            "renamed.json",
            &paid.replace("status", "state"),
            vanished,
            "`status`",
        ),
        (
            "twice.json",
            &paid.replace(r#""30""#, r#""1","x":1"#),
            "snapshot.invalid_item",
            "`1`",
        ),
    ] {
        let sandbox = started();
        sandbox.write(name, content);
        assert_refused(&sandbox, name, code, cause);
    }
}

#[test]
fn an_export_that_never_came_stands_refused() {
    assert_refused(&started(), "absent.json", "snapshot.io", "cannot read");
}

#[test]
fn the_snapshots_after_a_refused_one_go_on() {
    let sandbox = started();
    sandbox.write("none.json", "[]");
    let run = cdl(&sandbox, "run orders.cdl 1.json none.json 2.json").exits(1);
    assert_eq!(brief(&run.stdout), ["1 Moved 1", "2 Moved 2"]);
    cdl(&sandbox, "status orders.db").exits(0);
}

#[test]
fn force_accepts_a_mass_removal() {
    let sandbox = started();
    sandbox.write("none.json", "[]");
    cdl(&sandbox, "run orders.cdl none.json")
        .exits(1)
        .says("--force");
    assert_eq!(
        events(&sandbox, "run orders.cdl none.json --force").len(),
        30
    );
}

#[test]
fn a_new_map_entry_or_append_invents_no_event() {
    let sandbox = started();
    let more = "  map\n    status = status translate\n      \"new\" => open\n    label = `#${id}`\n  append Any\n";
    sandbox.write("orders.cdl", format!("{CAPTURE}{more}"));
    // Respaced, so that no item is known by its bytes.
    sandbox.write("0.json", orders(30, 0).replace(':', ": "));
    assert!(events(&sandbox, "run orders.cdl 0.json").is_empty());
    let run = cdl(&sandbox, "run orders.cdl 1.json").exits(0);
    assert_eq!(brief(&run.stdout), ["1 Moved 1", "2 Any 1"]);
    assert!(run.stdout.contains(r#"{"from":"open","to":"paid"}"#));
}

#[test]
fn a_renamed_field_can_be_followed_without_a_false_event() {
    let sandbox = started();
    let map = "  map\n    status = (state | default(status))\n";
    sandbox.write("orders.cdl", format!("{CAPTURE}{map}"));
    sandbox.write("1.csv", csv("id,state", 1));
    sandbox.write("2.csv", csv("id,state", 2));
    let forced = events(&sandbox, "run orders.cdl 1.csv --force");
    assert_eq!(forced, ["1 Moved 1"]);
    assert_eq!(events(&sandbox, "run orders.cdl 2.csv"), ["2 Moved 2"]);
}

#[test]
fn a_changed_key_or_name_is_refused_with_the_way_forward() {
    for (old, new, cause) in [
        ("key id", "key id, status", "key `id`"),
        ("Orders", "Sales", "`Sales`"),
    ] {
        let sandbox = started();
        let before = std::fs::read(sandbox.path("orders.db")).unwrap();
        sandbox.write("orders.cdl", CAPTURE.replace(old, new));
        let run = cdl(&sandbox, "run orders.cdl 1.json --force --to out.jsonl").exits(1);
        run.says("state.other_capture")
            .says(cause)
            .says("start a new state");
        assert!(std::fs::read(sandbox.path("orders.db")).unwrap() == before);

        let anew = "run orders.cdl 0.json 0.json --baseline --state new.db";
        assert!(events(&sandbox, anew).is_empty());
        sandbox.write("orders.cdl", CAPTURE);
        assert_eq!(events(&sandbox, "run orders.cdl 1.json"), ["1 Moved 1"]);
    }
}

#[test]
fn a_source_may_move_between_json_and_csv() {
    let sandbox = started();
    sandbox.write("0.csv", csv("id,status", 0));
    sandbox.write("1.csv", csv("id,status", 1));
    assert!(events(&sandbox, "run orders.cdl 0.csv").is_empty());
    assert_eq!(events(&sandbox, "run orders.cdl 1.csv"), ["1 Moved 1"]);
    assert_eq!(events(&sandbox, "run orders.cdl 2.json"), ["2 Moved 2"]);
}
