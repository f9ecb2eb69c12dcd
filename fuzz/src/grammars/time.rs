use crate::grammar::Rule;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    ("time", &["«duration»", "-«duration»", "«year»-«month»-«day»T«hour»:«sixty»:«sixty»«fraction»«offset»"]),
    ("duration", &["«digits»«unit»", "«digits»«unit»«duration»"]),
    ("unit", &["ms", "s", "m", "h", "d"]),
    ("digits", &["«digit»", "«digit»«digits»", "922337203685477580«digit»", "10675199116«digit»"]),
    ("digit", &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]),
    ("year", &["0000", "9999", "1969", "«digit»«digit»00", "«digit»«digit»«digit»«digit»"]),
    ("month", &["01", "02", "12", "0«digit»", "1«digit»"]),
    ("day", &["01", "31", "0«digit»", "2«digit»", "3«digit»"]),
    ("hour", &["00", "23", "1«digit»", "2«digit»"]),
    ("sixty", &["00", "59", "60", "3«digit»"]),
    ("fraction", &["", ".«digits»"]),
    ("offset", &["Z", "+«hour»:«sixty»", "-«hour»:«sixty»"]),
];
