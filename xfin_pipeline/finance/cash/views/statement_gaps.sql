-- The first line of each statement that does not open with the balance on which the last closed.
SELECT bank_row_id, entity, currency, follows_statement_of, bank_carried FROM reports.cash
WHERE follows_statement_of IS NOT NULL AND bank_carried <> 0
