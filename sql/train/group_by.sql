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

-- The size, mean, variance and range of a group of numbers. Squares past 1e100 would overflow; the range
-- shows such a number up, and training is refused.
CREATE OR REPLACE TEMP MACRO _nb_moments_of(x) AS {
  rows: count(x),
  mean: fsum(x) / count(x),
  variance: var_pop(CASE WHEN abs(x) < 1e100 THEN x END),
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

-- Whether a column may be left uncounted as an identifier.
CREATE OR REPLACE TEMP MACRO _nb_may_identify(name) AS name = '_nb_none' OR _nb_named_key(name);

-- Whether a group has far over 1,000 values, and no fractions among them.
CREATE OR REPLACE TEMP MACRO _nb_are_many_keys(cell) AS
  approx_count_distinct(cell) > 2000 AND bool_or(try_cast(cell AS DOUBLE) % 1 <> 0) IS NOT true;

-- One row, `identifiers`: the open columns that the first rows show to be such. Counting those would take
-- millions of groups, and so would a target that is an identifier, which stops the query here.
CREATE OR REPLACE TEMP MACRO _nb_check_first_rows(rows, options) AS TABLE
SELECT if(approx_count_distinct(r._nb_spelt) > 2000, error(_nb_too_many_classes(options)), list_filter(
  list_where(any_value(r._nb_names), [unpack(_nb_are_many_keys(COLUMNS(* EXCLUDE (_nb_spelt, _nb_names))))]),
  lambda _nb_name: _nb_named_role(_nb_name, options) = 'open')) AS identifiers
FROM (
  SELECT COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name)), lower(trim(_nb_class::VARCHAR)) AS _nb_spelt,
    [unpack(alias(COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name))))] AS _nb_names
  FROM query_table(rows) LIMIT 20000) r;

-- A cell, or NULL if its column is one of `names`.
CREATE OR REPLACE TEMP MACRO _nb_unless_among(cell, names) AS CASE WHEN NOT list_contains(names, alias(cell)) THEN cell END;

-- The rows, with NULL in the identifiers that _nb_check_first_rows found.
CREATE OR REPLACE TEMP MACRO _nb_without_identifiers(rows, first_rows) AS TABLE
SELECT COLUMNS(lambda _nb_name: _nb_name <> '_nb_identifiers' AND NOT _nb_may_identify(_nb_name)),
  _nb_unless_among(COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name)), _nb_identifiers)
FROM query_table(rows), (SELECT f.identifiers AS _nb_identifiers FROM query_table(first_rows) f);
