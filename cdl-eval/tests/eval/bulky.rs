//! An item so large that it is walked in its text must mean what a small one does.

use crate::feed::*;

const CAPTURE: &str = r#"
    key id
    append Changed
      when $
        count = $.xs | length
        inner = $.o.ys | length
        members = $.o | length
        before = $previous.xs | length
        both = ($.xs | length) + $.xs[-1]
        text = `${o}`
        copy = o
    append Listed
      when xs"#;

#[test]
fn a_large_item_gives_the_events_of_a_small_one() {
    let ones = "1.0,".repeat(400);
    let versions = [
        format!(r#""xs":[{ones}2],"o":{{"ys":[{ones}3],"n":null}}"#),
        // The same, respelt, in another order and with a repeated name.
        format!(r#""o":1,"o":{{"ys":[{ones}3.0]}},"xs":[{ones}2e0],"z":null"#),
        format!(r#""xs":[{ones}2,7],"o":{{"ys":[],"ys":[{ones}3],"a":null}}"#),
        format!(r#""o":{{"ys":[{ones}3],"a":1}},"xs":[{ones}2,7]"#),
        r#""o":{}"#.to_owned(),
    ];
    let [small, large] = [0, 4 << 20].map(|padding| {
        let (mut feed, padding) = (Feed::new(CAPTURE), " ".repeat(padding));
        let mut next = |members| feed.forced(&format!(r#"[{{"id":1,{members}{padding}}}]"#));
        versions.iter().map(&mut next).collect::<Vec<_>>()
    });
    assert_eq!(small, large);
    let counts: Vec<_> = small[1..].iter().map(Vec::len).collect();
    assert_eq!(counts, [0, 2, 1, 2]);
    let expected = r#"{"count":402,"inner":401,"members":2,"before":401,"both":409,"#;
    assert!(small[2][0].contains(expected), "{}", small[2][0]);
}
