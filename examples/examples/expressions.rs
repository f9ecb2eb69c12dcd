//! Lets users write routing rules, with a filter that reads the host's own data.

use std::collections::HashMap;
use std::error::Error;

use cdl_expr::{Bindings, Data, Environment, Expression, Value};

/// The region of each country.
struct Regions(HashMap<&'static str, &'static str>);

fn region(country: &str, regions: Data<Regions>) -> Option<&'static str> {
    regions.0.get(country).copied()
}

fn main() -> Result<(), Box<dyn Error>> {
    let environment =
        Environment::new().with_filter("geo.region", "A country's sales region.", region);
    let regions = Regions(HashMap::from([("NO", "Nordics"), ("ES", "Iberia")]));
    let order = Value::from_json(include_str!("../receipt/order.json"))?;

    for rule in [
        "customer.country | geo.region == 'Nordics'",
        "lines | pluck('quantity') | sum > 10",
        "id | matches('^ORD-') && note == null",
    ] {
        // A real host compiles each rule once, and keeps the program.
        match Expression::parse(rule).and_then(|parsed| environment.compile(&parsed)) {
            Ok(program) => println!(
                "{rule}\n  {}",
                program.test(Bindings::from(&order).with_data(&regions))?
            ),
            Err(error) => println!("{rule}\n  {}: {error}", error.code()),
        }
    }
    Ok(())
}
