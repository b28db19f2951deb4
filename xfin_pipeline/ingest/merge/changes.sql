-- name: count_staged_rows
SELECT kind, ledger, ${currency}, count(*), sum(${amount}), count(*) FILTER (${is_ruined})
FROM staged
GROUP BY ALL
ORDER BY ALL

-- name: rejections
SELECT ${file} AS source_file, ${row_number} AS source_row, fault[2] AS field, fault[3] AS value, ${reason} AS reason
FROM staged
WHERE kind = 'rejected'

-- name: list_changes
-- Each field that differs between the ledger's rows and those that replace them, with an example.
SELECT
    change.field,
    count(*) AS rows,
    min(source_row) % ${offset} AS source_row,
    arg_min_null(change.before, source_row) AS before,
    arg_min_null(change.after, source_row) AS after
FROM (
    SELECT incoming.source_row, unnest([${fields}]) AS change
    FROM upserts
    JOIN incoming USING (source_row)
    JOIN (FROM held SEMI JOIN outgoing USING (row_position)) AS held ON held.row_id = upserts.replaces
    WHERE upserts.change = 'updated'
)
WHERE change.before IS DISTINCT FROM change.after
GROUP BY change.field
ORDER BY rows DESC, change.field

-- name: rewrite_unchanged_rows
-- A later page of the same export must be able to tell the rows that this one has too,
-- and a later pull names the rows that it retires by their import.
INSERT INTO outgoing
SELECT row_position, import_id, row_id, 'updated'
FROM replaced
WHERE row_id IN (SELECT replaces FROM upserts WHERE change = 'unchanged');

UPDATE upserts SET change = 'updated' WHERE change = 'unchanged'

-- name: remove_outgoing_rows
INSERT INTO meta.replaced_rows (import_id, ledger, row_id, content)
SELECT ${import_id}, '${ledger}', row_id, json_object(${columns})
FROM held SEMI JOIN outgoing USING (row_position);

DELETE FROM stored.${ledger} WHERE rowid IN (SELECT row_position FROM outgoing WHERE change <> 'settled')

-- name: settle_rows
UPDATE stored.${ledger}
SET settled_date = '${snapshot}'
WHERE rowid IN (SELECT row_position FROM outgoing WHERE change = 'settled')

-- name: document_key
CASE
    WHEN NOT has_id THEN row_id
    WHEN key IS NOT NULL THEN key
    WHEN is_another_document THEN ${id} || '/' || ${party}
    ELSE ${id}
END AS document_key

-- name: ledger_rows
SELECT
    concat(stem(identity), '-', coalesce(line, source_row - first_row + 1, 1)) AS row_id,
    ${import_id} AS import_id,
    ${file} AS source_file,
    ${row_number} AS source_row,
    extra,
    ${columns}
FROM incoming LEFT JOIN new_documents USING (identity) LEFT JOIN upserts USING (source_row)
WHERE change IS DISTINCT FROM 'unchanged'

-- name: write_unloaded_rows
INSERT INTO ledger.rejected_rows BY NAME SELECT ${import_id} AS import_id, * FROM (${rejections});

INSERT INTO meta.skipped_rows
SELECT ${import_id}, ${file}, ${row_number}, kind, fault[3]
FROM staged
WHERE kind NOT IN ('data', 'rejected', 'blank')

-- name: remove_retired_rejections
INSERT INTO meta.replaced_rows (import_id, ledger, row_id, content)
SELECT ${import_id}, 'rejected_rows', import_id || ':' || source_row, to_json(retired)
FROM retired_rejections AS retired;

DELETE FROM ledger.rejected_rows WHERE (import_id, source_row) IN (SELECT import_id, source_row FROM retired_rejections)

-- name: restore_rejections
INSERT INTO ledger.rejected_rows (import_id, source_file, source_row, field, value, reason)
SELECT
    content ->> 'import_id', content ->> 'source_file', content ->> 'source_row',
    content ->> 'field', content ->> 'value', content ->> 'reason'
FROM meta.replaced_rows
WHERE import_id = ${import_id} AND ledger = 'rejected_rows'

-- name: remove_imported_rows
DELETE FROM stored.${ledger} WHERE import_id = ${import_id};

-- The rows that it settled are still in the ledger.
DELETE FROM stored.${ledger}
WHERE row_id IN (SELECT row_id FROM meta.replaced_rows WHERE import_id = ${import_id} AND ledger = '${ledger}')

-- name: replaced_rows
SELECT unnest(json_transform(content, '${shape}'))
FROM meta.replaced_rows
WHERE import_id = ${import_id} AND ledger = '${ledger}'
