//! From what was written to what it means.

use regex_syntax::hir::{self, ClassUnicode, ClassUnicodeRange, Dot, Hir, Look};

use crate::ast::{
    Assertion, Atom, Class, ClassItemKind, Flag, FlagSpec, Group, GroupKind, Item, Pattern,
    Shorthand, ShorthandKind,
};
use crate::fold;

/// Translates a syntax tree to `regex-syntax`'s representation, with flags and case folding
/// resolved, for use with another engine.
///
/// The result consumes only whole scalar values. An engine that works on bytes must itself pass
/// over an empty match inside one, where `\B` holds; `regex-automata` does by default.
///
/// ```
/// use cdl_regex::{parse, translate};
///
/// assert_eq!(translate(&parse(r"(?i)k\d")?), translate(&parse(r"[Kk\x{212A}][0-9]")?));
/// # Ok::<(), cdl_regex::Error>(())
/// ```
pub fn translate(pattern: &Pattern) -> Hir {
    alternation(pattern, Mode::default())
}

/// The flags in force.
#[derive(Clone, Copy, Default)]
struct Mode {
    ignore_case: bool,
    multi_line: bool,
    dot_all: bool,
}

impl Mode {
    fn apply(&mut self, spec: &FlagSpec) {
        for (flags, value) in [(&spec.set, true), (&spec.clear, false)] {
            for flag in flags {
                match flag {
                    Flag::IgnoreCase => self.ignore_case = value,
                    Flag::MultiLine => self.multi_line = value,
                    Flag::DotAll => self.dot_all = value,
                }
            }
        }
    }
}

/// One mode serves all branches, since a flag change holds to the end of its group.
fn alternation(pattern: &Pattern, mut mode: Mode) -> Hir {
    let mut branches = Vec::with_capacity(pattern.branches.len());
    for branch in &pattern.branches {
        let mut items = Vec::with_capacity(branch.items.len());
        for item in &branch.items {
            items.push(repetition(item, &mut mode));
        }
        branches.push(Hir::concat(items));
    }
    Hir::alternation(branches)
}

fn repetition(item: &Item, mode: &mut Mode) -> Hir {
    let sub = atom(&item.atom, mode);
    let Some(quantifier) = &item.quantifier else {
        return sub;
    };
    let (min, max) = quantifier.repeat.bounds();
    Hir::repetition(hir::Repetition {
        min,
        max,
        greedy: !quantifier.lazy,
        sub: Box::new(sub),
    })
}

fn atom(atom: &Atom, mode: &mut Mode) -> Hir {
    match atom {
        Atom::Literal(literal) => set(characters([(literal.value, literal.value)], *mode)),
        Atom::Dot if mode.dot_all => Hir::dot(Dot::AnyChar),
        Atom::Dot => Hir::dot(Dot::AnyCharExceptLF),
        Atom::Shorthand(written) => set(shorthand(*written)),
        Atom::Class(written) => set(class(written, *mode)),
        Atom::Assertion(assertion) => Hir::look(look(*assertion, *mode)),
        Atom::Group(written) => group(written, *mode),
        Atom::FlagChange(spec) => {
            mode.apply(spec);
            Hir::empty()
        }
    }
}

fn group(group: &Group, mut mode: Mode) -> Hir {
    if let GroupKind::Flags(spec) = &group.kind {
        mode.apply(spec);
    }
    let body = alternation(&group.body, mode);
    match group.kind {
        GroupKind::Capture(index) => Hir::capture(hir::Capture {
            index,
            name: None,
            sub: Box::new(body),
        }),
        GroupKind::NonCapture | GroupKind::Flags(_) => body,
    }
}

fn look(assertion: Assertion, mode: Mode) -> Look {
    match assertion {
        Assertion::Start if mode.multi_line => Look::StartLF,
        Assertion::End if mode.multi_line => Look::EndLF,
        Assertion::Start | Assertion::TextStart => Look::Start,
        Assertion::End | Assertion::TextEnd => Look::End,
        Assertion::WordBoundary => Look::WordAscii,
        Assertion::NotWordBoundary => Look::WordAsciiNegate,
    }
}

fn set(class: ClassUnicode) -> Hir {
    if class.ranges().is_empty() {
        // A character after the end. `Hir::fail` would leave all around it without a minimum
        // length, and a loop would then be compiled, and capture, as if its body could be empty.
        return Hir::concat(vec![Hir::look(Look::End), Hir::literal(*b"\0")]);
    }
    Hir::class(hir::Class::Unicode(class))
}

/// Folds the characters, adds the shorthands, which never fold, and only then negates.
fn class(class: &Class, mode: Mode) -> ClassUnicode {
    let mut ranges = Vec::new();
    let mut shorthands = ClassUnicode::empty();
    for item in &class.items {
        match item.kind {
            ClassItemKind::Literal(literal) => ranges.push((literal.value, literal.value)),
            ClassItemKind::Range(first, last) => ranges.push((first.value, last.value)),
            ClassItemKind::Shorthand(written) => shorthands.union(&shorthand(written)),
        }
    }
    let mut members = characters(ranges, mode);
    members.union(&shorthands);
    if class.negated {
        complement(&members)
    } else {
        members
    }
}

fn shorthand(shorthand: Shorthand) -> ClassUnicode {
    let ranges: &[_] = match shorthand.kind {
        ShorthandKind::Digit => &[('0', '9')],
        ShorthandKind::Word => &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')],
        ShorthandKind::Space => &[('\t', '\n'), ('\x0C', '\r'), (' ', ' ')],
    };
    let members = characters(ranges.iter().copied(), Mode::default());
    if shorthand.negated {
        complement(&members)
    } else {
        members
    }
}

fn characters(ranges: impl IntoIterator<Item = (char, char)>, mode: Mode) -> ClassUnicode {
    let ranges = ranges
        .into_iter()
        .map(|(first, last)| ClassUnicodeRange::new(first, last));
    let mut class = ClassUnicode::new(ranges);
    if mode.ignore_case {
        fold::close(&mut class);
    }
    class
}

/// `ClassUnicode::negate` sees a gap between U+D7FF and U+E000, and puts both in the complement.
fn complement(class: &ClassUnicode) -> ClassUnicode {
    let mut others = ClassUnicode::new([ClassUnicodeRange::new('\0', char::MAX)]);
    others.difference(class);
    others
}
