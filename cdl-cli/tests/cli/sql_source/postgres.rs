use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{ONCE, rows, write_capture};
use crate::cluster::{Cluster, PASSWORD};
use crate::live::assert_nowhere;
use crate::live::loopback::wait_until;
use crate::sandbox::{Outcome, Sandbox};

fn run(url: &str, query: &str, env: &[(&str, &str)]) -> Outcome {
    let sandbox = Sandbox::new(&[]);
    write_capture(&sandbox, url, query);
    let outcome = Outcome::of(sandbox.command(ONCE).env_clear().envs(env.iter().copied()));
    assert_nowhere(PASSWORD, &sandbox, &outcome.stderr);
    outcome
}

#[test]
#[ignore = "needs PostgreSQL"]
fn values_read_the_same_under_any_settings() {
    let cluster = Cluster::start();
    let options = "-c timezone=America/Lima -c intervalstyle=sql_standard -c bytea_output=escape";
    let env = [("PGOPTIONS", options), ("N", "41"), ("T", "it's")];
    for (sql, json) in [
        (
            "12345678901234567890123456789012345.50",
            "12345678901234567890123456789012345.50",
        ),
        ("9007199254740993", "9007199254740993"),
        ("0.1::float8 + 0.2", "0.30000000000000004"),
        ("'NaN'::numeric", r#""NaN""#),
        ("1234.5::money", "1234.50"),
        (
            "timestamptz '2026-01-05 11:00:00.25+01'",
            r#""2026-01-05T10:00:00.25Z""#,
        ),
        (
            "array[timestamptz '2026-01-05 11:00+01', null]",
            r#"["2026-01-05T10:00:00Z",null]"#,
        ),
        ("timestamp '2026-01-05 11:00'", r#""2026-01-05T11:00:00""#),
        ("date '2026-01-05'", r#""2026-01-05""#),
        ("interval '90 minutes'", r#""PT1H30M""#),
        (r#"'{"a": [1.10]}'::jsonb"#, r#"{"a":[1.10]}"#),
        (r"'\xfe'::bytea", r#""\\xfe""#),
        ("null", "null"),
        ("null::int", "null"),
        ("'null'::varchar", r#""null""#),
        ("chr(34) || 'é' || chr(10)", r#""\"é\n""#),
        ("'a'::char(3)", r#""a  ""#),
        ("1 < 2", "true"),
        ("1 + $env.N", "42"),
        ("upper('$env.T')", r#""IT'S""#),
    ] {
        let found = run(
            &cluster.url(),
            &format!("select 1 id, {sql} v; -- one"),
            &env,
        );
        assert_eq!(rows(found), [format!(r#"{{"id":1,"v":{json}}}"#)]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_query_that_fails_or_would_write_changes_nothing() {
    let (cluster, sandbox) = (Cluster::start(), Sandbox::new(&[]));
    cluster
        .sql("create table t as select id, repeat('x', 200) v from generate_series(1, 30000) id");
    let poll = |query: &str| {
        write_capture(&sandbox, &cluster.url(), query);
        sandbox.run(ONCE)
    };
    assert_eq!(rows(poll("select * from t")).len(), 30000);
    for (query, says) in [
        (
            "select * from t where 1 / (29000 - id) < 9",
            "division by zero",
        ),
        (
            "select * from t where case when id < 29000 then true else pg_terminate_backend(pg_backend_pid()) end",
            "source.unavailable",
        ),
        ("delete from t returning *", "read-only transaction"),
        ("commit; delete from t", "multiple commands"),
        ("commit", "no columns"),
        (
            "select id, pg_sleep(600)::text v from t\ntimeout 2s",
            "took more than 2s",
        ),
    ] {
        assert_eq!(poll(query).exits(1).says(says).stdout, "");
    }
    let sleepers = "select count(*) from pg_stat_activity where application_name = 'cdl'";
    wait_until("the cancelled query's end", || cluster.sql(sleepers) == "0");
    cluster.sql("update t set v = 'y' where id = 7; delete from t where id = 8");
    assert_eq!(
        rows(poll("select * from t")),
        [r#"{"id":7,"v":"y"}"#, "gone"]
    );
    assert_nowhere(PASSWORD, &sandbox, "");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_logs_in_and_checks_certificates_as_psql_does() {
    const IS_ENCRYPTED: &str = "select ssl::int id from pg_stat_ssl where pid = pg_backend_pid()";
    let cluster = Cluster::start();
    let (port, folder) = (cluster.port.to_string(), cluster.path(""));
    let folder = folder.to_str().unwrap();
    let connect = |url: &str, password: (&str, &str)| {
        let env = [
            ("PGHOST", "localhost"),
            ("PGPORT", &port),
            ("PGUSER", "ann"),
            ("PGDATABASE", "postgres"),
            password,
        ];
        run(
            &format!("postgres://{}", url.replace('~', folder)),
            IS_ENCRYPTED,
            &env,
        )
    };
    for (url, expected) in [
        ("", Ok(1)),
        ("?sslmode=disable", Ok(0)),
        ("?host=~&sslmode=require", Ok(0)),
        ("?sslmode=require&channel_binding=require", Ok(1)),
        (
            "?sslmode=require&sslrootcert=~other.crt",
            Err("certificate"),
        ),
        ("?sslmode=verify-full", Err("certificate")),
        ("?sslmode=verify-full&sslrootcert=~root.crt", Ok(1)),
        ("?sslmode=verify-full&sslrootcert=~server.crt", Ok(1)),
        (
            "127.0.0.1?sslmode=verify-full&sslrootcert=~root.crt",
            Err("not valid for name"),
        ),
        ("127.0.0.1?sslmode=verify-ca&sslrootcert=~root.crt", Ok(1)),
        ("?sslmode=verify-ca", Err("name a file")),
        ("bob@?sslcert=~bob.crt&sslkey=~bob.key", Ok(1)),
        ("bob@", Err("client certificate")),
        ("ann:hunter23@", Err("password authentication failed")),
    ] {
        let outcome = connect(url, ("PGPASSWORD", PASSWORD));
        match expected {
            Ok(id) => assert_eq!(rows(outcome), [format!(r#"{{"id":{id}}}"#)], "{url}"),
            Err(says) => drop(outcome.exits(1).says(says)),
        }
    }
    let file = cluster.path(".pgpass");
    fs::write(&file, format!("localhost:*:*:ann:{PASSWORD}\n")).unwrap();
    for (mode, status) in [(0o600, 0), (0o644, 1)] {
        fs::set_permissions(&file, PermissionsExt::from_mode(mode)).unwrap();
        connect("", ("HOME", folder)).exits(status);
    }
}
