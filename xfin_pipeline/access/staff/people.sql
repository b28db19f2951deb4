-- Who is who. A person is a staff number within an entity, which is called `firm` here.
-- One row for each entry of the staff list, and for each way in which claims name a claimant.
-- `analysis.claims` stores this in the warehouse, where DuckDB 1.x must run it: it has no if().
WITH is_group AS (
    SELECT
        (SELECT count(DISTINCT coalesce(entity, '-')) FROM ledger.claims WHERE {is_imported}) > 1
        OR (SELECT count(DISTINCT coalesce(entity, '-')) FROM ledger.employees) > 1
),

lines AS MATERIALIZED (
    SELECT *, row_number() OVER () AS line, coalesce(employee_id, employee_name) AS known_as
    FROM (
        SELECT entity, employee_id, employee_name, bool_or({is_imported}) AS is_imported
        FROM {claims} GROUP BY ALL
    )
),

claimed_at_several AS (
    SELECT known_as FROM lines WHERE is_imported
    GROUP BY ALL HAVING count(DISTINCT coalesce(entity, '-')) > 1
),

holders AS (
    SELECT entity, employee_id, name, employee_id AS known_as, true AS by_number
    FROM ledger.employees
    UNION ALL
    SELECT entity, employee_id, name, name, false FROM ledger.employees
    UNION ALL
    SELECT entity, employee_id, employee_name, employee_id, true
    FROM lines
    WHERE entity IS NOT NULL AND employee_id NOT IN (SELECT employee_id FROM ledger.employees)
),

matches AS (
    SELECT
        line,
        coalesce(holders.entity, '-') AS firm,
        holders.employee_id AS number,
        lines.entity IS NOT DISTINCT FROM holders.entity AS is_same_entity,
        CASE
            WHEN lines.entity = holders.entity THEN 1
            WHEN by_number AND employee_name = name THEN CASE WHEN is_same_entity THEN 1 ELSE 2 END
            WHEN is_same_entity THEN 3
            WHEN lines.entity IS NOT NULL AND holders.entity IS NOT NULL THEN NULL
            -- Only one side states an entity. In a group, nothing else may speak against it.
            WHEN NOT (FROM is_group) THEN 4
            WHEN employee_name <> name THEN NULL
            WHEN lines.entity IS NULL OR lines.known_as NOT IN (FROM claimed_at_several) THEN 4
        END AS fit
    FROM lines
    JOIN holders ON holders.known_as = lines.known_as AND by_number = (lines.employee_id IS NOT NULL)
    QUALIFY fit = min(fit) OVER (PARTITION BY line)
),

-- A claim that fits two people equally is neither's.
owners AS (
    SELECT line, min(firm) AS firm, min(number) AS number
    FROM matches
    GROUP BY line
    HAVING count(DISTINCT (firm, number)) = 1
),

staff AS (
    SELECT
        coalesce(entity, '-') AS firm, employee_id AS number, entity, name, department, grade,
        manager_id, true AS is_listed
    FROM ledger.employees
),

everybody AS (
    SELECT false AS is_claimant, * FROM staff
    UNION ALL BY NAME
    SELECT
        true AS is_claimant, lines.entity, employee_id, employee_name,
        coalesce(owners.firm, lines.entity, '-') AS firm,
        coalesce(owners.number, employee_id) AS number,
        coalesce(employee_name, listed.name) AS name,
        department, grade, listed.number IS NOT NULL AS is_listed
    FROM lines
    LEFT JOIN owners USING (line)
    LEFT JOIN (
        SELECT firm, number, min(name) AS name, min(department) AS department, min(grade) AS grade
        FROM staff
        GROUP BY firm, number
    ) AS listed ON listed.firm = owners.firm AND listed.number = owners.number
)

SELECT
    *,
    CASE
        WHEN number IS NULL THEN name
        WHEN min(firm) OVER same_number = max(firm) OVER same_number THEN number
        ELSE number || '@' || firm
    END AS person_key
FROM everybody
WINDOW same_number AS (PARTITION BY number)
