WITH hashed AS NOT MATERIALIZED (
    SELECT *, hash(employee, expense_date, amount) AS expense FROM checked
),

-- Nearly all differ, and then sorting is cheaper than grouping. The day lets the scan skip blocks.
repeated AS (
    SELECT * FROM hashed
    SEMI JOIN (
        SELECT expense, expense_date FROM hashed
        QUALIFY row_number() OVER (PARTITION BY expense ORDER BY expense) > 1
    ) AS repeats USING (expense, expense_date)
),

alike AS (
    SELECT
        entity,
        currency,
        employee,
        expense_date,
        amount,
        count(*) AS times,
        count(invoice_key) AS numbered,
        min(document_key) = max(document_key) AS is_one_claim,
        min(merchant_key) < max(merchant_key) AS merchants_differ,
        count(DISTINCT category) = count(*) AS categories_differ,
        min(merchant_key) AS merchant_key,
        min(invoice_key) = max(invoice_key) AS is_one_number
    FROM repeated
    GROUP BY entity, currency, employee, expense_date, amount
    HAVING count(*) > 1
),

suspects AS (
    SELECT *, count(*) OVER (PARTITION BY entity, employee, merchant_key) AS occasions
    FROM alike
    -- One invoice claimed twice has its own check, and a return fare has two tickets.
    WHERE NOT (numbered = times AND (is_one_number OR is_one_claim))
)

SELECT
    line.entity,
    line.currency,
    concat_ws('|', line.employee, line.expense_date, line.amount) AS business_key,
    line.row_id AS claims_row,
    line.submitted_date AS day,
    line.document,
    line.amount * (times - 1) AS amount_at_risk,
    line.merchant AS counterparty,
    line.employee,
    CASE WHEN numbered = times THEN 'low' END AS level,
    CASE
        WHEN numbered = times THEN 'numbers_differ'
        WHEN merchants_differ THEN 'merchants_differ'
        WHEN categories_differ THEN 'categories_differ'
        WHEN is_one_claim THEN 'one_claim'
        WHEN occasions >= $habit_from THEN 'habit'
    END AS mitigation,
    line.employee_name,
    line.expense_date,
    line.amount,
    times,
    occasions
FROM repeated AS line
JOIN suspects
    ON suspects.employee = line.employee
    AND suspects.expense_date = line.expense_date
    AND suspects.amount = line.amount
    AND suspects.currency = line.currency
    AND suspects.entity IS NOT DISTINCT FROM line.entity
