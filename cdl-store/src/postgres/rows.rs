//! Rows in the binary format of `COPY`. The client's own writer hands over 4 KB at a time, and
//! waits for another thread after each.

use cdl_time::Timestamp;

use super::error::{Failure, damaged};
use super::link::Link;

const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
/// PostgreSQL counts microseconds from the year 2000.
const EPOCH_MILLIS: i64 = 946_684_800_000;

/// Rows for all the `N` columns of a table.
pub(super) struct Rows<const N: usize>(Vec<u8>);

impl<const N: usize> Rows<N> {
    pub(super) fn new() -> Self {
        Rows(HEADER.to_vec())
    }

    pub(super) fn push(&mut self, cells: [Option<&[u8]>; N]) {
        self.0.extend((N as i16).to_be_bytes());
        for cell in cells {
            let length = cell.map_or(-1, |bytes| bytes.len() as i32);
            self.0.extend(length.to_be_bytes());
            self.0.extend_from_slice(cell.unwrap_or_default());
        }
    }

    pub(super) async fn copy_to(mut self, link: &Link, table: &str) -> Result<(), Failure> {
        if self.0.len() > HEADER.len() {
            self.0.extend((-1_i16).to_be_bytes());
            let copy = format!("copy {table} from stdin (format binary)");
            link.copy_in(&copy, self.0.into()).await?;
        }
        Ok(())
    }
}

/// A `timestamptz` as the server sends and takes it.
pub(super) fn time_cell(time: Timestamp) -> [u8; 8] {
    ((time.as_millis() - EPOCH_MILLIS) * 1000).to_be_bytes()
}

/// Reads what `timestamptz_send` gives.
pub(super) fn time_of(cell: &[u8]) -> Result<Timestamp, Failure> {
    let micros = cell.try_into().ok().map(i64::from_be_bytes);
    (micros.and_then(|micros| Timestamp::from_millis(micros / 1000 + EPOCH_MILLIS)))
        .ok_or_else(|| damaged("a time is out of range"))
}
