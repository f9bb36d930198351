-- The formats of the TEMP tables that `nbsql.read` made, which each keeps in its comment.
-- A number in SQL has no unit, and a view, copy or row does not say where it came from. So throughout
-- a connection, a column is taken to be in the unit that `nbsql.read` found for a column of that name.

-- `table_name, feature, detail, unit`: the formats that may describe the columns of a query. Tables
-- that the query names come before the others, and a column that it defines (`len * 10 AS len`) has none.
CREATE OR REPLACE TEMP MACRO _nb_possible_formats(query) AS TABLE
SELECT f.table_name, f.feature, f.detail, f.detail::JSON ->> 'unit' AS unit
FROM (
  SELECT t.table_name, regexp_matches(query, '(?i)(^|\W)' || regexp_escape(t.table_name) || '($|\W)') AS named,
    unnest((t.comment::JSON -> 'nbsql_readings')::STRUCT(feature VARCHAR, detail VARCHAR)[], recursive := true)
  FROM duckdb_tables() t WHERE t.database_name = 'temp' AND starts_with(t.comment, '{"nbsql_readings":')) f
WHERE NOT regexp_matches(query, format('(?i)\bAS\s+"?{0}($|\W)|[{{,(]\s*["'']*{0}["'']*\s*:[^:]', regexp_escape(f.feature)))
QUALIFY f.named OR NOT bool_or(f.named) OVER (PARTITION BY _nb_name_key(f.feature));

-- A model's `reading` rows for a source: all the formats of a table that `nbsql.read` made, and for any
-- other source those that have a unit. Some may be of columns that the source lacks. Where tables
-- disagree, the unit is one such as `cm or mm`, which matches neither.
CREATE OR REPLACE TEMP MACRO _nb_noted_formats(source) AS TABLE
SELECT 'reading' AS section, min(f.feature) AS feature, if(count(DISTINCT f.unit) < 2, min(f.detail),
  json_object('kind', 'number', 'unit', string_agg(DISTINCT f.unit, ' or ' ORDER BY f.unit ASC))::VARCHAR) AS detail
FROM _nb_as_named(source) given, _nb_possible_formats(given.name) f
WHERE f.unit IS NOT NULL OR lower(f.table_name) = lower(trim(regexp_replace(given.name, '(?i)^(FROM )?(temp\.(main\.)?)?', ''), '"'))
GROUP BY _nb_name_key(f.feature);

-- Stops the query if a column that `nbsql.read` found in this unit is not in that of training.
CREATE OR REPLACE TEMP MACRO _nb_check_unit(unit, input, table_name := NULL) AS CASE
  WHEN unit <> coalesce(input['unit'], if(_nb_is_measure(unit) OR (unit = '%' AND input['high'] > 1), '', unit))
  THEN error(format('Column ''{}'' is in {}, but training had {}. Convert it{}.',
    input['name'], unit, coalesce(input['unit'], 'plain numbers'),
    coalesce(format(' in the query, as in {0} * factor AS {0}, or drop the table ''{1}'' if these rows are not from it',
      _nb_identifier(input['name']), table_name), '')))
END;
