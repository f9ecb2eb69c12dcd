//! Telling a host's failure from bad data.

use std::error::Error as _;
use std::io;

use cdl_expr::{Environment, Error, Expression};

fn failure(text: &str) -> Error {
    let lookup = |_: i64| Err::<bool, _>(io::Error::from(io::ErrorKind::TimedOut));
    let environment = Environment::new().with_filter("lookup", "", lookup);
    let program = environment.compile(&Expression::parse(text).unwrap());
    let data = crate::json(r#"{"huge": 99999999999999999999, "word": "a"}"#);
    program.unwrap().evaluate(&data).unwrap_err()
}

#[test]
fn a_filters_own_error_comes_through_whatever_is_around_it() {
    for text in [
        "1 | lookup",
        "1 | lookup | default(true)",
        "1 | lookup or true",
        "[1 | lookup]",
    ] {
        let error = failure(text);
        assert!(error.is_host_failure(), "{text}");
        assert_eq!(error.kind(), cdl_expr::ErrorKind::HostFilter);
        assert_eq!(&text[error.span().range()], "lookup");
        let cause = error.source().unwrap().downcast_ref::<io::Error>();
        assert_eq!(cause.unwrap().kind(), io::ErrorKind::TimedOut);
    }
}

#[test]
fn bad_data_is_no_host_failure() {
    for text in ["word | lookup", "huge | lookup", "1 / 0"] {
        let error = failure(text);
        assert!(
            !error.is_host_failure() && error.source().is_none(),
            "{text}"
        );
    }
}
