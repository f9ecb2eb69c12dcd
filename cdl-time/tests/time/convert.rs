use std::time::{self, SystemTime};

use cdl_time::{Duration, Timestamp};
use jiff::SignedDuration;

use crate::at;

#[test]
fn an_instant_is_cut_toward_the_past() {
    let expected = Ok(at("1969-12-31T23:59:59.999Z"));
    assert_eq!(
        (time::UNIX_EPOCH - time::Duration::from_micros(1)).try_into(),
        expected
    );
    assert_eq!(
        jiff::Timestamp::from_nanosecond(-1).unwrap().try_into(),
        expected
    );
}

#[test]
fn a_duration_is_cut_toward_zero() {
    assert_eq!(
        time::Duration::from_micros(1999).try_into(),
        Ok(Duration::from_millis(1))
    );
    assert_eq!(
        SignedDuration::from_micros(-1999).try_into(),
        Ok(Duration::from_millis(-1))
    );
}

#[test]
fn values_in_range_come_back() {
    for timestamp in [
        at("1900-01-01T00:00:00.001Z"),
        at("2026-05-06T07:08:09.010Z"),
    ] {
        assert_eq!(
            SystemTime::try_from(timestamp).unwrap().try_into(),
            Ok(timestamp)
        );
        assert_eq!(
            jiff::Timestamp::try_from(timestamp).unwrap().try_into(),
            Ok(timestamp)
        );
    }
    assert_eq!(
        time::Duration::try_from(Duration::MAX).unwrap().try_into(),
        Ok(Duration::MAX)
    );
    assert_eq!(
        SignedDuration::from(Duration::MIN).try_into(),
        Ok(Duration::MIN)
    );
}

#[test]
fn values_out_of_range_are_errors() {
    assert!(time::Duration::try_from(Duration::from_millis(-1)).is_err());
    assert!(Duration::try_from(time::Duration::MAX).is_err());
    assert!(Duration::try_from(SignedDuration::MIN).is_err());
    assert!(jiff::Timestamp::try_from(Timestamp::MAX).is_err());
    assert_eq!(
        Timestamp::try_from(jiff::Timestamp::MIN)
            .unwrap_err()
            .to_string(),
        "the value is out of range for a timestamp (the years 0000 to 9999)",
    );
}

#[test]
#[cfg(feature = "serde")]
fn serde_uses_the_canonical_text() {
    let json = r#"["2026-01-01T00:00:00.250Z","-1h30m"]"#;
    let values = (
        at("2026-01-01T01:00:00.25+01:00"),
        Duration::from_millis(-5_400_000),
    );
    assert_eq!(serde_json::to_string(&values).unwrap(), json);
    assert_eq!(
        serde_json::from_str::<(Timestamp, Duration)>(json).unwrap(),
        values
    );
    assert_eq!(
        serde_json::from_str::<Duration>(r#""2w""#)
            .unwrap_err()
            .to_string(),
        "not a duration such as `1h30m`: expected a unit, found `w` at line 1 column 4",
    );
}

#[test]
#[cfg(feature = "chrono")]
fn chrono_values_convert() {
    use chrono::{DateTime, TimeDelta, Utc};

    for timestamp in [Timestamp::MIN, Timestamp::MAX] {
        assert_eq!(DateTime::from(timestamp).try_into(), Ok(timestamp));
    }
    let before_epoch = DateTime::from_timestamp_nanos(-1);
    assert_eq!(before_epoch.try_into(), Ok(at("1969-12-31T23:59:59.999Z")));
    assert!(Timestamp::try_from(DateTime::<Utc>::MAX_UTC).is_err());
    assert_eq!(
        TimeDelta::try_from(Duration::MAX).map(Duration::from),
        Ok(Duration::MAX)
    );
    assert!(TimeDelta::try_from(Duration::MIN).is_err());
}
