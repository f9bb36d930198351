-- How good predictions are. `outcomes` names a table with a row for each row judged:
--   actual, predicted     indexes of the model's classes, or NULL
--   unknown, unknown_key  the spelling and key of a class that the model does not know, or NULL
--   n                     the row's weight
--   p_actual              the posterior of the actual class
--   squared_error         the row's part in the Brier score
--   claimed, came_true    the posterior of the positive class, or with more than two classes of the
--                         row's likeliest, and whether the row is of that class
--   confidence, hit       the largest posterior, and whether the prediction is right if one must be made
-- `classes` names a table of `class_index, class`.

-- `actual_index, actual, predicted_index, predicted, n`, for the pairs that occur. Spellings of an
-- unknown class are one class too, shown by the commonest.
CREATE OR REPLACE TEMP MACRO _nb_confusion(outcomes, classes) AS TABLE
WITH
_nb_pair_counts AS (
  SELECT o.actual, o.unknown COLLATE c AS unknown, o.unknown_key COLLATE c AS unknown_key, o.predicted, fsum(o.n) AS n
  FROM query_table(outcomes) o WHERE o.actual IS NOT NULL OR o.unknown IS NOT NULL GROUP BY ALL
),
_nb_unknown_classes AS (
  SELECT s.unknown_key, first(s.unknown ORDER BY s.n DESC NULLS LAST, s.unknown ASC NULLS LAST) AS class
  FROM (SELECT t.unknown_key, t.unknown, sum(t.n) AS n FROM _nb_pair_counts t GROUP BY ALL) s GROUP BY s.unknown_key
)
SELECT t.actual AS actual_index, coalesce(a.class::VARCHAR, s.class) AS actual,
  t.predicted AS predicted_index, p.class::VARCHAR AS predicted, sum(t.n) AS n
FROM _nb_pair_counts t
LEFT JOIN _nb_unknown_classes s ON s.unknown_key = t.unknown_key
LEFT JOIN query_table(classes) a ON a.class_index = t.actual
LEFT JOIN query_table(classes) p ON p.class_index = t.predicted
GROUP BY 1, 2, 3, 4;

-- `class_index, class, n, predicted, precision, recall, f1`, for the model's classes and the unknown ones.
CREATE OR REPLACE TEMP MACRO _nb_class_scores(confusion, classes) AS TABLE
SELECT t.class_index, t.class, t.n, t.predicted, t.correct / nullif(t.predicted, 0) AS precision,
  t.correct / nullif(t.n, 0) AS recall, 2 * t.correct / nullif(t.n + t.predicted, 0) AS f1
FROM (
  SELECT s.class_index, s.class, sum(s.n) AS n, sum(s.predicted) AS predicted, sum(s.correct) AS correct
  FROM (
    SELECT c.class_index, c.class::VARCHAR AS class, 0 AS n, 0 AS predicted, 0 AS correct FROM query_table(classes) c
    UNION ALL
    SELECT x.actual_index, x.actual, x.n, 0, if(x.actual_index = x.predicted_index, x.n, 0) FROM query_table(confusion) x
    UNION ALL
    SELECT x.predicted_index, x.predicted, 0, x.n, 0 FROM query_table(confusion) x WHERE x.predicted IS NOT NULL) s
  GROUP BY s.class_index, s.class) t;

-- A row for each distinct posterior of the positive class: the `positives` and `negatives` that have
-- it, those that have at least it (`hits`, `false_alarms`), and all. Empty unless there are two classes.
CREATE OR REPLACE TEMP MACRO _nb_cuts(outcomes, classes) AS TABLE
SELECT s.*, sum(s.positives) OVER falling AS hits, sum(s.negatives) OVER falling AS false_alarms,
  sum(s.positives) OVER () AS all_positives, sum(s.negatives) OVER () AS all_negatives
FROM (
  -- A row for which both classes are impossible leans neither way.
  SELECT coalesce(o.claimed, 0.5) AS threshold, sum(if(o.came_true, o.n, 0)) AS positives,
    sum(if(o.came_true, 0, o.n)) AS negatives
  FROM query_table(outcomes) o WHERE o.actual IS NOT NULL AND (SELECT count(*) = 2 FROM query_table(classes))
  GROUP BY 1) s
WINDOW falling AS (ORDER BY s.threshold DESC NULLS LAST ROWS UNBOUNDED PRECEDING);

-- One row, `roc_auc, pr_auc`: the area under the ROC curve, and the average precision. Both are NULL
-- unless both classes have rows.
CREATE OR REPLACE TEMP MACRO _nb_areas(cuts) AS TABLE
SELECT fsum(c.negatives / c.all_negatives * (c.hits - c.positives / 2) / c.all_positives) AS roc_auc,
  fsum(c.positives / c.all_positives * c.hits / (c.hits + c.false_alarms)) AS pr_auc
FROM query_table(cuts) c WHERE c.all_positives > 0 AND c.all_negatives > 0;

-- `threshold, flagged, precision, recall, false_positive_rate, lift, f1, cost`, falling. Of over 200
-- cuts, it keeps the lowest in each hundredth of the threshold and fiftieth of the two rates. `costs`
-- names one row of `hit, false_alarm, miss, pass`.
CREATE OR REPLACE TEMP MACRO _nb_thresholds(cuts, costs) AS TABLE
SELECT c.threshold, c.hits + c.false_alarms AS flagged, c.hits / flagged AS precision,
  c.hits / nullif(c.all_positives, 0) AS recall, c.false_alarms / nullif(c.all_negatives, 0) AS false_positive_rate,
  recall / flagged * (c.all_positives + c.all_negatives) AS lift, 2 * c.hits / (flagged + c.all_positives) AS f1,
  c.hits * k.hit + c.false_alarms * k.false_alarm
    + (c.all_positives - c.hits) * k.miss + (c.all_negatives - c.false_alarms) * k.pass AS cost
FROM (
  -- The last cut's running sums are the totals, without the rounding of adding in another order.
  SELECT min(c.threshold) AS threshold, max(c.hits) AS hits, max(c.false_alarms) AS false_alarms,
    max(max(c.hits)) OVER () AS all_positives, max(max(c.false_alarms)) OVER () AS all_negatives
  FROM query_table(cuts) c
  GROUP BY if((SELECT count(*) <= 200 FROM query_table(cuts)), c.threshold, floor(100 * c.threshold)),
    floor(50 * c.hits / nullif(c.all_positives, 0)), floor(50 * c.false_alarms / nullif(c.all_negatives, 0))) c,
  query_table(costs) k
ORDER BY c.threshold DESC NULLS LAST;

-- `low, high, n, predicted, observed`: per tenth of the claimed posterior, how often it came true. A
-- posterior on the line between two tenths belongs to the lower.
CREATE OR REPLACE TEMP MACRO _nb_rates(outcomes) AS TABLE
SELECT o.band / 10 AS low, (o.band + 1) / 10 AS high, fsum(o.n) AS n,
  fsum(o.n * o.claimed) / fsum(o.n) AS predicted, fsum(if(o.came_true, o.n, 0)) / fsum(o.n) AS observed
FROM (
  SELECT o.*, greatest(ceil(10 * o.claimed) - 1, 0) AS band
  FROM query_table(outcomes) o WHERE (o.actual IS NOT NULL OR o.unknown IS NOT NULL) AND o.claimed IS NOT NULL) o
GROUP BY o.band
ORDER BY o.band ASC NULLS LAST;

-- `min_confidence, coverage, accuracy`: the share of the rows whose confidence reaches each cut, and how
-- often those are right. The margin of 1e-12 is the scorer's.
CREATE OR REPLACE TEMP MACRO _nb_coverage(outcomes) AS TABLE
WITH _nb_hundredths AS (
  SELECT floor(100 * (o.confidence + 1e-12)) AS percent, fsum(o.n) AS n, fsum(if(o.hit, o.n, 0)) AS hits
  FROM query_table(outcomes) o WHERE o.actual IS NOT NULL OR o.unknown IS NOT NULL GROUP BY 1
)
SELECT c.percent / 100 AS min_confidence, fsum(if(h.percent >= c.percent, h.n, 0)) / fsum(h.n) AS coverage,
  fsum(h.hits) FILTER (h.percent >= c.percent) / fsum(h.n) FILTER (h.percent >= c.percent) AS accuracy
FROM unnest([0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99]) c(percent), _nb_hundredths h
GROUP BY c.percent
ORDER BY c.percent ASC NULLS LAST;

-- One row of metrics. A posterior counts as at least 2^-52, so that one row cannot make the log
-- loss infinite.
CREATE OR REPLACE TEMP MACRO _nb_metrics(outcomes, class_scores, cuts, rates) AS TABLE
SELECT r.n, r.correct / r.n AS accuracy, c.commonest / r.n AS baseline_accuracy, c.balanced_accuracy,
  c.macro_f1, r.loss / r.n AS log_loss, a.roc_auc, r.unpredicted, r.unknown, r.unlabelled,
  a.pr_auc, r.squared_error / r.n AS brier,
  (SELECT weighted_avg(abs(b.predicted - b.observed), b.n) FROM query_table(rates) b) AS calibration_error
FROM (
  SELECT fsum(o.n) FILTER (o.labelled) AS n, fsum(if(o.actual = o.predicted, o.n, 0)) AS correct,
    fsum(-o.n * ln(greatest(o.p_actual, pow(2, -52)))) FILTER (o.labelled) AS loss,
    fsum(o.n * o.squared_error) FILTER (o.labelled) AS squared_error,
    fsum(if(o.labelled AND o.predicted IS NULL, o.n, 0)) AS unpredicted,
    fsum(if(o.unknown IS NOT NULL, o.n, 0)) AS unknown, fsum(if(o.labelled, 0, o.n)) AS unlabelled
  FROM (SELECT o.*, o.actual IS NOT NULL OR o.unknown IS NOT NULL AS labelled FROM query_table(outcomes) o) o) r,
  (SELECT max(s.n) AS commonest, favg(s.recall) AS balanced_accuracy, favg(s.f1) AS macro_f1
   FROM query_table(class_scores) s) c,
  _nb_areas(cuts) a;

-- The same, from the outcomes alone.
CREATE OR REPLACE TEMP MACRO _nb_all_metrics(outcomes, classes) AS TABLE
WITH
_nb_its_confusion AS (FROM _nb_confusion(outcomes, classes)),
_nb_its_scores AS (FROM _nb_class_scores('_nb_its_confusion', classes)),
_nb_its_cuts AS (FROM _nb_cuts(outcomes, classes)),
_nb_its_rates AS (FROM _nb_rates(outcomes))
FROM _nb_metrics(outcomes, '_nb_its_scores', '_nb_its_cuts', '_nb_its_rates');
