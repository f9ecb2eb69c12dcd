//! Two successive snapshots of a made-up invoice API, of any size and churn.

use std::fmt::Write;
use std::ops::Range;

use cdl_eval::Format;

/// The capture that goes with the data.
pub const CAPTURE: &str = include_str!("../invoices.cdl");

const STATUSES: [&str; 4] = ["draft", "issued", "settled", "void"];
const NAMES: [&str; 6] = ["Aalto", "Brandão", "Chen", "Dvořák", "Eze", "Fernández"];
const GOODS: [&str; 5] = [
    "Audit",
    "Training",
    r#"Screen 24\""#,
    "Rack [42U]",
    "Storage",
];
const NOTES: [&str; 4] = [
    "",
    "Due in 14 days",
    r"Paid late once.\nAsk first",
    "Quote {Q-7}, revised",
];

/// A snapshot of one invoice, with a line item for each number.
pub fn one_invoice(numbers: Range<usize>) -> String {
    let mut json = r#"[{"id":1,"lineItems":["#.to_owned();
    numbers.for_each(|n| _ = write!(json, r#"{{"lineNumber":{n},"quantity":1}},"#));
    json.pop();
    json + "]}]"
}

/// How much of the feed changes, and how it is written.
#[derive(Debug, Clone, Copy)]
pub struct Feed {
    /// The number of items in the first snapshot.
    pub items: usize,
    /// How many items in a hundred change.
    pub churn: usize,
    /// How the snapshots are written. CSV has the top-level scalars only.
    pub format: Format,
}

#[derive(Clone)]
struct Invoice {
    number: usize,
    status: usize,
    lines: usize,
    email: Option<usize>,
}

/// A fixed, well-mixed number for each seed and purpose.
fn pick(seed: usize, purpose: u64, choices: usize) -> usize {
    let mut bits = (seed as u64) << 8 | purpose;
    for _ in 0..3 {
        bits = (bits ^ bits >> 31)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .wrapping_add(1);
    }
    (bits >> 32) as usize % choices
}

impl Feed {
    /// The two snapshots.
    pub fn snapshots(self) -> [String; 2] {
        let before = (0..self.items).map(Invoice::new);
        let after =
            before
                .clone()
                .flat_map(|invoice| match pick(invoice.number, 0, 100) < self.churn {
                    true => invoice.changed(self.items),
                    false => vec![invoice],
                });
        [self.write(before), self.write(after)]
    }

    fn write(self, invoices: impl Iterator<Item = Invoice>) -> String {
        match self.format {
            Format::Csv => invoices.fold(
                "id,status,contactName,amount,currency,issuedAt\n".to_owned(),
                |csv, invoice| csv + &invoice.row(),
            ),
            Format::Ndjson => invoices.map(|invoice| invoice.json() + "\n").collect(),
            _ => format!(
                "[{}]",
                invoices
                    .map(|invoice| invoice.json())
                    .collect::<Vec<_>>()
                    .join(",")
            ),
        }
    }
}

impl Invoice {
    fn new(number: usize) -> Self {
        let email = (pick(number, 1, 5) > 0).then(|| pick(number, 2, 1_000_000));
        Invoice {
            number,
            status: pick(number, 3, 4),
            lines: 1 + pick(number, 4, 5),
            email,
        }
    }

    /// One of six changes. Where it is impossible, the status changes.
    fn changed(mut self, spare_numbers: usize) -> Vec<Invoice> {
        match (pick(self.number, 5, 6), self.lines, self.email) {
            (0, ..) => return Vec::new(),
            (1, ..) => return vec![self.clone(), Invoice::new(spare_numbers + self.number)],
            (2, ..5, _) => self.lines += 1,
            (3, 2.., _) => self.lines -= 1,
            (4, _, Some(email)) => self.email = Some(email + 1),
            _ => self.status = (self.status + 1 + pick(self.number, 6, 3)) % 4,
        }
        vec![self]
    }

    fn cells(&self) -> [String; 6] {
        let pick = |purpose, choices| pick(self.number, purpose, choices);
        [
            format!("INV-{:08}", self.number),
            STATUSES[self.status].to_owned(),
            format!("{}, {}", NAMES[pick(7, 6)], NAMES[pick(8, 6)]),
            format!("{}.{:02}", pick(9, 30_000), pick(10, 100)),
            ["CHF", "EUR", "GBP"][pick(11, 3)].to_owned(),
            format!(
                "2026-{:02}-{:02}T08:30:00Z",
                1 + pick(12, 12),
                1 + pick(13, 28)
            ),
        ]
    }

    fn row(&self) -> String {
        let [id, status, name, amount, currency, issued] = self.cells();
        format!("{id},{status},\"{name}\",{amount},{currency},{issued}\n")
    }

    fn json(&self) -> String {
        let [id, status, name, amount, currency, issued] = self.cells();
        let note = NOTES[pick(self.number, 14, 4)];
        let mut json = format!(
            r#"{{"id":"{id}","status":"{status}","contactName":"{name}","amount":{amount},"currency":"{currency}","issuedAt":"{issued}","note":"{note}","lineItems":["#
        );
        for line in 1..=self.lines {
            let pick = |purpose, choices| pick(self.number * 8 + line, purpose, choices);
            let (goods, quantity, whole, cents) = (
                GOODS[pick(15, 5)],
                1 + pick(16, 20),
                1 + pick(17, 999),
                pick(18, 100),
            );
            let comma = if line > 1 { "," } else { "" };
            _ = write!(
                json,
                r#"{comma}{{"lineNumber":{line},"name":"{goods}","quantity":{quantity},"unitPrice":{whole}.{cents:02}}}"#
            );
        }
        let contact = self
            .email
            .map(|email| format!(r#"{{"name":"{name}","email":"accounts{email}@example.org"}}"#));
        json + r#"],"billingContact":"# + contact.as_deref().unwrap_or("null") + "}"
    }
}
