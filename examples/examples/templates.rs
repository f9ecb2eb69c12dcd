//! Renders an HTML receipt with an include, after asking what data it needs.

use std::collections::HashMap;
use std::error::Error;

use cdl_expr::{Environment, Escape, Template, Value};

fn main() -> Result<(), Box<dyn Error>> {
    let includes = HashMap::from([("footer.html", include_str!("../receipt/footer.html"))]);
    let template = Template::parse(include_str!("../receipt/receipt.html"))?;
    let receipt = Environment::new()
        .with_loader(includes)
        .compile_template(&template)?;

    for path in receipt.references() {
        println!("<!-- reads {path} -->");
    }
    let order = Value::from_json(include_str!("../receipt/order.json"))?;
    print!("{}", receipt.render(&order, Escape::Html)?);
    Ok(())
}
