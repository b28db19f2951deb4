-- name: stage_rows
-- An alias that is used in its own SELECT is expanded again, so the costly ones have a step each.
-- AND and OR work out all their operands unless they stand under a WHEN, so the costly ones do.
DROP TABLE IF EXISTS temp.staged;  -- first, or an earlier attempt would keep its memory

CREATE TEMP TABLE staged AS
WITH typed AS (
    SELECT
        cells.*,
        ${values},
        if(${is_tidy}, surplus, concat_ws(chr(31), ${untidy_cells}, surplus)) AS untidy_text
    FROM (${cells}) AS cells ${joins}
),

-- A row with a date and an amount is nearly always data. Only the others are read cell by cell.
examined AS (
    SELECT
        *,
        ${has_unread_cell} AS has_unread_cell,
        ${is_dated} AS is_dated,
        ${is_priced} AS is_priced,
        mentions_total(untidy_text) AS mentions_total,
        if(${continues_document}, true, false) AS continues_document,
        CASE WHEN ${has_layout} AND (NOT (is_dated AND is_priced) OR mentions_total OR continues_document) THEN [
            text FOR text IN [cell_text(cell) FOR cell IN [${all_cells}, surplus]] IF text IS NOT NULL
        ] END AS texts
    FROM typed
),

described AS (
    SELECT
        *,
        CASE WHEN texts IS NOT NULL THEN is_priced AND ${has_only_numbers} END AS is_bare,
        CASE WHEN texts IS NOT NULL THEN list_aggr(texts, 'string_agg', chr(31)) END AS row_text,
        CASE WHEN mentions_total THEN regexp_matches(
            row_text, '(^|\x1f) *(本[日月页期年])?[合小总累][ 　]*计[ :：]*(\x1f|$)'
        ) END AS says_sum,
        CASE WHEN NOT is_dated AND NOT is_priced THEN [plain_word(text) FOR text IN texts] END AS text_keys,
        CASE WHEN NOT is_dated AND NOT is_priced THEN [plain_word(cell) FOR cell IN [${all_cells}]] END AS cell_keys
    FROM examined
),

classified AS (
    SELECT
        *,
        CASE
            WHEN texts IS NULL THEN 'data'
            WHEN len(texts) = 0 THEN 'blank'
            WHEN len([key FOR key IN text_keys IF key IN ${header_keys}]) >= least(2, len(texts))
                THEN if(${has_moved_header}, 'other_table', 'header')
            -- These mark a total even in a row with a date. "Total" alone does not: it is a supplier too.
            WHEN regexp_matches(
                concat_ws(chr(31), ${naming_cells}), '(?i)(^|\x1f)((grand|sub)[ -]?total|[合小总] *计)[:：]?(\x1f|$)'
            ) THEN 'total'
            WHEN says_sum AND NOT (is_dated AND ${names_document}) THEN 'total'
            WHEN NOT is_priced AND regexp_matches(
                row_text, '(?i)(期初|期末|上期|年初)余额|上年结转|(opening|closing) balance|(brought|carried) forward'
            ) THEN 'note'
            WHEN is_dated THEN if(is_priced AND continues_document, 'continued', 'data')
            -- "Total Produce" in the supplier's column is a supplier, and "Total for May" is not.
            WHEN len(list_filter(texts, lambda text: has_letters(text))) <= ${most_total_words}
                AND len(list_filter(texts, lambda text: regexp_matches(
                    replace(text, ' ', ''),
                    '([合小总累共]计|汇总)(行|金额)?[:：]?(\(.*\))?$|^[合小总共]计[:：(]|^共计?\d+[笔条]'
                    || '|[壹贰叁肆伍陆柒捌玖拾佰仟][万亿]?[元圆]'
                ) OR regexp_matches(
                    text, '(?i)\b(sub)?totals?\W*$|^\W*(grand |sub.?)?totals? (for|of|spen|amount|pa|val|exp)'
                ) OR (
                    regexp_matches(text, '(?i)^\W*(grand |sub.?)?totals?\b|^sum\b') AND text NOT IN [${parties}]::TEXT[]
                ))) > 0 THEN 'total'
            WHEN is_priced AND continues_document THEN 'continued'
            WHEN is_priced THEN if(is_bare, 'total', 'data')
            WHEN ${is_note} THEN 'note'
            ELSE 'data'
        END AS kind,
        CASE
            WHEN NOT ${has_layout} THEN NULL
            WHEN says_sum THEN 'says_sum'
            WHEN mentions_total THEN 'label'
            WHEN is_bare THEN 'bare'
            WHEN ${has_no_party} THEN 'no_party'
        END AS total_hint
    FROM described
),

completed AS (
    SELECT * REPLACE (if(kind IN ('data', 'continued'), total_hint, NULL) AS total_hint, ${defaults})
    FROM (${continued})
),

checked AS (
    SELECT
        *,
        CASE WHEN kind = 'data' THEN ${fault} END AS fault,
        ${document_id} AS document_id,
        concat_ws(',', ${extra}) AS extra_members
    FROM (SELECT *, ${keys} FROM (${signed}))
)

SELECT
    source_row,
    ledger,
    if(fault IS NULL, kind, 'rejected') AS kind,
    if(kind = 'data', fault, [NULL, NULL, replace(row_text, chr(31), ' | ')]) AS fault,
    identity_of(CASE
        WHEN document_id IS NULL THEN concat_ws(chr(31), ledger, 'entity=' || entity, ${content})
        ELSE concat(concat_ws(chr(31), ledger, 'entity=' || entity, 'id='), document_id)
    END) AS identity,
    document_id IS NOT NULL AS has_id,
    total_hint,
    has_unread_cell,
    CASE WHEN extra_members <> '' THEN concat('{', extra_members, '}') END AS extra,
    ${kept}
FROM checked

-- name: is_note_in_list
-- In a list without money, a note is what stands alone and is no identifier.
regexp_matches(coalesce(${id}, texts[1]), '${remark}')
OR (len(texts) = 1 AND regexp_matches(${id}, '\S\s+\S+\s|^[^A-Za-z0-9]+$|^共'))

-- name: continue_documents
-- A document's later lines take what they leave blank from its first line.
WITH lines AS (
    SELECT
        *,
        last_value(
            CASE WHEN kind IN ('data', 'total') THEN struct_pack(kind, ${fields}) END IGNORE NULLS
        ) OVER (ORDER BY source_row) AS first_line
    FROM classified
)

SELECT * EXCLUDE (first_line, follows) REPLACE (
    if(kind = 'continued', 'data', kind) AS kind, ${inherited}
)
FROM (
    SELECT
        *,
        kind = 'continued' AND first_line.kind = 'data'
        AND (${id} IS NULL OR ${id} = first_line.${id}) AS follows
    FROM lines
)

-- name: sign_rows
-- A credit note takes its amount off, and what was cancelled or never sent does not count.
SELECT
    * REPLACE (
        if(is_negated, -amount, amount) AS amount,
        if(is_negated, -net_amount, net_amount) AS net_amount,
        if(is_negated, -tax_amount, tax_amount) AS tax_amount,
        CASE
            WHEN kind <> 'data' THEN kind
            WHEN amount IS NULL AND NOT is_dated AND coalesce(line_amount, quantity, net_amount) IS NOT NULL
                THEN 'line'
            ${skipped}
            ELSE kind
        END AS kind,
        ${paid_columns}
    ),
    amount AS written,
    ${paid} AS written_paid,
    ${is_reversal} AS is_reversal,
    '${ledger}' AS ledger
FROM (
    SELECT *, coalesce(${is_negated}, false) AS is_negated
    FROM (SELECT * REPLACE (${gross} AS amount) FROM completed)
)

-- name: paid_columns
-- The date of a part payment settles nothing.
if(balance <> 0, NULL, settled_date) AS settled_date,
-- A settled date says more than this could. The balance goes before the paid column, since it
-- also reflects credits and write-offs.
nullif(if(is_negated, -1, 1) * CASE
    WHEN settled_date IS NOT NULL AND coalesce(balance, 0) = 0 THEN NULL
    WHEN state = 'paid' THEN amount
    WHEN amount < 0 THEN -coalesce(abs(amount) - abs(balance), abs(paid_amount))
    WHEN is_negated THEN coalesce(amount - abs(balance), abs(paid_amount))
    ELSE coalesce(amount - balance, abs(paid_amount))
END, 0)::DECIMAL(18, 2) AS paid_amount

-- name: mark_subtotals
-- A row with a `total_hint` is a total if it adds up the run of rows since the last such row. To rule out
-- chance, half of the rows with the same hint must add up, and one of them a run of several rows.
UPDATE staged
SET kind = 'total', fault = [NULL, NULL, concat_ws(' | ', ${party}, amount)]
WHERE kind <> 'total' AND source_row IN (
    WITH amounts AS (
        SELECT
            source_row,
            amount,
            total_hint,
            if(total_hint IS NULL, kind = 'total', total_hint <> 'no_party' OR kind = 'rejected') AS ends_run
        FROM staged
        WHERE kind IN ('data', 'rejected', 'total') AND amount IS NOT NULL
    ),

    run_ends AS (
        SELECT
            *,
            sum(if(ends_run, 0, amount)) OVER (ORDER BY source_row) AS sum_above,
            count(*) FILTER (NOT ends_run) OVER (ORDER BY source_row) AS rows_above,
            rows_above = count(*) FILTER (NOT ends_run) OVER () AS is_at_foot
        FROM amounts
        QUALIFY ends_run
    ),

    runs AS (
        SELECT
            *,
            rows_above - lag(rows_above, 1, 0) OVER (ORDER BY source_row) AS length,
            amount IN (sum_above, sum_above - lag(sum_above, 1, 0) OVER (ORDER BY source_row))
            AND amount <> 0 AS adds_up
        FROM run_ends
    ),

    -- Lone amounts within the file are all subtotals, or all later lines of their documents.
    bare_rows AS (
        SELECT coalesce(avg(adds_up::INT) <= 0.5, false) AS has_bare_lines
        FROM runs
        WHERE total_hint = 'bare' AND NOT is_at_foot
    )

    SELECT source_row
    FROM runs, bare_rows
    QUALIFY CASE total_hint
        WHEN 'bare' THEN NOT has_bare_lines OR (is_at_foot AND amount >= sum_above)
        WHEN 'says_sum' THEN adds_up
        ELSE adds_up
            AND avg(adds_up::INT) OVER (PARTITION BY total_hint) >= 0.5
            AND bool_or(adds_up AND length > 1) OVER (PARTITION BY total_hint)
    END
)

-- name: mark_closing_total
-- The last row, if it has a hint, is a total when it adds up all the others. That holds even where its
-- date was filled down. Naming no party counts only among three or more rows that all name one.
UPDATE staged
SET kind = 'total', fault = [NULL, NULL, concat_ws(' | ', ${party}, amount)]
FROM (
    SELECT
        max(source_row) AS last_row,
        sum(amount) FILTER (kind = 'data') AS total,
        count(*) AS rows,
        count(*) FILTER (total_hint = 'no_party') AS without_party
    FROM staged
    WHERE kind IN ('data', 'rejected')
)
WHERE
    source_row = last_row
    AND amount <> 0
    AND amount * if(kind = 'data', 2, 1) = total
    AND CASE total_hint WHEN 'label' THEN rows > 2 WHEN 'no_party' THEN rows > 3 AND without_party = 1 END

-- name: compare_sheets
-- Each sheet's documents, and whether an earlier sheet has them too, with the same total or another.
CREATE OR REPLACE TEMP TABLE sheet_documents AS
SELECT
    *,
    count(*) OVER (PARTITION BY sheet) AS sheet_size,
    min(sheet) OVER (PARTITION BY identity, day, total) AS first_sheet,
    has_id AND sheet = first_sheet AND sheet > min(sheet) OVER (PARTITION BY identity, day) AS differs
FROM (
    SELECT
        source_row // ${offset} AS sheet,
        identity,
        bool_or(has_id) AS has_id,
        min(${day}) AS day,
        sum(${amount}) AS total
    FROM staged
    WHERE kind = 'data'
    GROUP BY ALL
);

-- The first sheet on which most documents differ so.
SELECT sheet FROM sheet_documents
GROUP BY sheet
HAVING count(*) > 1 AND 2 * count(*) FILTER (differs) > count(*)
ORDER BY sheet

-- name: mark_repeated_rows
-- A document that an earlier sheet has with the same total is that document again. Rows without
-- an id may be equal by chance, so they are repeats only if several are, and half of either sheet.
UPDATE staged
SET kind = 'repeated', fault = NULL
FROM (
    SELECT later.*
    FROM sheet_documents AS later
    JOIN (SELECT DISTINCT sheet, sheet_size FROM sheet_documents) AS earlier
        ON earlier.sheet = later.first_sheet
    WHERE later.sheet > later.first_sheet
    QUALIFY later.has_id OR 2 * count(*) OVER (PARTITION BY later.sheet, later.first_sheet)
        > greatest(least(later.sheet_size, earlier.sheet_size), 2)
) AS repeats
WHERE
    kind = 'data'
    AND staged.identity = repeats.identity
    AND staged.source_row // ${offset} = repeats.sheet
