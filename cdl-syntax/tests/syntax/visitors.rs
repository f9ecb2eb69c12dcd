//! Walking and editing trees, and their JSON.

use cdl_syntax::ast::{Name, Text};
use cdl_syntax::visit::Visit;
use cdl_syntax::visit_mut::VisitMut;
use cdl_syntax::{Document, parse_document};

/// Has an `x` in each place that holds text of the user's, and no other `x` after the first line.
const EVERYTHING: &str = "\
numbers exact # x
# x
capture x # x
  source x # x
    # x
    x x
  # x
  key x, x.x
  map # x
    x = `x${x}${`${x + 1}`}` translate # x
      \"x\" => x # x
    split (x) by \"x\" # x
      x # x
  append Ex # x
    tag x # x
    when x from x to x if `x` # x
      x = $previous.x # x
      x = $env.x
      # x
  children x identified by x # x
    map
      x = $parent.x
    append Ex
      when `x` at `x`
    nested x
      append Ex
        when x and x
          x = $root.x
      append Ex
        when becomes `x`
# x
";

fn everything() -> Document {
    parse_document(EVERYTHING).unwrap()
}

#[test]
fn the_visitor_reaches_all_text() {
    struct Count(usize);
    impl Visit<'_> for Count {
        fn visit_text(&mut self, text: &Text) {
            self.0 += text.as_str().matches('x').count();
        }
        fn visit_verbatim(&mut self, text: &String) {
            self.0 += text.matches('x').count();
        }
    }
    let mut count = Count(0);
    count.visit_document(&everything());
    assert_eq!(
        count.0,
        EVERYTHING.replace("exact", "").matches('x').count()
    );
}

#[test]
fn the_mutable_visitor_reaches_all_text_and_templates_follow() {
    struct Replace;
    impl VisitMut for Replace {
        fn visit_text(&mut self, text: &mut Text) {
            text.text = text.text.replace('x', "z");
        }
        fn visit_verbatim(&mut self, text: &mut String) {
            *text = text.replace('x', "z");
        }
    }
    let mut document = everything();
    Replace.visit_document(&mut document);
    assert_eq!(
        document.to_string(),
        EVERYTHING.replace('x', "z").replace("ezact", "exact")
    );
}

#[test]
fn only_an_edited_template_is_written_anew() {
    struct Rename;
    impl VisitMut for Rename {
        fn visit_name(&mut self, name: &mut Name) {
            name.text = name.text.replace("old", "true");
        }
    }
    let mut append = "append E\n  a = `${ b }`\n  c = `${ old }`"
        .parse()
        .unwrap();
    Rename.visit_append(&mut append);
    assert_eq!(
        append.to_string(),
        "append E\n  a = `${ b }`\n  c = `${@true}`\n"
    );
}

#[cfg(feature = "serde")]
mod json {
    use cdl_syntax::{Capture, Document};
    use serde_json::{from_str, from_value, json, to_string};

    #[test]
    fn spans_can_be_left_out() {
        let document = super::everything();
        let with: Document = from_str(&to_string(&document).unwrap()).unwrap();
        assert_eq!(with.captures[0].span, document.captures[0].span);
        let without = to_string(&document.clone().without_spans()).unwrap();
        assert!(!without.contains("span"), "{without}");
        assert_eq!(from_str::<Document>(&without).unwrap(), document);
    }

    #[test]
    fn a_tree_can_be_written_by_hand_but_not_misspelt() {
        let name = |text: &str| json!({"value": {"text": text}});
        let tree = |mappings: &str, template: &str| {
            from_value::<Capture>(json!({
                "name": name("C"),
                "directives": [{"value": {"append": {
                    "event": name("E"),
                    mappings: [{"value": {
                        "target": {"value": {"segments": [name("a b")]}},
                        "source": {"value": {"template": {"source": {"value": template}}}},
                    }}],
                }}}],
            }))
        };
        assert_eq!(
            tree("mappings", "Hi ${name}").unwrap().to_string(),
            crate::text("append E\n>$.\"a b\" = `Hi ${name}`")
        );
        assert!(tree("mapings", "Hi").is_err() && tree("mappings", "Hi ${").is_err());
    }
}
