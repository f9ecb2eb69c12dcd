//! The data that the benchmarks and the comparison with peers share.

pub mod invoices;

/// A capture of about so many lines, in which no two `append`s read the same field.
pub fn long_capture(lines: usize) -> String {
    let append = |n| {
        format!(
            "  append Changed{n}\n    when field{n} or other{n}\n      now = $.field{n}\n      text = `${{other{n} | upper}}`\n"
        )
    };
    "capture Long\n  key id\n".to_owned() + &(0..lines / 4).map(append).collect::<String>()
}
