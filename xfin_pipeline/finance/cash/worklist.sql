-- The statements of worklist.py. They read the books as they stand after all rows.

-- name: listed
CREATE OR REPLACE TEMP TABLE entries AS FROM meta.worklist SEMI JOIN ids USING (row_id);
CREATE OR REPLACE TEMP TABLE others AS FROM ids ANTI JOIN entries USING (row_id)

-- name: parts
-- What stands between each entry in the table `shown` and the other side, net of reversals.
-- Both sides are of one party, and the scans are quicker for knowing it. `candidates` reads the table too.
INSERT INTO parts BY NAME
WITH of_parties AS MATERIALIZED (FROM reports.allocations WHERE counterparty_key IN (SELECT party_key FROM shown)),
standing AS (
    SELECT of_row, row_id, is_source, method, is_reflected, max(applied_on) AS applied_on, sum(amount) AS amount
    FROM (
        SELECT source_row_id AS of_row, document_row_id AS row_id, true AS is_source, * FROM of_parties
        UNION ALL
        SELECT document_row_id, source_row_id, false, * FROM of_parties
    )
    WHERE of_row IN (SELECT row_id FROM shown EXCEPT SELECT of_row FROM parts)
    GROUP BY ALL
    HAVING sum(amount) <> 0
)

SELECT
    standing.* EXCLUDE (is_source), coalesce(doc_id, invoice_no) AS number, counterparty, counterparty_key, entity,
    issue_date AS "date", due_date, is_source AND other.amount > 0 AND settled_date IS NULL AS is_candidate
FROM standing
LEFT JOIN (FROM reports.items WHERE counterparty_key IN (SELECT party_key FROM shown)) AS other USING (row_id);

FROM parts WHERE of_row IN (SELECT row_id FROM shown) ORDER BY "date", number, method

-- name: decided
-- `${entries}` with the decisions in the table `decided`, which may be newer than the books.
WITH on_rows AS (
    SELECT row_id, arg_min(status, topic) AS status, list_sort(list_distinct(list(subject))) AS subjects
    FROM (SELECT row_id, unnest([row_id, book_row_id, bank_row_id]) AS subject FROM ${entries})
    JOIN decided USING (subject)
    GROUP BY row_id
)

SELECT
    entry.* EXCLUDE (status),
    coalesce(on_rows.subjects, [of_party.subject]) AS subjects,
    CASE
        WHEN on_rows.status <> 'trade' THEN on_rows.status
        WHEN on_rows.status IS NULL AND of_party.status = 'not_trade' THEN 'not_trade'
        ELSE entry.status
    END AS status
FROM ${entries} AS entry
LEFT JOIN on_rows USING (row_id)
LEFT JOIN (FROM decided WHERE topic = 'kind') AS of_party ON of_party.subject = if(kind IS NULL, NULL, counterparty_key)

-- name: matches
coalesce(coalesce(entity, '') = $entity, true) AND coalesce(kind = $kind, $kind IS NULL)
AND ($search = '' OR contains(lower(concat_ws(' ', counterparty, number, memo, amount)), lower($search)))

-- name: waiting
SELECT *, count(*) OVER () AS total
FROM (${rows})
LEFT JOIN (SELECT unnest($currencies::TEXT[]) AS currency, unnest($rates::DOUBLE[]) AS rate) USING (currency)
WHERE status IN ('unapplied', 'guessed', 'short', 'held') AND ${matches}
ORDER BY status = 'held', (open_amount + guessed_amount) * rate DESC NULLS LAST, amount DESC, row_id
LIMIT $limit OFFSET $offset

-- name: newest
SELECT *, count(*) OVER () AS total
FROM (${rows})
WHERE ${matches}
ORDER BY "date" DESC, amount DESC, row_id
LIMIT $limit OFFSET $offset

-- name: all_cash
-- What `matches` and `newest` need of `entries`, for all cash, with no join unless an entity is asked for.
SELECT
    row_id, paid_date AS "date", kind, counterparty, memo, amount,
    coalesce(doc_id, if(kind IN ('customer', 'supplier'), invoice_no, NULL)) AS number,
    if(row_id IN (SELECT row_id FROM reports.items WHERE is_cash AND entity IS NULL AND $entity IS NOT NULL), NULL, entity) AS entity
FROM reports.cash

-- name: candidates
-- For each entry in the table `asked`, the documents that it might settle: its own, its party's, a similar
-- party's, and anybody's that have its amount or are searched for. `amount` is what no other cash is proven
-- to have paid. The caller takes off people's decisions, since some are newer than the books.
WITH own AS (
    SELECT
        of_row, row_id, number, counterparty, counterparty_key, entity, "date", due_date,
        sum(if(method IN ('oldest_first', 'person') OR is_reflected, 0, amount)) AS own_part
    FROM parts SEMI JOIN asked USING (of_row)
    WHERE is_candidate
    GROUP BY ALL
    HAVING sum(amount) > 0
),

documents AS NOT MATERIALIZED (
    SELECT
        row_id, ledger, entity, currency, counterparty, counterparty_key, number, "date", due_date, free, open_amount,
        $search <> '' AND contains(lower(concat_ws(' ', counterparty, number, invoice_no)), lower($search)) AS is_found
    FROM meta.worklist
    WHERE free IS NOT NULL
),

pairs AS (
    SELECT of_row, 2 AS closeness, documents.* FROM asked, documents WHERE is_found
    UNION ALL
    SELECT of_row, 3, documents.* FROM asked JOIN documents ON open_amount = loose AND loose > 0
    UNION ALL
    SELECT of_row, if(open_amount > 0, 4, 5), documents.*
    FROM (SELECT of_row, unnest(parties) AS party FROM asked) JOIN documents ON counterparty_key = party
    QUALIFY row_number() OVER (
        PARTITION BY of_row, ledger, entity, currency, party ORDER BY open_amount = 0, "date", row_id
    ) <= ${most}
),

found AS (
    SELECT own.*, 1 AS closeness, coalesce(free, 0) + own_part AS amount, open_amount, is_found
    FROM own LEFT JOIN documents USING (row_id)
    UNION ALL BY NAME
    SELECT
        of_row, row_id, number, counterparty, counterparty_key, pairs.entity, "date", due_date,
        min(closeness) AS closeness, free AS amount, open_amount, is_found
    FROM pairs
    JOIN asked USING (of_row, ledger, currency)
    ANTI JOIN own USING (of_row, row_id)
    WHERE coalesce(pairs.entity = asked.entity, true) AND (is_cash OR counterparty_key = parties[1])
    GROUP BY ALL
)

SELECT
    of_row, row_id, number, counterparty, counterparty_key, found.entity, "date", due_date, amount,
    coalesce(open_amount, 0) AS open_amount
FROM found
JOIN asked USING (of_row)
QUALIFY row_number() OVER (PARTITION BY of_row ORDER BY closeness, "date", row_id) <= ${most} OR closeness = 1
ORDER BY is_found IS NOT TRUE, counterparty_key IS DISTINCT FROM parties[1], closeness = 5, "date", due_date, number

-- name: entities
SELECT entity FROM reports.cash WHERE entity IS NOT NULL
UNION SELECT entity FROM reports.items WHERE entity IS NOT NULL
ORDER BY ALL

-- name: places
SELECT concat(source_file, ':', source_row)
FROM (
    FROM ledger.receipts UNION ALL BY NAME FROM ledger.payments
    UNION ALL BY NAME FROM ledger.receivables UNION ALL BY NAME FROM ledger.payables
)
WHERE row_id IN (SELECT unnest($rows::TEXT[]))
ORDER BY ALL
