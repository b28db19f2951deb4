-- History is never read wide. A statement finds its rows by one key column, and fetches them by `row_position`:
-- a join on that alone makes DuckDB skip every block that has none of them.

-- name: define_held_rows
CREATE OR REPLACE TEMP VIEW held AS SELECT * RENAME (rowid AS row_position) FROM stored.${ledger}_with_rowid

-- name: start_change_set
CREATE OR REPLACE TEMP TABLE upserts (
    source_row BIGINT, line BIGINT, is_another_document BOOLEAN, key VARCHAR, change VARCHAR, replaces VARCHAR
);
CREATE OR REPLACE TEMP TABLE outgoing (row_position BIGINT, import_id VARCHAR, row_id VARCHAR, change VARCHAR)

-- name: locate_rows
CREATE OR REPLACE TEMP TABLE located AS
SELECT
    row_position,
    try_cast('0x' || row_id[:16] AS UBIGINT) AS identity,
    try_cast(row_id[18:] AS BIGINT) AS line
FROM held
WHERE ${key} IN (${keys})

-- name: adopt_corrected_rows
-- A row without an id is known by its content, so a corrected one would be new. But an invoice
-- number, with its party, dates and sign, names one bill. Where the file has as many lines of it
-- as the ledger, those that the ledger lacks take the place of those that the file lacks.
UPDATE staged
SET identity = corrected.identity
FROM (
    WITH bills AS (
        SELECT
            *,
            hash(entity, invoice_key, counterparty_key, issue_date, due_date, amount < 0) AS bill,
            count(*) OVER (PARTITION BY is_new, bill) AS lines,
            count(DISTINCT is_new) OVER (PARTITION BY identity) = 2 AS is_found
        FROM (
            SELECT true AS is_new, * FROM incoming WHERE NOT has_id
            UNION ALL BY NAME
            SELECT false AS is_new, *
            FROM held JOIN located USING (row_position)
            WHERE ${document_id} IS NULL AND import_id NOT IN (${pages})
        )
        WHERE invoice_key IS NOT NULL
    ),

    unmatched AS (
        SELECT *, row_number() OVER (PARTITION BY is_new, bill ORDER BY source_row, identity) AS turn
        FROM bills
        WHERE NOT is_found
    )

    SELECT new.source_row, old.identity
    FROM unmatched AS new
    JOIN unmatched AS old USING (bill, lines, turn)
    WHERE new.is_new AND NOT old.is_new
) AS corrected
WHERE staged.source_row = corrected.source_row

-- name: fetch_known_rows
-- The ledger's rows that share an identity with a row of the file.
CREATE OR REPLACE TEMP TABLE known AS
SELECT
    row_position,
    row_id,
    import_id,
    source_row AS old_row,
    identity,
    line,
    ${document_id} IS NOT NULL AS has_id,
    ${document_key} AS key,
    ${traits}
FROM held JOIN located USING (row_position)

-- name: pair_repeated_documents
-- Exports overlap, so most known documents come again line for line: unchanged or, if they have an id,
-- with at most a new status. They are paired as they stand, and left out of the matching.
INSERT INTO upserts BY NAME
WITH old AS (SELECT row_id, identity, line, ${document_key} AS key, ${traits} FROM held JOIN located USING (row_position)),

new AS (
    SELECT source_row, identity, has_id, content, account, everything,
        row_number() OVER (PARTITION BY identity ORDER BY source_row) AS line
    FROM (SELECT source_row, identity, has_id, ${traits} FROM incoming SEMI JOIN located USING (identity))
)

SELECT source_row, line, key, if(old.everything = new.everything, 'unchanged', 'updated') AS change, row_id AS replaces
FROM old FULL JOIN new USING (identity, line)
QUALIFY bool_and(coalesce(
    old.everything = new.everything
    OR (has_id AND old.content = new.content AND old.account IS NOT DISTINCT FROM new.account),
    false
)) OVER (PARTITION BY identity);

INSERT INTO outgoing
SELECT row_position, import_id, row_id, 'updated'
FROM held SEMI JOIN located USING (row_position)
WHERE row_id IN (SELECT replaces FROM upserts WHERE change = 'updated');

DELETE FROM located WHERE identity IN (SELECT identity FROM incoming SEMI JOIN upserts USING (source_row))

-- name: find_new_documents
-- The documents of several lines that the ledger does not know. Most have their lines together and on
-- one day. Such a line's number is its distance from `first_row`, which takes no sorting.
CREATE OR REPLACE TEMP TABLE new_documents AS
SELECT
    identity,
    CASE
        WHEN max(source_row) - min(source_row) < count(*) AND min(${day}) IS NOT DISTINCT FROM max(${day})
            THEN min(source_row)
    END AS first_row
FROM incoming
WHERE ${is_new}
GROUP BY identity
HAVING count(*) > 1

-- name: number_scattered_lines
-- The lines of the other new documents. First lines are left out, to save room.
INSERT INTO upserts
SELECT
    source_row,
    row_number() OVER document AS line,
    coalesce(day <> first_value(day) OVER document AND party <> first_value(party) OVER document, false)
        AS is_another_document,
    CASE
        WHEN ${tells_years_apart} AND NOT is_another_document AND has_id
            AND year(day) <> year(first_value(day) OVER document)
            AND abs(day - first_value(day) OVER document) > 180
            THEN number || '/' || year(day)
    END AS key,
    'added' AS change,
    NULL::VARCHAR AS replaces
FROM (
    SELECT source_row, identity, has_id, ${traits}
    FROM incoming
    WHERE identity IN (SELECT identity FROM new_documents WHERE first_row IS NULL)
)
WINDOW document AS (PARTITION BY identity ORDER BY source_row)
QUALIFY line > 1

-- name: match_documents
-- Rows that share an identity may still be different documents. This groups both sides' rows into
-- documents, and judges each pair: 'same', 'continued' on another page, 'unsure' or 'other'.
CREATE OR REPLACE TEMP TABLE compared AS
WITH both_sides AS (
    SELECT
        false AS is_new,
        import_id IN (${pages}) AS is_page,
        *,
        CASE WHEN import_id IN (FROM earlier_pulls) THEN row_id IN (SELECT row_id FROM retired) END AS is_retired
    FROM known
    WHERE is_retired IS NOT false
    UNION ALL BY NAME
    SELECT true AS is_new, false AS is_page, source_row, identity, has_id, ${traits}
    FROM incoming
    WHERE identity IN (SELECT identity FROM known)
)

SELECT
    *,
    bool_and(has_id) OVER identical AS is_numbered,
    -- Without an id, a trait tells rows apart only if every one of them has it.
    if(is_numbered, hash(identity, party, account, ${period}, is_page), hash(
        identity,
        if(bool_and(party IS NOT NULL) OVER identical, party, NULL),
        if(bool_and(account IS NOT NULL) OVER identical, account, NULL),
        if(bool_and(clock IS NOT NULL) OVER identical, clock[:5], NULL),
        -- Spreadsheets drop the seconds when they save a CSV.
        CASE
            WHEN bool_and(clock IS NOT NULL) OVER identical
                AND bool_and(clock[7:] <> '00') OVER (PARTITION BY identity, clock[:5]) THEN clock
        END,
        if(${tells_remarks_apart}, remarks, NULL)
    )) AS document
FROM both_sides
WINDOW identical AS (PARTITION BY identity);

CREATE OR REPLACE TEMP TABLE verdicts AS
WITH documents AS (
    SELECT
        is_new, identity, document, is_page, coalesce(bool_and(is_retired), false) AS is_retired,
        min(party) AS party, min(account) AS account, min(day) AS day, sum(money) AS total,
        min(number) AS number, min(key) AS key, count(*) AS lines,
        list(content) AS contents, list(shape) AS shapes,
        min(source_row) AS first_row, max(old_row) AS last_row, arg_max(import_id, old_row) AS import_id
    FROM compared
    WHERE is_numbered
    GROUP BY ALL
),

pairs AS (
    SELECT
        old.document AS old_document,
        new.document,
        old.key,
        old.is_page,
        new.first_row,
        new.number,
        coalesce(abs(new.day - old.day), 0) AS gap,
        coalesce(year(new.day) <> year(old.day), false) AS is_other_year,
        coalesce(new.party <> old.party, false) AS is_other_party,
        contains(new.party, old.party) OR contains(old.party, new.party) AS is_respelt,
        new.total <> old.total AS is_other_total,
        -- A short number may start again. One that holds a date, or is long, does not.
        strlen(ltrim(regexp_replace(new.number, '[^0-9]', '', 'g'), '0')) < 6 AS is_serial,
        new.first_row = file.first_row AND old.last_row = ends.last_row AS adjoins,
        list_has_all(new.contents, old.contents)
        AND (new.lines = old.lines OR (new.lines > old.lines AND NOT adjoins)) AS repeats_it,
        NOT ${is_cash} AND NOT list_has_any(new.contents, old.contents) AND is_other_total
        AND (old.lines > new.lines OR NOT list_has_any(new.shapes, old.shapes))
        AND adjoins AS is_at_page_break,
        CASE
            WHEN new.account <> old.account THEN 'other'
            WHEN is_other_party AND gap > 0 THEN 'other'
            WHEN is_other_party AND is_other_total THEN if(is_respelt, 'unsure', 'other')
            WHEN is_other_party AND is_serial AND NOT is_respelt THEN 'unsure'
            WHEN gap = 0 THEN if(is_at_page_break AND NOT old.is_page, 'unsure', 'same')
            WHEN is_other_year AND gap > 180 THEN 'other'
            WHEN NOT is_serial THEN 'same'
            WHEN is_other_year AND (is_other_total OR gap >= 28) THEN 'other'
            ELSE ${within_a_year}
        END AS guess,
        -- A database has said that it changed this document, so there is nothing to ask.
        if(old.is_retired AND (guess = 'unsure' OR count(*) OVER (PARTITION BY new.identity) = 1), 'same', guess)
            AS verdict
    FROM documents AS new
    JOIN documents AS old ON new.is_new AND NOT old.is_new AND new.identity = old.identity
    JOIN (
        SELECT import_id, max(source_row) AS last_row
        FROM held SEMI JOIN known USING (import_id)
        GROUP BY import_id
    ) AS ends ON ends.import_id = old.import_id
    CROSS JOIN (SELECT min(source_row) AS first_row FROM incoming) AS file
),

-- The pages of one export share no whole document. Files that do are overlapping exports.
overlap AS (SELECT coalesce(bool_or(is_page AND repeats_it AND verdict = 'same'), false) AS found FROM pairs)

SELECT
    old_document, document, key, first_row, number, gap, is_other_party,
    CASE
        WHEN is_page AND verdict <> 'other' AND NOT repeats_it AND NOT overlap.found AND ${has_lines}
            THEN if(verdict = 'same', 'continued', 'other')
        ELSE verdict
    END AS verdict
FROM pairs, overlap
WHERE pairs.verdict <> 'other'
-- A document that is found as it was is not also another one of a near date.
QUALIFY (gap = 0 AND NOT is_other_party) OR NOT (
    bool_or(gap = 0 AND NOT is_other_party) OVER (PARTITION BY old_document)
    OR (is_serial AND bool_or(gap = 0 AND NOT is_other_party) OVER (PARTITION BY document))
)

-- name: find_replaced_rows
-- The known rows that the file speaks of, and its own rows, each under the file's document.
CREATE OR REPLACE TEMP TABLE replaced AS
SELECT compared.* REPLACE (coalesce(same.document, compared.document) AS document, is_numbered AS has_id)
FROM compared
LEFT JOIN (
    SELECT old_document, arg_min(document, (gap, first_row)) AS document
    FROM verdicts
    WHERE verdict IN (${replacing})
    GROUP BY old_document
) AS same ON same.old_document = compared.document
WHERE NOT is_new AND if(
    is_numbered,
    same.document IS NOT NULL,
    compared.document IN (SELECT document FROM compared WHERE is_new)
);

CREATE OR REPLACE TEMP TABLE arriving AS
SELECT compared.* REPLACE (
    CASE WHEN is_numbered THEN coalesce(kept.key, concat_ws('/', number, party, ${period})) END AS key
),
is_numbered AND kept.document IS NULL AS is_other
FROM compared
LEFT JOIN (
    SELECT document, min(key) AS key
    FROM verdicts
    WHERE verdict IN (${replacing}, 'continued') OR (verdict = 'unsure' AND gap = 0 AND NOT is_other_party)
    GROUP BY document
) AS kept USING (document)
WHERE is_new

-- name: first_edition_replaced_rows
-- Known rows that the file speaks of. One whose date and party both differ from those of every
-- row with its id belongs to another document.
CREATE OR REPLACE TEMP TABLE arriving AS
SELECT source_row, identity, ${traits}, 0 AS document, NULL::VARCHAR AS key
FROM incoming
WHERE identity IN (SELECT identity FROM known);

CREATE OR REPLACE TEMP TABLE replaced AS
SELECT *, 0 AS document
FROM known
WHERE
    day IS NULL OR party IS NULL
    OR identity IN (SELECT identity FROM arriving WHERE party IS NULL)
    OR EXISTS (FROM arriving WHERE arriving.identity = known.identity AND arriving.day = known.day)
    OR EXISTS (
        FROM arriving WHERE arriving.identity = known.identity AND arriving.party = known.party
    )

-- name: pair_known_lines
-- A line keeps its row id: lines with equal content are paired first, then the rest in order.
-- What is left of the file's lines is numbered after the document's last line.
INSERT INTO upserts
WITH documents AS (
    SELECT
        identity,
        max(line) AS last_line,
        arg_min_null(day, line) AS first_day,
        arg_min_null(party, line) AS first_party
    FROM known
    GROUP BY identity
),

old AS (
    SELECT
        *,
        coalesce(day <> first_day AND party <> first_party, false) AS is_another_document,
        row_number() OVER (PARTITION BY identity, document, content ORDER BY line) AS occurrence
    FROM replaced JOIN documents USING (identity)
),

new AS (
    SELECT
        *,
        coalesce(day <> first_day AND party <> first_party, false) AS is_another_document,
        row_number() OVER (PARTITION BY identity, document, content ORDER BY source_row) AS occurrence
    FROM arriving JOIN documents USING (identity)
),

equal AS (
    SELECT new.source_row, old.row_id, old.line, old.everything
    FROM new JOIN old USING (identity, document, content, occurrence)
),

old_rest AS (
    SELECT *, row_number() OVER (PARTITION BY identity, ${pairing} ORDER BY line) AS turn
    FROM old ANTI JOIN equal USING (row_id)
),

new_rest AS (
    SELECT
        *, row_number() OVER (PARTITION BY identity, ${pairing} ORDER BY source_row) AS turn
    FROM new ANTI JOIN equal USING (source_row)
),

pairs AS (
    FROM equal
    UNION ALL
    SELECT new_rest.source_row, old_rest.row_id, old_rest.line, old_rest.everything
    FROM new_rest JOIN old_rest USING (identity, ${pairing}, turn)
)

SELECT
    source_row,
    coalesce(pairs.line, last_line + row_number() OVER (
        PARTITION BY identity, pairs.line IS NULL ORDER BY source_row
    )) AS line,
    ${is_other} AS is_another_document,
    key,
    CASE
        WHEN pairs.line IS NULL THEN 'added'
        WHEN pairs.everything = new.everything THEN 'unchanged'
        ELSE 'updated'
    END AS change,
    pairs.row_id AS replaces
FROM new LEFT JOIN pairs USING (source_row)

-- name: count_lookalike_rows
-- Rows without an id that were paired with a known row, and those of them that say something else
-- in an unmapped column.
SELECT
    (SELECT count(replaces) FROM upserts) AS paired,
    count(*) FILTER (conflicts) AS conflicting,
    min(source_row) FILTER (conflicts) AS example,
    coalesce(bool_and(is_page) FILTER (conflicts), false) AS is_page
FROM (
    SELECT
        upserts.source_row,
        replaced.is_page,
        NOT replaced.has_id AND replaced.is_retired IS NULL AND ${lacks_invoice_no}
        AND NOT json_contains(arriving.remarks, replaced.remarks)
        AND NOT json_contains(replaced.remarks, arriving.remarks) AS conflicts
    FROM upserts
    JOIN replaced ON replaced.row_id = upserts.replaces
    JOIN arriving ON arriving.source_row = upserts.source_row
    JOIN incoming ON incoming.source_row = upserts.source_row
)

-- name: add_updated_rows
INSERT INTO outgoing
SELECT row_position, import_id, row_id, 'updated'
FROM replaced
WHERE row_id IN (SELECT replaces FROM upserts WHERE change = 'updated')

-- name: add_outgoing
-- Those of the rows that no row of the file replaces. The statements below select them.
INSERT INTO outgoing
SELECT row_position, import_id, row_id, '${change}'
FROM (${rows}) AS gone
WHERE row_id NOT IN (SELECT row_id FROM outgoing) AND NOT EXISTS (FROM upserts WHERE replaces = gone.row_id)

-- name: follow_source
-- The rows of a source's earlier pulls go if this pull retires them, and for no other reason.
DELETE FROM outgoing WHERE import_id IN (FROM earlier_pulls) AND row_id NOT IN (SELECT row_id FROM retired);

INSERT INTO outgoing
SELECT row_position, import_id, row_id, 'removed'
FROM retired ANTI JOIN outgoing USING (row_id) ANTI JOIN upserts ON replaces = row_id
WHERE ledger = '${ledger}'

-- name: dropped_lines
-- Lines that a document no longer has. If one of its lines was rejected, we cannot know.
FROM replaced WHERE has_id AND identity NOT IN (SELECT identity FROM staged WHERE kind = 'rejected')

-- name: closed_rows
-- What an earlier file showed as standing, and this one as cancelled, failed or reversed.
FROM known
SEMI JOIN (SELECT identity, has_id, ${traits} FROM void_rows) AS void
    ON void.identity = known.identity
    AND coalesce(void.account = known.account, true)
    AND coalesce(void.party = known.party, true)
    AND (void.day = known.day OR (void.has_id AND NOT ${is_statement} AND abs(void.day - known.day) < 28))
    AND (void.money = known.money OR NOT ${is_statement})
    AND (void.has_id OR coalesce(void.clock[:5] = known.clock[:5], true))
WHERE import_id NOT IN (${pages})

-- name: first_edition_closed_rows
FROM held
SEMI JOIN (FROM staged WHERE kind = 'closed' AND has_id) AS closed
    ON stem(closed.identity) = left(held.row_id, 16)
    AND closed.paid_date = held.paid_date
    AND closed.amount = held.amount

-- name: voided_invoices
-- A row without an id is known by its content, but many systems set a void invoice's amount to zero.
FROM held
SEMI JOIN (FROM void_rows WHERE NOT has_id AND coalesce(amount, 0) = 0) AS void
    ON void.invoice_key = held.invoice_key
    AND void.counterparty_key = held.counterparty_key
    AND void.issue_date = held.issue_date
    AND void.entity IS NOT DISTINCT FROM held.entity

-- name: orphaned_fees
-- The fees of entries that did not go through after all.
FROM held
SEMI JOIN (FROM staged WHERE kind IN ('closed', 'reversed', 'offset')) AS void
    ON stem(identity_of(void.identity || 'fee')) = left(held.row_id, 16) AND void.${day} = held.${day}

-- name: orphaned_refunds
-- A refund that was imported before the statement that shows its purchase as closed.
FROM held
SEMI JOIN (FROM staged WHERE kind IN ('closed', 'reversed', 'offset') AND ledger <> '${ledger}') AS void
    ON void.doc_id = split_part(replace(held.doc_id, '*', '_'), '_', 1)
    AND void.doc_id <> held.doc_id
    AND void.amount >= held.amount

-- name: settled_rows
-- A snapshot lists all open items: its entities' other documents have been settled.
FROM held
WHERE
    settled_date IS NULL
    AND issue_date <= DATE '${snapshot}'
    AND coalesce(entity, '') IN (${entities})
    AND import_id NOT IN (${pages})
    AND NOT EXISTS (FROM staged WHERE kind = 'rejected' AND stem(identity) = left(held.row_id, 16))
