-- The index. A change here needs a new INDEX_VERSION. Every row follows from the journal, except in the last table.
-- Times are RFC 3339, in UTC. A timestamp is in microseconds since 1970.

-- The entries of the journal that the rows follow from.
CREATE TABLE entries (
  name    TEXT PRIMARY KEY,
  is_head INTEGER NOT NULL          -- 1 until another entry names it as a parent
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_that_are_heads ON entries (name) WHERE is_head;

-- The entries that are known to exist, but whose files are missing or not whole.
CREATE TABLE awaited (
  name        TEXT PRIMARY KEY,
  is_given_up INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE roots (
  name TEXT PRIMARY KEY,            -- MG_ROOT or OG_ROOT
  code TEXT NOT NULL
) STRICT;

CREATE TABLE blocks (
  seq          INTEGER PRIMARY KEY, -- the order of registration, which is MG's chain
  code         TEXT NOT NULL UNIQUE,
  name         TEXT NOT NULL,
  category     TEXT NOT NULL,
  created      TEXT,
  content      TEXT NOT NULL,       -- the digest of every file but system.json
  size         INTEGER NOT NULL,
  imported     INTEGER NOT NULL,    -- 1 if the Python FGDB made it
  structure    TEXT,                -- JSON; NULL if it was not recorded
  history_lost INTEGER NOT NULL,
  dropped      INTEGER NOT NULL DEFAULT 0,
  drop_timestamp  INTEGER NOT NULL DEFAULT 0, -- of its latest drop or restore
  tidied       INTEGER NOT NULL DEFAULT 0  -- 1 if that was a tidying; it is not dropped if a name needs it
) STRICT;
CREATE INDEX blocks_dropped ON blocks (content) WHERE dropped;
CREATE INDEX functions_by_content ON blocks (content) WHERE category = 'function';

CREATE TABLE files (
  block  INTEGER NOT NULL REFERENCES blocks,
  file   TEXT NOT NULL,
  size   INTEGER NOT NULL,
  sha256 TEXT NOT NULL,
  PRIMARY KEY (block, file)
) STRICT, WITHOUT ROWID;

-- A name means its binding with the latest timestamp. It is in conflict while several are not replaced.
CREATE TABLE bindings (
  seq        INTEGER PRIMARY KEY,
  category   TEXT NOT NULL,
  name       TEXT NOT NULL,         -- after NFKC
  block      INTEGER NOT NULL REFERENCES blocks,
  timestamp     INTEGER NOT NULL,
  definition INTEGER,               -- for the name of a member, the definition that it belongs to
  replaced   INTEGER,               -- the timestamp of the binding that took its place, or of its removal
  removed    INTEGER NOT NULL DEFAULT 0  -- 1 if the user has taken the name away
) STRICT;
CREATE UNIQUE INDEX bindings_by_name ON bindings (category, name, timestamp, block);
CREATE INDEX bindings_not_replaced ON bindings (category, name, timestamp) WHERE replaced IS NULL;
CREATE INDEX bindings_by_block ON bindings (block);
CREATE INDEX bindings_by_definition ON bindings (definition, name) WHERE definition IS NOT NULL;

-- Each run is kept whole. The other columns repeat the parts of it that queries ask for.
CREATE TABLE runs (
  id            INTEGER PRIMARY KEY,
  key           TEXT NOT NULL UNIQUE,
  name          TEXT NOT NULL,
  status        TEXT NOT NULL,
  result        INTEGER REFERENCES blocks,
  function_code TEXT,
  reuse_key     TEXT,
  modules       TEXT,
  event         TEXT NOT NULL       -- JSON: its event in the journal
) STRICT;
CREATE UNIQUE INDEX runs_by_result ON runs (result) WHERE status = 'ok';
CREATE INDEX runs_by_reuse_key ON runs (reuse_key) WHERE status = 'ok';
CREATE INDEX reuses_by_result ON runs (result, name) WHERE status = 'reused';
CREATE INDEX runs_by_name ON runs (name);
CREATE INDEX runs_with_modules ON runs (function_code) WHERE modules IS NOT NULL AND status = 'ok';
CREATE INDEX failed_runs_by_function ON runs (function_code) WHERE status = 'failed';

-- An input is always registered before the result, so a lineage has no cycle.
CREATE TABLE inputs (
  run   INTEGER NOT NULL REFERENCES runs,
  block INTEGER NOT NULL REFERENCES blocks,
  PRIMARY KEY (run, block)
) STRICT, WITHOUT ROWID;
CREATE INDEX inputs_by_block ON inputs (block);

-- Imported edges that no run explains, such as the self-loop of a code that was given out twice.
CREATE TABLE imported_edges (
  graph    TEXT NOT NULL,           -- mg or og
  source   TEXT NOT NULL,
  target   TEXT NOT NULL,
  function TEXT,
  PRIMARY KEY (graph, source, target)
) STRICT, WITHOUT ROWID;

-- A family is its latest definition. It is in conflict while several are not replaced.
CREATE TABLE families (
  name       TEXT NOT NULL,
  definition INTEGER NOT NULL,      -- a timestamp
  indices    TEXT NOT NULL,         -- JSON: their names
  counts     TEXT NOT NULL,         -- JSON: how many values each has
  replaced   INTEGER,               -- the definition that took its place
  PRIMARY KEY (name, definition)
) STRICT, WITHOUT ROWID;

CREATE TABLE labels (
  family     TEXT NOT NULL,
  definition INTEGER NOT NULL,
  axis       INTEGER NOT NULL,      -- the position of the index
  position   INTEGER NOT NULL,      -- the position of the value
  value      TEXT NOT NULL,
  PRIMARY KEY (family, definition, axis, position)
) STRICT, WITHOUT ROWID;

-- Where a block was last added from.
CREATE TABLE sources (
  block    INTEGER PRIMARY KEY REFERENCES blocks,
  path     TEXT NOT NULL,           -- from the store's folder, with /
  absolute TEXT                     -- only if it lies outside the folder that holds the store
) STRICT;
CREATE INDEX sources_by_path ON sources (path);

-- The study file that last ran a line for each name. A family is `x[*]` here.
CREATE TABLE study_files (
  category TEXT NOT NULL,
  name     TEXT NOT NULL,
  path     TEXT NOT NULL,           -- these two as in sources
  absolute TEXT,
  PRIMARY KEY (category, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE studies (
  digest TEXT PRIMARY KEY,          -- the SHA-256 of the text
  text   TEXT NOT NULL
) STRICT;

-- What the file system said of a large stored file when it last had the recorded hash. The file /
-- stands for the block's source, and has a digest of the stamps of all the files there. The row
-- with an empty code is for the journal's folder, when the index last had all its entries.
CREATE TABLE stamps (
  code  TEXT NOT NULL,
  file  TEXT NOT NULL,
  stamp TEXT NOT NULL,
  PRIMARY KEY (code, file)
) STRICT, WITHOUT ROWID;
