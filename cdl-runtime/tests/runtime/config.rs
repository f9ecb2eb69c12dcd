//! Loading a `cdl.toml`, and the captures that it lists.

use std::fs;
use std::time::Duration;

use cdl_runtime::config::{Config, Deployment, Error};

use crate::support::Folder;

const ORDERS: &str =
    "capture Orders\n  source file\n    path orders.json\n  key id\n  append Placed\n";
const REFUNDS: &str = "capture Refunds\n  source webhook\n  key id\n  append Asked\n";

/// Its name would be a pattern, if it were not escaped.
const HOME: &str = "home[1]";

fn write(folder: &Folder, name: &str, text: &str) {
    let path = folder.path(HOME).join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn load(folder: &Folder, toml: &str) -> Result<Config, Error> {
    write(folder, "in/orders.cdl", ORDERS);
    write(folder, "in/refunds.cdl", REFUNDS);
    write(
        folder,
        "cdl.toml",
        &format!("captures = ['in/*.cdl', 'in/orders.cdl']\n{toml}"),
    );
    let env = |name: &str| (name == "SECRET").then(|| "hunter2".to_owned());
    Config::load(folder.path(HOME).join("cdl.toml"), env)
}

fn addresses(config: &Config, capture: &Deployment) -> Vec<String> {
    let sinks = config.sinks(capture).unwrap();
    sinks.iter().map(|sink| sink.address()).collect()
}

#[test]
fn a_deployment_has_what_the_file_says_and_paths_start_at_its_folder() {
    let folder = Folder::new();
    let toml = "state = 'var/state'\nlisten = '127.0.0.1:9'\nkeep = '2d'
        [capture.Orders]
        baseline = true
        set = { poll = '10m', path = 'other.json', url = 'sqlite:shop.db' }
        api = { Billing = 'https://$env.SECRET@example.com' }
        [sinks.all]
        to = 'all.jsonl'
        [sinks.asked]
        to = 'asked.jsonl'
        captures = ['Refunds']
        only = ['Asked']";
    let (config, home) = (load(&folder, toml).unwrap(), folder.path(HOME));
    assert_eq!(config.keep(), Some(Duration::from_secs(2 * 86_400)));
    let [orders, refunds] = &config.captures().unwrap()[..] else {
        panic!("there are two captures");
    };
    let setting = |capture: &Deployment, name: &str| {
        let settings = &capture.plan.as_ref().unwrap().source().unwrap().settings;
        settings
            .iter()
            .find(|it| it.name.as_str() == name)
            .map(|it| it.text.to_string())
    };
    assert_eq!(
        setting(orders, "path").as_deref(),
        home.join("other.json").to_str()
    );
    assert_eq!(
        setting(orders, "url"),
        Some(format!("sqlite:{}", home.join("shop.db").display()))
    );
    assert_eq!(setting(orders, "listen"), None);
    assert_eq!(setting(refunds, "listen").unwrap(), "127.0.0.1:9");
    assert!(orders.options.baseline && !refunds.options.baseline);
    assert_eq!(
        orders.options.apis["Billing"],
        "https://hunter2@example.com"
    );
    assert_eq!(orders.states, [home.join("var/state/Orders.db").into()]);
    assert!(!format!("{config:?}{orders:?}").contains("hunter2"));

    assert!(!home.join("var").exists() && !home.join("all.jsonl").exists());
    assert_eq!(addresses(&config, orders), ["all"]);
    assert_eq!(addresses(&config, refunds), ["all", "asked"]);
    assert!(home.join("all.jsonl").exists());
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(
            fs::metadata(home.join("var/state")).unwrap().mode() & 0o777,
            0o700
        );
    }
}

#[test]
fn a_fault_has_its_code_and_line_and_quotes_no_secret() {
    let url = "[sinks.a]\nto = 'https://example.com/$env.SECRET'";
    for (toml, code, line, words) in [
        (
            "stat = 'x'".to_owned(),
            "unknown_key",
            2,
            "did you mean `state`?",
        ),
        (
            "[capture.Orders]\nbasline = true".into(),
            "unknown_key",
            3,
            "`baseline`?",
        ),
        (
            "[capture.Orders]\nset.pol = '1m'".into(),
            "unknown_key",
            3,
            "`poll`?",
        ),
        (
            "'https://hunter2' = 1".into(),
            "unknown_key",
            2,
            "use one of",
        ),
        (
            format!("{url}\nheader = 'hunter2'"),
            "unknown_key",
            4,
            "`headers`?",
        ),
        ("state = \"hunter2".into(), "syntax", 2, "not TOML"),
        ("state = hunter2".into(), "syntax", 2, "not TOML"),
        (
            format!("x = {}", "[".repeat(100_000)),
            "syntax",
            2,
            "not TOML",
        ),
        (
            "state = 'mysql://me:hunter2@db'".into(),
            "value",
            2,
            "postgres://",
        ),
        ("capture.A.shards = 2".into(), "value", 2, "database"),
        ("keep = 'hunter2'".into(), "value", 2, "duration"),
        ("keep = '-1d'".into(), "value", 2, "duration"),
        (
            "capture.Orders.context.key = 1".into(),
            "value",
            2,
            "built in",
        ),
        (
            "[sinks.a]\nonly = ['Placed']".into(),
            "value",
            2,
            "either `to` or `run`",
        ),
        (
            format!("{url}\nrun = ['x']"),
            "value",
            2,
            "either `to` or `run`",
        ),
        ("sinks.'a/b'.to = 'x'".into(), "value", 2, "name"),
        (
            "sinks.a.to = 'me:$env.SECRET@host'".into(),
            "value",
            2,
            "no scheme",
        ),
        (
            "[sinks.a]\nto = 'x'\nauth = 'bearer hunter2'".into(),
            "value",
            4,
            "http://",
        ),
        (
            format!("{url}\nauth = 'hunter2'"),
            "value",
            4,
            "bearer TOKEN",
        ),
        (
            format!("{url}\nheaders.A = \"hunter2\\nB: c\""),
            "value",
            4,
            "control character",
        ),
        (
            format!("{url}\nheaders.Authorization = 'hunter2'\nauth = 'bearer b'"),
            "value",
            5,
            "more than one",
        ),
        (format!("{url}\nbatch = 0"), "value", 4, "above zero"),
        (format!("{url}\nonly = []"), "value", 4, "one or more"),
        (format!("{url}\nstart = 'later'"), "value", 4, "oldest"),
        (format!("{url}\nok = 'ok =='"), "value", 4, "`ok`"),
        (
            format!("{url}\nok = '$previous.ok'"),
            "value",
            4,
            "$previous",
        ),
        (
            "[sinks.a]\nto = '$env.UNSET'\nok = 'ok =='".into(),
            "value",
            4,
            "`ok`",
        ),
        (
            format!("{url}\nbody.text = 'a {{{{ kye }}}}'"),
            "value",
            4,
            "`key`?",
        ),
        (
            format!("{url}\nbody.text = 'a {{{{ tags }}}}'"),
            "value",
            4,
            "list",
        ),
        (format!("{url}\nbody.n = nan"), "value", 4, "finite"),
        ("[capture.Order]".into(), "unknown_name", 2, "`Orders`?"),
        (
            format!("{url}\ncaptures = ['Refund']"),
            "unknown_name",
            4,
            "`Refunds`?",
        ),
        (
            format!("{url}\nonly = ['Plased']"),
            "unknown_name",
            4,
            "`Placed`?",
        ),
        (
            format!("{url}\ncaptures = ['Orders']\nonly = ['Asked']"),
            "unknown_name",
            5,
            "`Asked`",
        ),
    ] {
        let error = load(&Folder::new(), &toml)
            .and_then(|it| it.captures())
            .unwrap_err();
        assert_eq!(error.code(), format!("config.{code}"), "{error}");
        assert_eq!(error.place().unwrap().line, line, "{error}");
        assert!(error.to_string().contains(words), "{error}");
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}

#[test]
fn a_broken_capture_fails_alone_and_its_names_still_count() {
    let folder = Folder::new();
    write(
        &folder,
        "in/two.cdl",
        "capture Bad\n  kye id\n  append Late\ncapture Good\n  key id\n  append Seen",
    );
    write(
        &folder,
        "in/copy.cdl",
        ORDERS.replace("Orders", "Twin").repeat(2).as_str(),
    );
    write(&folder, "in/.#lock.cdl", "an editor's");
    let config = load(
        &folder,
        "sinks.a = { to = 'a', captures = ['Bad'], only = ['Late'] }",
    )
    .unwrap();
    let captures = config.captures().unwrap();
    let runs: Vec<_> = captures
        .iter()
        .map(|it| (&*it.name, it.plan.is_ok()))
        .collect();
    let expected = [
        ("Bad", false),
        ("Good", true),
        ("Orders", true),
        ("Refunds", true),
        ("Twin", false),
    ];
    assert_eq!(runs, expected);
    assert_eq!(
        captures[0].plan.as_ref().unwrap_err().place().unwrap().line,
        2
    );
    assert_eq!(
        captures[4].plan.as_ref().unwrap_err().code(),
        "config.repeated_capture"
    );
    assert!(
        captures[1].states[0]
            .file()
            .unwrap()
            .ends_with("in/two.Good.db")
            && captures[2].states[0]
                .file()
                .unwrap()
                .ends_with("in/orders.db")
    );
}

#[test]
fn a_sink_that_cannot_work_fails_only_when_it_is_opened() {
    for (toml, words) in [
        ("sinks.a.to = '$env.UNSET'", "`$env.UNSET` has no value"),
        ("sinks.a.to = 'x'\nsinks.b.to = './x'", "named twice"),
        ("sinks.a.to = 'in/orders.json'", "this run reads"),
        ("sinks.a.to = 'cdl.toml'", "this run reads"),
        ("sinks.a.to = 'in/refunds.cdl'", "this run reads"),
        ("sinks.a.to = 'in/orders.db-wal'", "belongs to the state"),
        ("sinks.a.to = 'in/refunds.db-wal'", "belongs to the state"),
        ("sinks.a.to = 'no/such/folder'", "cannot write events"),
    ] {
        let folder = Folder::new();
        let config = load(&folder, toml).unwrap();
        let error = config
            .sinks(&config.captures().unwrap()[0])
            .err()
            .expect(toml);
        assert!(error.message().contains(words), "{error}");
    }
}
