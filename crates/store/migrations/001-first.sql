-- The catalogue. The gateway reads it once, at start.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE policies (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL -- its name in the policies folder
) STRICT;

-- A policy's newest revision is the one in force.
CREATE TABLE revisions (
    policy TEXT NOT NULL REFERENCES policies ON DELETE CASCADE,
    number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    source TEXT NOT NULL,
    summary TEXT NOT NULL,
    content BLOB NOT NULL, -- the file as it was saved
    PRIMARY KEY (policy, number)
) STRICT;

CREATE TABLE servers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    policy TEXT NOT NULL REFERENCES policies,
    launch TEXT NOT NULL, -- JSON, without secrets
    created INTEGER NOT NULL
) STRICT;

-- What is known of a server, as one JSON document a subject: its tools, what it says of itself, and so on.
CREATE TABLE server_notes (
    server TEXT NOT NULL REFERENCES servers ON DELETE CASCADE,
    subject TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (server, subject)
) STRICT;

CREATE TABLE grants (
    server TEXT NOT NULL REFERENCES servers ON DELETE CASCADE,
    client TEXT NOT NULL,
    policy TEXT REFERENCES policies, -- null is the server's own
    token_hash TEXT UNIQUE,
    created INTEGER NOT NULL,
    PRIMARY KEY (server, client)
) STRICT;

-- The log. A call waits for one insert here, so this table must never get an index or a trigger.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    record TEXT NOT NULL, -- JSON
    digest BLOB NOT NULL, -- of the payload, so that the chain holds without it
    chain BLOB NOT NULL,
    payload TEXT -- arguments or a result
) STRICT;

-- Where a pruned stretch of the log starts, and the record that vouches for it.
CREATE TABLE gaps (first INTEGER PRIMARY KEY, voucher INTEGER NOT NULL) STRICT;

CREATE TABLE clock (
    boot TEXT, -- the id of the boot that `origin` belongs to
    origin INTEGER NOT NULL, -- what the clock showed when that boot began
    reached INTEGER NOT NULL -- it never shows less than this
) STRICT;
INSERT INTO clock VALUES (NULL, 0, 0);

-- The rest follows from the log, in batches.

-- Each is a seq.
CREATE TABLE progress (
    indexed INTEGER NOT NULL,
    searched INTEGER NOT NULL, -- where the parts of the search index end
    pruning INTEGER NOT NULL -- the newest record of a pruning
) STRICT;
INSERT INTO progress VALUES (0, 0, 0);

-- Each combination of the values that calls are filtered by. There are few, so any set of filters is answered by
-- finding its kinds here and then their calls in the search index.
CREATE TABLE kinds (
    id INTEGER PRIMARY KEY,
    server_id TEXT NOT NULL,
    server TEXT NOT NULL,
    client TEXT NOT NULL,
    project TEXT NOT NULL, -- empty for none
    tool TEXT NOT NULL,
    decision TEXT NOT NULL,
    outcome TEXT NOT NULL, -- empty for none
    ran INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    UNIQUE (server_id, server, client, project, tool, decision, outcome, ran)
) STRICT;

CREATE TABLE calls (
    id INTEGER PRIMARY KEY, -- its event's seq
    time INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    connection INTEGER NOT NULL, -- a hash of its id
    forwarded INTEGER, -- when
    answer INTEGER, -- the seq of its answer's event
    ended INTEGER, -- the seq of its outcome's event
    reason INTEGER -- the seq of the event that says why it was decided so, if one does
) STRICT;

-- Most calls are in neither of these, and so cost one row.
-- Finds what retention takes first.
CREATE INDEX calls_refused ON calls (id) WHERE forwarded IS NULL;
-- Finds what was running when the gateway was killed.
CREATE INDEX calls_running ON calls (id) WHERE forwarded IS NOT NULL AND ended IS NULL;

-- Turns times into ids, which a clock that was set back leaves out of order.
CREATE TABLE blocks (block INTEGER PRIMARY KEY, earliest INTEGER NOT NULL, latest INTEGER NOT NULL) STRICT;

-- The search index. Each part is for the calls with ids from `first` to `last`.
CREATE TABLE parts (
    first INTEGER PRIMARY KEY,
    last INTEGER NOT NULL,
    weight INTEGER -- how much it is for; null once one of its calls has changed or gone
) STRICT;

CREATE TABLE terms (
    part INTEGER NOT NULL,
    last TEXT NOT NULL, -- the last term among these entries
    entries BLOB NOT NULL, -- as parts.rs describes
    UNIQUE (part, last)
) STRICT;

CREATE TABLE totals (
    start INTEGER PRIMARY KEY, -- of five minutes
    allowed INTEGER NOT NULL,
    denied INTEGER NOT NULL,
    limited INTEGER NOT NULL,
    approved INTEGER NOT NULL,
    rejected INTEGER NOT NULL,
    unanswered INTEGER NOT NULL,
    refused INTEGER NOT NULL -- how many of them did not run
) STRICT;

CREATE TABLE tool_totals (
    length INTEGER NOT NULL, -- an hour or a day: each call counts in both
    start INTEGER NOT NULL,
    server_id TEXT NOT NULL,
    server TEXT NOT NULL,
    tool TEXT NOT NULL,
    calls INTEGER NOT NULL,
    refused INTEGER NOT NULL,
    PRIMARY KEY (length, start, server_id, server, tool)
) STRICT, WITHOUT ROWID;

CREATE TABLE counters (
    key TEXT NOT NULL,
    bucket INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    amount TEXT NOT NULL, -- a 128-bit integer
    PRIMARY KEY (key, bucket)
) STRICT, WITHOUT ROWID;
