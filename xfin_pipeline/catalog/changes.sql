-- The statements of changes.py.

-- name: row_counts
SELECT '${ledger}', count(*) FROM ledger.${ledger}

-- name: record
INSERT INTO meta.changes
SELECT (SELECT max(number) + 1 FROM meta.cursors), '${ledger}', sign * ${sign}, content FROM (${rows})

-- name: rows_where
SELECT 1 AS sign, json_object(${as_text}) AS content FROM stored.${ledger}_with_rowid WHERE ${condition}

-- name: replaced
SELECT -1 AS sign, content, row_id FROM meta.replaced_rows WHERE import_id = ${import_id} AND ledger = '${ledger}'

-- name: unread
SELECT ledger, sum(sign), bool_or(content IS NULL) FROM meta.changes WHERE number > ? GROUP BY ALL

-- name: between_days
SELECT *, if(${date} <= $as_of, 1, -1) AS sign
FROM ledger.${ledger}
WHERE ${date} > least($since, $as_of) AND ${date} <= greatest($since, $as_of)

-- name: changed_rows
-- The ledger as of `$as_of`, less what it was as of `$since`. A row that left and came back cancels.
CREATE OR REPLACE TEMP TABLE changed_${ledger} AS
WITH unread AS MATERIALIZED (
    SELECT json_transform(content, '${shape}') AS cells, sign
    FROM meta.changes
    WHERE number > $number AND ledger = '${ledger}'
)

SELECT * EXCLUDE (sign), sum(sign)::BIGINT AS sign
FROM (
    SELECT * FROM (SELECT ${typed}, sign FROM unread)
    WHERE ${date} <= $since
    UNION ALL BY NAME
    (${between_days})
)
GROUP BY ALL
HAVING sum(sign) <> 0

-- name: advance
INSERT INTO meta.cursors
SELECT
    $step,
    greatest((SELECT max(number) FROM meta.changes), (SELECT max(number) FROM meta.cursors), $number),
    $as_of, $release, $row_counts, $notes

-- name: prune
-- A step that has fallen this far behind is better off with a full pass.
DELETE FROM meta.cursors
WHERE (SELECT count(*) FROM meta.changes WHERE changes.number > cursors.number) > ${most};

DELETE FROM meta.changes
WHERE number <= (SELECT min(number) FROM meta.cursors) OR NOT EXISTS (FROM meta.cursors)
    OR (number, ledger, content) IN (
        SELECT (number, ledger, content) FROM meta.changes WHERE content IS NOT NULL
        GROUP BY number, ledger, content
        HAVING sum(sign) = 0
    )
