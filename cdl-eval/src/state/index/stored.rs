//! Reads the stored segments back into one order.

use std::borrow::Cow;
use std::ops::Range;

use super::segment::{HEADER_BYTES, Kind, NEW, chain};
use super::{Amendment, CHUNK, EntryBytes, Position};

/// What keeping one more block is taken to cost a state, in bytes.
pub(super) const BLOCK_OVERHEAD: usize = 256;

pub(super) struct Stored<'a> {
    pub(super) chunks: Vec<Cow<'a, [u8]>>,
    /// Those since the last order.
    pub(super) amendments: Vec<Amendment>,
    pub(super) cost: usize,
}

#[derive(Debug, Clone)]
enum Piece {
    Kept(Range<Position>),
    /// Of all the stored entries, counted from the first.
    New(Range<usize>),
}

impl Piece {
    fn len(&self) -> usize {
        let (Piece::Kept(run) | Piece::New(run)) = self;
        run.len()
    }

    fn part(&self, part: Range<usize>) -> Piece {
        let within = |run: &Range<usize>| run.start + part.start..run.start + part.end;
        match self {
            Piece::Kept(run) => Piece::Kept(within(run)),
            Piece::New(run) => Piece::New(within(run)),
        }
    }
}

/// Some entries that stand together in a block.
#[derive(Debug, Clone)]
struct Stretch {
    block: usize,
    bytes: Range<usize>,
}

/// `None` if the blocks are not those that `wanted` is the digest of.
pub(super) fn read(blocks: Vec<Cow<'_, [u8]>>, wanted: u64) -> Option<Stored<'_>> {
    let (mut orders, mut amendments) = (Vec::new(), Vec::new());
    // Each segment of entries, after the number of its first.
    let mut segments: Vec<(usize, Stretch)> = Vec::new();
    let (mut digest, mut announced, mut entries) = (0, 0, 0);
    for (block, bytes) in blocks.iter().enumerate() {
        let mut start = 0;
        while start < bytes.len() {
            let (kind, length) = Kind::of(&bytes[start..])?;
            digest = chain(digest, &bytes[start..start + length]);
            let elements = start + HEADER_BYTES..start + length;
            match kind {
                Kind::Order => {
                    amendments.clear();
                    orders.push(pieces(&bytes[elements], &mut announced));
                }
                Kind::Entries => {
                    let count = elements.len() / size_of::<EntryBytes>();
                    segments.push((
                        entries,
                        Stretch {
                            block,
                            bytes: elements,
                        },
                    ));
                    entries += count;
                }
                Kind::Amendments => {
                    amendments.extend(bytes[elements].as_chunks().0.iter().map(Amendment::decode))
                }
            }
            start += length;
        }
    }
    if digest != wanted || announced != entries || orders.is_empty() {
        return None;
    }
    let cost = blocks
        .iter()
        .map(|block| block.len() + BLOCK_OVERHEAD)
        .sum();
    let order = compose_all(&orders);
    drop(orders);
    Some(Stored {
        chunks: gather(blocks, &stretches(order, &segments)),
        amendments,
        cost,
    })
}

fn pieces(table: &[u8], announced: &mut usize) -> Vec<Piece> {
    let decode = |&piece: &[u8; 8]| {
        let piece = u64::from_le_bytes(piece);
        match (piece as u32, (piece >> 32) as usize) {
            (NEW, length) => {
                *announced += length;
                Piece::New(*announced - length..*announced)
            }
            (start, length) => Piece::Kept(start as usize..start as usize + length),
        }
    };
    table.as_chunks().0.iter().map(decode).collect()
}

/// Halving keeps the work near the blocks' total size, however many there are.
fn compose_all(orders: &[Vec<Piece>]) -> Vec<Piece> {
    if let [only] = orders {
        return only.clone();
    }
    let (earlier, later) = orders.split_at(orders.len() / 2);
    compose(&compose_all(earlier), compose_all(later))
}

/// Spells `later` in terms of what `earlier` was spelt in.
fn compose(earlier: &[Piece], later: Vec<Piece>) -> Vec<Piece> {
    let mut end = 0;
    let ends: Vec<usize> = earlier
        .iter()
        .map(|piece| {
            end += piece.len();
            end
        })
        .collect();
    let mut composed = Vec::with_capacity(earlier.len() + later.len());
    for piece in later {
        let Piece::Kept(run) = piece else {
            composed.push(piece);
            continue;
        };
        let first = ends.partition_point(|&end| end <= run.start);
        for (piece, &end) in earlier[first..].iter().zip(&ends[first..]) {
            let start = end - piece.len();
            if start >= run.end {
                break;
            }
            composed.push(piece.part(run.start.saturating_sub(start)..run.end.min(end) - start));
        }
    }
    composed
}

/// Where the entries of each chunk are.
fn stretches(order: Vec<Piece>, segments: &[(usize, Stretch)]) -> Vec<Vec<Stretch>> {
    const SIZE: usize = size_of::<EntryBytes>();
    let (mut chunks, mut filled) = (Vec::<Vec<Stretch>>::new(), 0);
    for piece in order {
        let Piece::New(mut run) = piece else { continue };
        while !run.is_empty() {
            let (first, segment) =
                &segments[segments.partition_point(|(first, _)| *first <= run.start) - 1];
            let start = segment.bytes.start + (run.start - first) * SIZE;
            let count = run
                .len()
                .min((segment.bytes.end - start) / SIZE)
                .min(CHUNK - filled % CHUNK);
            chunks.resize_with(filled / CHUNK + 1, Vec::new);
            chunks[filled / CHUNK].push(Stretch {
                block: segment.block,
                bytes: start..start + count * SIZE,
            });
            run.start += count;
            filled += count;
        }
    }
    chunks
}

/// Borrows what it can. A block's memory goes to a later chunk after its last use, since touching
/// new memory costs more than the copy.
fn gather<'a>(mut blocks: Vec<Cow<'a, [u8]>>, chunks: &[Vec<Stretch>]) -> Vec<Cow<'a, [u8]>> {
    let mut uses = vec![0_usize; blocks.len()];
    chunks
        .iter()
        .flatten()
        .for_each(|stretch| uses[stretch.block] += 1);
    let mut spare = Vec::new();
    let gather = |stretches: &Vec<Stretch>| {
        if let [only] = &stretches[..]
            && let Cow::Borrowed(block) = blocks[only.block]
        {
            return Cow::Borrowed(&block[only.bytes.clone()]);
        }
        let length = stretches.iter().map(|stretch| stretch.bytes.len()).sum();
        let mut chunk = std::mem::take(&mut spare);
        chunk.clear();
        chunk.reserve_exact(length);
        for Stretch { block, bytes } in stretches {
            chunk.extend_from_slice(&blocks[*block][bytes.clone()]);
            uses[*block] -= 1;
            if uses[*block] == 0
                && let Cow::Owned(used) = std::mem::take(&mut blocks[*block])
                && used.capacity() > spare.capacity()
            {
                spare = used;
            }
        }
        chunk.shrink_to(length + HEADER_BYTES);
        Cow::Owned(chunk)
    };
    chunks.iter().map(gather).collect()
}
