-- Small files' texts and folders' listings, by their hash. Large files are in `files/`.
CREATE TABLE objects (hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);

-- The last snapshot of each folder, which spares the next one from reading unchanged files.
CREATE TABLE latest (path BLOB PRIMARY KEY, node BLOB NOT NULL, time INTEGER NOT NULL);

-- When the objects that nothing needs are next deleted. It is 0 once something has been let go of.
CREATE TABLE sweep (due INTEGER NOT NULL);
INSERT INTO sweep VALUES (unixepoch() * 1000 + 86400000);

-- A call, or else an undo.
CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    call INTEGER UNIQUE,
    session TEXT,
    started INTEGER NOT NULL,
    ended INTEGER,
    -- It could change only the paths that it named.
    is_exact INTEGER NOT NULL,
    -- Its end was not seen in time, so its changes may include somebody else's.
    is_unsure INTEGER NOT NULL DEFAULT 0,
    -- What it does besides, which no undo takes back.
    remark TEXT,
    -- Why it cannot be undone.
    failure TEXT
);
CREATE INDEX records_by_session ON records (session);
CREATE INDEX records_by_end ON records (ended);

-- The snapshot before a call, until the call ends.
CREATE TABLE roots (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    path BLOB NOT NULL,
    is_deep INTEGER NOT NULL,
    node BLOB NOT NULL,
    -- It is kept after the end too, since the call goes on in the background and names this path.
    is_watched INTEGER NOT NULL,
    PRIMARY KEY (record, is_watched, path)
) WITHOUT ROWID;

CREATE TABLE changes (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    path BLOB NOT NULL,
    old BLOB NOT NULL,
    new BLOB NOT NULL,
    kind INTEGER NOT NULL,
    -- Changes that share it are taken back all together, or not at all.
    together BLOB,
    -- Whether it was made during the call, before it began to run, or after its end.
    timing INTEGER NOT NULL,
    is_undone INTEGER NOT NULL DEFAULT 0,
    -- The undo that last set or cleared `is_undone`.
    flipped_by INTEGER,
    -- The undo that is taking it back now.
    pending INTEGER,
    PRIMARY KEY (record, path)
) WITHOUT ROWID;
