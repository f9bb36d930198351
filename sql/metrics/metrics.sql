-- How good predictions are. `outcomes` names a table with a row for each row judged:
--   actual, predicted     indexes of the model's classes, or NULL
--   unknown, unknown_key  the spelling and key of a class that the model does not know, or NULL
--   n                     the row's weight
--   p_actual              the posterior of the actual class
--   squared_error         the row's part in the Brier score
--   claimed, came_true    see curves.sql
-- `classes` names a table of `class_index, class`.

-- `actual_index, actual, predicted_index, predicted, n`, for the pairs that occur. Spellings of an
-- unknown class are one class too, shown by the commonest.
CREATE OR REPLACE TEMP MACRO _nb_confusion(outcomes, classes) AS TABLE
WITH
_nb_tallies AS (
  SELECT o.actual, o.unknown COLLATE c AS unknown, o.unknown_key COLLATE c AS unknown_key, o.predicted, fsum(o.n) AS n
  FROM query_table(outcomes) o WHERE o.actual IS NOT NULL OR o.unknown IS NOT NULL GROUP BY ALL
),
_nb_strangers AS (
  SELECT s.unknown_key, first(s.unknown ORDER BY s.n DESC NULLS LAST, s.unknown ASC NULLS LAST) AS class
  FROM (SELECT t.unknown_key, t.unknown, sum(t.n) AS n FROM _nb_tallies t GROUP BY ALL) s GROUP BY s.unknown_key
)
SELECT t.actual AS actual_index, coalesce(a.class::VARCHAR, s.class) AS actual,
  t.predicted AS predicted_index, p.class::VARCHAR AS predicted, sum(t.n) AS n
FROM _nb_tallies t
LEFT JOIN _nb_strangers s ON s.unknown_key = t.unknown_key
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
