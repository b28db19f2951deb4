-- Numbers that differ only in their last digit make a ten. A run lies in tens that have several,
-- but for a 9 at its start or a 0 at its end.
WITH in_tens AS NOT MATERIALIZED (
    SELECT
        *,
        -- A key keeps the zeros that pad a number after a prefix such as 票, which is not ASCII.
        hash(merchant_key, CASE
            WHEN octet_length(encode(stem)) = length(stem) THEN stem ELSE replace(stem, '0', '')
        END) AS ten,
        ascii(substring(invoice_key, -1)) - ascii('0') AS last_digit
    FROM (SELECT *, substring(invoice_key, 1, length(invoice_key) - 1) AS stem FROM checked) AS stems
),

-- Nearly all tens differ, and then sorting is cheaper than grouping.
busy_tens AS (
    SELECT hash(merchant_key) AS seller, ten FROM in_tens
    QUALIFY dense_rank() OVER (PARTITION BY ten ORDER BY last_digit) > 1 OR ($min_invoices = 2 AND last_digit = 9)
),

numbered AS (
    SELECT
        *,
        concat_ws(
            '|', entity, currency, merchant_key, invoice_code,
            regexp_replace(invoice_key, '[0-9]+$', '', 'g')
        ) AS book,
        TRY_CAST(regexp_extract(invoice_key, '[0-9]+$', 0) AS DECIMAL(38, 0)) AS serial
    FROM in_tens
    WHERE hash(merchant_key) IN (SELECT seller FROM busy_tens)
        AND (last_digit IN (0, 9) OR ten IN (SELECT ten FROM busy_tens))
),

-- Along a run of consecutive numbers, the number less its rank stays the same.
places AS (
    SELECT book, serial, serial - row_number() OVER (PARTITION BY book ORDER BY serial) AS run
    FROM (SELECT DISTINCT book, serial FROM numbered WHERE serial IS NOT NULL) AS numbers
),

runs AS (
    SELECT
        book,
        serial,
        min(serial) OVER (PARTITION BY book, run) AS first_serial,
        count(*) OVER (PARTITION BY book, run) AS invoice_count
    FROM places
    QUALIFY invoice_count >= $min_invoices
)

SELECT
    entity,
    currency,
    concat_ws('|', book, first_serial) AS business_key,
    row_id AS claims_row,
    day,
    document,
    sum(amount) OVER same_run AS amount_at_risk,
    merchant AS counterparty,
    employee,
    CASE
        WHEN count(*) OVER same_run = invoice_count
            AND count(*) OVER (PARTITION BY book, first_serial, document_key) = invoice_count
            AND count(seat_class) OVER same_run = invoice_count THEN 'tickets'
    END AS mitigation,
    merchant,
    invoice_no,
    invoice_count
FROM numbered
JOIN runs USING (book, serial)
WINDOW same_run AS (PARTITION BY book, first_serial)
