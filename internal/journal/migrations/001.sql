CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    topic   TEXT NOT NULL,
    sender  TEXT NOT NULL,
    at      INTEGER NOT NULL, -- Unix microseconds
    cause   INTEGER NOT NULL,
    run     TEXT NOT NULL,
    lane    TEXT NOT NULL,    -- empty for the steps of a run
    key     TEXT NOT NULL,    -- for idempotency; mostly empty
    payload TEXT NOT NULL     -- JSON
) STRICT;
CREATE INDEX events_by_run ON events (run) WHERE run != '';
CREATE INDEX events_by_lane ON events (lane) WHERE lane != '';
CREATE UNIQUE INDEX events_by_key ON events (topic, key) WHERE key != '';

-- A chain is all the messages that one message has led to.
CREATE TABLE links (
    mail INTEGER PRIMARY KEY,
    root INTEGER NOT NULL,
    hops INTEGER NOT NULL,
    nth  INTEGER NOT NULL
) STRICT;
CREATE INDEX links_by_root ON links (root, nth);

-- What a mailbox has passed in a lane is handled, not for it, or in deliveries.
CREATE TABLE mailboxes (
    name   TEXT NOT NULL,
    lane   TEXT NOT NULL,
    passed INTEGER NOT NULL,
    PRIMARY KEY (name, lane)
) STRICT, WITHOUT ROWID;
CREATE TABLE deliveries (
    mailbox  TEXT NOT NULL,
    mail     INTEGER NOT NULL,
    lane     TEXT NOT NULL,
    state    TEXT NOT NULL CHECK (state IN ('taken', 'waiting', 'parked')),
    attempts INTEGER NOT NULL,
    due      INTEGER NOT NULL, -- Unix microseconds
    reason   TEXT NOT NULL,    -- why the last attempt failed
    PRIMARY KEY (mailbox, mail)
) STRICT, WITHOUT ROWID;
CREATE INDEX deliveries_by_due ON deliveries (state, mailbox, lane, due);

CREATE TABLE runs (
    seq       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    epoch     INTEGER NOT NULL -- rises with each claim
) STRICT;

-- A blob is its chunks in order of n. It lasts while a run holds it.
CREATE TABLE chunks (
    hash BLOB NOT NULL,
    n    INTEGER NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (hash, n)
) STRICT;
CREATE TABLE holds (
    run  TEXT NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (run, hash)
) STRICT, WITHOUT ROWID;

-- A lease counts only while its run is claimed.
CREATE TABLE leases (
    run  TEXT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (run, path)
) STRICT, WITHOUT ROWID;
