-- Red invoices received. Those dated after the day are here too, marked. A finding's evidence
-- holds the first line's amount, so with `line_amount` a change of it runs the checks again.
SELECT red.*, red.issue_date <= $as_of AS is_issued, line.amount AS line_amount
FROM ledger.invoice_reversals AS red
LEFT JOIN ledger.invoices AS line ON line.row_id = red.row_id
WHERE red.direction = 'in'
