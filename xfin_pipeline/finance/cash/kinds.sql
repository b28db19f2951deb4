-- Each row of `known` with its kind: a person's word, else what its party and its memo show.
-- Within the CASE, the surest signs come first. A party's documents outweigh most words.
WITH described AS (
    SELECT
        known.*, party.party, party.core, party.is_internal,
        coalesce(sides IS NOT NULL OR has_legal_form, false) AS is_firm,
        -- Some statements have a description in place of a name.
        lower(concat_ws(' ', if(is_firm, NULL, party.party), memo, entry_type)) AS words,
        lower(coalesce(party.party, '')) AS who,
        if(known.ledger = 'receipts', 'customer', 'supplier') AS usual_kind,
        if(known.ledger = 'receipts', 'supplier', 'customer') AS refund_kind,
        coalesce(list_contains(sides, side), false) AS has_own_documents,
        sides IS NOT NULL AS has_documents,
        regexp_matches(words, '货款|发票|invoice|\binv\b') OR coalesce(applies_to, invoice_no) IS NOT NULL AS says_trade,
        NOT is_firm AND regexp_matches(words, '报销|差旅|备用金|(员工|个人)借款|\b(reimburs\w+|expense(s| claim| report)|travel advance)\b') AS says_staff,
        regexp_matches(
            words, '同名|(内部|资金|账户间)(划转|调拨|转账|归集)|[上下]拨|[结购]汇|\b((internal|intercompany) transfer|transfer (to|from) (savings|checking|acc(oun)?t)|own account|between accounts|sweep)\b'
        ) AS says_transfer,
        coalesce(of_book.kind, of_bank.kind) AS kind_of_row,
        of_party.kind AS kind_of_party
    FROM known
    LEFT JOIN (SELECT *, length(core) < length(name_key) AS has_legal_form FROM reports.parties WHERE name = party) AS party USING (party_key)
    LEFT JOIN (SELECT party_key, list(DISTINCT ledger) AS sides FROM traders GROUP BY ALL) USING (party_key)
    LEFT JOIN decided_kinds AS of_book ON of_book.subject = book_row_id
    LEFT JOIN decided_kinds AS of_bank ON of_bank.subject = bank_row_id
    LEFT JOIN (
        SELECT party_key, arg_max(kind, place) AS kind
        FROM decided_kinds JOIN reports.parties ON name_key = subject GROUP BY ALL
    ) AS of_party USING (party_key)
),

judged AS (
    SELECT *, CASE
        WHEN is_fee THEN 'fee'
        WHEN party = entity OR (is_internal AND NOT says_trade AND (says_transfer OR NOT has_documents)) THEN 'transfer'
        WHEN NOT has_documents AND bank_account_key IN (FROM own_accounts) THEN 'transfer'
        WHEN says_trade AND has_own_documents THEN usual_kind
        WHEN regexp_matches(words, '利息|[结付计]息|\binterest\b') AND NOT regexp_matches(words, '本[金息]') THEN 'interest'
        WHEN regexp_matches(words, '借款|拆借|放款|还贷|贷款(发放|本金|归还)|(资金|[短长]期|银行|归还)贷款|还本|\b(loans?|drawdown|principal|credit line|line of credit)\b')
            AND NOT coalesce(is_staff, false) AND NOT regexp_matches(words, '差旅|报销|备用金|员工|个人') THEN 'loan'
        WHEN regexp_matches(words, '保证金|押金|分红|股利|投资款|增资|注资|理财|补[助贴]款?$|\bdividends?\b|share capital')
            AND NOT regexp_matches(words, '质量?保|工资|差旅') THEN 'other'
        WHEN ledger = 'payments' AND (amount <= 500 OR NOT has_documents)
            AND regexp_matches(words, '手续费|汇划费|电汇费|工本费|(账户|网银|短信)\S{0,4}费|\b(bank|wire|transfer|account|monthly|service|maintenance) (fee|charge)s?\b')
            AND (bank_row_id IS NOT NULL OR NOT has_documents) THEN 'fee'
        WHEN has_own_documents THEN usual_kind
        -- Cash the wrong way is a refund, unless its own side's ledger is merely not imported.
        WHEN has_documents THEN if(
            regexp_matches(words, '退|refund|return') OR (bank_row_id IS NOT NULL AND side IN (SELECT ledger FROM traders)),
            refund_kind, usual_kind
        )
        WHEN says_trade AND NOT says_staff THEN usual_kind
        WHEN says_transfer THEN 'transfer'
        WHEN regexp_matches(who, '国家?金库|国库|税务|待报解|\b((hm|internal|inland|of) revenue|taxation)\b')
            OR regexp_matches(words, '[缴扣退完个]税|税[款费金]|(增值|所得|印花|附加|房产|城建|关)税|残保金|教育费附加|\b(tax(es)?|(vat|gst) (payment|return|refund|q\d)|hmrc|irs)\b')
            THEN if(regexp_matches(words, '社保|保险|公积金'), 'payroll', 'tax')
        WHEN regexp_matches(words, '工资|薪[资酬水金]|代发|奖金|年终奖|社保|社会保险|公积金|\b(payroll|salar(y|ies)|wages?|pension)\b')
            OR regexp_matches(who, '工资|社保|社会保险|公积金') THEN 'payroll'
        WHEN is_staff OR says_staff THEN 'staff'
        WHEN regexp_matches(words, '贷款|融资|贴现') OR regexp_matches(who, '贷款') THEN 'loan'
        WHEN bank_row_id IS NOT NULL AND regexp_matches(who, '银行|信用社|\bbank\b') THEN 'other'
        WHEN ledger = 'payments' AND who = '' AND regexp_matches(words, '服务费|管理费|收费|\b(fees?|charges?)\b') THEN 'fee'
        WHEN regexp_matches(words, '往来款|[取提]现|现金(存入|支取)|\batm\b') THEN 'other'
    END AS read_kind
    FROM described
)

SELECT
    *,
    CASE
        WHEN decided_side IS NOT NULL THEN if(decided_side = 'receivables', 'customer', 'supplier')
        WHEN kind_of_row IS NOT NULL THEN kind_of_row
        WHEN kind_of_party IS NOT NULL AND NOT is_fee
            THEN if(kind_of_party = refund_kind AND has_own_documents, usual_kind, kind_of_party)
        WHEN read_kind IS NOT NULL THEN read_kind
        WHEN party_key IN (SELECT party_key FROM judged WHERE read_kind IN ('loan', 'interest')) THEN 'loan'
        WHEN party_key IN (SELECT party_key FROM judged WHERE read_kind = 'staff') THEN 'staff'
        ELSE usual_kind
    END AS kind
FROM judged
