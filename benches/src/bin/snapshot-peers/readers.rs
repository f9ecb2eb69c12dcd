//! Each format's library, streaming the data on one thread and keeping none of it.

use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufReader};
use std::pin::pin;

use calamine::{Reader, Xlsx};
use flate2::bufread::MultiGzDecoder;
use futures_util::TryStreamExt;
use parquet::file::reader::SerializedFileReader;
use quick_xml::events::Event;
use tokio_postgres::NoTls;
use tokio_postgres::types::Type;

use crate::Result;

const QUERY: &str = "select * from invoices";

/// Gives the number of cells, or for gzip of bytes. `place` is a path or a URL.
pub(crate) fn read(format: &str, place: &str) -> Result<usize> {
    let file = || File::open(place).map(|file| BufReader::with_capacity(1 << 17, file));
    match format {
        "gzip" => {
            let mut text = BufReader::with_capacity(1 << 17, MultiGzDecoder::new(file()?));
            Ok(io::copy(&mut text, &mut io::sink())?.try_into()?)
        }
        "xlsx" => xlsx(file()?),
        "xml" => xml(file()?),
        "parquet" => (SerializedFileReader::new(File::open(place)?)?.into_iter())
            .map(|row| Ok(black_box(row?).len()))
            .sum(),
        "sqlite" => sqlite(place),
        "postgres" => (tokio::runtime::Builder::new_current_thread().enable_all())
            .build()?
            .block_on(postgres(place)),
        _ => Err("no library here reads that format".into()),
    }
}

fn xlsx(file: BufReader<File>) -> Result<usize> {
    let mut workbook = Xlsx::new(file)?;
    let (mut cells, mut count) = (workbook.worksheet_cells_reader("Invoices")?, 0);
    while let Some(cell) = cells.next_cell()? {
        count += usize::from(black_box(cell).get_position().0 > 0);
    }
    Ok(count)
}

fn xml(file: BufReader<File>) -> Result<usize> {
    let (mut reader, mut buffer, mut count) = (quick_xml::Reader::from_reader(file), Vec::new(), 0);
    loop {
        buffer.clear();
        match black_box(reader.read_event_into(&mut buffer)?) {
            Event::Text(_) => count += 1,
            Event::Eof => return Ok(count),
            _ => {}
        }
    }
}

fn sqlite(path: &str) -> Result<usize> {
    let flags =
        rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY | rusqlite::OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = rusqlite::Connection::open_with_flags(path, flags)?;
    let mut statement = connection.prepare(QUERY)?;
    let (columns, mut count) = (statement.column_count(), 0);
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        for at in 0..columns {
            black_box(row.get_ref(at)?);
            count += 1;
        }
    }
    Ok(count)
}

async fn postgres(url: &str) -> Result<usize> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    let (mut rows, mut count) = (pin!(client.query_raw(QUERY, [""; 0]).await?), 0);
    while let Some(row) = rows.try_next().await? {
        for (at, column) in row.columns().iter().enumerate() {
            match *column.type_() {
                Type::FLOAT8 => _ = black_box(row.try_get::<_, f64>(at)?),
                _ => _ = black_box(row.try_get::<_, &str>(at)?),
            }
            count += 1;
        }
    }
    Ok(count)
}
