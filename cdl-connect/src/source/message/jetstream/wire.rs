//! The little of the NATS client protocol that reading a stream needs.
//!
//! async-nats drops its connection on a header or a subject that it cannot parse, and the broker
//! stores any bytes there, so one such message would block its stream for good. Here they are
//! passed over by their length.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use cdl_net::tls;
use serde::Deserialize;
use serde_json::json;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader,
    WriteHalf,
};
use tokio::net::TcpStream;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::net::nats::Broker;

/// This long without an answer means that the broker is gone.
const SILENCE: Duration = Duration::from_secs(10);
const MAX_LINE: u64 = 1 << 20;

/// The ids of our two subscriptions.
const REPLIES: &str = "1";
const DELIVERIES: &str = "2";

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

type Writer = Arc<Mutex<WriteHalf<Box<dyn Socket>>>>;
type Frames = mpsc::UnboundedReceiver<io::Result<Frame>>;

/// One `MSG` or `HMSG`.
pub(super) struct Frame {
    subject: Vec<u8>,
    /// Only a stored message has one, so its headers can never pass for a status.
    pub(super) reply: Option<String>,
    /// The broker's own word, such as `408 Request Timeout`.
    pub(super) status: Option<String>,
    pub(super) payload: Vec<u8>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Greeting {
    max_payload: usize,
    tls_required: bool,
    tls_available: bool,
}

/// One connection. After any error it is of no further use.
pub(super) struct Wire {
    pub(super) max_payload: usize,
    writer: Writer,
    inbox: String,
    pulls: u64,
    replies: Frames,
    /// It holds no more than one pull asked for.
    deliveries: Frames,
    /// Answers the broker's pings while a commit holds the reader up.
    _listener: JoinSet<()>,
}

impl Wire {
    pub(super) async fn connect(broker: &Broker) -> io::Result<Wire> {
        let connected = in_time(Wire::open(broker)).await;
        connected.map_err(|error| io::Error::other(format!("cannot connect: {error}")))
    }

    async fn open(broker: &Broker) -> io::Result<Wire> {
        let (socket, greeting) = open_socket(broker).await?;
        let (reader, writer) = tokio::io::split(socket);
        let mut reader = BufReader::with_capacity(64 << 10, reader);
        let writer = Arc::new(Mutex::new(writer));
        let mut hello = json!({
            "name": "cdl", "lang": "rust", "version": env!("CARGO_PKG_VERSION"),
            "verbose": false, "headers": true, "no_responders": true,
        });
        match &broker.login {
            Some((user, Some(password))) => {
                (hello["user"], hello["pass"]) = (json!(user), json!(password));
            }
            Some((token, None)) => hello["auth_token"] = json!(token),
            None => {}
        }
        // A refusal of the login comes in place of the `PONG`.
        send(&writer, &format!("CONNECT {hello}\r\nPING\r\n")).await?;
        while read_line(&mut reader).await? != b"PONG" {}

        let inbox = format!("_INBOX.{:016x}", getrandom::u64()?);
        let subscribe =
            format!("SUB {inbox}.reply {REPLIES}\r\nSUB {inbox}.pull.* {DELIVERIES}\r\n");
        send(&writer, &subscribe).await?;
        let (to_replies, replies) = mpsc::unbounded_channel();
        let (to_deliveries, deliveries) = mpsc::unbounded_channel();
        let (mut listener, pong_writer) = (JoinSet::new(), Arc::clone(&writer));
        listener.spawn(async move {
            let cause = loop {
                match read_frame(&mut reader, &pong_writer).await {
                    Ok((true, reply)) => to_replies.send(Ok(reply)).ok(),
                    Ok((false, delivery)) => to_deliveries.send(Ok(delivery)).ok(),
                    Err(cause) => break cause.to_string(),
                };
            };
            for frames in [to_replies, to_deliveries] {
                frames.send(Err(io::Error::other(&*cause))).ok();
            }
        });
        Ok(Wire {
            max_payload: greeting.max_payload,
            writer,
            inbox,
            pulls: 0,
            replies,
            deliveries,
            _listener: listener,
        })
    }

    pub(super) async fn request(&mut self, subject: &str, body: &str) -> io::Result<Frame> {
        self.publish(subject, "reply", body).await?;
        receive(&mut self.replies).await
    }

    /// Sends a request whose answers come as [`deliveries`](Self::deliveries).
    pub(super) async fn pull(&mut self, subject: &str, body: &str) -> io::Result<()> {
        self.pulls += 1;
        self.publish(subject, &format!("pull.{}", self.pulls), body)
            .await
    }

    /// All that has come, as soon as there is any, less the statuses of earlier pulls.
    pub(super) async fn deliveries(&mut self) -> io::Result<Vec<Frame>> {
        let mut frames = vec![receive(&mut self.deliveries).await?];
        while let Ok(frame) = self.deliveries.try_recv() {
            frames.push(frame?);
        }
        let current = format!(".pull.{}", self.pulls);
        frames.retain(|frame| frame.reply.is_some() || frame.subject.ends_with(current.as_bytes()));
        Ok(frames)
    }

    async fn publish(&self, subject: &str, answer_to: &str, body: &str) -> io::Result<()> {
        let (inbox, length) = (&self.inbox, body.len());
        let text = format!("PUB {subject} {inbox}.{answer_to} {length}\r\n{body}\r\n");
        in_time(send(&self.writer, &text)).await
    }
}

/// Connects, and turns to TLS where the URL or the broker's greeting asks for it.
async fn open_socket(broker: &Broker) -> io::Result<(Box<dyn Socket>, Greeting)> {
    let socket = TcpStream::connect((&*broker.host, broker.port)).await?;
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    let line = read_line(&mut socket).await?;
    let greeting = line.strip_prefix(b"INFO ").ok_or_else(not_nats)?;
    let greeting: Greeting = serde_json::from_slice(greeting).map_err(|_| not_nats())?;
    if !(broker.needs_tls || greeting.tls_required) {
        return Ok((Box::new(socket), greeting));
    }
    if !(greeting.tls_required || greeting.tls_available) {
        return Err(io::Error::other(
            "the URL asks for TLS, but the broker does not offer it",
        ));
    }
    let name = broker.host.clone().try_into().map_err(io::Error::other)?;
    let connector = TlsConnector::from(Arc::new(tls::client_config()));
    let socket = connector.connect(name, socket.into_inner()).await?;
    Ok((Box::new(socket), greeting))
}

/// The next message, and whether it is the reply to a request.
async fn read_frame(
    reader: &mut (impl AsyncBufRead + Unpin),
    writer: &Writer,
) -> io::Result<(bool, Frame)> {
    let number = |word: &[u8]| {
        let number = str::from_utf8(word)
            .ok()
            .and_then(|word| word.parse::<u64>().ok());
        number.ok_or_else(not_nats)
    };
    loop {
        let line = read_line(reader).await?;
        let words = line.split(|byte| b" \t".contains(byte));
        let words: Vec<&[u8]> = words.filter(|word| !word.is_empty()).collect();
        let (subject, id, reply, header_bytes, all_bytes) = match words[..] {
            [b"MSG", subject, id, ref reply @ .., all] => (subject, id, reply, 0, number(all)?),
            [b"HMSG", subject, id, ref reply @ .., headers, all] => {
                (subject, id, reply, number(headers)?, number(all)?)
            }
            [b"PING"] => {
                send(writer, "PONG\r\n").await?;
                continue;
            }
            [b"INFO" | b"PONG" | b"+OK", ..] => continue,
            _ => return Err(not_nats()),
        };
        let payload_bytes = all_bytes.checked_sub(header_bytes).ok_or_else(not_nats)?;
        let headers = read_bytes(reader, header_bytes).await?;
        let payload = read_bytes(reader, payload_bytes).await?;
        if !read_line(reader).await?.is_empty() {
            return Err(not_nats());
        }
        let reply = reply
            .first()
            .map(|reply| String::from_utf8_lossy(reply).into_owned());
        let frame = Frame {
            subject: subject.to_vec(),
            status: reply.is_none().then(|| status(&headers)).flatten(),
            reply,
            payload,
        };
        return Ok((id == REPLIES.as_bytes(), frame));
    }
}

fn status(headers: &[u8]) -> Option<String> {
    let headers = String::from_utf8_lossy(headers);
    Some(
        headers
            .lines()
            .next()?
            .strip_prefix("NATS/1.0 ")?
            .trim()
            .to_owned(),
    )
}

/// A line without its end. The broker's `-ERR` is an error.
async fn read_line(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(MAX_LINE).read_until(b'\n', &mut line).await?;
    if !line.ends_with(b"\r\n") {
        return Err(broke());
    }
    line.truncate(line.len() - 2);
    match line.strip_prefix(b"-ERR ") {
        Some(cause) => {
            let cause = String::from_utf8_lossy(cause);
            Err(io::Error::other(format!("the broker said {cause}")))
        }
        None => Ok(line),
    }
}

async fn read_bytes(reader: &mut (impl AsyncBufRead + Unpin), count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count.min(MAX_LINE) as usize);
    if reader.take(count).read_to_end(&mut bytes).await? as u64 == count {
        Ok(bytes)
    } else {
        Err(broke())
    }
}

async fn send(writer: &Writer, text: &str) -> io::Result<()> {
    let mut writer = writer.lock().await;
    writer.write_all(text.as_bytes()).await?;
    writer.flush().await
}

async fn receive(frames: &mut Frames) -> io::Result<Frame> {
    in_time(async { frames.recv().await.unwrap_or_else(|| Err(broke())) }).await
}

async fn in_time<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let done = timeout(SILENCE, work).await;
    done.unwrap_or_else(|_| Err(io::Error::other("the broker is silent")))
}

fn broke() -> io::Error {
    io::Error::other("the connection broke")
}

fn not_nats() -> io::Error {
    io::Error::other("the answer is not in the NATS protocol")
}
