-- Cross-validation: a model's choices, with the statistics of other rows. Classes are text here.

-- What a model has chosen or been told, with none of what it has counted. It has the classes of the
-- table `classes` (a result of _nb_classes), in that order and with no rows, so that no fold lacks one.
CREATE OR REPLACE TEMP MACRO _nb_emptied(model, classes) AS TABLE
SELECT m.* REPLACE (m.class::VARCHAR AS class) FROM query_table(model) m
WHERE NOT _nb_is_statistic(m.section) AND m.section NOT IN ('format', 'range', 'rows')
UNION ALL BY NAME
SELECT 'class' AS section, unnest(c.spellings)::VARCHAR AS class, 0 AS n, c.class_index AS position
FROM query_table(classes) c;

-- A fold's tuned choices, under the priors, costs, threshold and powers that were set by hand in `told`.
CREATE OR REPLACE TEMP MACRO _nb_overruled(emptied, told) AS TABLE
WITH _nb_by_hand AS (
  FROM query_table(told) t
  WHERE t.section IN ('prior', 'cost', 'power') OR (t.section = 'setting' AND t.value IN ('positive', 'threshold', 'min_confidence'))
)
FROM query_table(emptied) m
ANTI JOIN _nb_by_hand t ON t.section = m.section AND coalesce(t.feature, t.value) = coalesce(m.feature, m.value)
UNION ALL BY NAME FROM _nb_by_hand;

-- A model's choices, with the statistics of `batch` in place of its own.
CREATE OR REPLACE TEMP MACRO _nb_recount(model, batch) AS TABLE
WITH
_nb_known_classes AS (FROM _nb_classes(model)),
_nb_chosen AS (FROM _nb_emptied(model, '_nb_known_classes')),
_nb_counted AS (SELECT m.* REPLACE (m.class::VARCHAR AS class) FROM query_table(batch) m)
FROM _nb_update('_nb_chosen', '_nb_counted');

-- One fold's model: the choices of `emptied`, the edges of the model `edged`, and the sum of the
-- statistics in `counted`, which has those of each block of rows that the fold learns from.
CREATE OR REPLACE TEMP MACRO _nb_fold_model(emptied, edged, counted) AS TABLE
WITH _nb_parts AS (
  FROM query_table(counted) UNION ALL BY NAME FROM query_table(emptied) m WHERE m.section = 'class'
)
FROM query_table(emptied) m WHERE m.section NOT IN ('class', 'edge')
UNION ALL BY NAME
SELECT m.section, m.feature, m.position, m.n FROM query_table(edged) m WHERE m.section = 'edge'
UNION ALL BY NAME
FROM _nb_add_up('_nb_parts');

-- The ways in which a text may give a place in time, each NULL if it does not: as a number, as a date
-- with the day or the month first, or as a period such as 2024-03 or 2024-Q1, which sorts as it is.
CREATE OR REPLACE TEMP MACRO _nb_ways_to_order(text) AS {
  number: _nb_parse_number(text),
  day_first: _nb_timestamp(_nb_trimmed(text), true),
  month_first: _nb_timestamp(_nb_trimmed(text), false),
  period: if(regexp_full_match(text, '\d{4}[- ](Q\d|[MW]?\d\d)'), text, NULL)};
