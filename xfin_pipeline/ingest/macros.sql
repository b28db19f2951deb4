-- A macro is expanded, and its patterns compiled, at each use. So keep them small, and do not
-- wrap them in nullif(), which expands its argument twice.

-- name: macros
CREATE OR REPLACE TEMP MACRO visible(cell) AS
    nfc_normalize(regexp_replace(cell, '[\x00\x{200b}-\x{200f}\x{feff}]', '', 'g'));

-- A cell without padding, invisible characters, full-width forms, or the ="…" and leading
-- apostrophe that keep a number text. Chinese sentence punctuation stays as it is.
CREATE OR REPLACE TEMP MACRO unwrapped(cell) AS if(
    -- translate() takes 4 microseconds a cell, and most have no such form but brackets.
    regexp_matches(cell, '[${full_width}]'),
    translate(visible(cell), '${full_width}', '${half_width}'),
    visible(cell)
)
    .replace('（', '(')
    .replace('）', ')')
    .regexp_replace('^\s*(?:="(.*)"\s*$|[''`]([0-9]))', '\1\2')
    .regexp_replace('^\s+|\s+$', '', 'g');

-- A cell's text, or null if it is blank or only a dash. One test spares most cells all the work.
CREATE OR REPLACE TEMP MACRO cell_text(cell) AS CASE
    WHEN NOT regexp_matches(
        cell,
        '^[\s=''`/—–-]|\s$|[\x00\x{a0}\x{300}-\x{36f}\x{2009}-\x{200f}\x{202f}\x{3000}\x{feff}-\x{ffe5}]'
    ) THEN cell
    WHEN cell IS NOT NULL THEN regexp_extract_all(unwrapped(cell), '(?s)^.*[^=/—–-].*$')[1]
END;

-- Whether a cell is blank, or says that there is no value.
CREATE OR REPLACE TEMP MACRO is_placeholder(cell) AS cell IS NULL OR regexp_full_match(
    cell,
    '(?i)[\s="''*/／—–－\x{a0}\x{200b}\x{3000}-]*(n/?a|null|none|nan|nat|无|暂无|免税|不征税|0000-00-00.*)?[\s"]*'
);

-- Whether a cell holds a spreadsheet's error value.
CREATE OR REPLACE TEMP MACRO is_error(cell) AS CASE
    WHEN starts_with(cell, '#') THEN regexp_full_match(cell, '#([A-Z/0]+[!?]|N/A|#+) *')
    ELSE false
END;

-- An ISO date, which needs no parsing. The shape is tested first: a bare cast accepts too much.
CREATE OR REPLACE TEMP MACRO plain_date(cell) AS CASE
    WHEN cell LIKE '2___-__-__' OR cell LIKE '2___-__-__ __:__:__' THEN try_cast(cell AS DATE)
END;

-- Whether a number has no sign but a minus, no grouping, and a point that cannot be grouping.
CREATE OR REPLACE TEMP MACRO plain_number(cell) AS
    regexp_full_match(cell, '-?[0-9]{1,10}(\.[0-9][0-9]?)?');

-- Digits with a decimal point, less their grouping. Null unless that grouping is regular.
CREATE OR REPLACE TEMP MACRO ungrouped(digits) AS CASE
    WHEN regexp_full_match(
        digits,
        '([0-9]*|[1-9][0-9]{0,2}(([, ''][0-9]{3})+|(,[0-9]{2})+,[0-9]{3}))(\.[0-9]+)?'
    ) THEN translate(digits, ', ''', '')
END;

-- The ranges stand in for \pL, which takes milliseconds to compile at each use.
CREATE OR REPLACE TEMP MACRO has_letters(cell) AS
    regexp_matches(coalesce(cell, ''), '[A-Za-z\x{c0}-\x{1fff}\x{3040}-\x{d7ff}]');

-- Lower case, with letters and digits only, as the function of this name in words.py.
CREATE OR REPLACE TEMP MACRO plain_word(cell) AS
    regexp_replace(lower(cell), '[^0-9a-z\x{c0}-\x{1fff}\x{3040}-\x{d7ff}]', '', 'g');

-- Whether one of the cells, joined by \x1f, ends in a word for a total. Most skip the pattern.
CREATE OR REPLACE TEMP MACRO mentions_total(cell) AS CASE
    WHEN contains(cell, '计') OR contains(cell, 'otal') OR contains(cell, 'OTAL')
        THEN regexp_matches(cell, '(?i)(\b(sub)?totals?|[合小总累][ 　]*计)[ :：.]*(\x1f|$)')
    ELSE false
END;

-- How the row ids of a document begin. A row's id is stem-line.
CREATE OR REPLACE TEMP MACRO stem(identity) AS lower(hex(identity));

-- MD5 because it never changes, as hash() may. With one bit set, it has 16 hex digits. Ten million
-- documents collide in one ledger of 180,000, and even then are told apart by date and party.
CREATE OR REPLACE TEMP MACRO identity_of(text) AS
    (md5_number(text) >> 64)::UBIGINT | (1::UBIGINT << 63);

-- name: time_macros
-- The time of day in a cell. In a column of times, it may also be written 093005.
CREATE OR REPLACE TEMP MACRO clock_of(cell, is_time_column) AS CASE
    WHEN cell LIKE '2___-__-__ __:__:__' THEN try_cast(cell[12:] AS TIME)
    WHEN regexp_matches(cell, '\d[:：时]\d\d') THEN try(make_time(
        CASE
            WHEN regexp_matches(cell, '(?i)\d ?[ap]m\b|[上下]午')
                THEN regexp_extract(cell, '(\d\d?)[:：时]\d\d', 1)::INTEGER % 12
                + 12 * regexp_matches(cell, '(?i)\d ?pm\b|下午')::INTEGER
            ELSE regexp_extract(cell, '(\d\d?)[:：时]\d\d', 1)::INTEGER
        END,
        regexp_extract(cell, '\d[:：时](\d\d)', 1)::INTEGER,
        coalesce(try_cast(regexp_extract(cell, '\d[:：时]\d\d[:：分](\d\d)', 1) AS INTEGER), 0)
    ))
    ELSE try_strptime(
        regexp_extract(cell, '^\D*(?:\d{8}[ T]?)' || if(is_time_column, '?', '') || '(\d{6})\D*$', 1),
        '%H%M%S'
    )::TIME
END;

-- The time zone that follows a time: GMT, UTC+8, -05:00 or Asia/Tokyo.
CREATE OR REPLACE TEMP MACRO zone_of(cell) AS nullif(
    regexp_extract(
        cell,
        ':\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?\(?((?:GMT|UTC)? ?[+-]\d\d?(?::?\d\d)?|[A-Z]{3,4}|Z|[A-Za-z]+/[A-Za-z_]+)\)?\s*$',
        1
    ),
    ''
);

-- The day, in the home's time zone, of a time in another. Names that several zones share (CST, IST)
-- mean the home's own where they can. `parse_dates` has already moved ISO times with an offset.
CREATE OR REPLACE TEMP MACRO day_at_home(cell, day, clock, zone, home) AS CASE
    WHEN regexp_full_match(cell, '(?i)\s*\d{4}-\d\d-\d\d[t ][\d:.]+ ?(z|utc|[+-]\d\d(:?\d\d)?)\s*') THEN day
    WHEN contains(zone, '/') THEN coalesce(try(timezone(home, timezone(zone, day + clock)))::DATE, day)
    ELSE coalesce(timezone(home, timezone('UTC', day + clock - to_minutes((60 * CASE
        WHEN regexp_matches(zone, '[+-]\d') THEN if(contains(zone, '-'), -1, 1) * (
            try_cast(regexp_extract(zone, '[+-](\d\d?):?(\d\d)?$', 1) AS INTEGER)
            + coalesce(try_cast(regexp_extract(zone, '\d:?(\d\d)$', 1) AS INTEGER), 0) / 60
        )
        WHEN zone IN ('GMT', 'UTC', 'Z', 'WET') THEN 0
        WHEN zone IN ('BST', 'CET', 'WEST') THEN 1
        WHEN zone IN ('CEST', 'EET', 'SAST') THEN 2
        WHEN zone IN ('EEST', 'MSK') THEN 3
        WHEN zone = 'IST' AND NOT starts_with(home, 'Europe') THEN 5.5
        WHEN zone IN ('ICT', 'WIB') THEN 7
        WHEN zone IN ('HKT', 'SGT', 'MYT', 'PHT', 'AWST') THEN 8
        WHEN zone IN ('JST', 'KST') THEN 9
        WHEN zone = 'AEST' THEN 10
        WHEN zone = 'AEDT' THEN 11
        WHEN zone = 'NZST' THEN 12
        WHEN zone = 'NZDT' THEN 13
        WHEN zone = 'EDT' THEN -4
        WHEN zone IN ('EST', 'CDT') THEN -5
        WHEN zone = 'MDT' OR (zone = 'CST' AND NOT starts_with(home, 'Asia')) THEN -6
        WHEN zone IN ('MST', 'PDT') THEN -7
        WHEN zone = 'PST' THEN -8
    END)::INTEGER)))::DATE, day)
END;
