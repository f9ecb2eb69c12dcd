//! Types and names print back to themselves, and a decoded value validates.

#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use cdl_expr::{
    ActionRef, CatalogNamespace, CodePattern, ConnectorCode, ConnectorCodePrefix, Construct,
    DeclaredName, Error, FailureCode, HttpStatusPattern, OperationKey, StandardErrorCode, StepPath,
    Type, VendorAuthScheme,
};
use cdl_fuzz::{assert_well_reported, grammars};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let case = grammars::TYPES.text("case", input);
    let (text, json) = case.split_once('\n').unwrap_or((&case, "null"));
    if let Some(of_type) = round_trip::<Type>(text) {
        decode(&of_type, json);
    }
    name::<ActionRef>(text);
    name::<CatalogNamespace>(text);
    name::<CodePattern>(text);
    name::<ConnectorCode>(text);
    name::<ConnectorCodePrefix>(text);
    name::<Construct>(text);
    name::<DeclaredName>(text);
    name::<FailureCode>(text);
    name::<HttpStatusPattern>(text);
    name::<OperationKey>(text);
    name::<StandardErrorCode>(text);
    name::<StepPath>(text);
    name::<VendorAuthScheme>(text);
});

fn round_trip<T: FromStr<Err = Error> + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    let report = |error: &Error| assert_well_reported(text, error.span().range(), error);
    let parsed: T = text.parse().inspect_err(report).ok()?;
    assert_eq!(
        parsed.to_string().parse().ok().as_ref(),
        Some(&parsed),
        "{text:?}"
    );
    Some(parsed)
}

/// A name has only one spelling.
fn name<T: FromStr<Err = Error> + Display + Debug + PartialEq>(text: &str) {
    if let Some(name) = round_trip::<T>(text) {
        assert_eq!(name.to_string(), text);
    }
}

fn decode(of_type: &Type, json: &str) {
    match of_type.decode_json(json) {
        Ok(value) => {
            assert!(of_type.validate(&value).is_ok(), "{json} as {of_type}");
            assert_eq!(
                of_type.decode_json(&value.to_string()).ok(),
                Some(value),
                "{json} as {of_type}"
            );
        }
        Err(mismatches) => {
            assert!(!mismatches.is_empty(), "{json} as {of_type}");
            mismatches
                .iter()
                .for_each(|mismatch| assert_well_reported(json, 0..0, mismatch));
        }
    }
}
