//! A report for Prometheus.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType::{self, Counter, Gauge, Histogram};
use prometheus_client::registry::Registry;

use super::meter::POLL_BOUNDS;
use super::{CaptureReport, Report};

/// A counter's name gains `_total`.
struct Metric {
    name: &'static str,
    kind: MetricType,
    help: &'static str,
    samples: fn(&CaptureReport) -> Vec<Sample<'_>>,
}

/// A label besides `capture` and `shard`, and a value.
type Sample<'a> = (Option<(&'static str, &'a str)>, u64);

fn plain<'a>(value: Option<u64>) -> Vec<Sample<'a>> {
    value.map(|value| (None, value)).into_iter().collect()
}

fn of_sinks(it: &CaptureReport, value: fn(&crate::SinkStatus, u64) -> u64) -> Vec<Sample<'_>> {
    let deployed = it
        .sinks()
        .filter_map(|(sink, failures)| Some((sink, failures?)));
    deployed
        .map(|(sink, failures)| (Some(("sink", &*sink.address)), value(sink, failures)))
        .collect()
}

const METRICS: &[Metric] = &[
    Metric {
        name: "cdl_healthy",
        kind: Gauge,
        help: "1 if nothing about the capture needs a person.",
        samples: |it| plain(Some(it.concerns.is_empty().into())),
    },
    Metric {
        name: "cdl_running",
        kind: Gauge,
        help: "1 if this process runs the capture, and does not leave it to another worker.",
        samples: |it| plain(Some(it.readings.has_state().into())),
    },
    Metric {
        name: "cdl_events",
        kind: Counter,
        help: "The events that the state has logged.",
        samples: |it| plain(it.status.as_ref().map(|status| status.last_seq)),
    },
    Metric {
        name: "cdl_items",
        kind: Gauge,
        help: "The known items.",
        samples: |it| plain(it.status.as_ref().map(|status| status.items)),
    },
    Metric {
        name: "cdl_held_items",
        kind: Gauge,
        help: "The invalid items that the last snapshot left as they were.",
        samples: |it| {
            let status = it.status.as_ref();
            plain(status.map(|status| status.last_good.as_ref().map_or(0, |good| good.held)))
        },
    },
    Metric {
        name: "cdl_bad_messages",
        kind: Gauge,
        help: "The messages that could not be taken, and are kept.",
        samples: |it| plain(it.status.as_ref().map(|status| status.bad_messages)),
    },
    Metric {
        name: "cdl_refusals",
        kind: Counter,
        help: "The polls that failed and the requests that were refused, by code.",
        samples: |it| {
            let counts = it.readings.refusals.iter();
            counts
                .map(|(&code, &count)| (Some(("code", code)), count))
                .collect()
        },
    },
    Metric {
        name: "cdl_last_good_poll_timestamp_seconds",
        kind: Gauge,
        help: "When the last good poll began.",
        samples: |it| {
            let good = it.status.as_ref().and_then(|it| it.last_good.as_ref());
            plain(good.and_then(|good| (good.at.as_millis() / 1000).try_into().ok()))
        },
    },
    Metric {
        name: "cdl_sink_backlog",
        kind: Gauge,
        help: "The events that wait for the sink.",
        samples: |it| of_sinks(it, |sink, _| sink.backlog),
    },
    Metric {
        name: "cdl_sink_failures",
        kind: Counter,
        help: "The deliveries that failed.",
        samples: |it| of_sinks(it, |_, failures| failures),
    },
];

impl Report {
    /// The media type of [`metrics`](Self::metrics).
    pub const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    /// The report as OpenMetrics text, for Prometheus.
    pub fn metrics(&self) -> String {
        let (mut registry, mut out) = (Registry::default(), String::new());
        registry.register_collector(Box::new(Collected(self.captures.clone())));
        text::encode(&mut out, &registry).expect("a string takes any text");
        out
    }
}

#[derive(Debug)]
struct Collected(Vec<CaptureReport>);

impl Collector for Collected {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        for metric in METRICS {
            let mut family =
                encoder.encode_descriptor(metric.name, metric.help, None, metric.kind)?;
            for capture in &self.0 {
                for (label, value) in (metric.samples)(capture) {
                    let mut labels = labels(capture);
                    labels.extend(label.map(|(name, value)| (name, value.to_owned())));
                    let mut sample = family.encode_family(&labels)?;
                    match metric.kind {
                        Counter => sample.encode_counter::<NoLabelSet, _, u64>(&value, None)?,
                        _ => sample.encode_gauge(&value)?,
                    }
                }
            }
        }
        let (name, help) = ("cdl_poll_duration_seconds", "How long polls took.");
        let mut family = encoder.encode_descriptor(name, help, None, Histogram)?;
        self.0
            .iter()
            .try_for_each(|it| encode_polls(it, &mut family))
    }
}

fn labels(capture: &CaptureReport) -> Vec<(&'static str, String)> {
    let shard = capture.shard.map(|shard| ("shard", shard.to_string()));
    [("capture", capture.name.clone())]
        .into_iter()
        .chain(shard)
        .collect()
}

fn encode_polls(capture: &CaptureReport, family: &mut MetricEncoder<'_>) -> fmt::Result {
    let (polls, time) = (capture.readings.polls, capture.readings.polling_time);
    let count = polls.iter().sum();
    if count == 0 {
        return Ok(());
    }
    let buckets: Vec<_> = POLL_BOUNDS.into_iter().zip(polls).collect();
    family
        .encode_family(&labels(capture))?
        .encode_histogram::<NoLabelSet>(time.as_secs_f64(), count, &buckets, None)
}
