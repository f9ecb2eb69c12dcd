//! A backtracking matcher that follows the dialect's rules literally, to check the real one by.
//!
//! It shares only the syntax tree and the folding table with the crate. The fuzz targets include
//! this file too.

use std::collections::HashSet;
use std::ops::Range;

use cdl_regex::ast::{
    Assertion, Atom, ClassItemKind, Flag, FlagSpec, GroupKind, Item, Pattern, Shorthand,
    ShorthandKind,
};
use cdl_regex::audit::{Audit, Method};
use cdl_regex::{Captures, Regex, fold};

/// The byte range of the whole match, then of each group that took part.
type Groups = Vec<Option<Range<usize>>>;

/// Panics unless every operation, by every method, gives what backtracking does.
pub(crate) fn assert_agrees(regex: &Regex, text: &str) {
    let pattern = cdl_regex::parse(regex.as_str()).expect("it compiled");
    let expected = Program::new(&pattern).all_matches(text);
    let select = |groups: &Groups| {
        groups[groups.len().min(2) - 1]
            .clone()
            .map_or("", |at| &text[at])
    };
    let extracted: Vec<_> = expected.iter().map(select).collect();
    let case = format!("{regex} on {text:?}");

    assert_eq!(
        regex.is_match(text),
        !expected.is_empty(),
        "is_match of {case}"
    );
    assert_eq!(
        regex.extract(text),
        extracted.first().copied(),
        "extract of {case}"
    );
    assert_eq!(
        regex.extract_all(text).collect::<Vec<_>>(),
        extracted,
        "extract_all of {case}"
    );

    let free = |_| Ok::<_, ()>(());
    assert_eq!(
        regex.is_match_charged(text, free),
        Ok(!expected.is_empty()),
        "charged is_match of {case}"
    );
    assert_eq!(
        regex.extract_charged(text, free),
        Ok(extracted.first().copied()),
        "charged extract of {case}"
    );
    assert_eq!(
        regex.extract_all_charged(text, free),
        Ok(extracted),
        "charged extract_all of {case}"
    );

    let found: Vec<_> = regex
        .find_iter(text)
        .map(|found| Some(found.range()))
        .collect();
    let wholes: Vec<_> = expected.iter().map(|groups| groups[0].clone()).collect();
    assert_eq!(found, wholes, "find_iter of {case}");
    let first = regex.find(text).map(|found| found.range());
    assert_eq!(first, wholes.into_iter().next().flatten(), "find of {case}");

    let ranges = |all: Captures<'_>| {
        all.iter()
            .map(|group| Some(group?.range()))
            .collect::<Groups>()
    };
    for method in [Method::Adaptive, Method::Sharing] {
        let found: Vec<_> = Audit::new(regex, text, method).map(ranges).collect();
        assert_eq!(found, expected, "{method:?} groups of {case}");
    }
}

enum Step<'p> {
    /// One character that the atom admits under these flags.
    Consume(&'p Atom, Vec<Flag>),
    Assert(Assertion, Vec<Flag>),
    /// Try the first step, and if that fails the second.
    Choose(usize, usize),
    Jump(usize),
    /// Note the position as a group's start (even) or end (odd).
    Save(usize),
}

/// The pattern as a list of steps, with its counted repetitions written out.
struct Program<'p> {
    steps: Vec<Step<'p>>,
    groups: usize,
}

impl<'p> Program<'p> {
    fn new(pattern: &'p Pattern) -> Self {
        let mut program = Self {
            steps: vec![Step::Save(0)],
            groups: pattern.group_count() + 1,
        };
        program.alternation(pattern, Vec::new());
        program.steps.push(Step::Save(1));
        program
    }

    fn alternation(&mut self, pattern: &'p Pattern, mut flags: Vec<Flag>) {
        let mut exits = Vec::new();
        for (index, branch) in pattern.branches.iter().enumerate() {
            let choice = (index + 1 < pattern.branches.len()).then(|| self.reserve());
            for item in &branch.items {
                match &item.atom {
                    Atom::FlagChange(spec) => flags = changed(&flags, spec),
                    _ => self.repetition(item, &flags),
                }
            }
            if let Some(choice) = choice {
                exits.push(self.reserve());
                self.steps[choice] = Step::Choose(choice + 1, self.steps.len());
            }
        }
        for exit in exits {
            self.steps[exit] = Step::Jump(self.steps.len());
        }
    }

    fn repetition(&mut self, item: &'p Item, flags: &[Flag]) {
        let Some(quantifier) = &item.quantifier else {
            return self.atom(&item.atom, flags);
        };
        let choose = |more, done| {
            if quantifier.lazy {
                Step::Choose(done, more)
            } else {
                Step::Choose(more, done)
            }
        };
        let (min, max) = quantifier.repeat.bounds();
        let mut optional = Vec::new();
        let mut last_copy = 0;
        for copy in 0..max.unwrap_or(min.max(1)) {
            if copy >= min {
                optional.push(self.reserve());
            }
            last_copy = self.steps.len();
            self.atom(&item.atom, flags);
        }
        // As in RE2, `x*` is one choice that `x` returns to, unless `x` can be empty: then `(?:x+)?`.
        match (max, optional.first()) {
            (Some(_), _) => {}
            (None, Some(&choice)) if !can_be_empty(&item.atom) => {
                self.steps.push(Step::Jump(choice))
            }
            (None, _) => self.steps.push(choose(last_copy, self.steps.len() + 1)),
        }
        for choice in optional {
            self.steps[choice] = choose(choice + 1, self.steps.len());
        }
    }

    fn atom(&mut self, atom: &'p Atom, flags: &[Flag]) {
        match atom {
            Atom::Assertion(assertion) => self.steps.push(Step::Assert(*assertion, flags.to_vec())),
            Atom::Group(group) => match &group.kind {
                GroupKind::NonCapture => self.alternation(&group.body, flags.to_vec()),
                GroupKind::Flags(spec) => self.alternation(&group.body, changed(flags, spec)),
                GroupKind::Capture(number) => {
                    self.steps.push(Step::Save(2 * *number as usize));
                    self.alternation(&group.body, flags.to_vec());
                    self.steps.push(Step::Save(2 * *number as usize + 1));
                }
                other => panic!("no rule for {other:?}"),
            },
            _ => self.steps.push(Step::Consume(atom, flags.to_vec())),
        }
    }

    /// Room for a step whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.steps.push(Step::Jump(usize::MAX));
        self.steps.len() - 1
    }

    fn all_matches(&self, text: &str) -> Vec<Groups> {
        let mut matches = Vec::new();
        let mut from = 0;
        while let Some(groups) = self.search(text, from) {
            let whole = groups[0].clone().expect("group 0 is the match");
            from = whole.end + usize::from(whole.is_empty());
            matches.push(groups);
        }
        matches
    }

    fn search(&self, text: &str, from: usize) -> Option<Groups> {
        let mut tried = HashSet::new();
        let mut starts = (from..=text.len()).filter(|&at| text.is_char_boundary(at));
        let saved = starts.find_map(|start| self.match_at(text, start, &mut tried))?;
        Some(
            saved
                .chunks(2)
                .map(|ends| Some(ends[0]?..ends[1]?))
                .collect(),
        )
    }

    /// No step is taken twice at one position. That ends empty loops, and keeps the time polynomial.
    fn match_at(
        &self,
        text: &str,
        start: usize,
        tried: &mut HashSet<(usize, usize)>,
    ) -> Option<Vec<Option<usize>>> {
        let mut to_try = vec![(0, start, vec![None; 2 * self.groups])];
        while let Some((index, at, mut saved)) = to_try.pop() {
            let Some(step) = self.steps.get(index) else {
                return Some(saved);
            };
            if !tried.insert((index, at)) {
                continue;
            }
            match step {
                Step::Consume(atom, flags) => {
                    let next = text[at..]
                        .chars()
                        .next()
                        .filter(|&c| admits(atom, flags, c));
                    to_try.extend(next.map(|c| (index + 1, at + c.len_utf8(), saved)));
                }
                Step::Assert(assertion, flags) => {
                    to_try.extend(holds(*assertion, flags, text, at).then_some((
                        index + 1,
                        at,
                        saved,
                    )));
                }
                Step::Choose(first, second) => {
                    to_try.extend([(*second, at, saved.clone()), (*first, at, saved)]);
                }
                Step::Jump(target) => to_try.push((*target, at, saved)),
                Step::Save(slot) => {
                    saved[*slot] = Some(at);
                    to_try.push((index + 1, at, saved));
                }
            }
        }
        None
    }
}

fn changed(flags: &[Flag], spec: &FlagSpec) -> Vec<Flag> {
    flags
        .iter()
        .chain(&spec.set)
        .copied()
        .filter(|flag| !spec.clear.contains(flag))
        .collect()
}

fn can_be_empty(atom: &Atom) -> bool {
    let is_optional = |item: &Item| {
        item.quantifier
            .as_ref()
            .is_some_and(|q| q.repeat.bounds().0 == 0)
    };
    match atom {
        Atom::Assertion(_) | Atom::FlagChange(_) => true,
        Atom::Group(group) => group.body.branches.iter().any(|branch| {
            branch
                .items
                .iter()
                .all(|item| is_optional(item) || can_be_empty(&item.atom))
        }),
        _ => false,
    }
}

fn admits(atom: &Atom, flags: &[Flag], c: char) -> bool {
    let in_range = |first: char, last: char| {
        let others = fold::equivalents(c).filter(|_| flags.contains(&Flag::IgnoreCase));
        others.chain([c]).any(|c| first <= c && c <= last)
    };
    let in_item = |kind| match kind {
        ClassItemKind::Literal(only) => in_range(only.value, only.value),
        ClassItemKind::Range(first, last) => in_range(first.value, last.value),
        ClassItemKind::Shorthand(shorthand) => in_shorthand(shorthand, c),
        other => panic!("no rule for {other:?}"),
    };
    match atom {
        Atom::Dot => c != '\n' || flags.contains(&Flag::DotAll),
        Atom::Literal(literal) => in_range(literal.value, literal.value),
        Atom::Shorthand(shorthand) => in_shorthand(*shorthand, c),
        Atom::Class(class) => class.items.iter().any(|item| in_item(item.kind)) != class.negated,
        _ => unreachable!("{atom} consumes no character"),
    }
}

fn in_shorthand(shorthand: Shorthand, c: char) -> bool {
    let is_member = match shorthand.kind {
        ShorthandKind::Digit => c.is_ascii_digit(),
        ShorthandKind::Word => is_word(c),
        ShorthandKind::Space => "\t\n\x0C\r ".contains(c),
        other => panic!("no rule for {other:?}"),
    };
    is_member != shorthand.negated
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn holds(assertion: Assertion, flags: &[Flag], text: &str, at: usize) -> bool {
    let (before, after) = (text[..at].chars().next_back(), text[at..].chars().next());
    let ends_line = |c| c == '\n' && flags.contains(&Flag::MultiLine);
    match assertion {
        Assertion::TextStart => before.is_none(),
        Assertion::TextEnd => after.is_none(),
        Assertion::Start => before.is_none_or(ends_line),
        Assertion::End => after.is_none_or(ends_line),
        Assertion::WordBoundary => before.is_some_and(is_word) != after.is_some_and(is_word),
        Assertion::NotWordBoundary => before.is_some_and(is_word) == after.is_some_and(is_word),
        other => panic!("no rule for {other:?}"),
    }
}
