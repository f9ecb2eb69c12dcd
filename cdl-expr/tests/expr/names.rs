use cdl_expr::{CodePattern, Construct, OperationKey};

#[test]
fn patterns_match_codes() {
    for (pattern, matched, unmatched) in [
        (
            "5xx",
            &["500", "599"][..],
            &["400", "50", "5000", "5xx", "50a", "5.0"][..],
        ),
        (
            "auth.*",
            &["auth.expired", "auth.a.b", "auth."],
            &["auth", "author.x", "Auth.expired", "x.auth.y"],
        ),
        ("5xx.*", &["5xx.a"], &["500", "500.a"]),
    ] {
        let parsed: CodePattern = pattern.parse().unwrap();
        assert_eq!(parsed.to_string(), pattern);
        assert!(
            matched
                .iter()
                .all(|code| parsed.matches(&code.parse().unwrap())),
            "{pattern}"
        );
        assert!(
            !unmatched
                .iter()
                .any(|code| parsed.matches(&code.parse().unwrap())),
            "{pattern}"
        );
    }
    assert_eq!(
        "auth".parse::<CodePattern>().unwrap_err().code(),
        "syntax.name"
    );
}

#[test]
fn constructs() {
    let error = |text: &str| text.parse::<OperationKey>().unwrap_err().to_string();
    assert!(error("wf.run").contains("reserved"));
    assert!(error("wf.foreach").ends_with("did you mean `for_each`?"));
    assert!(error("slack.post@2").contains("no version"));
    assert_eq!(Construct::Agent.capability(), Some("wf.agent-execution"));
    assert_eq!(Construct::Call.capability(), None);
}
