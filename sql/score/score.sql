-- Scoring a whole table.

-- The source's rows with `predicted`, `confidence`, `posteriors` and, if asked for, `reasons`.
CREATE OR REPLACE TEMP MACRO nb_score(model, source, reasons := 0, partial := false) AS TABLE
WITH
_nb_given_model AS (FROM query(_nb_from(model))),
_nb_answered AS (
  SELECT * EXCLUDE (_nb_answer),
    cast_to_type(_nb_answer.predicted, _nb_class_type(model)) AS predicted, _nb_answer.confidence,
    _nb_posterior_map(model, _nb_answer.posteriors) AS posteriors,
    _nb_answer.reasons AS _nb_why
  FROM (
    SELECT *, _nb_answers(_nb_handle(model), _nb_row, partial::BOOLEAN, reasons) AS _nb_answer
    FROM query(_nb_from(source)) _nb_row WHERE _nb_units_agree('_nb_given_model', source)))
FROM query('SELECT * ' || if(reasons <> 0, 'RENAME (_nb_why AS reasons)', 'EXCLUDE (_nb_why)') || ' FROM _nb_answered');

-- nb_score, for those who write nb_predict after FROM.
CREATE OR REPLACE TEMP MACRO nb_predict(model, source, reasons := 0, partial := false) AS TABLE
FROM nb_score(model, source, reasons := reasons, partial := partial);
