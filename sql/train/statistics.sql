-- From the tally to a model's rows, by the statistic of each column's kind. Spellings stay apart
-- here, so that models add up exactly.

-- `feature, read_as, statistic, type, value, second, class, n, rows, moments, weighted, x`: the part of a tally that
-- features learn from, given their _nb_roles. A counted number `x` is a group with no spread.
CREATE OR REPLACE TEMP MACRO _nb_evidence_tally(tally, kinds) AS TABLE
SELECT k.name AS feature, k.read_as, k.statistic, k.type, t.value, t.second, t.class, t.n, t.rows, t.moments, t.weighted,
  CASE WHEN k.read_as = 'number' THEN coalesce(_nb_parse_number(t.value),
    CASE WHEN t.value IS NOT NULL THEN _nb_not_a_number(t.value, k.name) END) END AS x
FROM query_table(tally) t JOIN query_table(kinds) k ON k.name = t.name
WHERE t.class IS NOT NULL AND t.n > 0 AND NOT t.gap AND k.kind <> 'ignored'
  AND if(t.value IS NULL, k.by_moments OR k.statistic = 'bins', NOT k.by_moments);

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

-- One row, `fault`: why the classes in a tally cannot be learnt, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_target_fault(tally, given) AS TABLE
SELECT CASE
  WHEN k.classes = 0 THEN format('There are no rows with a class in ''{}'' to learn from.', g.options ->> 'target')
  WHEN k.classes > 1000 THEN _nb_too_many_classes(g.options)
  WHEN k.classes > 10 AND k.fractions THEN format(
    'The target ''{}'' has {} values with fractions among them, so it is an amount. Group it into classes first.',
    g.options ->> 'target', k.classes)
END AS fault
FROM query_table(given) g, (
  SELECT count(DISTINCT k.key) AS classes, bool_or(try_cast(k.key AS DOUBLE) % 1 <> 0) AS fractions
  FROM (
    SELECT _nb_key(t.class, g.settings['case_sensitive']) AS key FROM query_table(tally) t, query_table(given) g
    WHERE t.name = '_nb_rows' AND t.class IS NOT NULL AND t.n > 0) k) k;

-- The refusal of a target with too many values.
CREATE OR REPLACE TEMP MACRO _nb_too_many_classes(options) AS format(
  'The target ''{}'' has over 1,000 values, so it is an identifier or an amount. Choose a column of classes.',
  options ->> 'target');

-- Why a row of _nb_roles cannot have its kind, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_kind_fault(k) AS CASE
  WHEN k.read_as IS DISTINCT FROM 'number' THEN NULL
  WHEN NOT (_nb_is_number(k.type) OR _nb_is_label(k.type) OR k.type = '"NULL"') THEN format(
    'Column ''{}'' is a {}, so it cannot be {}.', k.name, k.type, k.kind)
  WHEN greatest(-k.low, k.high) >= 1e100 THEN _nb_not_a_number(if(k.high >= 1e100, k.high, k.low), k.name)
  WHEN k.kind = 'poisson' AND (k.low < 0 OR k.fractions) THEN format(
    'Column ''{}'' is a count, but holds {}. Correct it, or train with the column as numeric.',
    k.name, if(k.low < 0, format('{:g}', k.low), 'a fraction'))
END;

-- The query for the rows that only some models have, as far as `parts` lists them. The rest is left
-- out, since planning a query takes longer than counting a small table.
CREATE OR REPLACE TEMP MACRO _nb_parts_sql(parts, tally, kinds, given) AS format(concat(
  'FROM _nb_layout()',
  if(list_contains(parts, 'readings'), ' UNION ALL BY NAME FROM _nb_noted', ''),
  if(list_contains(parts, 'words'), ' UNION ALL BY NAME FROM _nb_word_rows(''_nb_evidence'', {1}, {2})', ''),
  if(list_contains(parts, 'dates'), ' UNION ALL BY NAME FROM _nb_date_rows(''_nb_evidence'', {1}, {2})', ''),
  CASE WHEN list_contains(parts, 'pairs') THEN ' UNION ALL BY NAME FROM _nb_bin_and_pair_rows(''_nb_evidence'', {0}, {1}, {2})'
    WHEN list_contains(parts, 'bins') THEN ' UNION ALL BY NAME FROM _nb_binned_rows(''_nb_evidence'', {1}, {2})' END),
  _nb_literal(tally), _nb_literal(kinds), _nb_literal(given));

-- A model, from a tidy tally, its _nb_given_roles and _nb_roles, and a one-row table of `options,
-- settings`. `parts` lists which of 'words', 'dates', 'bins', 'pairs' and 'enums' it may have;
-- with 'readings', the caller's table `_nb_noted` has its `reading` rows.
CREATE OR REPLACE TEMP MACRO _nb_model_of(tally, columns, kinds, given, parts) AS TABLE
WITH
_nb_evidence AS MATERIALIZED (FROM _nb_evidence_tally(tally, kinds)),
_nb_learnt AS (
  FROM query(_nb_parts_sql(parts, tally, kinds, given))
  UNION ALL BY NAME
  FROM _nb_count_rows('_nb_evidence')
  UNION ALL BY NAME
  FROM _nb_number_rows('_nb_evidence')
  UNION ALL BY NAME
  SELECT if(grouping(t.class) = 0, 'class', 'rows') AS section, t.class,
    if(grouping(t.class) = 0, sum(t.n), sum(t.rows) FILTER (t.class IS NOT NULL)) AS n
  FROM query_table(tally) t WHERE t.name = '_nb_rows' AND t.n > 0 GROUP BY ROLLUP (t.class)
  UNION ALL BY NAME
  SELECT 'feature' AS section, k.name AS feature, k.kind AS value, k.position, k.note AS detail
  FROM query_table(kinds) k WHERE k.read_as IS DISTINCT FROM 'date'
  UNION ALL BY NAME
  SELECT 'setting' AS section, c.role AS value, c.name AS detail
  FROM query_table(columns) c WHERE c.role IN ('target', 'weight')
  UNION ALL BY NAME
  SELECT 'setting' AS section, unnest(_nb_setting_list(g.options, g.settings), recursive := true) FROM query_table(given) g
),
_nb_body AS MATERIALIZED (FROM query(if(list_contains(parts, 'enums'),
  'FROM _nb_with_positions(''_nb_learnt'', ' || _nb_literal(columns) || ')', 'FROM _nb_learnt'))),
_nb_faults AS (
  FROM _nb_target_fault(tally, given)
  UNION ALL
  SELECT _nb_kind_fault(k) FROM query_table(kinds) k
  UNION ALL
  SELECT format('Column ''{}'' has the name of a date''s part or of a pair. Rename it.', min(m.feature))
  FROM _nb_body m WHERE m.section = 'feature' GROUP BY lower(m.feature) HAVING count(*) > 1
)
FROM _nb_finish_model('_nb_body', '_nb_faults');

-- `value, detail` for each setting but the names of the target and of a weight.
CREATE OR REPLACE TEMP MACRO _nb_setting_list(options, settings) AS [
  {value: 'alpha', detail: settings['alpha']::VARCHAR},
  {value: 'case_sensitive', detail: settings['case_sensitive']::VARCHAR},
  {value: 'text_model', detail: settings['text_model']},
  {value: 'ngrams', detail: settings['ngrams']::INTEGER::VARCHAR},
  {value: 'min_count', detail: settings['min_count']::VARCHAR},
  {value: 'min_confidence', detail: '0.0'},
  {value: 'smoothing', detail: settings['smoothing']},
  {value: 'letters', detail: settings['letters']::INTEGER::VARCHAR}
] || if((options ->> 'weight') IS NULL, [{value: 'weight', detail: NULL}], [])
  || if((options ->> 'group_by') IS NULL, [], [{value: 'group_by', detail: options ->> 'group_by'}]);
