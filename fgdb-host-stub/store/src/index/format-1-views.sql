-- Shows an index of format 1 as a reader expects it, without a change to its file. A temporary
-- view hides the table of its name. The first write drops these views, and migrates the index.
PRAGMA temp_store = MEMORY;

CREATE TEMP VIEW IF NOT EXISTS blocks AS
SELECT seq, code, name, category, created, content, size, imported,
       NULL AS structure, 0 AS history_lost, 0 AS dropped
FROM main.blocks;

CREATE TEMP VIEW IF NOT EXISTS bindings AS
SELECT seq, category, name, block, NULL AS definition,
       (SELECT coalesce(CAST(unixepoch(b.created, 'subsec') * 1e6 AS INTEGER), 0)
        FROM main.blocks b WHERE b.seq = n.block) AS moment
FROM main.bindings n;

CREATE TEMP VIEW IF NOT EXISTS runs AS
SELECT id, name, status, result, function, function_code, function_version, params, reuse_key,
       started, finished, error, output,
       NULL AS environment, NULL AS machine, NULL AS note, NULL AS comment, NULL AS member,
       NULL AS gathered, 0 AS own_folder
FROM main.runs;

CREATE TEMP VIEW IF NOT EXISTS families (name, definition, indices, counts) AS
SELECT NULL, NULL, NULL, NULL WHERE false;

CREATE TEMP VIEW IF NOT EXISTS labels (family, definition, axis, position, value) AS
SELECT NULL, NULL, NULL, NULL, NULL WHERE false;

CREATE TEMP VIEW IF NOT EXISTS sources (block, path, fingerprint) AS
SELECT NULL, NULL, NULL WHERE false;

CREATE TEMP VIEW IF NOT EXISTS stamps (block, file, stamp) AS
SELECT NULL, NULL, NULL WHERE false;
