//! Reads a file sink from its end, to learn what it holds.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::Deserialize;

use crate::{Batch, Error, Form, Log, SinkError};

/// Ends the file with a whole line, and gives its length, which is where the cursor is left.
///
/// Only the beginning of an event is ever cut off. Its writer has not counted it as delivered.
pub(super) fn mend(file: &mut File) -> Result<u64, SinkError> {
    let length = file.metadata()?.len();
    let mut lines = Backwards::new(file, length);
    let unfinished = lines.next_line()?.unwrap_or_default();
    // After a power cut, some file systems show zeros for what was not yet written.
    let written = &unfinished[..unfinished
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |at| at + 1)];
    let is_torn_event = if written.is_empty() {
        unfinished.is_empty()
            || lines
                .next_line()?
                .is_none_or(|line| Line::parse(&line).is_some())
    } else {
        let agrees = |form: Form| form.opening().iter().zip(written).all(|(a, b)| a == b);
        agrees(Form::Json) || agrees(Form::CloudEvents)
    };
    if !is_torn_event {
        return Err(SinkError::failed(
            "the file ends in the middle of a line that is not an event; \
             choose another file, or end that line",
        ));
    }
    if Line::parse(&unfinished).is_some() {
        file.seek(SeekFrom::End(0))?;
        file.write_all(b"\n")?;
    } else if !unfinished.is_empty() {
        file.set_len(length - unfinished.len() as u64)?;
    }
    Ok(file.seek(SeekFrom::End(0))?)
}

/// The `seq` of the last event from `log` in the first `end` bytes, or `position` if there is none,
/// as in a file that was rotated.
pub(super) fn last_delivered(
    file: &File,
    end: u64,
    log: &Log,
    position: u64,
) -> Result<u64, SinkError> {
    let unreadable = |error: Error| SinkError::failed(error.message());
    let has_backlog = !log
        .read_at_most(position, 1)
        .map_err(unreadable)?
        .is_empty();
    let mut lines = Backwards::new(file, end);
    let mut known = Known { log, batch: None };
    // The latest run of consecutive events, from its first to its last.
    let mut run: Option<(u64, u64)> = None;
    lines.next_line()?;
    while let Some(text) = lines.next_line()? {
        let line = Line::parse(&text);
        match known.seq_of(line).map_err(unreadable)? {
            Some(seq) => {
                // A hole in what was never synced: all from there on is sent again.
                let last = run
                    .filter(|&(first, _)| first == seq + 1)
                    .map_or(seq, |(_, last)| last);
                run = Some((seq, last));
                if seq <= position + 1 {
                    break;
                }
            }
            // Another writer's lines may hide some of ours only if some of ours are in doubt.
            None if has_backlog => {}
            None => break,
        }
    }
    Ok(run.map_or(position, |(_, last)| last))
}

/// What identifies an event, in either form.
#[derive(Deserialize)]
struct Line<'a> {
    seq: Option<u64>,
    sequence: Option<&'a str>,
    id: &'a str,
}

impl<'a> Line<'a> {
    fn parse(text: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(text).ok()
    }

    fn seq(&self) -> Option<u64> {
        self.seq.or_else(|| self.sequence?.parse().ok())
    }
}

/// Looks lines up in the log, a batch at a time.
struct Known<'a> {
    log: &'a Log,
    /// The `seq` that it was asked to start after, and the batch.
    batch: Option<(u64, Batch)>,
}

impl Known<'_> {
    const WINDOW: u64 = 256;

    /// The line's `seq`, if it is an event of this log and not of another state.
    fn seq_of(&mut self, line: Option<Line<'_>>) -> Result<Option<u64>, Error> {
        let Some((seq, id)) = line.and_then(|line| Some((line.seq()?, line.id))) else {
            return Ok(None);
        };
        let holds = |(after, batch): &(u64, Batch)| *after < seq && seq <= batch.last_seq();
        // Large events may fill a batch before it reaches `seq`.
        for count in [Self::WINDOW, 1] {
            if !self.batch.as_ref().is_some_and(holds) {
                let after = seq.saturating_sub(count);
                self.batch = Some((after, self.log.read_at_most(after, count as usize)?));
            }
        }
        let stored = self.batch.as_ref().and_then(|(_, batch)| batch.id_of(seq));
        Ok(stored
            .is_some_and(|stored| stored.to_string() == id)
            .then_some(seq))
    }
}

/// A file's lines, last first. The first that it gives is what follows the last line end.
struct Backwards<'a> {
    file: &'a File,
    /// The offset of `buffer` in the file.
    start: u64,
    /// None once the file's first line has been given.
    buffer: Option<Vec<u8>>,
}

impl<'a> Backwards<'a> {
    fn new(file: &'a File, end: u64) -> Self {
        Backwards {
            file,
            start: end,
            buffer: Some(Vec::new()),
        }
    }

    fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        while let Some(buffer) = &mut self.buffer {
            if let Some(line_end) = memchr::memrchr(b'\n', buffer) {
                let line = buffer.split_off(line_end + 1);
                buffer.pop();
                return Ok(Some(line));
            }
            if self.start == 0 {
                break;
            }
            // Doubling keeps a long line linear.
            let count = self.start.min(buffer.len().max(16 << 10) as u64);
            self.start -= count;
            let mut earlier = vec![0; count as usize];
            self.file.seek(SeekFrom::Start(self.start))?;
            self.file.read_exact(&mut earlier)?;
            earlier.append(buffer);
            *buffer = earlier;
        }
        Ok(self.buffer.take())
    }
}
