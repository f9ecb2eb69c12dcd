//! The patterns, text and peer that the benchmarks and the comparison with peers share.

/// Classes are spelled out, since the peer's `\w` and `\d` are Unicode and would slow it down.
pub(crate) const ORDINARY: [(&str, &str); 10] = [
    ("literal", "overdue"),
    ("ignore_case", "(?i)refunded|disputed"),
    ("word", "[A-Za-z]+"),
    ("date", "[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    ("group", "INV-([0-9]+)"),
    ("email", r"[a-z0-9._]+@([a-z0-9.]+)\.[a-z]+"),
    ("quoted", r#""[^"]*""#),
    ("labelled", r#"(?s)[a-z]+ ".*?""#),
    ("lazy_tag", "(?s)<.*?>"),
    ("lazy_group", "(?s)<b>(.*?)</b>"),
];

pub(crate) fn log_line(number: usize) -> String {
    let status = ["overdue, Disputed", "paid", "paid", "sent", "REFUNDED"][number % 5];
    format!(
        "2026-03-{:02} invoice INV-{} for <b>Customer {number}</b> is {status}, note \"net {} days\", \
         contact billing.{number}@example.org\n",
        number % 28 + 1,
        10_000 + number * 7,
        number % 90,
    )
}

/// Our operations, as a user of the `regex` crate would write them.
pub(crate) struct Peer(pub(crate) regex::Regex);

impl Peer {
    pub(crate) fn new(pattern: &str) -> Self {
        Self(regex::Regex::new(pattern).unwrap())
    }

    pub(crate) fn extract<'t>(&self, text: &'t str) -> Option<&'t str> {
        if self.0.captures_len() == 1 {
            return self.0.find(text).map(|found| found.as_str());
        }
        self.0.captures(text).map(group_one)
    }

    pub(crate) fn extract_all<'t>(&self, text: &'t str) -> Vec<&'t str> {
        if self.0.captures_len() == 1 {
            return self.0.find_iter(text).map(|found| found.as_str()).collect();
        }
        self.0.captures_iter(text).map(group_one).collect()
    }
}

fn group_one<'t>(groups: regex::Captures<'t>) -> &'t str {
    groups.get(1).map_or("", |group| group.as_str())
}
