//! Filters that match regular expressions.

use std::borrow::Cow;

use cdl_regex::Regex;

use super::{ArgumentSyntax, Builtin, Call, Parameter, ResultType};
use crate::Value;
use crate::error::Result;
use crate::kinds::Kinds;
use crate::pattern::compile_regex;

pub(super) const FILTERS: &[Builtin] = &[
    Builtin {
        name: "matches",
        input: Kinds::STRING,
        parameters: &[Parameter::pattern(ArgumentSyntax::Regex)],
        gives: ResultType::Kinds(Kinds::BOOL),
        description: "Whether the pattern matches anywhere in the text. The pattern is a string, so each of its \
                      backslashes is written twice.",
        examples: &[
            (r"'INV-204' | matches('^INV-\\d+$')", Ok("true")),
            ("'Paid' | matches('(?i)^paid$')", Ok("true")),
            (r"'204' | matches('\d')", Err("syntax.expression")),
            ("'ab' | matches('a(?=b)')", Err("syntax.regex")),
        ],
        run: |call| {
            let found =
                pattern(call)?.is_match_charged(call.text(), |units| call.budget.charge(units));
            found.map(Value::from)
        },
    },
    Builtin {
        name: "extract",
        input: Kinds::STRING,
        parameters: &[Parameter::pattern(ArgumentSyntax::Regex)],
        gives: ResultType::Kinds(Kinds::STRING.or(Kinds::NULL)),
        description: "Group 1 of the first match, or the whole match if the pattern has no group. A group that took no \
                      part gives an empty string, and no match gives null.",
        examples: &[
            (r"'order #81 of 95' | extract('#(\\d+)')", Ok(r#""81""#)),
            ("'b' | extract('(a)?b')", Ok(r#""""#)),
            (r"'none' | extract('\\d+')", Ok("null")),
        ],
        run: |call| {
            let found =
                pattern(call)?.extract_charged(call.text(), |units| call.budget.charge(units));
            found.map(Value::from)
        },
    },
    Builtin {
        name: "extract_all",
        input: Kinds::STRING,
        parameters: &[Parameter::pattern(ArgumentSyntax::Regex)],
        gives: ResultType::Strings,
        description: "What `extract` gives, for every match that does not overlap an earlier one. Empty matches count.",
        examples: &[
            (r"'3 of 12' | extract_all('\\d+')", Ok(r#"["3","12"]"#)),
            ("'baab' | extract_all('a*')", Ok(r#"["","aa","",""]"#)),
            ("'baab' | extract_all('c')", Ok("[]")),
        ],
        run: |call| {
            let regex = pattern(call)?;
            let found =
                regex.extract_all_charged(call.text(), |units| call.budget.charge(units))?;
            call.strings(found.into_iter().map(Ok))
        },
    },
];

#[inline]
fn pattern<'a>(call: &mut Call<'a, '_>) -> Result<Cow<'a, Regex>> {
    match call.site.regex.as_deref() {
        Some(literal) => Ok(Cow::Borrowed(literal)),
        None => {
            compile_regex(call.text_argument(0), call.site.nesting, call.budget).map(Cow::Owned)
        }
    }
}
