-- The steps of postings.py, in order. Days go to Python as ordinals, and money as cents.

-- name: decided_items
-- A decision names cash by the row that was known then, which may since have been paired.
SELECT
    known_as, row_id, issue_date - DATE '0001-01-01' + 1 AS day, amount < 0 AS is_credit,
    (abs(amount - paid_amount) * 100.0)::LONG AS "left", (abs(paid_amount) * 100.0)::LONG AS paid,
    concat_ws('|', ledger, entity, currency, counterparty_key) AS account
FROM new_items
JOIN (
    SELECT row_id, unnest(list_distinct([book_row_id, bank_row_id])) AS known_as FROM reports.cash
    UNION ALL SELECT row_id, known_as FROM first_lines
) USING (row_id)
WHERE known_as IN (SELECT row_id FROM decided_rows)
ORDER BY ALL

-- name: accounts
-- The items of each account that has both something owed and something that pays.
CREATE OR REPLACE TEMP TABLE postings AS
WITH accounts AS (
    SELECT
        hash(ledger, entity, currency, counterparty_key, min(counterparty)) AS account, ledger, entity, currency, counterparty_key,
        min(issue_date) FILTER (NOT is_cash) AS first_issued
    FROM new_items
    WHERE counterparty_key IS NOT NULL
    GROUP BY ledger, entity, currency, counterparty_key
    HAVING min(amount) < 0 AND max(amount) > 0
)

SELECT
    account, item.currency, item.counterparty_key, item.due_date, item.row_id,
    item.issue_date - DATE '0001-01-01' + 1 AS day, (item.amount * 100.0)::HUGEINT AS amount, is_cash, item.doc_id, item.invoice_no,
    if(is_cash, nullif(concat_ws(',', applies_to, item.invoice_no), ''), if(item.amount < 0, item.invoice_no, NULL))
        AS reference,
    memo,
    CASE
        WHEN NOT is_cash THEN ${ANY}
        WHEN item.issue_date <= shows_paid_until THEN if(item.issue_date < begins, ${NAMED}, ${EXACT})
        WHEN regexp_matches(memo, '(?i)预[收付]|[定订]金|首付|advance|prepay|down payment') THEN ${ANY}
        WHEN item.issue_date < begins THEN ${NAMED}
        -- Early on, cash that finds nothing open is likelier for a document that we lack than an advance.
        WHEN item.issue_date < begins + 90 AND item.issue_date < first_issued THEN ${ISSUED}
        ELSE ${ANY}
    END AS reach,
    coalesce(decided, 0) + (least(sign(item.amount) * item.paid_amount, 0) * 100.0)::LONG + coalesce(reflected, 0)
        AS decided,
    (greatest(sign(item.amount) * item.paid_amount, 0) * 100.0)::LONG - coalesce(reflected, 0) AS paid,
    item.settled_date - DATE '0001-01-01' + 1 AS settled,
    CASE
        WHEN is_cash OR item.settled_date IN (SELECT snapshot FROM known_imports) THEN item.settled_date
        WHEN item.settled_date IS NOT NULL THEN item.settled_date + 7  -- the bank's date may lag
        WHEN known_imports.position <= snapshot_position THEN coverage.snapshot
        ELSE known_imports.day
    END - DATE '0001-01-01' + 1 AS reflects_until
FROM new_items AS item
JOIN accounts
    ON accounts.counterparty_key = item.counterparty_key AND accounts.ledger = item.ledger
    AND accounts.currency = item.currency AND accounts.entity IS NOT DISTINCT FROM item.entity
LEFT JOIN coverage ON coverage.ledger = item.ledger AND coverage.entity IS NOT DISTINCT FROM item.entity
LEFT JOIN known_imports ON import_id = paid_as_of_import
LEFT JOIN decided USING (row_id);

-- An account whose items are as they were keeps its allocations.
CREATE OR REPLACE TEMP TABLE digests AS
SELECT *, sum(if(is_unchanged, 0, size)) OVER (ORDER BY account) // ${batch} AS batch
FROM (
    SELECT *, signature IN (SELECT signature FROM meta.books) AS is_unchanged
    FROM (
        SELECT
            account, counterparty_key AS party_key, count(*) AS size,
            concat_ws(' ', ${version}, account, sum(hash(postings, amount < 0))) AS signature
        FROM postings
        GROUP BY account, party_key
    )
);

DELETE FROM meta.books WHERE party_key IS NULL OR party_key IN (FROM reached);
INSERT INTO meta.books (party_key, signature)
FROM signatures SEMI JOIN reached USING (party_key) UNION ALL SELECT party_key, signature FROM digests;

DELETE FROM reports.allocations
WHERE coalesce(counterparty_key, '') IN (FROM reached) AND (
    method = 'person'
    OR hash(ledger, entity, currency, counterparty_key, counterparty) NOT IN (SELECT account FROM digests WHERE is_unchanged)
);

SELECT DISTINCT batch FROM digests WHERE NOT is_unchanged ORDER BY ALL

-- name: batch
-- After the account and its currency come the fields of `Item`.
SELECT * EXCLUDE (counterparty_key, due_date)
FROM postings
WHERE account IN (SELECT account FROM digests WHERE NOT is_unchanged AND batch = ?)
ORDER BY account, day, is_cash, due_date, length(doc_id), doc_id, invoice_no, amount, row_id

-- name: allocations
INSERT INTO reports.allocations BY NAME
SELECT
    ledger, entity, currency, counterparty, counterparty_key, document AS document_row_id,
    source AS source_row_id, cents * 0.01 AS amount, DATE '0001-01-01' + (day - 1) AS applied_on, method,
    is_reflected, nullif(shortfall, 0) * 0.01 AS shortfall
FROM allocated
JOIN new_items ON row_id = document

-- name: balances
DROP TABLE postings; DROP TABLE allocated;

INSERT INTO reports.item_balances BY NAME
WITH new_allocations AS NOT MATERIALIZED (FROM reports.allocations WHERE coalesce(counterparty_key, '') IN (FROM reached)),
changes AS (
    SELECT row_id, issue_date AS day, amount - paid_amount AS change, NULL AS shortfall FROM new_items
    UNION ALL
    SELECT document_row_id, applied_on, -amount, shortfall FROM new_allocations WHERE NOT is_reflected
    UNION ALL
    SELECT source_row_id, applied_on, amount, NULL FROM new_allocations
),

steps AS (
    SELECT
        row_id, day AS from_day, lead(day, 1, DATE '9999-12-31') OVER by_day AS next_day,
        sum(sum(change)) OVER by_day AS open_amount,
        if(max(shortfall) = open_amount, open_amount, NULL) AS shortfall
    FROM changes
    GROUP BY row_id, day
    HAVING sum(change) <> 0
    WINDOW by_day AS (PARTITION BY row_id ORDER BY day)
)

SELECT row_id, from_day, least(next_day, settled_date) AS until_day, open_amount, shortfall
FROM steps
JOIN new_items USING (row_id)
WHERE open_amount <> 0 AND from_day < until_day
