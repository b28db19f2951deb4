-- The statements of reach.py.

-- name: start
CREATE OR REPLACE TEMP TABLE reached_${ledger} AS SELECT * RENAME (rowid AS place) FROM stored.${ledger}_with_rowid LIMIT 0

-- name: keys
SELECT * EXCLUDE (day), min(day) AS first_day, max(day) AS last_day
FROM (${rows})
WHERE key_0 IS NOT NULL
GROUP BY ALL

-- name: placed
(SELECT * EXCLUDE (rowid) REPLACE (rowid AS source_row) FROM stored.${ledger}_with_rowid)

-- name: places
-- Only the keys are read from the whole ledger. The first one spares working out the others.
SELECT place
FROM (SELECT source_row AS place${day}, ${keys} FROM ${view} WHERE ${likely}) AS line
SEMI JOIN reach_keys ON ${same}

-- name: fetch
DELETE FROM reach_places WHERE place IN (SELECT place FROM reached_${ledger});

INSERT INTO reached_${ledger} FROM stored.${ledger}_with_rowid WHERE rowid IN (FROM reach_places)

-- name: side
CREATE OR REPLACE TEMP TABLE ${table} AS
SELECT * EXCLUDE (place) FROM reached_${ledger} ANTI JOIN ${changed} USING (row_id)
UNION ALL BY NAME
SELECT * EXCLUDE (sign) FROM ${changed} WHERE sign = ${sign}
