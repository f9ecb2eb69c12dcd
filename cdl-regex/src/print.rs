//! Prints a syntax tree as a pattern.

use std::fmt::{Display, Formatter, Result, Write};

use crate::ast::{
    Assertion, Atom, Branch, Class, ClassItem, ClassItemKind, Flag, FlagSpec, Group, GroupKind,
    Item, Literal, Pattern, Quantifier, Repeat, Shorthand, ShorthandKind, Spelling,
};

/// Classes that stand for what has no spelling of its own: no branch, or no item.
const NO_CHARACTER: &str = r"[^\s\S]";
const ANY_CHARACTER: &str = r"[\s\S]";

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.branches.is_empty() {
            return f.write_str(NO_CHARACTER);
        }
        for (index, branch) in self.branches.iter().enumerate() {
            if index > 0 {
                f.write_char('|')?;
            }
            branch.fmt(f)?;
        }
        Ok(())
    }
}

impl Display for Branch {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write_all(f, &self.items)
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.atom.fmt(f)?;
        write_all(f, self.quantifier.as_slice())
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Literal(literal) => literal.fmt(f),
            Self::Dot => f.write_char('.'),
            Self::Shorthand(shorthand) => shorthand.fmt(f),
            Self::Class(class) => class.fmt(f),
            Self::Assertion(assertion) => assertion.fmt(f),
            Self::FlagChange(flags) => write!(f, "(?{flags})"),
            Self::Group(group) => group.fmt(f),
        }
    }
}

/// The characters that a backslash makes plain.
const META: &str = r".[](){}*+?|^$-\";

impl Literal {
    /// Writes it where the `special` characters do not stand for themselves.
    fn write(self, f: &mut Formatter<'_>, special: &str) -> Result {
        let is_plain = !self.value.is_ascii_control() && !special.contains(self.value);
        match (self.spelling, self.value) {
            (Spelling::Plain, value) if is_plain => f.write_char(value),
            (Spelling::Plain | Spelling::Escaped, '\n') => f.write_str(r"\n"),
            (Spelling::Plain | Spelling::Escaped, '\r') => f.write_str(r"\r"),
            (Spelling::Plain | Spelling::Escaped, '\t') => f.write_str(r"\t"),
            (Spelling::Plain | Spelling::Escaped, value) if META.contains(value) => {
                write!(f, r"\{value}")
            }
            (_, value) => write!(f, r"\x{{{:X}}}", u32::from(value)),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.write(f, r".[](){}*+?|^$\")
    }
}

impl Display for Shorthand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let letter = match self.kind {
            ShorthandKind::Digit => 'd',
            ShorthandKind::Word => 'w',
            ShorthandKind::Space => 's',
        };
        write!(
            f,
            r"\{}",
            if self.negated {
                letter.to_ascii_uppercase()
            } else {
                letter
            }
        )
    }
}

impl Display for Class {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.items.is_empty() {
            return f.write_str(if self.negated {
                ANY_CHARACTER
            } else {
                NO_CHARACTER
            });
        }
        f.write_str(if self.negated { "[^" } else { "[" })?;
        for (index, item) in self.items.iter().enumerate() {
            item.write(f, index == 0 && !self.negated)?;
        }
        f.write_char(']')
    }
}

impl ClassItem {
    fn write(&self, f: &mut Formatter<'_>, follows_bracket: bool) -> Result {
        const SPECIAL: &str = r"\]-";
        let special_first = if follows_bracket { r"^\]-" } else { SPECIAL };
        match self.kind {
            ClassItemKind::Literal(literal) => literal.write(f, special_first),
            ClassItemKind::Range(first, last) => {
                first.write(f, special_first)?;
                f.write_char('-')?;
                last.write(f, SPECIAL)
            }
            ClassItemKind::Shorthand(shorthand) => shorthand.fmt(f),
        }
    }
}

impl Display for ClassItem {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.write(f, false)
    }
}

impl Display for Assertion {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::Start => "^",
            Self::End => "$",
            Self::TextStart => r"\A",
            Self::TextEnd => r"\z",
            Self::WordBoundary => r"\b",
            Self::NotWordBoundary => r"\B",
        })
    }
}

impl Display for Group {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            GroupKind::Capture(_) => f.write_char('(')?,
            GroupKind::NonCapture => f.write_str("(?:")?,
            GroupKind::Flags(flags) => write!(f, "(?{flags}:")?,
        }
        self.body.fmt(f)?;
        f.write_char(')')
    }
}

impl Display for FlagSpec {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write_all(f, &self.set)?;
        if !self.clear.is_empty() {
            f.write_char('-')?;
        }
        write_all(f, &self.clear)
    }
}

impl Display for Flag {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_char(match self {
            Self::IgnoreCase => 'i',
            Self::MultiLine => 'm',
            Self::DotAll => 's',
        })
    }
}

impl Display for Quantifier {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.repeat {
            Repeat::ZeroOrMore => f.write_char('*')?,
            Repeat::OneOrMore => f.write_char('+')?,
            Repeat::ZeroOrOne => f.write_char('?')?,
            Repeat::Exactly(count) => write!(f, "{{{count}}}")?,
            Repeat::AtLeast(min) => write!(f, "{{{min},}}")?,
            Repeat::Between(min, max) => write!(f, "{{{min},{max}}}")?,
        }
        f.write_str(if self.lazy { "?" } else { "" })
    }
}

fn write_all(f: &mut Formatter<'_>, parts: &[impl Display]) -> Result {
    parts.iter().try_for_each(|part| part.fmt(f))
}
