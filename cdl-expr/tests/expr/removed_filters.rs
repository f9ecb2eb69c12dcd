//! A host's choice of filters.

use std::collections::HashMap;

use cdl_expr::{Environment, Expression, Template};

fn refusal(environment: &Environment, text: &str) -> Option<String> {
    let error = environment
        .compile(&Expression::parse(text).unwrap())
        .err()?;
    Some(format!(
        "{}: {}",
        &text[error.span().range()],
        error.message()
    ))
}

#[test]
fn a_removed_filter_does_not_compile_wherever_it_stands() {
    let environment = Environment::new()
        .with_loader(HashMap::from([("a.txt", "{{ a | upper }}")]))
        .without_filter("upper");
    let expected = "upper: the filter `upper` is not allowed here";
    for text in [
        "a | upper",
        "xs | map(it | upper)",
        "1 if true else a | upper",
    ] {
        assert_eq!(refusal(&environment, text).unwrap(), expected);
    }
    let including = Template::parse("{{> a.txt}}").unwrap();
    assert!(environment.compile_template(&including).is_err());
    assert_eq!(refusal(&environment, "a | lower"), None);

    let misspelt = environment.compile(&Expression::parse("a | uper").unwrap());
    assert_ne!(misspelt.unwrap_err().hint(), Some("did you mean `upper`?"));
}

#[test]
fn only_the_listed_filters_and_later_ones_stay() {
    let same = |number: i64| number;
    let environment = Environment::new()
        .with_filter("early", "", same)
        .with_only_filters(["trim"])
        .with_filter("upper", "", same);
    let names: Vec<_> = environment
        .filters()
        .map(|it| it.name().to_owned())
        .collect();
    assert_eq!(names, ["trim", "upper"]);
    assert_eq!(refusal(&environment, "a | trim | upper"), None);
    assert!(refusal(&environment, "a | early").is_some());
    assert!(
        environment
            .without_filter("upper")
            .filter("upper")
            .is_none()
    );
}

#[test]
#[should_panic(expected = "no filter named \"match\"")]
fn a_misspelt_removal_is_not_passed_over() {
    _ = Environment::new().without_filter("match");
}
