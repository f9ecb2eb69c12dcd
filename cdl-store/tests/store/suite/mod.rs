//! What every store must do. A new backend implements [`Subject`], and adds a line at the end.

mod copy;
mod delivery;
mod large;
mod model;

use cdl_store::{Log, Store};

use crate::support::Folder;

/// One state, which outlives the stores that are opened on it.
pub(crate) trait Subject {
    fn new() -> Self;

    /// Opens it for a run. Any earlier store has been dropped.
    fn store(&self) -> Store;

    fn log(&self) -> Log;
}

impl Subject for Folder {
    fn new() -> Self {
        Folder::new()
    }

    fn store(&self) -> Store {
        self.store()
    }

    fn log(&self) -> Log {
        self.log()
    }
}

impl Subject for cdl_store::backend::Memory {
    fn new() -> Self {
        Self::default()
    }

    fn store(&self) -> Store {
        Store::new(self.clone())
    }

    fn log(&self) -> Log {
        Log::new(self.clone())
    }
}

macro_rules! suite {
    ($(#[$mark:meta])? $name:ident: $subject:ty) => {
        suite!([$($mark)?] $name: $subject:
            copy::a_copy_goes_on_as_the_original_would,
            delivery::a_failed_sink_goes_on_where_it_stopped,
            delivery::only_the_event_that_a_sink_is_stuck_on_can_be_skipped,
            delivery::capturing_does_not_wait_for_a_sink,
            delivery::pruning_keeps_what_a_sink_lacks_and_changes_no_number_or_id,
            delivery::a_long_log_is_read_and_pruned_in_batches,
            large::a_large_snapshot_is_stored_whole_and_in_order,
            large::the_index_survives_many_updates_in_one_commit,
            large::an_update_sees_the_large_snapshot_before_it_and_leaves_the_index,
            large::notes_and_inputs_commit_or_vanish_with_their_transaction,
            model::any_history_gives_the_events_of_the_state_in_memory,
            model::an_observation_of_an_older_state_is_not_accepted,
            model::keys_may_be_long_or_hold_a_nul,
            model::a_refusal_stands_until_a_good_snapshot,
            model::bad_messages_are_kept_until_they_are_pruned,
        );
    };
    ($marks:tt $name:ident: $subject:ty: $($module:ident::$test:ident,)*) => {
        mod $name {
            $(suite!($marks $subject: $module::$test);)*
        }
    };
    ([$($mark:meta)?] $subject:ty: $module:ident::$test:ident) => {
        #[test]
        $(#[$mark])?
        fn $test() {
            super::$module::$test::<$subject>();
        }
    };
}

suite!(in_a_file: crate::support::Folder);
suite!(in_memory: cdl_store::backend::Memory);
#[cfg(all(unix, feature = "postgres"))]
suite!(#[ignore = "needs PostgreSQL"] in_postgres: crate::postgres::Served<false>);
#[cfg(all(unix, feature = "postgres"))]
suite!(#[ignore = "needs PostgreSQL and PgBouncer"] through_a_pooler: crate::postgres::Served<true>);
