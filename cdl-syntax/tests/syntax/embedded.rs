use cdl_syntax::{format_embedded, parse_embedded};

use crate::under;

const PLAY: &str = "\
module   Shop
\tdescription \"a tab is no business of ours\"
  event PhotoTaken
    capture Photo
    capture = photo
  policy P
    csharp
      ```
capture Hidden
  key id
      ```
  slice Translate Sync

      //  above
      capture   Orders
          key   id
// inside

          append  Seen
             # last

      //  below
      capture Empty
  slice   Other  ";

#[test]
fn only_captures_are_read() {
    let document = parse_embedded(PLAY).unwrap();
    let names: Vec<_> = document
        .captures
        .iter()
        .map(|capture| under(PLAY, capture.name.span))
        .collect();
    assert_eq!(names, ["Orders", "Empty"]);
}

#[test]
fn only_captures_are_formatted() {
    let expected = PLAY.replace(
        "capture   Orders\n          key   id\n// inside\n\n          append  Seen\n             # last",
        "capture Orders\n        key id\n        // inside\n\n        append Seen\n          # last",
    );
    assert_ne!(expected, PLAY);
    for line_end in ["\n", "\r\n"] {
        let expected = expected.replace('\n', line_end);
        assert_eq!(
            format_embedded(&PLAY.replace('\n', line_end)).unwrap(),
            expected
        );
        assert_eq!(format_embedded(&expected).unwrap(), expected);
    }
}

#[test]
fn errors_are_placed_in_the_outer_file() {
    for (source, code, underlined) in [
        (
            "slice S\n    capture A\n      apend E",
            "capture.unknown_directive",
            "apend",
        ),
        ("slice S\n    capture 1\n      key id", "capture.name", "1"),
        ("slice S\n    capture A\n\tkey id", "capture.tab", "\t"),
        ("slice S\n\tcapture A", "capture.tab", "\t"),
        (
            "slice S\n  ```cs\n  capture A\n    key id",
            "capture.fence",
            "```cs",
        ),
    ] {
        let error = parse_embedded(source).unwrap_err();
        assert_eq!(
            (error.code(), under(source, error.span())),
            (code, underlined)
        );
    }
}
