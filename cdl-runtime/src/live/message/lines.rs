//! `broker -`: a message on each line of standard input.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read};
use std::time::SystemTime;

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Message, commit_all};
use crate::live::queue::{Sender, queue};
use crate::live::recorder::Recorder;
use crate::live::{Error, MAX_UPDATE_BYTES, Options};

pub(in crate::live) struct Lines(Box<dyn Read + Send>);

struct Line {
    number: u64,
    text: Vec<u8>,
    received: SystemTime,
}

impl Message for Line {
    fn body(&self) -> &[u8] {
        &self.text
    }

    fn time(&self) -> SystemTime {
        self.received
    }

    fn place(&self) -> impl Display {
        format!("input line {}", self.number)
    }

    fn fault(&self) -> Option<String> {
        let megabytes = MAX_UPDATE_BYTES >> 20;
        (self.text.len() > MAX_UPDATE_BYTES)
            .then(|| format!("it has more than {megabytes} MB; the rest is dropped"))
    }
}

impl Lines {
    pub(in crate::live) fn new(reader: impl Read + Send + 'static) -> Self {
        Lines(Box::new(reader))
    }

    pub(in crate::live) fn stdin() -> Self {
        Lines::new(io::stdin())
    }

    pub(in crate::live) async fn run(
        self,
        recorder: &Recorder,
        options: &Options,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let (sender, receiver) = queue();
        let (report, mut ending) = oneshot::channel();
        let runtime = Handle::current();
        // A read cannot be interrupted, and a runtime would wait for one on its own threads.
        std::thread::spawn(move || report.send(self.read_into(&sender, &runtime)));
        commit_all(receiver, recorder, options, stop).await?;
        match ending.try_recv() {
            Ok(Err(error)) => Err(Error::unavailable(format!(
                "cannot read the input: {error}"
            ))),
            _ => Ok(()),
        }
    }

    fn read_into(self, queue: &Sender<Line>, runtime: &Handle) -> io::Result<()> {
        let mut input = BufReader::with_capacity(64 << 10, self.0);
        for number in 1.. {
            let mut text = Vec::new();
            if input
                .by_ref()
                .take(MAX_UPDATE_BYTES as u64 + 1)
                .read_until(b'\n', &mut text)?
                == 0
            {
                break;
            }
            if text.pop_if(|last| *last == b'\n').is_none() && text.len() > MAX_UPDATE_BYTES {
                input.skip_until(b'\n')?;
            } else if text.trim_ascii().is_empty() {
                continue;
            }
            let bytes = text.len();
            if !runtime.block_on(queue.send(
                Line {
                    number,
                    text,
                    received: SystemTime::now(),
                },
                bytes,
            )) {
                break;
            }
        }
        Ok(())
    }
}
