-- Scoring a whole table, and compiling a model.

-- The source's rows with `predicted`, `confidence`, `posteriors` and, if asked for, `reasons`: those
-- for `class`, by default the predicted one.
-- `_nb_compiled` scores large sources in plain SQL, on every core. The UDF scores each row that this
-- left out, or scored by another model than the one that the query sees.
CREATE OR REPLACE TEMP MACRO nb_score(model, source, reasons := 0, partial := false, class := NULL) AS TABLE
WITH
_nb_source AS (FROM query(_nb_from(source))),
_nb_compiled AS (FROM query(_nb_scoring_query(
  _nb_connection(), current_setting('search_path'), if(reasons = 0, _nb_from(model), NULL), _nb_from(source)))),
_nb_by_udf AS (
  SELECT *, CASE WHEN _nb_scored_by IS DISTINCT FROM _nb_model OR class IS NOT NULL
    THEN _nb_answers(_nb_model, _nb_cells, partial::BOOLEAN, reasons, _nb_text(class)) END AS _nb_answer
  FROM (SELECT *, _nb_handle(model, source := source) AS _nb_model FROM _nb_compiled)),
_nb_answered AS (
  SELECT * EXCLUDE (_nb_cells, _nb_scored_by, _nb_predicted, _nb_confidence, _nb_posteriors, _nb_model, _nb_answer),
    cast_to_type(if(_nb_answer IS NULL, _nb_predicted, _nb_answer.predicted), _nb_class_type(model)) AS predicted,
    if(_nb_answer IS NULL, _nb_confidence, _nb_answer.confidence) AS confidence,
    _nb_posterior_map(model, if(_nb_answer IS NULL, _nb_posteriors, _nb_answer.posteriors)) AS posteriors,
    _nb_answer.reasons AS _nb_why
  FROM _nb_by_udf)
FROM query('SELECT * ' || if(reasons <> 0, 'RENAME (_nb_why AS reasons)', 'EXCLUDE (_nb_why)') || ' FROM _nb_answered');

-- nb_score, for those who write nb_predict after FROM.
CREATE OR REPLACE TEMP MACRO nb_predict(model, source, reasons := 0, partial := false, class := NULL) AS TABLE
FROM nb_score(model, source, reasons := reasons, partial := partial, class := class);

-- The text of a SELECT that scores `source` with no UDF and no model table. If the source exists,
-- the text is written for the types of its columns.
CREATE OR REPLACE TEMP MACRO nb_compile(model, source, dialect := 'duckdb') AS
  _nb_compiled_select(_nb_handle(model), source::VARCHAR, dialect::VARCHAR, _nb_known_columns(source));
