//! The encodings that every table shares: numbers, counted bytes, compression and checksums.

use std::cell::RefCell;

use cdl_time::Timestamp;
use lz4_flex::block::{self as lz4, CompressTable};
use twox_hash::XxHash3_64;

use super::error::Error;

/// Appends an unsigned LEB128 number.
#[inline]
pub(super) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Appends the step from `previous` to `number`, zigzag-encoded, so that a short step in either
/// direction takes one byte.
#[inline]
pub(super) fn put_step(out: &mut Vec<u8>, previous: i64, number: i64) {
    let step = number.wrapping_sub(previous);
    put_number(out, (step << 1 ^ step >> 63).cast_unsigned());
}

#[inline]
pub(super) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Appends the length of `bytes` and their LZ4 block, which runs to the end of the row.
pub(super) fn put_compressed(out: &mut Vec<u8>, bytes: &[u8]) {
    // Room for the worst case is reused, since a large commit holds many bodies at once.
    thread_local!(static SCRATCH: RefCell<(CompressTable, Vec<u8>)> = RefCell::default());
    put_number(out, bytes.len() as u64);
    SCRATCH.with_borrow_mut(|(table, room)| {
        room.resize(lz4::get_maximum_output_size(bytes.len()), 0);
        let length = lz4::compress_into_with_table(bytes, room, table)
            .expect("there is room for the worst case");
        out.reserve_exact(length + CHECKSUM_BYTES);
        out.extend_from_slice(&room[..length]);
    });
}

const CHECKSUM_BYTES: usize = 8;

/// Appends the checksum. It covers the row's name too, so a row in the wrong place is noticed.
pub(super) fn seal(name: &[u8], mut body: Vec<u8>) -> Vec<u8> {
    let checksum = checksum(name, &body);
    body.extend_from_slice(&checksum);
    body
}

/// Checks a row of `table`, and gives it without its checksum.
pub(super) fn unseal<'a>(table: &str, name: &[u8], row: &'a [u8]) -> Result<Reader<'a>, Error> {
    match row.split_last_chunk() {
        Some((body, stored)) if *stored == checksum(name, body) => Ok(Reader(body)),
        _ => Err(Error::damaged(format_args!(
            "a row of `{table}` has the wrong checksum"
        ))),
    }
}

fn checksum(name: &[u8], body: &[u8]) -> [u8; 8] {
    (XxHash3_64::oneshot(name) ^ XxHash3_64::oneshot(body)).to_le_bytes()
}

#[cold]
pub(super) fn malformed() -> Error {
    Error::damaged("a row is malformed")
}

pub(super) fn missing_row(table: &str) -> Error {
    Error::damaged(format_args!("a row of `{table}` is missing"))
}

/// The unread part of a row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub(super) fn number(&mut self) -> Result<u64, Error> {
        // Nearly all are this short.
        match *self.0 {
            [low @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                return Ok(low.into());
            }
            [low, high @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                return Ok(u64::from(low & 0x7f) | u64::from(high) << 7);
            }
            _ => {}
        }
        let (mut number, mut shift) = (0, 0);
        while let [byte, rest @ ..] = self.0
            && shift < u64::BITS
        {
            self.0 = rest;
            number |= u64::from(byte & 0x7f) << shift;
            if *byte < 0x80 {
                return Ok(number);
            }
            shift += 7;
        }
        Err(malformed())
    }

    #[inline(always)]
    pub(super) fn step(&mut self, previous: i64) -> Result<i64, Error> {
        let zigzag = self.number()?;
        Ok(previous.wrapping_add((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed()))
    }

    #[inline]
    pub(super) fn time(&mut self, previous: Timestamp) -> Result<Timestamp, Error> {
        Timestamp::from_millis(self.step(previous.as_millis())?).ok_or_else(malformed)
    }

    #[inline]
    pub(super) fn length(&mut self) -> Result<usize, Error> {
        self.number()?.try_into().map_err(|_| malformed())
    }

    #[inline]
    pub(super) fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..length).ok_or_else(malformed)
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> Result<&'a [u8], Error> {
        let length = self.length()?;
        self.take(length)
    }

    pub(super) fn text(&mut self) -> Result<&'a str, Error> {
        str::from_utf8(self.bytes()?).map_err(|_| malformed())
    }

    /// Reads what [`put_compressed`] wrote, by way of `buffer`.
    pub(super) fn decompress(mut self, buffer: &mut Vec<u8>) -> Result<Reader<'_>, Error> {
        const HIGHEST_RATIO: usize = 255;
        let length = self.length()?;
        if length / HIGHEST_RATIO > self.0.len() {
            return Err(malformed());
        }
        buffer.resize(length, 0);
        match lz4::decompress_into(self.0, buffer) {
            Ok(written) if written == length => Ok(Reader(buffer)),
            _ => Err(malformed()),
        }
    }
}

/// Cuts `items` into runs that each end as soon as they weigh `target`.
pub(super) fn runs<T>(mut items: &[T], target: usize, weigh: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut runs = Vec::new();
    while !items.is_empty() {
        let mut weight = 0;
        let last = items.iter().position(|item| {
            weight += weigh(item);
            weight >= target
        });
        let (run, rest) = items.split_at(last.map_or(items.len(), |last| last + 1));
        runs.push(run);
        items = rest;
    }
    runs
}
