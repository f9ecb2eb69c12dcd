//! A state in an async database: one query fetches what an update needs, and observing never waits.

use std::collections::HashMap;

use cdl_eval::{
    Context, Error, Event, ItemId, Needs, Observation, PartialState, Plan, Update, parse_capture,
};
use tokio::sync::Mutex;

const CAPTURE: &str = "capture Orders
  key id
  append Placed
    when added
  append Paid
    when status from * to paid";

/// Stands in for a database. Each method is one round trip.
#[derive(Default)]
struct Database(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    head: Option<String>,
    items: HashMap<String, (ItemId, Vec<u8>)>,
    versions: HashMap<String, String>,
    events: Vec<Event>,
}

struct Rows {
    head: Option<String>,
    items: Vec<(ItemId, Vec<u8>)>,
    versions: Vec<(String, String)>,
}

impl Database {
    /// The head, the items `WHERE key = ANY(:keys) OR id = ANY(:ids) OR :all_items`, and the
    /// versions `WHERE key = ANY(:keys)`.
    async fn fetch(&self, needs: &Needs) -> Rows {
        let tables = self.0.lock().await;
        let items = tables.items.iter().filter(|(key, (id, _))| {
            needs.keys.contains(key) || needs.ids.contains(id) || needs.all_items
        });
        let versions = (tables.versions.iter()).filter(|(key, _)| needs.keys.contains(key));
        Rows {
            head: tables.head.clone(),
            items: items.map(|(_, item)| item.clone()).collect(),
            versions: versions
                .map(|(key, text)| (key.clone(), text.clone()))
                .collect(),
        }
    }

    /// One transaction. It gives false if another writer came first.
    async fn commit(&self, seen: Observation) -> bool {
        let (mut tables, delta) = (self.0.lock().await, &seen.delta);
        // UPDATE state SET head = :head WHERE head IS NOT DISTINCT FROM :base
        if tables.head.as_deref() != delta.base() {
            return false;
        }
        tables.head = Some(delta.head().to_owned());
        for removal in delta.removals() {
            tables.items.remove(removal.key());
        }
        for write in delta.writes() {
            let item = (write.id(), write.record().to_vec());
            tables.items.insert(write.key().to_owned(), item);
        }
        tables.versions.extend(delta.versions().iter().cloned());
        // The index only makes snapshots faster, so a host of updates need not keep it.
        tables.events.extend(seen.events);
        true
    }
}

#[derive(Default)]
struct Client {
    database: Database,
    /// With a head, even an old one, the first query also gets the engine's own values.
    last_head: Mutex<Option<String>>,
}

async fn take(
    plan: &Plan,
    client: &Client,
    update: Update<'_>,
    now: &Context,
) -> Result<(), Error> {
    let last_head = client.last_head.lock().await.clone();
    let mut needs = plan.needs_with_head(last_head.as_deref(), update, now)?;
    let (mut state, database) = (PartialState::new(), &client.database);
    loop {
        let rows = database.fetch(&needs).await;
        state.fill(&needs, rows.head, rows.items, rows.versions)?;
        match plan.observe_update(&state, update, now) {
            Ok(seen) => {
                let head = seen.delta.head().to_owned();
                if database.commit(seen).await {
                    *client.last_head.lock().await = Some(head);
                    return Ok(());
                }
            }
            // Ask for all of it again, since the head may move between two queries.
            Err(error) => needs = Needs::from_iter([needs, error.needs().cloned().ok_or(error)?]),
        }
    }
}

#[derive(serde::Serialize)]
struct Order {
    id: u32,
    status: &'static str,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let plan = Plan::compile(&parse_capture(CAPTURE)?)?;
    let now = Context::at(std::time::SystemTime::now().try_into()?);
    let client = Client::default();

    for status in ["placed", "paid"] {
        let [first, second] = [1, 2].map(|id| Order { id, status });
        tokio::try_join!(
            take(&plan, &client, Update::replace_items(&first), &now),
            take(&plan, &client, Update::replace_items(&second), &now),
        )?;
    }
    for event in &client.database.0.lock().await.events {
        println!("{event}");
    }
    Ok(())
}
