use crate::grammar::Rule;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    ("case", &["«type»\n«json»", "«type»\n«json»", "«name»"]),
    ("type", &[
        "string", "int", "float", "bool", "timestamp", "duration", "file", "json", "enum[«members»]",
        "list[«type»]", "list[ «type»\t]", "map[string,«type»]", "map[ string , «type» ]",
    ]),
    ("members", &["«member»", "«member» , «members»"]),
    ("member", &["'a'", "\"b\"", "''", r"'\u{E9}'", r#""'\"\\\n\u{0}""#]),
    ("json", &[
        "null", "true", "«digits»", "-«digits».«digits»", "1e«digits»", "\"a\"", "\"é\"", "\"«time»\"", "[]",
        "[«json»]", "[«json», «json»]", "{}", "{\"uri\": «json»}", "{\"\\n\": «json», \"b\": «json»}",
    ]),
    ("name", &["«word»", "«word».«name»", "«word»[«digits»].«name»", "(«word»).«name»", "«word»[«digits»]", "«word».*"]),
    ("word", &["a", "wf", "run", "wait_for", "B_1", "_", "a-b", "«digit»xx", "«digits»"]),
];
