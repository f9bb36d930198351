-- Naive Bayes learns by two GROUP BYs. Each reads a table of `_nb_class`, `_nb_weight` and features. Together
-- they give the sufficient statistics, a table with these kinds of row:
--   name, value, class, n, rows           a counted value: its weight, and how many rows have it
--   name, class, n, rows, moments         a column's numbers in one class; under the name `_nb_rows`, its rows
--   the same and `weighted`               the numbers of rows that have weights
--   name, value, second, class, n, rows   two values together, under the name `_nb_pair 1` and so on
-- Spark splits texts itself. It gives their tokens as values, with 'words' or 'letters' for `second`.

-- The lecture's count table: how often each value of each column comes with each class. UNPIVOT stacks the
-- columns into one row for each cell, and leaves out the NULL ones.
CREATE OR REPLACE TEMP MACRO _nb_count_table(labels) AS TABLE
SELECT _nb_name AS name, _nb_value AS value, _nb_class AS class, sum(_nb_weight) AS n, count(*) AS rows
FROM query_table(labels) UNPIVOT (_nb_value FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))
GROUP BY _nb_name, _nb_value, _nb_class;

-- The size, mean, variance and range of a group of numbers. covar_pop(x, x) equals var_pop(x), but does not
-- stop the query where squares overflow. The range then shows such a number up, and the refusal names it.
CREATE OR REPLACE TEMP MACRO _nb_moments_of(x) AS {
  rows: count(x),
  mean: fsum(x) / count(x),
  variance: covar_pop(x, x),
  low: min(x),
  high: max(x),
  fractions: bool_or(x <> trunc(x))};

-- The lecture's mean and variance of each column in each class.
CREATE OR REPLACE TEMP MACRO _nb_moment_table(numbers) AS TABLE
SELECT _nb_name AS name, _nb_class AS class, count(*) AS n, count(*) AS rows, _nb_moments_of(_nb_x) AS moments
FROM (SELECT *, 0e0 AS _nb_rows FROM query_table(numbers))
  UNPIVOT (_nb_x FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))
WHERE NOT isnan(_nb_x)
GROUP BY _nb_name, _nb_class;

-- The same for rows that have weights, with the `weighted` `total` and `squares` about the weighted mean.
-- var_pop takes no weight, and a sum of w * x * x would lose the spread of large numbers. So rows are grouped
-- by their weight to two digits, and two covariances add what the `rest` of each weight contributes.
CREATE OR REPLACE TEMP MACRO _nb_weighted_moment_table(numbers) AS TABLE
SELECT g.name, g.class, g.n, g.rows, g.moments, {total: g.total, squares: greatest(0,
  g.rows * (g.rounded * g.moments.variance + g.rest_x_with_x - g.moments.mean * g.rest_with_x)
    - g.rows * g.rest_with_x * (g.rows * g.rest_with_x / nullif(g.n, 0)))} AS weighted
FROM (
  SELECT _nb_name AS name, _nb_class AS class, _nb_rounded AS rounded, fsum(_nb_weight) AS n, count(*) AS rows,
    _nb_moments_of(_nb_x) AS moments, fsum(_nb_weight * _nb_x) AS total,
    covar_pop(_nb_rest, _nb_x) AS rest_with_x, covar_pop(_nb_rest * _nb_x, _nb_x) AS rest_x_with_x
  FROM (
    SELECT *, 0e0 AS _nb_rows, round(_nb_weight, 1 - floor(log10(greatest(_nb_weight, 1e-300)))::INTEGER) AS _nb_rounded,
      _nb_weight - _nb_rounded AS _nb_rest
    FROM query_table(numbers)
  ) UNPIVOT (_nb_x FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight, _nb_rounded, _nb_rest))))
  WHERE NOT isnan(_nb_x)
  GROUP BY _nb_name, _nb_class, _nb_rounded) g;

-- The statistics with all their columns. A missing class is NULL, and `gap` marks a missing value. A token
-- such as "nan" is no gap.
CREATE OR REPLACE TEMP MACRO _nb_tidy_statistics(counted) AS TABLE
SELECT _nb_exact(t.name) AS name, _nb_exact(t.value) AS value, _nb_exact(t.second) AS second,
  CASE WHEN NOT _nb_is_missing(t.class) THEN t.class END AS class, t.n, t.rows, t.moments, t.weighted,
  t.moments IS NULL AND t.second IS NULL AND _nb_is_missing(t.value) AS gap
FROM (
  SELECT NULL::VARCHAR AS value, NULL::VARCHAR AS second, NULL::DOUBLE AS n, NULL::STRUCT(
    rows BIGINT, mean DOUBLE, variance DOUBLE, low DOUBLE, high DOUBLE, fractions BOOLEAN) AS moments,
    NULL::STRUCT(total DOUBLE, squares DOUBLE) AS weighted
  WHERE false
  UNION ALL BY NAME
  FROM query_table(counted)) t
WHERE t.rows > 0;

-- Whether a candidate is the column `name`, in any case, or the NULL column `_nb_none`. That one keeps a
-- choice of COLUMNS from being empty, which DuckDB refuses.
CREATE OR REPLACE TEMP MACRO _nb_is_column(candidate, name) AS
  candidate = '_nb_none' OR coalesce(lower(candidate) = lower(name::VARCHAR), false);

-- A cell in its own type, compared byte by byte. COLLATE would refuse any type but text.
CREATE OR REPLACE TEMP MACRO _nb_uncollated(cell) AS cast_to_type(cell, replace_type(
  replace_type(replace_type(if(false, cell, NULL), NULL::VARCHAR, NULL::BLOB), NULL, NULL::BLOB),
  NULL::BLOB, NULL::VARCHAR COLLATE "C"));

-- A source's rows as the GROUP BYs read them: `_nb_class`, `_nb_weight`, its own columns and `_nb_none`.
CREATE OR REPLACE TEMP MACRO _nb_training_rows(source, target, weight) AS TABLE
SELECT * REPLACE (_nb_uncollated(_nb_class) AS _nb_class, _nb_row_weight(_nb_weight, weight) AS _nb_weight)
FROM (
  SELECT coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, target)))) AS _nb_class,
    coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, weight)))) AS _nb_weight, *
  FROM (SELECT *, NULL AS _nb_none FROM query_table(source)));

-- Which of a column's values must be counted for its role: 'none', only 'labels' (numbers need just their
-- moments), or 'all'. An update must see the values of a number named like an identifier, to tell whether it is one.
CREATE OR REPLACE TEMP MACRO _nb_values_needed(name, role) AS CASE
  WHEN role IN ('target', 'weight', 'ignored') OR starts_with(name, '_nb_') THEN 'none'
  WHEN role <> 'open' AND _nb_kind(role)['statistic'] <> 'moments' THEN 'all'
  WHEN _nb_named_like_id(name) OR (role = 'open' AND (_nb_named_code(name) OR _nb_unnamed(name))) THEN 'all'
  ELSE 'labels'
END;

-- A cell as text if its type holds labels, and otherwise NULL.
CREATE OR REPLACE TEMP MACRO _nb_if_label(cell) AS CASE WHEN _nb_is_label(typeof(cell)) THEN _nb_exact(cell) END;

-- A cell as a DOUBLE if its type holds numbers, and otherwise NULL.
CREATE OR REPLACE TEMP MACRO _nb_if_number(cell) AS CASE WHEN _nb_is_number(typeof(cell)) THEN try_cast(cell AS DOUBLE) END;

-- Whether a column is `_nb_none`, or has one of these _nb_values_needed.
CREATE OR REPLACE TEMP MACRO _nb_needs(name, needs, options) AS
  name = '_nb_none' OR list_contains(needs, _nb_values_needed(name, _nb_named_role(name, options)));

-- The statistics of a table of _nb_training_rows, whatever its columns are.
CREATE OR REPLACE TEMP MACRO _nb_count_any_table(rows, options) AS TABLE
WITH
_nb_read AS MATERIALIZED (FROM query_table(rows)),
_nb_labels AS (
  SELECT _nb_class, _nb_weight,
    _nb_text(COLUMNS(lambda _nb_name: _nb_needs(_nb_name, ['all'], options))),
    _nb_if_label(COLUMNS(lambda _nb_name: _nb_needs(_nb_name, ['labels'], options)))
  FROM _nb_read
),
_nb_numbers AS (
  SELECT _nb_class, _nb_weight, _nb_if_number(COLUMNS(lambda _nb_name: _nb_needs(_nb_name, ['all', 'labels'], options)))
  FROM _nb_read
)
FROM _nb_count_table('_nb_labels')
UNION ALL BY NAME
FROM query(if((options ->> 'weight') IS NULL, 'FROM _nb_moment_table(''_nb_numbers'')', 'FROM _nb_weighted_moment_table(''_nb_numbers'')'))
UNION ALL BY NAME
FROM query(_nb_pair_counts_sql(MAP {}, options));
