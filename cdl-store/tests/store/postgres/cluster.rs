//! A PostgreSQL server of a test's own, with TLS, a password and unhelpful settings.
#![allow(dead_code, reason = "each suite uses a part")]

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub(crate) const PASSWORD: &str = "hunter2";

const START: &str = r#"
    new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    signed="-CA root.crt -CAkey root.key -addext basicConstraints=CA:FALSE"
    for name in root other; do $new -subj /CN=$name -keyout $name.key -out $name.crt; done
    $new $signed -subj /CN=db -addext subjectAltName=DNS:localhost -keyout server.key -out server.crt
    $new $signed -subj /CN=bob -keyout bob.key -out bob.crt
    initdb data --username ann --no-sync --encoding UTF8 --locale C
    cp server.* root.crt data
    printf '%s\n' 'local all all trust' 'hostssl all bob all cert' 'host all ann all scram-sha-256' >data/pg_hba.conf
    printf '%s\n' "port = $PORT" "unix_socket_directories = '$PWD'" "ssl = on" "ssl_ca_file = 'root.crt'" \
        "fsync = off" "timezone = 'Asia/Kolkata'" "datestyle = 'German'" "extra_float_digits = -5" >>data/postgresql.conf
    pg_ctl start --pgdata data --log log --wait
"#;

/// It gives each transaction the connection that has been idle longest, so seldom the same one.
const START_POOLER: &str = r#"
    printf '"ann" "%s"\n' "$PASSWORD" >users
    printf '%s\n' '[databases]' "postgres = host=$PWD port=$PORT" '[pgbouncer]' 'pool_mode = transaction' \
        'server_round_robin = 1' 'min_pool_size = 3' 'listen_addr = 127.0.0.1' "listen_port = $POOLER_PORT" \
        'unix_socket_dir =' 'auth_type = plain' 'auth_file = users' 'logfile = pooler.log' 'pidfile = pooler.pid' >pooler.ini
    /usr/sbin/pgbouncer --daemon --quiet pooler.ini
    until pg_isready --quiet -h 127.0.0.1 -p $POOLER_PORT; do sleep 0.05; done
"#;

pub(crate) struct Cluster {
    folder: TempDir,
    pub(crate) port: u16,
}

impl Cluster {
    pub(crate) fn start() -> Self {
        let folder = TempDir::new().unwrap();
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
        let port = free_port();
        let cluster = Cluster { folder, port };
        succeed(&mut cluster.shell(START));
        cluster.sql(&format!(
            "alter user ann password '{PASSWORD}'; create user bob"
        ));
        cluster
    }

    /// Crashes the server, and waits until it has recovered.
    pub(crate) fn restart(&self) {
        succeed(&mut self.shell("pg_ctl restart --pgdata data --log log --mode immediate --wait"));
    }

    /// Starts PgBouncer in transaction mode, and gives the URL through it.
    pub(crate) fn start_pooler(&self) -> String {
        let port = free_port();
        let mut start = self.shell(START_POOLER);
        succeed(
            start
                .env("POOLER_PORT", port.to_string())
                .env("PASSWORD", PASSWORD),
        );
        url_at(port)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://ann:{PASSWORD}@localhost:{}/postgres", self.port)
    }

    pub(crate) fn sql(&self, sql: &str) -> String {
        let mut psql = self.shell(r#"psql -XAtq -h "$PWD" -p $PORT -U ann postgres -c "$SQL""#);
        succeed(psql.env("SQL", sql)).trim().to_owned()
    }

    /// The server refuses to run as root.
    fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("env");
        if fs::metadata(&self.folder).unwrap().uid() == 0 {
            command.args([
                "setpriv",
                "--reuid=postgres",
                "--regid=postgres",
                "--clear-groups",
            ]);
        }
        let script = format!("PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1):$PATH\n{script}");
        command
            .args(["sh", "-ec", &script])
            .env("PORT", self.port.to_string())
            .current_dir(&self.folder);
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let stop = "! test -f pooler.pid || kill $(cat pooler.pid); pg_ctl stop --pgdata data --mode immediate";
        _ = self.shell(stop).output();
    }
}

/// That of the server behind a pooler or a proxy on this port.
pub(crate) fn url_at(port: u16) -> String {
    format!("postgres://ann:{PASSWORD}@127.0.0.1:{port}/postgres?sslmode=disable")
}

fn free_port() -> u16 {
    let free = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
    free.unwrap().port()
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
