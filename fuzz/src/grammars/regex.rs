use crate::grammar::Rule;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    ("case", &["«pattern»\n«text»"]),
    ("pattern", &["«branch»", "«branch»|«pattern»"]),
    ("branch", &["", "«item»", "«item»«branch»", "«item»«item»«branch»"]),
    ("item", &["«atom»", "«atom»", "«atom»«quantifier»", "«atom»«quantifier»?", "«assertion»", "(?«flags»)"]),
    ("atom", &[
        "«literal»", "«literal»", ".", "«shorthand»", "[«members»]", "[^«members»]", "(?:ab)",
        "(«pattern»)", "(«pattern»)", "(?:«pattern»)", "(?«flags»:«pattern»)",
    ]),
    ("quantifier", &["*", "+", "?", "{0}", "{1}", "{2}", "{2,}", "{0,2}", "{1,3}", "{0,20}"]),
    ("assertion", &["^", "$", r"\A", r"\z", r"\b", r"\B"]),
    ("flags", &["i", "m", "s", "-i", "ms-i", "i-ms"]),
    ("shorthand", &[r"\w", r"\W", r"\d", r"\D", r"\s", r"\S"]),
    ("members", &["«member»", "«member»«members»"]),
    ("member", &["«literal»", "«shorthand»", "a-k", r"\x{0}-\x{D7FF}", r"\x{E000}-\x{10FFFF}", "k-é"]),
    ("literal", &["a", "b", "c", "k", "1", " ", r"\n", r"\.", "é", "€", r"\x{16EA0}"]),
    ("text", &["", "«char»«text»", "«char»«char»«text»", "«char»«char»«char»«char»«text»"]),
    ("char", &["a", "a", "b", "c", "ab", "A", "k", "\u{212A}", "1", " ", "\n", ".", "é", "É", "€", "\u{16EBB}"]),
];
