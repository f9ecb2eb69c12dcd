//! Any tree that code can build, valid or not, and what must hold of it. A fuzz target shares it.

use std::sync::Arc;

use cdl_expr::ast::{
    Arithmetic, Branch, Comparison, Expr, ExprKind, FilterCall, Literal, MapEntry, Part, PartKind,
    Step, Term,
};
use cdl_expr::visit_mut::{VisitMut, walk_part};
use cdl_expr::{Dialect, Duration, Number, Parser, Root, Text};

const PLAIN_WORDS: [&str; 6] = ["a", "b", "as", "e5", "upper", "_"];
const ODD_WORDS: [&str; 30] = [
    "",
    "if",
    "else",
    "not",
    "null",
    "true",
    "in",
    "é",
    "1",
    "a.b",
    "a b",
    "a or b",
    "a-b",
    "$",
    "$previous",
    "@",
    "{",
    "{{",
    "}",
    "}}",
    "${",
    "{{ a }}",
    "{{/if}}",
    "{{> a}}",
    "'",
    "\"",
    "\\",
    "\n",
    "|",
    "<invalid>",
];
const NUMBERS: [&str; 8] = ["1.5", "0.0", "1e5", "2.50", "-1.5", "-0.0", "3", "1e999"];

/// Makes each choice from the next byte, and the simplest one when they run out.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn one_of<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }

    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let count = self.one_of(&[0, 1, 1, 2, 2, 2, 2, 3]);
        (0..count).map(|_| make(self)).collect()
    }

    fn odd_word(&mut self) -> Text {
        self.some(|it| it.one_of(&ODD_WORDS)).concat().into()
    }

    fn word(&mut self) -> Text {
        match self.below(10) {
            8 => self.odd_word(),
            9 => self.one_of(&ODD_WORDS).into(),
            _ => self.one_of(&PLAIN_WORDS).into(),
        }
    }

    fn literal(&mut self) -> Literal {
        let int = self.one_of(&[0, 1, 7, 1000, 90_000, i64::MAX, -1, i64::MIN]);
        match self.below(7) {
            0 => Literal::Null,
            1 => Literal::Bool(int > 1),
            2 => Literal::Int(int),
            3 => Literal::Duration(Duration::from_millis(int)),
            4 => Literal::Float(self.one_of(&NUMBERS).parse().unwrap()),
            5 => Literal::Float(Number::from_f64(int as f64).unwrap()),
            _ => Literal::String(self.odd_word()),
        }
    }

    fn expr(&mut self, depth: usize) -> Expr {
        use Arithmetic::{Add, FloorDivide, Multiply, Subtract};
        use Comparison::{Equal, In, Less, NotIn};
        let inner = |it: &mut Self| it.expr(depth - 1);
        let shared = |it: &mut Self| Arc::new(inner(it));
        let kind = match self.below(if depth == 0 { 3 } else { 14 }) {
            0 => ExprKind::Literal(self.literal()),
            1 => ExprKind::Binding(Root::Name(self.word())),
            2 => ExprKind::Binding(self.one_of(&[Root::Name("a".into()), Root::Item, Root::Env])),
            3 => ExprKind::List(self.some(inner)),
            4 => ExprKind::Map(self.some(|it| MapEntry::new(it.word(), inner(it)))),
            5 => ExprKind::Access {
                base: shared(self),
                steps: self.some(|it| match it.below(2) {
                    0 => Step::Member(it.word()).into(),
                    _ => Step::Index(inner(it)).into(),
                }),
            },
            6 => ExprKind::Filtered {
                input: shared(self),
                filters: self.some(|it| FilterCall::new(it.word(), it.some(inner)).into()),
            },
            7 => ExprKind::Negate(shared(self)),
            8 => ExprKind::Not(shared(self)),
            9 => ExprKind::Arithmetic {
                first: shared(self),
                rest: (self).some(|it| {
                    Term::new(
                        it.one_of(&[Add, Subtract, Multiply, FloorDivide]),
                        inner(it),
                    )
                }),
            },
            10 => ExprKind::Compare {
                left: shared(self),
                operator: self.one_of(&[Equal, In, NotIn, Less]),
                right: shared(self),
            },
            11 => ExprKind::And(self.some(inner)),
            12 => ExprKind::Or(self.some(inner)),
            _ => ExprKind::Conditional {
                branches: self.some(|it| Branch::new(inner(it), inner(it))),
                otherwise: shared(self),
            },
        };
        kind.into()
    }

    fn parts(&mut self, depth: usize) -> Vec<Part> {
        self.some(|it| {
            let kind = match it.below(if depth == 0 { 4 } else { 6 }) {
                0 | 1 => PartKind::Text(it.odd_word()),
                2 => PartKind::Output(it.expr(1)),
                3 => PartKind::Include(it.word()),
                4 => PartKind::each(it.expr(1), it.word(), it.parts(depth - 1)),
                _ => PartKind::if_else(it.expr(1), it.parts(depth - 1), it.parts(depth - 1)),
            };
            kind.into()
        })
    }
}

/// Spells text in the one way, so that templates which mean the same are equal.
struct JoinText;

impl JoinText {
    fn join(&mut self, parts: &mut Vec<Part>) {
        let brace: PartKind = "{{ '{' }}".parse().unwrap();
        for mut part in std::mem::take(parts) {
            if part.kind == brace {
                part.kind = PartKind::Text("{".into());
            }
            match (parts.last_mut().map(|last| &mut last.kind), &part.kind) {
                (_, PartKind::Text(text)) if text.is_empty() => {}
                (Some(PartKind::Text(last)), PartKind::Text(text)) => {
                    *last = format!("{last}{text}").into();
                }
                _ => {
                    self.visit_part(&mut part);
                    parts.push(part);
                }
            }
        }
    }
}

impl VisitMut for JoinText {
    fn visit_part(&mut self, part: &mut Part) {
        match &mut part.kind {
            PartKind::Each { body, .. } => self.join(body),
            PartKind::If {
                then, otherwise, ..
            } => {
                self.join(then);
                self.join(otherwise);
            }
            _ => walk_part(self, part),
        }
    }
}

/// Asserts that the expression and the template which `bytes` choose are each refused, as text
/// too, or else read back as themselves. Says whether the capture dialect took each.
pub(crate) fn assert_no_other_program(bytes: &[u8]) -> [bool; 2] {
    let tree = Choices(bytes.iter()).expr(3);
    let parts = Choices(bytes.iter()).parts(2);
    let mut taken = [false; 2];
    for dialect in [Dialect::Standard, Dialect::CaptureGuard, Dialect::Capture] {
        let parser = Parser::new().dialect(dialect);
        let made = parser.expression_from_ast(&tree).ok();
        assert_eq!(made, parser.expression(&tree.to_string()).ok(), "{tree}");
        assert!(made.iter().all(|made| *made.ast() == tree), "{tree}");

        let template = parser.template_from_ast(None, &parts).ok();
        if let Some(template) = &template {
            let [mut before, mut after] = [parts.clone(), template.ast().to_vec()];
            JoinText.join(&mut before);
            JoinText.join(&mut after);
            assert_eq!(before, after, "{template}");
        }
        taken = [made.is_some(), template.is_some()];
    }
    taken
}
