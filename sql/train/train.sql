-- Training: from a table of rows to a model of raw counts and moments.

-- What is wrong with nb_train's settings, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_settings_fault(alpha, case_sensitive, text_model, ngrams, min_count, edges) AS
  nullif(concat_ws(' ', _nb_alpha_fault(alpha),
    if(try_cast(case_sensitive AS BOOLEAN) IS NULL, 'case_sensitive must be true or false.', NULL),
    if(text_model IN ('multinomial', 'bernoulli', 'presence'), NULL, format(
      'text_model must be ''multinomial'', ''bernoulli'' or ''presence'', not ''{}''.', coalesce(text_model, 'NULL'))),
    if(ngrams IN (1, 2), NULL, 'ngrams must be 1 (words) or 2 (words and adjacent pairs).'),
    if(min_count BETWEEN 0 AND 1e100, NULL, 'min_count must be a number, 0 or more.'),
    if(list_bool_or([NOT coalesce(isfinite(_nb_edge), false)
      FOR _nb_edge IN flatten(map_values(edges::MAP(VARCHAR, DOUBLE[])))]), 'edges must be finite numbers.', NULL)
  ), '');

-- One row, `fault`: what is wrong with the columns that the options name, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_naming_fault(columns, options) AS TABLE
WITH _nb_named AS (
  SELECT any_value(coalesce(n.name, 'NULL')) AS name, count(c.name) > 0 AS found,
    list(DISTINCT n.role ORDER BY n.role) FILTER (n.role <> 'open') AS roles, bool_or(n.role = 'open') AS chosen
  FROM (SELECT unnest(o.namings, recursive := true) FROM query_table(options) o) n
  LEFT JOIN query_table(columns) c ON lower(c.name) = lower(n.name)
  GROUP BY lower(n.name)
)
SELECT coalesce(
  'There is no column ' || _nb_listed(list(n.name ORDER BY n.name) FILTER (NOT n.found))
    || '. The columns are ' || (SELECT _nb_listed(list(c.name ORDER BY c.position)) FROM query_table(columns) c) || '.',
  string_agg(format('Column ''{}'' cannot be {} at once.', n.name,
      array_to_string(n.roles || if(len(n.roles) = 1, ['a feature'], []), ' and ')), ' ' ORDER BY n.name)
    FILTER (len(n.roles) > 1 OR (n.chosen AND n.roles[1] IN ('target', 'weight')))) AS fault
FROM _nb_named n;

-- One row, `fault`: why a table's `class` column holds no classes, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_target_fault(classes, target, case_sensitive) AS TABLE
SELECT CASE
  WHEN count(*) > 1000 THEN format(
    'The target ''{}'' has over 1,000 values, so it is an identifier or an amount. Choose a column of classes.', target)
  WHEN count(*) > 10 AND bool_or(try_cast(k.key AS DOUBLE) % 1 <> 0) THEN format(
    'The target ''{}'' has {} values with fractions among them, so it is an amount. Group it into classes first.',
    target, count(*))
END AS fault
FROM (SELECT DISTINCT _nb_key(d.class, case_sensitive) AS key
      FROM (SELECT DISTINCT c.class FROM query_table(classes) c) d) k
WHERE k.key NOT IN ('', '?');

-- A source's rows after `_nb_class` and `_nb_weight`.
CREATE OR REPLACE TEMP MACRO _nb_training_rows(source, target, weight) AS TABLE
SELECT * EXCLUDE (_nb_none) REPLACE (_nb_row_weight(_nb_weight, weight) AS _nb_weight)
FROM (
  SELECT coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, target)))) AS _nb_class,
    coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, weight)))) AS _nb_weight, *
  FROM (SELECT *, NULL AS _nb_none FROM query_table(source)));

-- A model: raw counts and moments per class, each column's role, and the settings.
CREATE OR REPLACE TEMP MACRO nb_train(
  source, target,
  features := NULL, "exclude" := NULL, categorical := NULL, "numeric" := NULL, "text" := NULL,
  binned := NULL, edges := NULL, weight := NULL, alpha := 1, case_sensitive := false,
  text_model := 'multinomial', ngrams := 1, vocabulary := NULL, min_count := 1
) AS TABLE
WITH
_nb_options AS (
  SELECT _nb_namings(target, weight, features, "exclude", categorical, "numeric", "text", binned, edges) AS namings
),
_nb_columns AS MATERIALIZED (
  SELECT s.position, s.name, s.type, _nb_given_role(s.name, o.namings, features) AS role
  FROM _nb_schema(coalesce(
    error(_nb_settings_fault(alpha, case_sensitive, text_model, ngrams, min_count, edges)), source)) s, _nb_options o
),
-- Mistakes that show in the names or the first rows are refused before the long pass starts.
_nb_first_rows AS MATERIALIZED (FROM _nb_training_rows(source, target, weight) LIMIT 20000),
_nb_first_classes AS (SELECT r._nb_class AS class FROM _nb_first_rows r),
_nb_go_ahead AS MATERIALIZED (
  SELECT coalesce(error(coalesce(n.fault, t.fault)), true) AS go
  FROM _nb_naming_fault('_nb_columns', '_nb_options') n,
    _nb_target_fault('_nb_first_classes', target, case_sensitive) t
),
_nb_all_rows AS (FROM _nb_training_rows(source, target, weight) WHERE (FROM _nb_go_ahead)),
_nb_scanned AS MATERIALIZED (
  FROM _nb_scan(source, '_nb_all_rows', '_nb_first_rows',
    _nb_namings(target, weight, features, "exclude", categorical, "numeric", "text", binned, edges),
    features, weight IS NOT NULL, _nb_adds_up_by_piece(text_model, ngrams))
),
_nb_learnt AS MATERIALIZED (
  FROM _nb_statistics_rows('_nb_scanned', '_nb_columns', case_sensitive, text_model, ngrams, vocabulary, edges,
    coalesce(len(binned::VARCHAR[]) > 0, false) OR edges IS NOT NULL)
),
_nb_learnt_classes AS (FROM _nb_learnt m WHERE m.section = 'class' AND m.class IS NOT NULL),
_nb_faults AS (
  SELECT format('There are no rows with a class in ''{}'' to learn from.', target) AS fault
  FROM _nb_go_ahead g WHERE g.go AND NOT EXISTS (FROM _nb_learnt_classes)
  UNION ALL
  FROM _nb_target_fault('_nb_learnt_classes', target, case_sensitive)
  UNION ALL
  SELECT DISTINCT format('The CTE ''{}'' hides a table of that name with other column types. Rename the CTE.', source)
  FROM (SELECT unnest(s.moments).name AS name FROM _nb_scanned s) m JOIN _nb_columns c ON c.name = m.name
  WHERE NOT _nb_is_number(c.type)
),
_nb_chosen AS (
  SELECT any_value(c.name) FILTER (c.role = 'target') AS "target",
    any_value(c.name) FILTER (c.role = 'weight') AS "weight", alpha::DOUBLE AS "alpha",
    case_sensitive::BOOLEAN AS "case_sensitive", text_model AS "text_model",
    ngrams::INTEGER AS "ngrams", min_count::DOUBLE AS "min_count", 0::DOUBLE AS min_confidence
  FROM _nb_columns c
),
_nb_body AS MATERIALIZED (
  FROM _nb_learnt
  UNION ALL BY NAME
  FROM _nb_setting_rows('_nb_chosen')
)
FROM _nb_seal('_nb_body', '_nb_faults');
