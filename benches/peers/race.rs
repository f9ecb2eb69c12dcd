//! Timing several ways of doing one job, fairly.

use std::fmt::{self, Debug};
use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;

use cpu_time::ThreadTime;

/// The sides take turns in batches this long, so that a busy machine slows them alike.
const BATCH: Duration = Duration::from_micros(500);
/// How long one case is measured for, unless a single turn takes longer.
const CASE: Duration = Duration::from_millis(600);

/// One library's way of doing the job.
pub(crate) struct Side<'a> {
    name: &'static str,
    /// What it gives, in a form that all sides share.
    answer: Box<dyn FnOnce() -> String + 'a>,
    /// Does the job so many times.
    repeat: Box<dyn FnMut(u32) + 'a>,
}

impl<'a> Side<'a> {
    /// Only `job` is timed; `answer` converts its result for the check.
    pub(crate) fn new<T, A: Debug>(
        name: &'static str,
        job: impl Fn() -> T + Copy + 'a,
        answer: impl FnOnce(T) -> A + 'a,
    ) -> Self {
        Self {
            name,
            answer: Box::new(move || format!("{:?}", answer(job()))),
            repeat: Box::new(move |count| (0..count).for_each(|_| drop(black_box(job())))),
        }
    }
}

/// Takes the CPU time of one side's batches, and keeps the best: noise only ever adds.
struct Clock<'a> {
    name: &'static str,
    repeat: Box<dyn FnMut(u32) + 'a>,
    count: u32,
    best: f64,
}

impl Clock<'_> {
    fn turn(&mut self) {
        loop {
            let start = ThreadTime::now();
            (self.repeat)(self.count);
            let elapsed = start.elapsed();
            if elapsed >= BATCH {
                self.best = self.best.min(elapsed.as_secs_f64() / f64::from(self.count));
                return;
            }
            self.count *= 2;
        }
    }
}

impl fmt::Display for Clock<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
        let (size, unit) = units
            .into_iter()
            .find(|&(size, _)| self.best >= size)
            .unwrap_or((1e-9, "ns"));
        let amount = self.best / size;
        write!(f, "{amount:.*} {unit}", usize::from(amount < 10.0))
    }
}

pub(crate) struct Table {
    wanted: String,
    missed: bool,
}

impl Table {
    pub(crate) fn start(wanted: String) -> Self {
        println!("| case | ours | fastest peer | ratio | target | other peers |");
        println!("| --- | --- | --- | --- | --- | --- |");
        Self {
            wanted,
            missed: false,
        }
    }

    /// Checks that all sides agree, times them and prints a row. Ours is the first side, and
    /// `target` is how many times as fast as the best peer it should be.
    pub(crate) fn row(&mut self, case: &str, target: f64, sides: Vec<Side<'_>>) {
        if !case.contains(&self.wanted) {
            return;
        }
        let (mut clocks, mut expected) = (Vec::new(), None);
        for Side {
            name,
            answer,
            repeat,
        } in sides
        {
            let answer = answer();
            assert_eq!(
                &answer,
                expected.get_or_insert_with(|| answer.clone()),
                "{name} differs on {case}"
            );
            clocks.push(Clock {
                name,
                repeat,
                count: 1,
                best: f64::INFINITY,
            });
        }
        let start = ThreadTime::now();
        while start.elapsed() < CASE {
            clocks.iter_mut().for_each(Clock::turn);
        }
        clocks[1..].sort_by(|left, right| left.best.total_cmp(&right.best));
        let [ours, fastest, others @ ..] = &clocks[..] else {
            panic!("{case} has no peer")
        };
        let ratio = fastest.best / ours.best;
        self.missed |= ratio < target;
        let verdict = if ratio < target { " (missed)" } else { "" };
        let others: Vec<_> = others
            .iter()
            .map(|peer| format!("`{}` {peer}", peer.name))
            .collect();
        println!(
            "| {case} | {ours} | `{}` {fastest} | {ratio:.*}× | {}×{verdict} | {} |",
            fastest.name,
            if ratio < 100.0 { 2 } else { 0 },
            (target * 100.0).round() / 100.0,
            others.join(", "),
        );
    }

    pub(crate) fn finish(self) -> ExitCode {
        ExitCode::from(u8::from(self.missed))
    }
}
