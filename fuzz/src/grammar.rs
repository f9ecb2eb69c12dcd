use std::borrow::Cow;

/// Past this depth every rule takes its first alternative.
const MAX_DEPTH: usize = 24;

/// Rules that turn any bytes into text that is likely to parse.
///
/// A rule has a name and alternatives, in which `«name»` stands for a rule. First alternatives must
/// not form a cycle, since they are what ends the text.
pub struct Grammar(pub &'static [&'static [Rule]]);

pub type Rule = (&'static str, &'static [&'static str]);

impl Grammar {
    /// The text that a fuzzer's input stands for.
    ///
    /// UTF-8 is taken as it is, so seeds are plain text and the parser meets every kind of mistake.
    /// In any other input, each byte chooses an alternative, starting with the rule `start`.
    pub fn text<'a>(&self, start: &str, input: &'a [u8]) -> Cow<'a, str> {
        str::from_utf8(input)
            .map(Cow::Borrowed)
            .unwrap_or_else(|_| {
                let mut text = String::new();
                self.expand(start, &mut input.iter().copied(), 0, &mut text);
                Cow::Owned(text)
            })
    }

    fn expand(
        &self,
        name: &str,
        choices: &mut impl Iterator<Item = u8>,
        depth: usize,
        text: &mut String,
    ) {
        let rule = self.0.iter().copied().flatten().find(|rule| rule.0 == name);
        let (_, alternatives) = rule.unwrap_or_else(|| panic!("there is no rule {name}"));
        let choice = if depth < MAX_DEPTH {
            choices.next().unwrap_or(0)
        } else {
            0
        };
        let alternative = alternatives[usize::from(choice) % alternatives.len()];
        for (index, part) in alternative.split(['«', '»']).enumerate() {
            if index % 2 == 0 {
                text.push_str(part);
            } else {
                self.expand(part, choices, depth + 1, text);
            }
        }
    }
}
