//! These hold with and without `serde_json`'s `arbitrary_precision` and `preserve_order`.

use std::collections::BTreeMap;

use cdl_expr::{Timestamp, Value};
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
