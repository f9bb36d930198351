-- Adding rows to a model must leave each column the role that training on all the rows would give it.

-- `position, name, kind, note, rows` for each column of a model that took its role from its values.
-- `rows` is how many of its values the model did not keep.
CREATE OR REPLACE TEMP MACRO _nb_judged_columns(model) AS TABLE
SELECT f.position, f.feature AS name, f.value AS kind, f.detail AS note,
  if(f.value IN ('text', 'ignored'), coalesce(m.rows, m.n), 0) AS rows
FROM query_table(model) f, (
  SELECT sum(m.n) FILTER (m.section = 'rows') AS rows, sum(m.n) FILTER (m.section = 'class') AS n,
    bool_or(m.section = 'offset') AS tuned
  FROM query_table(model) m) m
WHERE f.section = 'feature' AND NOT m.tuned
  AND regexp_matches(f.detail, '^(labels|numbers|only 0 and 1|sentences|mostly distinct|an identifier|row labels|it numbers|no values)');

-- A model's counts and moments as the statistics that they came from. Weights stand in for rows.
CREATE OR REPLACE TEMP MACRO _nb_as_statistics(model) AS TABLE
SELECT if(m.section = 'class', '_nb_rows', m.feature) AS name, m.value, m.n, false AS gap,
  greatest(round(m.n * s.scale), 1) AS rows,
  {mean: m.mean, variance: m.squares / m.n, low: r.low, high: r.high, fractions: coalesce(r.fractions, m.section = 'moments' OR NULL)} AS moments
FROM query_table(model) m
LEFT JOIN (
  SELECT r.feature, min(r.n) FILTER (r.value = 'low') AS low, max(r.n) FILTER (r.value = 'high') AS high,
    bool_or(r.value = 'fractions' AND r.n = 1) AS fractions
  FROM query_table(model) r WHERE r.section = 'range' GROUP BY r.feature) r ON r.feature = m.feature
CROSS JOIN (
  SELECT greatest(sum(s.n) FILTER (s.section = 'rows') / sum(s.n) FILTER (s.section = 'class'), 1) AS scale
  FROM query_table(model) s) s
WHERE m.section IN ('class', 'count', 'moments');

-- `name, kind, new_kind, note` for each column whose role the new rows would change, from their tidy statistics
-- and their _nb_named_roles. Values that the model did not keep are taken to be all different, as its reason
-- for not keeping them suggests; and rows may be numbered afresh.
CREATE OR REPLACE TEMP MACRO _nb_changed_roles(model, statistics, columns) AS TABLE
WITH
_nb_judged AS MATERIALIZED (
  SELECT j.*, c.name AS spelt, 'open' AS role, CASE
    WHEN j.kind = 'ignored' THEN c.type
    WHEN j.note LIKE 'numbers%' OR j.note = 'only 0 and 1' THEN 'DOUBLE'
    WHEN j.name IN (SELECT m.feature FROM query_table(model) m WHERE m.section = 'count' AND m.position > 0) THEN 'ENUM()'
    ELSE 'VARCHAR' END AS type
  FROM _nb_judged_columns(model) j JOIN query_table(columns) c ON lower(c.name) = lower(j.name)
  WHERE c.role <> 'open' OR (j.kind = 'ignored' AND j.note <> 'no values')
),
_nb_together AS (
  FROM _nb_as_statistics(model)
  UNION ALL BY NAME
  SELECT t.* REPLACE (coalesce(j.name, t.name) AS name)
  FROM query_table(statistics) t LEFT JOIN _nb_judged j ON j.spelt = t.name
  -- The model has a category's values, not its moments.
  WHERE j.kind IS DISTINCT FROM 'categorical' OR t.moments IS NULL
),
_nb_all_profiled AS MATERIALIZED (
  SELECT p.* REPLACE (coalesce(p.name, j.name) AS name,
    nullif(coalesce(p.rows, 0) + coalesce(j.rows, 0), 0) AS rows, coalesce(p.variety, 0) + coalesce(j.rows, 0) AS variety,
    p.numbers + coalesce(j.rows, 0) AS numbers,
    if(j.rows > 0 AND j.rows >= coalesce(p.rows, 0), [if(j.kind = 'text', 'a sentence of five words', 'label')], p.singles) AS singles),
    j.note = 'it numbers the rows' AND (p.rows IS NULL OR if(p.typed, p.high - p.low + 1, p.variety) = p.rows) AS numbered
  FROM _nb_profile('_nb_together') p FULL JOIN _nb_judged j ON j.name = p.name
),
-- What counts as a lone or a first column was settled when the model was trained.
_nb_to_judge AS (
  SELECT if(j.kind = 'ignored', j.position, NULL) AS position, j.name, j.type, j.role FROM _nb_judged j
  UNION ALL SELECT NULL, '_nb_none', '"NULL"', 'open'
),
_nb_context AS (SELECT []::VARCHAR[] AS identifiers, list(j.name) AS already_read FROM _nb_judged j)
SELECT j.name, j.kind, r.kind AS new_kind, r.note
FROM _nb_roles('_nb_to_judge', '_nb_all_profiled', '_nb_context') r
JOIN _nb_judged j ON j.name = r.name JOIN _nb_all_profiled p ON p.name = r.name
WHERE r.kind <> j.kind AND r.note <> 'no values' AND r.note NOT LIKE 'row labels%' AND p.numbered IS NOT true
  -- The model keeps no range by which to judge such an identifier again.
  AND j.note NOT LIKE '%evenly spread';

-- The model with a batch added, where the columns that had no values, named in `opened`, take the batch's roles.
CREATE OR REPLACE TEMP MACRO _nb_update_opening(model, batch, opened) AS TABLE
WITH _nb_reopened AS (
  SELECT m.* REPLACE (coalesce(b.value, m.value) AS value, coalesce(b.detail, m.detail) AS detail)
  FROM query_table(model) m
  LEFT JOIN query_table(batch) b ON b.section = 'feature'
    AND lower(b.feature) = if(m.section = 'feature' AND list_contains(opened::VARCHAR[], m.feature), lower(m.feature), NULL)
)
FROM _nb_update('_nb_reopened', batch);
