//! Notices members that change in nearly every item and that nothing reads.

use cdl_expr::json::{Kind, Node};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Start;
use super::settle::Settled;
use super::staging::{Batches, Fate};
use crate::item::{same_nodes, spell_path};
use crate::plan::settings::MAX_OMIT_SEGMENTS;
use crate::state::record::{Fetched, Record};
use crate::{Error, Stamps};

/// Fewer items than this may all change by chance, and cost nothing anyway.
const FEWEST_ITEMS: u64 = 20;
const SAMPLE: usize = 64;
/// How much of the sample, and of each item's differences, is looked at.
const SAMPLE_BYTES: usize = 1 << 20;
const MOST_PATHS: usize = 256;
const MOST_LISTED: usize = 8;

/// For each path, how many items differ there, and the last that did.
type Differences = IndexMap<Vec<String>, (u64, usize), RandomState>;

fn is_nearly_all(count: u64, of: u64) -> bool {
    count * 10 >= of * 9
}

/// Compares the first few of the changed items member by member, if nearly all have changed.
pub(super) fn find(
    start: &Start<'_>,
    settled: &Settled<'_>,
    batches: &mut Batches<'_>,
) -> Result<Option<Stamps>, Error> {
    let differing = settled.counts.changed + settled.touched;
    if settled.stayed < FEWEST_ITEMS || !is_nearly_all(differing, settled.stayed) {
        return Ok(None);
    }
    let (mut sample, mut bytes) = (Vec::new(), 0);
    batches.visit(|batch| {
        for item in &batch.items {
            if !item.write.is_new && settled.fates[item.finding as usize] == Fate::Taken {
                bytes += item.write.record.len();
                if sample.len() == SAMPLE || bytes > SAMPLE_BYTES {
                    return Ok(false);
                }
                sample.push(item.write.clone());
            }
        }
        Ok(true)
    })?;
    let remembered = Fetched::read(start.state, sample.iter().map(|write| write.id))?;
    let mut differences = Differences::default();
    for (number, write) in sample.iter().enumerate() {
        let (old, new) = (remembered.get(write.id)?, Record::decode(&write.record)?);
        // Across a change of format, everything is spelt anew.
        if old.style == new.style {
            let (old, new) = (old.parse()?, new.parse()?);
            note(
                [old.root(), new.root()],
                &mut Vec::new(),
                number,
                &mut differences,
            );
        }
    }
    let is_stamp = |count| count >= FEWEST_ITEMS / 2 && is_nearly_all(count, sample.len() as u64);
    let stamps = differences
        .into_iter()
        .filter(|(_, (count, _))| is_stamp(*count));
    let mut paths: Vec<_> = stamps.map(|(path, _)| path).collect();
    start.setup.plan.keep_unread(&mut paths);
    let paths: Vec<_> = paths
        .iter()
        .take(MOST_LISTED)
        .map(|path| spell_path(path))
        .collect();
    let has_setting = !start.setup.reading.omitted.is_empty();
    Ok((!paths.is_empty()).then_some(Stamps { paths, has_setting }))
}

/// Notes the plain values that differ at the same place in the two copies of an item.
fn note([old, new]: [Node<'_>; 2], path: &mut Vec<String>, item: usize, found: &mut Differences) {
    match (old.kind(), new.kind()) {
        _ if old.raw_bytes() == new.raw_bytes() => {}
        (Kind::Object, Kind::Object) if path.len() < MAX_OMIT_SEGMENTS => {
            let old: foldhash::HashMap<_, _> = old.members().collect();
            for (name, new) in new.members() {
                if let Some(&old) = old.get(&name) {
                    path.push(name.into_owned());
                    note([old, new], path, item, found);
                    path.pop();
                }
            }
        }
        (Kind::List, Kind::List) => {
            let pairs = old.elements().zip(new.elements());
            let objects = pairs.filter(|(old, _)| old.kind() == Kind::Object);
            objects.for_each(|(old, new)| note([old, new], path, item, found));
        }
        (Kind::String | Kind::Number, Kind::String | Kind::Number)
            if !path.is_empty() && !same_nodes(old, new) =>
        {
            if let Some((count, last)) = found.get_mut(path) {
                *count += u64::from(std::mem::replace(last, item) != item);
            } else if found.len() < MOST_PATHS {
                found.insert(path.clone(), (1, item));
            }
        }
        _ => {}
    }
}
