-- Findings for somebody who sees only some claims.

-- name: lines
-- What a finding may tell of the claim lines that the reader sees. A report's line gives access to it.
WITH near_claims AS MATERIALIZED (
    SELECT row_id, entity, employee_id, employee_name, claim_id, merchant, invoice_no, amount, submitted_date, source_file
    FROM ${near_claims}
)

SELECT
    row_id, amount, submitted_date, coalesce(is_report, false) AS is_report,
    lower(concat_ws(' ', claim_id, merchant, line.employee_id, line.employee_name, invoice_no)) AS words
FROM near_claims AS line
JOIN (FROM (${circle}) WHERE is_claimant AND (${is_visible})) AS person
    ON (person.entity, person.employee_id, person.employee_name)
    IS NOT DISTINCT FROM (line.entity, line.employee_id, line.employee_name)
WHERE row_id IN (SELECT row_id FROM risk.finding_rows)

-- name: findings
-- The amount and date of one that holds other people's lines would tell of those, so the reader's own lines stand in.
SELECT
    findings.* REPLACE (
        if(is_partly_hidden, seen.amount, amount_at_risk) AS amount_at_risk,
        if(is_partly_hidden, if(rate_source IS NULL, seen.amount, NULL), home_amount_at_risk)
            AS home_amount_at_risk,
        if(is_partly_hidden, seen.day, event_date) AS event_date
    ),
    is_partly_hidden
FROM ${findings} AS findings
JOIN (
    WITH lines AS MATERIALIZED (FROM ${lines})
    SELECT
        finding_id, bool_or(lines.row_id IS NULL) AS is_partly_hidden, sum(amount) AS amount,
        max(submitted_date) AS day
    FROM risk.finding_rows
    LEFT JOIN lines USING (row_id)
    WHERE ledger = 'claims' AND finding_id IN (
        SELECT finding_id FROM risk.finding_rows JOIN lines USING (row_id)
        WHERE ledger = 'claims' AND is_report AND ${of_lines}
    )
    GROUP BY finding_id
) AS seen USING (finding_id)
WHERE object_type = 'claim'
