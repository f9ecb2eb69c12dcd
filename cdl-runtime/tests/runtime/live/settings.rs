//! What a service refuses before it starts.

use cdl_runtime::live::{Service, check_source};
use cdl_runtime::{Plan, parse_capture};

use super::rig::{Rig, TOKEN};

#[test]
fn a_wrong_setting_is_named_and_its_value_is_not_quoted() {
    for (source, expected) in [
        ("webhok", "did you mean `webhook`?"),
        (
            "file\npath a\npol 5m",
            "line 4, column 5: a source of kind `file` has no setting `pol`\nhelp: did you mean `poll`?",
        ),
        ("file", "`source file` needs a `path`"),
        ("file\npath a\npoll 0s", "a duration above zero"),
        ("file\npath a\npoll $env.TOKEN", "wrong `poll` setting"),
        ("file\npath $env.UNSET", "UNSET"),
        ("api\npoll 5m", "needs a `url`"),
        ("api\napi Shop\nroute /orders", "Shop needs a base URL"),
        ("api\napi Shop\nurl http://localhost", "not both"),
        (
            "api\napi http://ann:$env.TOKEN@localhost",
            "a URL goes in `url`",
        ),
        (
            "api\nurl ftp://ann:$env.TOKEN@localhost",
            "http:// or https://",
        ),
        (
            "api\nurl http://localhost\nauth $env.TOKEN",
            "expected `bearer TOKEN`",
        ),
        (
            "api\nurl http://localhost\nauth bearer $env.EMPTY",
            "the credential is empty",
        ),
        (
            "api\nurl http://a:b@localhost\nauth bearer $env.TOKEN",
            "more than one authorization",
        ),
        (
            "api\nurl http://localhost\nheader $env.TOKEN",
            "a header's name and its value",
        ),
        (
            "api\nurl http://localhost\nnext a as b c",
            "`PATH as PARAMETER`",
        ),
        (
            "webhook\nlisten 0\nauth bearer $env.EMPTY",
            "the credential is empty",
        ),
        (
            "webhook\nlisten 0\nauth basic a:$env.TOKEN",
            "expected `bearer TOKEN`",
        ),
        (
            "webhook\nlisten 0\nsecret $env.EMPTY",
            "wrong `secret` setting: it is empty",
        ),
        (
            "webhook\nlisten 0\nsignature_header X-Sig",
            "needs a `secret`",
        ),
        ("webhook\nlisten 0\npath /a?b", "a path such as"),
        (
            "webhook\nlisten 0.0.0.0:0",
            "would let anyone who reaches 0.0.0.0:0 make events",
        ),
        ("webhook\nlisten everywhere", "expected a port"),
        ("message", "needs a `topic`"),
        ("message\ntopic a.>.b", "a NATS subject"),
        (
            "message\ntopic a\nbroker amqp://$env.TOKEN@localhost",
            "nats:// or tls://",
        ),
        (
            "message\ntopic a\nbroker nats://localhost/a",
            "the subject goes in `topic`",
        ),
    ] {
        let error = Rig::new(source).service().unwrap_err();
        assert!(error.to_string().contains(expected), "{source}\n{error}");
        assert!(!format!("{error} {error:?}").contains(TOKEN), "{error:?}");
    }
}

#[test]
fn a_check_finds_what_a_run_would_refuse_in_the_same_words() {
    for source in [
        "file\npath a\npoll banana",
        "api\nurl http://localhost\npoll 0s",
        "api\nurl localhost/orders",
        "api\nurl ftp://ann:$env.TOKEN@localhost",
        "api\napi Shop\nurl http://localhost",
        "api\napi http://localhost",
        "api\nurl http://localhost\nauth token $env.TOKEN",
        "api\nurl http://localhost\nauth bearer",
        "api\nurl http://a:b@localhost\nauth bearer $env.TOKEN",
        "api\nurl http://localhost\nheader Authorization $env.TOKEN\nauth bearer x",
        "api\nurl http://localhost\nheader A b\nheader C",
        "api\nurl http://localhost\nnext a as b c",
        "api\nurl http://localhost\ntimeout 5",
        "api\nurl http://localhost\nretries many",
        "api\nurl http://localhost\nmax_pages 0",
        "webhook\nauth basic a:$env.TOKEN",
        "webhook\nsignature_header X-Sig",
        "webhook\nsecret",
        "file\npath a\npoll",
        "webhook\nsecret x\nsignature_header X Sig",
        "webhook\npath /a?b",
        "webhook\nlisten 0.0.0.0:0",
        "webhook\nlisten everywhere",
        "webhook\nlisten 127.0.0.1:99999",
        "message\ntopic a.>.b",
        "message\ntopic a\nbroker amqp://$env.TOKEN@localhost",
        "message\ntopic a\nbroker nats://localhost/a",
    ] {
        let rig = Rig::new(source);
        let refusal = rig.service().unwrap_err().diagnostic().unwrap();
        assert_eq!(check_source(&rig.plan()), [refusal], "{source}");
    }
}

#[test]
fn a_check_needs_no_values_no_free_port_and_no_whole_source() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for source in [
        "file",
        "file\npoll $env.UNSET",
        "api\npoll 5m",
        "api\napi Shop\nroute /orders\nauth $env.UNSET\nheader $env.UNSET",
        "api\nurl https://$env.UNSET:$env.PORT/a\nauth bearer $env.UNSET\nheader X-Key $env.UNSET",
        "api\nurl $env.UNSET\nlisten nowhere",
        "webhook\nlisten 0.0.0.0:80\nsecret $env.UNSET\nsignature_header X-Sig",
        "webhook\nlisten localhost:80\npoll never",
        "webhook\nlisten [::1]:80",
        &format!("webhook\nlisten {}", taken.local_addr().unwrap()),
        "message",
        "message\nbroker -\ntopic any words",
        "message\nbroker $env.UNSET\ntopic $env.UNSET",
        "file\nretired",
        "ftp\npoll never",
    ] {
        assert_eq!(check_source(&Rig::new(source).plan()), [], "{source}");
    }
}

#[test]
fn a_capture_without_a_source_cannot_run() {
    let rig = Rig::new("");
    let plan = Plan::compile(&parse_capture("capture Orders\n  key id").unwrap()).unwrap();
    let error = Service::new(plan, rig.context(), rig.options).unwrap_err();
    assert_eq!(error.message(), "the capture has no `source` to run");
}

#[test]
fn another_captures_state_is_refused_before_the_first_input() {
    let rig = Rig::new("webhook\nlisten 0");
    let other = Plan::compile(&parse_capture("capture Other\n  key id").unwrap()).unwrap();
    rig.store()
        .apply(&other, cdl_runtime::Snapshot::new("[]"), &rig.context())
        .unwrap();
    assert_eq!(
        rig.run_to_end(rig.service().unwrap()).unwrap_err().code(),
        "state.other_capture"
    );
}

#[test]
fn a_taken_port_is_an_error() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let error = Rig::new(format!("webhook\nlisten {}", taken.local_addr().unwrap()))
        .service()
        .unwrap_err();
    assert!(
        error.message().starts_with("cannot listen on 127.0.0.1:"),
        "{error}"
    );
}
