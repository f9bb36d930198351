-- Each feature's description, and its role as nb_features shows it.

-- One row for each `feature` row, in order of `position`, with all that the model says of it:
--   feature, kind, reason
--   source, second, part     the column that it reads, a pair's other one, and which part
--   n, missing, gaps         the rows with and without a value, and whether those without are counted
--   edges, second_edges      of its bins, or of each axis of a pair
--   low, high, whole, flat   a number's range, and whether all were whole, or all the same
--   power, bandwidth, given
CREATE OR REPLACE TEMP MACRO _nb_feature_details(model) AS TABLE
WITH _nb_gathered AS (
  SELECT m.feature,
    max(m.position) FILTER (m.section = 'feature') AS source_position,
    max(m.value) FILTER (m.section = 'feature') AS kind,
    max(m.detail) FILTER (m.section = 'feature') AS reason,
    coalesce(max(m.value) FILTER (m.section = 'reads' AND m.position = 1), m.feature) AS source,
    max(m.value) FILTER (m.section = 'reads' AND m.position = 2) AS second,
    max(m.detail) FILTER (m.section = 'reads') AS part,
    sum(m.n) FILTER (m.section IN ('count', 'bin', 'moments', 'documents')
      OR (m.section = 'joint' AND m.value || m.detail IS NOT NULL)) AS n,
    max(sum(m.n) FILTER (m.section = 'class' AND m.class IS NOT NULL)) OVER () AS all_rows,
    bool_or(m.section = 'gaps') AS gaps,
    list(m.n) FILTER (m.section = 'edge' AND m.position IS DISTINCT FROM 2) AS edges,
    list(m.n) FILTER (m.section = 'edge' AND m.position = 2) AS second_edges,
    max(m.n) FILTER (m.section = 'range' AND m.value = 'low') AS low,
    max(m.n) FILTER (m.section = 'range' AND m.value = 'high') AS high,
    bool_or(m.section = 'range' AND m.value = 'fractions' AND m.n = 0) AS whole,
    max(m.squares) = 0 AND min(m.mean) = max(m.mean) AS flat,
    coalesce(max(m.n) FILTER (m.section = 'power'), 1) AS power,
    max(m.n) FILTER (m.section = 'bandwidth') AS bandwidth,
    bool_or(m.section = 'given') AS given
  FROM query_table(model) m GROUP BY m.feature
)
SELECT row_number() OVER (ORDER BY (t.source_position, t.feature) ASC) AS position,
  t.* EXCLUDE (source_position, all_rows) REPLACE (
    t.gaps AND _nb_rest(t.all_rows, t.n) > 0 AS gaps,
    list_sort(coalesce(t.edges, []), 'ASC', 'NULLS LAST') AS edges,
    list_sort(coalesce(t.second_edges, []), 'ASC', 'NULLS LAST') AS second_edges),
  _nb_rest(t.all_rows, coalesce(t.n, 0)) AS missing
FROM _nb_gathered t WHERE t.kind IS NOT NULL;

-- The rows that are left of `whole` without `part`. Fractional weights leave rounding errors, which count as 0.
CREATE OR REPLACE TEMP MACRO _nb_rest(whole, part) AS if(whole - part > 1e-11 * whole, whole - part, 0);

-- `position, feature, kind, n, missing, note, power`. A feature with no values, spread or words is shown as
-- ignored, though the model keeps its statistics, which a merge may add to.
CREATE OR REPLACE TEMP MACRO _nb_roles_of(terms, categories, vocabulary) AS TABLE
WITH
_nb_merges AS (
  SELECT v.feature,
    list(format('{} with ''{}''', _nb_listed(v.spellings[2:]), v.value) ORDER BY v.index ASC) AS merges
  FROM query_table(categories) v WHERE len(v.spellings) > 1 GROUP BY v.feature
),
_nb_usable AS (
  SELECT t.*, CASE
    WHEN t.kind = 'ignored' THEN coalesce(t.reason, '')
    WHEN t.n IS NULL AND NOT t.given THEN 'no values'
    WHEN t.flat THEN 'the same number in every row'
    WHEN t.kind = 'text' AND t.feature NOT IN (SELECT v.feature FROM query_table(vocabulary) v) THEN 'no words'
  END AS why_ignored
  FROM query_table(terms) t
)
SELECT f.position, f.feature, if(f.why_ignored IS NULL, f.kind, 'ignored') AS kind,
  if(f.kind = 'ignored', NULL, coalesce(f.n, 0)) AS n,
  if(f.kind = 'ignored', NULL, round(f.missing, 6)) AS missing,
  coalesce(f.why_ignored, concat_ws('; ', f.reason,
    if(f.kind = 'binned', if(len(f.edges) = 0, 'no cut tells the classes apart', len(f.edges) + 1 || ' bins'), NULL),
    'merged ' || array_to_string(g.merges[:3], ', ')
      || if(len(g.merges) > 3, format(' and {} more', len(g.merges) - 3), ''))) AS note,
  if(f.why_ignored IS NULL, f.power, NULL) AS power
FROM _nb_usable f LEFT JOIN _nb_merges g ON g.feature = f.feature;

-- The same, from an opened model.
CREATE OR REPLACE TEMP MACRO _nb_features(model, categories) AS TABLE
WITH
_nb_its_terms AS (FROM _nb_feature_details(model)),
_nb_its_words AS (FROM _nb_vocabulary(model))
FROM _nb_roles_of('_nb_its_terms', categories, '_nb_its_words');

-- `feature, kind, n, missing, note, power`: each column's role, with the reason.
CREATE OR REPLACE TEMP MACRO nb_features(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_value_list AS (FROM _nb_categories('_nb_model'))
SELECT _nb_plain(f.feature) AS feature, _nb_plain(f.kind) AS kind, f.n, f.missing, _nb_plain(f.note) AS note, f.power
FROM _nb_features('_nb_model', '_nb_value_list') f ORDER BY f.position ASC;
