//! The formats that input may have.

use std::path::Path;

/// How a snapshot or an update is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Format {
    /// One JSON document.
    #[default]
    Json,
    /// One JSON value on each line.
    Ndjson,
    /// Rows under a header, separated by commas, semicolons, tabs or `|`.
    Csv,
    /// A workbook. `cdl-connect` opens it, as it does the next two.
    Xlsx,
    /// An XML document.
    Xml,
    /// A Parquet file.
    Parquet,
    /// Debezium's change events, which are updates.
    Debezium,
}

impl Format {
    /// The format that a file's extension stands for, in any letter case.
    ///
    /// ```
    /// use cdl_eval::Format;
    /// assert_eq!(Format::from_path("export.TSV"), Some(Format::Csv));
    /// assert_eq!(Format::from_path("export.txt"), None);
    /// ```
    pub fn from_path(path: impl AsRef<Path>) -> Option<Format> {
        Format::from_word(path.as_ref().extension()?.to_str()?)
    }

    /// The format that a `Content-Type` stands for.
    ///
    /// ```
    /// use cdl_eval::Format;
    /// assert_eq!(Format::from_content_type("text/csv; header=present"), Some(Format::Csv));
    /// assert_eq!(Format::from_content_type("application/vnd.api+json"), Some(Format::Json));
    /// ```
    pub fn from_content_type(content_type: &str) -> Option<Format> {
        let subtype = content_type.split(';').next()?.rsplit(['/', '+']).next()?;
        Format::from_word(subtype.trim().trim_start_matches("x-"))
    }

    pub(crate) fn from_word(word: &str) -> Option<Format> {
        match word.to_ascii_lowercase().as_str() {
            "json" => Some(Format::Json),
            "ndjson" | "jsonl" | "jsonlines" => Some(Format::Ndjson),
            "csv" | "tsv" | "tab-separated-values" => Some(Format::Csv),
            "xlsx" | "xlsm" | "vnd.openxmlformats-officedocument.spreadsheetml.sheet" => {
                Some(Format::Xlsx)
            }
            "xml" | "rss" | "atom" => Some(Format::Xml),
            "parquet" | "vnd.apache.parquet" => Some(Format::Parquet),
            "debezium" => Some(Format::Debezium),
            _ => None,
        }
    }
}
