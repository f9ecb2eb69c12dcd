//! Moving a state from a file to another store, and back.

use cdl_eval::{Snapshot, Update};
use cdl_store::{ErrorKind, Log, Store};

use super::Subject;
use crate::support::{Folder, Receiver, day, item, items, plan, read};

const CAPTURE: &str = "capture Orders
  source webhook
    version rev
  key id
  append Seen
  append Stuck
    when `n == 1` for 5d";

fn lines(log: &Log) -> Vec<Vec<u8>> {
    read(log, 0, |event| {
        let mut line = Vec::new();
        event.write_json(&mut line);
        line
    })
}

pub(super) fn a_copy_goes_on_as_the_original_would<S: Subject>() {
    let (plan, folder, state, last) = (plan(CAPTURE), Folder::new(), S::new(), Folder::new());
    let mut original = folder.store();
    let snapshot = |changed| items((0..5000).map(|id| (id, 1 + usize::from(id < changed))));
    let apply = |store: &mut Store, changed, on| {
        (store.apply(&plan, Snapshot::new(&snapshot(changed)), &day(on))).unwrap()
    };
    apply(&mut original, 0, 1);
    apply(&mut original, 4990, 2);
    original.log().unwrap().prune(day(2).occurred()).unwrap();
    let mut transaction = original.begin();
    transaction.set_note("offset", Some("7"));
    transaction.add_inputs(&[u64::MAX, 1]);
    transaction.keep_bad_message(day(2).occurred(), "line 3", "no JSON", b"\xff\0");
    transaction.commit().unwrap();
    let mut delivery = original.delivery(Box::new(Receiver::default())).unwrap();
    assert_eq!(delivery.step().unwrap(), 3);
    drop(delivery);
    apply(&mut original, 4991, 3);

    state.store().copy_from(&folder.log()).unwrap();
    last.store().copy_from(&state.log()).unwrap();
    let again = state.store().copy_from(&folder.log());
    assert_eq!(again.unwrap_err().kind(), ErrorKind::NotEmpty);

    for mut copy in [state.store(), last.store()] {
        let log = copy.log().unwrap();
        log.verify().unwrap();
        assert_eq!(log.status().unwrap(), folder.log().status().unwrap());
        assert!(lines(&log) == lines(&folder.log()));
        assert_eq!(copy.notes().unwrap(), original.notes().unwrap());
        assert_eq!(copy.inputs().unwrap(), [u64::MAX, 1]);

        let unchanged = apply(&mut copy, 4991, 7);
        assert_eq!((unchanged.counts.parsed, unchanged.events), (0, 9));
        let older = item(0, 1);
        let mut transaction = copy.begin();
        let late = transaction.update(&plan, Update::replace(&older), &day(8));
        assert_eq!(late.unwrap().counts.stale, 1);
    }
}
