-- The invoice capture in PostgreSQL: COPY into a table, and a join. Its input is NDJSON on standard
-- input, and it writes the events to a table and to standard output.
--
-- With `as_text` it first joins on the lines' text, and parses only those that are new.

set work_mem = '512MB';
set temp_buffers = '512MB';
set jit = off;
create table if not exists known (id text primary key, status text, email text, numbers jsonb, digest bigint);
create table if not exists events (seq bigserial primary key, type text, key text, data json);

begin;
\if :as_text
    create temp table lines (line text) on commit drop;
    \copy lines from pstdin (format csv, quote e'\x01', delimiter e'\x02')
    create temp table differing on commit drop as
        select line::jsonb doc, new.digest, old.id
        from (select line, hashtextextended(line, 0) digest from lines) new
        full join known old using (digest) where line is null or old.id is null;
    create temp view new as select doc, digest from differing where doc is not null;
    create temp view old as select * from known where id in (select id from differing);
\else
    create temp table new (doc jsonb, digest bigint) on commit drop;
    \copy new (doc) from pstdin (format csv, quote e'\x01', delimiter e'\x02')
    create temp view old as select * from known;
\endif

create temp table changes on commit drop as
select coalesce(new.id, old.id) id, new.id is not null stays, old.status old_status, new.status,
    old.email old_email, new.email, coalesce(old.numbers, '[]') old_numbers,
    coalesce(new.numbers, '[]') numbers, new.doc->'lineItems' lines, new.digest
from (
    select doc, digest, doc->>'id' id, doc->>'status' status, doc->'billingContact'->>'email' email,
        jsonb_path_query_array(doc, '$.lineItems[*].lineNumber') numbers
    from new
) new full join old on new.id = old.id
where (new.id, new.status, new.email, new.numbers, new.digest)
    is distinct from (old.id, old.status, old.email, old.numbers, old.digest);

delete from known where id in (select id from changes);
insert into known select id, status, email, numbers, digest from changes where stays;

\if :is_baseline
\else
    with logged as (
        insert into events (type, key, data)
        select 'StatusChanged', id, json_build_object('invoice', id, 'at', '1970-01-01T00:00:00Z', 'status',
            case status when 'draft' then 'unsent' when 'issued' then 'sent'
                when 'settled' then 'paid' when 'void' then 'cancelled' else status end)
        from changes where status <> old_status
        union all
        select 'Paid', id, json_build_object('invoice', id, 'at', '1970-01-01T00:00:00Z')
        from changes where old_status = 'issued' and status = 'settled'
        union all
        select 'LineAdded', id, json_build_object(
            'invoice', id, 'line', line->'lineNumber', 'quantity', line->'quantity', 'price', line->'unitPrice')
        from changes, jsonb_array_elements(lines) line where not old_numbers @> (line->'lineNumber')
        union all
        select 'LineRemoved', id, json_build_object('invoice', id, 'line', number)
        from changes, jsonb_array_elements(old_numbers) number where not numbers @> number
        union all
        select 'EmailChanged', id, json_build_object('invoice', id, 'email', email)
        from changes where email <> old_email
        returning *
    )
    select row_to_json(logged) from logged;
\endif
commit;
