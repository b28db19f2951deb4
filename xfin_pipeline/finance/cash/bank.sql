-- The bank reconciliation. Amounts are positive for money in.

-- name: by_account
-- Each movement under its account at the bank. A row that only the books have goes to the one
-- account that fits its entity and last digits, or else to a row with no account.
WITH origins AS (
    SELECT
        own_account, entity, currency, bank_row_id IS NOT NULL AS is_at_bank, count(*) AS size, min(bank_date) AS first_day,
        nullif(regexp_replace(own_account, if(is_at_bank, '\D', '^1002[.\d]{0,6}\b|\D'), '', 'g'), '') AS digits,
        concat_ws('|', currency, coalesce(digits, own_account, entity)) AS own_key,
        (own_account, entity, currency, is_at_bank) AS origin
    FROM reports.cash
    GROUP BY own_account, entity, currency, is_at_bank
),

accounts AS (
    SELECT
        own_key, currency, min(digits) AS digits, min(own_account) AS own_account, min(first_day) AS first_day,
        any_value(entity ORDER BY of_entity DESC, entity) AS entity
    FROM (SELECT *, sum(size) OVER (PARTITION BY own_key, entity) AS of_entity FROM origins WHERE is_at_bank)
    GROUP BY own_key, currency
),

fitting AS (
    SELECT
        origin,
        if(count(*) = 1, min(account.own_key), concat('?', one.currency, one.entity)) AS account_key,
        if(count(*) = 1, min(account.own_account), NULL) AS own_account,
        if(count(*) = 1, min(account.entity), one.entity) AS entity,
        min(account.first_day) AS first_day
    FROM origins AS one
    JOIN accounts AS account ON account.currency = one.currency AND if(
        is_at_bank, account.own_key = one.own_key,
        coalesce(account.entity = one.entity, true) AND coalesce(right(account.digits, 4) = right(one.digits, 4), true)
    )
    GROUP BY origin, one.currency, one.entity
)

SELECT cash.* EXCLUDE (own_account, entity), if(ledger = 'receipts', 1, -1) AS inward, fitting.* EXCLUDE (origin)
FROM reports.cash
JOIN fitting ON origin IS NOT DISTINCT FROM (cash.own_account, cash.entity, currency, bank_row_id IS NOT NULL)

-- name: outstanding
-- What only one side has, from one day until another. The books' rows from before the first
-- statement are in its opening balance.
SELECT *, 'books' AS side, inward * book_amount AS inflow, book_date AS from_day, bank_date AS until_day
FROM by_account WHERE book_date < bank_date OR (bank_date IS NULL AND book_date >= first_day)
UNION ALL
SELECT *, 'bank', inward * bank_amount, bank_date, book_date
FROM by_account WHERE bank_date < book_date OR book_date IS NULL
UNION ALL
SELECT *, 'bank', inward * (bank_amount - book_amount), greatest(book_date, bank_date), NULL
FROM by_account WHERE bank_amount <> book_amount

-- name: items
WITH by_account AS (${by_account})
SELECT account_key, row_id, side, from_day AS "date", counterparty, doc_id AS number, memo, kind, inflow AS amount
FROM (${outstanding})
WHERE from_day <= $day AND coalesce($day < until_day, true)
QUALIFY coalesce(row_number() OVER (PARTITION BY account_key ORDER BY abs(inflow) DESC, row_id) <= $most, true)
ORDER BY side DESC, abs(inflow) DESC, row_id

-- name: balances
-- On each of `days`, and each earlier day on which the account moved. Where the books state no
-- balance, theirs starts from the bank's first, so a gap in the statements is left unexplained.
WITH by_account AS MATERIALIZED (${by_account}),
outstanding AS (${outstanding}),
accounts AS (
    SELECT
        account_key, currency, min(entity) AS entity, min(own_account) AS own_account,
        min(first_day) AS first_day,
        min(bank_date) FILTER (bank_carried IS NOT NULL) AS opened_on,
        count(book_carried) > 0 AS has_book_balance
    FROM by_account
    GROUP BY ALL
),

changes AS (
    SELECT
        account_key, bank_date AS as_of, inward * bank_amount + coalesce(bank_carried, 0) AS at_bank,
        if(bank_date > opened_on, bank_carried, 0) AS missing
    FROM by_account
    JOIN accounts USING (account_key)
    UNION ALL BY NAME
    SELECT account_key, book_date AS as_of, inward * book_amount + coalesce(book_carried, 0) AS in_books
    FROM by_account
    UNION ALL BY NAME
    SELECT
        account_key, side, inflow > 0 AS is_in,
        unnest([from_day, until_day]) AS as_of, unnest([abs(inflow), -abs(inflow)]) AS one_sided
    FROM outstanding
    UNION ALL BY NAME
    SELECT account_key, as_of FROM accounts, (${days})
),

running AS (
    SELECT
        account_key, as_of,
        sum(sum(at_bank)) OVER by_day AS at_bank,
        sum(sum(missing)) OVER by_day AS missing,
        sum(sum(in_books)) OVER by_day AS in_books,
        sum(sum(if(side = 'books' AND is_in, one_sided, 0))) OVER by_day AS received_in_books_only,
        sum(sum(if(side = 'books' AND NOT is_in, one_sided, 0))) OVER by_day AS paid_in_books_only,
        sum(sum(if(side = 'bank' AND is_in, one_sided, 0))) OVER by_day AS received_at_bank_only,
        sum(sum(if(side = 'bank' AND NOT is_in, one_sided, 0))) OVER by_day AS paid_at_bank_only
    FROM changes
    WHERE as_of IS NOT NULL
    GROUP BY account_key, as_of
    WINDOW by_day AS (PARTITION BY account_key ORDER BY as_of)
)

SELECT
    account_key, as_of, entity, own_account, currency, COLUMNS('_only$'),
    if(opened_on <= as_of, at_bank, NULL) AS bank_balance,
    bank_balance + received_in_books_only - paid_in_books_only AS adjusted_balance,
    CASE
        WHEN has_book_balance THEN in_books
        WHEN has_books THEN adjusted_balance - received_at_bank_only + paid_at_bank_only - coalesce(missing, 0)
    END AS book_balance,
    book_balance + received_at_bank_only - paid_at_bank_only - adjusted_balance AS unexplained
FROM running
JOIN accounts USING (account_key)
CROSS JOIN (SELECT count(book_row_id) > 0 AS has_books FROM reports.cash)
WHERE as_of BETWEEN first_day AND (SELECT max(as_of) FROM (${days}))
