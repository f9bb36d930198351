-- Numbers: from moments to one normal curve per class.

-- `feature, class_index, class, n, mean, variance, note`, for the features that have any spread.
-- Variances divide by n - 1; a class that cannot give one borrows it.
CREATE OR REPLACE TEMP MACRO _nb_curves(model, classes) AS TABLE
WITH
_nb_spelt_moments AS (
  SELECT m.feature, m.class_index AS class, m.n, m.mean, m.squares FROM _nb_by_class(model, classes, 'moments') m
),
_nb_class_moments AS (FROM _nb_pool('_nb_spelt_moments')),
_nb_unclassed AS (SELECT m.* REPLACE (NULL AS class) FROM _nb_class_moments m),
_nb_overall AS (
  -- Fractional weights can add up to 1 or less, which leaves no n - 1 to divide by.
  SELECT m.feature, m.mean, m.squares / if(m.n > 1, m.n - 1, m.n) AS variance
  FROM _nb_pool('_nb_unclassed') m WHERE m.squares > 0
),
_nb_pooled AS (
  SELECT m.feature, sum(m.squares) FILTER (m.n > 1) / sum(m.n - 1) FILTER (m.n > 1) AS variance
  FROM _nb_class_moments m GROUP BY m.feature
)
SELECT o.feature, c.class_index, c.class, coalesce(m.n, 0) AS n, coalesce(m.mean, o.mean) AS mean,
  unnest(CASE
    WHEN m.n IS NULL THEN {variance: o.variance, note: 'no values: overall mean and variance'}
    WHEN m.squares > 0 AND m.n > 1 THEN {variance: m.squares / (m.n - 1), note: NULL}
    WHEN p.variance > 0 THEN {variance: p.variance, note: 'no spread: pooled variance'}
    ELSE {variance: o.variance, note: 'no spread: overall variance'} END)
FROM _nb_overall o JOIN _nb_pooled p ON p.feature = o.feature CROSS JOIN query_table(classes) c
LEFT JOIN _nb_class_moments m ON m.feature = o.feature AND m.class = c.class_index;

-- `feature, class, n, mean, variance, stddev, note`, as used in scoring.
CREATE OR REPLACE TEMP MACRO nb_gaussians(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model'))
SELECT g.feature, g.class, g.n, g.mean, g.variance, sqrt(g.variance) AS stddev, g.note
FROM _nb_curves('_nb_model', '_nb_class_list') g
JOIN _nb_feature_order('_nb_model') f ON f.feature = g.feature
ORDER BY f.position, g.class_index;
