-- The steps of books.py, in order.

-- name: fingerprints
SELECT 1, sum(hash(one)) FROM ledger.receivables AS one
UNION ALL SELECT 2, sum(hash(one)) FROM ledger.payables AS one
UNION ALL SELECT 3, sum(hash(one)) FROM ledger.receipts AS one
UNION ALL SELECT 4, sum(hash(one)) FROM ledger.payments AS one
UNION ALL SELECT 5, sum(hash(name, bank_account_key)) FROM ledger.employees
UNION ALL SELECT 6, sum(DISTINCT hash(seller, seller_tax_id)) FROM ledger.invoices WHERE seller_tax_id IS NOT NULL
UNION ALL SELECT 7, sum(DISTINCT hash(buyer, buyer_tax_id)) FROM ledger.invoices WHERE buyer_tax_id IS NOT NULL
UNION ALL SELECT 8, sum(hash(import_id)) FROM meta.imports WHERE ledger IN ('receivables', 'payables')
ORDER BY ALL

-- name: has_trade
SELECT EXISTS (FROM ledger.receivables) OR EXISTS (FROM ledger.payables)
    OR EXISTS (FROM ledger.receipts) OR EXISTS (FROM ledger.payments)

-- name: sources
CREATE OR REPLACE TEMP VIEW bill_rows AS
SELECT
    *,
    concat_ws(' ', extra_terms, extra_credit_days, regexp_extract(extra_paid_by, '(次?月结|[货票]到)[^承]*')) AS terms
FROM (${bills});

CREATE OR REPLACE TEMP VIEW cash_rows AS FROM (${cash});

CREATE OR REPLACE TEMP TABLE known_imports AS
SELECT *, ledger = 'bank' AND NOT is_journal AS is_bank
FROM meta.imports JOIN import_facts USING (import_id)

-- name: bills
CREATE OR REPLACE TEMP VIEW bills AS
SELECT
    bill.* REPLACE (
        ours.party AS entity,
        coalesce(due_date, CASE anchor
            WHEN 'day' THEN (issue_date + to_months(months))::DATE + days
            WHEN 'month_end' THEN last_day(issue_date + to_months(months)) + days
            WHEN 'month_start' THEN greatest(issue_date, least(
                date_trunc('month', issue_date + to_months(months))::DATE + days,
                last_day(issue_date + to_months(months))
            ))
        END) AS due_date
    ),
    party.party_key
FROM bill_rows AS bill
JOIN reports.parties AS party ON party.name = bill.counterparty
LEFT JOIN reports.parties AS ours ON ours.name = bill.entity
LEFT JOIN read_terms USING (terms);

-- A decision names a document by the line that was its first then.
CREATE OR REPLACE TEMP TABLE first_lines AS
SELECT row_id AS known_as, min(row_id) OVER (PARTITION BY ${document}) AS row_id, ledger, entity, party_key
FROM bills
WHERE document_key IN (SELECT document_key FROM bills SEMI JOIN decided_rows USING (row_id));

CREATE OR REPLACE TEMP TABLE files AS
SELECT
    ledger, entity, party_key, import_id, min(issue_date) AS first_day, max(issue_date) AS last_day,
    bool_or(paid_amount <> 0) AS shows_paid, sum(hash(bills)) AS digest
FROM bills
GROUP BY ALL;

CREATE OR REPLACE TEMP TABLE traders AS SELECT DISTINCT ledger, entity, party_key FROM files;

-- For each side and entity: when its ledger begins, the day of its last list of open items, and
-- the day up to which its files show what was paid. A list that changed no row is of all entities.
CREATE OR REPLACE TEMP TABLE coverage AS
SELECT
    file.ledger,
    entity,
    min(first_day) AS begins,
    max(last_day) FILTER (shows_paid) AS shows_paid_until,
    max(list.snapshot) AS snapshot,
    max(list.position) AS snapshot_position
FROM (
    SELECT ledger, entity, import_id, min(first_day) AS first_day, max(last_day) AS last_day, bool_or(shows_paid) AS shows_paid
    FROM files
    GROUP BY ALL
) AS file
LEFT JOIN known_imports AS list
    ON list.ledger = file.ledger AND list.snapshot IS NOT NULL
    AND (list.import_id = file.import_id OR list.import_id NOT IN (SELECT import_id FROM files))
GROUP BY ALL

-- name: reached
-- A party's signature covers all that the later steps read for it. Cash that names nobody is the party ''.
CREATE OR REPLACE TEMP TABLE signatures AS
WITH cash AS (
    -- In a wide decimal, -0.01 has the hash of 0. So the signs go in too.
    SELECT
        party_key, sum(hash(movements, UNPACK(COLUMNS('_(amount|carried)$') < 0))) AS digest,
        max(least(book_date, bank_date)) AS last_paid
    FROM movements
    GROUP BY ALL
),

subjects AS (
    SELECT party_key, known_as AS row_id FROM first_lines
    UNION ALL SELECT party_key, unnest([book_row_id, bank_row_id]) FROM movements
    UNION ALL SELECT party_key, name_key FROM reports.parties
),

digests AS (
    SELECT party_key, hash(parties) AS digest FROM reports.parties
    UNION ALL SELECT party_key, hash(digest, position, day) FROM files LEFT JOIN known_imports USING (import_id)
    UNION ALL SELECT party_key, hash(digest) FROM cash
    UNION ALL
    SELECT party_key, hash(list(decision ORDER BY place)) FROM subjects JOIN decided_rows USING (row_id) GROUP BY party_key
    -- `shows_paid_until` may move on every day, which matters only to cash that is later.
    UNION ALL
    SELECT party_key, hash(ledger, entity, if(shows_paid_until >= last_paid, last_paid, shows_paid_until)) FROM cash, coverage
),

of_all AS (
    SELECT hash(
        (SELECT sum(hash(ledger, entity, begins, snapshot, snapshot_position)) FROM coverage),
        (SELECT sum(DISTINCT hash(snapshot)) FROM known_imports WHERE snapshot IS NOT NULL),
        (SELECT sum(hash(account)) FROM own_accounts)
    )
)

SELECT coalesce(party_key, '') AS party_key, concat_ws(' ', ${version}, (FROM of_all), sum(digest)) AS signature
FROM digests
GROUP BY 1;

-- The parties that are new, gone or changed. The later steps make their rows again, and no others.
CREATE OR REPLACE TEMP TABLE reached AS
(SELECT party_key FROM signatures UNION SELECT party_key FROM meta.books WHERE party_key IS NOT NULL)
EXCEPT SELECT party_key FROM signatures SEMI JOIN meta.books USING (party_key, signature);

DELETE FROM reports.item_balances
WHERE row_id IN (SELECT row_id FROM reports.items WHERE coalesce(counterparty_key, '') IN (FROM reached));
DELETE FROM reports.items WHERE coalesce(counterparty_key, '') IN (FROM reached);
DELETE FROM reports.cash WHERE coalesce(counterparty_key, '') IN (FROM reached);
DELETE FROM meta.worklist WHERE coalesce(counterparty_key, '') IN (FROM reached)

-- name: items
CREATE OR REPLACE TEMP TABLE new_items AS
-- A document's lines add up, unless they are instalments with their own dates or invoices.
WITH documents AS (
    SELECT
        ledger, entity, currency, party_key AS counterparty_key, document_key, issue_date, due_date,
        if(settled_date < issue_date, issue_date, settled_date) AS settled_date,
        min(row_id) AS row_id,
        min(doc_id) AS doc_id,
        min(invoice_no) AS invoice_no,
        min(extra_memo) FILTER (amount < 0) AS memo,
        if(sum(paid_amount) <> 0, arg_min(import_id, row_id), NULL) AS paid_as_of_import,
        sum(amount)::DECIMAL(20, 2) AS amount,
        coalesce(sum(paid_amount), 0)::DECIMAL(20, 2) AS paid_amount
    FROM bills SEMI JOIN reached USING (party_key)
    GROUP BY ${document}
),

trade AS (
    SELECT
        * REPLACE (if(kind = 'customer', 'receivables', 'payables') AS ledger),
        if((ledger = 'receipts') = (kind = 'customer'), -amount, amount) AS owed
    FROM reports.cash
    WHERE kind IN ('customer', 'supplier') AND coalesce(counterparty_key, '') IN (FROM reached)
),

-- Where the documents state no entity, the statement's is left off, so that the two can meet.
placed AS (
    SELECT * REPLACE (CASE
        WHEN (ledger, counterparty_key, entity) IN (SELECT (ledger, party_key, entity) FROM traders WHERE entity IS NOT NULL) THEN entity
        WHEN ledger IN (SELECT ledger FROM traders GROUP BY ALL HAVING count(entity) = 0) THEN NULL
        WHEN (ledger, counterparty_key) IN (SELECT (ledger, party_key) FROM traders WHERE entity IS NULL) THEN NULL
        ELSE entity
    END AS entity)
    FROM trade
),

items AS (
    SELECT * REPLACE (if(sign(amount) * paid_amount >= abs(amount), amount, paid_amount) AS paid_amount), false AS is_cash
    FROM documents
    UNION ALL BY NAME
    -- A list of open items already reflects all cash up to its day.
    SELECT
        placed.ledger, placed.entity, currency, counterparty_key, row_id, doc_id, invoice_no, applies_to, memo,
        true AS is_cash, paid_date AS issue_date, owed AS amount, 0 AS paid_amount,
        if(paid_date <= snapshot, paid_date, NULL) AS settled_date
    FROM placed
    LEFT JOIN coverage ON coverage.ledger = placed.ledger AND coverage.entity IS NOT DISTINCT FROM placed.entity
)

SELECT items.*, party AS counterparty, coalesce(is_internal, false) AS is_internal
FROM items
LEFT JOIN (SELECT DISTINCT party_key, party, is_internal FROM reports.parties) ON party_key = counterparty_key;

INSERT INTO reports.items BY NAME SELECT * EXCLUDE (applies_to, memo, paid_as_of_import) FROM new_items

-- name: clean_up
DROP VIEW bill_rows; DROP VIEW cash_rows; DROP VIEW bills;
DROP TABLE files; DROP TABLE traders; DROP TABLE coverage; DROP TABLE new_items
