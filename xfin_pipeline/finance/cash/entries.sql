-- An item or a movement of cash as people see it. postings.py stores some, and worklist.py reads any.

-- name: entries
-- The documents and movements of cash whose ids are in `${ids}`, as the books stand after all rows.
WITH guesses AS (
    SELECT source_row_id AS row_id, sum(one.amount) AS amount
    FROM reports.allocations AS one
    SEMI JOIN ${ids} AS asked ON asked.row_id = source_row_id
    ANTI JOIN (FROM ${items} WHERE settled_date IS NOT NULL) AS document ON document.row_id = document_row_id
    WHERE method = 'oldest_first' AND NOT is_reflected
    GROUP BY ALL
)

SELECT
    row_id,
    item.ledger,
    CASE WHEN cash.ledger IS NOT NULL THEN rtrim(cash.ledger, 's') WHEN item.amount < 0 THEN 'credit_note' ELSE 'document' END AS type,
    if(item.row_id IS NULL, cash.entity, item.entity) AS entity,
    coalesce(item.counterparty, cash.counterparty) AS counterparty,
    coalesce(item.counterparty_key, cash.counterparty_key) AS counterparty_key,
    coalesce(item.currency, cash.currency) AS currency,
    coalesce(item.issue_date, cash.paid_date) AS "date",
    item.due_date,
    coalesce(item.doc_id, cash.doc_id, item.invoice_no) AS number,
    item.invoice_no,
    cash.memo,
    cash.kind,
    coalesce(cash.amount, abs(item.amount)) AS amount,
    coalesce(abs(balance.open_amount), 0) AS open_amount,
    coalesce(guesses.amount, 0) AS guessed_amount,
    balance.from_day AS open_since,
    coalesce(item.amount < 0 AND item.settled_date IS NULL, false) AS can_settle,
    abs(item.paid_amount) AS paid_amount,
    book_row_id,
    bank_row_id,
    CASE
        WHEN item.row_id IS NULL THEN 'not_trade'
        WHEN balance.shortfall IS NOT NULL THEN 'short'
        WHEN balance.open_amount IS NOT NULL AND (item.is_cash OR item.amount < 0) THEN 'unapplied'
        WHEN guesses.amount > 0 THEN 'guessed'
        WHEN balance.open_amount IS NOT NULL THEN 'open'
        ELSE 'settled'
    END AS status
FROM (FROM ${items} SEMI JOIN ${ids} USING (row_id)) AS item
FULL JOIN (FROM reports.cash SEMI JOIN ${ids} USING (row_id)) AS cash USING (row_id)
LEFT JOIN (
    FROM reports.item_balances SEMI JOIN ${ids} USING (row_id) WHERE until_day = DATE '9999-12-31'
) AS balance USING (row_id)
LEFT JOIN guesses USING (row_id)

-- name: store
-- All that is open, or is settled by a guess or a decision that a person may change.
CREATE OR REPLACE TEMP TABLE unproven AS
WITH unsure AS (FROM reports.allocations WHERE method IN ('oldest_first', 'person') AND NOT is_reflected)
SELECT row_id, if(amount > 0 AND settled_date IS NULL AND sum(part) > 0, sum(part), NULL) AS free
FROM (
    SELECT row_id, open_amount AS part FROM reports.item_balances WHERE until_day = DATE '9999-12-31'
    UNION ALL SELECT document_row_id, amount FROM unsure
    UNION ALL SELECT source_row_id, -amount FROM unsure
)
JOIN ${items} USING (row_id)
GROUP BY row_id, amount, settled_date
HAVING sum(part) <> 0;

INSERT INTO meta.worklist BY NAME FROM (${entries}) JOIN unproven USING (row_id);

DROP TABLE unproven
