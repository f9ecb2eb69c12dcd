//! How values go to the server, and how they come back. It alone knows every type, so it converts them.

use bytes::BytesMut;
use cdl_eval::StateError;
use tokio_postgres::Column;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

/// Overrides each setting of a server, a role or a user that changes how a value is written.
pub(super) const BEGIN: &str = "begin isolation level repeatable read read only;
    set local timezone = 'UTC';
    set local datestyle = 'ISO';
    set local intervalstyle = 'iso_8601';
    set local extra_float_digits = 3;
    set local bytea_output = 'hex'";

/// Whether the cells come as they are. We quote text several times as fast as `to_json` does.
pub(super) fn is_text(column: &Column) -> bool {
    matches!(*column.type_(), Type::TEXT | Type::VARCHAR)
}

/// A statement that gives the query's cells as JSON, but for those that are text.
pub(super) fn as_json(query: &str, columns: &[Column]) -> String {
    let names: Vec<_> = (0..columns.len()).map(|at| format!("c{at}")).collect();
    let cell = |(name, column): (&String, &Column)| match *column.type_() {
        _ if is_text(column) => format!("{name}::text"),
        // Their text is JSON already.
        Type::BOOL | Type::INT2 | Type::INT4 | Type::INT8 => format!("{name}::text"),
        Type::TIMESTAMPTZ | Type::TIMESTAMPTZ_ARRAY => {
            format!(r#"replace(to_json({name})::text, '+00:00"', 'Z"')"#)
        }
        Type::TIMETZ => format!("to_json({name} at time zone 'UTC')::text"),
        // As text it has a currency sign and the locale's separators.
        Type::MONEY => format!("to_json({name}::numeric)::text"),
        _ => format!("to_json({name})::text"),
    };
    let cells: Vec<_> = names.iter().zip(columns).map(cell).collect();
    let (names, cells) = (names.join(", "), cells.join(", "));
    format!("with cdl_rows ({names}) as (\n{query}\n) select {cells} from cdl_rows")
}

/// A parameter that the server reads as whatever type its place needs.
#[derive(Debug)]
pub(super) struct AsText<'a>(pub(super) &'a str);

impl ToSql for AsText<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, StateError> {
        out.extend_from_slice(self.0.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
