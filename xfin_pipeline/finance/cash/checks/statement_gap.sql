SELECT
    cash.entity,
    cash.currency,
    line.row_id AS business_key,
    line.row_id AS {ledger}_row,
    line.day,
    line.document,
    coalesce(line.own_account, line.source_file) AS object_id,
    abs(cash.bank_carried) AS amount_at_risk,
    coalesce(line.own_account, line.source_file) AS account,
    cash.follows_statement_of AS closed_on,
    cash.bank_carried AS missing
FROM checked AS line
JOIN statement_gaps AS cash ON cash.bank_row_id = line.row_id
