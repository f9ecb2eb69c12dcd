//! The invoice capture written by hand, on `serde` structs that borrow and skip what they can.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;

use crate::{Result, Side};

const AT: &str = r#""at":"1970-01-01T00:00:00Z""#;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invoice<'a> {
    id: &'a str,
    status: Status,
    line_items: Vec<Line>,
    #[serde(borrow)]
    billing_contact: Option<Contact<'a>>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Status {
    Draft,
    Issued,
    Settled,
    Void,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    line_number: u32,
    quantity: u32,
    unit_price: f64,
}

#[derive(Deserialize)]
struct Contact<'a> {
    email: &'a str,
}

struct Known {
    status: Status,
    lines: Vec<Line>,
    email: Option<String>,
    last_poll: u32,
}

#[derive(Default)]
pub(crate) struct Structs {
    known: HashMap<String, Known>,
    polls: u32,
    text: String,
}

impl Side for Structs {
    fn poll(&mut self, path: &Path, out: &mut dyn Write) -> Result {
        self.text.clear();
        File::open(path)?.read_to_string(&mut self.text)?;
        self.polls += 1;
        for Invoice {
            id,
            status,
            line_items,
            billing_contact,
        } in serde_json::from_str::<Vec<Invoice>>(&self.text)?
        {
            let email = billing_contact.map(|contact| contact.email);
            let Some(known) = self.known.get_mut(id) else {
                if self.polls > 1 {
                    lines(out, id, &[], &line_items)?;
                }
                self.known.insert(
                    id.to_owned(),
                    Known {
                        status,
                        lines: line_items,
                        email: email.map(String::from),
                        last_poll: self.polls,
                    },
                );
                continue;
            };
            if known.status != status {
                let word = ["unsent", "sent", "paid", "cancelled"][status as usize];
                event(
                    out,
                    "StatusChanged",
                    id,
                    format_args!(r#""status":"{word}",{AT}"#),
                )?;
            }
            if (known.status, status) == (Status::Issued, Status::Settled) {
                event(out, "Paid", id, format_args!("{AT}"))?;
            }
            lines(out, id, &known.lines, &line_items)?;
            if known.email.as_deref() != email {
                if let (Some(_), Some(email)) = (&known.email, email) {
                    event(
                        out,
                        "EmailChanged",
                        id,
                        format_args!(r#""email":"{email}""#),
                    )?;
                }
                known.email = email.map(String::from);
            }
            (known.status, known.lines, known.last_poll) = (status, line_items, self.polls);
        }
        self.known
            .extract_if(|_, known| known.last_poll != self.polls)
            .try_for_each(|(id, known)| lines(out, &id, &known.lines, &[]))
    }
}

fn lines(out: &mut dyn Write, id: &str, old: &[Line], new: &[Line]) -> Result {
    let lacks = |lines: &[Line], line: &Line| {
        lines
            .iter()
            .all(|other| other.line_number != line.line_number)
    };
    for Line {
        line_number,
        quantity,
        unit_price,
    } in new.iter().filter(|line| lacks(old, line))
    {
        event(
            out,
            "LineAdded",
            id,
            format_args!(r#""line":{line_number},"quantity":{quantity},"price":{unit_price:?}"#),
        )?;
    }
    let mut removed = old.iter().filter(|line| lacks(new, line));
    removed.try_for_each(|line| {
        event(
            out,
            "LineRemoved",
            id,
            format_args!(r#""line":{}"#, line.line_number),
        )
    })
}

fn event(out: &mut dyn Write, name: &str, id: &str, data: std::fmt::Arguments<'_>) -> Result {
    Ok(writeln!(
        out,
        r#"{{"type":"{name}","key":"{id}","data":{{"invoice":"{id}",{data}}}}}"#
    )?)
}
