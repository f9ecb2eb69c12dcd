//! Runs `tests/grammar/LABEL.txt`, one file to a production.
//!
//! A file names its parser, then has lines `accept «text»` and `reject «text»`. A rejection has
//! that parser's usual code unless another follows it. `⇥` is a tab and `⏎` a line break.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};
use std::fs;
use std::str::FromStr;

use cdl_expr::{Duration, Expression, Map, Timestamp};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/grammar");

/// Gives the code of a rejection.
type Parse = fn(&str) -> Result<(), &'static str>;

/// What is accepted must also print as text that parses back to it.
fn round_trip<T: FromStr<Err: Debug> + Display + Debug + PartialEq>(
    text: &str,
) -> Result<(), T::Err> {
    let parsed: T = text.parse()?;
    assert_eq!(parsed.to_string().parse::<T>().unwrap(), parsed, "{text}");
    Ok(())
}

fn ours<T: FromStr<Err = cdl_expr::Error> + Display + Debug + PartialEq>(
    text: &str,
) -> Result<(), &'static str> {
    round_trip::<T>(text).map_err(|error| {
        assert!(text.get(error.span().range()).is_some(), "{text}: {error}");
        assert!(error.to_string().contains(" at line "), "{error}");
        error.code()
    })
}

fn filter(name: &str, text: &str) -> Result<(), &'static str> {
    let expression = Expression::parse(&format!("text | {name}")).unwrap();
    expression
        .evaluate(&Map::from_iter([("text", text)]))
        .map(drop)
        .map_err(|error| error.code())
}

fn parser(name: &str) -> (Parse, &'static str) {
    let name_parser = match name {
        "expression" => return (ours::<Expression>, "syntax.expression"),
        "interpolation" => return (ours::<cdl_expr::Interpolation>, "syntax.expression"),
        "template" => return (ours::<cdl_expr::Template>, "document.template"),
        "type" => return (ours::<cdl_expr::Type>, "syntax.type"),
        "int-filter" => return (|text| filter("int", text), "expression.value"),
        "float-filter" => return (|text| filter("float", text), "expression.value"),
        "regex" => {
            return (
                |text| {
                    cdl_regex::Regex::new(text)
                        .map(drop)
                        .map_err(|error| error.code())
                },
                "syntax.regex",
            );
        }
        "duration" => {
            return (
                |text| round_trip::<Duration>(text).map_err(|error| error.code()),
                "syntax.duration",
            );
        }
        "timestamp" => {
            return (
                |text| round_trip::<Timestamp>(text).map_err(|error| error.code()),
                "syntax.timestamp",
            );
        }
        "action" => ours::<cdl_expr::ActionRef>,
        "auth-scheme" => ours::<cdl_expr::VendorAuthScheme>,
        "code-prefix" => ours::<cdl_expr::ConnectorCodePrefix>,
        "connector-code" => ours::<cdl_expr::ConnectorCode>,
        "construct" => ours::<cdl_expr::Construct>,
        "declared-name" => ours::<cdl_expr::DeclaredName>,
        "error-code" => ours::<cdl_expr::StandardErrorCode>,
        "failure-code" => ours::<cdl_expr::FailureCode>,
        "http-status" => ours::<cdl_expr::HttpStatusPattern>,
        "namespace" => ours::<cdl_expr::CatalogNamespace>,
        "operation-key" => ours::<cdl_expr::OperationKey>,
        "step-path" => ours::<cdl_expr::StepPath>,
        _ => panic!("no parser named {name}"),
    };
    (name_parser, "syntax.name")
}

fn labels() -> BTreeSet<String> {
    let files = fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .map(|path| path.file_stem().unwrap().to_str().unwrap().into())
        .collect()
}

#[test]
fn each_production_accepts_and_rejects() {
    let mut failures = Vec::new();
    for label in labels() {
        let file = fs::read_to_string(format!("{FOLDER}/{label}.txt")).unwrap();
        assert!(
            file.contains("\naccept «") && file.contains("\nreject «"),
            "{label}"
        );
        let mut lines = crate::case_lines(&file);
        let (parse, usual_code) = parser(lines.next().unwrap().trim_start_matches("parser "));
        for line in lines {
            let (verdict, rest) = line.split_once(" «").expect(line);
            let (text, code) = rest.rsplit_once('»').expect(line);
            let expected = match (verdict, code.trim()) {
                ("accept", "") => Ok(()),
                ("reject", "") => Err(usual_code),
                (_, code) => Err(code),
            };
            let outcome = parse(&text.replace('⇥', "\t").replace('⏎', "\n"));
            if outcome != expected {
                failures.push(format!("{label}: {line} gave {outcome:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_grammar_map_lists_the_same_productions() {
    let page = fs::read_to_string(crate::docs::path("grammar-map.md")).unwrap();
    let listed = page
        .split("`req:syntax.production.")
        .skip(1)
        .map(|rest| rest.split('`').next().unwrap().to_owned());
    assert_eq!(listed.collect::<BTreeSet<_>>(), labels());
}
