//! The blocks of `cdl-eval`'s index. They are a cache with a digest of its own, so a damaged one
//! is rebuilt and they need no seal.

use cdl_eval::Delta;
use rusqlite::{Connection, MAIN_DB};

use super::error::Error;
use crate::backend::index_rows;

pub(super) fn read(db: &Connection) -> Result<Vec<Vec<u8>>, Error> {
    let mut select = db.prepare_cached("SELECT id FROM index_blocks ORDER BY id")?;
    let read_block = |id| {
        // A query would copy these megabytes twice.
        let blob = db.blob_open(MAIN_DB, "index_blocks", "body", id, true)?;
        let mut block = vec![0; blob.len()];
        blob.read_at_exact(&mut block, 0).map(|()| block)
    };
    let blocks = select.query_map([], |row| read_block(row.get(0)?))?;
    Ok(blocks.collect::<Result<_, _>>()?)
}

pub(super) fn apply(db: &Connection, deltas: &[Delta]) -> Result<(), Error> {
    let (is_cleared, blocks) = index_rows(deltas);
    if is_cleared {
        db.prepare_cached("DELETE FROM index_blocks")?.execute([])?;
    }
    blocks.iter().try_for_each(|block| append(db, block))
}

fn append(db: &Connection, block: &[u8]) -> Result<(), Error> {
    let mut insert = db.prepare_cached("INSERT INTO index_blocks (body) VALUES (zeroblob(?))")?;
    let id = insert.insert([block.len() as i64])?;
    let mut blob = db.blob_open(MAIN_DB, "index_blocks", "body", id, false)?;
    blob.write_all_at(block, 0)?;
    Ok(blob.close()?)
}
