-- Judging a model on rows whose class is known. These score, so they need the Python UDFs.

-- The outcome of each row of `given` that has any weight, as sql/metrics reads them. `source` is how the
-- user named those rows.
CREATE OR REPLACE TEMP MACRO _nb_outcomes(model, given, source, partial) AS TABLE
WITH
_nb_judged AS MATERIALIZED (
  SELECT unnest(r.outcome)
  FROM (SELECT _nb_outcome(_nb_handle(model, source := source), _nb_row, partial::BOOLEAN) AS outcome
    FROM query_table(given) _nb_row) r
)
FROM _nb_judged o WHERE o.n > 0
UNION ALL BY NAME
-- This branch gives no row. Unlike a filter, it raises its error over an empty source too. Its
-- values pass the filters of the macros that read it, so that it is never optimised away.
SELECT 0 AS actual, 0 AS claimed FROM _nb_settings(model) s
WHERE if(EXISTS (FROM _nb_judged o WHERE o.n > 0 AND (o.actual IS NOT NULL OR o.unknown IS NOT NULL)), false,
  error(format('There are no rows with a class in ''{}'' to evaluate on.', s.target)));

-- A class's text in the type of `typed`, or NULL where that type cannot hold it.
CREATE OR REPLACE TEMP MACRO _nb_as_class(label, typed) AS
  try(if(cast_to_type(label, typed)::VARCHAR = label OR try_cast(label AS DOUBLE)
    = try_cast(cast_to_type(label, typed)::VARCHAR AS DOUBLE), cast_to_type(label, typed), NULL));

-- One table of an evaluation: `result` names one of these CTEs, and only those that it needs are run.
CREATE OR REPLACE TEMP MACRO _nb_evaluation(model, source, partial, result) AS TABLE
WITH
_nb_given_model AS (FROM query(_nb_from(model))),
_nb_given_rows AS (FROM query(_nb_from(source))),
_nb_model AS (FROM _nb_open('_nb_given_model', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_row_outcomes AS (FROM _nb_outcomes('_nb_model', '_nb_given_rows', source, partial)),
_nb_matrix AS (FROM _nb_confusion('_nb_row_outcomes', '_nb_class_list')),
_nb_curve AS (FROM _nb_cuts('_nb_row_outcomes', '_nb_class_list')),
_nb_prices AS MATERIALIZED (
  SELECT unnest(k.costs) FROM (SELECT _nb_cut_costs(_nb_handle('_nb_model', source := source)) AS costs) k
),
_nb_metrics_result AS (FROM _nb_all_metrics('_nb_row_outcomes', '_nb_class_list')),
_nb_confusion_result AS (
  SELECT coalesce(a.class, _nb_as_class(_nb_plain(x.actual), a.class)) AS actual, p.class AS predicted, x.n
  FROM _nb_matrix x
  LEFT JOIN _nb_class_list a ON a.class_index = x.actual_index
  LEFT JOIN _nb_class_list p ON p.class_index = x.predicted_index
  ORDER BY x.actual_index ASC NULLS LAST, encode(x.actual) ASC NULLS LAST, x.predicted_index ASC NULLS LAST
),
_nb_scores_result AS (
  SELECT coalesce(c.class, _nb_as_class(_nb_plain(s.class), c.class)) AS class, s.* EXCLUDE (class_index, class)
  FROM _nb_class_scores('_nb_matrix', '_nb_class_list') s LEFT JOIN _nb_class_list c ON c.class_index = s.class_index
  ORDER BY s.class_index ASC NULLS LAST, encode(s.class) ASC NULLS LAST
),
_nb_thresholds_result AS (FROM _nb_thresholds('_nb_curve', '_nb_prices')),
_nb_calibration_result AS (FROM _nb_rates('_nb_row_outcomes')),
_nb_coverage_result AS (FROM _nb_coverage('_nb_row_outcomes'))
FROM query_table(result);

-- One row: `n, accuracy, baseline_accuracy, balanced_accuracy, macro_f1, log_loss, roc_auc,
-- unpredicted, unknown, unlabelled, pr_auc, brier, calibration_error`.
CREATE OR REPLACE TEMP MACRO nb_evaluate(model, source, partial := false) AS TABLE
FROM _nb_evaluation(model, source, partial, '_nb_metrics_result');

-- `actual, predicted, n`, for the pairs that occur. An unpredicted row's `predicted` is NULL.
CREATE OR REPLACE TEMP MACRO nb_confusion(model, source, partial := false) AS TABLE
FROM _nb_evaluation(model, source, partial, '_nb_confusion_result');

-- `class, n, predicted, precision, recall, f1`: the model's classes, then those it does not know.
CREATE OR REPLACE TEMP MACRO nb_class_scores(model, source, partial := false) AS TABLE
FROM _nb_evaluation(model, source, partial, '_nb_scores_result');

-- `threshold, flagged, precision, recall, false_positive_rate, lift, f1, cost`: what follows from
-- flagging the rows whose posterior of the positive class is at least each threshold.
CREATE OR REPLACE TEMP MACRO nb_thresholds(model, source, partial := false) AS TABLE
FROM _nb_evaluation(model, source, partial, '_nb_thresholds_result');

-- `low, high, n, predicted, observed`: per tenth of the posterior of the positive class (with more
-- classes, of each row's likeliest), its mean and how often it came true.
CREATE OR REPLACE TEMP MACRO nb_calibration(model, source, partial := false) AS TABLE
FROM _nb_evaluation(model, source, partial, '_nb_calibration_result');

-- `min_confidence, coverage, accuracy`: the share of the rows that the model would answer with each
-- min_confidence, and how often those answers are right.
CREATE OR REPLACE TEMP MACRO nb_coverage(model, source, partial := false) AS TABLE
FROM _nb_evaluation(model, source, partial, '_nb_coverage_result');
