//! A compiled template with a loop and a branch.

use std::convert::identity;
use std::hint::black_box;

use cdl_expr::{Escape, Template, Value};

use crate::expr_workload::{TABLE, rows};
use crate::race::{Side, Table};

const MINIJINJA: &str = "<table>{% for row in rows %}<tr><td>{{ row.id }}</td><td>{{ row.name }}</td>\
    <td>{% if row.paid %}paid{% else %}due{% endif %}</td></tr>\n{% endfor %}</table>";
const HANDLEBARS: &str = "<table>{{#each rows}}<tr><td>{{id}}</td><td>{{name}}</td>\
    <td>{{#if paid}}paid{{else}}due{{/if}}</td></tr>\n{{/each}}</table>";

pub(crate) fn compare(table: &mut Table) {
    let json: serde_json::Value = serde_json::from_str(&rows()).unwrap();
    let data = Value::from_json(&rows()).unwrap();
    let jinja_data = minijinja::Value::from(minijinja::value::Serde(&json));
    let handlebars_data = handlebars::Context::wraps(&json).unwrap();
    let ours = Template::parse(TABLE).unwrap().compile().unwrap();
    let jinja = minijinja::Environment::new();

    for (case, escape, file_name) in [
        ("as text", Escape::None, "table.txt"),
        ("as HTML", Escape::Html, "table.html"),
    ] {
        let jinja_template = jinja.template_from_named_str(file_name, MINIJINJA).unwrap();
        let mut handlebars = handlebars::Handlebars::new();
        handlebars
            .register_template_string(file_name, HANDLEBARS)
            .unwrap();
        if escape == Escape::None {
            handlebars.register_escape_fn(handlebars::no_escape);
        }
        let sides = vec![
            Side::new(
                "cdl",
                || ours.render(black_box(&data), escape).unwrap(),
                identity,
            ),
            Side::new(
                "minijinja",
                || {
                    jinja_template
                        .render(black_box(&jinja_data).clone())
                        .unwrap()
                },
                identity,
            ),
            Side::new(
                "handlebars",
                || {
                    handlebars
                        .render_with_context(file_name, black_box(&handlebars_data))
                        .unwrap()
                },
                identity,
            ),
        ];
        table.row(
            &format!("render 100 rows with a branch, {case}"),
            3.0,
            sides,
        );
    }
}
