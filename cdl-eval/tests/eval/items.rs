//! Snapshots of a host's own values and tables.

use cdl_eval::{Context, Counts, Draft, Error, Format, MemoryState, Plan, Snapshot, parse_capture};
use serde_json::json;

fn plan() -> Plan {
    let capture = "capture Stock\n  key id\n  append Seen\n    name = $.name";
    Plan::compile(&parse_capture(capture).unwrap()).unwrap()
}

fn now() -> Context {
    Context::at("2026-01-05T10:00:00Z".parse().unwrap())
}

fn take(state: &mut MemoryState, snapshot: Snapshot<'_>) -> Result<(Vec<String>, Counts), Error> {
    let seen = plan().observe(state, snapshot, &now())?;
    state.apply(seen.delta)?;
    Ok((
        seen.events.iter().map(ToString::to_string).collect(),
        seen.counts,
    ))
}

#[test]
fn only_the_values_that_changed_are_decoded() {
    let mut state = MemoryState::new();
    let mut items: Vec<_> = (0..100).map(|id| json!({"id": id, "name": "a"})).collect();
    take(&mut state, Snapshot::new(&json!(items).to_string())).unwrap();
    assert!(
        take(&mut state, Snapshot::from_items(&items))
            .unwrap()
            .0
            .is_empty()
    );
    items[40]["name"] = json!("b");
    let (events, counts) = take(&mut state, Snapshot::from_items(&items)).unwrap();
    assert_eq!(
        (events, counts.parsed),
        (vec![r#"Seen 40 {"name":"b"}"#.to_owned()], 1)
    );
}

#[test]
fn rows_equal_the_same_csv() {
    let mut state = MemoryState::new();
    take(
        &mut state,
        Snapshot::new("id,name\n1,a\n2,\n").format(Format::Csv),
    )
    .unwrap();
    let rows = |name| Snapshot::from_rows(["Name", "ID"], [[" a", "1"], [name, "2"]]);
    assert!(take(&mut state, rows("")).unwrap().0.is_empty());
    assert_eq!(
        take(&mut state, rows("b")).unwrap().0,
        [r#"Seen 2 {"name":"b"}"#]
    );
}

#[test]
fn what_cannot_be_decoded_refuses_the_snapshot_at_its_place() {
    let ragged = Snapshot::from_rows(["id", "name"], [vec!["1", "a"], vec!["2"]]);
    let error = take(&mut MemoryState::new(), ragged).unwrap_err();
    assert_eq!(
        (error.code(), error.place().unwrap().line),
        ("snapshot.unreadable", 2)
    );
}

#[test]
fn they_can_be_drafted_from_and_sampled() {
    let rows = || Snapshot::from_rows(["ID", "names"], [["1", "a"], ["2", "b"]]);
    assert!(
        Draft::new(rows(), None, &now())
            .unwrap()
            .to_string()
            .contains("key ID")
    );
    assert_eq!(
        plan().sample(rows(), &now()).warnings()[0].hint(),
        Some("did you mean `names`?")
    );
}
