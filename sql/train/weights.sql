-- The moments of rows that have weights.

-- _nb_moment_table's rows, and for each its `weighted` `total` and `squares` about the weighted mean.
-- var_pop takes no weight, and a sum of w * x * x would lose the spread of large numbers. So rows are grouped
-- by their weight to two digits, and two covariances add what the `rest` of each weight makes.
CREATE OR REPLACE TEMP MACRO _nb_weighted_moment_table(numbers) AS TABLE
SELECT g.name, g.class, g.n, g.rows, g.moments, {total: g.total, squares: greatest(0,
  g.rows * (g.rounded * g.moments.variance + g.stretch - g.moments.mean * g.lean) - g.rows * g.lean * (g.rows * g.lean / nullif(g.n, 0)))} AS weighted
FROM (
  SELECT _nb_name AS name, _nb_class AS class, _nb_rounded AS rounded, fsum(_nb_weight) AS n, count(*) AS rows,
    _nb_moments_of(_nb_x) AS moments, fsum(_nb_weight * _nb_x) AS total,
    covar_pop(_nb_rest, _nb_x) AS lean, covar_pop(_nb_rest * _nb_x, _nb_x) AS stretch
  FROM (
    SELECT *, round(_nb_weight, 1 - floor(log10(greatest(_nb_weight, 1e-300)))::INTEGER) AS _nb_rounded,
      _nb_weight - _nb_rounded AS _nb_rest
    FROM query_table(numbers)
  ) UNPIVOT (_nb_x FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight, _nb_rounded, _nb_rest))))
  WHERE NOT isnan(_nb_x)
  GROUP BY _nb_name, _nb_class, _nb_rounded) g;

-- The call that gives the moments of `_nb_numbers`: the `unweighted` one, unless the options name a weight.
CREATE OR REPLACE TEMP MACRO _nb_moments_call(options, unweighted) AS
  if((options ->> 'weight') IS NULL, unweighted, '_nb_weighted_moment_table(''_nb_numbers'')');
