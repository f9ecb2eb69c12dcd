//! Declares an order's type, checks expressions against it without data, then decodes some.

use std::error::Error;

use cdl_expr::{Expression, Field, Schema, Type};

fn order_schema() -> Result<Schema, cdl_expr::Error> {
    let customer = Schema::new("Customer")
        .field("name", Type::String)
        .field("country", Type::parse("enum['NO', 'ES']")?);
    let line = Schema::new("Line")
        .field("product", Type::String)
        .field("quantity", Type::Int)
        .field("price", Type::Float);
    Ok(Schema::new("Order")
        .field("id", Field::matching(r"^ORD-\d+$")?)
        .field("placed", Type::Timestamp)
        .field("customer", customer)
        .field("lines", Type::list(line))
        .optional("note", Type::String))
}

fn main() -> Result<(), Box<dyn Error>> {
    let schema = order_schema()?;
    let order_type = Type::from(schema.clone());
    let order = order_type.decode_json(include_str!("../receipt/order.json"))?;

    for text in [
        "placed + 30d",
        "lines[0].price",
        "customer.nmae + note",
        "customer.country == 'no'",
    ] {
        let program = Expression::parse(text)?.compile()?;
        match program.check(&schema) {
            Ok(result) => println!("{text}\n  is {result}: {}", program.evaluate(&order)?),
            Err(errors) => println!("{text}\n  {errors}"),
        }
    }

    if let Err(mismatches) =
        order_type.decode_json(r#"{"id": "1042", "placed": "today", "lines": [{}]}"#)
    {
        println!("\nA bad order:\n{mismatches}");
    }
    Ok(())
}
