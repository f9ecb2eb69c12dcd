//! Finding where free text ends, without parsing it as an expression.

pub(crate) fn starts_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

/// Whether a comment starts here although no space stands before it, as in `a// note`.
pub(super) fn starts_tight_comment(text: &str) -> bool {
    text.strip_prefix("//")
        .is_some_and(|after| after.starts_with([' ', '\t']))
}

/// The bytes of an expression that are outside its quotes and brackets, with their offsets. A
/// closing bracket counts as outside once nothing is left open.
fn outer_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut depth = 0_usize;
    unquoted_bytes(text).filter(move |&(_, byte)| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    })
}

/// The bytes of an expression with their offsets. Quoted text gives only its opening quote, and
/// one that is never closed is the last byte.
fn unquoted_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let at = next;
        let byte = *text.as_bytes().get(at)?;
        next += match byte {
            b'"' | b'\'' | b'`' => quoted_length(&text[at..]).unwrap_or(text.len()),
            _ => 1,
        };
        Some((at, byte))
    })
}

/// Where the comment after some text starts.
pub(crate) fn comment_start(text: &str) -> Option<usize> {
    outer_bytes(text).find_map(|(at, byte)| match byte {
        b' ' | b'\t' if starts_comment(&text[at + 1..]) => Some(at + 1),
        b'/' if starts_tight_comment(&text[at..]) => Some(at),
        _ => None,
    })
}

/// The length of the group that `text` starts with, both brackets included.
pub(crate) fn group_length(text: &str) -> Option<usize> {
    outer_bytes(text)
        .next()
        .filter(|&(_, byte)| byte == b')')
        .map(|(at, _)| at + 1)
}

/// The length of the expression before the `}` that ends a `${…}`.
pub(super) fn hole_length(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    // Only braces count, so that a stray `(` is left for the expression's own error.
    for (at, byte) in unquoted_bytes(text) {
        match byte {
            b'}' if depth == 0 => return Some(at),
            b'}' => depth -= 1,
            b'{' => depth += 1,
            b'`' => return None,
            _ => {}
        }
    }
    None
}

/// The length of the quoted text that `text` starts with, both quotes included. As in an
/// expression, a string has escapes.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    while let Some((at, byte)) = bytes.next() {
        if byte == quote {
            return Some(at + 1);
        } else if byte == b'\\' && quote != b'`' {
            bytes.next();
        }
    }
    None
}
