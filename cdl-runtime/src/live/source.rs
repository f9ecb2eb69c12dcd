//! The kinds of source.

use tokio_util::sync::CancellationToken;

use super::file::FileFeed;
use super::message::lines::Lines;
use super::poll::Poller;
use super::recorder::Recorder;
use super::settings::Settings;
use super::{Error, Options};

pub(super) enum Source {
    File(Poller<FileFeed>),
    #[cfg(feature = "http")]
    Api(Box<Poller<super::api::Api>>),
    #[cfg(feature = "webhook")]
    Webhook(Box<super::webhook::Webhook>),
    Lines(Lines),
    #[cfg(feature = "nats")]
    JetStream(Box<super::message::jetstream::JetStream>),
}

impl Source {
    pub(super) fn new(settings: &Settings, options: &Options) -> Result<Source, Error> {
        Ok(match settings.kind.as_str() {
            "file" => Source::File(Poller::new(FileFeed::new(settings, options)?, settings)?),
            #[cfg(feature = "http")]
            "api" => {
                Source::Api(Poller::new(super::api::Api::new(settings, options)?, settings)?.into())
            }
            #[cfg(feature = "webhook")]
            "webhook" => Source::Webhook(super::webhook::Webhook::bind(settings, options)?.into()),
            "message"
                if settings
                    .get("broker")
                    .is_some_and(|broker| broker.value == "-") =>
            {
                Source::Lines(Lines::stdin())
            }
            #[cfg(feature = "nats")]
            "message" => {
                Source::JetStream(super::message::jetstream::JetStream::new(settings)?.into())
            }
            _ => {
                return Err(settings.wrong("is not in this build").with_hint(
                    "`api`, `webhook` and `message` need cdl-runtime's features `http`, `webhook` and `nats`",
                ));
            }
        })
    }

    /// Tells this source from others, and is safe to show and to store.
    pub(super) fn address(&self) -> &str {
        match self {
            Source::File(poller) => &poller.feed.address,
            #[cfg(feature = "http")]
            Source::Api(poller) => &poller.feed.address,
            #[cfg(feature = "webhook")]
            Source::Webhook(webhook) => &webhook.address,
            Source::Lines(_) => "standard input",
            #[cfg(feature = "nats")]
            Source::JetStream(stream) => &stream.address,
        }
    }

    /// Captures until the source ends or `stop` is cancelled. A commit in hand is finished.
    pub(super) async fn run(
        self,
        recorder: &Recorder,
        options: &Options,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        match self {
            Source::File(poller) => poller.run(recorder, options, stop).await,
            #[cfg(feature = "http")]
            Source::Api(poller) => poller.run(recorder, options, stop).await,
            #[cfg(feature = "webhook")]
            Source::Webhook(webhook) => webhook.run(recorder, options.timing, stop).await,
            Source::Lines(lines) => lines.run(recorder, options, stop).await,
            #[cfg(feature = "nats")]
            Source::JetStream(stream) => stream.run(recorder, options, stop).await,
        }
    }
}
