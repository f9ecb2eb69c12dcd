//! The JSON and CloudEvents forms.

use cdl_runtime::{Form, Snapshot};

use crate::support::{Folder, day, plan};

/// The only event of a capture with awkward names, with `ID` for its id.
fn line(form: Form) -> String {
    let plan =
        plan("capture Særlig_1\n  key id\n  append Paid\n    tag money\n    amount = $.amount");
    let folder = Folder::new();
    let snapshot = Snapshot::new(r#"[{"id": "a\"\n/é", "amount": 19.90}]"#);
    folder.store().apply(&plan, snapshot, &day(5)).unwrap();
    let batch = folder.log().read(0).unwrap();
    let event = batch.entries().next().unwrap();
    let mut line = Vec::new();
    form.write_line(&event, &mut line);
    let id = event.id().unwrap().to_string();
    assert_eq!(
        id.split('-').map(str::len).collect::<Vec<_>>(),
        [8, 4, 4, 4, 12]
    );
    String::from_utf8(line).unwrap().replace(&id, "ID")
}

#[test]
fn json() {
    let expected = concat!(
        r#"{"seq":1,"id":"ID","capture":"Særlig_1","type":"Paid","key":"a\"\n/é","#,
        r#""occurred":"2026-01-05T00:00:00Z","tags":["money"],"data":{"amount":19.90}}"#,
        "\n"
    );
    assert_eq!(line(Form::Json), expected);
}

#[test]
fn cloudevents() {
    let expected = concat!(
        r#"{"specversion":"1.0","id":"ID","source":"/cdl/S%C3%A6rlig_1","type":"Paid","#,
        r#""subject":"a\"\n/é","time":"2026-01-05T00:00:00Z","datacontenttype":"application/json","#,
        r#""sequence":"00000000000000000001","tags":"[\"money\"]","data":{"amount":19.90}}"#,
        "\n"
    );
    assert_eq!(line(Form::CloudEvents), expected);
}
