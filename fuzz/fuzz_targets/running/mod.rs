//! The surroundings in which the expression and template targets run their input.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cdl_expr::{Environment, Limits, Schema, Timestamp, Type, Value};

pub const BUDGET: usize = 20_000;

/// The bytes that one unit of the budget may come to, and those of a compiled pattern's caches.
const BYTES_PER_UNIT: usize = 16;
const FIXED_BYTES: usize = 512 << 10;

pub static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut limits = Limits::default();
    (
        limits.max_work,
        limits.max_compile_work,
        limits.regex.max_size,
    ) = (BUDGET, 1_000_000, 200);
    let includes = BTreeMap::from([("row", "[{{ row.name }}]"), ("loop", "{{> loop}}")]);
    Environment::new().with_limits(limits).with_loader(includes)
});

pub static DATA: LazyLock<Value> = LazyLock::new(|| {
    let json = r#"{
        "n": 3, "huge": 123456789012345678901234567890, "exact": 0.10, "any": [1, "a", null, {}],
        "text": "A <i>\"b\" & 'c'</i> \\ é\n", "row": {"id": 7, "name": "<script>"},
        "rows": [{"id": 2, "name": "R&D"}, {"id": 1, "name": "\u0001"}, {"id": 1}]
    }"#;
    let mut data = Value::from_json(json).expect("it is JSON");
    data.make_map().insert("at", Timestamp::MAX);
    data
});

/// The types of [`DATA`].
pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let row = Schema::new("Row")
        .field("id", Type::Int)
        .optional("name", Type::String);
    Schema::new("Data")
        .field("n", Type::Int)
        .field("huge", Type::Json)
        .field("exact", Type::Float)
        .field("any", Type::Json)
        .field("text", Type::String)
        .field("at", Type::Timestamp)
        .field("row", Type::from(row.clone()))
        .field("rows", Type::list(row))
});

/// Runs `work`, and panics if it ever holds more memory than its budget pays for.
pub fn within_budget<T>(text: &str, work: impl FnOnce(&Value) -> T) -> T {
    let (data, mut result) = (&*DATA, None);
    let peak = allocation_counter::measure(|| result = Some(work(data))).bytes_max as usize;
    assert!(
        peak <= BYTES_PER_UNIT * BUDGET + FIXED_BYTES,
        "{text:?} holds {peak} bytes"
    );
    result.expect("the work ran")
}

/// The value, or `None` once the error has been checked.
pub fn reported<T>(result: Result<T, cdl_expr::Error>) -> Option<T> {
    result.inspect_err(assert_reported).ok()
}

pub fn assert_reported(error: &cdl_expr::Error) {
    cdl_fuzz::assert_well_reported(error.location().text(), error.span().range(), error);
}
