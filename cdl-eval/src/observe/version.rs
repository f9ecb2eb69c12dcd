//! The value that the `version` setting points to.

use std::cmp::Ordering;

use cdl_expr::Number;

#[derive(Debug, Clone)]
pub(super) struct Version {
    pub(super) text: String,
    order: Order,
}

#[derive(Debug, Clone)]
enum Order {
    Number(Number),
    /// Finer than our own timestamps, since databases write microseconds.
    Time(jiff::Timestamp),
}

impl Version {
    pub(super) fn parse(text: &str) -> Option<Version> {
        let order = text
            .parse()
            .map(Order::Number)
            .or_else(|_| text.parse().map(Order::Time))
            .ok()?;
        Some(Version {
            text: text.to_owned(),
            order,
        })
    }

    /// A number and a time have no order.
    pub(super) fn compare(&self, other: &Version) -> Option<Ordering> {
        match (&self.order, &other.order) {
            (Order::Number(a), Order::Number(b)) => Some(a.cmp(b)),
            (Order::Time(a), Order::Time(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}
