-- Cross-validation. It trains and scores in Python, so it needs the UDFs.

-- `fold` and nb_evaluate's columns: how nb_train with these options (with `tune`, nb_tune) does on
-- each fold's rows when it learns from the others. Rows that belong together stay in one
-- fold. With `order_by`, a fold learns only from the rows that come before it.
CREATE OR REPLACE TEMP MACRO nb_cross_validate(
  source, target, folds := 10, seed := 0, group_by := NULL, order_by := NULL, tune := false,
  features := NULL, "exclude" := NULL, categorical := NULL, "numeric" := NULL, "text" := NULL, poisson := NULL,
  binned := NULL, edges := NULL, dates := NULL, pairs := NULL, weight := NULL, alpha := NULL,
  case_sensitive := NULL, text_model := NULL, ngrams := NULL, vocabulary := NULL, min_count := NULL,
  smoothing := NULL, letters := NULL
) AS TABLE
WITH
_nb_given_rows AS (FROM query(_nb_from(source))),
_nb_asked AS (
  SELECT to_json({
    'target': target, 'folds': folds, 'seed': seed, 'group_by': group_by, 'order_by': order_by, 'tune': tune::BOOLEAN,
    'features': features, 'exclude': "exclude", 'categorical': categorical, 'numeric': "numeric", 'text': "text",
    'binned': binned, 'dates': dates, 'pairs': pairs, 'edges': edges, 'weight': weight, 'alpha': alpha,
    'case_sensitive': case_sensitive, 'text_model': text_model, 'ngrams': ngrams, 'vocabulary': vocabulary,
    'min_count': min_count, 'poisson': poisson, 'smoothing': smoothing, 'letters': letters})::VARCHAR AS options
),
_nb_figures AS MATERIALIZED (
  SELECT _nb_cross_validate({rows: r.rows, options: a.options}) AS figures
  FROM (SELECT list(_nb_row) AS rows FROM _nb_given_rows _nb_row) r, _nb_asked a
)
FROM (SELECT unnest(f.figures, recursive := true) FROM _nb_figures f) f ORDER BY f.fold ASC NULLS LAST;
