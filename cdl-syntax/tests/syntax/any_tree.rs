//! Trees of any shape, made from bytes, and what must hold of them. A fuzz target uses this too.

use cdl_syntax::ast::*;
use cdl_syntax::{Spanned, parse_capture, parse_document};
use serde_json::Value as Json;

/// Between the `¦` stand words and marks that mean something somewhere in a capture.
const PIECES: &str = "a¦b¦Event¦added¦removed¦true¦null¦when¦tag¦split¦by¦translate¦from¦to¦or¦and¦\
    if¦for¦at¦becomes¦key¦events¦id is event source¦1¦-0.5¦2d¦é¦¦ ¦\t¦\r¦\n¦\n  append Extra¦\
    \n      x = 1¦ # c¦#¦// c¦ // b¦\"¦'¦\\¦`¦${¦}¦(¦)¦$¦$member¦.¦,¦=¦-¦*¦@¦\u{feff}¦\u{1b}¦\0¦a + b";

const SPELLINGS: [Spelling; 4] = [
    Spelling::Bare,
    Spelling::At,
    Spelling::DoubleQuoted,
    Spelling::SingleQuoted,
];

/// Makes a capture, and checks that it prints as itself or not at all. Gives it with its text.
pub(crate) fn checked_capture(bytes: &[u8]) -> (Capture, Option<String>) {
    let capture = Choices(bytes.iter()).capture();
    let text = capture.to_source().ok();
    match &text {
        Some(text) => {
            let read = parse_capture(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
            assert_eq!(meaning(&read), meaning(&capture), "{text:?}");
            assert_eq!(&capture.to_string(), text);
        }
        None => assert!(parse_document(&capture.to_string()).is_err(), "{capture:?}"),
    }
    (capture, text)
}

/// The tree without what only says how it is written. It goes by the JSON, so that it shares no
/// code with the printer.
fn meaning(capture: &Capture) -> Json {
    fn strip(json: &mut Json, key: &str, in_tag: bool) {
        match json {
            Json::Array(items) => items.iter_mut().for_each(|item| strip(item, "", in_tag)),
            Json::Object(members) => {
                // Only a value's bare path may read something else than one with `$.` does.
                let has_fields = members.get("segments").is_some_and(|it| it[0].is_object());
                if key != "path" || in_tag || !has_fields {
                    members.remove("rooted");
                }
                for layout in ["span", "trivia", "spelling", "is_joined"] {
                    members.remove(layout);
                }
                for (key, member) in members {
                    strip(member, key, in_tag || key == "tags");
                }
            }
            _ => {}
        }
    }
    let mut json = serde_json::to_value(capture).unwrap();
    strip(&mut json, "", false);
    json
}

/// Each byte makes a choice. Most choices are sound, so that a fault often stands alone.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        usize::from(self.0.next().copied().unwrap_or(0)) % count
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 1
    }

    fn many<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<Spanned<T>> {
        let count = self.below(most + 1);
        (0..count).map(|_| make(self).into()).collect()
    }

    /// Seldom none.
    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<Spanned<T>> {
        let count = if self.one_in(24) {
            0
        } else {
            1 + self.below(3) / 2
        };
        (0..count).map(|_| make(self).into()).collect()
    }

    fn piece(&mut self) -> String {
        let at = self.below(PIECES.split('¦').count());
        PIECES.split('¦').nth(at).unwrap().to_owned()
    }

    fn string(&mut self) -> String {
        (0..=self.below(4) / 2 * self.below(3))
            .map(|_| self.piece())
            .collect()
    }

    fn mostly(&mut self, sound: &str) -> String {
        if self.one_in(8) {
            self.string()
        } else {
            sound.to_owned()
        }
    }

    fn spelt(&mut self, text: String) -> Text {
        let mut text = Text::new(text);
        text.spelling = SPELLINGS[self.below(4)];
        text
    }

    fn text(&mut self) -> Text {
        let text = self.string();
        self.spelt(text)
    }

    fn name(&mut self, sound: &str) -> Name {
        let text = self.mostly(sound);
        self.spelt(text).into()
    }

    fn comment(&mut self) -> Comment {
        let mut comment = Comment::new("");
        comment.text = self.mostly("# note").into();
        comment.blank_above = self.one_in(2);
        comment
    }

    fn trivia(&mut self) -> Trivia {
        let mut trivia = Trivia::default();
        match self.below(24) {
            1 => trivia.leading.push(self.comment()),
            2 => trivia.closing.push(self.comment()),
            3 => trivia.trailing = Some(self.comment().text),
            4 => trivia.trailing = Some(self.mostly("// b").into()),
            5 => trivia.blank_above = true,
            _ => {}
        }
        trivia
    }

    fn path(&mut self) -> Path {
        let mut path = Path::from_fields([""; 0]);
        path.rooted = self.one_in(2);
        path.segments = self.some(Self::text);
        path
    }

    fn literal(&mut self) -> Literal {
        match self.below(6) {
            0 => Literal::Number(self.mostly("1")),
            1 => Literal::Bool(self.one_in(2)),
            2 => Literal::Null,
            _ => Literal::String(self.text()),
        }
    }

    fn pattern(&mut self) -> Pattern {
        if self.one_in(4) {
            Pattern::Any
        } else {
            self.literal().into()
        }
    }

    fn template(&mut self) -> Template {
        let parts = self.many(2, |it| match it.below(3) {
            1 => TemplatePart::hole(it.value()),
            _ => TemplatePart::Text(it.mostly("a > 1")),
        });
        let mut template = Template::from_parts(parts.into_iter().map(|part| part.value));
        match self.below(24) {
            1 => template.source = self.string().into(),
            2 => template
                .parts
                .push(TemplatePart::Text(self.string()).into()),
            _ => {}
        }
        template
    }

    fn value(&mut self) -> Value {
        match self.below(16) {
            0..=3 => self.literal().into(),
            4..=7 => self.path().into(),
            8 => Value::Previous(self.many(2, Self::text)),
            9 => [Value::Parent, Value::Root][self.below(2)](self.many(2, Self::text)),
            10 => Value::Context(self.some(Self::text)),
            11 => Value::Env(self.text().into()),
            12 => [Value::Member, Value::EventSourceId][self.below(2)].clone(),
            13 => self.template().into(),
            14 => Value::Expression(self.mostly("(a + 1)").into()),
            _ => Value::Expression(self.string().into()),
        }
    }

    fn identity(&mut self) -> Identity {
        match self.below(8) {
            1 => Identity::Member,
            2 => Identity::Itself,
            3 => Identity::EventSourceId,
            4 => Identity::Other(self.string()),
            _ => Identity::Fields(self.some(Self::path)),
        }
    }

    fn when(&mut self) -> When {
        let mut when = When::new(match self.below(9) {
            0 => Trigger::Added,
            1 => Trigger::Removed,
            2 => Trigger::All(self.many(3, Self::path)),
            3 => Trigger::transition(self.path(), self.pattern(), self.pattern()),
            4 => Trigger::Guard(self.template()),
            5 => Trigger::Becomes(self.template()),
            _ => Trigger::Any(self.some(Self::path)),
        });
        when.trivia = self.trivia();
        match self.below(10) {
            1 => when.with(Qualifier::If(self.template())),
            2 => when.with(Qualifier::For(self.mostly("2d").into())),
            3 => when.with(Qualifier::At(self.template())),
            _ => when,
        }
    }

    fn append(&mut self) -> Append {
        let mut append = Append::new("");
        (append.event, append.trivia) = (self.name("Event"), self.trivia());
        append.tags = self.many(1, |it| {
            let mut tag = Tag::new(it.value());
            tag.trivia = it.trivia();
            tag
        });
        append.when = self.many(1, Self::when).pop();
        append.mappings = self.many(2, |it| {
            let mut mapping = Mapping::new(it.path(), it.value());
            mapping.trivia = it.trivia();
            mapping
        });
        append
    }

    fn operation(&mut self) -> MapOperation {
        if self.one_in(3) {
            let mut split = Split::new(self.value(), "", []);
            (split.separator, split.trivia) = (self.text().into(), self.trivia());
            split.targets = self.many(2, |it| {
                let mut target = SplitTarget::new(it.path());
                target.trivia = it.trivia();
                target
            });
            return split.into();
        }
        let mut entry = MapEntry::new("", Value::Member);
        (entry.target, entry.source) = (self.text().into(), self.value().into());
        entry.trivia = self.trivia();
        entry.translate = self.one_in(2).then(|| {
            self.many(2, |it| {
                let mut line = Translation::fallback(it.literal());
                (line.from, line.trivia) = (it.pattern().into(), it.trivia());
                line
            })
        });
        entry.into()
    }

    fn map(&mut self) -> Map {
        let mut map = Map::new();
        (map.operations, map.trivia) = (self.many(2, Self::operation), self.trivia());
        map
    }

    fn scope(&mut self) -> Scope {
        let mut scope = match self.one_in(2) {
            true => Scope::children(self.path(), self.identity()),
            false => Scope::nested(self.path()),
        };
        (scope.map, scope.trivia) = (self.many(1, Self::map).pop(), self.trivia());
        scope.appends = self.many(1, Self::append);
        if self.one_in(8) {
            for _ in 0..self.below(18) {
                scope = Scope::nested(Path::from_fields(["a"])).with_scope(scope);
            }
        }
        scope
    }

    fn source(&mut self) -> Source {
        let mut source = Source::new("");
        let kind = ["api", "events"][self.below(2)];
        (source.kind, source.trivia) = (self.name(kind), self.trivia());
        source.settings = self.many(2, |it| {
            let mut setting = Setting::new("", it.string());
            (setting.name, setting.trivia) = (it.name("from"), it.trivia());
            setting.is_joined = it.one_in(3);
            setting
        });
        source
    }

    fn directive(&mut self) -> Directive {
        match self.below(6) {
            1 => self.source().into(),
            2 => {
                let mut key = Key::new(self.identity());
                (key.is_event_source, key.trivia) = (self.one_in(6), self.trivia());
                key.into()
            }
            3 => self.map().into(),
            4 => self.scope().into(),
            _ => self.append().into(),
        }
    }

    fn capture(&mut self) -> Capture {
        let mut capture = Capture::new("");
        (capture.name, capture.trivia) = (self.name("C"), self.trivia());
        capture.numbers = self.one_in(8).then(|| ExactNumbers::default().into());
        capture.directives = self.some(Self::directive);
        capture
    }
}
