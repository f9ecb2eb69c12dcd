//! Properties of generated captures, and of damaged ones.

use cdl_syntax::visit::{self, Visit};
use cdl_syntax::{
    Parsed, ast, format_document, format_embedded, parse_document, parse_embedded, warnings,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::under;

const PATHS: &[&str] = &[
    "a",
    "when",
    "tag",
    "@added",
    "blå.bær",
    "$.a",
    "$.\"b # c\".'d\\n'",
    "_x.true",
    "split",
    "or",
    "if",
    "for",
    "at",
    "is",
];
const SIMPLE: &[&str] = &[
    "a",
    "true",
    "null",
    "-01.50",
    "\"\\\"",
    "'\\u{0}\\'\"'",
    "\"// x\"",
    "''",
];
const SOURCES: &[&str] = &[
    "a.b",
    "$",
    "$member",
    "$previous.a",
    "$root.a",
    "$eventSourceId",
    "$env.A",
    "$context.key",
    "false",
    "\"#\"",
    "(a // b)",
    "`a # ${ b | upper }`",
    "`${`${a}`}`",
    "translate",
];
const EXPRESSIONS: &[&str] = &["a  +  b", "[1, \"\\\" #\"]", "!a&&b", "$nope"];
const FREE_TEXT: &[&str] = &[
    "",
    "5m",
    "https://x/a#b",
    "a  // b",
    "it's",
    "a, $.b",
    "$eventSourceId",
    "is  is event source",
    "$member",
];

/// The lines of a block. `¤` stands for a comment's marker, so that comments can be counted.
type Lines = BoxedStrategy<Vec<String>>;

/// One line, perhaps with comments and blank lines above it.
fn line(code: impl Strategy<Value = String> + 'static) -> Lines {
    (
        vec(select(&["", "¤ above", "      ¤", "  ¤ deeper"][..]), 0..3),
        code,
    )
        .prop_map(|(above, code)| above.into_iter().map(str::to_owned).chain([code]).collect())
        .boxed()
}

/// A line that fills each `~` of `shape` from its list, and may end in a comment.
fn shaped(shape: &'static str, fillers: &[&'static [&'static str]]) -> Lines {
    let fillers: Vec<_> = fillers.iter().map(|list| select(*list)).collect();
    line(
        (
            fillers,
            select(&[" ", "  ", "\t"][..]),
            select(&["", "", " ", "  ¤ after"][..]),
        )
            .prop_map(move |(words, space, end)| {
                words.iter().fold(shape.replace(' ', space), |code, word| {
                    code.replacen('~', word, 1)
                }) + end
            }),
    )
}

fn several(lines: impl Strategy<Value = Vec<String>> + 'static, most: usize) -> Lines {
    vec(lines, 0..=most)
        .prop_map(|blocks| blocks.concat())
        .boxed()
}

fn then(first: Lines, second: Lines) -> Lines {
    (first, second)
        .prop_map(|(first, second)| [first, second].concat())
        .boxed()
}

fn block(header: Lines, body: Lines) -> Lines {
    let indented = (body, 1..5_usize).prop_map(|(body, width)| {
        body.iter()
            .map(|line| format!("{}{line}", " ".repeat(width)))
            .collect()
    });
    then(header, indented.boxed())
}

fn map() -> Lines {
    let translation = shaped("~ => ~", &[&["*", "\"a\"", "'b'"], SIMPLE]);
    let operation = prop_oneof![
        shaped("~ = ~", &[&["a", "split", "$.b", "$.\"c d\""], SOURCES]),
        block(shaped("a=~ translate", &[SOURCES]), several(translation, 3)),
        block(
            shaped("split ~ by ~", &[SOURCES, &SIMPLE[4..]]),
            several(shaped("~", &[PATHS]), 2)
        ),
    ];
    block(shaped("map", &[]), several(operation, 3))
}

fn append() -> Lines {
    let tag = shaped("tag ~", &[SOURCES]);
    let member = prop_oneof![
        shaped("~ = ~", &[PATHS, SOURCES]),
        shaped("~=~", &[PATHS, EXPRESSIONS]),
        tag.clone()
    ];
    let members = several(member, 3);
    let when = prop_oneof![
        shaped(
            "when ~",
            &[&["added", "removed", "$", "`a > 1`", "becomes `${a}`"]]
        ),
        shaped("when ~", &[PATHS]),
        shaped("when ~ if `a`", &[PATHS]),
        shaped(
            "when ~ if `a`",
            &[&["added", "removed", "a or if", "a from if to if"]]
        ),
        shaped("when `a` ~", &[&["for 1d12h", "at `b + 1d`"]]),
        shaped("when ~ ~ ~", &[PATHS, &["or", "and"], PATHS]),
        shaped("when ~ from ~ to ~", &[PATHS, SIMPLE, &["*", "b"]]),
    ];
    let triggered = then(
        then(several(tag, 1), block(when.boxed(), members.clone())),
        members.clone(),
    );
    block(
        shaped("append E", &[]),
        prop_oneof![members, triggered].boxed(),
    )
}

fn document() -> impl Strategy<Value = String> {
    let free = |word: &'static str| {
        line(select(FREE_TEXT).prop_map(move |text| format!("{word}  {text}")))
    };
    let header = prop_oneof![
        shaped("nested ~", &[PATHS]),
        shaped("children ~ identified by ~", &[&["a", "$"], &["$", "a ,b"]])
    ]
    .boxed();
    let inner = block(header.clone(), several(append(), 1));
    let scope = block(
        header,
        then(several(map(), 1), several(prop_oneof![append(), inner], 2)),
    );
    let source = block(shaped("source api", &[]), several(free("poll"), 2));
    let once = then(several(source, 1), several(free("key"), 1));
    let capture = block(
        shaped("capture C", &[]),
        then(once, several(prop_oneof![map(), append(), scope], 3)),
    );
    (
        then(several(capture, 2), line(Just(String::new()))),
        select(&["\n", "\r\n"][..]),
        select(&["#¤", "//¤"][..]),
    )
        .prop_map(|(lines, line_end, marker)| lines.join(line_end).replace('¤', marker))
}

/// Prints each part of a tree on its own.
struct EachPart;

macro_rules! prints_alone {
    ($($visit:ident, $walk:ident: $part:ident;)*) => {$(
        fn $visit(&mut self, part: &ast::$part) {
            part.to_source().unwrap();
            visit::$walk(self, part);
        }
    )*};
}

impl Visit<'_> for EachPart {
    prints_alone! {
        visit_directive, walk_directive: Directive;
        visit_setting, walk_setting: Setting;
        visit_key, walk_key: Key;
        visit_identity, walk_identity: Identity;
        visit_map_operation, walk_map_operation: MapOperation;
        visit_translation, walk_translation: Translation;
        visit_tag, walk_tag: Tag;
        visit_when, walk_when: When;
        visit_trigger, walk_trigger: Trigger;
        visit_mapping, walk_mapping: Mapping;
        visit_value, walk_value: Value;
        visit_literal, walk_literal: Literal;
        visit_comment, walk_comment: Comment;
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn printing_keeps_the_tree_and_its_comments(source in document()) {
        let document = parse_document(&source)?;
        EachPart.visit_document(&document);
        let printed = document.to_string();
        prop_assert_eq!(parse_document(&printed)?, document);
        prop_assert_eq!(printed.matches('¤').count(), source.matches('¤').count());
        prop_assert_eq!(format_document(&printed)?, printed);
    }

    #[test]
    fn formatting_a_play_file_keeps_its_captures_and_comments(source in document()) {
        let play = format!("slice S\n   {}\nslice T", source.replace('\n', "\n   "));
        let formatted = format_embedded(&play)?;
        prop_assert_eq!(parse_embedded(&formatted)?.captures.len(), parse_document(&source)?.captures.len());
        prop_assert_eq!(formatted.matches('¤').count(), source.matches('¤').count());
        prop_assert_eq!(format_embedded(&formatted)?, formatted);
    }

    #[test]
    fn damaged_text_formats_or_gets_well_placed_errors(
        source in document(),
        damage in vec((any::<Index>(), "[ \t\r\n`'\"\\\\$#/@{}()=.aé]{0,2}", 0..2_usize), 1..4),
    ) {
        let mut chars: Vec<char> = source.chars().chain([' ']).collect();
        for (at, inserted, removed) in damage {
            let at = at.index(chars.len() + 1);
            chars.splice(at..chars.len().min(at + removed), inserted.chars());
        }
        let source: String = chars.into_iter().collect();
        let parsed = Parsed::document(&source);
        let warnings = parsed.document.captures.iter().flat_map(|capture| warnings(capture));
        for diagnostic in warnings.chain(parsed.errors.clone()).chain(Parsed::embedded(&source).errors) {
            prop_assert!(!under(&source, diagnostic.span()).contains('\n'));
        }
        prop_assert_eq!(format_document(&source).is_ok(), parsed.errors.is_empty());
        prop_assert_eq!(format_embedded(&source).is_ok(), parse_embedded(&source).is_ok());
    }
}
