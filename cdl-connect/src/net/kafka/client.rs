//! Sets librdkafka's clients up, and finds out why one gets no answer.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::{ClientConfig, ClientContext};

use super::Cluster;

pub(crate) const NO_TOPIC: &str = "there is no such topic; make it with `kafka-topics.sh --create`";
/// The time for each try at one question. The first are short, so that a refusal is soon told.
const TRIES: [Duration; 4] = [
    Duration::from_millis(500),
    Duration::from_secs(1),
    Duration::from_secs(3),
    Duration::from_secs(6),
];

impl Cluster {
    /// A client with these settings besides the cluster's own.
    pub(crate) fn client<C: ClientContext, T: FromClientConfigAndContext<C>>(
        &self,
        settings: &[(&str, &str)],
        context: C,
    ) -> Result<T, String> {
        let protocol = match (self.login.is_some(), self.needs_tls) {
            (false, false) => "plaintext",
            (false, true) => "ssl",
            (true, false) => "sasl_plaintext",
            (true, true) => "sasl_ssl",
        };
        let mut config = ClientConfig::new();
        config
            .set("bootstrap.servers", &self.hosts)
            .set("security.protocol", protocol)
            .set("client.id", "cdl")
            .set("enable.metrics.push", "false")
            .set("socket.keepalive.enable", "true");
        if let Some(login) = &self.login {
            config
                .set("sasl.mechanism", login.mechanism)
                .set("sasl.username", &login.user)
                .set("sasl.password", &login.password);
        }
        for &(name, value) in settings {
            config.set(name, value);
        }
        config
            .create_with_context(context)
            .map_err(|error| match error {
                // The whole error quotes the value.
                KafkaError::ClientConfig(_, _, name, _) => format!("librdkafka refuses `{name}`"),
                error => error.to_string(),
            })
    }
}

/// What a client has said of its connections. A request that fails says only that it timed out.
#[derive(Default)]
pub(crate) struct Complaints(Mutex<Said>);

#[derive(Default)]
struct Said {
    reason: Option<String>,
    is_cut_off: bool,
}

impl ClientContext for Complaints {
    fn error(&self, error: KafkaError, reason: &str) {
        let mut said = self.said();
        match error.rdkafka_error_code() {
            Some(Code::AllBrokersDown) => said.is_cut_off = true,
            Some(Code::PartitionEOF | Code::GroupAuthorizationFailed) => {}
            // The time in a state differs with each try, and tells a person nothing.
            _ => said.reason = reason.split(" (after ").next().map(str::to_owned),
        }
    }
}

impl ConsumerContext for Complaints {}

impl Complaints {
    fn said(&self) -> MutexGuard<'_, Said> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Puts a question, which is given its time limit, until it is answered or that is hopeless.
    pub(crate) fn ask<T>(
        &self,
        question: impl Fn(Duration) -> KafkaResult<T>,
    ) -> Result<T, String> {
        let mut tries = TRIES.into_iter().enumerate().peekable();
        loop {
            let (number, limit) = tries.next().expect("the last try returns");
            match question(limit) {
                Ok(answer) => {
                    *self.said() = Said::default();
                    return Ok(answer);
                }
                // A host may have a second address, which is tried a moment after the first.
                Err(error) if tries.peek().is_none() || (number > 0 && self.said().is_cut_off) => {
                    return Err(self.explain(&error));
                }
                Err(_) => std::thread::sleep(limit / 10),
            }
        }
    }

    /// The error, with what is likely to be behind it.
    pub(crate) fn explain(&self, error: &KafkaError) -> String {
        let (said, code) = (self.said(), error.rdkafka_error_code());
        let error = code.map_or_else(|| error.to_string(), |code| code.to_string());
        match &said.reason {
            Some(reason) if said.is_cut_off => format!("cannot connect: {reason}"),
            Some(reason) => format!("{error}: {reason}"),
            None => error,
        }
    }
}
