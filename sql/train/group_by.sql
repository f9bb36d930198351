-- Naive Bayes learns by two GROUP BYs. Each reads a table of `_nb_class`, `_nb_weight` and features,
-- which UNPIVOT stacks into one row a cell, leaving out the NULL ones.

-- The lecture's count table: how often each value of each column comes with each class.
CREATE OR REPLACE TEMP MACRO _nb_count_table(labels) AS TABLE
SELECT _nb_name AS name, _nb_value AS value, _nb_class AS class, sum(_nb_weight) AS n, count(*) AS rows
FROM query_table(labels) UNPIVOT (_nb_value FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))
GROUP BY _nb_name, _nb_value, _nb_class;

-- The lecture's mean and variance of each column in each class. weights.sql has it for weighted rows.
CREATE OR REPLACE TEMP MACRO _nb_moment_table(numbers) AS TABLE
SELECT _nb_name AS name, _nb_class AS class, count(*) AS n, count(*) AS rows, _nb_moments_of(_nb_x) AS moments
FROM query_table(numbers) UNPIVOT (_nb_x FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))
WHERE NOT isnan(_nb_x)
GROUP BY _nb_name, _nb_class;

-- The mean, variance and range of a group of numbers. Squares past 1e100 would overflow; the range
-- shows such a number up, and training is refused.
CREATE OR REPLACE TEMP MACRO _nb_moments_of(x) AS {
  mean: fsum(x) / count(x),
  variance: var_pop(CASE WHEN abs(x) < 1e100 THEN x END),
  low: min(x),
  high: max(x),
  fractions: bool_or(x <> trunc(x))};
