//! An expression or a template that is built in code never prints as another program.

#![no_main]

#[path = "../../cdl-expr/tests/expr/arbitrary.rs"]
mod arbitrary;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    arbitrary::assert_no_other_program(input);
});
