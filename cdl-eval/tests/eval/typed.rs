//! A host's own types, as items and as events.

use std::cell::Cell;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};

use cdl_eval::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::feed::{Feed, NOTHING, assert_says};

#[derive(Serialize)]
struct Item<T> {
    id: u32,
    value: T,
}

fn one<T>(value: T) -> [Item<T>; 1] {
    [Item { id: 1, value }]
}

fn feed() -> Feed {
    Feed::new("  key id\n  append Seen\n    value = $.value")
}

fn event(json: &str) -> Event {
    feed().after(json).last.unwrap().events.remove(0)
}

#[test]
fn an_item_has_the_shape_that_serde_json_gives_it() {
    #[derive(Serialize)]
    enum Shape {
        Unit,
        New(Option<char>),
        Pair(i128, f32),
        Named {
            list: Vec<()>,
            map: BTreeMap<i8, bool>,
        },
    }
    let value = (
        [
            Shape::Unit,
            Shape::New(None),
            Shape::New(Some('"')),
            Shape::Pair(i128::MIN, 0.1),
        ],
        Shape::Named {
            list: vec![(), ()],
            map: [(-1, true), (2, false)].into(),
        },
        serde_json::value::RawValue::from_string("19.90".into()).unwrap(),
        (json!({}), Timestamp::UNIX_EPOCH),
    );
    let expected = format!(
        r#"Seen 1 {{"value":{}}}"#,
        serde_json::to_string(&value).unwrap()
    );
    assert_eq!(feed().take(Snapshot::from_items(one(&value))), [&*expected]);
    assert_eq!(
        feed().update(Update::replace_items(&one(&value))),
        [expected]
    );
}

#[test]
fn the_order_of_a_hash_map_or_set_is_no_change() {
    let fresh = || {
        let set = || (0..40).collect::<HashSet<u8>>();
        one((0..40).map(|n| (n, set())).collect::<HashMap<u8, _>>())
    };
    let mut feed = feed();
    let first = feed.take(Snapshot::from_items(fresh()));
    assert_eq!(feed.take(Snapshot::from_items(fresh())), NOTHING);
    assert_eq!(feed.counts().parsed, 0);
    assert_eq!(feed.update(Update::replace_items(&fresh())), NOTHING);
    assert_eq!(self::feed().take(Snapshot::from_items(fresh())), first);

    feed.take(Snapshot::from_items(one(vec![1, 2])));
    assert_eq!(
        feed.take(Snapshot::from_items(one(vec![2, 1]))),
        [r#"Seen 1 {"value":[2,1]}"#]
    );
}

#[test]
fn what_cannot_be_json_is_refused_and_named() {
    fn assert_refused(value: impl Serialize + Sync, kind: ErrorKind, text: &str) {
        let (feed, items) = (
            Feed::new("  source api\n    on_invalid hold\n  key id"),
            one(value),
        );
        let snapshot = Snapshot::from_items(&items);
        let error = feed
            .plan
            .observe(&feed.state, snapshot, &feed.context)
            .unwrap_err();
        assert_eq!(error.place().unwrap().line, 1);
        assert_says(error, kind, text);
        assert_says(
            feed.refused_update(Update::replace_items(&items)),
            kind,
            text,
        );
    }
    struct Endless;
    impl Serialize for Endless {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq([Endless])
        }
    }
    let bad = ErrorKind::Unreadable;
    assert_refused(
        f64::NAN,
        bad,
        "`value` cannot be JSON: NaN is not a finite number",
    );
    assert_refused(
        one(Some(f32::INFINITY)),
        bad,
        "`value.value` cannot be JSON: inf",
    );
    assert_refused(BTreeMap::from([((1, 2), 3)]), bad, "a map's key must be");
    let too_early = std::time::UNIX_EPOCH - std::time::Duration::from_secs(1);
    assert_refused(too_early, bad, "must be later than");
    assert_refused(Endless, ErrorKind::Limit, "nests deeper");
}

#[test]
fn typed_updates_replace_merge_and_remove_whatever_the_settings_for_text() {
    for setting in ["items data", "format csv", "encoding latin1"] {
        let appends = "  append Seen\n    value = $.value\n  append Gone\n    when removed";
        let mut feed = Feed::new(&format!(
            "  source webhook\n    {setting}\n  key id\n{appends}"
        ));
        let [item] = one(json!({"a": "é"}));
        assert_eq!(
            feed.update(Update::replace_items(&item)),
            [r#"Seen 1 {"value":{"a":"é"}}"#]
        );
        assert_eq!(
            feed.update(Update::merge_items(&one(json!({"b": 2})))),
            [r#"Seen 1 {"value":{"a":"é","b":2}}"#]
        );
        assert_eq!(
            feed.update(Update::replace_items(&Vec::<u8>::new())),
            NOTHING
        );
        assert_eq!(feed.update(Update::remove_items(&one(()))), ["Gone 1 {}"]);
    }
}

#[test]
fn an_event_decodes_by_its_name() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Data<T> {
        value: T,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    enum Unit {
        Seen,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    enum Wrapped {
        Seen(Data<u128>),
    }
    #[derive(Debug, PartialEq, Deserialize)]
    enum Open {
        Gone,
        #[serde(other)]
        Other,
    }
    #[derive(Debug, Deserialize)]
    enum Closed {
        Gone,
    }
    let event = event(&format!(r#"[{{"id": 1, "value": {}}}]"#, u128::MAX));
    assert_eq!(event.decode::<Unit>().unwrap(), Unit::Seen);
    assert_eq!(event.decode::<Open>().unwrap(), Open::Other);
    assert_eq!(
        event.decode::<Wrapped>().unwrap(),
        Wrapped::Seen(Data { value: u128::MAX })
    );
    assert_eq!(event.decode::<Data<u128>>().unwrap().value, u128::MAX);
    let kind = ErrorKind::Decode;
    assert_says(
        event.decode::<Closed>().unwrap_err(),
        kind,
        "unknown variant `Seen`",
    );
    let error = event.decode::<Data<bool>>().unwrap_err();
    assert_says(
        error,
        kind,
        "cannot decode `Seen` of item `1`: `value`: invalid type",
    );
}

#[test]
fn an_event_serializes_as_its_line_with_every_digit() {
    let event = event(r#"[{"id": 1, "value": [19.90, 0.12345678901234567890123, 1e999]}]"#);
    let mut line = Vec::new();
    outbox::Entry::new(&event, 1).write_json(&mut line);
    let line = String::from_utf8(line).unwrap().replace(r#""seq":1,"#, "");
    assert_eq!(serde_json::to_string(&event).unwrap(), line);
    assert_eq!(Value::from_serialize(&event).unwrap().to_json(), line);
}

#[test]
fn a_value_or_an_event_as_an_item_keeps_every_digit() {
    let mut feed = feed();
    for number in [
        "19.90",
        "0.10000000000000000001",
        "0.10000000000000000002",
        "1e999",
    ] {
        let expected = [format!(r#"Seen 1 {{"value":[{number}]}}"#)];
        let item = one(Value::from_json(&format!("[{number}]")).unwrap());
        assert_eq!(feed.take(Snapshot::from_items(&item)), expected);
        assert_eq!(self::feed().update(Update::replace_items(&item)), expected);
        let event = one(feed.last.as_ref().unwrap().events[0].clone());
        assert!(self::feed().take(Snapshot::from_items(event))[0].contains(number));
    }
}

#[test]
fn the_order_of_a_heap_or_of_flattened_members_is_no_change() {
    #[derive(Serialize)]
    struct Flat {
        #[serde(flatten)]
        rest: HashMap<String, Option<HashSet<u8>>>,
        heap: BinaryHeap<u8>,
    }
    let flat = |heap: [u8; 3]| {
        let rest = (0..20).map(|n| (n.to_string(), Some((0..20).collect())));
        one(Flat {
            rest: rest.collect(),
            heap: heap.into(),
        })
    };
    let mut feed = feed();
    feed.take(Snapshot::from_items(flat([3, 2, 1])));
    assert_eq!(feed.take(Snapshot::from_items(flat([3, 1, 2]))), NOTHING);
}

#[test]
fn any_iterator_can_be_collected_and_gives_what_from_items_does() {
    let items = |values: [f64; 3]| {
        let items = values.into_iter().zip(1..);
        Vec::from_iter(items.map(|(value, id)| Item {
            id,
            value: Cell::new(value),
        }))
    };
    let (mut feed, good) = (feed(), items([0.1, -0.0, 1e300]));
    assert_eq!(feed.take(good.iter().collect()).len(), 3);
    assert_eq!(feed.take(Snapshot::from_items(good)), NOTHING);
    assert_eq!(feed.counts().parsed, 0);

    let bad = items([0.2, f64::NAN, 1e300]);
    for snapshot in [bad.iter().collect(), Snapshot::from_items(bad)] {
        let error = (feed.plan).observe(&feed.state, snapshot.force(true), &feed.context);
        assert_says(error.unwrap_err(), ErrorKind::Unreadable, "line 2");
    }
}

#[test]
fn what_goes_in_as_an_item_comes_out_of_its_event() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Unit,
        New(Option<char>),
        Pair(i128, f32),
        Named { by_number: BTreeMap<i8, bool> },
    }
    #[derive(Debug, PartialEq, Deserialize)]
    enum Change<T> {
        Seen { value: T },
    }
    fn assert_returns<T>(value: T)
    where
        T: Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug + Sync,
    {
        let mut feed = feed();
        feed.update(Update::replace_items(&one(&value)));
        let event = feed.last.unwrap().events.remove(0);
        assert_eq!(event.decode::<Change<T>>().unwrap(), Change::Seen { value });
    }
    assert_returns([
        Shape::Unit,
        Shape::New(None),
        Shape::Pair(i128::MIN, 0.1),
        Shape::Named {
            by_number: [(-1, true)].into(),
        },
    ]);
    assert_returns([f64::MAX, f64::MIN_POSITIVE, 5e-324, 0.1 + 0.2, 1e21, 3.0]);
    assert_returns([f32::MAX, f32::MIN_POSITIVE, 16_777_216.0, 7.038_531e-26]);
    assert_returns((u64::MAX, u128::MAX, None::<u8>, Some(String::new())));
    assert_returns((Timestamp::MAX, "90m".parse::<Duration>().unwrap()));
    assert_returns(std::time::UNIX_EPOCH + std::time::Duration::new(1, 2));
    assert_returns(std::time::Duration::new(1, 2));
}

#[test]
fn a_variant_may_wrap_a_unit_struct() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Seen;
    #[derive(Debug, PartialEq, Deserialize)]
    enum Change {
        Seen(Seen),
    }
    let event = event(r#"[{"id": 1, "value": 2}]"#);
    assert_eq!(event.decode::<Change>().unwrap(), Change::Seen(Seen));
}

#[test]
fn a_decoded_number_keeps_its_digits_in_a_value_and_never_becomes_infinite() {
    let numbers = "[19.90,0.10000000000000000001,1e300]";
    let event = event(&format!(r#"[{{"id": 1, "value": {numbers}}}]"#));
    let decoded: HashMap<String, Value> = event.decode().unwrap();
    assert_eq!(decoded["value"].to_json(), numbers);
    let error = event.decode::<HashMap<String, Vec<f32>>>().unwrap_err();
    assert_says(error, ErrorKind::Decode, "does not fit a 32-bit float");
}
