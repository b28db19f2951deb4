-- The steps of movements.py, in order.

-- name: lines
CREATE OR REPLACE TEMP TABLE lines AS
-- A fee that is charged on top has the row number of its entry.
WITH fees AS (
    SELECT row_id FROM cash_rows
    WHERE hash(import_id, source_row) IN (SELECT hash(import_id, source_row) FROM cash_rows GROUP BY ALL HAVING count(*) > 1)
    QUALIFY row_number() OVER (PARTITION BY import_id, source_file, source_row ORDER BY ledger DESC, abs(amount) DESC, row_id) > 1
)

SELECT
    line.ledger, row_id, import_id, source_row, currency, paid_date, amount, invoice_no,
    applies_to, bank_account_key, own_account, party.party_key,
    coalesce(doc_id, extra_serial) AS doc_id,
    ours.party AS entity,
    if(line.ledger = 'receipts', 'receivables', 'payables') AS side,
    if(line.ledger = 'receipts', amount, -amount) AS inflow,
    coalesce(is_bank, false) AS is_bank,
    if(contains(extra_memo, memo), extra_memo, nullif(concat_ws(' ', memo, extra_memo), '')) AS memo,
    extra_entry_type AS entry_type,
    if(known.ledger = 'bank', coalesce(balance, try_cast(replace(extra_balance, ',', '') AS DECIMAL(18, 2))), NULL)
        AS balance,
    regexp_replace(own_account, '\D', '', 'g') AS account,
    bank_account_key IN (SELECT bank_account_key FROM ledger.employees)
        OR counterparty_key IN (SELECT ${name_key} FROM ledger.employees AS employee) AS is_staff,
    line.ledger = 'payments' AND row_id IN (FROM fees) AS is_fee
FROM cash_rows AS line
LEFT JOIN known_imports AS known USING (import_id)
LEFT JOIN reports.parties AS party ON party.name = line.counterparty
LEFT JOIN reports.parties AS ours ON ours.name = line.entity;

CREATE OR REPLACE TEMP TABLE own_accounts AS SELECT DISTINCT account FROM lines;

-- A line that names no party may have a trader's name among the words, or characters, of its memo.
UPDATE lines SET party_key = found.party_key
FROM (
    SELECT row_id, min(party_key) AS party_key
    FROM (
        SELECT row_id, regexp_extract_all(strip_accents(lower(memo)), '\p{Han}|[^\p{Han}\pP\pS\pZ\pC]+')[:40] AS words
        FROM lines WHERE party_key IS NULL
    ), unnest(range(1, len(words) + 1)) AS starts (first), range(12) AS sizes (more)
    JOIN (
        SELECT party_key, unnest([name_key, core]) AS phrase
        FROM reports.parties SEMI JOIN traders USING (party_key) WHERE NOT is_internal
    ) AS names ON phrase = array_to_string(words[first:first + more], '') AND length(phrase) >= 4
    GROUP BY row_id
    HAVING count(DISTINCT party_key) = 1
) AS found
WHERE found.row_id = lines.row_id;

-- Cash belongs to the party whose document it cites, if nobody else has a document of that number.
-- `applies_to` is believed whoever paid. Any other text, only of a payer who has no documents.
UPDATE lines SET party_key = found.party_key
FROM (
    WITH strangers AS (FROM lines ANTI JOIN traders USING (party_key)),
    cited AS (
        SELECT row_id, side, currency, upper(applies_to) AS number FROM lines WHERE applies_to IS NOT NULL
        UNION ALL
        SELECT * FROM (
            SELECT row_id, side, currency, unnest(regexp_extract_all(
                upper(concat_ws(' ', applies_to, invoice_no, memo)), '[A-Z0-9][-A-Z0-9/_]{4,}'
            )) AS number
            FROM strangers
        )
        WHERE regexp_matches(number, '[A-Z].*\d|\d{8}')
    )
    SELECT cited.row_id, min(party_key) AS party_key
    FROM cited
    JOIN (
        SELECT DISTINCT * FROM (
            SELECT ledger AS side, currency, party_key, upper(unnest([doc_id, invoice_no])) AS number
            FROM bills
        ) SEMI JOIN cited USING (number)
        WINDOW same AS (PARTITION BY side, currency, number)
        QUALIFY min(party_key) OVER same = max(party_key) OVER same
    ) AS numbers USING (side, currency, number)
    GROUP BY cited.row_id
    HAVING count(DISTINCT party_key) = 1
) AS found
WHERE found.row_id = lines.row_id;

-- A statement's title has our full name, where the ledgers may have a short one: 青松上海 for 青松机械(上海).
UPDATE lines SET entity = known.entity
FROM (
    SELECT stated.name, min(booked.name) AS entity
    FROM reports.parties AS stated
    JOIN reports.parties AS booked
        ON contains(stated.core, booked.core) OR stated.core LIKE '%' || regexp_replace(booked.core, '(\p{Han})', '\1%', 'g')
    WHERE stated.name IN (SELECT entity FROM lines WHERE is_bank) AND booked.name IN (SELECT entity FROM traders)
    GROUP BY stated.name
    HAVING count(*) = 1
) AS known
WHERE known.name = lines.entity AND is_bank;

-- Where they have only codes, it is the entity that most of the statement's parties trade with.
UPDATE lines SET entity = found.entity
FROM (
    WITH full_names AS (SELECT name FROM reports.parties WHERE length(core) < length(name_key))
    SELECT lines.entity AS stated, mode(sole.entity ORDER BY sole.entity) AS entity
    FROM lines
    JOIN (SELECT party_key, min(entity) AS entity FROM traders GROUP BY ALL HAVING count(DISTINCT entity) = 1) AS sole
        USING (party_key)
    WHERE is_bank AND lines.entity IN (FROM full_names) AND NOT EXISTS (FROM traders JOIN full_names ON name = entity)
    GROUP BY ALL
) AS found
WHERE found.stated = lines.entity;

-- Cash that states no entity is of the only one that its party trades with, or else of the one
-- that the rest of its statement points to, or else of the only one that there is.
UPDATE lines SET entity = found.entity
FROM (
    SELECT row_id, coalesce(
        sole.entity,
        if(is_bank, mode(sole.entity ORDER BY sole.entity) OVER (PARTITION BY import_id, account), NULL),
        (SELECT min(entity) FROM traders HAVING count(DISTINCT coalesce(entity, '')) = 1)
    ) AS entity
    FROM lines
    LEFT JOIN (
        SELECT ledger AS side, party_key, min(entity) AS entity FROM traders GROUP BY ALL HAVING count(*) = 1
    ) AS sole USING (side, party_key)
    WHERE lines.entity IS NULL AND EXISTS (FROM traders WHERE entity IS NOT NULL)
) AS found
WHERE found.row_id = lines.row_id

-- name: lines_to_pair
WITH overlap AS (
    SELECT
        ledger, currency,
        greatest(min(paid_date) FILTER (is_bank), min(paid_date) FILTER (NOT is_bank)) - 31 AS first_day,
        least(max(paid_date) FILTER (is_bank), max(paid_date) FILTER (NOT is_bank)) + 31 AS last_day
    FROM lines
    GROUP BY ALL
    HAVING count(DISTINCT is_bank) = 2
),

known AS (
    SELECT
        *, if(is_bank, NULL, row_id) AS book_row_id, if(is_bank, row_id, NULL) AS bank_row_id, NULL AS decided_side,
        (currency, last_day(paid_date), NOT is_bank) IN (SELECT (currency, last_day(paid_date), is_bank) FROM lines) AS is_covered
    FROM lines
    JOIN overlap USING (ledger, currency)
    WHERE paid_date BETWEEN first_day AND last_day
)

SELECT
    [row_id], [(amount * 100.0)::LONG], is_bank, ledger, currency, entity,
    -- 1002.01 is a code in the chart of accounts, and no account's number.
    regexp_extract(regexp_replace(own_account, '^1002[.\d]{0,6}\b|\D', '', 'g'), '\d{4}$'), party_key,
    if(is_firm, core, NULL), has_documents, coalesce(read_kind IN ('customer', 'supplier'), true), is_covered,
    doc_id, paid_date - DATE '0001-01-01' + 1
FROM (${with_kinds})
ORDER BY paid_date, doc_id, amount, row_id

-- name: carried
-- What a balance holds besides the lines: the opening balance, and later whatever is missing.
CREATE OR REPLACE TEMP TABLE carried AS
WITH entries AS (
    SELECT
        is_bank, currency, import_id, source_row, coalesce(nullif(account, ''), entity, '') AS account,
        min(paid_date) AS day, sum(inflow) AS inflow, max(balance) AS balance,
        arg_min(row_id, is_fee) AS row_id
    FROM lines
    WHERE import_id IN (SELECT import_id FROM lines WHERE balance IS NOT NULL)
    GROUP BY ALL
),

files AS (
    SELECT
        is_bank, import_id, account, currency, min(day) AS first_day, max(day) AS last_day,
        CASE
            WHEN arg_max(day, source_row) <> arg_min(day, source_row) THEN sign(arg_max(day, source_row) - arg_min(day, source_row))
            WHEN arg_min(balance - inflow, source_row) + sum(inflow) = arg_max(balance, source_row) THEN 1
            ELSE -1
        END AS direction,
        -- Numbers sort several times faster than what they stand for.
        dense_rank() OVER (ORDER BY is_bank, account, currency)::INT AS series,
        row_number() OVER (ORDER BY first_day, last_day, import_id)::INT AS file
    FROM entries
    GROUP BY is_bank, import_id, account, currency
),

running AS (
    SELECT
        *,
        balance - sum(inflow) OVER (PARTITION BY series ORDER BY day, file, source_row * direction) AS besides_lines
    FROM entries
    JOIN files USING (is_bank, import_id, account, currency)
)

SELECT
    row_id,
    besides_lines - lag(besides_lines, 1, 0) OVER in_order AS amount,
    if(is_bank AND lag(file) OVER in_order <> file AND lag(last_day) OVER in_order <= first_day,
        lag(day) OVER in_order, NULL) AS follows_statement_of
FROM running
WHERE balance IS NOT NULL
WINDOW in_order AS (PARTITION BY series ORDER BY day, file, source_row * direction)

-- name: movements
CREATE OR REPLACE TEMP TABLE movements AS
WITH joined AS (
    SELECT
        if(count(*) OVER (PARTITION BY book_row_id) = 1, book_row_id, bank_row_id) AS row_id,
        book_row_id, bank_row_id, book_cents * 0.01 AS book_amount, bank_cents * 0.01 AS bank_amount,
        row_number() OVER (PARTITION BY book_row_id ORDER BY bank_row_id) = 1 AS leads_book,
        row_number() OVER (PARTITION BY bank_row_id ORDER BY book_row_id) = 1 AS leads_bank
    FROM pairs
),

sided AS (
    SELECT
        joined.*, book.ledger, book.side, book.currency, book.is_fee OR bank.is_fee AS is_fee,
        book.is_staff OR bank.is_staff AS is_staff,
        book.paid_date AS book_date, bank.paid_date AS bank_date,
        coalesce(bank.entity, book.entity) AS entity,
        if(bank.party_key IN (SELECT party_key FROM traders), bank.party_key, coalesce(book.party_key, bank.party_key))
            AS party_key,
        coalesce(book.doc_id, bank.doc_id) AS doc_id,
        coalesce(book.invoice_no, bank.invoice_no) AS invoice_no,
        book.applies_to,
        nullif(concat_ws(' ', book.memo, nullif(bank.memo, book.memo)), '') AS memo,
        concat_ws(' ', book.entry_type, bank.entry_type) AS entry_type,
        coalesce(bank.bank_account_key, book.bank_account_key) AS bank_account_key,
        coalesce(bank.own_account, book.own_account) AS own_account
    FROM joined
    JOIN lines AS book ON book.row_id = book_row_id
    JOIN lines AS bank ON bank.row_id = bank_row_id
    UNION ALL BY NAME
    SELECT
        row_id, ledger, side, currency, is_fee, is_staff, entity, party_key, doc_id, invoice_no, applies_to, memo,
        entry_type, bank_account_key, own_account, true AS leads_book, true AS leads_bank,
        if(is_bank, NULL, row_id) AS book_row_id, if(is_bank, row_id, NULL) AS bank_row_id,
        if(is_bank, NULL, amount) AS book_amount, if(is_bank, amount, NULL) AS bank_amount,
        if(is_bank, NULL, paid_date) AS book_date, if(is_bank, paid_date, NULL) AS bank_date
    FROM lines
    WHERE row_id NOT IN (SELECT book_row_id FROM pairs UNION ALL SELECT bank_row_id FROM pairs)
),

decided AS (
    SELECT decision.row_id, ledger, entity, party_key
    FROM decided_documents AS decision
    JOIN first_lines ON known_as = document_row_id
)

SELECT
    sided.* EXCLUDE (leads_book, leads_bank) REPLACE (
        coalesce(of_book.party_key, of_bank.party_key, sided.party_key) AS party_key,
        coalesce(of_book.entity, of_bank.entity, sided.entity) AS entity
    ),
    coalesce(of_book.ledger, of_bank.ledger) AS decided_side,
    if(leads_book, in_books.amount, NULL) AS book_carried,
    if(leads_bank, at_bank.amount, NULL) AS bank_carried,
    if(leads_bank, at_bank.follows_statement_of, NULL) AS follows_statement_of
FROM sided
LEFT JOIN decided AS of_book ON of_book.row_id = book_row_id
LEFT JOIN decided AS of_bank ON of_bank.row_id = bank_row_id
LEFT JOIN carried AS in_books ON in_books.row_id = book_row_id
LEFT JOIN carried AS at_bank ON at_bank.row_id = bank_row_id;

DROP TABLE lines; DROP TABLE pairs; DROP TABLE carried

-- name: cash
INSERT INTO reports.cash BY NAME
WITH known AS (
    SELECT *, coalesce(book_amount, bank_amount) AS amount FROM movements WHERE coalesce(party_key, '') IN (FROM reached)
)

SELECT
    row_id, ledger, entity, currency, party AS counterparty, party_key AS counterparty_key,
    least(book_date, bank_date) AS paid_date, amount, doc_id, invoice_no, applies_to, memo, own_account, kind,
    book_row_id, book_date, book_amount, book_carried, bank_row_id, bank_date, bank_amount, bank_carried,
    follows_statement_of
FROM (${with_kinds});

DROP TABLE movements
