"""The invoice capture in DuckDB, on all cores, reading only the fields that the events need.

Usage: duckdb_peer.py DATABASE OLD NEW EVENTS, where DATABASE is a file or `:memory:`.
It prints the seconds that the first snapshot and the next poll took, without Python's start-up.
Unlike CDL it neither orders nor numbers its events, and does not look for repeated keys.
"""

import sys
import time
from pathlib import Path

import duckdb

READ = """
select id, status, lineItems as lines, billingContact.email as email
from read_json('{path}', format = 'array', columns = {{
    id: 'VARCHAR',
    status: 'VARCHAR',
    lineItems: 'STRUCT(lineNumber INTEGER, quantity INTEGER, unitPrice DOUBLE)[]',
    billingContact: 'STRUCT(email VARCHAR)'
}})
"""

NUMBERS = "list_transform(lines, lambda line: line.lineNumber)"

CHANGES = f"""
create temp table changes as
select coalesce(new.id, old.id) as id, new.id is not null as stays,
    old.status as old_status, new.status as status, old.email as old_email, new.email as email,
    coalesce(old.numbers, []) as old_numbers, coalesce(new.numbers, []) as numbers, new.lines
from (select *, {NUMBERS} as numbers from ({{read}})) as new
full join known as old on new.id = old.id
where new.status is distinct from old.status
    or new.email is distinct from old.email
    or new.numbers is distinct from old.numbers
"""

EVENTS = """
copy (
    select 'StatusChanged' as type, id as key, to_json({
        invoice: id,
        status: case status
            when 'draft' then 'unsent' when 'issued' then 'sent'
            when 'settled' then 'paid' when 'void' then 'cancelled' else status end,
        'at': '1970-01-01T00:00:00Z'
    }) as data
    from changes where status != old_status
    union all
    select 'Paid', id, to_json({invoice: id, 'at': '1970-01-01T00:00:00Z'})
    from changes where old_status = 'issued' and status = 'settled'
    union all
    select 'LineAdded', id, to_json({
        invoice: id, line: line.lineNumber, quantity: line.quantity, price: line.unitPrice
    })
    from (select id, old_numbers, unnest(lines) as line from changes where numbers != old_numbers)
    where not list_contains(old_numbers, line.lineNumber)
    union all
    select 'LineRemoved', id, to_json({invoice: id, line: number})
    from (select id, numbers, unnest(old_numbers) as number from changes where numbers != old_numbers)
    where not list_contains(numbers, number)
    union all
    select 'EmailChanged', id, to_json({invoice: id, email: email})
    from changes where email != old_email
) to 'EVENTS' (format json)
"""

COMMIT = """
begin;
delete from known where id in (select id from changes);
insert into known select id, status, email, numbers from changes where stays;
commit;
drop table changes;
"""


def measure(database: str, old: str, new: str, events: str) -> list[float]:
    """With a file, each step opens and closes the database, as a job run from cron would."""
    first = f"create table known as select id, status, email, {NUMBERS} as numbers from ({READ.format(path=old)})"
    poll = ";".join(
        [CHANGES.replace("{read}", READ.format(path=new)), EVENTS.replace("EVENTS", events), COMMIT]
    )
    in_memory = database == ":memory:"
    if not in_memory:
        Path(database).unlink(missing_ok=True)
    kept = duckdb.connect(database) if in_memory else None
    seconds = []
    for step in (first, poll):
        Path(events).unlink(missing_ok=True)
        start = time.perf_counter()
        connection = kept or duckdb.connect(database)
        connection.execute("set preserve_insertion_order = false;" + step)
        if not in_memory:
            connection.close()
        seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    measure(*sys.argv[1:])  # Warms the process.
    print(*measure(*sys.argv[1:]))


if __name__ == "__main__":
    main()
