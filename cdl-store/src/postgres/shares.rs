//! Who should have which state. Every worker works this out from the same rows, and acts on its
//! own part. If two disagree for a moment, the lease still has one holder.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A live worker.
#[derive(Debug)]
pub(super) struct Bidder {
    pub(super) id: String,
    pub(super) wants: Vec<i32>,
    /// If not, it keeps what it has and gets no more.
    pub(super) is_prompt: bool,
}

/// Gives each wanted state to a bidder, and moves as few as an even share needs. `holders` has the
/// states of live workers. One whose holder does not bid for it is left alone.
pub(super) fn assign<'a>(
    bidders: &'a [Bidder],
    holders: &BTreeMap<i32, &str>,
) -> BTreeMap<i32, &'a str> {
    let mut candidates: BTreeMap<i32, Vec<usize>> = BTreeMap::new();
    for (number, bidder) in bidders.iter().enumerate() {
        for &state in &bidder.wants {
            candidates.entry(state).or_default().push(number);
        }
    }
    let (mut loads, mut shares) = (vec![0_usize; bidders.len()], BTreeMap::new());
    for (state, holder) in holders {
        let mut wanting = candidates.get(state).into_iter().flatten();
        if let Some(&number) = wanting.find(|&&number| bidders[number].id == *holder) {
            loads[number] += 1;
            shares.insert(*state, number);
        }
    }
    let idlest = |state: &i32, loads: &[usize]| {
        let prompt = candidates[state]
            .iter()
            .filter(|&&it| bidders[it].is_prompt);
        prompt.min_by_key(|&&number| loads[number]).copied()
    };
    for state in candidates.keys().filter(|it| !holders.contains_key(it)) {
        if let Some(number) = idlest(state, &loads) {
            loads[number] += 1;
            shares.insert(*state, number);
        }
    }
    // The bidders give in turns, so that none gives too much and then has to be given some.
    let mut turns = vec![0; bidders.len()];
    let mut order: Vec<_> = (shares.iter())
        .map(|(&state, &number)| {
            turns[number] += 1;
            (Reverse(turns[number]), state, number)
        })
        .collect();
    order.sort_unstable();
    for (_, state, from) in order {
        if let Some(to) = idlest(&state, &loads).filter(|&to| loads[to] + 1 < loads[from]) {
            (loads[from], loads[to]) = (loads[from] - 1, loads[to] + 1);
            shares.insert(state, to);
        }
    }
    let named = |(state, number): (i32, usize)| (state, bidders[number].id.as_str());
    shares.into_iter().map(named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bidder(id: &str, wants: std::ops::Range<i32>) -> Bidder {
        Bidder {
            id: id.to_owned(),
            wants: wants.collect(),
            is_prompt: true,
        }
    }

    /// The holder of each state from 0, or `-`.
    fn assigned(bidders: &[Bidder], holders: &str) -> String {
        let held = (0..holders.len()).map(|at| (at as i32, &holders[at..=at]));
        let shares = assign(bidders, &held.filter(|(_, it)| *it != "-").collect());
        let holder = |state| shares.get(&state).copied().unwrap_or("-");
        (0..holders.len() as i32).map(holder).collect()
    }

    #[test]
    fn shares_are_even_and_move_no_more_than_they_must() {
        let all = ["a", "b", "c"].map(|id| bidder(id, 0..6));
        assert_eq!(assigned(&all, "------"), "abcabc");
        assert_eq!(assigned(&all, "aaabbb"), "aacbbc");
        assert_eq!(assigned(&all, "aa-bbb"), "aacbbc");
        assert_eq!(assigned(&all, "aacbbc"), "aacbbc");
        assert_eq!(assigned(&all[..2], "aa-bb-"), "aaabbb");
    }

    #[test]
    fn a_state_goes_only_to_a_prompt_worker_that_wants_it() {
        assert_eq!(
            assigned(&[bidder("a", 0..1), bidder("b", 0..4)], "----"),
            "abbb"
        );
        assert_eq!(assigned(&[bidder("a", 0..3)], "-x-"), "a-a");
        let silent = Bidder {
            is_prompt: false,
            ..bidder("a", 0..4)
        };
        assert_eq!(assigned(&[silent, bidder("b", 0..4)], "a---"), "abbb");
    }
}
