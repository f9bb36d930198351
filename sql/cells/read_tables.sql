-- The formats of the TEMP tables that `nbsql.read` made, which each keeps in its comment.
-- A number in SQL has no unit, so a column takes that of the table which its query reads.

-- Whether `nbsql.read` has found a unit on this connection, or NULL if it has read nothing.
CREATE OR REPLACE TEMP MACRO _nb_has_units() AS getvariable('_nb_has_units')::BOOLEAN;

-- Whether a query holds a name as a whole word.
CREATE OR REPLACE TEMP MACRO _nb_mentions(query, name) AS
  contains(lower(query), lower(name)) AND regexp_matches(query, '(?i)(^|\W)' || regexp_escape(name) || '($|\W)');

-- One row: the `text` of a query and of the views that it reads, less any source that is only trained on. A CTE's
-- name stands for the running query. Views are tried from the newest, and twice, since one may have been replaced.
CREATE OR REPLACE TEMP MACRO _nb_with_views(query) AS TABLE
SELECT regexp_replace(list_reduce(v.views || v.views,
    lambda _nb_so_far, _nb_view: if(_nb_mentions(_nb_so_far, _nb_view['name']), _nb_so_far || ' ' || _nb_view['sql'], _nb_so_far),
    if(lower(query) IN regexp_extract_all(lower(current_query()), '(\w+)"?\s+as\s*(not\s+)?(materialized\s*)?\(', 1),
      current_query(), query)),
  '(?i)\bnb_(train|tune)\(\s*(''([^'']|'''')*''|\w+)', '', 'g') AS text
FROM (
  SELECT coalesce(list({name: v.view_name, sql: v.sql} ORDER BY v.view_oid DESC), []) AS views
  FROM duckdb_views() v WHERE _nb_has_units() AND NOT v.internal) v;

-- `feature, detail, unit, table_name`: the formats of the tables that a query reads. Some may be of columns that
-- it leaves out. A column has none if the query defines it (`len * 10 AS len`), or if the tables' units differ.
CREATE OR REPLACE TEMP MACRO _nb_query_formats(query) AS TABLE
SELECT f.feature, f.detail, f.detail::JSON ->> 'unit' AS unit, f.table_name
FROM _nb_with_views(query) q, (
  SELECT t.table_name, unnest((t.comment::JSON -> 'nbsql_readings')::STRUCT(feature VARCHAR, detail VARCHAR)[], recursive := true)
  FROM duckdb_tables() t WHERE t.database_name = 'temp' AND starts_with(t.comment, '{"nbsql_readings":')) f
WHERE _nb_mentions(q.text, f.table_name)
  AND NOT regexp_matches(q.text, format('(?i)\bAS\s+"?{0}($|\W)|[{{,(]\s*["'']*{0}["'']*\s*:[^:]', regexp_escape(f.feature)))
QUALIFY count(DISTINCT coalesce(unit, '')) OVER (PARTITION BY _nb_name_key(f.feature)) = 1;

-- A model's `reading` rows for a source: all the formats of a table that `nbsql.read` made, and for a
-- query or view of such tables those that have a unit.
CREATE OR REPLACE TEMP MACRO _nb_formats_from_read(source) AS TABLE
SELECT 'reading' AS section, min(f.feature) AS feature, min(f.detail) AS detail
FROM _nb_as_named(source) given, query(if(_nb_has_units() IS NULL,
  'FROM (VALUES ('''', '''', '''', '''')) t(feature, detail, unit, table_name) LIMIT 0',
  'FROM _nb_query_formats(' || _nb_literal(source) || ')')) f
WHERE f.unit IS NOT NULL OR lower(f.table_name) = lower(trim(regexp_replace(given.name, '(?i)^(FROM )?(temp\.(main\.)?)?', ''), '"'))
GROUP BY _nb_name_key(f.feature);

-- Stops the query if a column that `nbsql.read` found in this unit is not in that of training.
CREATE OR REPLACE TEMP MACRO _nb_check_unit(unit, input) AS CASE
  WHEN unit <> coalesce(input['unit'], if(_nb_is_measure(unit) OR (unit = '%' AND input['high'] > 1), '', unit))
  THEN error(format('Column ''{0}'' is in {1}, but training had {2}. Convert it, as in {3} * factor AS {3}.',
    input['name'], unit, coalesce(input['unit'], 'plain numbers'), _nb_identifier(input['name'])))
END;
