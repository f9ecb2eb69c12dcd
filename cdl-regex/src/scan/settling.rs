//! A proof that a pattern's searches never read far past their matches, whatever the text.

use std::collections::HashSet;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;

/// The transitions that a proof may compute. It costs about as much as so many bytes of text can.
pub(super) const EFFORT: usize = 4096;

/// How many bytes count as soon.
const SOON: usize = 16;

/// Whether every match is soon followed by a longer one, or by the end of the search.
///
/// It gives `None` if the automaton is too large to tell.
pub(super) fn settles_soon(dfa: &DFA) -> Option<bool> {
    let mut cache = dfa.create_cache();
    let mut unsettled = reachable(dfa, &mut cache)?;
    unsettled.retain(LazyStateID::is_match);
    for _ in 0..SOON {
        unsettled = successors(dfa, &mut cache, &unsettled)?;
        unsettled.retain(|state| !state.is_match() && !state.is_dead());
    }
    Some(unsettled.is_empty())
}

type States = HashSet<LazyStateID>;

fn reachable(dfa: &DFA, cache: &mut Cache) -> Option<States> {
    // One of each kind of previous byte that assertions tell apart.
    let starts = [None, Some(b'\n'), Some(b'a'), Some(b' ')].map(|before| {
        dfa.start_state(cache, &start::Config::new().look_behind(before))
            .ok()
    });
    let mut fresh = starts.into_iter().collect::<Option<States>>()?;
    let mut all = fresh.clone();
    while !fresh.is_empty() {
        if all.len() * dfa.byte_classes().alphabet_len() > EFFORT {
            return None;
        }
        fresh = successors(dfa, cache, &fresh)?;
        fresh.retain(|&state| all.insert(state));
    }
    Some(all)
}

fn successors(dfa: &DFA, cache: &mut Cache, states: &States) -> Option<States> {
    let bytes = || {
        dfa.byte_classes()
            .representatives(..)
            .filter_map(|unit| unit.as_u8())
    };
    let steps = states
        .iter()
        .flat_map(|&state| bytes().map(move |byte| (state, byte)));
    steps
        .map(|(state, byte)| dfa.next_state(cache, state, byte).ok())
        .collect()
}
