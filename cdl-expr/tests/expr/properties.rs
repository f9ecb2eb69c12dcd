//! Seeded properties of random trees.

use cdl_expr::ast::{
    Arithmetic, Branch, Comparison, Expr, ExprKind, FilterCall, Literal, MapEntry, Spanned, Step,
    Term,
};
use cdl_expr::{
    Dialect, Duration, Environment, ErrorKind, Expression, Parser, Root, Span, Template, Type,
    Value,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::{json, seeded};

const SUMS: &[Arithmetic] = &[Arithmetic::Add, Arithmetic::Subtract];
const PRODUCTS: &[Arithmetic] = &[
    Arithmetic::Multiply,
    Arithmetic::Divide,
    Arithmetic::FloorDivide,
    Arithmetic::Remainder,
];
const COMPARISONS: &[Comparison] = &[
    Comparison::Equal,
    Comparison::NotEqual,
    Comparison::In,
    Comparison::NotIn,
    Comparison::Less,
    Comparison::LessOrEqual,
    Comparison::Greater,
    Comparison::GreaterOrEqual,
];

fn spanned<T>(kind: T) -> Spanned<T> {
    Spanned {
        kind,
        span: Span::default(),
    }
}

fn tree() -> impl Strategy<Value = Expr> {
    let name = || select(&["a", "_b1", "as", "e5", "d", "nothing"][..]);
    let any_word = move || prop_oneof![name(), select(&["if", "not", "null", "in"][..])];
    let text = || prop_oneof![any::<String>(), r#"[\x00-\x20'"\\{}$a]{0,6}"#];
    let leaf = prop_oneof![
        Just(Literal::Null),
        any::<bool>().prop_map(Literal::Bool),
        (0..=i64::MAX).prop_map(Literal::Int),
        r"(0|[1-9][0-9]{0,40})(\.[0-9]{1,40}|(\.[0-9]{1,9})?[eE][+-]?[0-9]{1,2})"
            .prop_map(|text| Literal::Float(text.parse().unwrap())),
        text().prop_map(|text| Literal::String(text.into())),
        (0..=i64::MAX).prop_map(|millis| Literal::Duration(Duration::from_millis(millis))),
    ];
    let leaf = prop_oneof![
        leaf.prop_map(ExprKind::Literal),
        name().prop_map(|name| ExprKind::Binding(Root::Name(name.into())))
    ];
    leaf.prop_map(spanned)
        .prop_recursive(5, 40, 3, move |inner| {
            let shared = || inner.clone().prop_map(std::sync::Arc::new);
            let step = prop_oneof![
                any_word().prop_map(|name| Step::Member(name.into())),
                inner.clone().prop_map(Step::Index)
            ];
            let call = (vec(any_word(), 1..3), vec(inner.clone(), 0..3))
                .prop_map(|(name, arguments)| spanned(FilterCall::new(name.join("."), arguments)));
            let terms = |operators| {
                vec(
                    (select(operators), inner.clone())
                        .prop_map(|(operator, operand)| Term::new(operator, operand)),
                    1..3,
                )
            };
            let branch = (inner.clone(), inner.clone())
                .prop_map(|(value, condition)| Branch::new(value, condition));
            prop_oneof![
                vec(inner.clone(), 0..3).prop_map(ExprKind::List),
                btree_map(
                    prop_oneof![text(), any_word().prop_map(String::from)],
                    inner.clone(),
                    0..3
                )
                .prop_map(|entries| {
                    ExprKind::Map(
                        entries
                            .into_iter()
                            .map(|(key, value)| MapEntry::new(key, value))
                            .collect(),
                    )
                }),
                (shared(), vec(step.prop_map(spanned), 1..3))
                    .prop_map(|(base, steps)| ExprKind::Access { base, steps }),
                (shared(), vec(call, 1..3))
                    .prop_map(|(input, filters)| ExprKind::Filtered { input, filters }),
                shared().prop_map(ExprKind::Negate),
                shared().prop_map(ExprKind::Not),
                (shared(), prop_oneof![terms(SUMS), terms(PRODUCTS)])
                    .prop_map(|(first, rest)| ExprKind::Arithmetic { first, rest }),
                (shared(), select(COMPARISONS), shared()).prop_map(|(left, operator, right)| {
                    ExprKind::Compare {
                        left,
                        operator,
                        right,
                    }
                }),
                vec(inner.clone(), 2..4).prop_map(ExprKind::And),
                vec(inner.clone(), 2..4).prop_map(ExprKind::Or),
                (vec(branch, 1..3), shared()).prop_map(|(branches, otherwise)| {
                    ExprKind::Conditional {
                        branches,
                        otherwise,
                    }
                }),
            ]
            .prop_map(spanned)
        })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_printed_tree_parses_back_to_itself(tree in tree()) {
        let text = tree.to_string();
        for dialect in [Dialect::Standard, Dialect::CaptureGuard] {
            let parsed = Parser::new().dialect(dialect).expression(&text)?;
            prop_assert_eq!(parsed.ast(), &tree, "{}", text);
        }
        let template = Template::parse(&format!("{{{{#each {text} as as}}}}}}{{{{{text}}}}}{{{{/each}}}}"))?;
        prop_assert_eq!(Template::parse(&template.to_string())?, template);
    }

    #[test]
    fn any_text_parses_or_has_an_error_in_bounds(text in r#"(\{\{|\}\}|#if |#each | as |/if|else| if |[ a1é'"\\|.,:(){}\[\]<>=$@!-]){0,12}"#) {
        let guard = Parser::new().dialect(Dialect::CaptureGuard);
        for error in [Expression::parse(&text).err(), guard.expression(&text).err(), Template::parse(&text).err()].into_iter().flatten() {
            prop_assert!(text.get(error.span().range()).is_some(), "{}", error);
        }
    }
}

/// Operands that never involve `json`.
const SEEDS: &str = "count price name flag at wait status scores lines note null 0 2 1.5 'sku' 'qty' 'a' 1h [] {} [wait] [name,note]";
const FORMS: &str = "A + B;A - B;A * B;A / B;A // B;A % B;A < B;A == B;A in B;A and B;A or B;not A;-A;A[B];A.sku;A.a;[A, B];\
                     {a: A, sku: B};A if C else B;A if A != null else B;B if A == null or C else A";

/// The emptiest and a full value of the bindings.
fn samples() -> [Value; 2] {
    let common = r#""name": "12", "at": "2026-01-01T00:00:00Z", "status": "open", "attachment": {"uri": ""}, "extra": null"#;
    [
        r#""count": 0, "price": 2, "flag": false, "wait": "0ms", "scores": {}, "lines": []"#,
        r#""count": -1, "price": 0.5, "flag": true, "wait": "1h", "scores": {"a": 1}, "lines": [{"sku": "a1", "qty": 2}], "note": "sku""#,
    ]
    .map(|members| Type::from(crate::types::bindings()).decode(&json(&format!("{{{common}, {members}}}"))).unwrap())
}

/// Grows a pool of expressions that pass the check, by putting its members into random forms.
#[test]
fn what_passes_the_check_has_no_type_error() {
    let (schema, samples) = (crate::types::bindings(), samples());
    let filters = Environment::new()
        .filters()
        .filter(|filter| filter.name() != "from_json")
        .collect::<Vec<_>>();
    let calls = filters.iter().flat_map(|filter| {
        ["", "(B)", "(B, C)"].map(|arguments| format!("A | {}{arguments}", filter.name()))
    });
    let calls = calls.filter(|call| Expression::parse(call).unwrap().compile().is_ok());
    let forms: Vec<_> = FORMS
        .split(';')
        .cycle()
        .take(63)
        .map(String::from)
        .chain(calls)
        .collect();

    let mut pool: Vec<_> = SEEDS.split(' ').map(String::from).collect();
    let (seeds, mut runner, mut results) = (pool.len(), TestRunner::new(seeded(1)), 0);
    for _ in 0..20_000 {
        let operand = || prop_oneof![0..seeds, 0..pool.len()];
        let (form, operands) = (0..forms.len(), [operand(), operand(), operand()])
            .new_tree(&mut runner)
            .unwrap()
            .current();
        let fill = |letter| {
            "ABC".find(letter).map_or_else(
                || String::from(letter),
                |at| format!("({})", pool[operands[at]]),
            )
        };
        let text: String = forms[form].chars().map(fill).collect();
        let Ok(program) = Expression::parse(&text).unwrap().compile() else {
            continue;
        };
        let Ok(inferred) = program.check(&schema) else {
            continue;
        };
        for sample in &samples {
            match program.evaluate(sample) {
                Ok(Value::Null) => assert!(inferred.nullable, "{text}"),
                Ok(value) => {
                    assert!(
                        inferred.of_type.validate(&value).is_ok(),
                        "{text} is {inferred}, but gave {value}"
                    );
                    results += 1;
                }
                Err(error) => assert!(
                    !matches!(error.kind(), ErrorKind::Type | ErrorKind::UnknownName),
                    "{text}: {error}"
                ),
            }
        }
        if text.len() < 150 {
            pool.push(text);
        }
    }
    assert!(results > 4_000, "only {results} results were compared");
}
