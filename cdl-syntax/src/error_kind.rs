//! The kinds of error and warning that this crate finds, each with its stable code.

macro_rules! kinds {
    ($($kind:ident = $code:literal: $meaning:literal,)*) => {
        /// The kinds of [`Diagnostic`](crate::Diagnostic).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $(#[doc = concat!($meaning, ": `", $code, "`.")] $kind,)*
            /// What a later step found, such as compiling. The diagnostic's code says which.
            Other,
        }

        impl ErrorKind {
            pub(crate) fn of(code: &str) -> Self {
                match code {
                    $($code => Self::$kind,)*
                    _ => Self::Other,
                }
            }

            pub(crate) fn code(self) -> &'static str {
                match self {
                    $(Self::$kind => $code,)*
                    Self::Other => unreachable!("a later step brings its own code"),
                }
            }
        }
    };
}

kinds! {
    Tab = "capture.tab": "A tab in indentation",
    Indentation = "capture.indentation": "A line that is not level with its block",
    UnknownDirective = "capture.unknown_directive": "A line that does not belong where it stands",
    Name = "capture.name": "`capture` without exactly one valid name",
    EventName = "capture.event_name": "`append` without exactly one name that starts with a capital",
    Numbers = "capture.numbers": "A malformed `numbers` line",
    Source = "capture.source": "A malformed `source` line",
    Setting = "capture.setting": "A malformed setting",
    Key = "capture.key": "A malformed `key` line",
    Map = "capture.map": "A malformed line in a `map`",
    Translate = "capture.translate": "A malformed `translate`",
    Split = "capture.split": "A malformed `split`",
    When = "capture.when": "A malformed `when` line",
    Tag = "capture.tag": "A malformed `tag` line",
    Mapping = "capture.mapping": "A malformed mapping in an `append`",
    Children = "capture.children": "A malformed `children` line",
    Nested = "capture.nested": "A malformed `nested` line",
    MixedWhen = "capture.mixed_when": "`or` and `and` in one `when`",
    Repeated = "capture.repeated": "A second of what there may be one of",
    Order = "capture.order": "A line that stands above one that must come first",
    String = "capture.string": "A quote that is not closed",
    Template = "capture.template": "A backtick or `${` that is not closed",
    Parenthesis = "capture.parenthesis": "A `(` that is not closed",
    Escape = "capture.escape": "An unknown escape in single quotes",
    Path = "capture.path": "Text that is not one path",
    Value = "capture.value": "Text that is not one name, literal, value or comment",
    Limit = "capture.limit": "Templates or blocks that nest too deep",
    Fence = "capture.fence": "A code fence that is not closed",
    Count = "capture.count": "No capture, or several, where one was asked for",
    Format = "capture.format": "The formatter's output did not read back as the same tree",
    Tree = "capture.tree": "A tree, built or edited in code, that no text stands for",
    JoinedSetting = "capture.joined_setting": "A setting's value that seems to be part of its name",
    LiteralBackslash = "capture.literal_backslash": "A backslash in double quotes that looks like an escape",
    CommentInValue = "capture.comment_in_value": "A value that seems to end in a comment",
    TriggerAsField = "capture.trigger_as_field": "`added` or `removed` in a list of paths",
}
