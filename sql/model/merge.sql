-- Merging models, by adding up their statistics.

-- A model's `class`, `rows`, `range` and statistics rows, from a table that has several for the same thing.
CREATE OR REPLACE TEMP MACRO _nb_add_up(statistics) AS TABLE
WITH _nb_all_moments AS (FROM query_table(statistics) m WHERE m.section = 'moments')
SELECT m.section, m.feature, m.value, m.detail, any_value(m.class) AS class, min(m.position) AS position,
  CASE WHEN m.section <> 'range' THEN sum(m.n) WHEN m.value = 'low' THEN min(m.n) ELSE max(m.n) END AS n
FROM query_table(statistics) m
WHERE m.section IN ('rows', 'range') OR (_nb_is_statistic(m.section) AND m.section <> 'moments')
GROUP BY m.section, m.feature, m.value, m.detail, _nb_exact(m.class), if(m.section = 'bin', m.position, NULL)
UNION ALL BY NAME
SELECT 'moments' AS section, p.* FROM _nb_pool('_nb_all_moments') p;

-- `subject, choice, binding`: everything that two models must agree on, in words. A choice that is
-- not `binding` need only agree if both models have made it.
CREATE OR REPLACE TEMP MACRO _nb_merge_conditions(model) AS TABLE
WITH _nb_read AS (
  SELECT lower(r.feature) AS name, r.detail FROM query_table(model) r
  WHERE r.section = 'reading' AND json_valid(r.detail)
    AND r.feature NOT IN (SELECT f.feature FROM query_table(model) f WHERE f.section = 'feature' AND f.value = 'ignored')
)
SELECT m.value AS subject, if(m.value IN ('target', 'positive'), lower(m.detail), m.detail) AS choice, true AS binding
FROM query_table(model) m WHERE m.section = 'setting' AND m.value NOT IN ('weight', 'group_by')
  -- An older format has these defaults by leaving them out.
  AND m.value || '=' || m.detail NOT IN ('smoothing=laplace', 'letters=0')
UNION ALL
SELECT format('the role of ''{}''', lower(m.feature)), m.value, true
FROM query_table(model) m WHERE m.section = 'feature' AND m.value <> 'ignored'
UNION ALL
SELECT format('the edges of ''{}''', lower(m.feature)) || coalesce(', axis ' || m.position, ''),
  list(m.n ORDER BY m.n ASC)::VARCHAR, true
FROM query_table(model) m WHERE m.section = 'edge' GROUP BY m.feature, m.position
UNION ALL
SELECT if(m.section = 'vocabulary', 'the vocabulary', format('the {}s', m.section)),
  list_sort(list(concat_ws(' ', lower(_nb_exact(m.class)), m.value, m.n)), 'ASC', 'NULLS LAST')::VARCHAR, true
FROM query_table(model) m WHERE m.section IN ('vocabulary', 'prior', 'cost') GROUP BY m.section
UNION ALL
SELECT format('the {} of ''{}''',
    unnest(['unit', 'scale', 'decimal mark', 'day first', 'time zones', 'missing markers', 'blanks']), r.name),
  unnest([r.detail ->> 'unit', if((r.detail ->> 'unit') = '%', 'percentages', 'as written'), r.detail ->> 'decimal',
    r.detail ->> 'day_first', r.detail ->> 'zoned', coalesce(r.detail ->> 'missing', 'the usual'),
    if((r.detail ->> 'kind') = 'tick', 'unticked', 'missing')]), false
FROM _nb_read r;

-- `feature, label, own`: how the first of two models spells a label of the `added` one, where one has true and
-- false and the other has yes and no, or the like. The feature '' stands for the classes.
CREATE OR REPLACE TEMP MACRO _nb_boolean_spellings(stacked) AS TABLE
WITH
_nb_model_labels AS (
  SELECT l.*, _nb_key(l.label, false) AS key,
    bool_and(_nb_key(l.label, false) IN ('true', 'false')) OVER (PARTITION BY l.added, l.feature) AS boolean
  FROM (
    SELECT DISTINCT m.added, coalesce(m.feature, '') AS feature, coalesce(m.value, _nb_exact(m.class)) AS label
    FROM query_table(stacked) m WHERE m.section IN ('class', 'count') AND m.class IS NOT NULL) l
),
_nb_own_keys AS (
  SELECT l.feature, l.key, min(l.label) AS index FROM _nb_model_labels l WHERE NOT l.added GROUP BY ALL
)
SELECT l.feature, l.label, k.index AS own
FROM _nb_model_labels l
JOIN _nb_with_aliases('_nb_own_keys') k ON k.feature = l.feature AND k.key = l.key
ANTI JOIN _nb_own_keys o ON o.feature = l.feature AND o.key = l.key
WHERE l.added AND (l.boolean OR l.key NOT IN ('true', 'false'));

-- The rows of the checked model `a`, with the statistics of `b` added in. The settings, edges and powers of `a`
-- stay, and the features that it ignores stay out.
CREATE OR REPLACE TEMP MACRO _nb_sum(a, b) AS TABLE
WITH
_nb_stacked AS (
  SELECT m.*, false AS added FROM query_table(a) m
  UNION ALL
  SELECT m.* REPLACE (f.feature AS feature), true
  FROM query_table(b) m
  LEFT JOIN (FROM query_table(a) f WHERE f.section = 'feature' AND f.value <> 'ignored') f ON lower(f.feature) = lower(m.feature)
  WHERE m.feature IS NULL OR f.feature IS NOT NULL
),
-- Format 1 kept no ranges, and half of a range would call the other half's numbers outside it.
_nb_unranged AS (
  SELECT m.feature FROM _nb_stacked m WHERE m.section IN ('moments', 'bin', 'range')
  GROUP BY m.feature, m.added HAVING NOT bool_or(m.section = 'range')
),
_nb_respelt AS (FROM _nb_boolean_spellings('_nb_stacked')),
_nb_both AS (
  SELECT m.* REPLACE (coalesce(v.own, m.value) AS value, coalesce(o.class, m.class) AS class)
  FROM _nb_stacked m
  LEFT JOIN _nb_respelt v ON v.feature = m.feature AND v.label = if(m.section = 'count', m.value, NULL)
  LEFT JOIN (FROM _nb_respelt c WHERE c.feature = '') c ON c.label = _nb_exact(m.class)
  LEFT JOIN (FROM _nb_stacked o WHERE o.section = 'class' AND NOT o.added) o ON _nb_exact(o.class) = c.own
  WHERE m.section <> 'range' OR m.feature NOT IN (FROM _nb_unranged)
  UNION ALL BY NAME
  -- Nor did it count rows apart from their weights.
  SELECT 'rows' AS section, sum(m.n) FILTER (m.section = 'class' AND m.class IS NOT NULL) AS n
  FROM _nb_stacked m GROUP BY m.added HAVING NOT bool_or(m.section = 'rows')
)
-- A column's format gains what only the other model's rows showed, such as the decimal mark.
SELECT m.* REPLACE (coalesce(try(json_merge_patch(r.detail, m.detail)::VARCHAR), m.detail) AS detail)
FROM query_table(a) m
LEFT JOIN (FROM query_table(b) r WHERE r.section = 'reading') r
  ON lower(r.feature) = if(m.section = 'reading', lower(m.feature), NULL)
WHERE NOT _nb_is_statistic(m.section) AND m.section NOT IN ('format', 'rows', 'range')
UNION ALL BY NAME
FROM _nb_add_up('_nb_both');

-- One row, `fault`: what is wrong with the classes of a sum of models, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_sum_fault(model) AS TABLE
SELECT CASE
  WHEN count(*) > 1000 THEN 'Together the models have over 1,000 classes.'
  WHEN count(*) > 2 AND any_value(s.threshold) IS NOT NULL THEN
    'The threshold is for two classes, and the new rows bring more. Clear it with empty costs, then add the rows.'
  WHEN count(c.given) > 0 THEN 'The given priors leave out the new class '
    || _nb_listed(list(c.label ORDER BY c.label ASC) FILTER (c.given IS NULL))
    || '. Clear them with empty priors, add the rows, then give priors for every class.'
END AS fault
FROM _nb_classes(model) c, _nb_settings(model) s;

-- The model of both training sets together. Roles, settings, bin edges and column formats must agree.
CREATE OR REPLACE TEMP MACRO nb_merge(a, b) AS TABLE
WITH
_nb_stored_a AS (FROM query(_nb_from(a))),
_nb_stored_b AS (FROM query(_nb_from(b))),
_nb_first AS (FROM _nb_checked('_nb_stored_a', a)),
_nb_second AS (FROM _nb_checked('_nb_stored_b', b)),
_nb_merged_rows AS (FROM _nb_sum('_nb_first', '_nb_second')),
_nb_differences AS (
  SELECT format('{} ({}; {})', coalesce(x.subject, y.subject), left(coalesce(x.choice, 'none'), 80),
    left(coalesce(y.choice, 'none'), 80)) AS difference
  FROM _nb_merge_conditions('_nb_first') x FULL JOIN _nb_merge_conditions('_nb_second') y ON y.subject = x.subject
  WHERE if(coalesce(x.binding, y.binding), x.choice IS DISTINCT FROM y.choice, x.choice <> y.choice)
),
_nb_faults AS (
  SELECT coalesce(
    (SELECT any_value(_nb_needs_counts('Merging')) FROM (FROM _nb_first UNION ALL FROM _nb_second) m WHERE m.section = 'given'),
    'The models cannot be merged. They differ in ' || string_agg(d.difference, ', ' ORDER BY d.difference ASC)
      || '. Train both with the same roles and settings, naming them in the options, on cells written alike.',
    (FROM _nb_sum_fault('_nb_merged_rows'))) AS fault
  FROM _nb_differences d
)
FROM _nb_finish_model('_nb_merged_rows', '_nb_faults');

-- A model with a batch added that was trained with its roles. Its priors, costs and powers stay.
CREATE OR REPLACE TEMP MACRO _nb_update(model, batch) AS TABLE
WITH
_nb_merged_rows AS (FROM _nb_sum(model, batch)),
_nb_faults AS (
  SELECT coalesce(any_value(_nb_needs_counts('Updating')), (FROM _nb_sum_fault('_nb_merged_rows'))) AS fault
  FROM query_table(model) m WHERE m.section = 'given'
)
FROM _nb_finish_model('_nb_merged_rows', '_nb_faults');
