-- A remote is a run that another machine drives, and this journal has a copy of.
CREATE TABLE remotes (
    run     TEXT PRIMARY KEY,
    address TEXT NOT NULL,
    live    INTEGER NOT NULL,
    place   TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The events of remotes that the other side knows too, with their IDs there.
CREATE TABLE shared (
    id     INTEGER PRIMARY KEY,
    run    TEXT NOT NULL,
    origin INTEGER NOT NULL -- zero until one that began here has come back
) STRICT;
CREATE INDEX shared_by_origin ON shared (run, origin);
