//! Canonical text reads back to the same value, and timestamps agree with `jiff`.

#![no_main]

use cdl_fuzz::{assert_well_reported, grammars};
use cdl_time::{Duration, Timestamp};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = grammars::TIME.text("time", input);
    check_duration(&text);
    check_timestamp(&text);
});

fn check_duration(text: &str) {
    let unsigned = text.parse::<Duration>().ok();
    let token = Duration::parse_prefix(text).ok().flatten();
    assert_eq!(
        token
            .filter(|(_, rest)| rest.is_empty())
            .map(|(whole, _)| whole),
        unsigned,
        "{text}"
    );

    match Duration::parse_signed(text) {
        Ok(duration) => {
            assert_eq!(
                unsigned,
                (!text.starts_with('-')).then_some(duration),
                "{text}"
            );
            assert_eq!(
                Duration::parse_signed(&duration.to_string()),
                Ok(duration),
                "{text}"
            );
        }
        Err(error) => {
            assert_eq!(unsigned, None, "{text}");
            assert_well_reported(text, error.span(), &error);
        }
    }
}

fn check_timestamp(text: &str) {
    let timestamp = match text.parse::<Timestamp>() {
        Ok(timestamp) => timestamp,
        Err(error) => return assert_well_reported(text, error.span(), &error),
    };
    assert_eq!(timestamp.to_string().parse(), Ok(timestamp), "{text}");
    if let Ok(theirs) = text.parse::<jiff::Timestamp>() {
        assert_eq!(theirs.try_into(), Ok(timestamp), "{text}");
    }
}
