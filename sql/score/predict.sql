-- Scoring. These call the Python UDFs, so they exist only on a connection that nbsql registered.

-- A handle on a model, parsed by the UDFs. SQL hands the rows over once per query, so scoring sees
-- what the query sees: temporary tables, CTEs, uncommitted changes. The digest finds a model
-- parsed before; the connection and query tell the cache which models are in use.
CREATE OR REPLACE TEMP MACRO _nb_handle(model) AS (
  WITH _nb_stored AS (FROM query_table(model))
  SELECT _nb_load({
    rows: list(_nb_row), type: typeof(any_value(_nb_row.class)), name: model,
    digest: hash(typeof(any_value(_nb_row.class)), sum(hash(hash(_nb_row,
      _nb_fingerprint(_nb_row.feature), _nb_fingerprint(_nb_row.value), _nb_fingerprint(_nb_row.class::VARCHAR))))),
    connection: _nb_connection(), query: current_query()})
  FROM _nb_unchecked('_nb_stored') _nb_row);

-- NULL, in the type of a model's classes. In a table that is no model, `class` falls back on the
-- outer one, so that the query gets as far as the error that says so.
CREATE OR REPLACE TEMP MACRO _nb_class_type(model) AS (
  SELECT (SELECT class FROM query_table(model) LIMIT 0) FROM (SELECT '' AS class));

-- The class of a row (a table alias or a struct), in the target column's own type.
CREATE OR REPLACE TEMP MACRO nb_predict(model, "row", partial := false) AS
  cast_to_type(_nb_predict(_nb_handle(model), "row", partial::BOOLEAN), _nb_class_type(model));

-- A MAP from each class to its posterior.
CREATE OR REPLACE TEMP MACRO nb_predict_proba(model, "row", partial := false) AS
  cast_to_type(_nb_predict_proba(_nb_handle(model), "row", partial::BOOLEAN), MAP([_nb_class_type(model)], [0::DOUBLE]));

-- The posterior of one class.
CREATE OR REPLACE TEMP MACRO nb_probability(model, "row", class, partial := false) AS
  _nb_probability(_nb_handle(model), "row", partial::BOOLEAN, _nb_text(class));

-- A list of `class, feature, value, status, factor, log_factor`: the lecture's calculation.
CREATE OR REPLACE TEMP MACRO nb_explain(model, "row", partial := false) AS
  cast_to_type(_nb_explain(_nb_handle(model), "row", partial::BOOLEAN), [{
    class: _nb_class_type(model), feature: '', value: '', status: '', factor: 0::DOUBLE, log_factor: 0::DOUBLE}]);

-- The text of a SELECT that scores `source` with no UDF and no model table.
CREATE OR REPLACE TEMP MACRO nb_compile(model, source, dialect := 'duckdb') AS
  _nb_compile(_nb_handle(model), source, dialect);
