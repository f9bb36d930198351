-- Cross-validation: a model's choices, with the statistics of other rows. Classes are text here.

-- What a model has chosen or been told, with none of what it has counted. It has the classes of the
-- table `classes` (a result of _nb_classes), in that order and with no rows, so that no fold lacks one.
CREATE OR REPLACE TEMP MACRO _nb_emptied(model, classes) AS TABLE
SELECT m.* REPLACE (m.class::VARCHAR AS class) FROM query_table(model) m
WHERE NOT _nb_is_statistic(m.section) AND m.section NOT IN ('format', 'range', 'rows')
UNION ALL BY NAME
SELECT 'class' AS section, unnest(c.spellings)::VARCHAR AS class, 0 AS n, c.class_index AS position
FROM query_table(classes) c;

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

-- One row, `fault`: why a table's `cell`s, of the column `name`, cannot put rows in order of time, or
-- NULL. Text sorts rightly only if it starts with the year and is all of one length, as 2024-03 is.
CREATE OR REPLACE TEMP MACRO _nb_order_fault(cells, name) AS TABLE
SELECT CASE
  WHEN bool_or(_nb_is_missing(c.cell)) THEN format(
    'order_by needs a value of ''{}'' in every row. Leave out the rows that have none.', name)
  WHEN bool_or(typeof(c.cell) = 'VARCHAR') AND NOT (bool_and(regexp_matches(c.cell::VARCHAR, '^\d{4}'))
    AND min(length(c.cell::VARCHAR)) = max(length(c.cell::VARCHAR))) THEN format(
    'order_by needs dates or numbers, but ''{}'' holds text such as ''{}''. Convert it first.', name, min(c.cell::VARCHAR))
END AS fault
FROM (SELECT DISTINCT c.cell FROM query_table(cells) c) c;
