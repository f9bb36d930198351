-- Categories, and the parts of a date, which are counted like them.

-- `feature, index, key, value, spellings, stored`, in display order from 0. Spellings that match
-- are one value, shown by the commonest; `stored` lists them as the model holds them.
CREATE OR REPLACE TEMP MACRO _nb_categories(model) AS TABLE
WITH
_nb_spelt AS (
  SELECT v.feature, _nb_spelling(v.value) AS spelling, list(v.value) AS stored, sum(v.n) AS n,
    min(v.position) AS position
  FROM (SELECT m.feature, m.value, sum(m.n) AS n, min(m.position) AS position
        FROM query_table(model) m WHERE m.section IN ('count', 'given') AND m.value IS NOT NULL GROUP BY ALL) v
  GROUP BY ALL
),
_nb_merged AS (
  SELECT v.feature, _nb_key(v.spelling, s.case_sensitive) AS key, min(v.position) AS position,
    list(v.spelling ORDER BY (-v.n, v.spelling) ASC) AS spellings, flatten(list(v.stored)) AS stored
  FROM _nb_spelt v, _nb_settings(model) s
  GROUP BY ALL
)
SELECT v.feature,
  row_number() OVER (PARTITION BY v.feature ORDER BY (v.position, try_cast(v.key AS DOUBLE), v.key) ASC) - 1 AS index,
  v.key, v.spellings[1] AS value, v.spellings, v.stored
FROM _nb_merged v;

-- `feature, key, index`: the value that each accepted key stands for. A tick column has the value
-- (blank), as in a pivot table, and there a blank cell is that value.
CREATE OR REPLACE TEMP MACRO _nb_value_matches(categories) AS TABLE
FROM _nb_with_aliases(categories)
UNION ALL
SELECT v.feature, '', v.index FROM query_table(categories) v WHERE v.key = '(blank)';

-- What a month, weekday or hour is called. NULL for no such part. 2001 began on a Monday.
CREATE OR REPLACE TEMP MACRO _nb_part_name(part, number) AS CASE part
  WHEN 'month' THEN monthname(make_date(2001, number::INTEGER, 1))
  WHEN 'weekday' THEN dayname(make_date(2001, 1, number::INTEGER))
  WHEN 'hour' THEN format('{:02d}:00', number::INTEGER)
END;
