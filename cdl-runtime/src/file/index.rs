//! The blocks of `cdl-eval`'s index. They are a cache with a digest of its own, so a damaged one
//! is rebuilt and they need no seal.

use rusqlite::Connection;

use crate::Error;

pub(crate) fn read(db: &Connection) -> Result<Vec<Vec<u8>>, Error> {
    let mut select = db.prepare_cached("SELECT id FROM index_blocks ORDER BY id")?;
    let read_block = |id| {
        // A query would copy these megabytes twice.
        let blob = db.blob_open("main", "index_blocks", "body", id, true)?;
        let mut block = vec![0; blob.len()];
        blob.read_at_exact(&mut block, 0).map(|()| block)
    };
    let blocks = select.query_map([], |row| read_block(row.get(0)?))?;
    Ok(blocks.collect::<Result<_, _>>()?)
}

pub(crate) fn clear(db: &Connection) -> Result<(), Error> {
    db.prepare_cached("DELETE FROM index_blocks")?.execute([])?;
    Ok(())
}

pub(crate) fn append(db: &Connection, block: &[u8]) -> Result<(), Error> {
    let mut insert = db.prepare_cached("INSERT INTO index_blocks (body) VALUES (zeroblob(?))")?;
    let id = insert.insert([block.len() as i64])?;
    let mut blob = db.blob_open("main", "index_blocks", "body", id, false)?;
    blob.write_all_at(block, 0)?;
    Ok(blob.close()?)
}
