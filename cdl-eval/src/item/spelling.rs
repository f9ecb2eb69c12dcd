//! Whether two texts may be one: a number, date or truth value in two common spellings, or any
//! text in two encodings.

use cdl_expr::Number;
use cdl_time::Timestamp;
use encoding_rs::{Encoding, WINDOWS_1252};

/// Longer cells are prose.
const LONGEST: usize = 64;

/// How two texts may be one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// As a spreadsheet would respell it.
    Respelt,
    /// One is the other, read in the wrong encoding.
    Garbled,
    /// The new one is the old one, and it was we who read it in the wrong encoding.
    Misread,
}

/// `encoding` is the one in which `new` was read.
pub(crate) fn likeness(
    old: &str,
    new: &str,
    are_cells: bool,
    encoding: &'static Encoding,
) -> Option<Likeness> {
    if old == new {
        None
    } else if is_garbling(old, new, encoding) {
        Some(Likeness::Misread)
    } else if is_garbling(old, new, WINDOWS_1252)
        || is_garbling(new, old, WINDOWS_1252)
        || has_lost_letters(old, new)
    {
        Some(Likeness::Garbled)
    } else {
        (are_cells && is_respelling(old, new)).then_some(Likeness::Respelt)
    }
}

fn is_respelling(old: &str, new: &str) -> bool {
    let (a, b) = (old.trim(), new.trim());
    if a == b || a.len().max(b.len()) > LONGEST {
        return a == b && old != new;
    }
    let is_both = |word: &str| a.eq_ignore_ascii_case(word) && b.eq_ignore_ascii_case(word);
    same_number(without_unit(a), b)
        || same_number(a, without_unit(b))
        || same_date(a, b)
        || is_both("true")
        || is_both("false")
}

/// Whether `garbled` is what the UTF-8 bytes of `text` say in `encoding`.
fn is_garbling(text: &str, garbled: &str, encoding: &'static Encoding) -> bool {
    text != garbled
        && !garbled.is_ascii()
        && !text.is_ascii()
        && encoding.decode_without_bom_handling(text.as_bytes()).0 == garbled
}

/// Whether `garbled` is `text` with U+FFFD for all that is not ASCII, as a lenient decoder leaves it.
fn has_lost_letters(text: &str, garbled: &str) -> bool {
    const LOST: char = char::REPLACEMENT_CHARACTER;
    let lose = |letter: char| if letter.is_ascii() { letter } else { LOST };
    text != garbled && text.chars().map(lose).eq(garbled.chars())
}

/// What most spellings of one value share, by which to find the pairs worth comparing.
pub(crate) fn outline(cell: &str) -> String {
    let cell = cell.trim();
    let ascii = || cell.chars().filter(char::is_ascii).collect();
    if cell.len() > LONGEST {
        return ascii();
    }
    let date = || {
        let moment = Moment::read(cell)?;
        let [year, month, day] = *moment.days.first()?;
        Some(format!(
            "{} {} {} {}",
            year % 100,
            month.min(day),
            month.max(day),
            moment.minute
        ))
    };
    numbers(cell)
        .next()
        .map(|number| number.canonical())
        .or_else(date)
        .unwrap_or_else(ascii)
}

/// A cell's number format can add a currency or a unit: `$12`, `12 kg`, `EUR 12`.
fn without_unit(cell: &str) -> &str {
    let is_unit = |word: &str| word.len() <= 4 && word.chars().all(char::is_alphabetic);
    let after = cell
        .split_once(' ')
        .filter(|(word, _)| is_unit(word))
        .map(|(_, rest)| rest);
    let before = cell
        .rsplit_once(' ')
        .filter(|(_, word)| is_unit(word))
        .map(|(rest, _)| rest);
    after
        .or(before)
        .unwrap_or_else(|| cell.trim_matches(['$', '€', '£', '¥', '₹', '%']).trim())
}

fn same_number(a: &str, b: &str) -> bool {
    numbers(a).any(|x| {
        numbers(b).any(|y| x == y || is_rounding(a, &x, b, &y) || is_rounding(b, &y, a, &x))
    })
}

/// A spreadsheet shows `123456789012` as `1.23457E+11`, and saves it so.
fn is_rounding(short: &str, rounded: &Number, long: &str, exact: &Number) -> bool {
    let Some((mantissa, _)) = short
        .split_once(['e', 'E'])
        .filter(|_| !long.contains(['e', 'E']))
    else {
        return false;
    };
    let decimals = mantissa
        .bytes()
        .filter(u8::is_ascii_digit)
        .count()
        .saturating_sub(1);
    let shown = |number: &Number| {
        number
            .as_f64()
            .map(|number| format!("{number:.decimals$e}"))
    };
    shown(rounded).is_some() && shown(rounded) == shown(exact)
}

/// What a cell says with a decimal point, and what it says with a decimal comma.
fn numbers(cell: &str) -> impl Iterator<Item = Number> {
    [('.', ','), (',', '.')]
        .into_iter()
        .filter_map(move |(mark, grouping)| {
            let sign = if cell.starts_with(['-', '−']) {
                "-"
            } else {
                ""
            };
            let unsigned = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
            let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
            let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
            let groups: Vec<&str> = whole
                .split([grouping, ' ', '\'', '’', '\u{a0}', '\u{202f}'])
                .collect();
            let is_grouped_well = match groups[..] {
                [first, ref middle @ .., last] => {
                    (1..=3).contains(&first.len())
                        && !first.starts_with('0')
                        && middle.iter().all(|group| matches!(group.len(), 2 | 3))
                        && last.len() == 3
                }
                _ => whole.len() + fraction.len() > 0,
            };
            let whole = groups.concat();
            if !is_grouped_well
                || !whole
                    .bytes()
                    .chain(fraction.bytes())
                    .all(|byte| byte.is_ascii_digit())
            {
                return None;
            }
            format!(
                "{sign}{:0>1}.{fraction}0e{exponent}",
                whole.trim_start_matches('0')
            )
            .parse()
            .ok()
        })
}

fn same_date(a: &str, b: &str) -> bool {
    if let (Ok(x), Ok(y)) = (a.parse::<Timestamp>(), b.parse::<Timestamp>()) {
        // With equal lengths, the digits past the millisecond may differ.
        return x == y && (a.len() != b.len() || a.get(..19) != b.get(..19));
    }
    if [a, b].iter().all(|cell| cell.parse::<f64>().is_ok()) {
        return false;
    }
    let Some((a, b)) = Moment::read(a).zip(Moment::read(b)) else {
        return false;
    };
    let same_year = |x: u32, y: u32| x == y || x.min(y) < 100 && x % 100 == y % 100;
    let same_day = a.days.iter().any(|x| {
        b.days
            .iter()
            .any(|y| same_year(x[0], y[0]) && x[1..] == y[1..])
    });
    // A spreadsheet drops the seconds.
    same_day && a.minute == b.minute && a.finer.iter().zip(&b.finer).all(|(x, y)| x == y)
}

struct Moment {
    /// Each year, month and day that the text may stand for.
    days: Vec<[u32; 3]>,
    minute: u32,
    /// The seconds and all that follows them.
    finer: Vec<u32>,
}

impl Moment {
    fn read(cell: &str) -> Option<Moment> {
        Moment::from_serial(cell).or_else(|| Moment::from_words(cell))
    }

    /// A spreadsheet counts days from the end of 1899, and saves that if a cell loses its format.
    fn from_serial(cell: &str) -> Option<Moment> {
        let serial = cell
            .parse()
            .ok()
            .filter(|serial| (10_000.0..100_000.0).contains(serial));
        let seconds = serial.map(|days: f64| (days * 86_400.0).round() as i64)?;
        let start = jiff::civil::datetime(1899, 12, 30, 0, 0, 0, 0);
        let time = start
            .checked_add(jiff::SignedDuration::from_secs(seconds))
            .ok()?;
        Some(Moment {
            days: vec![[time.year() as u32, time.month() as u32, time.day() as u32]],
            minute: time.hour() as u32 * 60 + time.minute() as u32,
            finer: vec![time.second() as u32],
        })
    }

    fn from_words(cell: &str) -> Option<Moment> {
        let lower = cell.to_ascii_lowercase();
        let is_letter = |byte: &u8| byte.is_ascii_alphabetic();
        let runs = lower.as_bytes().chunk_by(|a, b| {
            a.is_ascii_digit() && b.is_ascii_digit() || is_letter(a) && is_letter(b)
        });
        let mut words = Vec::new();
        for run in runs {
            match str::from_utf8(run).ok()? {
                "-" | "/" | "." | "," | ":" | " " | "+" | "t" | "z" | "utc" => {}
                compact if words.is_empty() && compact.len() == 8 && run[0].is_ascii_digit() => {
                    words.extend([&compact[..4], &compact[4..6], &compact[6..]]);
                }
                word => words.push(word),
            }
        }
        let half_day = words.pop_if(|word| matches!(*word, "am" | "pm"));
        let (date, time) = words.split_first_chunk::<3>()?;
        let time = time
            .iter()
            .map(|word| word.parse())
            .collect::<Result<Vec<u32>, _>>()
            .ok()?;
        let (hour, minute) = (*time.first().unwrap_or(&0), *time.get(1).unwrap_or(&0));
        if hour > 23 || minute > 59 {
            return None;
        }
        let hour = half_day.map_or(hour, |half| hour % 12 + if half == "pm" { 12 } else { 0 });
        let days = [[0, 1, 2], [2, 1, 0], [2, 0, 1]]
            .iter()
            .filter_map(|order| day(order.map(|part| date[part])));
        Some(Moment {
            days: days.collect(),
            minute: hour * 60 + minute,
            finer: time.into_iter().skip(2).collect(),
        })
    }
}

fn day([year, month, day]: [&str; 3]) -> Option<[u32; 3]> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let named = (1..)
        .zip(MONTHS)
        .find(|(_, name)| month.len() >= 3 && name.starts_with(month));
    let month = named.map(|(number, _)| number).or(month.parse().ok())?;
    let date = [year.parse().ok()?, month, day.parse().ok()?];
    (matches!(year.len(), 2 | 4) && (1..=12).contains(&month) && (1..=31).contains(&date[2]))
        .then_some(date)
}

#[cfg(test)]
mod tests {
    use super::is_respelling;

    #[test]
    fn respellings() {
        for (old, new) in [
            ("2026-01-05", "1/5/2026"),
            ("2026-01-05", "05.01.2026"),
            ("2026-01-05", "5-Jan-26"),
            ("2026-01-05", "January 5, 2026"),
            ("2026-01-05", "20260105"),
            ("2026-01-05", "2026-01-05 00:00:00"),
            ("2026-01-05T14:30:59Z", "1/5/2026 2:30 PM"),
            ("2026-01-05T14:30:00Z", "2026-01-05T15:30:00+01:00"),
            ("19.90", "19,9"),
            ("1234.5", "1.234,50"),
            ("-1234567", "-1 234 567"),
            ("00501", "501"),
            ("0.5", ".5"),
            ("123456789012", "1.23457E+11"),
            ("true", "TRUE"),
            ("2026-01-05", "46027"),
            ("2026-01-05 12:00", "46027.5"),
            ("1234.5", "$1,234.50"),
            ("12", "12 kg"),
            ("Oslo", " Oslo"),
        ] {
            assert!(
                is_respelling(old, new) && is_respelling(new, old),
                "{old} and {new}"
            );
        }
    }

    #[test]
    fn real_changes() {
        for (old, new) in [
            ("2026-01-05", "2026-05-01"),
            ("2026-01-05", "1/6/2026"),
            ("1926-01-05", "2026-01-05"),
            ("2026-01-05 10:00:01", "2026-01-05 10:00:02"),
            ("2026-01-05T10:00:00.000001Z", "2026-01-05T10:00:00.000002Z"),
            ("1/5/2026 2:30 AM", "1/5/2026 2:30 PM"),
            ("19.90", "1990"),
            ("0.125", "125"),
            ("1.0E+3", "1.04E+3"),
            ("5", "-5"),
            ("-", "0"),
            ("paid", "Paid"),
            ("7", "7"),
            ("$5", "€5"),
            ("5 kg", "5 g"),
            ("46027.000001", "46027.000002"),
        ] {
            assert!(
                !is_respelling(old, new) && !is_respelling(new, old),
                "{old} and {new}"
            );
        }
    }
}
