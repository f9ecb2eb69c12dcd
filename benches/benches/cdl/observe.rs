//! Observing snapshots and updates, on one thread and from memory.

use std::cell::LazyCell;

use cdl_benches::invoices::{CAPTURE, Feed, one_invoice};
use cdl_eval::{
    Context, Format, MemoryState, Observation, Plan, Snapshot, Timestamp, Update, parse_capture,
};
use criterion::{BenchmarkId, Criterion, SamplingMode};

use crate::scaled;

/// A state that has seen one snapshot.
struct Primed {
    plan: Plan,
    context: Context,
    state: MemoryState,
    format: Format,
}

impl Primed {
    fn new(baseline: &str, format: Format) -> Self {
        let plan = Plan::compile(&parse_capture(CAPTURE).unwrap()).unwrap();
        let mut primed = Primed {
            plan,
            context: Context::at(Timestamp::UNIX_EPOCH),
            state: MemoryState::new(),
            format,
        };
        primed.state.apply(primed.observe(baseline).delta).unwrap();
        primed
    }

    fn observe(&self, text: &str) -> Observation {
        self.plan
            .observe(
                &self.state,
                Snapshot::new(text).format(self.format).baseline(true),
                &self.context,
            )
            .unwrap()
    }
}

pub(crate) fn benches(criterion: &mut Criterion) {
    polls(criterion);
    children(criterion);
    updates(criterion);
}

fn polls(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("poll");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (format, name) in [
        (Format::Json, "json"),
        (Format::Ndjson, "ndjson"),
        (Format::Csv, "csv"),
    ] {
        for (items, churn) in [(20_000, 1), (200_000, 1), (200_000, 10), (200_000, 100)] {
            let data = LazyCell::new(|| {
                let [before, after] = Feed {
                    items: scaled(items),
                    churn,
                    format,
                }
                .snapshots();
                let primed = Primed::new(&before, format);
                if format != Format::Csv {
                    let counts = primed.observe(&after).counts;
                    assert_eq!(
                        counts.parsed,
                        counts.added + counts.changed,
                        "only changed items are parsed"
                    );
                }
                (primed, after)
            });
            let size = format!("{items} items, {churn}% churn");
            group.bench_function(BenchmarkId::new(name, &size), |b| {
                let (primed, after) = &*data;
                b.iter(|| primed.observe(after));
            });
            if (format, churn) == (Format::Json, 1) {
                group.bench_function(BenchmarkId::new("serde_json::Value", &size), |b| {
                    let after = &data.1;
                    b.iter_with_large_drop(|| {
                        serde_json::from_str::<serde_json::Value>(after).unwrap()
                    });
                });
            }
        }
    }
}

fn children(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("children of one item");
    group.sample_size(10);
    for count in [10_000, 100_000] {
        let invoice = |first| one_invoice(first..first + scaled(count));
        let data = LazyCell::new(|| (Primed::new(&invoice(0), Format::Json), invoice(1)));
        group.bench_function(BenchmarkId::from_parameter(count), |b| {
            let (primed, after) = &*data;
            b.iter(|| assert_eq!(primed.observe(after).events.len(), 2));
        });
    }
}

fn updates(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("update among known items");
    for known in [1_000, 1_000_000] {
        let mut primed = LazyCell::new(|| {
            let rows = (0..scaled(known)).map(|id| format!("{{\"id\":{id}}}\n"));
            Primed::new(&rows.collect::<String>(), Format::Ndjson)
        });
        let mut round = 0;
        group.bench_function(BenchmarkId::from_parameter(known), |b| {
            let Primed {
                plan,
                context,
                state,
                ..
            } = &mut *primed;
            b.iter(|| {
                round += 1;
                let body = format!(
                    r#"{{"id":{},"status":{round}}}"#,
                    round * 7919 % scaled(known)
                );
                let seen = plan
                    .observe_update(state, Update::replace(&body), context)
                    .unwrap();
                assert_eq!(seen.events.len(), 1);
                state.apply(seen.delta).unwrap();
            });
        });
    }
}
