-- Tuning. This calls a Python UDF, so it exists only on a connection that nbsql registered.

-- A tuned model: nb_train's tables, each with a learnt power. An option left NULL is tuning's to choose.
CREATE OR REPLACE TEMP MACRO nb_tune(
  source, target,
  features := NULL, "exclude" := NULL, categorical := NULL, "numeric" := NULL, "text" := NULL, poisson := NULL,
  binned := NULL, edges := NULL, dates := NULL, pairs := NULL, weight := NULL, alpha := NULL,
  case_sensitive := false, text_model := NULL, ngrams := NULL, vocabulary := NULL, min_count := 1,
  smoothing := NULL, letters := NULL, group_by := NULL
) AS TABLE
WITH
_nb_given_rows AS NOT MATERIALIZED (FROM query(_nb_from(source))),
-- The edges and pairs are learnt as the query runs, and only a query that is written after that can
-- group by them quickly. A UDF cannot query its caller, so the rows go with the request.
_nb_tuned AS MATERIALIZED (
  SELECT _nb_tune({
    rows: list(_nb_row),
    types: (SELECT map(list(c.name), list(c.type)) FROM _nb_schema('_nb_given_rows') c),
    options: to_json({
      'target': target, 'features': features, 'exclude': "exclude", 'categorical': categorical, 'numeric': "numeric",
      'text': "text", 'binned': binned, 'edges': edges, 'dates': dates, 'pairs': pairs, 'weight': weight, 'alpha': alpha,
      'case_sensitive': case_sensitive, 'text_model': text_model, 'ngrams': ngrams, 'vocabulary': vocabulary,
      'min_count': min_count, 'poisson': poisson, 'smoothing': smoothing, 'letters': letters, 'group_by': group_by})::VARCHAR}) AS rows
  FROM _nb_given_rows _nb_row
),
_nb_learnt AS (SELECT unnest(t.rows, recursive := true) FROM _nb_tuned t),
-- The formats that nbsql.read found for the model's columns replace any that training found.
_nb_read_formats AS (
  FROM _nb_formats_from_read(source) r
  SEMI JOIN _nb_schema('_nb_given_rows') c ON _nb_exact(c.name) = _nb_exact(r.feature)
  ANTI JOIN _nb_learnt f ON f.section = 'feature' AND f.value = 'ignored' AND f.feature = _nb_exact(r.feature)
),
_nb_body AS (
  SELECT m.* REPLACE (cast_to_type(m.class,
    (SELECT r._nb_class FROM _nb_training_rows('_nb_given_rows', target, NULL) r LIMIT 0)) AS class)
  FROM _nb_learnt m
  WHERE m.section <> 'format' AND NOT (m.section = 'reading' AND m.feature IN (SELECT _nb_exact(r.feature) FROM _nb_read_formats r))
  UNION ALL BY NAME
  FROM _nb_read_formats
),
_nb_faults AS (SELECT NULL::VARCHAR AS fault)
FROM _nb_finish_model('_nb_body', '_nb_faults');
