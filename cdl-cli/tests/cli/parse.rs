use cdl_syntax::{Capture, Document, parse_document};

use crate::sandbox::Sandbox;

const TWO: &str = "capture A # first\n  key id\n  append E\n    when a from * to 1.0\n      b = `${c}`\ncapture B\n";

#[test]
fn the_json_reads_back_as_the_tree() {
    let json = Sandbox::new(&[])
        .run_with_input(&["parse", "-"], TWO)
        .exits(0)
        .stdout;
    let document: Document = serde_json::from_str(&json).unwrap();
    assert_eq!(document, parse_document(TWO).unwrap());
    assert_eq!(document.captures[1].name.span.line, 6);
}

#[test]
fn a_capture_is_chosen_by_name() {
    let sandbox = Sandbox::new(&[
        ("two.cdl", TWO),
        ("twice.cdl", "capture A\ncapture A"),
        ("none.cdl", ""),
    ]);
    let json = sandbox
        .run(&["parse", "two.cdl", "--capture", "B"])
        .exits(0)
        .stdout;
    assert_eq!(
        serde_json::from_str::<Capture>(&json)
            .unwrap()
            .name
            .as_str(),
        "B"
    );
    sandbox
        .run(&["parse", "two.cdl", "--capture", "C"])
        .exits(2)
        .says("it has: A, B");
    sandbox
        .run(&["parse", "twice.cdl", "--capture", "A"])
        .exits(1)
        .says("twice.cdl:2:9");
    sandbox
        .run(&["parse", "none.cdl", "--capture", "A"])
        .exits(1)
        .says("holds no capture");
}

#[test]
fn a_play_file_is_known_by_its_extension() {
    let play = "slice Translate Sync\n  capture A\n    kye id\n";
    let sandbox = Sandbox::new(&[("a.play", play), ("a.cdl", play)]);
    sandbox
        .run(&["parse", "a.play"])
        .exits(1)
        .says("a.play:3:5");
    sandbox.run(&["parse", "a.cdl"]).exits(1).says("a.cdl:1:1");
}
