//! The password file, `~/.pgpass`.

use std::fs;

use super::keywords::{Keywords, SOCKET_FOLDERS};

/// Like libpq, this passes over a file that is missing or that others can read.
pub(super) fn from_file(keywords: &Keywords) -> Option<String> {
    let path = keywords.file("passfile", ".pgpass")?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).ok()?) & 0o077 != 0 {
        tracing::warn!(
            "the password file is passed over, since others may read it; use `chmod 600`"
        );
        return None;
    }
    let mut wanted =
        ["host", "port", "dbname", "user"].map(|it| keywords.get(it).unwrap_or_default());
    if SOCKET_FOLDERS.contains(&wanted[0]) {
        wanted[0] = "localhost";
    }
    find(&fs::read_to_string(path).ok()?, wanted)
}

fn find(file: &str, wanted: [&str; 4]) -> Option<String> {
    let mut lines = file
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(fields);
    let line = lines.find(|fields| {
        let fits = |(field, wanted): (&String, &str)| field == "*" || field == wanted;
        fields.len() > wanted.len() && fields.iter().zip(wanted).all(fits)
    });
    line?.into_iter().nth(wanted.len())
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut rest) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = rest.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(rest.next().unwrap_or('\\')),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_fits_counts() {
        let file = "#*:*:*:*:no\ndb:1:erp:bob:no\n*:*:*:*\ndb:*:erp:ann:a\\:b\\\\\n*:*:*:ann:other";
        assert_eq!(find(file, ["db", "1", "erp", "ann"]).unwrap(), r"a:b\");
        assert_eq!(find(file, ["db", "1", "crm", "ann"]).unwrap(), "other");
        assert_eq!(find(file, ["db", "2", "erp", "bob"]), None);
    }
}
