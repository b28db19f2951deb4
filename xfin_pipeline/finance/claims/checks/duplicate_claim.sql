WITH rekeyed AS (
    {rekeyed}
),

-- Nearly all keys differ, and then sorting their hashes costs half as much as grouping them.
suspects AS (
    SELECT hashed FROM (SELECT hash(invoice_key) AS hashed FROM claim_lines WHERE invoice_key IS NOT NULL) AS hashes
    QUALIFY row_number() OVER (PARTITION BY hashed ORDER BY hashed) = 2
    UNION
    SELECT hash(own_key) FROM rekeyed
),

keyed AS (
    SELECT
        row_id, entity, currency, claim_id, document_key, document, submitted_date, expense_date,
        employee, merchant, merchant_key, amount, invoice_code, invoice_no,
        invoice_key AS own_key,
        coalesce(match_key, invoice_key) AS invoice_key
    FROM checked
    LEFT JOIN rekeyed USING (row_id)
    WHERE hash(checked.invoice_key) IN (SELECT hashed FROM suspects)
),

repeated AS (
    SELECT
        *,
        -- A 20-digit number is unique in the country. A shorter one is unique only to its issuer.
        CASE
            WHEN length(invoice_key) >= 16 THEN ''
            WHEN count(invoice_code) OVER same_number = count(*) OVER same_number
                OR min(invoice_code) OVER same_number <> max(invoice_code) OVER same_number
                THEN coalesce(invoice_code, merchant_key, '')
            WHEN length(invoice_no) >= 6 THEN coalesce(
                min(merchant_key) OVER (PARTITION BY entity, currency, invoice_key, amount),
                min(merchant_key) OVER same_number,
                ''
            )
            ELSE coalesce(merchant_key, min(merchant_key) OVER same_number, '')
        END AS issuer
    FROM keyed
    WINDOW same_number AS (PARTITION BY entity, currency, invoice_key)
),

invoice_totals AS (
    SELECT row_id, max(invoice_amount) AS invoice_amount
    FROM claims_with_invoices
    WHERE invoice_row IS NOT NULL AND invoice_key IN (SELECT own_key FROM repeated)
    GROUP BY row_id
),

lines AS (
    SELECT
        *,
        concat_ws('|', entity, currency, invoice_key, issuer) AS invoice,
        sum(amount) OVER (
            PARTITION BY entity, currency, invoice_key, issuer, document_key
        ) AS document_amount,
        row_number() OVER (
            PARTITION BY entity, currency, invoice_key, issuer, document_key, amount ORDER BY row_id
        ) AS occurrence,
        first_value(coalesce(invoice_code, merchant_key, '')) OVER (
            PARTITION BY entity, currency, invoice_key, issuer ORDER BY submitted_date, row_id
        ) AS first_issuer,
        -- What makes it one invoice across entities. A shorter number needs its code or its amount.
        CASE
            WHEN length(invoice_key) >= 16 THEN invoice_key
            WHEN length(invoice_no) < 6 THEN NULL
            WHEN count(invoice_code) OVER in_group = count(*) OVER in_group
                OR min(invoice_code) OVER in_group <> max(invoice_code) OVER in_group
                THEN concat(invoice_key, '|', invoice_code)
            ELSE concat_ws('|', invoice_key, amount)
        END AS group_key
    FROM repeated
    WINDOW in_group AS (PARTITION BY currency, invoice_key)
),

uses AS (
    SELECT
        invoice,
        count(*) AS times,
        min(submitted_date) AS first_claimed,
        sum(amount) AS claimed,
        max(invoice_amount) AS invoiced,
        min(document_key) = max(document_key) AS is_one_claim,
        CASE
            WHEN min(document_key) < max(document_key) THEN sum(amount) - max(document_amount)
            ELSE sum(CASE WHEN occurrence > 1 THEN amount ELSE 0 END)
        END AS excess,
        count(claim_id) = 0 AND min(employee) = max(employee) AND min(amount) < max(amount)
            AND min(submitted_date) = max(submitted_date) AS looks_like_one_claim,
        max(length(invoice_key)) < 16 AND count(invoice_code) < count(*) AS is_ambiguous,
        -- Not if any two of the claims name one merchant.
        count(DISTINCT merchant_key) >= greatest(
            2, count(DISTINCT CASE WHEN merchant_key IS NOT NULL THEN document_key END)
        ) AS merchants_differ,
        min(amount) < max(amount) AND year(min(expense_date)) < year(max(expense_date))
            AND date_diff('day', min(expense_date), max(expense_date)) > 180 AS years_differ
    FROM lines
    LEFT JOIN invoice_totals USING (row_id)
    GROUP BY invoice
),

-- One invoice at several entities. Each counts its largest claim here,
-- since its own repeats are a finding of their own.
group_uses AS (
    SELECT
        currency,
        group_key,
        sum(times) AS times,
        sum(claimed) AS claimed,
        max(invoiced) AS invoiced,
        sum(largest) - max(largest) AS excess,
        max(merchant) > min(merchant) AND contains(group_key, '|') AS merchants_differ
    FROM (
        SELECT
            currency,
            group_key,
            count(*) AS times,
            min(CASE WHEN invoice_code IS NULL THEN merchant_key END) AS merchant,
            sum(amount) AS claimed,
            max(invoice_amount) AS invoiced,
            max(document_amount) AS largest
        FROM lines
        LEFT JOIN invoice_totals USING (row_id)
        WHERE group_key IS NOT NULL AND entity IS NOT NULL
        GROUP BY entity, currency, group_key
    ) AS by_entity
    GROUP BY currency, group_key
    HAVING count(*) > 1
)

SELECT
    entity,
    currency,
    -- The number alone, which no row that joins can change, unless issuers share it.
    CASE
        WHEN length(invoice_key) >= 6 AND invoice = first_value(invoice) OVER (
            PARTITION BY entity, currency, invoice_key ORDER BY first_claimed, invoice
        ) THEN invoice_key
        ELSE concat(invoice_key, '|', first_issuer)
    END AS business_key,
    row_id AS claims_row,
    submitted_date AS day,
    document,
    excess AS amount_at_risk,
    merchant AS counterparty,
    employee,
    CASE
        WHEN claimed <= invoiced THEN 'shared'
        WHEN invoiced IS NULL AND (is_one_claim OR looks_like_one_claim) THEN 'lines'
        WHEN is_ambiguous AND merchants_differ THEN 'other_merchant'
        WHEN is_ambiguous AND years_differ THEN 'other_year'
    END AS mitigation,
    invoice_no,
    times,
    invoiced
FROM lines
JOIN uses USING (invoice)
WHERE excess > 0

UNION ALL

SELECT
    CAST(NULL AS VARCHAR) AS entity,
    currency,
    concat('group|', group_key) AS business_key,
    row_id AS claims_row,
    submitted_date AS day,
    concat(document, ' (', entity, ')') AS document,
    excess AS amount_at_risk,
    merchant AS counterparty,
    employee,
    CASE WHEN claimed <= invoiced THEN 'shared' WHEN merchants_differ THEN 'other_merchant' END
        AS mitigation,
    invoice_no,
    CAST(times AS BIGINT) AS times,
    invoiced
FROM lines
JOIN group_uses USING (currency, group_key)
WHERE lines.entity IS NOT NULL
