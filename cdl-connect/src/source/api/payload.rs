//! The value of `body`.

use std::borrow::Cow;

use cdl_eval::env_references;
use cdl_expr::json;

use super::field::MAX_DEPTH;
use crate::source::folder::Folder;

/// The setting's own text, or that of the file that it names after `@`.
pub(super) fn template<'a>(
    written: &'a str,
    expanded: &str,
    folder: &Folder<'_>,
) -> Result<Cow<'a, str>, String> {
    if !written.starts_with('@') {
        return Ok(written.into());
    }
    let text = folder.read(expanded[1..].trim_start());
    let text = text.map_err(|cause| format!("cannot read its file: {cause}"))?;
    Ok(text.into())
}

/// Puts in what `expand` gives for each `$env.NAME`: inside a string as a part of it, and elsewhere
/// as a string of its own.
pub(super) fn fill<E>(
    template: &str,
    expand: impl Fn(&str) -> Result<String, E>,
) -> Result<String, E> {
    let (mut filled, mut done) = (String::new(), 0);
    let (mut in_string, mut is_escaped) = (false, false);
    for (reference, _) in env_references(template) {
        let before = &template[done..reference.start];
        for byte in before.bytes() {
            in_string ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
        }
        filled += before;
        done = reference.end;
        // A backslash before it is a fault, which no value may mend.
        if std::mem::take(&mut is_escaped) {
            filled += &template[reference];
            continue;
        }
        let quoted = serde_json::json!(expand(&template[reference])?).to_string();
        let quotes = usize::from(in_string);
        filled += &quoted[quotes..quoted.len() - quotes];
    }
    Ok(filled + &template[done..])
}

/// The error does not quote it, since it may hold a credential.
pub(super) fn check(text: &str) -> Result<(), &'static str> {
    let parsed = json::parse(text, MAX_DEPTH).map(drop);
    parsed.or(Err("expected JSON, or `@FILE` for a file that holds it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text_wherever_it_stands() {
        let filled = |template| fill(template, |_| Ok::<_, ()>("a\",\"b\\".to_owned())).unwrap();
        assert_eq!(
            filled(r#"{"q":"\"x $env.A\\","n":$env.A}"#),
            r#"{"q":"\"x a\",\"b\\\\","n":"a\",\"b\\"}"#
        );
        assert!(check(&filled(r#""\$env.A""#)).is_err());
    }
}
