//! Runs the Rust examples of `README.md` and `docs/` as doctests. The tests of `cdl-cli` run the
//! `cdl` and `console` examples.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
