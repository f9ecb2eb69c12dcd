//! The expressions, template and data that the benchmarks and the comparison with peers share.

pub(crate) const GUARD: &str =
    "order.status == 'open' and order.total > 1000 and order.customer.country != 'US'";
pub(crate) const ARITHMETIC: &str =
    "(order.total - order.discount) * (1.0 + order.tax_rate) + order.shipping * 2.0";
pub(crate) const FILTERS: &str = "order.customer.name | trim | lower | replace(' ', '-')";

pub(crate) const TABLE: &str = "<table>{{#each rows as row}}<tr><td>{{ row.id }}</td><td>{{ row.name }}</td>\
    <td>{{#if row.paid}}paid{{else}}due{{/if}}</td></tr>\n{{/each}}</table>";

pub(crate) const ORDER: &str = r#"{"order": {
    "id": "ORD-20481", "placed": "2026-03-14T15:09:26Z", "status": "open", "currency": "EUR",
    "total": 1840.5, "discount": 40.25, "tax_rate": 0.19, "shipping": 12.5,
    "customer": {"id": 5521, "name": "  Ada King Lovelace ", "tier": "gold", "country": "DE"}
}}"#;

/// The JSON for [`TABLE`]: 100 rows, a tenth of them with a character to escape.
pub(crate) fn rows() -> String {
    let rows: Vec<_> = (0..100)
        .map(|n| {
            let name = if n % 10 == 0 {
                "Smith & Sons"
            } else {
                "Northwind Traders"
            };
            format!(
                r#"{{"id": {}, "name": "{name} {n}", "city": "Oslo", "paid": {}}}"#,
                1000 + n * 37,
                n % 3 != 0
            )
        })
        .collect();
    format!(r#"{{"rows": [{}]}}"#, rows.join(","))
}
