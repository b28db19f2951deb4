-- The rows whose number is another row's, keyed differently: 2026-001 and 2026-1.
-- `match_key` is the key under which each is compared. A key that repeats as it stands is kept,
-- since a finding's id is made from it.
WITH spelt AS (
    SELECT
        row_id, entity, currency, invoice_key, day,
        concat_ws(
            '|', {party}, {amount},
            -- Its letters, and its runs of digits without the zeros that pad them.
            array_to_string(regexp_extract_all(upper(invoice_no), '[1-9][0-9]*|\pL', 0), '-')
        ) AS parts,
        concat_ws('|', entity, currency, invoice_key, {repeats_within}) AS as_keyed
    FROM {rows}
    -- Most numbers are digits alone. The scan can rule those out, which it cannot by a pattern.
    WHERE (
        invoice_no IS DISTINCT FROM invoice_key
        OR lower(invoice_no) <> invoice_no
        OR octet_length(encode(invoice_no)) > length(invoice_no)
    ) AND regexp_matches(invoice_no, '[^0-9]') AND {party} IS NOT NULL
),

twins AS (
    SELECT * FROM spelt
    QUALIFY min(invoice_key) OVER (PARTITION BY entity, currency, parts)
        < max(invoice_key) OVER (PARTITION BY entity, currency, parts)
),

repeating AS (
    SELECT concat_ws('|', entity, currency, invoice_key, {repeats_within}) AS as_keyed
    FROM {rows}
    WHERE invoice_key IN (SELECT invoice_key FROM twins)
    GROUP BY concat_ws('|', entity, currency, invoice_key, {repeats_within})
    HAVING count(DISTINCT {entry}) > 1
)

SELECT
    row_id,
    invoice_key AS own_key,
    CASE WHEN repeats THEN invoice_key ELSE first_value(invoice_key) OVER (
        PARTITION BY entity, currency, parts ORDER BY repeats DESC, day, invoice_key
    ) END AS match_key
FROM (SELECT *, as_keyed IN (SELECT as_keyed FROM repeating) AS repeats FROM twins) AS marked
