//! Runs a webhook inside a `tokio` program, with a sink that hands each event to an async task.
//!
//! ```sh
//! cargo run -p cdl-examples --example tokio_host
//! curl localhost:8080/orders -d '{"id": 7, "total": 19.90}'
//! ```

use std::error::Error;
use std::time::SystemTime;

use cdl_runtime::live::{Options, Service};
use cdl_runtime::{Context, Entry, Plan, Sink, SinkError, Store, parse_capture};
use tokio::sync::{mpsc, oneshot};

const CAPTURE: &str = "\
capture Orders
  source webhook
    path /orders
    listen $env.LISTEN
  key id
  append OrderPlaced
    when added
      total = $.total
";

/// An event, and the way to say that it has been dealt with.
type Job = (String, oneshot::Sender<()>);

struct ToTask(mpsc::Sender<Job>);

impl Sink for ToTask {
    fn address(&self) -> String {
        "order-task".to_owned()
    }

    /// Waits for the task, since an event counts as delivered once this returns.
    fn send(&mut self, events: &[Entry<'_>]) -> Result<(), SinkError> {
        for (sent, event) in events.iter().enumerate() {
            let gone = || SinkError::failed("the task has ended").after(sent);
            let (done, dealt_with) = oneshot::channel();
            let text = format!("{} {} {}", event.name(), event.key(), event.data_json());
            self.0.blocking_send((text, done)).map_err(|_| gone())?;
            dealt_with.blocking_recv().map_err(|_| gone())?;
        }
        Ok(())
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (jobs, mut inbox) = mpsc::channel::<Job>(1);
    tokio::spawn(async move {
        while let Some((event, done)) = inbox.recv().await {
            println!("{event}");
            done.send(()).ok();
        }
    });

    let plan = Plan::compile(&parse_capture(CAPTURE)?)?;
    let listen = std::env::var("LISTEN").unwrap_or_else(|_| "8080".to_owned());
    let context = Context::at(SystemTime::now().try_into()?).with_env("LISTEN", &listen);
    let service = Service::new(plan, context, Options::default())?.sink(Box::new(ToTask(jobs)));
    println!(
        "listening on {}",
        service.local_addr().ok_or("not a webhook")?
    );

    let ctrl_c = async {
        tokio::signal::ctrl_c()
            .await
            .expect("signals can be caught")
    };
    let totals = service.run(Store::open("orders.db")?, ctrl_c).await?;
    println!("took {} updates", totals.taken);
    Ok(())
}
