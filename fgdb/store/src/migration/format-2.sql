-- What format 2 adds to format 1. An index of format 1 gets this first, so that both are read alike.

-- JSON: the block's empty folders and executable files. NULL if it is imported or of format 1.
ALTER TABLE blocks ADD COLUMN structure TEXT;
-- 1 if the block was taken in from its folder, which does not tell how it was made.
ALTER TABLE blocks ADD COLUMN history_lost INTEGER NOT NULL DEFAULT 0;
-- 1 while its files are deleted.
ALTER TABLE blocks ADD COLUMN dropped INTEGER NOT NULL DEFAULT 0;
CREATE INDEX blocks_dropped ON blocks (content) WHERE dropped;

-- Microseconds since 1970, and always more than any before, even if the clock is set back. It
-- tells whether a block that is taken in late is newer than what its name means now.
ALTER TABLE bindings ADD COLUMN moment INTEGER NOT NULL DEFAULT 0;
UPDATE bindings SET moment = (
  SELECT coalesce(CAST(unixepoch(b.created, 'subsec') * 1e6 AS INTEGER), 0)
  FROM blocks b WHERE b.seq = bindings.block
);
CREATE INDEX bindings_by_moment ON bindings (moment);

-- JSON: what a script ran with.
ALTER TABLE runs ADD COLUMN environment TEXT;
ALTER TABLE runs ADD COLUMN machine TEXT;
ALTER TABLE runs ADD COLUMN note TEXT;
ALTER TABLE runs ADD COLUMN comment TEXT;

-- JSON: the step's place in a family, and its inputs that had a `*`.
ALTER TABLE runs ADD COLUMN member TEXT;
ALTER TABLE runs ADD COLUMN gathered TEXT;
-- 1 if the step had a current folder of its own, and not the store's.
ALTER TABLE runs ADD COLUMN own_folder INTEGER NOT NULL DEFAULT 0;

-- Each run of a sweep's line defines its family anew, and the latest definition wins. These rows
-- and those of `labels` come with the runs of the members, so the folders can give them again.
CREATE TABLE families (
  name       TEXT NOT NULL,
  definition INTEGER NOT NULL,      -- a moment, as in `bindings`
  indices    TEXT NOT NULL,         -- JSON: their names
  counts     TEXT NOT NULL,         -- JSON: how many values each has
  PRIMARY KEY (name, definition)
) STRICT, WITHOUT ROWID;
CREATE INDEX families_by_definition ON families (definition);

CREATE TABLE labels (
  family     TEXT NOT NULL,
  definition INTEGER NOT NULL,
  axis       INTEGER NOT NULL,      -- the place of the index
  position   INTEGER NOT NULL,      -- the place of the value
  value      TEXT NOT NULL,
  PRIMARY KEY (family, definition, axis, position)
) STRICT, WITHOUT ROWID;

-- For the name of a member, the definition that it belongs to.
ALTER TABLE bindings ADD COLUMN definition INTEGER;
CREATE INDEX bindings_by_definition ON bindings (definition, name) WHERE definition IS NOT NULL;

-- Where a block was last added from. These paths are nowhere else, and never leave the index.
CREATE TABLE sources (
  block       INTEGER PRIMARY KEY REFERENCES blocks,
  path        TEXT NOT NULL,
  fingerprint TEXT                  -- of its files' stamps then, unless one was too fresh to tell
) STRICT;

-- A cache: what the file system said of a large file when it last had the recorded hash.
CREATE TABLE stamps (
  block INTEGER NOT NULL REFERENCES blocks,
  file  TEXT NOT NULL,
  stamp TEXT NOT NULL,
  PRIMARY KEY (block, file)
) STRICT, WITHOUT ROWID;

PRAGMA user_version = 2;
