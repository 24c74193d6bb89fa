-- A span is a stretch of IDs that is full, with two times between which all of its
-- events lie.
CREATE TABLE spans (
    last     INTEGER PRIMARY KEY, -- ID
    earliest INTEGER NOT NULL,    -- Unix microseconds
    latest   INTEGER NOT NULL
) STRICT;

UPDATE events SET lane = 'fact/hook' WHERE topic = 'fact/hook' OR topic GLOB 'fact/hook/*';
