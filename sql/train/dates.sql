-- Dates: the month, the weekday and the hour are each a category. The year is never used, since new
-- rows lie beyond it.

-- A model's `feature`, `reads` and `count` rows for the parts of its dates. Days with no time have no
-- hour, and times with no day have nothing else.
CREATE OR REPLACE TEMP MACRO _nb_date_rows(evidence, kinds, given) AS TABLE
WITH
_nb_instants AS MATERIALIZED (
  SELECT e.feature, e.class, e.n, e.value, CASE WHEN e.type IN ('DATE', 'TIMESTAMP') THEN try_cast(e.value AS TIMESTAMP)
    ELSE _nb_read_date(e.value, _nb_input(e.feature, NULL)) END AS instant
  FROM query_table(evidence) e WHERE e.read_as = 'date'
),
_nb_spans AS (
  SELECT k.name, k.position, k.kind, k.note, bool_or(hour(i.instant) <> 0) AS has_hour,
    coalesce(bool_or(i.instant::DATE <> '1970-01-01'), true) AS has_day,
    CASE WHEN count(i.instant) = 0 THEN error('Column ''' || k.name || ''' holds no dates, but ''' || min(i.value)
      || '''. Write dates as 2024-01-31, or leave it out of dates.') END AS fault
  FROM query_table(kinds) k LEFT JOIN _nb_instants i ON i.feature = k.name
  WHERE k.read_as = 'date' GROUP BY k.name, k.position, k.kind, k.note
),
_nb_date_terms AS MATERIALIZED (
  SELECT s.*, p.part, format('{} ({})', s.name, p.part) AS term
  FROM _nb_spans s, query_table(given) g, unnest(['month', 'weekday', 'hour']) p(part)
  WHERE s.fault IS NULL
    AND _nb_wants_term(g.options, format('{} ({})', s.name, p.part), if(p.part = 'hour', s.has_hour OR NOT s.has_day, s.has_day))
)
SELECT t.term AS feature, unnest(['feature', 'reads']) AS section, unnest([t.kind, t.name]) AS value,
  unnest([t.position, 1]) AS position, unnest([t.note, t.part]) AS detail
FROM _nb_date_terms t
UNION ALL BY NAME
SELECT 'count' AS section, t.term AS feature, _nb_date_part(i.instant, t.part)::VARCHAR AS value, i.class, sum(i.n) AS n
FROM _nb_instants i JOIN _nb_date_terms t ON t.name = i.feature
WHERE isfinite(i.instant)
GROUP BY ALL;
