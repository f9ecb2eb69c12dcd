//! Inputs so large that quadratic work or deep recursion would not finish.

use cdl_syntax::{Parsed, format_document, parse_capture, parse_embedded};

use crate::text;

const MANY: usize = 100_000;

#[test]
fn many_lines_and_many_errors() {
    let parsed = Parsed::document(&text(&format!(
        "append E\n{}",
        "># é\n>a = é\n>?\n".repeat(MANY)
    )));
    assert_eq!(
        parsed.document.captures[0]
            .appends()
            .next()
            .unwrap()
            .mappings
            .len(),
        MANY
    );
    assert_eq!(parsed.errors.last().unwrap().span().line, 2 + 3 * MANY);
}

#[test]
fn long_lines() {
    for line in [
        format!("when é{}", " or é".repeat(MANY)),
        format!("a = `{}`", "é${é}${é+'é'}".repeat(MANY / 4)),
        format!(
            "é{} = 1\n{}",
            ".é".repeat(MANY),
            ">a = 1\n".repeat(MANY / 10)
        ),
        format!("a = {}", "(".repeat(MANY)),
        format!("a = 1{}", " \\'".repeat(MANY)),
    ] {
        let source = text(&format!("append E\n>{line}"));
        assert_eq!(format_document(&source).unwrap().len(), source.len());
    }
}

#[test]
fn deep_indentation_is_not_recursion() {
    let stairs: String = (0..4_000)
        .map(|depth| format!("{}nested a\n", " ".repeat(depth + 1)))
        .collect();
    assert_eq!(
        Parsed::document(&format!("capture C\n{stairs}"))
            .errors
            .len(),
        1
    );
    assert_eq!(parse_embedded(&stairs).unwrap().captures, []);
}

#[test]
fn templates_nest_to_the_limit_on_a_small_stack() {
    let nested = |depth| {
        text(&format!(
            "nested n\n>append E\n>>when a\n>>>a = {}x{}",
            "`${".repeat(depth),
            "}`".repeat(depth)
        ))
    };
    let check = move || {
        assert_eq!(format_document(&nested(16)).unwrap(), nested(16));
        for depth in [17, MANY] {
            assert_eq!(
                parse_capture(&nested(depth)).unwrap_err().code(),
                "capture.limit"
            );
        }
    };
    // Asking for just 1 MiB could reuse a finished test's larger stack.
    const BALLAST: usize = 8 << 20;
    let with_ballast = move || {
        std::hint::black_box(&mut [0_u8; BALLAST]);
        check();
    };
    std::thread::Builder::new()
        .stack_size(BALLAST + (1 << 20))
        .spawn(with_ballast)
        .unwrap()
        .join()
        .unwrap();
}
