-- Scoring. These call the Python UDFs, so they exist only on a connection that nbsql registered.

-- Sends a model's rows to Python, which checks them and builds a scorer. Gives the number by which the other UDFs
-- find that scorer. This happens once per query, so scoring sees what the query sees: temporary tables, CTEs and
-- uncommitted changes. The digest finds a scorer built before, and the connection and query tell the cache which are
-- in use. It stops if nbsql.read found a column of `source`, by default the running query, in another unit than training's.
CREATE OR REPLACE TEMP MACRO _nb_handle(model, source := NULL) AS (
  WITH _nb_stored AS (FROM query(_nb_from(model)))
  SELECT _nb_load({
    rows: list(_nb_row), type: typeof(any_value(_nb_row.class)), name: (FROM _nb_as_named(model)),
    digest: hash(typeof(any_value(_nb_row.class)), sum(hash(hash(_nb_row, _nb_fingerprint(_nb_exact(
      [_nb_row.feature, _nb_row.value, _nb_exact(_nb_row.class), _nb_row.detail])))))),
    connection: _nb_connection(), query: current_query()})
  FROM _nb_unchecked('_nb_stored') _nb_row WHERE _nb_check_units('_nb_stored', source := source));

-- NULL, in the type of a model's classes. In a table that is no model, `class` falls back on the
-- outer one, so that the query gets as far as the error that says so.
CREATE OR REPLACE TEMP MACRO _nb_class_type(model) AS (
  SELECT (SELECT class FROM query(_nb_from(model)) LIMIT 0) FROM (SELECT '' AS class));

-- A list of `key, value` as a MAP whose keys have that type.
CREATE OR REPLACE TEMP MACRO _nb_posterior_map(model, entries) AS
  map_from_entries(cast_to_type(entries, [{key: _nb_class_type(model), value: 0::DOUBLE}]));

-- The class of a row (a table alias or a struct), in the target column's own type.
CREATE OR REPLACE TEMP MACRO nb_predict(model, "row", partial := false) AS
  cast_to_type(_nb_predict(_nb_handle(model), "row", partial::BOOLEAN), _nb_class_type(model));

-- A MAP from each class to its posterior.
CREATE OR REPLACE TEMP MACRO nb_predict_proba(model, "row", partial := false) AS
  _nb_posterior_map(model, _nb_predict_proba(_nb_handle(model), "row", partial::BOOLEAN));

-- The posterior of one class.
CREATE OR REPLACE TEMP MACRO nb_probability(model, "row", class, partial := false) AS
  _nb_probability(_nb_handle(model), "row", partial::BOOLEAN, _nb_text(class));

-- The log of the odds of one class against all the rest. It still ranks posteriors that round to 1.
CREATE OR REPLACE TEMP MACRO nb_log_odds(model, "row", class, partial := false) AS
  _nb_log_odds(_nb_handle(model), "row", partial::BOOLEAN, _nb_text(class));

-- A list of `feature, value, log_odds`: up to k columns or words that most favour a class, by
-- default the predicted one, over its nearest rival.
CREATE OR REPLACE TEMP MACRO nb_reasons(model, "row", k := 3, class := NULL, partial := false) AS
  _nb_reasons(_nb_handle(model), "row", partial::BOOLEAN, k, _nb_text(class));

-- A list of `class, feature, value, status, factor, log_factor`: the lecture's calculation.
CREATE OR REPLACE TEMP MACRO nb_explain(model, "row", partial := false) AS
  cast_to_type(_nb_explain(_nb_handle(model), "row", partial::BOOLEAN), [{
    class: _nb_class_type(model), feature: '', value: '', status: '', factor: 0::DOUBLE, log_factor: 0::DOUBLE}]);
