//! A capture that the host did not write: its files and its credentials.

use std::fs;
use std::net::TcpListener;
use std::sync::LazyLock;

use cdl_runtime::live::Service;

use super::loopback::http::{Server, ok};
use super::rig::{Rig, TOKEN, added, orders};

/// An address of our own, for the sources that are refused before they connect.
static IDLE: LazyLock<String> = LazyLock::new(|| {
    let listener = Box::leak(Box::new(TcpListener::bind("127.0.0.1:0").unwrap()));
    listener.local_addr().unwrap().to_string()
});

/// A rig whose folder is `tenant`, with a file `in.json` there and `out.json` beside it.
fn confined(source: &str) -> Rig {
    let mut rig = Rig::new("");
    rig.source = source
        .replace("TOP", rig.path("").to_str().unwrap())
        .replace("SERVER", &IDLE);
    (rig.options.folder, rig.options.confine) = (rig.path("tenant"), true);
    fs::create_dir_all(rig.path("tenant/sub")).unwrap();
    fs::write(rig.path("tenant/in.json"), orders([1])).unwrap();
    fs::write(rig.path("out.json"), orders([1, 2])).unwrap();
    rig
}

#[track_caller]
fn assert_not_opened(rig: &Rig, text: &str) {
    let error = rig.service().expect_err("it is refused").to_string();
    assert!(error.contains(text), "{}: {error}", rig.source);
}

#[test]
fn a_confined_path_cannot_name_the_outside() {
    let sources = [
        "file\npath NAME",
        "api\nurl http://SERVER\nbody @NAME",
        #[cfg(feature = "sql")]
        "sql\nurl sqlite:NAME\nquery select 1",
        #[cfg(feature = "sql")]
        "sql\nurl sqlite:in.db\nquery @NAME",
    ];
    for source in sources {
        for name in [
            "../out.json",
            "sub/../../out.json",
            "TOP/out.json",
            "../absent",
        ] {
            assert_not_opened(
                &confined(&source.replace("NAME", name)),
                "only a relative path",
            );
        }
    }
    assert_eq!(confined("file\npath ./in.json").once(), added([1]));
    confined("file\npath *.json").fails("cannot read");
    let mut rig = confined("file\npath ../out.json");
    rig.options.confine = false;
    assert_eq!(rig.once(), added([1, 2]));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_within_the_folder_at_each_read() {
    use std::os::unix::fs::symlink;

    let mut rig = confined("file\npath link.json");
    let link = rig.path("tenant/link.json");
    symlink("in.json", &link).unwrap();
    assert_eq!(rig.once(), added([1]));
    let service = rig.service_once();
    fs::remove_file(&link).unwrap();
    symlink("../out.json", &link).unwrap();
    let error = rig.run_to_end(service).unwrap_err().to_string();
    assert!(error.contains("inside the capture's folder"), "{error}");

    let through_a_folder = |source| {
        let rig = confined(source);
        symlink("..", rig.path("tenant/up")).unwrap();
        rig
    };
    through_a_folder("file\npath up/out.json").fails("inside the capture's folder");
    #[cfg(feature = "sql")]
    through_a_folder("sql\nurl sqlite:up/out.json\nquery select 1").fails("inside the capture's");
    let rig = through_a_folder("api\nurl http://SERVER\nbody @up/out.json");
    assert_not_opened(&rig, "inside the capture's folder");
}

#[cfg(feature = "sql")]
#[test]
fn a_query_reaches_no_other_file() {
    for query in ["vacuum into 'TOP/copy.db'", "attach 'TOP/copy.db' as other"] {
        let mut rig = confined(&format!("sql\nurl sqlite:in.db\nquery {query}"));
        let database = rusqlite::Connection::open(rig.path("tenant/in.db")).unwrap();
        database
            .execute_batch("create table t(id); insert into t values (1)")
            .unwrap();
        rig.fails("write one `select`");
        assert!(!rig.path("copy.db").exists());
        rig.source = "sql\nurl sqlite:in.db\nquery select id from t".into();
        assert_eq!(rig.once(), added([1]));
    }
}

#[test]
fn a_confined_capture_gets_nothing_else_of_the_process() {
    let sources = [
        "message\nbroker -",
        #[cfg(feature = "command")]
        "command\nrun true",
        #[cfg(feature = "sql")]
        "sql\nurl postgres://ann@SERVER/shop\nquery select 1",
    ];
    for source in sources {
        let mut rig = confined(source);
        rig.options.allow_commands = true;
        assert_not_opened(&rig, "which this host does not allow");
    }
}

#[test]
fn a_credential_stands_only_where_it_is_never_shown() {
    let open = |rig: &Rig| {
        let context = rig.context().with_credential("TOKEN", TOKEN);
        let mut options = rig.options.clone();
        options.once = true;
        Service::new(rig.plan(), context, options)
    };
    for source in [
        "file\npath $env.TOKEN",
        "api\nurl http://127.0.0.1:$env.TOKEN",
        "api\nurl http://SERVER\nitems $env.TOKEN",
        "message\ntopic $env.TOKEN\nbroker nats://SERVER",
        #[cfg(feature = "sql")]
        "sql\nurl sqlite:in.db\nquery select $env.TOKEN as id",
    ] {
        let error = open(&Rig::new(source.replace("SERVER", &IDLE))).expect_err(source);
        assert_eq!(error.code(), "context.credential", "{source}");
        assert!(!format!("{error} {error:?}").contains(TOKEN));
    }
    let server = Server::start(|request| {
        assert_eq!(request.header("authorization"), Some("Bearer hunter2"));
        ok(orders([1]))
    });
    let rig = Rig::new(format!(
        "api\nurl {}/$env.TOKEN\nauth bearer $env.TOKEN",
        server.url
    ));
    rig.run_to_end(open(&rig).unwrap()).unwrap();
    assert_eq!(rig.log().status().unwrap().items, 1);
}
