//! Reads a NATS JetStream stream in order.
//!
//! The state file alone knows the position. Each connection makes a consumer that starts there and
//! takes no acknowledgements, and any doubt ends the connection. So there is no second position at
//! the broker to disagree with ours.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use async_nats::jetstream::consumer::pull::{self, BatchConfig};
use async_nats::jetstream::consumer::{AckPolicy, DeliverPolicy, PullConsumer};
use async_nats::jetstream::context::GetStreamByNameErrorKind;
use async_nats::jetstream::stream::RetentionPolicy;
use async_nats::{Client, StatusCode, jetstream};
use futures_util::StreamExt;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::position::Position;
use super::{Message, POSITION_NOTE, commit_all};
use crate::live::backoff::Backoff;
use crate::live::nats::{Broker, is_subject};
use crate::live::queue::{Sender, queue};
use crate::live::recorder::{Books, Recorder};
use crate::live::settings::Settings;
use crate::live::{Error, Options};

const DEFAULT_BROKER: &str = "nats://127.0.0.1:4222";
const PULL_MESSAGES: usize = 4096;
const PULL_BYTES: usize = 16 << 20;
/// How long a pull waits at the broker. Twice this without a word means that the broker is gone.
const PULL_WAIT: Duration = Duration::from_secs(5);

/// Why a connection ended.
type Break = Box<dyn std::error::Error + Send + Sync>;

pub(in crate::live) struct JetStream {
    pub(in crate::live) address: String,
    broker: Broker,
    topic: String,
}

struct Published {
    message: async_nats::Message,
    position: Position,
}

impl Message for Published {
    fn body(&self) -> &[u8] {
        &self.message.payload
    }

    fn time(&self) -> SystemTime {
        self.position.published
    }

    fn place(&self) -> impl Display {
        format!("message {}", self.position.sequence)
    }

    fn position(&self) -> Option<String> {
        Some(self.position.to_string())
    }
}

impl JetStream {
    pub(in crate::live) fn new(settings: &Settings) -> Result<Self, Error> {
        let topic = settings.require("topic", "orders.changed")?;
        if !is_subject(&topic.value, true) {
            return Err(
                topic.wrong("expected a NATS subject such as `orders.changed` or `orders.>`")
            );
        }
        let parse = |text: &str| match Broker::parse(text)? {
            (broker, path) if path.is_empty() => Ok(broker),
            _ => Err("a broker's URL has no path; the subject goes in `topic`".to_owned()),
        };
        let broker = settings.read("broker", parse)?;
        let broker = broker.unwrap_or_else(|| parse(DEFAULT_BROKER).expect("the default is a URL"));
        Ok(JetStream {
            address: format!("{}/{}", broker.origin, topic.value),
            broker,
            topic: topic.value.clone(),
        })
    }

    pub(in crate::live) async fn run(
        &self,
        recorder: &Recorder,
        options: &Options,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let stored = |books: &mut Books| {
            Ok::<_, Error>((books.store.note(POSITION_NOTE)?, books.moved_from()?))
        };
        let (note, moved_from) = recorder.with(stored).await?;
        let damaged = || {
            Error::new(
                "state.damaged",
                "the state's position in the stream is unreadable",
            )
        };
        let position = note
            .map(|note| Position::parse(&note).ok_or_else(damaged))
            .transpose()?;
        let (queue, receiver) = queue();
        let backoff = Backoff::new(options.timing);
        let reader = Reader {
            source: self,
            queue,
            position,
            has_moved: moved_from.is_some(),
            once: options.once,
            backoff,
        };
        // A reader's failure must not cut short the commit of what it has read.
        let read = async {
            Ok(stop
                .run_until_cancelled(reader.read())
                .await
                .unwrap_or(Ok(())))
        };
        tokio::try_join!(read, commit_all(receiver, recorder, options, stop))?.0
    }
}

struct Reader<'a> {
    source: &'a JetStream,
    queue: Sender<Published>,
    /// The last message queued, which is certain to commit before any later one.
    position: Option<Position>,
    has_moved: bool,
    once: bool,
    backoff: Backoff,
}

impl Reader<'_> {
    async fn read(mut self) -> Result<(), Error> {
        while let Err(cause) = self.read_one_connection().await {
            let message = format!("{}: {cause}", self.source.address);
            if self.once {
                return Err(Error::unavailable(message));
            }
            let wait = self.backoff.next(None);
            tracing::warn!("{message}; trying again in {wait:.1?}");
            sleep(wait).await;
        }
        Ok(())
    }

    async fn read_one_connection(&mut self) -> Result<(), Break> {
        let (client, broken) = self.source.broker.connect().await?;
        let session = async {
            let consumer = self.consumer(&client).await?;
            tracing::info!(
                "reading {} from stream {}",
                self.source.address,
                consumer.cached_info().stream_name
            );
            self.pull(&client, consumer).await
        };
        broken
            .run_until_cancelled(session)
            .await
            .unwrap_or_else(|| Err("the connection broke".into()))
    }

    async fn consumer(&self, client: &Client) -> Result<PullConsumer, Break> {
        let context = jetstream::new(client.clone());
        let name = match context.stream_by_subject(&self.source.topic).await {
            Err(error) if error.kind() == GetStreamByNameErrorKind::NotFound => {
                return Err(
                    "no JetStream stream holds this subject; make one with `nats stream add`"
                        .into(),
                );
            }
            name => name?,
        };
        let stream = context.get_stream(&name).await?;
        if stream.cached_info().config.retention != RetentionPolicy::Limits {
            return Err(format!(
                "stream {name} forgets messages once they are read; it needs `limits` retention"
            )
            .into());
        }
        let deliver_policy = match self.position {
            Some(position) => position.resume(&stream, self.has_moved).await?,
            None => DeliverPolicy::All,
        };
        let config = pull::Config {
            description: Some("cdl".to_owned()),
            filter_subject: self.source.topic.clone(),
            deliver_policy,
            ack_policy: AckPolicy::None,
            inactive_threshold: Duration::from_secs(60),
            memory_storage: true,
            num_replicas: 1,
            ..pull::Config::default()
        };
        Ok(stream.create_consumer(config).await?)
    }

    /// Queues messages for as long as the consumer lasts or, with `once`, those that wait now.
    async fn pull(&mut self, client: &Client, consumer: PullConsumer) -> Result<(), Break> {
        let context = jetstream::new(client.clone());
        let mut left = if self.once {
            consumer.cached_info().num_pending
        } else {
            u64::MAX
        };
        let mut received = 0;
        while left > 0 {
            let inbox = client.new_inbox();
            let mut answers = client.subscribe(inbox.clone()).await?.take(PULL_MESSAGES);
            let max_bytes = PULL_BYTES.max(2 * client.max_payload());
            let request = BatchConfig {
                batch: PULL_MESSAGES,
                max_bytes,
                expires: Some(PULL_WAIT),
                ..BatchConfig::default()
            };
            consumer.request_batch(request, inbox.into()).await?;
            while left > 0
                && let Some(message) = timeout(2 * PULL_WAIT, answers.next())
                    .await
                    .or(Err("the broker is silent"))?
            {
                match message.status {
                    None => {
                        received += 1;
                        left -= 1;
                        self.take(
                            jetstream::Message {
                                message,
                                context: context.clone(),
                            },
                            received,
                        )
                        .await?;
                    }
                    // With `once`, those that were counted have since been deleted.
                    Some(StatusCode::TIMEOUT)
                        if self.once && consumer.get_info().await?.num_pending == 0 =>
                    {
                        return Ok(());
                    }
                    Some(status) if is_end_of_pull(status, message.description.as_deref()) => break,
                    Some(status) => {
                        return Err(format!(
                            "the broker answered {status} {}",
                            message.description.unwrap_or_default()
                        )
                        .into());
                    }
                }
            }
            self.backoff.reset();
        }
        Ok(())
    }

    /// Queues the consumer's `number`th message, unless one before it went missing.
    async fn take(&mut self, message: jetstream::Message, number: u64) -> Result<(), Break> {
        let info = message.info()?;
        if info.consumer_sequence != number {
            return Err("a message was lost on the way".into());
        }
        let position = Position {
            sequence: info.stream_sequence,
            published: info.published.into(),
        };
        let bytes = message.length;
        self.queue
            .send(
                Published {
                    message: message.message,
                    position,
                },
                bytes,
            )
            .await;
        (self.position, self.has_moved) = (Some(position), false);
        Ok(())
    }
}

/// Whether the pull has only run out of time or of bytes.
fn is_end_of_pull(status: StatusCode, description: Option<&str>) -> bool {
    status == StatusCode::TIMEOUT
        || matches!(
            description,
            Some("Message Size Exceeds MaxBytes" | "Batch Completed")
        )
}
