-- Numbers: from moments to one curve per class.

-- `feature, kind, class_index, n, mean, squares`, for each class that has numbers.
CREATE OR REPLACE TEMP MACRO _nb_moments(model, classes, terms) AS TABLE
WITH _nb_spelt_moments AS (
  SELECT m.feature, m.class_index AS class, m.n, m.mean, m.squares FROM _nb_by_class(model, classes, ['moments']) m
)
SELECT m.feature, t.kind, m.class AS class_index, m.n, m.mean, m.squares
FROM _nb_pool('_nb_spelt_moments') m JOIN query_table(terms) t ON t.feature = m.feature;

-- `feature, class_index, n, average, mean, variance, note`, for the numeric features that have any
-- spread. Variances divide by n - 1; a class that cannot give one borrows it.
CREATE OR REPLACE TEMP MACRO _nb_normal_curves(moments, classes) AS TABLE
WITH
_nb_spreads AS (
  -- Fractional weights can add up to 1 or less, which leaves no n - 1 to divide by.
  SELECT s.feature, s.mean, s.pooled, (s.within + _nb_squares_between(s.parts, s.mean)) / if(s.n > 1, s.n - 1, s.n) AS overall
  FROM (
    SELECT m.feature, sum(m.n) AS n, fsum(m.n * m.mean) / sum(m.n) AS mean, fsum(m.squares) AS within,
      list((m.n, m.mean)) AS parts, sum(m.squares) FILTER (m.n > 1) / sum(m.n - 1) FILTER (m.n > 1) AS pooled
    FROM query_table(moments) m WHERE m.kind = 'numeric'
    GROUP BY m.feature HAVING max(m.squares) > 0 OR min(m.mean) < max(m.mean)) s
)
SELECT o.feature, c.class_index, coalesce(m.n, 0) AS n, coalesce(m.mean, o.mean) AS average,
  coalesce(m.mean, o.mean) AS mean,
  unnest(CASE
    WHEN m.n IS NULL THEN {variance: o.overall, note: 'no values: overall mean and variance'}
    WHEN m.squares > 0 AND m.n > 1 THEN {variance: m.squares / (m.n - 1), note: NULL}
    WHEN o.pooled > 0 THEN {variance: o.pooled, note: 'no spread: pooled variance'}
    ELSE {variance: o.overall, note: 'no spread: overall variance'} END)
FROM _nb_spreads o CROSS JOIN query_table(classes) c
LEFT JOIN query_table(moments) m ON m.feature = o.feature AND m.class_index = c.class_index;

-- The columns of _nb_curves, for the Poisson features whose counts are not all equal. The rate is
-- (sum + alpha) / n, and is the variance too. A class with no counts gets the overall mean.
CREATE OR REPLACE TEMP MACRO _nb_poisson_curves(model, moments, classes) AS TABLE
SELECT o.feature, c.class_index, coalesce(m.n, 0) AS n, coalesce(m.mean, o.mean) AS average,
  average + coalesce(_nb_pseudo_count(s.alpha, s.smoothing, m.n, avg(coalesce(m.n, 0)) OVER (PARTITION BY o.feature)) / m.n, 0) AS rate,
  rate AS variance,
  if(m.n IS NULL, 'no values: overall mean', NULL) AS note
FROM (
  SELECT m.feature, fsum(m.n * m.mean) / sum(m.n) AS mean
  FROM query_table(moments) m WHERE m.kind = 'poisson'
  GROUP BY m.feature HAVING max(m.squares) > 0 OR min(m.mean) < max(m.mean)) o
CROSS JOIN query_table(classes) c CROSS JOIN _nb_settings(model) s
LEFT JOIN query_table(moments) m ON m.feature = o.feature AND m.class_index = c.class_index;

-- `feature, class_index, n, average, mean, variance, note`: the curves of every kind, as used in scoring.
CREATE OR REPLACE TEMP MACRO _nb_curves(model, classes, terms) AS TABLE
WITH _nb_class_moments AS (FROM _nb_moments(model, classes, terms))
FROM _nb_normal_curves('_nb_class_moments', classes)
UNION ALL
FROM _nb_poisson_curves(model, '_nb_class_moments', classes)
UNION ALL
SELECT m.feature, m.class_index, 0, m.mean, m.mean, m.squares, NULL
FROM _nb_by_class(model, classes, ['given']) m WHERE m.value IS NULL;

-- The log of a curve's height at x, less any part that is the same in every class.
CREATE OR REPLACE TEMP MACRO _nb_log_height(kind, x, mean, variance) AS CASE kind
  WHEN 'numeric' THEN -(ln(variance) + pow(x - mean, 2) / variance) / 2
  WHEN 'poisson' THEN CASE WHEN x = 0 THEN -mean WHEN mean > 0 THEN x * ln(mean) - mean ELSE '-inf'::DOUBLE END
END;

-- `feature, class, n, mean, variance, stddev, note`, as used in scoring.
CREATE OR REPLACE TEMP MACRO nb_gaussians(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_term_list AS (FROM _nb_feature_details('_nb_model'))
SELECT _nb_plain(g.feature) AS feature, c.class, g.n, g.mean, g.variance, sqrt(g.variance) AS stddev, g.note
FROM _nb_curves('_nb_model', '_nb_class_list', '_nb_term_list') g
JOIN _nb_term_list t ON t.feature = g.feature
JOIN _nb_class_list c ON c.class_index = g.class_index
ORDER BY t.position ASC, g.class_index ASC;
