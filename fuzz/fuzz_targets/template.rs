//! A template prints back to itself, renders within its budget, and escapes every value.

#![no_main]

mod running;

use cdl_expr::ast::{Part, PartKind};
use cdl_expr::{Escape, Interpolation, Template};
use cdl_fuzz::grammars;
use running::{BUDGET, ENVIRONMENT, SCHEMA, assert_reported, reported, within_budget};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = grammars::EXPRESSION.text("template", input);
    interpolate(&text);
    render(&text);
});

fn interpolate(text: &str) {
    let Some(interpolation) = reported(Interpolation::parse(text)) else {
        return;
    };
    let printed = interpolation.to_string();
    assert!(
        printed.parse().ok().as_ref() == Some(&interpolation),
        "{text:?} prints as {printed:?}"
    );
    if let Some(program) = reported(ENVIRONMENT.compile_interpolation(&interpolation)) {
        reported(within_budget(text, |data| program.evaluate(data)));
    }
}

fn render(text: &str) {
    let Some(template) = reported(Template::parse(text)) else {
        return;
    };
    let printed = template.to_string();
    assert!(
        printed.parse().ok().as_ref() == Some(&template),
        "{text:?} prints as {printed:?}"
    );

    let Some(compiled) = reported(ENVIRONMENT.compile_template(&template)) else {
        return;
    };
    compiled
        .check(&SCHEMA)
        .err()
        .iter()
        .flat_map(|errors| errors.iter())
        .for_each(assert_reported);
    let [plain, html, json] = [Escape::None, Escape::Html, Escape::Json].map(|escape| {
        let output = reported(within_budget(text, |data| compiled.render(data, escape)))?;
        assert!(
            output.len() <= BUDGET,
            "{text:?} gives {} bytes",
            output.len()
        );
        Some(output)
    });

    // Where the template's own text has no markup, all of it in the output is a value's.
    if let Some(html) = html.filter(|_| !own_text_has(template.ast(), |c| "&<>\"'".contains(c))) {
        assert!(
            !html.contains(['<', '>', '"', '\'']),
            "{text:?} gives {html:?}"
        );
        assert_eq!(Some(unescape_html(&html)), plain, "{text:?}");
    }
    if let Some(json) =
        json.filter(|_| !own_text_has(template.ast(), |c| c < ' ' || "\"\\".contains(c)))
    {
        assert_eq!(
            serde_json::from_str(&format!("\"{json}\"")).ok(),
            plain,
            "{text:?}"
        );
    }
}

fn own_text_has(parts: &[Part], wanted: fn(char) -> bool) -> bool {
    parts.iter().any(|part| match &part.kind {
        PartKind::Text(text) => text.contains(wanted),
        PartKind::Each { body, .. } => own_text_has(body, wanted),
        PartKind::If {
            then, otherwise, ..
        } => own_text_has(then, wanted) || own_text_has(otherwise, wanted),
        PartKind::Output(_) | PartKind::Include(_) => false,
        other => unimplemented!("{other}"),
    })
}

fn unescape_html(html: &str) -> String {
    let entities = [
        ("lt;", '<'),
        ("gt;", '>'),
        ("quot;", '"'),
        ("#39;", '\''),
        ("amp;", '&'),
    ];
    let mut pieces = html.split('&');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = entities
            .iter()
            .find_map(|&(name, c)| Some((c, piece.strip_prefix(name)?)));
        let (c, rest) = known.unwrap_or_else(|| panic!("{html:?} holds a raw `&`"));
        text.push(c);
        text.push_str(rest);
    }
    text
}
