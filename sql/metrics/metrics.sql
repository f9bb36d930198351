-- How good predictions are. `classes` names a table of `class_index, class`; `outcomes` names one of
-- `actual, predicted, n, p`: a row's class and prediction as text, its weight, and its posteriors.

-- `actual, predicted, n, known, p_actual, claimed, came_true` for each row. The claim is the
-- posterior of the second of two classes, or else that of the row's likeliest class.
CREATE OR REPLACE TEMP MACRO _nb_judged(outcomes, classes) AS TABLE
SELECT o.actual, o.predicted, o.n, c.class IS NOT NULL AS known,
  coalesce(o.p[c.class_index + 1], 0) AS p_actual,
  if(len(o.p) = 2, o.p[2], list_max(o.p)) AS claimed,
  coalesce(c.class_index + 1 = if(len(o.p) = 2, 2, list_position(o.p, list_max(o.p))), false) AS came_true
FROM query_table(outcomes) o LEFT JOIN query_table(classes) c ON c.class::VARCHAR = o.actual
WHERE o.n > 0;

-- `actual, predicted, n`, for the pairs that occur.
CREATE OR REPLACE TEMP MACRO _nb_confusion(judged) AS TABLE
SELECT j.actual, j.predicted, fsum(j.n) AS n FROM query_table(judged) j WHERE j.actual IS NOT NULL GROUP BY ALL;

-- `class_index, class, n, predicted, precision, recall, f1`, for the model's classes and the unknown ones.
CREATE OR REPLACE TEMP MACRO _nb_class_scores(confusion, classes) AS TABLE
SELECT t.class_index, t.class, t.n, t.predicted, t.correct / nullif(t.predicted, 0) AS precision,
  t.correct / nullif(t.n, 0) AS recall, 2 * t.correct / nullif(t.n + t.predicted, 0) AS f1
FROM (
  SELECT s.class, min(s.class_index) AS class_index, sum(s.n) AS n, sum(s.predicted) AS predicted,
    sum(s.correct) AS correct
  FROM (
    SELECT c.class::VARCHAR AS class, c.class_index, 0 AS n, 0 AS predicted, 0 AS correct FROM query_table(classes) c
    UNION ALL SELECT x.actual, NULL, x.n, 0, if(x.actual = x.predicted, x.n, 0) FROM query_table(confusion) x
    UNION ALL SELECT x.predicted, NULL, 0, x.n, 0 FROM query_table(confusion) x WHERE x.predicted IS NOT NULL) s
  GROUP BY s.class) t;

-- `claimed, false_positive_rate, true_positive_rate, area`: the ROC curve, a point per posterior,
-- with the area under the step that leads to it. Empty unless both of two classes have rows.
CREATE OR REPLACE TEMP MACRO _nb_roc(judged, classes) AS TABLE
SELECT s.claimed, sum(s.negatives) OVER falling / sum(s.negatives) OVER () AS false_positive_rate,
  sum(s.positives) OVER falling / sum(s.positives) OVER () AS true_positive_rate,
  s.negatives / sum(s.negatives) OVER ()
    * (sum(s.positives) OVER falling - s.positives / 2) / sum(s.positives) OVER () AS area
FROM (
  -- A row for which both classes are impossible leans neither way.
  SELECT coalesce(j.claimed, 0.5) AS claimed, sum(if(j.came_true, j.n, 0)) AS positives,
    sum(if(j.came_true, 0, j.n)) AS negatives
  FROM query_table(judged) j WHERE j.known AND (SELECT count(*) = 2 FROM query_table(classes))
  GROUP BY 1) s
WINDOW falling AS (ORDER BY s.claimed DESC ROWS UNBOUNDED PRECEDING)
QUALIFY sum(s.positives) OVER () > 0 AND sum(s.negatives) OVER () > 0;

-- `false_positive_rate, true_positive_rate`: enough of a ROC curve's points to draw it, in order.
CREATE OR REPLACE TEMP MACRO _nb_thinned_roc(roc) AS TABLE
SELECT max(r.false_positive_rate) AS false_positive_rate, max(r.true_positive_rate) AS true_positive_rate
FROM query_table(roc) r
GROUP BY floor(100 * r.false_positive_rate), floor(100 * r.true_positive_rate)
ORDER BY ALL;

-- `low, high, n, predicted, observed`: per tenth of the claimed posterior, how often it came true.
CREATE OR REPLACE TEMP MACRO _nb_rates(judged) AS TABLE
SELECT j.band / 10 AS low, (j.band + 1) / 10 AS high, fsum(j.n) AS n,
  fsum(j.n * j.claimed) / fsum(j.n) AS predicted, fsum(if(j.came_true, j.n, 0)) / fsum(j.n) AS observed
FROM (
  SELECT j.*, least(floor(10 * j.claimed), 9) AS band
  FROM query_table(judged) j WHERE j.actual IS NOT NULL AND j.claimed IS NOT NULL) j
GROUP BY j.band
ORDER BY j.band;

-- One row of metrics. A posterior counts as at least 2^-52, so that one row cannot make the log
-- loss infinite.
CREATE OR REPLACE TEMP MACRO _nb_metrics(judged, class_scores, roc) AS TABLE
SELECT r.n, r.correct / r.n AS accuracy, c.commonest / r.n AS baseline_accuracy, c.balanced_accuracy,
  c.macro_f1, r.loss / r.n AS log_loss, (SELECT fsum(a.area) FROM query_table(roc) a) AS roc_auc,
  r.unpredicted, r.unknown, r.unlabelled
FROM (
  SELECT fsum(j.n) FILTER (j.actual IS NOT NULL) AS n, fsum(if(j.actual = j.predicted, j.n, 0)) AS correct,
    fsum(-j.n * ln(greatest(j.p_actual, pow(2, -52)))) FILTER (j.actual IS NOT NULL) AS loss,
    fsum(if(j.actual IS NOT NULL AND j.predicted IS NULL, j.n, 0)) AS unpredicted,
    fsum(if(j.actual IS NOT NULL AND NOT j.known, j.n, 0)) AS unknown,
    fsum(if(j.actual IS NULL, j.n, 0)) AS unlabelled
  FROM query_table(judged) j) r,
  (SELECT max(s.n) AS commonest, favg(s.recall) AS balanced_accuracy, favg(s.f1) AS macro_f1
   FROM query_table(class_scores) s) c;
