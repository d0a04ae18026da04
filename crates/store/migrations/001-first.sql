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

-- The rest follows from the log, in batches.

CREATE TABLE progress (indexed INTEGER NOT NULL) STRICT;
INSERT INTO progress VALUES (0);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY, -- its event's seq
    time INTEGER NOT NULL,
    server_id TEXT NOT NULL,
    server TEXT NOT NULL,
    client TEXT NOT NULL,
    project TEXT,
    tool TEXT NOT NULL,
    decision TEXT NOT NULL,
    forwarded INTEGER, -- when
    answer INTEGER, -- the seq of its answer's event
    ended INTEGER -- the seq of its outcome's event
) STRICT;

-- One for each filter of the history. Each ends in the id, which is the order of a page.
CREATE INDEX calls_by_server ON calls (server);
CREATE INDEX calls_by_client ON calls (client);
CREATE INDEX calls_by_tool ON calls (tool);
CREATE INDEX calls_by_decision ON calls (decision);
-- Finds what was running when the gateway was killed.
CREATE INDEX calls_running ON calls (id) WHERE forwarded IS NOT NULL AND ended IS NULL;

CREATE TABLE totals (
    hour INTEGER NOT NULL, -- since 1970
    server_id TEXT NOT NULL,
    tool TEXT NOT NULL,
    decision TEXT NOT NULL,
    calls INTEGER NOT NULL,
    PRIMARY KEY (hour, server_id, tool, decision)
) STRICT, WITHOUT ROWID;

CREATE TABLE counters (
    key TEXT NOT NULL,
    bucket INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    amount TEXT NOT NULL, -- a 128-bit integer
    PRIMARY KEY (key, bucket)
) STRICT, WITHOUT ROWID;
