//! The `query` setting. A `$env` value in it is a parameter, and so can never be SQL.

use crate::settings::HOLE;
use crate::source::folder::Folder;
use crate::{Error, Setting};

#[derive(Clone)]
pub(super) struct Query {
    pub(super) text: String,
    /// The values of `$1`, `$2` and so on, which both databases read.
    pub(super) parameters: Vec<String>,
}

impl Query {
    pub(super) fn of(setting: &Setting, folder: &Folder<'_>) -> Result<Self, Error> {
        let plain = |text: &str| Query {
            text: text.to_owned(),
            parameters: Vec::new(),
        };
        let written = setting.with_holes();
        if written.starts_with('@') {
            let text = folder.read(setting.value[1..].trim_start());
            let unread = |cause| setting.wrong(format!("cannot read its file: {cause}"));
            return Ok(plain(&text.map_err(unread)?));
        }
        if written.chars().eq([HOLE]) {
            return Ok(plain(&setting.value));
        }
        let unquoted = written.replace(&format!("'{HOLE}'"), &HOLE.to_string());
        let mut pieces = unquoted.split(HOLE);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        text.extend(
            (1..)
                .zip(pieces)
                .map(|(number, piece)| format!("${number}{piece}")),
        );
        let values = setting.variables.iter().map(|it| it.value.clone());
        Ok(Query {
            text,
            parameters: values.collect(),
        })
    }

    /// Given how many parameters the database found in the text.
    pub(super) fn check_parameters(&self, found: usize) -> Result<(), Error> {
        let given = self.parameters.len();
        if found == given {
            return Ok(());
        }
        let message = format!("the query takes {found} parameters, but has {given} `$env` values");
        Err(Error::unavailable(message).with_hint(
            "a `$env` value stands for one whole value, outside longer quotes: `name like $env.START || '%'`",
        ))
    }

    /// The text without a final `;`, so that it can stand inside another statement.
    pub(super) fn unterminated(&self) -> &str {
        let mut ends = self.text.match_indices(';').map(|(at, _)| at);
        let end = ends.find(|&at| is_blank(&self.text[at..]));
        &self.text[..end.unwrap_or(self.text.len())]
    }
}

/// Whether there are only semicolons, spaces and comments.
fn is_blank(mut sql: &str) -> bool {
    loop {
        sql = sql.trim_start_matches(|it: char| it == ';' || it.is_whitespace());
        let end = match sql.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return sql.is_empty(),
        };
        sql = sql.split_once(end).map_or("", |(_, rest)| rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_final_semicolon_is_dropped() {
        for (text, kept) in [
            ("select 1", "select 1"),
            ("select ';' ;\n", "select ';' "),
            ("select 1; -- a; b\n/* c */;", "select 1"),
            ("select 1 -- a;\n+ 2", "select 1 -- a;\n+ 2"),
        ] {
            let (text, parameters) = (text.to_owned(), Vec::new());
            assert_eq!(Query { text, parameters }.unterminated(), kept);
        }
    }
}
