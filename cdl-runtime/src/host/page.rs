//! A report as one page. The template gets only what is put here, and escapes all of it.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use cdl_expr::{CompiledTemplate, Environment, Escape, Template, Value};
use serde_json::{Value as Json, json};

use super::meter::HISTORY;
use super::{CaptureReport, Concern, Report};
use crate::{Timestamp, counted};

/// The plot's size, as its `viewBox` has it.
const BARS: usize = 60;
const PLOT_HEIGHT: u64 = 20;
const HOUR: Duration = Duration::from_secs(60 * 60);

static PAGE: LazyLock<CompiledTemplate> = LazyLock::new(|| {
    let includes = std::collections::HashMap::from([
        ("style.css", include_str!("page/style.css")),
        ("capture.html", include_str!("page/capture.html")),
        ("concern.html", include_str!("page/concern.html")),
    ]);
    Template::parse(include_str!("page/page.html"))
        .and_then(|page| {
            Environment::new()
                .with_loader(includes)
                .compile_template(&page)
        })
        .expect("the page's templates are sound")
});

impl Report {
    /// The report as an HTML page, with no script and no outside asset. The only error is that it
    /// passes the limits of a template.
    pub fn page(&self) -> Result<String, cdl_expr::Error> {
        let hours = self
            .uptime
            .min(HISTORY)
            .as_secs()
            .div_ceil(HOUR.as_secs())
            .max(1);
        let captures = self.captures.iter();
        let needy = captures
            .clone()
            .filter(|it| !it.concerns.is_empty())
            .count();
        let headline = match needy {
            0 if self.concern.is_some() => "The configuration needs a person".to_owned(),
            0 => "All is well".to_owned(),
            1 => "1 capture needs a person".to_owned(),
            _ => format!("{needy} captures need a person"),
        };
        let data = json!({
            "headline": headline,
            "is_well": needy == 0 && self.concern.is_none(),
            "summary": counted(self.captures.len() as u64, "capture"),
            "uptime": roughly(self.uptime),
            "period": if hours == 1 { "hour".to_owned() } else { format!("{hours} hours") },
            "concerns": self.concern.iter().map(concern).collect::<Json>(),
            "captures": captures.map(|it| capture(it, HOUR * hours as u32)).collect::<Json>(),
        });
        let data = Value::from_json(&data.to_string()).expect("it was just written");
        PAGE.render(&data, Escape::Html)
    }
}

fn capture(it: &CaptureReport, period: Duration) -> Json {
    let status = it.status.as_ref();
    let good = status.and_then(|status| status.last_good.as_ref());
    let refusal = status.and_then(|it| it.last_refusal.as_ref().filter(|_| it.stands_refused));
    let last_poll = refusal.map(|it| it.at).or(good.map(|it| it.at));
    let sinks = it.sinks().map(|(sink, failures)| {
        json!({
            "address": sink.address,
            "backlog": sink.backlog,
            "is_stuck": sink.failure.is_some() && failures.is_some(),
            "is_retired": failures.is_none() && it.readings.is_running,
        })
    });
    let bars = bars(it, period);
    json!({
        "name": it.title(),
        "is_standing_by": it.readings.is_running && it.readings.is_standing_by,
        "is_well": it.concerns.is_empty(),
        "concerns": it.concerns.iter().map(concern).collect::<Json>(),
        "has_state": status.is_some(),
        "items": status.map(|status| counted(status.items, "item")),
        "last_poll": last_poll.map(moment),
        "last_good": good.filter(|_| refusal.is_some()).map(|good| moment(good.at)),
        "events": counted(bars.iter().sum(), "event"),
        "plot": plot(&bars),
        "sinks": sinks.collect::<Json>(),
    })
}

fn concern(it: &Concern) -> Json {
    let steps = it.steps.iter();
    let steps = steps.map(|(text, command)| json!({ "text": text, "command": command }));
    json!({ "code": it.code, "what": it.what, "steps": steps.collect::<Json>() })
}

/// The events in each part of the `period` that ends now.
fn bars(it: &CaptureReport, period: Duration) -> [u64; BARS] {
    let mut bars = [0; BARS];
    for (minute, events) in &it.readings.events {
        let back = minute.elapsed().div_duration_f64(period) * BARS as f64;
        if let Some(bar) = bars.iter_mut().nth_back(back as usize) {
            *bar += events;
        }
    }
    bars
}

/// An SVG path with an upright stroke for each bar.
fn plot(bars: &[u64]) -> String {
    let most = bars.iter().copied().max().unwrap_or_default();
    let bars = bars.iter().enumerate().filter(|&(_, &events)| events > 0);
    bars.map(|(x, events)| {
        let height = (events * PLOT_HEIGHT).div_ceil(most);
        format!("M{x}.5 {PLOT_HEIGHT}v-{height}")
    })
    .collect()
}

fn moment(at: Timestamp) -> Json {
    let now = Timestamp::try_from(SystemTime::now()).unwrap_or(at);
    let millis = u64::try_from(now.as_millis() - at.as_millis()).unwrap_or_default();
    json!({ "at": at.to_string(), "ago": roughly(Duration::from_millis(millis)) })
}

fn roughly(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7_200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3_600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

#[test]
fn the_plot_is_scaled_to_its_highest_bar_and_hides_no_event() {
    assert_eq!(plot(&[0, 0]), "");
    assert_eq!(plot(&[1, 0, 500, 1000]), "M0.5 20v-1M2.5 20v-10M3.5 20v-20");
}
