//! How `cdl-expr` tells a time from text while it converts with `serde`.
//!
//! A newtype with a known name is the usual way, but some formats print newtypes. So times wear
//! one only while a conversion that looks for it runs on this thread.

use std::cell::Cell;
use std::fmt::Display;

use serde::Serializer;

/// The name of the newtype around a timestamp's text.
pub const TIMESTAMP: &str = "$cdl::Timestamp";
/// The name of the newtype around a duration's text.
pub const DURATION: &str = "$cdl::Duration";

thread_local! {
    static ARE_WANTED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a conversion that looks for marks is running.
pub fn are_wanted() -> bool {
    ARE_WANTED.get()
}

/// Runs a conversion that looks for marks.
pub fn wanted_by<T>(convert: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            ARE_WANTED.set(self.0);
        }
    }
    let _restore = Restore(ARE_WANTED.replace(true));
    convert()
}

pub(crate) fn serialize<S: Serializer>(
    mark: &'static str,
    time: &impl Display,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if are_wanted() {
        serializer.serialize_newtype_struct(mark, &format_args!("{time}"))
    } else {
        serializer.collect_str(time)
    }
}
