-- What each value says about each class, in plain rates.

-- `feature, index, value, class_index, log_likelihood`: the curves at a low, a middling and a
-- high number. Those are the overall mean and a standard deviation to either side, within the range.
CREATE OR REPLACE TEMP MACRO _nb_curve_samples(curves, classes, terms) AS TABLE
WITH
_nb_overall AS (
  SELECT g.feature, any_value(g.centre) AS mean, sqrt(sum(g.share * (g.variance + pow(g.mean - g.centre, 2)))) AS stddev
  FROM (
    SELECT g.*, c.share, sum(c.share * g.mean) OVER (PARTITION BY g.feature) AS centre
    FROM query_table(curves) g JOIN query_table(classes) c ON c.class_index = g.class_index) g
  GROUP BY g.feature
),
_nb_points AS (
  SELECT o.feature, t.kind, min(s.step) AS index, round(least(greatest(o.mean + s.step * o.stddev, t.low), t.high),
    least(1 - floor(log10(o.stddev)), if(t.whole, 0, NULL))::INTEGER) + 0 AS x
  FROM _nb_overall o JOIN query_table(terms) t ON t.feature = o.feature, range(-1, 2) s(step)
  WHERE o.stddev > 0 GROUP BY o.feature, t.kind, x
)
SELECT p.feature, p.index, format('about {:.15g}', p.x) AS value, g.class_index,
  _nb_log_height(p.kind, p.x, g.mean, g.variance) AS log_likelihood
FROM _nb_points p JOIN query_table(curves) g ON g.feature = p.feature;

-- `feature, value, class, n, rate, lift, log_odds`: of the training rows with this value, `n` had the
-- class, which is the share `rate`, and `lift` times the class's share of all rows. `log_odds` is what
-- the value adds to the model's log odds of the class against the rest. Where there are no rows to
-- count, for a number's curves and in a given model, `n` is NULL and the rate is the one implied.
CREATE OR REPLACE TEMP MACRO nb_evidence(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (
  SELECT c.*, if(c.n > 0, c.n / sum(c.n) OVER (), c.prior) AS share, c.prior * c."offset" AS start
  FROM _nb_classes('_nb_model') c
),
_nb_term_list AS (FROM _nb_feature_details('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_word_list AS (FROM _nb_vocabulary('_nb_model')),
_nb_curve_list AS (FROM _nb_curves('_nb_model', '_nb_class_list', '_nb_term_list')),
-- Only the ratios between the classes' likelihoods matter, so the largest is made 1.
_nb_factors AS (
  SELECT l.feature, l.index, l.value, l.class_index, l.n, NULL AS share,
    l.probability / max(l.probability) OVER (PARTITION BY l.feature, l.index) AS likelihood
  FROM _nb_count_tables('_nb_model', '_nb_class_list', '_nb_term_list', '_nb_value_list') l
  UNION ALL
  SELECT w.feature, w.index, w.word, w.class_index, w.n, w.total / sum(w.total) OVER each_word,
    w.probability / max(w.probability) OVER each_word
  FROM _nb_word_likelihoods('_nb_model', '_nb_class_list', '_nb_word_list') w
  WINDOW each_word AS (PARTITION BY w.feature, w.index)
  UNION ALL
  SELECT g.feature, g.index, g.value, g.class_index, NULL, NULL,
    exp(g.log_likelihood - max(g.log_likelihood) OVER (PARTITION BY g.feature, g.index))
  FROM _nb_curve_samples('_nb_curve_list', '_nb_class_list', '_nb_term_list') g
),
_nb_weighed AS (
  SELECT t.position, f.feature, f.index, f.value, c.class_index, c.class, if(t.given, NULL, f.n) AS n,
    coalesce(if(t.given, NULL, f.n), c.share * f.likelihood) AS weight, coalesce(f.share, c.share) AS share,
    pow(f.likelihood, t.power) AS factor, c.start
  FROM _nb_factors f JOIN _nb_term_list t ON t.feature = f.feature JOIN _nb_class_list c ON c.class_index = f.class_index
),
_nb_rated AS (
  SELECT w.*, w.weight / sum(w.weight) OVER same AS rate,
    w.factor / (sum(w.start * w.factor) OVER rest / sum(w.start) OVER rest) AS odds
  FROM _nb_weighed w
  WINDOW same AS (PARTITION BY w.feature, w.index),
    rest AS (PARTITION BY w.feature, w.index ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)
)
SELECT _nb_plain(r.feature) AS feature, _nb_plain(r.value) AS value, r.class, r.n, r.rate,
  r.rate / nullif(r.share, 0) AS lift,
  CASE WHEN r.odds = 0 THEN '-inf'::DOUBLE WHEN NOT isnan(r.odds) THEN ln(r.odds) END AS log_odds
FROM _nb_rated r WHERE isfinite(r.rate)
ORDER BY r.position ASC, r.index ASC, r.class_index ASC;
