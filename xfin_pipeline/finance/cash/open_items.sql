-- The parts of open_items.py, which also run on Spark, and the tie-outs.

-- name: open
WITH days AS (${days})
SELECT days.as_of, item.*, balance.open_amount, balance.shortfall
FROM days
JOIN reports.item_balances AS balance ON balance.from_day <= days.as_of AND days.as_of < balance.until_day
JOIN reports.items AS item ON item.row_id = balance.row_id
WHERE balance.until_day > (SELECT min(as_of) FROM days)  -- so that the scan leaves out what was settled before

-- name: issued
SELECT ${as_of} AS as_of, item.*, coalesce(balance.open_amount, 0) AS open_amount, balance.shortfall
FROM reports.items AS item
LEFT JOIN (
    SELECT * FROM reports.item_balances WHERE from_day <= ${as_of} AND ${as_of} < until_day
) AS balance ON balance.row_id = item.row_id
WHERE NOT item.is_cash AND item.issue_date <= ${as_of}

-- name: age
CASE WHEN due_date < as_of AND open_amount <> 0 THEN date_diff('day', due_date, as_of) END AS days_overdue,
CASE
    WHEN open_amount = 0 THEN NULL
    WHEN is_cash THEN 'unapplied'
    WHEN due_date IS NULL THEN 'no_due_date'
    WHEN due_date >= as_of THEN 'not_due'
    WHEN date_diff('day', due_date, as_of) <= 30 THEN '1_30'
    WHEN date_diff('day', due_date, as_of) <= 60 THEN '31_60'
    WHEN date_diff('day', due_date, as_of) <= 90 THEN '61_90'
    ELSE 'over_90'
END AS bucket

-- name: summed
-- Items that age alike are added up first, so far fewer rows are repeated for each day.
WITH days AS (${days}),
spells AS (
    SELECT ledger, entity, currency, is_cash, due_date, greatest(from_day, first_day) AS since, until_day, sum(open_amount) AS open_amount
    FROM reports.item_balances AS balance
    JOIN reports.items AS item ON item.row_id = balance.row_id
    CROSS JOIN (SELECT min(as_of) AS first_day FROM days) AS earliest
    WHERE until_day > (SELECT min(as_of) FROM days)
    GROUP BY ledger, entity, currency, is_cash, due_date, greatest(from_day, first_day), until_day
)

SELECT as_of, ledger, entity, currency, open_amount, ${age}
FROM days
JOIN spells ON since <= as_of AND as_of < until_day

-- name: aged
SELECT
    as_of, ledger, entity, counterparty, counterparty_key, currency, row_id, document_key, doc_id,
    invoice_no, issue_date, due_date,
    CASE WHEN NOT is_cash THEN amount END AS amount,
    open_amount,
    ${age},
    is_internal,
    shortfall
FROM (${rows}) AS items

-- name: cash_is_accounted_for
WITH allocated AS (
    SELECT row_id, sum(amount) AS amount
    FROM (
        SELECT document_row_id AS row_id, amount FROM reports.allocations
        UNION ALL
        SELECT source_row_id, -amount FROM reports.allocations
    )
    GROUP BY row_id
)

SELECT row_id, cash.amount, coalesce(allocated.amount, 0) AS allocated, coalesce(open_amount, 0) AS unapplied
FROM reports.cash
LEFT JOIN reports.items USING (row_id)
LEFT JOIN allocated USING (row_id)
LEFT JOIN (FROM reports.item_balances WHERE until_day = DATE '9999-12-31') USING (row_id)
WHERE kind IN ('customer', 'supplier') AND settled_date IS NULL
    AND abs(cash.amount) <> abs(coalesce(allocated.amount, 0)) + abs(coalesce(open_amount, 0))

UNION ALL

SELECT row_id, items.amount, allocated.amount, NULL
FROM reports.items
JOIN allocated USING (row_id)
WHERE sign(items.amount) * allocated.amount NOT BETWEEN 0 AND abs(items.amount) + greatest(-sign(items.amount) * paid_amount, 0)

-- name: every_row_counts_once
SELECT ledger, currency, sum(amount) AS difference
FROM (
    SELECT 'receipts' AS ledger, currency, amount FROM ledger.receipts
    UNION ALL
    SELECT 'payments', currency, amount FROM ledger.payments
    UNION ALL
    SELECT ledger, currency, -coalesce(book_amount, 0) - coalesce(bank_amount, 0) FROM reports.cash
)
GROUP BY ALL
HAVING difference <> 0

-- name: balance_rolls_forward
-- For the run's day and the day before, so that each day's opening balance is proved too.
WITH settled AS (FROM reports.items WHERE settled_date IS NOT NULL),
moves AS (
    SELECT 'receivables' AS ledger, currency, issue_date AS day, amount FROM ledger.receivables
    UNION ALL
    SELECT 'payables', currency, issue_date, amount FROM ledger.payables
    UNION ALL
    SELECT
        if(kind = 'customer', 'receivables', 'payables'), currency, paid_date,
        if((ledger = 'receipts') = (kind = 'customer'), -amount, amount)
    FROM reports.cash WHERE kind IN ('customer', 'supplier')
    UNION ALL
    SELECT ledger, currency, applied_on, -amount FROM reports.allocations WHERE source_row_id IS NULL
    -- What the files show as paid or settled, less the cash that is known to be behind it.
    UNION ALL
    SELECT ledger, currency, issue_date, -paid_amount FROM reports.items WHERE paid_amount <> 0
    UNION ALL
    SELECT ledger, currency, settled_date, paid_amount - amount FROM settled
    UNION ALL
    SELECT ledger, currency, applied_on, amount FROM reports.allocations WHERE is_reflected
    UNION ALL
    SELECT one.ledger, one.currency, greatest(applied_on, settled_date), one.amount
    FROM reports.allocations AS one JOIN settled ON row_id = document_row_id WHERE NOT is_reflected
    UNION ALL
    SELECT one.ledger, one.currency, greatest(applied_on, settled_date), -one.amount
    FROM reports.allocations AS one JOIN settled ON row_id = source_row_id
)

SELECT as_of, ledger, currency, sum(amount) AS difference
FROM (
    SELECT as_of, ledger, currency, amount FROM moves JOIN (${days}) ON day <= as_of
    UNION ALL
    SELECT as_of, ledger, currency, -open_amount FROM (${open_items})
)
GROUP BY ALL
HAVING difference <> 0

-- name: buckets_add_up
SELECT ledger, entity, currency, sum(amount) AS difference
FROM (
    SELECT ledger, entity, currency, open_amount AS amount FROM reports.ageing WHERE as_of = $as_of
    UNION ALL
    SELECT ledger, entity, currency, -open_amount FROM reports.open_items
)
GROUP BY ALL
HAVING difference <> 0
