WITH rekeyed AS (
    {rekeyed}
),

-- Most vendors need no closer look. An excess needs a payment that is not proven in full, and that
-- names a bill or has an equal one.
suspects AS (
    SELECT party_key
    FROM (
        SELECT
            line.row_id, line.amount, item.counterparty_key AS party_key, coalesce(applies_to, invoice_key) AS named,
            count(*) OVER (PARTITION BY item.counterparty_key, line.amount) AS equals
        FROM checked AS line
        JOIN reports.items AS item ON item.row_id = line.row_id
    ) AS line
    LEFT JOIN (
        SELECT source_row_id, sum(amount) AS proven FROM reports.allocations
        WHERE ledger = 'payables' AND applied_on <= $as_of AND method <> 'oldest_first'
        GROUP BY source_row_id
    ) AS proofs ON source_row_id = row_id
    WHERE (named IS NOT NULL OR equals > 1) AND amount > coalesce(proven, 0)
),

-- The documents of one invoice are one `target`.
bills AS (
    SELECT
        item.row_id, item.entity, item.currency, item.counterparty_key AS party_key, item.doc_id,
        item.invoice_no, item.issue_date, item.amount, item.open_amount, line.invoice_key,
        line.counterparty, line.entity AS stated_entity,
        concat_ws(
            '|', coalesce(line.entity, ''), line.currency, line.counterparty_key,
            coalesce(line.invoice_key, concat('#', line.document_key))
        ) AS target
    FROM ({documents}) AS item
    JOIN payables AS line ON line.row_id = item.row_id
    WHERE item.counterparty_key IN (SELECT party_key FROM suspects)
),

-- A guess proves no bill, so it leaves the payment in excess. A refund does not.
applied AS (
    SELECT
        one.source_row_id AS row_id,
        sum(CASE WHEN one.method <> 'oldest_first' OR bills.row_id IS NULL THEN one.amount ELSE 0 END) AS proven,
        sum(one.amount) AS allocated,
        min(CASE WHEN one.method <> 'oldest_first' THEN bills.target END) AS target,
        min(CASE WHEN one.method = 'reference' THEN upper(bills.doc_id) END) AS doc_id,
        min(CASE WHEN one.method = 'reference' THEN upper(bills.invoice_no) END) AS invoice_no
    FROM reports.allocations AS one
    LEFT JOIN bills ON bills.row_id = one.document_row_id
    WHERE one.ledger = 'payables' AND one.applied_on <= $as_of AND one.counterparty_key IN (SELECT party_key FROM suspects)
    GROUP BY one.source_row_id
),

paid AS (
    SELECT
        line.row_id, line.day, line.document, line.amount, line.currency, line.applies_to,
        line.invoice_key, item.entity, item.counterparty_key AS party_key, applied.target AS settled,
        line.amount - coalesce(applied.proven, 0) AS excess,
        coalesce(applied.allocated, 0) = 0 AS is_unapplied,
        $repeats_are_reported AND line.invoice_key IS NOT NULL AND line.party_key IS NOT NULL
        AND row_number() OVER (
            PARTITION BY line.entity, line.currency, line.party_key, line.amount, coalesce(match_key, line.invoice_key)
            ORDER BY line.day, line.row_id
        ) > 1 AS is_reported,
        last_value(applied.target IGNORE NULLS) OVER same_amount AS earlier_target,
        coalesce(
            contains(upper(cash.memo), last_value(applied.doc_id IGNORE NULLS) OVER same_amount)
            OR contains(upper(cash.memo), last_value(applied.invoice_no IGNORE NULLS) OVER same_amount),
            false
        ) AS names_earlier,
        date_diff('day', max(CASE WHEN applied.target IS NOT NULL THEN line.day END) OVER same_amount, line.day)
            AS days_after
    FROM checked AS line
    JOIN reports.items AS item ON item.row_id = line.row_id AND item.ledger = 'payables' AND item.settled_date IS NULL
    JOIN reports.cash AS cash ON cash.row_id = line.row_id
    LEFT JOIN applied ON applied.row_id = line.row_id
    LEFT JOIN rekeyed ON rekeyed.row_id = line.row_id
    -- What `is_reported` counts may have been applied to any vendor.
    WHERE line.invoice_key IS NOT NULL OR item.counterparty_key IN (SELECT party_key FROM suspects)
    WINDOW same_amount AS (
        PARTITION BY item.entity, line.currency, item.counterparty_key, line.amount
        ORDER BY line.day, CASE WHEN applied.target IS NULL THEN 1 ELSE 0 END, line.row_id
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    )
),

numbers AS (
    SELECT concat_ws('|', entity, currency, party_key, 'id', doc_id) AS number, target, issue_date
    FROM bills WHERE doc_id IS NOT NULL
    UNION ALL
    SELECT concat_ws('|', entity, currency, party_key, 'no', invoice_key), target, issue_date
    FROM bills WHERE invoice_key IS NOT NULL
),

named AS (
    SELECT number, target FROM numbers
    QUALIFY row_number() OVER (PARTITION BY number ORDER BY issue_date DESC, target) = 1
),

-- A payment that names no bill repeats the equal one before it, unless it fits another bill.
linked AS (
    SELECT
        paid.*,
        coalesce(by_id.target, by_number.target, settled) IS NULL AND NOT names_earlier AS is_inferred,
        coalesce(
            by_id.target, by_number.target, CASE WHEN excess = 0 THEN settled END,
            CASE WHEN excess = amount AND names_earlier THEN earlier_target END,
            CASE WHEN excess = amount AND days_after <= CASE WHEN is_unapplied THEN 45 ELSE 7 END THEN earlier_target END
        ) AS target
    FROM paid
    LEFT JOIN named AS by_id
        ON by_id.number = concat_ws('|', paid.entity, paid.currency, paid.party_key, 'id', paid.applies_to)
    LEFT JOIN named AS by_number
        ON by_number.number = concat_ws('|', paid.entity, paid.currency, paid.party_key, 'no', paid.invoice_key)
),

excesses AS (
    SELECT
        target,
        sum(excess) AS excess,
        least(sum(CASE WHEN is_reported THEN amount ELSE 0 END), sum(excess)) AS repeated,
        bool_and(excess = 0 OR (is_inferred AND days_after >= 24)) AS is_monthly
    FROM linked
    GROUP BY target
)

SELECT
    bill.entity,
    linked.currency,
    bill.target AS business_key,
    linked.row_id AS payments_row,
    bill.row_id AS payables_row,
    linked.day,
    linked.document,
    bill.payable AS object_id,
    excesses.excess - repeated AS amount_at_risk,
    bill.counterparty,
    CASE WHEN repeated > 0 THEN 'besides_repeats' WHEN is_monthly THEN 'monthly' END AS mitigation,
    bill.payable,
    bill.billed,
    excesses.excess,
    repeated
FROM (
    SELECT
        target, min(stated_entity) AS entity, min(row_id) AS row_id, min(counterparty) AS counterparty,
        coalesce(min(doc_id), min(invoice_no)) AS payable, sum(amount) AS billed
    FROM bills
    GROUP BY target
    HAVING sum(open_amount) <= 0
) AS bill
JOIN excesses ON excesses.target = bill.target
JOIN linked ON linked.target = bill.target
WHERE excesses.excess - repeated > $tolerance
