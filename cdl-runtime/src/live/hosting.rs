//! What a service shares with the others in its process, and tells the host that runs them.
#![cfg_attr(not(feature = "host"), allow(dead_code))]

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::sleep;

/// By default, that of a service which runs alone.
#[derive(Clone, Default)]
pub(crate) struct Hosting {
    pub(crate) pool: Pool,
    pub(crate) stagger: Stagger,
    pub(crate) listener: Option<Arc<dyn Listener>>,
    /// Whether it only takes requests, while the holder of the lease fires the timers and delivers.
    pub(crate) is_guest: bool,
}

/// It is told on the service's own threads, so it must not block.
pub(crate) trait Listener: Send + Sync {
    fn hear(&self, news: News<'_>);
}

pub(crate) enum News<'a> {
    /// The state fits the capture, and the sinks with these addresses are attached.
    Began(Vec<String>),
    Polled(Duration),
    Refused(&'static str),
    Logged {
        events: u64,
    },
    SinkFailed(&'a str),
}

impl Hosting {
    pub(super) fn tell(&self, news: News<'_>) {
        if let Some(listener) = &self.listener {
            listener.hear(news);
        }
    }
}

/// Bounds the blocking work that runs at once, and with it the threads and the memory.
#[derive(Clone)]
pub(crate) struct Pool {
    seats: Arc<Semaphore>,
    /// Work that takes long moves here, so that quick work does not queue behind it.
    slow_seats: Arc<Semaphore>,
}

impl Pool {
    const SLOW: Duration = Duration::from_millis(500);
    const SLOW_SEATS: usize = 32;

    pub(crate) fn new(seats: usize) -> Self {
        Pool {
            seats: Arc::new(Semaphore::new(seats)),
            slow_seats: Arc::new(Semaphore::new(Pool::SLOW_SEATS)),
        }
    }

    /// Once begun, `work` is finished even if the future is dropped. Its panic is passed on.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let seat = self.seats.acquire().await;
        let span = tracing::Span::current();
        let mut job = tokio::task::spawn_blocking(move || span.in_scope(work));
        let slow_seat = async {
            sleep(Pool::SLOW).await;
            self.slow_seats.acquire().await
        };
        let done = tokio::select! {
            done = &mut job => done,
            _slow_seat = slow_seat => {
                drop(seat);
                job.await
            }
        };
        done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}

impl Default for Pool {
    fn default() -> Self {
        Pool::new(1)
    }
}

/// A service's place among others that poll.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stagger {
    /// How far into each interval its turn comes, from 0 to 1.
    pub(crate) share: f64,
    /// The time in which all of them make their first poll.
    pub(crate) window: Duration,
}

impl Stagger {
    /// The wait for the first poll, and the time from that to the second, which finds its turn.
    pub(super) fn waits(self, interval: Duration) -> (Duration, Duration) {
        let first = self.window.min(interval).mul_f64(self.share);
        let until_turn = interval.mul_f64(self.share).saturating_sub(first);
        let is_too_soon = until_turn <= self.window;
        (first, if is_too_soon { interval } else { until_turn })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn the_first_poll_comes_soon_and_the_second_at_its_turn() {
        let waits = |share, window, interval| {
            let window = Duration::from_secs(window);
            let (first, second) = Stagger { share, window }.waits(Duration::from_secs(interval));
            (first.as_secs(), second.as_secs())
        };
        assert_eq!(waits(0.0, 0, 60), (0, 60));
        assert_eq!(waits(0.5, 10, 4), (2, 4));
        assert_eq!(waits(0.5, 10, 12), (5, 12));
        assert_eq!(waits(0.5, 10, 3600), (5, 1795));
    }

    #[tokio::test]
    async fn slow_work_gives_up_its_seat() {
        let (pool, (send, receive)) = (Pool::new(1), mpsc::channel());
        let (received, _) = tokio::join!(
            biased;
            pool.run(move || receive.recv_timeout(Duration::from_secs(60))),
            pool.run(move || send.send(7)),
        );
        assert_eq!(received, Ok(7));
    }
}
