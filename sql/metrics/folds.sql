-- The macros that cross-validation uses.

-- A model's choices, with the statistics of `batch` in place of its own. Its classes keep their order, as text.
CREATE OR REPLACE TEMP MACRO _nb_recount(model, batch) AS TABLE
WITH
_nb_chosen AS (
  SELECT m.* REPLACE (m.class::VARCHAR AS class) FROM query_table(model) m
  WHERE NOT _nb_is_statistic(m.section) AND m.section NOT IN ('format', 'range', 'rows')
  UNION ALL BY NAME
  SELECT 'class' AS section, unnest(c.spellings)::VARCHAR AS class, 0 AS n, c.class_index AS position
  FROM _nb_classes(model) c
),
_nb_counted AS (SELECT m.* REPLACE (m.class::VARCHAR AS class) FROM query_table(batch) m)
FROM _nb_update('_nb_chosen', '_nb_counted');

-- The ways in which a text may give a point in time, each NULL if it does not: as a number, as a date
-- with the day or the month first, or as a period such as 2024-03 or 2024-Q1, which sorts as it is.
CREATE OR REPLACE TEMP MACRO _nb_ways_to_order(text) AS {
  number: _nb_parse_number(text),
  day_first: _nb_timestamp(_nb_trimmed(text), true),
  month_first: _nb_timestamp(_nb_trimmed(text), false),
  period: if(regexp_full_match(text, '\d{4}[- ](Q\d|[MW]?\d\d)'), text, NULL)};
