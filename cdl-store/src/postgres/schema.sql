-- Migration 1. A released migration is never edited: add the next one to `MIGRATIONS`.

create table cdl.captures (
    id integer generated always as identity primary key,
    name text collate "C" not null unique,
    shards integer not null check (shards > 0),
    -- Why it takes no more input, once one key has come to two shards.
    stopped text
);

-- Each writer locks its state's row first.
create table cdl.states (
    id integer generated always as identity primary key,
    capture integer not null references cdl.captures,
    shard integer not null,
    -- How many times `captured` has been saved.
    revision bigint not null default 0,
    last_seq bigint not null default 0,
    captured text,
    delivered text,
    unique (capture, shard)
) with (fillfactor = 50);

create table cdl.workers (
    id text collate "C" primary key,
    seen timestamptz not null default now(),
    -- When it last came back from being taken for dead.
    woke timestamptz,
    -- The states of which it wants a share.
    wants integer[] not null default '{}'
) with (fillfactor = 20);

-- `term` rises with each new holder. It is in a key, so that a holder's `for key share` keeps
-- others from taking the lease while it commits, and lets its notice be written meanwhile.
create table cdl.leases (
    state integer primary key references cdl.states on delete cascade,
    holder text collate "C",
    term bigint not null default 0,
    notice text,
    unique (state, term)
);

-- The last transaction that each connection of a worker has committed.
create table cdl.commits (
    worker text collate "C",
    link bigint,
    number bigint not null,
    primary key (worker, link)
) with (fillfactor = 20);

-- `lookup` is the key or, for a long one, its start and its digest.
create table cdl.items (
    id bigint not null,
    state integer not null,
    capture integer not null,
    lookup bytea not null,
    record bytea not null,
    primary key (state, id),
    constraint items_one_for_each_key unique (capture, lookup)
);

create table cdl.versions (
    state integer not null,
    lookup bytea not null,
    long_key bytea,
    value bytea not null,
    primary key (state, lookup)
);

create table cdl.index_blocks (
    number bigint generated always as identity,
    state integer not null,
    body bytea not null,
    primary key (state, number)
);
alter table cdl.index_blocks alter body set storage external;

create table cdl.inputs (
    number bigint generated always as identity,
    state integer not null,
    marks bigint[] not null,
    primary key (state, number)
);

create table cdl.bad_messages (
    number bigint generated always as identity,
    state integer not null,
    at timestamptz not null,
    position text not null,
    cause text not null,
    body bytea not null,
    primary key (state, number)
);

create table cdl.events (
    capture text collate "C" not null,
    shard integer not null,
    seq bigint not null,
    id uuid not null,
    type text not null,
    key text not null,
    occurred timestamptz not null,
    tags json not null,
    data json not null,
    -- Text cannot hold a NUL, so `key` has U+FFFD for each, and this is then the key as UTF-8.
    exact_key bytea,
    primary key (capture, shard, seq)
);

create function cdl.drop_capture(name text) returns void language plpgsql as $drop$
declare
    own integer := (select c.id from cdl.captures c where c.name = drop_capture.name);
    states integer[] := array(select s.id from cdl.states s where s.capture = own for update);
begin
    if own is null then
        raise 'there is no capture named %', name;
    end if;
    delete from cdl.items where capture = own;
    delete from cdl.versions where state = any (states);
    delete from cdl.index_blocks where state = any (states);
    delete from cdl.inputs where state = any (states);
    delete from cdl.bad_messages where state = any (states);
    delete from cdl.events where capture = drop_capture.name;
    delete from cdl.states where capture = own;
    delete from cdl.captures where id = own;
end
$drop$;
