-- Store format 1. Rows are only ever added. Times are RFC 3339, in UTC.

CREATE TABLE roots (
  name TEXT PRIMARY KEY,            -- MG_ROOT or OG_ROOT
  code TEXT NOT NULL
) STRICT;

CREATE TABLE blocks (
  seq      INTEGER PRIMARY KEY,     -- the order of registration, which is MG's chain
  code     TEXT NOT NULL UNIQUE,
  name     TEXT NOT NULL,
  category TEXT NOT NULL,
  created  TEXT,
  content  TEXT NOT NULL,           -- the digest of every file but system.json
  size     INTEGER NOT NULL,
  imported INTEGER NOT NULL
) STRICT;

CREATE TABLE files (
  block  INTEGER NOT NULL REFERENCES blocks,
  file   TEXT NOT NULL,
  size   INTEGER NOT NULL,
  sha256 TEXT NOT NULL,
  PRIMARY KEY (block, file)
) STRICT, WITHOUT ROWID;

CREATE TABLE bindings (
  seq      INTEGER PRIMARY KEY,     -- the latest of a name wins
  category TEXT NOT NULL,
  name     TEXT NOT NULL,           -- after NFKC
  block    INTEGER NOT NULL REFERENCES blocks
) STRICT;
CREATE INDEX bindings_by_name ON bindings (category, name);
CREATE INDEX bindings_by_block ON bindings (block);

CREATE TABLE runs (
  id               INTEGER PRIMARY KEY,
  name             TEXT NOT NULL,
  status           TEXT NOT NULL,
  result           INTEGER REFERENCES blocks,
  function         TEXT NOT NULL,
  function_code    TEXT,            -- NULL, like params, in an imported run
  function_version TEXT,
  params           TEXT,            -- a JSON object of strings
  reuse_key        TEXT,            -- the digest of function content, input content and params
  started          TEXT,
  finished         TEXT,
  error            TEXT,
  output           TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX runs_by_result ON runs (result) WHERE status = 'ok';
CREATE INDEX runs_by_reuse_key ON runs (reuse_key) WHERE status = 'ok';

-- An input is always registered before the result, so a lineage has no cycle.
CREATE TABLE inputs (
  run      INTEGER NOT NULL REFERENCES runs,
  position INTEGER NOT NULL,
  block    INTEGER NOT NULL REFERENCES blocks,
  name     TEXT NOT NULL,           -- as the operation referred to it
  PRIMARY KEY (run, position)
) STRICT, WITHOUT ROWID;

-- Imported edges that no run explains, such as the self-loop of a code that was given out twice.
CREATE TABLE imported_edges (
  graph    TEXT NOT NULL,           -- mg or og
  source   TEXT NOT NULL,
  target   TEXT NOT NULL,
  function TEXT,
  PRIMARY KEY (graph, source, target)
) STRICT, WITHOUT ROWID;
