//! Filters on lists and maps.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::{Builtin, Call, Parameter, ResultType};
use crate::ast::Arithmetic;
use crate::error::Result;
use crate::escape::write_scalar;
use crate::kinds::Kinds;
use crate::limits::{Budget, SLOT, STEP};
use crate::operations::{NULL, calculate, equal, member, order};
use crate::watch::Watch;
use crate::{Escape, Value, type_errors};

const SEQUENCE: Kinds = Kinds::STRING.or(Kinds::LIST);

pub(super) const FILTERS: &[Builtin] = &[
    Builtin {
        name: "length",
        input: SEQUENCE.or(Kinds::MAP),
        parameters: &[],
        gives: ResultType::Kinds(Kinds::INT),
        description: "The number of characters (Unicode scalar values), items or entries.",
        examples: &[
            ("'né' | length", Ok("2")),
            ("[[1, 2]] | length", Ok("1")),
            ("{} | length", Ok("0")),
        ],
        run: |call| match call.input {
            Value::List(items) => Ok(items.len().into()),
            Value::Map(map) => Ok(map.len().into()),
            _ => Ok(call.text().chars().count().into()),
        },
    },
    Builtin {
        name: "first",
        input: SEQUENCE,
        parameters: &[],
        gives: ResultType::Item,
        description: "The first item or character, or null if there is none.",
        examples: &[
            ("[4, 5] | first", Ok("4")),
            ("'été' | first", Ok(r#""é""#)),
            ("[] | first", Ok("null")),
        ],
        run: |call| match call.input {
            Value::List(items) => Ok(items.first().cloned().into()),
            _ => Ok(call.text().split_inclusive(|_| true).next().into()),
        },
    },
    Builtin {
        name: "last",
        input: SEQUENCE,
        parameters: &[],
        gives: ResultType::Item,
        description: "The last item or character, or null if there is none.",
        examples: &[
            ("[4, 5] | last", Ok("5")),
            ("'thé' | last", Ok(r#""é""#)),
            ("'' | last", Ok("null")),
        ],
        run: |call| match call.input {
            Value::List(items) => Ok(items.last().cloned().into()),
            _ => Ok(call.text().split_inclusive(|_| true).next_back().into()),
        },
    },
    Builtin {
        name: "join",
        input: Kinds::LIST,
        parameters: &[Parameter::required("separator", Kinds::STRING)],
        gives: ResultType::Joined,
        description: "The items as text, with the separator between them. Each prints as it would in a template, so null, \
                      a list or a map is an error.",
        examples: &[
            ("['a', 1, 90m] | join(', ')", Ok(r#""a, 1, 1h30m""#)),
            ("[] | join(', ')", Ok(r#""""#)),
            ("['a', null] | join(', ')", Err("expression.type")),
        ],
        run: join,
    },
    Builtin {
        name: "sort",
        input: Kinds::LIST,
        parameters: &[],
        gives: ResultType::Sorted,
        description: "The items in ascending order, with nulls last. They must be all numbers, all strings, all timestamps \
                      or all durations. Equal items keep their order.",
        examples: &[
            ("[3, null, 1.5, 2] | sort", Ok("[1.5,2,3,null]")),
            ("['b', 'a', 'B'] | sort", Ok(r#"["B","a","b"]"#)),
            ("[1, 'a'] | sort", Err("expression.type")),
        ],
        run: sort,
    },
    Builtin {
        name: "reverse",
        input: SEQUENCE,
        parameters: &[],
        gives: ResultType::Same,
        description: "The items or characters, last first.",
        examples: &[
            ("[1, 2, 3] | reverse", Ok("[3,2,1]")),
            ("'né' | reverse", Ok(r#""én""#)),
        ],
        run: reverse,
    },
    Builtin {
        name: "unique",
        input: Kinds::LIST,
        parameters: &[],
        gives: ResultType::Same,
        description: "The items without any that equals an earlier one.",
        examples: &[
            ("[2, 1, 2.0, '2'] | unique", Ok(r#"[2,1,"2"]"#)),
            (
                "[{a: 1, b: 2}, {b: 2, a: 1}] | unique",
                Ok(r#"[{"a":1,"b":2}]"#),
            ),
        ],
        run: unique,
    },
    Builtin {
        name: "flatten",
        input: Kinds::LIST,
        parameters: &[],
        gives: ResultType::Flattened,
        description: "The list with each inner list replaced by its items, one level deep.",
        examples: &[("[[1, 2], 3, [[4]], []] | flatten", Ok("[1,2,3,[4]]"))],
        run: flatten,
    },
    Builtin {
        name: "keys",
        input: Kinds::MAP,
        parameters: &[],
        gives: ResultType::Strings,
        description: "The keys, in the map's order.",
        examples: &[("{b: 1, a: 2} | keys", Ok(r#"["b","a"]"#))],
        run: |call| {
            let keys = call.input.as_map().into_iter().flat_map(|map| map.keys());
            call.strings(keys.map(Ok))
        },
    },
    Builtin {
        name: "values",
        input: Kinds::MAP,
        parameters: &[],
        gives: ResultType::Values,
        description: "The values, in the map's order.",
        examples: &[("{b: 1, a: 2} | values", Ok("[1,2]"))],
        run: |call| {
            let values = call.input.as_map().into_iter().flat_map(|map| map.values());
            values
                .map(|value| call.budget.charge(SLOT).map(|()| value.clone()))
                .collect()
        },
    },
    Builtin {
        name: "pluck",
        input: Kinds::LIST,
        parameters: &[Parameter::required("name", Kinds::STRING)],
        gives: ResultType::Plucked,
        description: "Each item's member `name`, or null where it has none. The name is one key, not a path.",
        examples: &[
            ("[{id: 1}, {}, null] | pluck('id')", Ok("[1,null,null]")),
            ("[1] | pluck('id')", Err("expression.type")),
        ],
        run: |call| {
            (call.budget.watch.each(call.items()?.iter()))
                .map(|item| named_member(call, item?).cloned())
                .collect()
        },
    },
    Builtin {
        name: "where",
        input: Kinds::LIST,
        parameters: &[
            Parameter::required("name", Kinds::STRING),
            Parameter::required("value", Kinds::ANY),
        ],
        gives: ResultType::Selected,
        description: "The items whose member `name` equals `value`. A missing member is null.",
        examples: &[
            (
                "[{id: 1, paid: true}, {id: 2}] | where('paid', true)",
                Ok(r#"[{"id":1,"paid":true}]"#),
            ),
            (
                "[{id: 1, paid: true}, {id: 2}] | where('paid', null)",
                Ok(r#"[{"id":2}]"#),
            ),
        ],
        run: select,
    },
    Builtin {
        name: "sum",
        input: Kinds::LIST,
        parameters: &[],
        gives: ResultType::Sum,
        description: "The numbers, or the durations, added as by `+`. Nulls are skipped, and the sum of nothing is 0.",
        examples: &[
            ("[1, null, 2.5] | sum", Ok("3.5")),
            ("[45m, 45m] | sum", Ok(r#""1h30m""#)),
            ("[] | sum", Ok("0")),
            ("['1'] | sum", Err("expression.type")),
        ],
        run: sum,
    },
    Builtin {
        name: "min",
        input: Kinds::LIST,
        parameters: &[],
        gives: ResultType::Extreme,
        description: "The least item, by the order of `sort`. Nulls are skipped, and the least of nothing is null.",
        examples: &[
            ("[3, null, 1.5] | min", Ok("1.5")),
            ("[] | min", Ok("null")),
        ],
        run: |call| extreme(call, Ordering::Less),
    },
    Builtin {
        name: "max",
        input: Kinds::LIST,
        parameters: &[],
        gives: ResultType::Extreme,
        description: "The greatest item, by the order of `sort`. Nulls are skipped, and the greatest of nothing is null.",
        examples: &[
            ("[2h, null, 1d] | max", Ok(r#""1d""#)),
            ("[true] | max", Err("expression.type")),
        ],
        run: |call| extreme(call, Ordering::Greater),
    },
];

fn reverse(call: &mut Call<'_, '_>) -> Result<Value> {
    let watch = call.budget.watch;
    if let Value::List(_) = call.input {
        return watch.list(call.items()?.iter().rev());
    }
    let mut reversed = String::with_capacity(call.text().len());
    for piece in watch.pieces(call.text()).rev() {
        reversed.extend(piece?.chars().rev());
    }
    Ok(reversed.into())
}

fn join(call: &mut Call<'_, '_>) -> Result<Value> {
    let (items, separator) = (call.items()?, call.text_argument(0));
    call.budget.charge_each(items.len(), separator.len())?;
    let mut joined = String::new();
    for (at, item) in call.budget.watch.each(items.iter()).enumerate() {
        let item = item?;
        if !Kinds::of(item).meets(Kinds::SCALAR) {
            return Err(call.wrong_type("its items", Kinds::SCALAR, item));
        }
        joined.push_str(if at == 0 { "" } else { separator });
        write_scalar(item, "an item", Escape::None, call.budget, &mut joined)?;
    }
    Ok(joined.into())
}

/// The input's items that are not null, if they all belong to one of `families`.
fn one_family<'a>(
    call: &mut Call<'a, '_>,
    families: &[Kinds],
) -> Result<impl Iterator<Item = &'a Value> + use<'a>> {
    let items = call.items()?.iter().filter(|item| !item.is_null());
    let mut seen = Kinds::NONE;
    for item in call.budget.watch.each(items.clone()) {
        let item = item?;
        call.budget.charge_scalar(item)?;
        seen = seen.or(Kinds::of(item));
    }
    type_errors::one_family(call.site.filter.name(), "its items", families, seen).map(|()| items)
}

/// Charges for the comparisons that sorting these keys takes, but for one reading of each.
pub(super) fn charge_sorting(keys: &[Value], budget: &mut Budget<'_>) -> Result<()> {
    let passes = keys.len().max(2).ilog2() as usize;
    budget.charge_each(keys.len(), passes * STEP / 2)?;
    budget.watch.each(keys.iter()).try_for_each(|key| {
        let key = key?;
        (1..passes).try_for_each(|_| budget.charge_scalar(key))
    })
}

fn sort(call: &mut Call<'_, '_>) -> Result<Value> {
    let items = call.input.as_list().unwrap_or_default();
    charge_sorting(items, call.budget)?;
    let watch = call.budget.watch;
    let present = one_family(call, &Kinds::ORDERED)?.collect();
    let mut sorted = watch.sort(present, &|left: &&Value, right| {
        order(left, right).unwrap_or(Ordering::Equal)
    })?;
    sorted.resize(items.len(), &NULL);
    watch.list(sorted.into_iter())
}

/// The first item that no other lies beyond, in `direction`.
fn extreme(call: &mut Call<'_, '_>, direction: Ordering) -> Result<Value> {
    let mut best: Option<&Value> = None;
    for item in (call.budget.watch).each(one_family(call, &Kinds::ORDERED)?) {
        let item = item?;
        if let Some(Value::Number(number)) = best {
            call.budget.charge_number(number)?;
        }
        if best.is_none_or(|best| order(item, best) == Some(direction)) {
            best = Some(item);
        }
    }
    Ok(best.cloned().into())
}

fn sum(call: &mut Call<'_, '_>) -> Result<Value> {
    let mut items = one_family(call, &Kinds::SUMMED)?;
    let first = items.next().cloned().unwrap_or_else(|| 0.into());
    call.budget
        .watch
        .each(items)
        .try_fold(first, |total, item| {
            calculate(Arithmetic::Add, &total, item?, call.budget)
        })
}

fn unique(call: &mut Call<'_, '_>) -> Result<Value> {
    // Pays for the fingerprints too.
    call.budget.charge_value(call.input, 0)?;
    let (items, watch) = (call.items()?, call.budget.watch);
    // One buffer, and a table that never grows, leave nothing slow to move or to free.
    let (mut prints, mut ends) = (String::new(), Vec::with_capacity(items.len()));
    for item in watch.each(items.iter()) {
        write_fingerprint(item?, &mut prints, watch)?;
        ends.push(prints.len());
    }
    let (mut seen, mut kept, mut start) = (HashSet::with_capacity(items.len()), Vec::new(), 0);
    for pair in watch.each(items.iter().zip(ends)) {
        let (item, end) = pair?;
        if seen.insert(&prints[std::mem::replace(&mut start, end)..end]) {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

/// Writes a text that two values share exactly if they are equal.
fn write_fingerprint(value: &Value, out: &mut String, watch: Watch<'_>) -> Result<()> {
    let write_text = |text: &str, out: &mut String| {
        out.push_str(itoa::Buffer::new().format(text.len()));
        out.push('"');
        watch.read(text, |piece| out.push_str(piece))
    };
    match value {
        Value::Number(number) => number.write_canonical(out),
        Value::String(text) => write_text(text, out)?,
        Value::List(items) => {
            out.push('[');
            for item in watch.each(items.iter()) {
                write_fingerprint(item?, out, watch)?;
            }
        }
        Value::Map(map) => {
            out.push('{');
            let entries = watch.sort(map.iter().collect(), &|a, b| a.0.cmp(b.0))?;
            for entry in watch.each(entries.into_iter()) {
                let (key, member) = entry?;
                write_text(key, out)?;
                write_fingerprint(member, out, watch)?;
            }
        }
        _ => value.write_json(out),
    }
    out.push(';');
    Ok(())
}

fn flatten(call: &mut Call<'_, '_>) -> Result<Value> {
    let parts = call
        .items()?
        .iter()
        .map(|item| item.as_list().unwrap_or(std::slice::from_ref(item)));
    call.budget
        .charge_each(parts.clone().map(<[_]>::len).sum(), SLOT)?;
    call.budget.watch.list(parts.flatten())
}

/// The member of `item` that the first argument names.
fn named_member<'a>(call: &mut Call<'a, '_>, item: &'a Value) -> Result<&'a Value> {
    let name = call.text_argument(0);
    call.budget.charge(name.len())?;
    member(item, name).ok_or_else(|| call.wrong_type("its items", Kinds::MAP, item))
}

fn select(call: &mut Call<'_, '_>) -> Result<Value> {
    let mut selected = Vec::new();
    for item in (call.budget.watch).each(call.items()?.iter()) {
        let item = item?;
        if equal(
            named_member(call, item)?,
            &call.arguments[1],
            0,
            call.budget,
        )? {
            selected.push(item.clone());
        }
    }
    Ok(selected.into())
}
