-- name: rows_with_keys
-- Searching one column, and fetching by `rowid`, spares reading the others of every invoice.
SELECT * RENAME (rowid AS place)
FROM stored.invoices_with_rowid
WHERE rowid IN (SELECT rowid FROM stored.invoices_with_rowid WHERE invoice_key IN (SELECT invoice_key FROM ${keys}))

-- name: choose_best_readings
-- One trusted reading an invoice: a person's, else the one by the most trusted method.
CREATE OR REPLACE TEMP TABLE best_readings AS
SELECT
    *,
    'read-' || left(md5(coalesce(invoice_code, '') || '/' || invoice_no), 16) AS invoice_id
FROM ledger.invoice_readings
WHERE trusted
QUALIFY row_number() OVER (
    PARTITION BY invoice_code, invoice_no
    ORDER BY list_position($methods, method), confidence DESC, storage_key, row_id
) = 1

-- name: match_imported_invoices
-- The imported rows that are a reading's invoice. A 数电 number is unique in the country. A short
-- one recurs under other codes, so without the code one more field must agree.
CREATE OR REPLACE TEMP TABLE imported_readings AS
SELECT
    imported.place,
    -- An invoice that was imported line by line must not get the whole tax on each line.
    imported.amount = reading.amount AS is_whole,
    reading.* REPLACE (
        if(is_whole, reading.net_amount, NULL) AS net_amount,
        if(is_whole, reading.tax_amount, NULL) AS tax_amount
    )
FROM (${read}) AS imported
JOIN best_readings AS reading USING (invoice_key)
WHERE length(reading.invoice_no) > 8
    OR coalesce(
        ltrim(imported.invoice_code, '0') = ltrim(reading.invoice_code, '0'),
        imported.issue_date = reading.issue_date
            OR imported.seller_key = reading.seller_key
            OR imported.amount = reading.amount
    )
QUALIFY row_number() OVER (
    PARTITION BY imported.row_id
    ORDER BY is_whole DESC, imported.issue_date = reading.issue_date DESC, reading.invoice_id
) = 1

-- name: fill_imported_invoices
-- A reading fills only what an import left empty, and never the status. `extra` keeps the names
-- of the fields that were empty, so that they can be emptied again.
UPDATE stored.invoices AS imported
SET
    ${filled},
    extra = json_merge_patch(coalesce(imported.extra, '{}'), json_object(
        'filled_from_original', json_object('document_id', reading.document_id, 'empty', [
            name FOR name IN [${empty}] IF name IS NOT NULL
        ])
    ))
FROM imported_readings AS reading
WHERE imported.rowid = reading.place

-- name: empty_filled_fields
-- Undoes `fill_imported_invoices`.
UPDATE stored.invoices AS imported
SET
    ${emptied},
    extra = nullif(json_merge_patch(extra, '{"filled_from_original": null}'), '{}')
FROM (
    SELECT place, CAST(extra -> '$.filled_from_original.empty' AS VARCHAR[]) AS fields
    FROM (${read})
    WHERE contains(extra, '"filled_from_original":{')
) AS filled
WHERE imported.rowid = filled.place

-- name: unimported_invoices
-- The status stays null: only the tax bureau knows whether an invoice was voided since.
SELECT
    invoice_id AS row_id,
    $import_id AS import_id,
    source_file,
    source_row,
    json_object('document_id', document_id, 'method', method, 'confidence', confidence) AS extra,
    direction, invoice_no, invoice_key, issue_date, amount, currency, ${fillable}
FROM best_readings
ANTI JOIN imported_readings USING (invoice_id)

-- name: list_red_invoices
-- Each invoice with a negative total, with all that may say which invoice it reverses.
WITH reds AS (
    SELECT
        invoice_key,
        direction,
        currency,
        min(row_id) AS row_id,
        min(invoice_code) AS invoice_code,
        min(invoice_no) AS invoice_no,
        min(issue_date) AS issue_date,
        min(seller_key) AS seller_key,
        -- Rows that differ are its lines; rows that are equal are repeats.
        -if(min(amount) = max(amount), min(amount), sum(amount)) AS reversed,
        list(DISTINCT CAST(extra AS VARCHAR)) FILTER (extra IS NOT NULL) AS extras
    FROM (${red})
    WHERE status IS DISTINCT FROM 'void'
    GROUP BY
        invoice_key,
        direction,
        currency,
        CASE WHEN length(invoice_key) < 16 THEN coalesce(invoice_code, seller_key) END
    HAVING reversed > 0
)

SELECT
    reds.* EXCLUDE (invoice_key, invoice_code, reversed),
    reversed AS amount,
    reading.reverses_code,
    reading.reverses_number
FROM reds
LEFT JOIN (
    FROM ledger.invoice_readings WHERE trusted AND amount < 0 AND reverses_number IS NOT NULL
) AS reading
    ON reading.invoice_key = reds.invoice_key
    AND coalesce(ltrim(reading.invoice_code, '0') = ltrim(reds.invoice_code, '0'), true)
QUALIFY row_number() OVER (
    PARTITION BY reds.row_id ORDER BY list_position($methods, reading.method), reading.row_id
) = 1
