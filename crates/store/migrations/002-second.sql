-- How much of the clock's time rests on the wall clock's word alone, and what the wall clock showed at `reached`.
ALTER TABLE clock ADD doubted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE clock ADD wall INTEGER;

-- Every event up to `seq` had been recorded when the clock, less what is doubted, showed `elapsed`.
CREATE TABLE ages (
    seq INTEGER PRIMARY KEY,
    elapsed INTEGER NOT NULL,
    time INTEGER NOT NULL -- by the wall clock
) STRICT;

-- Earlier calls have only their times, which count back from the newest event.
INSERT INTO ages
SELECT seq, reached - max(0, newest - time), min(time, newest)
FROM (SELECT max(id) AS seq, max(max(time)) OVER (ORDER BY max(id)) AS time FROM calls GROUP BY time / 3600000),
     (SELECT time AS newest FROM events ORDER BY seq DESC LIMIT 1),
     clock;

-- Each forgotten call, and the record that vouches for what stands in its place.
CREATE TABLE forgotten (call INTEGER PRIMARY KEY, voucher INTEGER NOT NULL) STRICT;

-- Calls that ran only because their policy observes. They no longer count under the decision that would have stopped them.
ALTER TABLE totals ADD observed INTEGER NOT NULL DEFAULT 0;
-- How many of the counted calls have left the list.
ALTER TABLE totals ADD pruned INTEGER NOT NULL DEFAULT 0;

UPDATE totals
SET denied = totals.denied - ran.denied, limited = totals.limited - ran.limited,
    unanswered = totals.unanswered - ran.unanswered, observed = ran.denied + ran.limited + ran.unanswered
FROM (SELECT time - time % 300000 AS start, sum(decision = 'denied') AS denied, sum(decision = 'limited') AS limited,
             sum(decision = 'unanswered') AS unanswered
      FROM calls JOIN kinds ON kinds.id = kind WHERE ran GROUP BY 1) AS ran
WHERE totals.start = ran.start;

UPDATE totals SET pruned = allowed + denied + limited + approved + rejected + unanswered + observed;
UPDATE totals SET pruned = max(0, pruned - listed.calls)
FROM (SELECT time - time % 300000 AS start, count(*) AS calls FROM calls GROUP BY 1) AS listed
WHERE totals.start = listed.start;

-- What was forbidden to a server that has been removed, or that is now reached in another way.
CREATE TABLE former_servers (
    id TEXT NOT NULL,
    target TEXT NOT NULL, -- JSON: its command or URL, without secrets
    rules TEXT NOT NULL, -- JSON
    PRIMARY KEY (id, target)
) STRICT;

-- A hash of its session's name. Null for a call whose connection is its session.
ALTER TABLE calls ADD session INTEGER;
-- For a call to an MCP server that is not protected: the client's name for that server.
ALTER TABLE calls ADD unprotected TEXT;

-- Each run of an agent. It goes with its last call.
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY, -- that hash
    client TEXT NOT NULL,
    project TEXT NOT NULL, -- empty for none
    first INTEGER NOT NULL, -- its first and last calls, which may have been pruned
    last INTEGER NOT NULL UNIQUE,
    started INTEGER NOT NULL, -- the times of those two
    latest INTEGER NOT NULL,
    pruned INTEGER NOT NULL -- how many of its calls have left the list
) STRICT;

CREATE TABLE session_totals (
    session INTEGER NOT NULL,
    server TEXT NOT NULL,
    unprotected INTEGER NOT NULL, -- if so, `server` is the client's name for it
    calls INTEGER NOT NULL,
    refused INTEGER NOT NULL,
    PRIMARY KEY (session, server, unprotected)
) STRICT, WITHOUT ROWID;

CREATE TABLE session_hosts (
    session INTEGER NOT NULL,
    call INTEGER NOT NULL,
    host TEXT NOT NULL,
    PRIMARY KEY (session, call, host)
) STRICT, WITHOUT ROWID;

INSERT INTO sessions
SELECT run.id, client, project, first, last, opening.time, closing.time, 0
FROM (SELECT connection AS id, min(id) AS first, max(id) AS last FROM calls GROUP BY connection) AS run
JOIN calls AS opening ON opening.id = first
JOIN calls AS closing ON closing.id = last
JOIN kinds ON kinds.id = opening.kind;

INSERT INTO session_totals
SELECT connection, server, FALSE, count(*), sum(NOT ran)
FROM calls JOIN kinds ON kinds.id = kind GROUP BY connection, server;

-- How far the history has been sent to a collector.
CREATE TABLE outbox (
    seq INTEGER NOT NULL, -- the last event that has been dealt with
    open TEXT NOT NULL, -- JSON: the calls up to there that had not ended
    pruned INTEGER NOT NULL, -- how many calls were pruned before they were sent
    rejected INTEGER NOT NULL -- how many the collector rejected for good
) STRICT;
INSERT INTO outbox VALUES (0, '[]', 0, 0);
