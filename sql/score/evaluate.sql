-- Judging a model on rows whose class is known. These score, so they need the Python UDFs.

-- One cell's text if its column has the lower-case name `wanted`. The name is in the model, and
-- COLUMNS takes only constants, so every column is asked.
CREATE OR REPLACE TEMP MACRO _nb_cell_if(cell, name, wanted) AS
  CASE WHEN lower(name) = wanted THEN _nb_text(cell) END;

-- `actual, predicted, n, p` for each row of a source, as sql/metrics.sql reads them.
CREATE OR REPLACE TEMP MACRO _nb_outcomes(model, classes, source, partial) AS TABLE
WITH
_nb_wanted AS MATERIALIZED (
  SELECT CASE WHEN list_contains(c.keys, lower(s.target)) THEN lower(s.target) ELSE error(format(
      'The rows have no column ''{}'' to compare the predictions with. Their columns are {}.',
      s.target, _nb_listed(c.names))) END AS _nb_target,
    if(list_contains(c.keys, lower(s.weight)), lower(s.weight), NULL) AS _nb_weight
  FROM _nb_settings(model) s,
    (SELECT list(c.name ORDER BY c.position) AS names, list(lower(c.name)) AS keys FROM _nb_schema(source) c) c
),
_nb_scored AS MATERIALIZED (
  SELECT r.label, r.scored.class AS predicted, r.scored.p, _nb_row_weight(r.weight, r.weight_name) AS n
  FROM (
    SELECT _nb_score(_nb_handle(model), _nb_row, partial::BOOLEAN) AS scored, _nb_weight AS weight_name,
      coalesce(unpack(_nb_cell_if(COLUMNS(_nb_row.*), alias(COLUMNS(_nb_row.*)), _nb_target))) AS label,
      coalesce(unpack(_nb_cell_if(COLUMNS(_nb_row.*), alias(COLUMNS(_nb_row.*)), _nb_weight))) AS weight
    FROM query_table(source) _nb_row, _nb_wanted) r
),
-- Spellings of an unknown class are one class too, shown by the commonest.
_nb_actual AS MATERIALIZED (
  SELECT l.label, coalesce(c.class::VARCHAR,
    first(_nb_spelling(l.label)) OVER (PARTITION BY l.key ORDER BY l.n DESC, l.label)) AS actual
  FROM (
    SELECT l.*, _nb_key(l.label, s.case_sensitive) AS key
    FROM (SELECT r.label, sum(r.n) AS n FROM _nb_scored r GROUP BY ALL) l, _nb_settings(model) s) l
  LEFT JOIN _nb_class_matches(classes) k ON k.key = l.key
  LEFT JOIN query_table(classes) c ON c.class_index = k.index
  WHERE l.key NOT IN ('', '?') AND l.n > 0
),
_nb_any_labelled AS (
  SELECT if(EXISTS (FROM _nb_actual), true,
    error(format('There are no rows with a class in ''{}'' to evaluate on.', w._nb_target))) AS found
  FROM _nb_wanted w
)
SELECT a.actual, r.predicted, r.n, r.p
FROM _nb_scored r LEFT JOIN _nb_actual a ON a.label = r.label
UNION ALL
-- No row, but unlike a filter it runs over an empty source too.
SELECT l.found::VARCHAR, l.found::VARCHAR, 1, NULL FROM _nb_any_labelled l WHERE NOT l.found;

-- A class's text in the type of `typed`, or NULL where that type cannot hold it.
CREATE OR REPLACE TEMP MACRO _nb_as_class(label, typed) AS
  try(if(cast_to_type(label, typed)::VARCHAR = label OR try_cast(label AS DOUBLE)
    = try_cast(cast_to_type(label, typed)::VARCHAR AS DOUBLE), cast_to_type(label, typed), NULL));

-- One row: `n, accuracy, baseline_accuracy, balanced_accuracy, macro_f1, log_loss, roc_auc,
-- unpredicted, unknown, unlabelled`.
CREATE OR REPLACE TEMP MACRO nb_evaluate(model, source, partial := false) AS TABLE
WITH
_nb_given_model AS (FROM query_table(model)),
_nb_given_rows AS (FROM query_table(source)),
_nb_model AS (FROM _nb_open('_nb_given_model', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_answers AS (FROM _nb_outcomes('_nb_model', '_nb_class_list', '_nb_given_rows', partial)),
_nb_verdicts AS (FROM _nb_judged('_nb_answers', '_nb_class_list')),
_nb_pairs AS (FROM _nb_confusion('_nb_verdicts')),
_nb_per_class AS (FROM _nb_class_scores('_nb_pairs', '_nb_class_list')),
_nb_curve AS (FROM _nb_roc('_nb_verdicts', '_nb_class_list'))
FROM _nb_metrics('_nb_verdicts', '_nb_per_class', '_nb_curve');

-- `actual, predicted, n`, for the pairs that occur. An unpredicted row's `predicted` is NULL.
CREATE OR REPLACE TEMP MACRO nb_confusion(model, source, partial := false) AS TABLE
WITH
_nb_given_model AS (FROM query_table(model)),
_nb_given_rows AS (FROM query_table(source)),
_nb_model AS (FROM _nb_open('_nb_given_model', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_answers AS (FROM _nb_outcomes('_nb_model', '_nb_class_list', '_nb_given_rows', partial)),
_nb_verdicts AS (FROM _nb_judged('_nb_answers', '_nb_class_list'))
SELECT coalesce(a.class, _nb_as_class(x.actual, a.class)) AS actual, p.class AS predicted, x.n
FROM _nb_confusion('_nb_verdicts') x
LEFT JOIN _nb_class_list a ON a.class::VARCHAR = x.actual
LEFT JOIN _nb_class_list p ON p.class::VARCHAR = x.predicted
ORDER BY a.class_index, x.actual, p.class_index;

-- `class, n, predicted, precision, recall, f1`: the model's classes, then those it does not know.
CREATE OR REPLACE TEMP MACRO nb_class_scores(model, source, partial := false) AS TABLE
WITH
_nb_given_model AS (FROM query_table(model)),
_nb_given_rows AS (FROM query_table(source)),
_nb_model AS (FROM _nb_open('_nb_given_model', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_answers AS (FROM _nb_outcomes('_nb_model', '_nb_class_list', '_nb_given_rows', partial)),
_nb_verdicts AS (FROM _nb_judged('_nb_answers', '_nb_class_list')),
_nb_pairs AS (FROM _nb_confusion('_nb_verdicts'))
SELECT coalesce(c.class, _nb_as_class(s.class, c.class)) AS class, s.* EXCLUDE (class_index, class)
FROM _nb_class_scores('_nb_pairs', '_nb_class_list') s LEFT JOIN _nb_class_list c ON c.class_index = s.class_index
ORDER BY s.class_index, s.class;
