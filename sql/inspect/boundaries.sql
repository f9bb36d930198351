-- Where the likeliest class changes along one numeric feature.

-- `feature, x, below, above` (class indexes) for normal curves: a sweep from the far left, each step
-- going to the nearest point where another class overtakes the leader.
CREATE OR REPLACE TEMP MACRO _nb_curve_boundaries(curves, classes, terms) AS TABLE
WITH RECURSIVE
-- Twelve digits, so that equal variances do not cross far out for a difference in rounding.
_nb_class_curves AS MATERIALIZED (
  SELECT g.feature, g.class_index, g.mean, format('{:.12g}', g.variance)::DOUBLE AS variance,
    ln(c.prior * c."offset") / t.power AS start, t.high
  FROM query_table(curves) g JOIN query_table(classes) c ON c.class_index = g.class_index
  JOIN query_table(terms) t ON t.feature = g.feature
  WHERE c.prior > 0 AND t.power > 0 AND t.kind = 'numeric'
),
_nb_sweep(feature, x, below, above, step) AS (
  SELECT r.feature, '-inf'::DOUBLE, NULL::BIGINT, arg_min(r.class_index, (-r.variance, r.mean, -r.start, r.class_index)), 0
  FROM _nb_class_curves r GROUP BY r.feature
  UNION ALL
  SELECT o.feature, min(o.x), o.below, arg_min(o.above, (o.x, -o.slope, o.above)), o.step + 1
  FROM (
    -- That lead rises through zero at most once. Of the root's two forms, take the one that does not cancel.
    SELECT q.*, sqrt(greatest(q.b * q.b - 4 * q.a * q.c, 0)) AS slope,
      q.mean + q.stddev * if(q.b > 0, -2 * q.c / (q.b + slope), (slope - q.b) / (2 * q.a)) AS x
    FROM (
      -- The rival's log score less the leader's is a z² + b z + c, in the leader's standard units.
      SELECT s.feature, s.x AS reached, s.step, l.class_index AS below, r.class_index AS above, l.mean, l.high,
        sqrt(l.variance) AS stddev, (1 - l.variance / r.variance) / 2 AS a,
        (r.mean - l.mean) * sqrt(l.variance) / r.variance AS b,
        r.start - l.start + ln(l.variance / r.variance) / 2 - pow(r.mean - l.mean, 2) / (2 * r.variance) AS c
      FROM _nb_sweep s JOIN _nb_class_curves l ON l.feature = s.feature AND l.class_index = s.above
      JOIN _nb_class_curves r ON r.feature = s.feature) q) o
  -- The slack lets three curves meet in one point; 1,000 classes change places under 2,000 times.
  WHERE o.slope > 1e-6 * abs(o.a) AND (o.a <> 0 OR o.b > 0) AND o.x > o.reached - 1e-9 * o.stddev
    AND o.x <= coalesce(o.high, o.x) AND o.step < 2000
  GROUP BY o.feature, o.below, o.step
)
SELECT s.feature, s.x, s.below, s.above FROM _nb_sweep s WHERE s.step > 0;

-- The same for bins: the edges whose two sides have different leaders.
CREATE OR REPLACE TEMP MACRO _nb_bin_boundaries(likelihoods, classes, terms) AS TABLE
SELECT t.feature, t.edges[w.index] AS x, lag(w.leader) OVER (PARTITION BY t.feature ORDER BY w.index ASC) AS below,
  w.leader AS above
FROM (
  SELECT l.feature, l.index,
    arg_min(l.class_index, (-pow(l.probability, t.power) * c.prior * c."offset", -c.prior, c.class_index)) AS leader
  FROM query_table(likelihoods) l JOIN query_table(classes) c ON c.class_index = l.class_index
  JOIN query_table(terms) t ON t.feature = l.feature
  WHERE l.index <= len(t.edges)
  GROUP BY l.feature, l.index) w
JOIN query_table(terms) t ON t.feature = w.feature
QUALIFY below <> above;

-- `feature, x, below, above`: where the likeliest class changes, given that one feature and the
-- priors, between the lowest and the highest number that training saw.
CREATE OR REPLACE TEMP MACRO nb_boundaries(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_term_list AS (FROM _nb_feature_details('_nb_model')),
_nb_curve_list AS (FROM _nb_curves('_nb_model', '_nb_class_list', '_nb_term_list')),
_nb_no_values AS (FROM _nb_categories('_nb_model') LIMIT 0),
_nb_name_list AS (FROM _nb_value_names('_nb_term_list', '_nb_no_values')),
_nb_unsmoothed AS (FROM _nb_likelihoods('_nb_model', '_nb_class_list', '_nb_no_values', '_nb_name_list')),
_nb_bin_list AS (FROM _nb_smoothed('_nb_unsmoothed', '_nb_term_list'))
SELECT _nb_plain(b.feature) AS feature, b.x, below.class AS below, above.class AS above
FROM (FROM _nb_curve_boundaries('_nb_curve_list', '_nb_class_list', '_nb_term_list')
      UNION ALL FROM _nb_bin_boundaries('_nb_bin_list', '_nb_class_list', '_nb_term_list')) b
JOIN _nb_class_list below ON below.class_index = b.below
JOIN _nb_class_list above ON above.class_index = b.above
JOIN _nb_term_list t ON t.feature = b.feature
WHERE b.x BETWEEN coalesce(t.low, b.x) AND coalesce(t.high, b.x)
ORDER BY t.position ASC, b.x ASC;
