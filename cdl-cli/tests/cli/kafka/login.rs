//! TLS and SASL, which `front.py` puts in front of the mock.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rdkafka::message::Message;

use super::cluster::Cluster;
use crate::live::{assert_nowhere, capture};
use crate::sandbox::{Outcome, Sandbox};

const PASSWORD: &str = "hunter2@kafka";
const ESCAPED: &str = "hunter2%40kafka";

struct Front {
    process: Child,
    port: String,
    files: Sandbox,
}

impl Front {
    /// With TLS, its certificate is for the address `certified`.
    fn of(cluster: &Cluster, certified: Option<&str>) -> Front {
        let (files, hosts) = (Sandbox::new(&[]), cluster.hosts());
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("front.py")]);
        command.args([hosts.rsplit(':').next().unwrap(), "ann", PASSWORD]);
        if let Some(address) = certified {
            let args = format!(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
                 -addext subjectAltName=IP:{address} -keyout key -out certificate"
            );
            let mut openssl = Command::new("openssl");
            Outcome::of(openssl.args(args.split(' ')).current_dir(files.path(""))).exits(0);
            command.args(["certificate", "key"]);
        }
        let mut process = (command.current_dir(files.path("")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(files.path("mechanisms")).unwrap())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Front {
            port: lines.next().unwrap().unwrap(),
            process,
            files,
        }
    }

    /// Reads the topic, and writes its events back to it.
    fn run(&self, scheme: &str, password: &str, query: &str, is_trusted: bool) -> Outcome {
        let url = |password| format!("{scheme}://ann:{password}@127.0.0.1:{}", self.port);
        let broker = url("$env.PASSWORD");
        let sandbox = capture(&format!("message\ntopic orders\nbroker {broker}{query}"));
        let to = format!("{}/orders{query}", url(password));
        let mut command = sandbox.command(&["run", "c.cdl", "--once", "--to", &to]);
        command.env("PASSWORD", password);
        if is_trusted {
            command.env("SSL_CERT_FILE", self.files.path("certificate"));
        }
        let outcome = Outcome::of(&mut command);
        assert_nowhere("hunter", &sandbox, &outcome.stderr);
        outcome
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[test]
#[ignore = "needs python3 and openssl"]
fn each_mechanism_logs_in_to_read_and_to_write() {
    for (scheme, query, mechanism) in [
        ("kafkas", "", "PLAIN"),
        ("kafkas", "?sasl=scram-sha-512", "SCRAM-SHA-512"),
        ("kafka", "?sasl=scram-sha-256", "SCRAM-SHA-256"),
    ] {
        let cluster = Cluster::start(1, 1);
        let front = Front::of(&cluster, (scheme == "kafkas").then_some("127.0.0.1"));
        cluster.add(0, [7]);
        front.run(scheme, ESCAPED, query, true).exits(0);
        assert_eq!(cluster.messages()[1].key(), Some(&b"7"[..]));
        assert_eq!(
            front.files.read("mechanisms").lines().next(),
            Some(mechanism)
        );
        let refused = front.run(scheme, "hunter3", query, true);
        refused.exits(1).says("Authentication failed");
    }
}

#[test]
#[ignore = "needs python3 and openssl"]
fn a_certificate_must_be_trusted_and_for_the_host() {
    let cluster = Cluster::start(1, 1);
    for (certified, is_trusted) in [("127.0.0.1", false), ("127.0.0.2", true)] {
        let front = Front::of(&cluster, Some(certified));
        let refused = front.run("kafkas", ESCAPED, "", is_trusted);
        refused.exits(1).says("certificate verify failed");
        assert_eq!(front.files.read("mechanisms"), "");
    }
}
