-- Where the likeliest class changes along one numeric feature.

-- `feature, x, below, above` (class indexes) for Gaussians: a sweep from the far left, each step
-- going to the nearest point where another class overtakes the leader.
CREATE OR REPLACE TEMP MACRO _nb_curve_boundaries(model, classes) AS TABLE
WITH RECURSIVE
-- Twelve digits, so that equal variances do not cross far out for a difference in rounding.
_nb_runners AS (
  SELECT g.feature, g.class_index, g.mean, format('{:.12g}', g.variance)::DOUBLE AS variance, c.prior
  FROM _nb_curves(model, classes) g JOIN query_table(classes) c ON c.class_index = g.class_index
  WHERE c.prior > 0
),
-- The rival's log score less the leader's is a z² + b z + c, in the leader's standard units.
_nb_leads AS (
  SELECT l.feature, l.class_index AS below, r.class_index AS above, l.mean, sqrt(l.variance) AS stddev,
    (1 - l.variance / r.variance) / 2 AS a, (r.mean - l.mean) * sqrt(l.variance) / r.variance AS b,
    ln(r.prior / l.prior) + ln(l.variance / r.variance) / 2 - pow(r.mean - l.mean, 2) / (2 * r.variance) AS c
  FROM _nb_runners l JOIN _nb_runners r ON r.feature = l.feature
),
-- It rises through zero at most once. Of the root's two forms, take the one that does not cancel.
_nb_overtakes AS MATERIALIZED (
  SELECT q.feature, q.below, q.above, q.slope, q.stddev,
    q.mean + q.stddev * if(q.b > 0, -2 * q.c / (q.b + q.slope), (q.slope - q.b) / (2 * q.a)) AS x
  FROM (SELECT q.*, sqrt(greatest(q.b * q.b - 4 * q.a * q.c, 0)) AS slope FROM _nb_leads q) q
  WHERE q.slope > 1e-6 * abs(q.a) AND (q.a <> 0 OR q.b > 0)
),
_nb_sweep(feature, x, below, above, step) AS (
  SELECT r.feature, '-inf'::DOUBLE, NULL::BIGINT,
    first(r.class_index ORDER BY r.variance DESC, r.mean, r.prior DESC, r.class_index), 0
  FROM _nb_runners r GROUP BY r.feature
  UNION ALL
  SELECT o.feature, o.x, o.below, o.above, s.step + 1
  FROM _nb_sweep s JOIN _nb_overtakes o ON o.feature = s.feature AND o.below = s.above
  -- The slack lets three curves meet in one point; 1,000 classes change places under 2,000 times.
  WHERE o.x > s.x - 1e-9 * o.stddev AND s.step < 2000
  QUALIFY row_number() OVER (PARTITION BY o.feature ORDER BY o.x, o.slope DESC, o.above) = 1
)
SELECT s.feature, s.x, s.below, s.above FROM _nb_sweep s WHERE s.step > 0;

-- The same for bins: the edges whose two sides have different leaders.
CREATE OR REPLACE TEMP MACRO _nb_bin_boundaries(model, classes, categories) AS TABLE
SELECT b.feature, b.low AS x, lag(w.leader) OVER (PARTITION BY b.feature ORDER BY b.index) AS below,
  w.leader AS above
FROM _nb_bins(model) b
JOIN (
  SELECT l.feature, l.index,
    first(l.class_index ORDER BY l.probability * c.prior DESC, c.prior DESC, c.class_index) AS leader
  FROM _nb_likelihoods(model, classes, categories) l JOIN query_table(classes) c ON c.class_index = l.class_index
  GROUP BY l.feature, l.index) w ON w.feature = b.feature AND w.index = b.index
QUALIFY below <> above;

-- `feature, x, below, above`: where the likeliest class changes, given that one feature and the priors.
CREATE OR REPLACE TEMP MACRO nb_boundaries(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_no_values AS (FROM _nb_categories('_nb_model') LIMIT 0)
SELECT b.feature, b.x, below.class AS below, above.class AS above
FROM (FROM _nb_curve_boundaries('_nb_model', '_nb_class_list')
      UNION ALL FROM _nb_bin_boundaries('_nb_model', '_nb_class_list', '_nb_no_values')) b
JOIN _nb_class_list below ON below.class_index = b.below
JOIN _nb_class_list above ON above.class_index = b.above
JOIN _nb_feature_order('_nb_model') f ON f.feature = b.feature
ORDER BY f.position, b.x;
