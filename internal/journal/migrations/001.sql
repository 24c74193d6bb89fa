CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    topic   TEXT NOT NULL,
    sender  TEXT NOT NULL,
    at      INTEGER NOT NULL, -- Unix microseconds
    cause   INTEGER NOT NULL,
    run     TEXT NOT NULL,
    payload TEXT NOT NULL     -- JSON
) STRICT;
CREATE INDEX events_by_run ON events (run);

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
