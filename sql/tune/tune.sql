-- Tuning. This calls a Python UDF, so it exists only on a connection that nbsql registered.

-- One row of JSON: the `options` that count the tuned model's tables, and `learnt` for _nb_with_learnt.
CREATE OR REPLACE TEMP MACRO _nb_tuning_choices(drawn, untuned, options) AS TABLE
SELECT c.chosen['options']::JSON AS options, c.chosen['learnt'] AS learnt
FROM (
  SELECT _nb_choose({
    rows: (SELECT list(_nb_row) FROM query_table(drawn) _nb_row),
    header: (SELECT list(_nb_row) FROM _nb_tuning_header(untuned) _nb_row),
    options: options::VARCHAR}) AS chosen) c;

-- A tuned model: nb_train's tables, each with a learnt power. An option left NULL is tuning's to choose.
CREATE OR REPLACE TEMP MACRO nb_tune(
  source, target,
  features := NULL, "exclude" := NULL, categorical := NULL, "numeric" := NULL, "text" := NULL,
  binned := NULL, edges := NULL, dates := NULL, pairs := NULL, weight := NULL, alpha := NULL,
  case_sensitive := false, text_model := NULL, ngrams := NULL, vocabulary := NULL, min_count := 1
) AS TABLE
WITH
_nb_untuned AS MATERIALIZED (
  FROM nb_train(source, target, features, "exclude", categorical, "numeric", "text", binned, edges, dates, pairs,
    weight, alpha, case_sensitive, text_model, ngrams, vocabulary, min_count)
),
_nb_sample AS (FROM _nb_tuning_rows(source, target, weight, '_nb_untuned')),
_nb_choices AS MATERIALIZED (
  FROM _nb_tuning_choices('_nb_sample', '_nb_untuned', to_json({
    'target': target, 'features': features, 'exclude': "exclude", 'categorical': categorical, 'numeric': "numeric",
    'text': "text", 'binned': binned, 'edges': edges, 'dates': dates, 'pairs': pairs, 'weight': weight, 'alpha': alpha,
    'case_sensitive': case_sensitive, 'text_model': text_model, 'ngrams': ngrams, 'vocabulary': vocabulary,
    'min_count': min_count}))
),
_nb_counted_again AS MATERIALIZED (FROM _nb_train_from(source, target, weight, '_nb_choices'))
FROM _nb_with_learnt('_nb_counted_again', '_nb_choices');
