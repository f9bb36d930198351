-- Naive Bayes learns by two GROUP BYs. Each reads a table of `_nb_class`, `_nb_weight` and features.

-- The lecture's count table: how often each value of each column comes with each class.
CREATE OR REPLACE TEMP MACRO _nb_count_table(labels) AS TABLE
SELECT _nb_name AS name, _nb_value AS value, _nb_class AS class, sum(_nb_weight) AS n, count(*) AS rows
FROM query_table(labels) UNPIVOT (_nb_value FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))
GROUP BY _nb_name, _nb_value, _nb_class;

-- The mean and variance of a group's numbers, and their range. Squares past 1e100 would overflow,
-- and the range shows such a number up.
CREATE OR REPLACE TEMP MACRO _nb_moments(x) AS {
  rows: count(x),
  mean: fsum(x) / count(x),
  variance: var_pop(CASE WHEN abs(x) < 1e100 THEN x END),
  low: min(x),
  high: max(x),
  fractions: bool_or(x <> trunc(x))};

-- The lecture's mean and variance of each column in each class. var_pop takes no weight, so each
-- weight is a group of its own, and _nb_pool puts them together. The name `_nb_class` has all the rows.
CREATE OR REPLACE TEMP MACRO _nb_moment_table(numbers) AS TABLE
SELECT _nb_name AS name, _nb_label AS class, _nb_group['rows'] * _nb_weight AS n, _nb_group['rows'] AS rows,
  _nb_group AS moments
FROM (
  SELECT _nb_class AS _nb_label, _nb_weight, {rows: count(*)} AS _nb_class,
    _nb_moments(COLUMNS(* EXCLUDE (_nb_class, _nb_weight)))
  FROM query_table(numbers)
  GROUP BY _nb_label, _nb_weight
) UNPIVOT (_nb_group FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_label, _nb_weight))));
