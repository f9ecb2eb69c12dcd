//! These hold with and without `serde_json`'s `arbitrary_precision` and `preserve_order`.

use std::collections::BTreeMap;

use cdl_expr::{Duration, Timestamp, Value};
use serde::{Deserialize, Serialize};

use crate::json;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Payment {
    Cash,
    Card(String),
    Split(u8, u8),
    Transfer { iban: String },
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Id(u32);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Order<'a> {
    name: &'a str,
    wide: (u64, i128, u128),
    weight: f32,
    note: Option<char>,
    placed: Timestamp,
    payments: BTreeMap<Id, Payment>,
}

#[test]
fn rust_types_go_there_and_back() {
    let payments = [
        Payment::Cash,
        Payment::Card("visa".into()),
        Payment::Split(1, 2),
        Payment::Transfer { iban: "X".into() },
    ];
    let order = Order {
        name: "bolts",
        wide: (u64::MAX, i128::MIN, u128::MAX),
        weight: 0.1,
        note: None,
        placed: Timestamp::UNIX_EPOCH,
        payments: (1..).map(Id).zip(payments).collect(),
    };
    let value = Value::from_serialize(&order).unwrap();
    assert_eq!(value.to_json(), serde_json::to_string(&order).unwrap());
    assert_eq!(serde_json::to_string(&value).unwrap(), value.to_json());
    assert_eq!(value.deserialize_into::<Order>().unwrap(), order);
}

#[test]
fn serde_json_values_go_there_and_back() {
    let text = r#"{"a":[1,-2,2.5,18446744073709551615,null,true],"b":{"c":"é"}}"#;
    let theirs: serde_json::Value = serde_json::from_str(text).unwrap();
    assert_eq!(Value::from_serialize(&theirs).unwrap().to_json(), text);
    assert_eq!(Value::deserialize(&theirs).unwrap().to_json(), text);
    assert_eq!(serde_json::from_str::<Value>(text).unwrap().to_json(), text);
    assert_eq!(serde_json::to_value(json(text)).unwrap(), theirs);
    assert_eq!(
        json(text).deserialize_into::<serde_json::Value>().unwrap(),
        theirs
    );
}

#[test]
fn arbitrary_precision_numbers_keep_their_digits() {
    #[derive(Serialize)]
    #[serde(rename = "$serde_json::private::Number")]
    struct StandIn {
        #[serde(rename = "$serde_json::private::Number")]
        digits: &'static str,
    }
    let number = StandIn { digits: "19.90" };
    assert_eq!(Value::from_serialize(&number).unwrap().to_json(), "19.90");
    let as_map = json(r#"{"$serde_json::private::Number": "19.90"}"#);
    assert_eq!(Value::deserialize(&as_map).unwrap().to_json(), "19.90");
}

#[test]
fn what_does_not_fit_is_an_error() {
    assert!(Value::from_serialize(&[f64::NAN]).is_err());
    assert!(Value::from_serialize(&f32::INFINITY).is_err());
    assert!(Value::from_serialize(&BTreeMap::from([([1], 1)])).is_err());
    assert!(json("256").deserialize_into::<u8>().is_err());
    assert!(json("1.5").deserialize_into::<i64>().is_err());
    assert!(
        json("18446744073709551616")
            .deserialize_into::<u64>()
            .is_err()
    );
    assert!(json("1e999").deserialize_into::<f64>().is_err());
    assert!(json("[1, 2, 3]").deserialize_into::<(u8, u8)>().is_err());
    assert!(serde_json::to_string(&json("1e999")).is_err());

    let deepest = json(&format!("{}{}", "[".repeat(128), "]".repeat(128)));
    assert_eq!(Value::from_serialize(&deepest).unwrap(), deepest);
    let too_deep = Value::from(vec![deepest]);
    assert!(Value::from_serialize(&too_deep).is_err());
    assert!(Value::deserialize(&too_deep).is_err());
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Plan {
    Retry { after: Duration },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Job {
    runs: BTreeMap<Timestamp, Vec<Option<Timestamp>>>,
    looks_like_one: String,
    extra: Value,
    #[serde(flatten)]
    plan: Plan,
}

#[test]
fn times_stay_times_at_any_depth_and_are_text_to_others() {
    let (at, after) = (Timestamp::UNIX_EPOCH, Duration::from_millis(-1500));
    let job = Job {
        runs: [(at, vec![Some(at), None])].into(),
        looks_like_one: at.to_string(),
        extra: vec![at.into(), after.into(), json("19.90")].into(),
        plan: Plan::Retry { after },
    };
    let value = Value::from_serialize(&job).unwrap();
    let part = |name| value.get(name).unwrap();
    let runs = part("runs").get("1970-01-01T00:00:00Z").unwrap();
    assert_eq!(runs.as_list().unwrap(), [at.into(), Value::Null]);
    assert_eq!(part("looks_like_one").type_name(), "string");
    assert_eq!(part("Retry").get("after"), Some(&after.into()));
    assert_eq!(part("extra"), &job.extra);

    let back: Job = value.deserialize_into().unwrap();
    assert_eq!(back, job);
    assert!(back.extra.to_json().ends_with(",19.90]"));
    assert_eq!(serde_json::to_string(&after).unwrap(), r#""-1s500ms""#);
}

#[test]
fn times_become_those_of_the_standard_library() {
    let length = std::time::Duration::from_millis(1500);
    let duration = |millis| Value::from(Duration::from_millis(millis));
    assert_eq!(duration(1500).deserialize_into(), Ok(length));
    assert!(
        duration(-1)
            .deserialize_into::<std::time::Duration>()
            .is_err()
    );
    let at = Value::from(Timestamp::from_millis(1500).unwrap());
    assert_eq!(at.deserialize_into(), Ok(std::time::UNIX_EPOCH + length));
}

#[test]
fn an_error_names_the_part_at_fault() {
    let error = json(r#"{"lines": [1, "two"]}"#).deserialize_into::<BTreeMap<String, Vec<u8>>>();
    assert!(
        error
            .unwrap_err()
            .to_string()
            .starts_with("lines[1]: invalid type")
    );
    let error = Value::from_serialize(&BTreeMap::from([("a", [0.5, f64::NAN])]));
    assert_eq!(
        error.unwrap_err().to_string(),
        "a[1]: NaN is not a finite number"
    );
}
