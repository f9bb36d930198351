-- From the statistics to a model's rows, by each column's kind. 'Yes' and 'yes' are stored separately, so that
-- models add up exactly, and are merged on opening. `features` is always a table of _nb_roles.

-- `feature, read_as, statistic, type, value, second, class, n, rows, moments, weighted, x`: the statistics that
-- features learn from, which other macros take as `evidence`. `x` is a counted value, read as a number.
-- A column may have both moments and counted values, and keeps those that its kind learns from. Where training
-- found its format, markers such as NA are left out.
CREATE OR REPLACE TEMP MACRO _nb_feature_statistics(statistics, features) AS TABLE
SELECT k.name AS feature, k.read_as, k.statistic, k.type, t.value, t.second, t.class, t.n, t.rows, t.moments, t.weighted,
  CASE WHEN k.read_as = 'number' THEN coalesce(_nb_parse_number(t.value),
    CASE WHEN t.value IS NOT NULL THEN _nb_not_a_number(t.value, k.name) END) END AS x
FROM query_table(statistics) t JOIN query_table(features) k ON k.name = t.name
WHERE t.class IS NOT NULL AND t.n > 0 AND NOT t.gap AND k.kind <> 'ignored'
  AND CASE WHEN t.value IS NULL THEN k.by_moments OR k.statistic = 'bins'
    WHEN k.format IS NULL THEN NOT k.by_moments
    ELSE NOT _nb_is_usual_marker(t.value) END;

-- A model's `count` rows for categories. The mean of a column of 0 and 1 gives both counts.
CREATE OR REPLACE TEMP MACRO _nb_count_rows(evidence) AS TABLE
WITH _nb_labelled AS NOT MATERIALIZED (FROM query_table(evidence) e WHERE e.statistic = 'counts' AND e.read_as = 'label')
SELECT 'count' AS section, e.feature, e.value, e.class, e.n FROM _nb_labelled e WHERE e.value IS NOT NULL
UNION ALL
SELECT 'count', e.feature, e.value, e.class, sum(coalesce(e.weighed, e.rows))
FROM (
  SELECT e.feature, e.class, unnest(['0', '1']) AS value, unnest([e.n - e.weighted.total, e.weighted.total]) AS weighed,
    round(e.rows * unnest([1 - e.moments.mean, e.moments.mean])) AS rows
  FROM _nb_labelled e WHERE e.value IS NULL) e
WHERE e.rows > 0
GROUP BY e.feature, e.value, e.class;

-- A model's `moments` and `range` rows.
CREATE OR REPLACE TEMP MACRO _nb_number_rows(evidence) AS TABLE
WITH _nb_groups AS (
  SELECT e.feature, e.class, e.n,
    coalesce(e.x, if(e.moments.low = e.moments.high, e.moments.low, e.weighted.total / e.n), e.moments.mean) AS mean,
    if(e.moments.low < e.moments.high, coalesce(e.weighted.squares, e.moments.variance * e.n), 0) AS squares
  FROM query_table(evidence) e WHERE e.statistic = 'moments'
)
SELECT 'moments' AS section, p.* FROM _nb_pool('_nb_groups') p
UNION ALL BY NAME
SELECT 'range' AS section, e.feature, unnest(['low', 'high', 'fractions']) AS value, unnest([
  coalesce(min(e.moments.low), min(e.x)), coalesce(max(e.moments.high), max(e.x)),
  coalesce(bool_or(e.moments.fractions), bool_or(e.x <> trunc(e.x)))::INTEGER]) AS n
FROM query_table(evidence) e WHERE e.read_as = 'number'
GROUP BY e.feature;

-- A model's `feature`, `reads` and `count` rows for the parts of its dates. Days with no time have no
-- hour, and times with no day have nothing else. The year is never used, since new rows lie beyond it.
CREATE OR REPLACE TEMP MACRO _nb_date_rows(evidence, features, options) AS TABLE
WITH
_nb_instants AS MATERIALIZED (
  SELECT e.feature, e.class, e.n, e.value, CASE WHEN e.type IN ('DATE', 'TIMESTAMP') THEN try_cast(e.value AS TIMESTAMP)
    ELSE _nb_read_date(e.value, _nb_input(e.feature, NULL)) END AS instant
  FROM query_table(evidence) e WHERE e.read_as = 'date'
),
_nb_spans AS (
  SELECT k.name, k.position, k.kind, k.note, bool_or(hour(i.instant) <> 0) AS has_hour,
    coalesce(bool_or(i.instant::DATE <> '1970-01-01'), true) AS has_day,
    CASE WHEN count(i.instant) = 0 THEN error('Column ''' || k.name || ''' holds no dates, but ''' || min(i.value)
      || '''. Write dates as 2024-01-31, or leave it out of dates.') END AS fault
  FROM query_table(features) k LEFT JOIN _nb_instants i ON i.feature = k.name
  WHERE k.read_as = 'date' GROUP BY k.name, k.position, k.kind, k.note
),
_nb_date_terms AS MATERIALIZED (
  SELECT s.*, p.part, format('{} ({})', s.name, p.part) AS term
  FROM _nb_spans s, unnest(['month', 'weekday', 'hour']) p(part)
  WHERE s.fault IS NULL
    AND _nb_wants_term(options, format('{} ({})', s.name, p.part), if(p.part = 'hour', s.has_hour OR NOT s.has_day, s.has_day))
)
SELECT t.term AS feature, unnest(['feature', 'reads']) AS section, unnest([t.kind, t.name]) AS value,
  unnest([t.position, 1]) AS position, unnest([t.note, t.part]) AS detail
FROM _nb_date_terms t
UNION ALL BY NAME
SELECT 'count' AS section, t.term AS feature, _nb_date_part(i.instant, t.part)::VARCHAR AS value, i.class, sum(i.n) AS n
FROM _nb_instants i JOIN _nb_date_terms t ON t.name = i.feature
WHERE isfinite(i.instant)
GROUP BY ALL;

-- A model's `reading` rows for the formats that _nb_roles found, and the `count` rows of its tick columns' blanks:
-- a class's rows, less those that hold anything.
CREATE OR REPLACE TEMP MACRO _nb_format_rows(statistics, features) AS TABLE
SELECT 'reading' AS section, k.name AS feature, k.format AS detail FROM query_table(features) k WHERE k.format IS NOT NULL
UNION ALL BY NAME
SELECT 'count' AS section, k.name AS feature, '(blank)' AS value, t.class, fsum(if(t.name = k.name, -t.n, t.n)) AS n
FROM (SELECT k.name, unnest([k.name, '_nb_rows']) AS part FROM query_table(features) k WHERE k.format LIKE '%"tick"%') k
JOIN query_table(statistics) t ON t.name = k.part
WHERE t.class IS NOT NULL AND (t.name <> k.name OR _nb_trimmed(t.value) <> '')
GROUP BY k.name, t.class HAVING fsum(if(t.name = k.name, -t.n, t.n)) > 1e-12 * sum(t.n);

-- Some rows of a model, where each class and value of an ENUM column has its `position` in the type.
CREATE OR REPLACE TEMP MACRO _nb_with_positions(rows, columns) AS TABLE
SELECT r.* REPLACE (coalesce(m.position, r.position) AS position)
FROM query_table(rows) r
LEFT JOIN (
  SELECT if(m.role = 'target', '', m.name) AS feature, _nb_exact(unnest(m.members)) AS label,
    generate_subscripts(m.members, 1) AS position
  FROM (SELECT c.name, c.role, _nb_members(c.type) AS members FROM query_table(columns) c) m) m
  ON m.feature = CASE r.section WHEN 'class' THEN '' WHEN 'count' THEN r.feature END
  AND m.label = coalesce(r.value, _nb_exact(r.class));

-- One row, `fault`: why the classes cannot be learnt, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_target_fault(statistics, options) AS TABLE
SELECT CASE
  WHEN k.classes = 0 THEN format('There are no rows with a class in ''{}'' to learn from.', options ->> 'target')
  WHEN k.classes > 1000 THEN _nb_too_many_classes(options)
  WHEN k.classes > 10 AND k.fractions THEN format(
    'The target ''{}'' has {} values with fractions among them, so it is an amount. Group it into classes first.',
    options ->> 'target', k.classes)
END AS fault
FROM (
  SELECT count(DISTINCT k.key) AS classes, bool_or(try_cast(k.key AS DOUBLE) % 1 <> 0) AS fractions
  FROM (
    SELECT _nb_key(t.class, (options ->> 'case_sensitive')::BOOLEAN) AS key FROM query_table(statistics) t
    WHERE t.name = '_nb_rows' AND t.class IS NOT NULL AND t.n > 0) k) k;

-- The refusal of a target with too many values.
CREATE OR REPLACE TEMP MACRO _nb_too_many_classes(options) AS format(
  'The target ''{}'' has over 1,000 values, so it is an identifier or an amount. Choose a column of classes.',
  options ->> 'target');

-- A `fault`, or NULL, for the target and for each column that cannot have its kind.
CREATE OR REPLACE TEMP MACRO _nb_training_faults(statistics, features, options) AS TABLE
FROM _nb_target_fault(statistics, options)
UNION ALL
SELECT CASE
  WHEN k.read_as IS DISTINCT FROM 'number' THEN NULL
  WHEN NOT (_nb_is_number(k.type) OR _nb_is_label(k.type) OR k.type = '"NULL"') THEN format(
    'Column ''{}'' is a {}, so it cannot be {}.', k.name, k.type, k.kind)
  WHEN greatest(-k.low, k.high) >= 1e100 THEN _nb_not_a_number(if(k.high >= 1e100, k.high, k.low), k.name)
  WHEN k.kind = 'poisson' AND (k.low < 0 OR k.fractions) THEN format(
    'Column ''{}'' is a count, but holds {}. Correct it, or train with the column as numeric.',
    k.name, if(k.low < 0, format('{:g}', k.low), 'a fraction'))
END
FROM query_table(features) k;

-- A list of `value, detail` for each setting but the names of the target and of a weight.
CREATE OR REPLACE TEMP MACRO _nb_setting_list(options) AS list_concat(
  [{value: _nb_name, detail: options ->> _nb_name} FOR _nb_name IN ['case_sensitive', 'text_model', 'smoothing', 'group_by']
    IF (options ->> _nb_name) IS NOT NULL],
  [{value: _nb_name, detail: (options ->> _nb_name)::DOUBLE::VARCHAR} FOR _nb_name IN ['alpha', 'min_count']],
  [{value: _nb_name, detail: (options ->> _nb_name)::DOUBLE::INTEGER::VARCHAR} FOR _nb_name IN ['ngrams', 'letters']],
  [{value: 'min_confidence', detail: '0.0'}],
  if((options ->> 'weight') IS NULL, [{value: 'weight', detail: NULL}], []));

-- The query for the rows that only some models have. The options show whether there are dates, bins or pairs,
-- and `parts` lists the rest. Planning a part takes longer than counting a small table, so the others are left out.
CREATE OR REPLACE TEMP MACRO _nb_optional_rows_sql(statistics, columns, features, options, parts) AS format(concat(
  if(contains(options ->> 'roles', '"binned"') OR len(_nb_pair_list(options)) > 0,
    'WITH _nb_edges AS MATERIALIZED (FROM _nb_bin_edges(''_nb_evidence'', {1}, {2})) FROM _nb_bin_rows(''_nb_evidence'', ''_nb_edges'')',
    'FROM _nb_layout()'),
  if(len(_nb_pair_list(options)) > 0, ' UNION ALL BY NAME FROM _nb_pair_rows({0}, {1}, ''_nb_edges'', {2})', ''),
  if(contains(options ->> 'roles', '"date"'), ' UNION ALL BY NAME FROM _nb_date_rows(''_nb_evidence'', {1}, {2})', ''),
  if(list_contains(parts, 'words'), ' UNION ALL BY NAME FROM _nb_word_rows(''_nb_evidence'', {1}, {2})', ''),
  if(list_contains(parts, 'formats'), ' UNION ALL BY NAME FROM _nb_format_rows({0}, {1})', ''),
  if(list_contains(parts, 'read_formats'), ' UNION ALL BY NAME FROM _nb_read_formats r SEMI JOIN query_table({3}) c ON c.name = r.feature'
    || ' ANTI JOIN query_table({1}) k ON k.name = r.feature AND k.kind = ''ignored''', '')),
  _nb_literal(statistics), _nb_literal(features), _nb_literal(options), _nb_literal(columns));

-- A model, from the tidy statistics and the tables of _nb_named_roles and _nb_roles. `parts` lists which of 'words',
-- 'formats' and 'enums' it may have; with 'read_formats', the caller's table `_nb_read_formats` has its `reading` rows. With
-- 'require_features', a model that has no features is an error, unless `features := []` asked for that.
CREATE OR REPLACE TEMP MACRO _nb_model_of(statistics, columns, features, options, parts) AS TABLE
WITH
_nb_evidence AS MATERIALIZED (FROM _nb_feature_statistics(statistics, features)),
_nb_learnt AS (
  FROM _nb_layout()
  UNION ALL BY NAME
  FROM query(_nb_optional_rows_sql(statistics, columns, features, options, parts))
  UNION ALL BY NAME
  FROM _nb_count_rows('_nb_evidence')
  UNION ALL BY NAME
  FROM _nb_number_rows('_nb_evidence')
  UNION ALL BY NAME
  SELECT if(grouping(t.class) = 0, 'class', 'rows') AS section, t.class,
    if(grouping(t.class) = 0, sum(t.n), sum(t.rows) FILTER (t.class IS NOT NULL)) AS n
  FROM query_table(statistics) t WHERE t.name = '_nb_rows' AND t.n > 0 GROUP BY ROLLUP (t.class)
  UNION ALL BY NAME
  SELECT 'feature' AS section, k.name AS feature, k.kind AS value, k.position, k.note AS detail
  FROM query_table(features) k WHERE k.read_as IS DISTINCT FROM 'date'
  UNION ALL BY NAME
  SELECT 'setting' AS section, c.role AS value, c.name AS detail
  FROM query_table(columns) c WHERE c.role IN ('target', 'weight')
  UNION ALL BY NAME
  SELECT 'setting' AS section, unnest(_nb_setting_list(options), recursive := true)
),
_nb_body AS MATERIALIZED (FROM query(if(list_contains(parts, 'enums'),
  'FROM _nb_with_positions(''_nb_learnt'', ' || _nb_literal(columns) || ')', 'FROM _nb_learnt'))),
_nb_faults AS (
  SELECT coalesce(max(f.fault), (
    FROM query(if(list_contains(parts, 'require_features') AND (options ->> 'features') IS DISTINCT FROM '[]',
      'FROM _nb_no_features(' || _nb_literal(features) || ')', 'SELECT NULL')))) AS fault
  FROM _nb_training_faults(statistics, features, options) f
  UNION ALL
  SELECT format('Column ''{}'' has the name of a table that training adds, such as a date''s part or a pair. Rename it.', min(m.feature))
  FROM _nb_body m WHERE m.section = 'feature' GROUP BY lower(m.feature) HAVING count(*) > 1
)
FROM _nb_finish_model('_nb_body', '_nb_faults');
