//! On a unit repeated n and 8n times, matching stays under `step_bound`, which is linear in the text.

#![no_main]

use cdl_regex::Regex;
use cdl_regex::audit::{Audit, Method, step_bound};

/// With these limits the bound is at most 1,000 steps a byte, and restarting can take 3,000.
const MAX_SIZE: usize = 100;
const LONG_TEXT: usize = 6000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((regex, unit)) = cdl_fuzz::regex_case(input, MAX_SIZE) else {
        return;
    };
    let n = (LONG_TEXT / 8).div_ceil(unit.len().max(1));
    assert_linear(&regex, &unit, n);
    assert_linear(&regex, &unit, 8 * n);
});

fn assert_linear(regex: &Regex, unit: &str, times: usize) {
    let text = unit.repeat(times);
    let bound = step_bound(regex, &text);
    let mut audit = Audit::new(regex, &text, Method::Adaptive);
    let mut matches = regex.find_iter(&text);
    // The first turn is the work of `is_match` and `extract`; all of them, that of `extract_all`.
    loop {
        let audited = audit.next().and_then(|groups| groups.get(0));
        assert!(
            audit.steps() <= bound,
            "{regex} on {times} of {unit:?} passes {bound} steps"
        );
        assert_eq!(audited, matches.next(), "{regex} on {times} of {unit:?}");
        if audited.is_none() {
            break;
        }
    }
}
